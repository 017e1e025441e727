//! Adding past conversations to a brane.
//!
//! One thread reads, masks and fingerprints turns, and another stores them, a few megabytes to a transaction. Each event
//! keeps the key of its turn, so a second run adds only what is new, and a run that is killed loses nothing.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::mpsc;

use backchannel_brane_server::agents::Place;
use backchannel_brane_server::events::{self, NewEvent};
use backchannel_brane_server::narratives::{self, NewNarrative};
use backchannel_brane_server::{Brane, Nid, branes};
use backchannel_hosts::Project;
use backchannel_hosts::archive::{Archive, Conversation, Item, Provider, Turn};
use backchannel_schema::{Config, Error, Result, Stamp, digest, fingerprint, keys, refuse};
use backchannel_text::clip;
use rusqlite::{Connection, OptionalExtension, Transaction};
use serde::Serialize;
use serde_json::Value;

use crate::capture::{Utterance, captured};
use crate::credentials::mask;
use crate::wiki::brief;

pub const ROLE: &str = "absorbed";
/// What one transaction holds: little enough that a hook waiting behind it is not kept long. A turn counts as its text
/// and this much more.
const BATCH_BYTES: usize = 4 << 20;
const TURN_BYTES: usize = 500;
const LONGEST_TITLE: usize = 500;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub provider: Provider,
    /// `self`, or the id of a brane, which is made if need be. By default each provider has its own.
    pub brane: Option<&'a str>,
    /// Only conversations with a turn at or after this. Those are taken whole.
    pub since: Option<Stamp>,
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Absorbed {
    pub brane: String,
    /// Those that got new turns.
    pub conversations: u64,
    pub turns: u64,
    /// Turns that were absorbed or captured before.
    pub known: u64,
    /// New turns in which a credential was masked.
    pub masked: u64,
    /// Turns that `privacy.store_quotes` or `retention.days` keep out.
    pub withheld: u64,
    #[serde(flatten)]
    pub damage: Damage,
}

/// The records that could not be read: how many, and the first of them by name.
#[derive(Debug, Default, Serialize)]
pub struct Damage {
    pub damaged: u64,
    pub damaged_records: Vec<String>,
}

impl Damage {
    const MOST_NAMED: usize = 1000;

    pub(crate) fn add(&mut self, record: &str) {
        self.damaged += 1;
        if self.damaged_records.len() < Self::MOST_NAMED {
            self.damaged_records.push(brief(record, 400));
        }
    }
}

/// The time before which `retention.days` lets nothing be stored.
pub(crate) fn oldest_kept(config: &Config, now: Stamp) -> Stamp {
    Some(config.number(&keys::RETENTION_DAYS))
        .filter(|days| *days > 0)
        .map_or(Stamp(i64::MIN), |days| now.days_before(days))
}

/// `progress` is told of each further count of bytes read, and `stored` of each commit.
pub fn absorb(
    brane: &Brane,
    archive: &Archive,
    (options, config, now): (Options, &Config, Stamp),
    progress: impl Fn(u64) + Send,
    stored: impl Fn(),
) -> Result<Absorbed> {
    let mut storing = Storing::new(brane, options, config, now)?;
    let (sender, batches) = mpsc::sync_channel(1);
    let (damage, withheld) = std::thread::scope(|scope| {
        let send = move |batch| sender.send(batch).map_err(|_| Error::Refused("storing stopped".into()));
        let reading = scope.spawn(move || read(archive, (options, config, now), progress, send));
        for batch in batches {
            storing.store(brane, &batch)?;
            stored();
            crate::lock::give_way();
        }
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(Absorbed { damage, withheld, conversations: storing.grown.len() as u64, ..storing.absorbed })
}

/// A conversation whose turns are masked, with what storing needs to know of each.
struct Prepared {
    conversation: Conversation,
    notes: Vec<Note>,
}

struct Note {
    /// `None` for a turn that is withheld.
    key: Option<String>,
    is_masked: bool,
}

fn utterance(turn: &Turn) -> Utterance<'_> {
    Utterance { role: turn.role, by_script: turn.by_script, text: &turn.text }
}

fn read(
    archive: &Archive,
    (options, config, now): (Options, &Config, Stamp),
    progress: impl Fn(u64),
    send: impl Fn(Vec<Prepared>) -> Result<()>,
) -> Result<(Damage, u64)> {
    let (mut damage, mut withheld, mut batch, mut bytes) = (Damage::default(), 0, Vec::new(), 0);
    let (oldest, mut is_continued) = (oldest_kept(config, now), false);
    archive.read(|item| {
        let mut conversation = match item {
            Item::Conversation(conversation) => conversation,
            Item::Damaged(record) => {
                damage.add(&record);
                return Ok(());
            }
            Item::Read(bytes) => {
                progress(bytes);
                return Ok(());
            }
        };
        // Where a very long conversation ends is not known while its start is at hand, so it is taken.
        let is_long = std::mem::replace(&mut is_continued, conversation.continues) || conversation.continues;
        if !is_long && options.since.is_some_and(|since| conversation.turns.iter().all(|turn| turn.at < since)) {
            return Ok(());
        }
        let mut note = |turn: &mut Turn| {
            let masked = if let Cow::Owned(masked) = mask(&turn.text) { Some(masked) } else { None };
            let is_masked = masked.map(|masked| turn.text = masked).is_some();
            // The time comes first, so that the keys of a conversation lie together in their index.
            let key = format!("{:x}-{}", turn.at.0, fingerprint(&format!("{} {}", turn.id, turn.text)));
            turn.at = if turn.at.0 > 0 { turn.at.min(now) } else { now };
            let is_allowed = utterance(turn).is_allowed(config) && turn.at >= oldest;
            withheld += u64::from(!is_allowed);
            bytes += turn.text.len() + TURN_BYTES;
            Note { key: is_allowed.then_some(key), is_masked }
        };
        batch.push(Prepared { notes: conversation.turns.iter_mut().map(&mut note).collect(), conversation });
        if bytes >= BATCH_BYTES {
            bytes = 0;
            send(std::mem::take(&mut batch))?;
        }
        Ok(())
    })?;
    send(batch).map(|()| (damage, withheld))
}

struct Storing<'a> {
    options: Options<'a>,
    config: &'a Config,
    now: Stamp,
    absorbed: Absorbed,
    /// The digests of the ids of conversations that got turns.
    grown: HashSet<u64>,
    /// The digests of the keys that a dry run would have stored.
    pretended: HashSet<u64>,
    /// The session at hand, and what is left to match of what was captured in it.
    captured: (String, HashMap<String, u32>),
    places: HashMap<String, Place>,
}

impl<'a> Storing<'a> {
    fn new(brane: &Brane, options: Options<'a>, config: &'a Config, now: Stamp) -> Result<Self> {
        let home = |db: &Transaction| Ok(branes::home(db)?);
        let id = match options.brane {
            None => format!("brane-{}", options.provider),
            Some("self") if options.dry_run => brane.store.peek(home)?.unwrap_or_else(|| "self".into()),
            Some("self") => brane.store.read(home)?,
            Some(id) if !["all", "home"].contains(&id) && Nid::parse(&format!("{id}-")).is_some() => id.to_owned(),
            Some(id) => refuse!("`--brane`: {:?} is no id; give self, or a name like brane-work", clip(id, 70)),
        };
        Ok(Self {
            options,
            config,
            now,
            absorbed: Absorbed { brane: id, ..Absorbed::default() },
            grown: HashSet::new(),
            pretended: HashSet::new(),
            captured: Default::default(),
            places: HashMap::new(),
        })
    }

    fn store(&mut self, brane: &Brane, batch: &[Prepared]) -> Result<()> {
        if !self.options.dry_run {
            return brane.store.write(|tx| batch.iter().try_for_each(|prepared| self.append(tx, prepared)));
        }
        let mut count =
            |db: Option<&Connection>| batch.iter().try_for_each(|prepared| self.sift(db, prepared).map(drop));
        if brane.store.peek(|db| count(Some(db)))?.is_none() { count(None) } else { Ok(()) }
    }

    /// Counts the turns, and returns the indexes of those that are new.
    fn sift(&mut self, db: Option<&Connection>, Prepared { conversation, notes }: &Prepared) -> Result<Vec<usize>> {
        if let Some((db, host)) = db.zip(self.options.provider.host()).filter(|_| self.captured.0 != conversation.id) {
            self.captured = (conversation.id.clone(), captured(db, host, &conversation.id)?);
        }
        let (mut new, mut seen) = (Vec::new(), HashSet::new());
        for (index, (turn, note)) in conversation.turns.iter().zip(notes).enumerate() {
            let Some(key) = &note.key else { continue };
            let is_known = !seen.insert(key)
                || db.map(|db| self.find(db, key)).transpose()?.flatten().is_some()
                || self.take_captured(turn)
                || (self.options.dry_run && !self.pretended.insert(digest(key)));
            if is_known {
                self.absorbed.known += 1;
            } else {
                self.absorbed.masked += u64::from(note.is_masked);
                new.push(index);
            }
        }
        self.absorbed.turns += new.len() as u64;
        self.grown.extend(new.first().map(|_| digest(&conversation.id)));
        Ok(new)
    }

    /// The seq of the event in this brane that holds a turn.
    fn find(&self, db: &Connection, key: &str) -> Result<Option<i64>> {
        let mut select = db.prepare_cached(
            "SELECT seq FROM events e CROSS JOIN narratives n ON n.id = narrative WHERE e.import_key = ? AND brane = ?",
        )?;
        Ok(select.query_row([key, &self.absorbed.brane], |row| row.get(0)).optional()?)
    }

    fn take_captured(&mut self, turn: &Turn) -> bool {
        let left = &mut self.captured.1;
        !left.is_empty()
            && left.get_mut(&utterance(turn).key()).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }

    fn append(&mut self, tx: &Transaction, prepared: &Prepared) -> Result<()> {
        let (Prepared { conversation, notes }, provider) = (prepared, self.options.provider.as_str());
        let (new, key) = (self.sift(Some(tx), prepared)?, format!("{provider}:{}", conversation.id));
        let title =
            conversation.title.as_deref().map(|title| brief(&mask(title), LONGEST_TITLE)).filter(|it| !it.is_empty());
        let nid = match narratives::imported(tx, &self.absorbed.brane, &key)? {
            Some(known) => {
                if let Some(title) = title.filter(|title| known.title.as_ref() != Some(title)) {
                    narratives::set_title(tx, &known.id, &title)?;
                }
                known.id
            }
            None if new.is_empty() => return Ok(()),
            None => self.create(tx, conversation, (&key, title.as_deref()), conversation.turns[new[0]].at)?,
        };
        // Branches cite the seq of their parent, which must be stored by then.
        for run in new.chunk_by(|_, next| conversation.turns[*next].follows.is_none()) {
            let parent = conversation.turns[run[0]].follows.and_then(|parent| notes[parent].key.as_ref());
            let re = Vec::from_iter(parent.map(|key| self.find(tx, key)).transpose()?.flatten().map(Value::from));
            let authors: Vec<_> = run.iter().map(|at| utterance(&conversation.turns[*at]).author(provider)).collect();
            let events = run.iter().zip(&authors).map(|(&at, (kind, source))| NewEvent {
                time: conversation.turns[at].at.0,
                kind,
                source: Some(source.as_deref().unwrap_or(nid.as_str())),
                content: Some(&conversation.turns[at].text),
                re: if at == run[0] { &re } else { &[] },
                import_key: notes[at].key.as_deref(),
                ..NewEvent::default()
            });
            events::append_all(tx, &nid, events)?;
        }
        Ok(())
    }

    fn create(
        &mut self,
        tx: &Transaction,
        conversation: &Conversation,
        (key, title): (&str, Option<&str>),
        at: Stamp,
    ) -> Result<Nid> {
        let (brane, agent_type) = (&self.absorbed.brane, self.options.provider.as_str());
        let place = conversation.cwd.as_ref().filter(|cwd| Path::new(cwd).has_root() && cwd.len() <= 4096).map(|cwd| {
            let locate = || Place::new(&Project::containing(Path::new(cwd)), Some(Path::new(cwd)), self.config);
            &*self.places.entry(cwd.clone()).or_insert_with(locate)
        });
        let (fold, cwd) = (place.map(|place| place.fold.as_str()), place.and_then(|place| place.cwd.as_deref()));
        branes::create(tx, brane, self.now.0)?;
        let nid = narratives::mint(tx, agent_type, key)?;
        let (role, import_key) = (ROLE, Some(key));
        let new = NewNarrative { brane, fold, cwd, agent_type, role, title, summary: None, archived: true, import_key };
        narratives::create(tx, &nid, &new, at.0)?;
        Ok(nid)
    }
}
