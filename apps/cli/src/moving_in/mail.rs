//! Messages with their receipts, and held notes with what became of them.

use std::collections::{HashMap, HashSet};

use backchannel_messages_server::messages::Audience;
use backchannel_schema::{Config, Result, fingerprint, keys};
use rusqlite::Connection;

use super::intake::{Columns, Count, Intake};
use super::places::Places;
use super::source::{Record, Source};

const READERS: &[&str] = &["model", "user"];
const EVENTS: &[&str] = &["composed", "offered", "declined", "surfaced", "expired", "withdrawn"];

/// The id here of each row that is still here, by its id there.
type NewIds = HashMap<i64, i64>;

pub fn bring(source: &Source, ledger: &Connection, config: &Config, places: &Places) -> Result<[Count; 4]> {
    let (messages, message_ids) = bring_messages(source, ledger, config, places)?;
    let receipts = bring_receipts(source, ledger, &message_ids)?;
    let (notes, note_ids) = bring_notes(source, ledger, &message_ids)?;
    Ok([messages, receipts, notes, bring_events(source, ledger, &note_ids)?])
}

fn bring_messages(source: &Source, ledger: &Connection, config: &Config, places: &Places) -> Result<(Count, NewIds)> {
    let (mut intake, mut ids) = (Intake::new(ledger, "messages", "messages"), NewIds::new());
    let (may_name, mut held) = (config.flag(&keys::STORE_CWD), HashSet::new());
    source.each("notes", |note| {
        held.extend(note.integer("message_id"));
        Ok(())
    })?;
    source.each("messages", |old| {
        let (uuid, session, at) = (old.required("uuid")?, old.required("session")?, old.time("ts_utc")?);
        let project = places.during(&session, at);
        // As for a note written here: where the path may not be kept, its fingerprint still finds the way.
        let repository = match project.map(|project| project.repository.to_string_lossy()) {
            Some(path) if may_name => Some(path.into_owned()),
            path => path.filter(|_| held.contains(&old.id())).map(|path| fingerprint(&path)),
        };
        let columns: &Columns = &[
            ("uuid", &uuid),
            ("ts_ms", &at),
            ("utc_offset_minutes", &old.utc_offset_minutes(at)),
            ("session", &session),
            ("project", &project.filter(|_| may_name).map(|project| project.name())),
            ("repository", &repository),
            ("prompt_id", &old.text("prompt_id")),
            ("agent_id", &old.text("agent_id")),
            ("agent_type", &old.text("agent_type")),
            ("audience", &old.required_word("audience", Audience::WORDS)?),
            ("box", &old.text("box")),
            ("reply_to", &follow(old, "reply_to", &ids)),
            ("text", &old.required("text")?),
            ("expires_ms", &old.optional_time("expires_utc")?),
            ("plugin_version", &old.text("plugin_version").unwrap_or_default()),
        ];
        if let Some(id) = intake.row(&uuid, Some(at), columns)?
            && intake.still_has(id)?
        {
            ids.insert(old.id(), id);
        }
        Ok(())
    })?;
    Ok((intake.count, ids))
}

fn bring_receipts(source: &Source, ledger: &Connection, messages: &NewIds) -> Result<Count> {
    let mut intake = Intake::new(ledger, "message_reads", "receipts");
    source.each("message_reads", |old| {
        let Some(message) = follow(old, "message_id", messages) else { return Ok(()) };
        let (reader, at) = (old.required_word("reader", READERS)?, old.time("ts_utc")?);
        // The person is one reader, wherever they read.
        let of_model = |column| old.text(column).filter(|_| reader == "model");
        let columns: &Columns = &[
            ("message_id", &message),
            ("ts_ms", &at),
            ("reader", &reader),
            ("session", &of_model("session")),
            ("agent_id", &of_model("agent_id")),
            ("prompt_id", &old.text("prompt_id")),
        ];
        intake.row(&format!("{message} {} {at}", old.id()), None, columns).map(drop)
    })?;
    Ok(intake.count)
}

fn bring_notes(source: &Source, ledger: &Connection, messages: &NewIds) -> Result<(Count, NewIds)> {
    let (mut intake, mut ids) = (Intake::new(ledger, "notes", "notes"), NewIds::new());
    source.each("notes", |old| {
        let Some(message) = follow(old, "message_id", messages) else { return Ok(()) };
        let columns: &Columns = &[
            ("message_id", &message),
            ("reason", &old.required("reason")?),
            ("series_key", &old.text("series_key")),
            ("not_before_ms", &old.time("not_before")?),
        ];
        ids.extend(intake.row(&message.to_string(), None, columns)?.map(|id| (old.id(), id)));
        Ok(())
    })?;
    Ok((intake.count, ids))
}

fn bring_events(source: &Source, ledger: &Connection, notes: &NewIds) -> Result<Count> {
    let mut intake = Intake::new(ledger, "note_events", "note events");
    let mut ended = ledger
        .prepare("SELECT 1 FROM note_events WHERE note_id = ? AND event IN ('surfaced', 'expired', 'withdrawn')")?;
    source.each("note_events", |old| {
        let Some(note) = follow(old, "note_id", notes) else { return Ok(()) };
        // Since an earlier import the note may have ended both here and there, in different ways. It ends once.
        if ended.exists([note])? {
            intake.count.note(false, None);
            return Ok(());
        }
        let at = old.time("ts_utc")?;
        let columns: &Columns = &[
            ("note_id", &note),
            ("ts_ms", &at),
            ("event", &old.required_word("event", EVENTS)?),
            ("session", &old.text("session")),
            ("prompt_id", &old.text("prompt_id")),
        ];
        intake.row(&format!("{note} {} {at}", old.id()), None, columns).map(drop)
    })?;
    Ok(intake.count)
}

fn follow(old: &Record, column: &str, ids: &NewIds) -> Option<i64> {
    ids.get(&old.integer(column)?).copied()
}
