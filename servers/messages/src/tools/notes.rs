use backchannel_schema::{Config, Problems, Result, keys, refuse};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Rows, caller, given, limit, time};
use crate::notes::{Budgets, Draft, Mailbox, Queued, State};
use crate::require;

/// Longer than this, a note may not fit beside what else the hook adds to a turn.
const SURE_TO_FIT_BYTES: usize = 7000;

pub fn tools() -> [Tool; 4] {
    let post = "Hold a remark until the person is there: it is offered on a turn that they begin, in this project. \
                Time it for relevance, never for their mood.";
    let surface = "Report that a note offered this turn is in your reply. Optional: the reply itself is checked.";
    [
        Tool::new("post_note", Effect::Adds, post, post_note),
        Tool::new("withdraw_note", Effect::Adds, "Take back a held note for good.", withdraw_note),
        Tool::new("surface_note", Effect::Adds, surface, surface_note),
        Tool::new("list_notes", Effect::Reads, "Held notes, newest first, with states and budgets.", list_notes),
    ]
    .map(|tool| tool.when(|config: &Config| config.flag(&keys::MAILBOX)))
}

/// Runs `work` as the only writer, if held notes are on.
fn change(call: &Call, work: impl FnOnce(Mailbox) -> Result<String>) -> Result<String> {
    let config = call.config();
    require(config, &keys::MAILBOX)?;
    call.ledger.write(|ledger| work(Mailbox { ledger, config, now: call.now }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PostArgs {
    /// 1-2000 characters
    text: String,
    /// Why it waits, shown to the person; 1-200 characters
    reason: String,
    /// ISO time, local if no offset; default now
    not_before: Option<String>,
    /// ISO time; default 14 days on, unless configured
    expires_utc: Option<String>,
    /// Replaces the pending note with this key
    series_key: Option<String>,
    session: Option<String>,
}

fn post_note(call: &Call, args: PostArgs) -> Result<String> {
    change(call, |mailbox| {
        let mut problems = Problems::default();
        let draft = Draft {
            text: &args.text,
            reason: &args.reason,
            not_before: time("notBefore", &args.not_before, &mut problems),
            expires: time("expiresUtc", &args.expires_utc, &mut problems),
            series_key: given(&args.series_key),
        };
        let Queued { note, replaced, pending } =
            mailbox.post(&caller(call, mailbox.ledger, &args.session)?, draft, problems)?;
        let replaced: String = replaced.iter().map(|id| format!(" It replaces note #{id}.")).collect();
        let long = if note.text.len() > SURE_TO_FIT_BYTES { " It may be too long to offer: shorten it." } else { "" };
        Ok(format!(
            "queued note #{} {}.{replaced} {pending} of {} pending. Not yet seen by anyone; due from {}, expires {}.{long}",
            note.id,
            note.uuid,
            Budgets::of(mailbox.config).max_pending,
            note.not_before,
            note.expires,
        ))
    })
}

#[derive(Deserialize, JsonSchema)]
struct NoteArgs {
    id: i64,
    session: Option<String>,
}

fn withdraw_note(call: &Call, NoteArgs { id, session }: NoteArgs) -> Result<String> {
    change(call, |mailbox| {
        let was = mailbox.withdraw(id, &caller(call, mailbox.ledger, &session)?.actor)?;
        Ok(format!("withdrew note #{id} (was '{was}')"))
    })
}

fn surface_note(call: &Call, NoteArgs { id, session }: NoteArgs) -> Result<String> {
    change(call, |mailbox| {
        let caller = call.caller_in(mailbox.ledger)?;
        if given(&session).is_some_and(|named| named != caller.session()) {
            refuse!(
                "`session` is not the one that the host says you are in; a note is surfaced only where it was offered"
            );
        }
        let turn = mailbox.claim(id, &caller)?;
        Ok(format!(
            "surfaced note #{id} into turn {turn}. This stands only if your reply holds the note word for word."
        ))
    })
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    state: Option<State>,
    /// 1-200, default 20
    limit: Option<i64>,
    /// Only ids below this
    before: Option<i64>,
}

fn list_notes(call: &Call, args: ListArgs) -> Result<String> {
    let config = call.config();
    require(config, &keys::MAILBOX)?;
    let mut problems = Problems::default();
    let limit = limit(args.limit, 200, &mut problems);
    problems.into_result()?;
    call.ledger.read(|ledger| {
        let (mailbox, mut rows) = (Mailbox { ledger, config, now: call.now }, Rows::new());
        let page = mailbox.list(args.state, args.before, limit, |note| rows.add(note))?;
        let mut reply = json!({ "budgets": Budgets::of(config), "pending": mailbox.pending()?, "notes": rows.rows });
        if let Some(oldest) = page.rows.last().filter(|_| page.more) {
            reply["more"] = json!(format!("older: call with before {}", oldest.id));
        }
        Ok(reply.to_string())
    })
}
