//! Running a stdio MCP server.
//!
//! A server crate describes itself as a [`Server`]: a name and a list of [`Tool`]s. Describing does no I/O, so the
//! installer reads the same value. A tool is a plain function from a [`Call`] and its typed arguments to text or a
//! refusal. [`Server::run`] does the rest: both handshakes, portable schemas, resources, telling the host when the tools
//! change, and leaving when the host does.

mod call;
mod delivery;
mod incoming;
mod portable;
mod protocol;
mod tool;

use std::process::ExitCode;

use backchannel_conventions::Document;
use backchannel_schema::{Config, Result};
pub use call::{Call, Cancel, Context};
pub use tool::{Effect, Tool};

/// The most characters in a reply. Hosts cut longer ones, so a tool that may have more must page.
pub const REPLY_LIMIT: usize = 30_000;

type Duty = Box<dyn Fn(&Context) -> Result<()> + Send + Sync>;

pub struct Server {
    /// The binary's name, under which it is also registered.
    pub name: &'static str,
    pub tools: Vec<Tool>,
    /// The skills that are installed with it.
    pub skills: Vec<&'static str>,
    /// The variables that it needs from the host's environment. Codex passes on only those that are asked for.
    pub variables: Vec<&'static str>,
    instructions: fn(&Config) -> String,
    documents: Vec<Document>,
    on_start: Vec<Duty>,
    on_exit: Vec<Duty>,
}

impl Server {
    pub fn new(name: &'static str, tools: Vec<Tool>) -> Self {
        let instructions = |_: &Config| String::new();
        Self {
            name,
            tools,
            skills: Vec::new(),
            variables: Vec::new(),
            instructions,
            documents: Vec::new(),
            on_start: Vec::new(),
            on_exit: Vec::new(),
        }
    }

    /// What the handshake tells the model. Codex shows the first 240 characters, and repeats it all in each tool.
    pub fn instructions(self, instructions: fn(&Config) -> String) -> Self {
        Self { instructions, ..self }
    }

    pub fn skills(mut self, skills: &[&'static str]) -> Self {
        self.skills.extend(skills);
        self
    }

    pub fn variables(mut self, variables: &[&'static str]) -> Self {
        self.variables.extend(variables);
        self
    }

    /// Serves each document as the resource `backchannel://conventions/<id>`.
    pub fn documents(mut self, documents: impl IntoIterator<Item = Document>) -> Self {
        self.documents.extend(documents);
        self
    }

    /// Runs before the handshake, so it must be quick. A failure is reported on stderr and stops nothing.
    pub fn on_start(mut self, duty: impl Fn(&Context) -> Result<()> + Send + Sync + 'static) -> Self {
        self.on_start.push(Box::new(duty));
        self
    }

    /// Runs at the end of input, SIGINT or SIGTERM.
    pub fn on_exit(mut self, duty: impl Fn(&Context) -> Result<()> + Send + Sync + 'static) -> Self {
        self.on_exit.push(Box::new(duty));
        self
    }

    /// Each tool as `tools/list` would describe it, also those that the settings hide.
    pub fn catalogue(&self) -> Vec<serde_json::Value> {
        self.tools.iter().map(|tool| serde_json::json!(protocol::describe(tool, &Config::default()))).collect()
    }

    /// Serves stdin and stdout until the host goes.
    pub fn run(self) -> ExitCode {
        let name = self.name;
        match std::env::args().nth(1).as_deref() {
            Some("--version" | "-V") => println!("{name} {}", backchannel_schema::VERSION),
            Some("--help" | "-h") => {
                println!("{name} is an MCP server on stdio. Register it with `backchannel install`.")
            }
            _ => {
                if let Err(error) = protocol::serve(self) {
                    eprintln!("{name}: {error}");
                    return ExitCode::FAILURE;
                }
            }
        }
        ExitCode::SUCCESS
    }
}

/// A reply as compact JSON, without the fields that are null.
pub fn compact(reply: &impl serde::Serialize) -> String {
    fn drop_nulls(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::Object(fields) => fields.retain(|_, field| {
                drop_nulls(field);
                !field.is_null()
            }),
            serde_json::Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    let mut value = serde_json::json!(reply);
    // A null at the top is an answer: "there is none".
    match &mut value {
        serde_json::Value::Object(fields) => fields.values_mut().for_each(drop_nulls),
        other => drop_nulls(other),
    }
    value.to_string()
}
