use backchannel_schema::config::Key;
use backchannel_schema::config::edit::{self, Origin, Setting};
use backchannel_schema::{Config, Result, refuse};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub fn tools() -> Vec<Tool> {
    let about = "Read or change Backchannel's settings, when the person asks. `list` shows every key.";
    vec![Tool::new("configure", Effect::NeedsConsent, about, configure)]
}

backchannel_schema::vocabulary! { Op { Get = "get", Set = "set", Unset = "unset", List = "list" } }

#[derive(Deserialize, JsonSchema)]
struct Args {
    op: Op,
    key: Option<String>,
    #[schemars(with = "Option<String>")]
    value: Option<Value>,
}

fn configure(call: &Call, args: Args) -> Result<String> {
    let config = || call.ledger.read(|ledger| Config::read(ledger));
    let value = match args.value {
        Some(Value::String(text)) => Some(text),
        Some(plain @ (Value::Bool(_) | Value::Number(_))) => Some(plain.to_string()),
        _ => None,
    };
    match (args.op, args.key.as_deref().map(str::trim), value) {
        (Op::List, ..) => Ok(serde_json::json!(edit::list(&config()?)).to_string()),
        (op, None, _) => refuse!("`key` is needed for {op}; `list` shows the keys"),
        (Op::Get, Some(key), _) => Ok(match Setting::of(&config()?, key) {
            Setting { value: Some(value), source: Origin::Override | Origin::Unknown, .. } => value,
            _ => format!("(unset; {})", edit::describe_default(Key::named(key))),
        }),
        (Op::Set, Some(_), None) => refuse!("`value` is needed for set, as a string"),
        (Op::Set, Some(key), Some(value)) => call.ledger.write(|ledger| edit::set(ledger, key, &value, call.now)),
        (Op::Unset, Some(key), _) => call.ledger.write(|ledger| edit::unset(ledger, key)),
    }
}
