use std::io::IsTerminal;

use anyhow::Result;
use backchannel_mind_server::FOLDER;
use backchannel_mind_server::adapters::Adapter;
use backchannel_mind_server::scaffold::{self, Answers};
use backchannel_text::plain;

use crate::App;

/// With no flag, it asks.
#[derive(clap::Args, Default, PartialEq)]
pub struct Args {
    /// The project's name [default: its directory's]
    #[arg(long)]
    name: Option<String>,
    /// What it is, in a line
    #[arg(long)]
    description: Option<String>,
    /// The agent that you mostly use
    #[arg(long)]
    agent: Option<String>,
    /// Areas of knowledge, such as auth,billing
    #[arg(long, value_delimiter = ',')]
    domains: Vec<String>,
    /// Technologies, such as rust,postgres
    #[arg(long, value_delimiter = ',')]
    stack: Vec<String>,
    /// Instruction files to point at the memory: claude, agents (or codex), gemini or cursor
    #[arg(long, value_delimiter = ',', value_parser = super::adapters::named)]
    adapters: Vec<Adapter>,
    /// Take the defaults, and point the instruction files that exist at the memory
    #[arg(long, short)]
    yes: bool,
}

pub fn run(app: &mut App, mut args: Args) -> Result<()> {
    let directory = super::directory()?;
    let usual_name = directory.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (is_new, in_use) =
        (scaffold::wants_answers(&directory), Adapter::ALL.iter().filter(|it| it.is_in_use(&directory)));
    if args.yes && args.adapters.is_empty() {
        args.adapters = in_use.copied().collect();
    } else if is_new && args == Args::default() {
        let list = |answer: Option<String>| answer.unwrap_or_default().split(',').map(Into::into).collect();
        args.name = ask(app, &format!("Project name [{}]:", plain(&usual_name)))?;
        args.description = ask(app, "What is it, in a line?")?;
        args.agent = ask(app, "Which agent do you mostly use?")?;
        args.domains = list(ask(app, "Areas of knowledge, such as auth, billing:")?);
        args.stack = list(ask(app, "Technologies, such as rust, postgres:")?);
        for adapter in in_use {
            let answer = ask(app, &format!("Point {} at the memory? [Y/n]", adapter.file(&directory)))?;
            args.adapters.extend(answer.filter(|it| ["", "y", "yes"].contains(&&*it.to_lowercase())).map(|_| *adapter));
        }
    }
    let named = |names: Vec<String>| names.into_iter().filter(|name| !name.trim().is_empty()).collect();
    let answers = Answers {
        name: args.name.filter(|name| !name.is_empty()).unwrap_or(usual_name),
        description: args.description.unwrap_or_default(),
        agent: args.agent.unwrap_or_default(),
        domains: named(args.domains),
        stack: named(args.stack),
    };
    let created = scaffold::init(&directory, &answers, app.now.local().date_naive())?;
    let folder = directory.join(FOLDER);
    app.terminal.line(plain(&match &created[..] {
        _ if is_new => format!("Created {}. Put what every session should know in its config.md.", folder.display()),
        [] => format!("{} is complete, and was left as it is. Its facts are in config.md.", folder.display()),
        files => {
            format!("Added {} to {}. The rest, config.md too, was left as it is.", files.join(", "), folder.display())
        }
    }))?;
    super::adapters::add(app, &directory, &args.adapters)
}

/// `None` once piped answers run out. On a terminal, the end of input gives up.
fn ask(app: &mut App, question: &str) -> Result<Option<String>> {
    let answer = app.terminal.ask(question);
    if std::io::stdin().is_terminal() {
        return Ok(Some(answer?));
    }
    app.terminal.line("")?;
    match answer {
        Err(error) if error.kind() == std::io::ErrorKind::Other => Ok(None),
        answer => Ok(Some(answer?.trim_start_matches('\u{feff}').into())),
    }
}
