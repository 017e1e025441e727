use backchannel_hosts::Project;
use backchannel_schema::{Config, Error, Result, refuse};
use backchannel_text::{clip, one_line};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Call, portable};

/// What calling a tool does. It decides the MCP annotations, and whether the installer approves the tool in advance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Adds to Backchannel's own data.
    Adds,
    /// Grants consent, exports, deletes or starts a process: the host must ask the person each time.
    NeedsConsent,
}

type Run = Box<dyn Fn(&Call, Map<String, Value>) -> Result<String> + Send + Sync>;
type Condition = Box<dyn Fn(&Config) -> bool + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub effect: Effect,
    pub(crate) description: &'static str,
    pub(crate) waits: bool,
    pub(crate) always_loaded: bool,
    schema: fn() -> Value,
    shape: Option<fn(&Config, &mut Value)>,
    listed: Option<Condition>,
    run: Run,
}

impl Tool {
    /// A tool whose schema comes from its argument type, with the fields' doc comments as descriptions.
    pub fn new<Args: DeserializeOwned + JsonSchema>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: impl Fn(&Call, Args) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        let run: Run = Box::new(move |call, arguments| run(call, parse(arguments)?));
        let schema = portable::schema::<Args>;
        Self { name, effect, description, waits: false, always_loaded: false, schema, shape: None, listed: None, run }
    }

    /// Lists the tool only while `condition` holds. It is still called if a host asks, so it must refuse for itself.
    pub fn when(self, condition: impl Fn(&Config) -> bool + Send + Sync + 'static) -> Self {
        Self { listed: Some(Box::new(condition)), ..self }
    }

    /// Lets the configuration narrow the schema.
    pub fn shaped(self, shape: fn(&Config, &mut Value)) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// Runs the tool on a thread of its own, so that it holds up no other call. It should heed [`Call::cancel`].
    pub fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    /// Asks hosts that load tools on demand to load this one at once.
    pub fn always_loaded(self) -> Self {
        Self { always_loaded: true, ..self }
    }

    pub fn is_listed(&self, config: &Config) -> bool {
        self.listed.as_ref().is_none_or(|condition| condition(config))
    }

    pub(crate) fn schema(&self, config: &Config) -> Value {
        let mut schema = (self.schema)();
        if let Some(shape) = self.shape {
            shape(config, &mut schema);
        }
        schema
    }

    /// Calls the tool. A panic fails this call alone.
    pub fn call(&self, call: &Call, arguments: Map<String, Value>) -> Result<String> {
        if Project::is_off_in(call.config(), || call.caller().map_or_else(|_| Project::here(), |caller| caller.project))
        {
            refuse!("the person has switched Backchannel off here; go on without it");
        }
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (self.run)(call, arguments)))
            .unwrap_or_else(|_| Err(Error::Refused(format!("{} failed on a bug in Backchannel", self.name))))
    }
}

fn parse<Args: DeserializeOwned + JsonSchema>(mut arguments: Map<String, Value>) -> Result<Args> {
    // Models send null for "not given".
    arguments.retain(|_, value| !value.is_null());
    // Some send "" too, which is no word of any list.
    if arguments.values().any(|value| value == "") {
        let schema = portable::schema::<Args>();
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        arguments
            .retain(|name, value| *value != "" || is_required(name) || schema["properties"][name]["enum"].is_null());
    }
    arguments.values_mut().for_each(make_whole);
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|error| explain(&error.path().to_string(), error.inner()))
}

/// To JSON Schema, and to Python clients, `4.0` is an integer.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        _ => {
            let is_whole = |number: &f64| value.is_f64() && number.fract() == 0.0 && number.abs() < 9e15;
            if let Some(number) = value.as_f64().filter(is_whole) {
                *value = (number as i64).into();
            }
        }
    }
}

/// Serde's complaint in a model's terms, without echoing a long value.
fn explain(path: &str, error: &serde_json::Error) -> Error {
    let message = error.to_string();
    let (found, expected) = message.rsplit_once(", expected ").unwrap_or((&message, ""));
    let expected = match expected {
        "" => String::new(),
        "u8" | "u16" | "u32" | "u64" | "usize" => ", expected a whole number, 0 or more, of a sensible size".into(),
        "i32" | "i64" => ", expected a whole number".into(),
        "f32" | "f64" => ", expected a number".into(),
        "a sequence" => ", expected an array".into(),
        other if other.starts_with("struct ") => ", expected an object".into(),
        other => format!(", expected {}", clip(other, 600)),
    };
    let place = if path == "." { String::new() } else { format!("`{}`: ", clip(path, 100)) };
    Error::Refused(one_line(&format!("{place}{}{expected}", clip(found, 400))))
}
