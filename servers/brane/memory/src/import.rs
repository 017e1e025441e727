//! Bringing in the data of the original brane. Narratives keep their ids and events their seqs, so citations still hold.

use std::fs;
use std::path::{Component, Path, PathBuf};

use backchannel_brane_server::agents::Place;
use backchannel_brane_server::events::{self, NewEvent};
use backchannel_brane_server::narratives::{self, NewNarrative};
use backchannel_brane_server::{Brane, Millis, Nid, branes, payloads, sessions};
use backchannel_hosts::Project;
use backchannel_schema::{Config, Error, Home, Result, Stamp, snapshot};
use rusqlite::types::FromSql;
use rusqlite::{Connection, Row, Transaction, params};
use serde::Serialize;
use serde_json::Value;

use crate::absorb::{Damage, oldest_kept};

const FILE: &str = "brane.db";
/// Marks what came from there, so that a second run knows it.
const KEY: &str = "brane";
/// Events in one transaction: few enough that a hook waiting behind it is not kept long.
const BATCH: u32 = 2000;

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub narratives: u64,
    pub events: u64,
    pub mentions: u64,
    pub payloads: u64,
    /// Events older than `retention.days`.
    pub withheld: u64,
    #[serde(flatten)]
    pub damage: Damage,
}

pub fn usual_folder() -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(".brane")
}

/// Imports what is new in `folder`. `progress` gets the narratives done, and how many there are.
pub fn import(
    home: &Home,
    folder: &Path,
    config: &Config,
    now: Stamp,
    mut progress: impl FnMut(u64, u64),
) -> Result<Imported> {
    let original = if folder.is_file() { folder.to_owned() } else { folder.join(FILE) };
    let folder = original.parent().unwrap_or(folder);
    let unusable = |error: rusqlite::Error| Error::file(&original, format!("not brane's database ({error})"));
    let (_scratch, copy) = copy_database(home, &original)?;
    let old = Connection::open(copy).map_err(unusable)?;
    let all = read_narratives(&old).map_err(unusable)?;
    let mut moving = Moving { old: &old, folder, config, now, brane: Brane::new(home), imported: Imported::default() };
    let homes = moving.join_home_branes()?;
    for (done, narrative) in (0..).zip(&all) {
        progress(done, all.len() as u64);
        moving.narrative(narrative, &homes)?;
    }
    Ok(moving.imported)
}

/// Even a read-only connection writes beside a database in WAL mode, so a copy is read. Brane's log is part of it.
fn copy_database(home: &Home, original: &Path) -> Result<(tempfile::TempDir, PathBuf)> {
    original.metadata().map_err(|error| Error::file(original, error))?;
    home.create()?;
    let scratch = tempfile::tempdir_in(home.path()).map_err(|error| Error::file(home.path(), error))?;
    let copy = scratch.path().join(FILE);
    snapshot::take(original, &copy).map_err(|error| Error::file(original, error))?;
    Ok((scratch, copy))
}

/// A column that an older brane may not have had.
fn optional<T: FromSql>(row: &Row, column: &str) -> Option<T> {
    row.get::<_, Option<T>>(column).ok().flatten()
}

struct OldNarrative {
    id: String,
    brane: Option<String>,
    fold: Option<String>,
    agent_type: String,
    role: String,
    title: Option<String>,
    summary: Option<String>,
    archived: bool,
    created_at: Millis,
    sessions: Vec<String>,
}

fn read_narratives(old: &Connection) -> rusqlite::Result<Vec<OldNarrative>> {
    old.execute_batch("CREATE INDEX copy_events ON events (narrative_id, seq)")?;
    // Mentions came in a later version.
    old.execute_batch(
        "CREATE TABLE IF NOT EXISTS mentions (id, mentioned_nid, src_narrative, src_seq, author, time, sent_at, seen_at);
         CREATE INDEX copy_mentions ON mentions (src_narrative, src_seq)",
    )?;
    let read = |row: &Row| {
        let listed =
            optional::<String>(row, "session_ids").and_then(|list| serde_json::from_str::<Vec<String>>(&list).ok());
        Ok(OldNarrative {
            id: optional(row, "id").unwrap_or_default(),
            brane: optional(row, "brane_id"),
            fold: optional(row, "fold_path").filter(|fold: &String| !fold.is_empty()),
            agent_type: optional(row, "agent_type").unwrap_or_else(|| "external".into()),
            role: optional(row, "role").unwrap_or_else(|| "worker".into()),
            title: optional(row, "title"),
            summary: optional(row, "summary"),
            archived: optional(row, "archived").unwrap_or(false),
            created_at: optional(row, "created_at").unwrap_or(0),
            sessions: listed.into_iter().flatten().chain(optional(row, "agent_session_id")).collect(),
        })
    };
    old.prepare("SELECT * FROM narratives")?.query_map([], read)?.collect()
}

struct Moving<'a> {
    old: &'a Connection,
    folder: &'a Path,
    config: &'a Config,
    now: Stamp,
    brane: Brane,
    imported: Imported,
}

impl Moving<'_> {
    /// The ids of its home brane and of ours. Ours takes over the id while nothing here cites its own.
    fn join_home_branes(&self) -> Result<(Option<String>, String)> {
        let theirs: Option<String> =
            self.old.query_row("SELECT value FROM meta WHERE key = 'brane_id'", [], |row| row.get(0)).ok();
        let ours = self.brane.store.write(|tx| {
            let rename = "UPDATE OR IGNORE branes SET id = ?1 WHERE home AND ?1 NOT NULL AND NOT EXISTS (SELECT 1 FROM narratives)";
            tx.execute(rename, [&theirs])?;
            Ok(branes::home(tx)?)
        })?;
        Ok((theirs, ours))
    }

    fn narrative(&mut self, old: &OldNarrative, (theirs, ours): &(Option<String>, String)) -> Result<()> {
        let Some(nid) = Nid::parse(&old.id) else {
            self.imported.damage.add(&format!("narrative {:?}: not an id", old.id));
            return Ok(());
        };
        let brane_id = old.brane.as_ref().filter(|id| Some(*id) != theirs.as_ref() && !id.is_empty()).unwrap_or(ours);
        let Self { old: source, folder, config, now, brane, imported } = self;
        let mut copying =
            Copying { source, folder, home: brane.home(), nid: &nid, oldest: oldest_kept(config, *now).0, imported };
        let mut after = None;
        loop {
            let next = brane.store.write(|tx| {
                if after.is_none() {
                    after = copying.prepare(tx, old, (brane_id, config, now.0))?;
                }
                after.map_or(Ok(None), |after| copying.batch(tx, after))
            })?;
            if next.is_none() {
                return Ok(());
            }
            after = next;
            crate::lock::give_way();
        }
    }
}

/// The work on one narrative.
struct Copying<'a> {
    source: &'a Connection,
    folder: &'a Path,
    home: &'a Home,
    nid: &'a Nid,
    oldest: Millis,
    imported: &'a mut Imported,
}

impl Copying<'_> {
    /// Makes the narrative if need be. Returns the seq after which to copy, or `None` if nothing is to be.
    fn prepare(
        &mut self,
        tx: &Transaction,
        old: &OldNarrative,
        (brane, config, now): (&str, &Config, Millis),
    ) -> Result<Option<i64>> {
        let (nid, key) = (self.nid, format!("{KEY}:{}", self.nid));
        let (count, last, latest): (u32, Option<i64>, Option<Millis>) = self
            .source
            .prepare_cached("SELECT count(*), max(0 + seq), max(0 + time) FROM events WHERE narrative_id = ?")?
            .query_row([nid], |row| Ok((row.get(0)?, row.get(1).ok(), row.get(2).ok())))?;
        if let Some(known) = narratives::imported(tx, brane, &key)? {
            let select = "SELECT min(seq) FROM events WHERE narrative = ? AND import_key IS NOT ?";
            let own: Option<i64> = tx.prepare_cached(select)?.query_row(params![nid, KEY], |row| row.get(0))?;
            if let Some(own) = own.filter(|own| last >= Some(*own)) {
                self.imported
                    .damage
                    .add(&format!("{nid}: it went on both here and there, so its events from {own} are left out"));
                return Ok(None);
            }
            return Ok(Some(known.last_seq));
        }
        if narratives::exists(tx, nid)? {
            self.imported.damage.add(&format!("{nid}: another narrative here has this id"));
            return Ok(None);
        }
        if latest.unwrap_or(old.created_at) < self.oldest {
            self.imported.withheld += u64::from(count);
            return Ok(None);
        }
        let place = old.fold.as_deref().map(|fold| {
            let under_home =
                Path::new(fold).strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            let path = under_home.unwrap_or_else(|| fold.into());
            Place::new(&Project::containing(&path), Some(&path), config)
        });
        let new = NewNarrative {
            brane,
            fold: place.as_ref().map(|place| place.fold.as_str()),
            cwd: place.as_ref().and_then(|place| place.cwd.as_deref()),
            agent_type: &old.agent_type,
            role: &old.role,
            title: old.title.as_deref(),
            summary: old.summary.as_deref(),
            archived: old.archived,
            import_key: Some(&key),
        };
        branes::create(tx, brane, now)?;
        narratives::create(tx, nid, &new, old.created_at)?;
        // So that `revive`, or resuming the session, carries the narrative on.
        for (order, session) in (0..).zip(&old.sessions).filter(|_| old.role != crate::absorb::ROLE) {
            if sessions::narrative_of(tx, &old.agent_type, session)?.is_none_or(|bound| bound == *nid) {
                sessions::bind(tx, &old.agent_type, session, nid, old.created_at.saturating_add(order))?;
            }
        }
        self.imported.narratives += 1;
        Ok(Some(i64::MIN))
    }

    /// Copies the events that follow the seq `after`. Returns where to go on, if there may be more.
    fn batch(&mut self, tx: &Transaction, mut after: i64) -> Result<Option<i64>> {
        let mut select =
            self.source.prepare_cached("SELECT * FROM events WHERE narrative_id = ? AND seq > ? ORDER BY seq")?;
        let (mut rows, mut count) = (select.query(params![self.nid, after])?, 0);
        while let Some(row) = rows.next()? {
            let seq = optional(row, "seq").filter(|seq| *seq > after);
            if count >= BATCH && seq.is_some() {
                return Ok(Some(after));
            }
            count += 1;
            after = seq.unwrap_or(after);
            let content = row.get::<_, Option<String>>("content");
            match (seq, optional(row, "time"), optional::<String>(row, "type"), content) {
                (Some(_), Some(time), ..) if time < self.oldest => self.imported.withheld += 1,
                (Some(seq), Some(time), Some(kind), Ok(content)) => {
                    let event = NewEvent {
                        seq: Some(seq),
                        time,
                        kind: &kind,
                        content: content.as_deref(),
                        ..NewEvent::default()
                    };
                    self.event(tx, row, event, seq)?;
                }
                _ => self.imported.damage.add(&format!(
                    "{}, the event at or after seq {}: unreadable",
                    self.nid,
                    after.max(1)
                )),
            }
        }
        Ok(None)
    }

    fn event(&mut self, tx: &Transaction, row: &Row, event: NewEvent, seq: i64) -> Result<()> {
        let mut json = |column: &str| {
            let text: String = optional(row, column).filter(|text: &String| !text.is_empty())?;
            let problem = format!("{}:{seq}: its `{column}` is not JSON, and is left out", self.nid);
            serde_json::from_str::<Value>(&text)
                .map_err(|_| self.imported.damage.add(&problem))
                .ok()
                .filter(|it| !it.is_null())
        };
        let list = |value: Option<Value>| match value {
            Some(Value::Array(items)) => items,
            only => Vec::from_iter(only),
        };
        let (re, names, meta) = (list(json("re")), list(json("payloads")), json("meta"));
        let mut payloads = Vec::new();
        for name in names.iter().filter_map(Value::as_str) {
            payloads.extend(self.payload(name, seq)?);
        }
        let (source, content_type): (Option<String>, Option<String>) =
            (optional(row, "source"), optional(row, "content_type"));
        let event = NewEvent {
            source: source.as_deref(),
            content_type: content_type.as_deref(),
            re: &re,
            payloads: &payloads,
            mentions: &self.mentions(tx, seq)?,
            meta: meta.as_ref(),
            import_key: Some(KEY),
            ..event
        };
        events::append(tx, self.nid, event)?;
        self.imported.events += 1;
        Ok(())
    }

    /// Copies the mentions that an event makes, settled or not, and returns whom they name.
    fn mentions(&mut self, tx: &Transaction, seq: i64) -> Result<Vec<String>> {
        let mut select =
            self.source.prepare_cached("SELECT * FROM mentions WHERE src_narrative = ? AND src_seq = ?")?;
        let (mut rows, mut named) = (select.query(params![self.nid, seq])?, Vec::new());
        while let Some(row) = rows.next()? {
            let Some(mentioned) = optional::<Nid>(row, "mentioned_nid") else { continue };
            let author = optional(row, "author").unwrap_or_else(|| self.nid.to_string());
            let [time, sent, seen] = ["time", "sent_at", "seen_at"].map(|column| optional::<Millis>(row, column));
            tx.prepare_cached(
                "INSERT INTO mentions (mentioned, src, seq, author, time, noticed_at, sent_at, settled_at)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7)",
            )?
            .execute(params![mentioned, self.nid, seq, author, time.unwrap_or(0), sent, seen])?;
            named.push(mentioned.to_string());
            self.imported.mentions += 1;
        }
        Ok(named)
    }

    /// Copies a payload, and returns the name that its event should keep. A file that is missing keeps its name.
    fn payload(&mut self, name: &str, seq: i64) -> Result<Option<String>> {
        let mut complain =
            |problem| self.imported.damage.add(&format!("{}:{seq}: the payload {name:?} {problem}", self.nid));
        if name.is_empty() || !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            complain("is outside payloads/, and is left out");
            return Ok(None);
        }
        let top = self.folder.join("payloads").canonicalize();
        let inside =
            |top: PathBuf| top.join(name).canonicalize().ok().filter(|real| real.starts_with(top) && real.is_file());
        let to = payloads::locate(self.home, name);
        match top.ok().and_then(inside) {
            None => complain("is not a file in payloads/"),
            Some(from) => {
                self.home.folder(to.parent().unwrap_or(&to))?;
                fs::copy(from, &to).map_err(|error| Error::file(&to, error))?;
                self.imported.payloads += 1;
            }
        }
        Ok(Some(name.to_owned()))
    }
}
