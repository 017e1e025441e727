use std::path::Path;
use std::sync::{Mutex, PoisonError};

use backchannel_schema::{Config, Problems, Result, refuse};
use backchannel_serve::{Call, Effect, Tool};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Granularity, Submission, Window, treatments};

/// The rows in one reply. No row takes over 1,100 characters.
const PAGE: u32 = 25;

pub fn tools() -> Vec<Tool> {
    let about = "Export the ledger with no free text, when the person asks. Covers entries since they set \
                 share.enabled. Show them a preview first. Sends nothing.";
    let previews = Mutex::new(Vec::new());
    vec![Tool::new("share", Effect::NeedsConsent, about, move |call, args| {
        let mut previews = previews.lock().unwrap_or_else(PoisonError::into_inner);
        call.ledger.read(|ledger| share(call, ledger, args, &mut previews))
    })]
}

backchannel_schema::vocabulary! { Op { Preview = "preview", Export = "export", Status = "status" } }

#[derive(Deserialize, JsonSchema)]
struct Args {
    op: Op,
    granularity: Option<Granularity>,
    /// export: a new file to write
    path: Option<String>,
    /// preview: rows to skip
    offset: Option<u32>,
}

/// What a preview unlocks.
#[derive(PartialEq)]
struct Preview {
    session: String,
    window: Window,
    granularity: Granularity,
}

fn share(call: &Call, ledger: &Connection, args: Args, previews: &mut Vec<Preview>) -> Result<String> {
    let (config, caller) = (Config::read(ledger)?, call.caller_in(ledger)?);
    let granularity = args.granularity.unwrap_or(Granularity::configured(&config));
    let window = Window::of(&config);
    let wanted = window.map(|window| Preview { session: caller.session().into(), window, granularity });
    let previewed = wanted.as_ref().is_some_and(|wanted| previews.contains(wanted));
    match (args.op, wanted) {
        (Op::Status, _) => Ok(json!({
            "share_enabled": window.is_some(),
            "opted_in_utc": window.map(|window| window.opened),
            "time_granularity": granularity,
            "eligible_rows": window.map_or(Ok(0), |window| window.count(ledger))?,
            "previewed": previewed,
        })
        .to_string()),
        (_, None) => refuse!(
            "sharing is off. The person can opt in by setting share.enabled to true; only entries recorded after that \
             can be exported"
        ),
        (Op::Preview, Some(wanted)) => {
            let submission = Submission::new(ledger, wanted.window, granularity, call.now)?;
            let reply = preview(&submission, args.offset.unwrap_or(0))?;
            previews.extend((!previewed).then_some(wanted));
            Ok(reply)
        }
        (Op::Export, Some(_)) if !previewed => {
            refuse!("`op`: export needs a preview in this session first, with `granularity` {granularity}")
        }
        (Op::Export, Some(wanted)) => {
            let submission = Submission::new(ledger, wanted.window, granularity, call.now)?;
            export(&submission, args.path.as_deref().filter(|path| !path.trim().is_empty()), &caller.project.root)
        }
    }
}

fn preview(submission: &Submission, offset: u32) -> Result<String> {
    let count = submission.meta.row_count;
    if offset > 0 && offset >= count {
        refuse!("`offset` must be less than {}; there are {count} rows", count.max(1));
    }
    let mut reply = json!({ "meta": submission.meta, "rows": submission.rows(offset, PAGE)? });
    if offset == 0 {
        reply["treatments"] = treatments().into();
    }
    if count - offset > PAGE {
        reply["more"] = json!(format!("{} more rows; pass offset {}", count - offset - PAGE, offset + PAGE));
    }
    Ok(reply.to_string())
}

fn export(submission: &Submission, path: Option<&str>, project: &Path) -> Result<String> {
    let count = submission.meta.row_count;
    let Some(path) = path else {
        if count > PAGE {
            refuse!("`path` is needed: {count} rows are more than the {PAGE} that a reply holds");
        }
        return Ok(json!({ "meta": submission.meta, "rows": submission.rows(0, PAGE)? }).to_string());
    };
    let mut problems = Problems::default();
    problems.check_text("path", path, 1024);
    problems.add_if(path.contains(char::is_control), "`path` must hold no control characters");
    problems.add_if(path.starts_with('~'), "`path`: ~ is not expanded; give an absolute path, or one in the project");
    problems.into_result()?;
    let path = project.join(path);
    submission.save(&path)?;
    Ok(format!("exported {count} rows to {}; nothing was sent", path.display()))
}
