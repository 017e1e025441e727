use backchannel_schema::vocabulary::position;
use backchannel_schema::{Config, Error, Result, keys, refuse};
use backchannel_serve::{Call, Effect, Tool, compact};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{QUESTIONS, Question, Subject, pending};

pub fn tools() -> Vec<Tool> {
    let about = "Set-up questions for the person; never answer for them. status lists them. skip keeps the defaults \
                 (no id: all). reset asks again.";
    vec![Tool::new("onboard", Effect::NeedsConsent, about, onboard)]
}

backchannel_schema::vocabulary! { Op { Status = "status", Answer = "answer", Skip = "skip", Reset = "reset" } }

#[derive(Deserialize, JsonSchema)]
struct Args {
    op: Op,
    /// From status
    id: Option<String>,
    /// true or false; for channels, a comma list or all
    #[schemars(with = "Option<String>")]
    value: Option<Value>,
    /// For a dwelling yes: an existing directory, absolute
    path: Option<String>,
}

fn onboard(call: &Call, args: Args) -> Result<String> {
    let question = args.id.as_deref().filter(|id| !id.trim().is_empty()).map(named).transpose()?;
    match (args.op, question) {
        (Op::Status, _) => status(call),
        (Op::Answer, None) => refuse!("`id` is needed for answer: one of {}", ids(&QUESTIONS).join(", ")),
        (Op::Answer, Some(question)) => {
            let value = match args.value {
                Some(Value::String(text)) => text,
                Some(Value::Bool(yes)) => yes.to_string(),
                _ => refuse!("`value` is needed for answer, as a string: true or false, or for channels a comma list"),
            };
            let path = args.path.as_deref().filter(|path| !path.trim().is_empty());
            call.ledger.write(|ledger| {
                let mut lines = super::answer(ledger, question, &value, path, call.now)?;
                // This session was briefed before the convention was switched on.
                lines.extend(super::habit(&Config::read(ledger)?, question.key()).map(Into::into));
                lines.insert(0, format!("answered {}; {}", question.id, remaining(ledger)?));
                Ok(lines.join("\n"))
            })
        }
        (Op::Skip, _) => call.ledger.write(|ledger| {
            let skipped = question.map_or_else(|| QUESTIONS.iter().collect(), |question| vec![question]);
            super::skip(ledger, &skipped, call.now)?;
            Ok(format!("skipped, with no setting changed; {}", remaining(ledger)?))
        }),
        (Op::Reset, _) => call.ledger.write(|ledger| {
            super::reset(ledger, call.now)?;
            let by_hand = settled(&Config::read(ledger)?).join(", ");
            let note = if by_hand.is_empty() { by_hand } else { format!(". Set by hand, so not asked: {by_hand}") };
            Ok(format!("reset, with no setting changed; {}{note}", remaining(ledger)?))
        }),
    }
}

fn status(call: &Call) -> Result<String> {
    let config = call.ledger.peek(|ledger| Config::read(ledger))?.unwrap_or_default();
    let open: Vec<_> = pending(&config).into_iter().map(|question| describe(question, &config)).collect();
    let headless = call.caller()?.turn.is_some_and(|turn| turn.circumstances.unattended);
    let how = if super::may_ask(&config, headless) {
        "Ask in one message, with the defaults. If the person says \"defaults\", call skip with no id."
    } else {
        "Nobody is watching this run: ask nothing, and answer nothing."
    };
    let mut reply = json!({ "pending": open, "answered": settled(&config), "complete": open.is_empty() });
    if !open.is_empty() {
        reply["how"] = json!(how);
    }
    Ok(compact(&reply))
}

fn describe(question: &Question, config: &Config) -> Value {
    let (kind, keys) = match question.subject {
        Subject::Channels => ("channel-list", vec![question.key().name]),
        Subject::Dwelling => ("path-gated boolean", vec![question.key().name, keys::DWELLING_PATH.name]),
        Subject::Switch(_) | Subject::Channel(_) => ("boolean", vec![question.key().name]),
    };
    let value = |config: &Config| match question.subject {
        Subject::Channels => json!(config.text(question.key())),
        _ => json!(question.is_on(config)),
    };
    let default = value(&Config::default());
    let current = Some(value(config)).filter(|current| *current != default);
    json!({ "id": question.id, "prompt": question.prompt, "kind": kind, "default": default, "current": current, "keys": keys })
}

fn named(id: &str) -> Result<&'static Question> {
    position(&ids(&QUESTIONS), id).map(|at| &QUESTIONS[at]).map_err(|why| Error::Refused(format!("`id`: {why}")))
}

fn ids<'a>(questions: impl IntoIterator<Item = &'a Question>) -> Vec<&'static str> {
    questions.into_iter().map(|question| question.id).collect()
}

fn settled(config: &Config) -> Vec<&'static str> {
    let open = ids(pending(config));
    ids(QUESTIONS.iter().filter(|question| !open.contains(&question.id)))
}

fn remaining(ledger: &Connection) -> Result<String> {
    Ok(match ids(pending(&Config::read(ledger)?)).as_slice() {
        [] => "0 remaining, so onboarding is complete".into(),
        open => format!("{} remaining: {}", open.len(), open.join(", ")),
    })
}
