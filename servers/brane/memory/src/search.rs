//! The one search.

use std::collections::BTreeMap;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use backchannel_brane_server::branes;
use backchannel_schema::standing::{Standings, Status};
use backchannel_schema::{Config, Result, Stamp, refuse};
use backchannel_search::{Hit, Matches, Query, excerpt};
use backchannel_text::clip;
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use crate::index::State;
use crate::index::origins::{ENTRIES, EVENTS, Voice};
use crate::index::resident::{Nearness, Resident, Words};
use crate::model::files::Files;
use crate::wiki::{SectionHit, Viewpoint};
use crate::{Asked, Memory};

pub const MOST_RESULTS: usize = 100;
const EXCERPT: usize = 240;
/// How many ledger entries come with the results.
const MOST_ENTRIES: usize = 5;
/// How long a search spends on a backlog of keywords before it answers with what it has.
const PATIENCE: Duration = Duration::from_secs(20);

/// What to look for, and where. The filters apply before the best are chosen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub query: &'a str,
    /// At most [`MOST_RESULTS`].
    pub limit: usize,
    /// Brane ids, `self` or `all`. With none, the home brane. The ledger counts as part of that.
    pub branes: &'a [String],
    /// Any of these names: see `activity::fold_names`.
    pub folds: &'a [String],
    /// `human`, `agent`, an agent type, a narrative id, or an event's `source`.
    pub author: Option<&'a str>,
    pub since: Option<Stamp>,
    pub until: Option<Stamp>,
    /// Whose wikis are consulted.
    pub viewpoint: Viewpoint<'a>,
}

#[derive(Debug, Default, Serialize)]
pub struct Found {
    pub results: Vec<EventHit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ledger: Vec<EntryHit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wiki: Vec<SectionHit>,
    /// The branes that were not searched and have hits, with how many.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub other_branes: BTreeMap<String, usize>,
    /// Why the answer may be less than the best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct EventHit {
    pub narrative_id: String,
    pub seq: i64,
    /// From 1 to 2 with every term, else below 1.
    pub score: f64,
    pub time: Stamp,
    /// `human`, or another narrative. Absent for the narrative's own agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Absent for the home brane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brane_id: Option<String>,
    /// An excerpt, on one line.
    pub content: String,
}

#[derive(Debug, Serialize)]
pub struct EntryHit {
    pub id: i64,
    pub channel: String,
    pub score: f64,
    pub time: Stamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// `retracted` or `amended`, and the entry that says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<i64>,
    pub content: String,
}

/// Which list the documents of a voice belong in.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    FilteredOut,
    Results,
    Ledger,
    OtherBrane,
}

/// Hits, each with the id of its event or entry.
#[derive(Default)]
struct Ranked {
    events: Vec<(i64, Hit)>,
    entries: Vec<(i64, Hit)>,
    other_branes: BTreeMap<String, usize>,
}

impl Memory {
    /// Loads what the first search would otherwise wait for.
    pub fn prepare(&self, config: &Config) -> Result<()> {
        let _ = self.slot.get(&Files::new(self.index.home(), config));
        let mut resident = self.resident.lock().unwrap_or_else(PoisonError::into_inner);
        self.index.store.peek(|db| resident.update(db, State::read(db)?.generation)).map(drop)
    }

    pub fn search(&self, request: &Request, config: &Config, now: Stamp) -> Result<Found> {
        let known = self.index.brane.peek(|db| Ok(branes::ids(db)?))?.unwrap_or_default();
        let scope = Scope::new(request, &known)?;
        let asked = self.ask(request.query, config, now.0)?;
        let started = Instant::now();
        let unindexed = self.index.catch_up(|_| started.elapsed() < PATIENCE)?;

        let mut resident = self.resident.lock().unwrap_or_else(PoisonError::into_inner);
        let (state, ranked) = self.index.store.read(|db| {
            let state = State::read(db)?;
            resident.update(db, state.generation)?;
            let is_ours = |model: &str| state.model.as_deref() == Some(model);
            let probe = asked.meaning.as_ref().ok().filter(|(embedder, _)| is_ours(embedder.model_id()));
            let meaning = probe.map(|(_, probe)| Nearness { db, resident: &resident, probe });
            let ranked = rank(db, &resident, &asked, meaning.as_ref(), &scope)?;
            Ok((state, ranked))
        })?;
        let unembedded = if asked.meaning.is_ok() { resident.unembedded } else { 0 };
        drop(resident);

        let results = self.index.brane.peek(|db| event_hits(db, &ranked.events, &asked.query, known.first()))?;
        let ledger = match ranked.entries.is_empty() {
            true => Ok(None),
            false => self.index.ledger.peek(|db| entry_hits(db, &ranked.entries, &asked.query)),
        };
        let sources = self.wikis(request.viewpoint, false)?;
        let (wiki, lacks_sections) = self.best_sections(&asked, &sources)?;
        let has_chores = unindexed > 0 || unembedded > 0 || state.stale_words || lacks_sections;
        let notes = [
            self.follow_up(&asked, &sources, has_chores),
            (unindexed > 0).then(|| format!("About {unindexed} events are not indexed yet.")),
            (unembedded > 0).then(|| format!("Not embedded yet, so found by keyword only: {unembedded}.")),
            ledger.as_ref().err().map(|error| format!("The ledger is left out: {error}.")),
        ];
        Ok(Found {
            results: results.unwrap_or_default(),
            ledger: ledger.ok().flatten().unwrap_or_default(),
            wiki,
            other_branes: ranked.other_branes,
            note: one_note(notes),
        })
    }
}

/// A request with its branes resolved.
struct Scope<'a> {
    request: &'a Request<'a>,
    branes: Vec<&'a str>,
    has_home: bool,
    author: Option<String>,
}

impl<'a> Scope<'a> {
    /// `known` has the home brane first, unless there is no brane at all.
    fn new(request: &'a Request, known: &'a [String]) -> Result<Self> {
        let home = known.first().map_or("", String::as_str);
        let mut branes = if request.branes.is_empty() { vec![home] } else { Vec::new() };
        for name in request.branes.iter().map(|name| name.trim()) {
            match known.iter().find(|id| *id == name) {
                Some(id) => branes.push(id),
                None if name == "self" || name == "home" => branes.push(home),
                None if name == "all" => branes = known.iter().map(String::as_str).chain([home]).collect(),
                None => refuse!(
                    "`brane_ids` (or --brane): there is no brane {:?}. Give self, all, or any of: {}",
                    clip(name, 70),
                    clip(&known.join(", "), 1000)
                ),
            }
        }
        branes.sort_unstable();
        branes.dedup();
        let author = request.author.map(|author| author.trim().trim_start_matches('@').to_lowercase());
        Ok(Self { request, has_home: branes.contains(&home), branes, author: author.filter(|name| !name.is_empty()) })
    }

    fn part(&self, voice: &Voice) -> Part {
        let folds = self.request.folds;
        match () {
            () if !folds.is_empty() && !folds.contains(&voice.fold) => Part::FilteredOut,
            () if self.author.as_ref().is_some_and(|author| !is_by(voice, author)) => Part::FilteredOut,
            () if voice.is_ledger() && self.has_home => Part::Ledger,
            () if voice.is_ledger() => Part::FilteredOut,
            () if self.branes.contains(&voice.brane.as_str()) => Part::Results,
            () => Part::OtherBrane,
        }
    }
}

fn is_by(voice: &Voice, author: &str) -> bool {
    // An id starts with the letters and digits of its agent's type.
    let is_of_type = |(start, _): (&str, &str)| start.chars().eq(author.chars().filter(|c| *c != '-'));
    match author {
        "human" | "user" | "person" | "operator" => voice.human,
        "agent" | "assistant" => !voice.human,
        _ => {
            voice.author.eq_ignore_ascii_case(author)
                || (!voice.human && voice.author.rsplit_once('-').is_some_and(is_of_type))
        }
    }
}

fn rank(
    db: &Connection,
    resident: &Resident,
    asked: &Asked,
    meaning: Option<&Nearness>,
    scope: &Scope,
) -> Result<Ranked> {
    let Request { since, until, limit, .. } = *scope.request;
    let part = |voice: &Option<Voice>| voice.as_ref().map_or(Part::FilteredOut, |voice| scope.part(voice));
    let parts: &Vec<Part> = &resident.voices.iter().map(part).collect();
    let period = (since.is_some() || until.is_some())
        .then(|| since.map_or(i64::MIN, |since| since.0)..=until.map_or(i64::MAX, |until| until.0));
    let within = |wanted: Part| {
        let period = period.clone();
        move |document: u32| {
            parts[resident.voice_of[document as usize] as usize] == wanted
                && period.as_ref().is_none_or(|period| period.contains(&resident.corpus.time(document)))
        }
    };
    let located = |hit: Hit| -> Result<(i64, Hit)> {
        let mut select = db.prepare_cached("SELECT abs(origin) FROM documents WHERE id = ?")?;
        Ok((select.query_row([hit.document as u32], |row| row.get(0))?, hit))
    };

    let matches = Matches::find(&asked.query, &resident.corpus, &Words(db))?;
    let best =
        |part, limit| if parts.contains(&part) { matches.rank(within(part), meaning, limit) } else { Ok(Vec::new()) };
    let hits = best(Part::Results, limit.min(MOST_RESULTS))?;
    let mut ranked = Ranked::default();
    if parts.contains(&Part::OtherBrane) {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for document in matches.rivals(within(Part::OtherBrane), meaning, &hits)? {
            let voice = resident.voices[resident.voice_of[document as usize] as usize].as_ref();
            *counts.entry(voice.map_or("", |voice| &voice.brane)).or_default() += 1;
        }
        ranked.other_branes = counts.into_iter().map(|(brane, count)| (brane.to_owned(), count)).collect();
    }
    // Weak entries are worth their room only where there is little else.
    let entries = best(Part::Ledger, limit.min(MOST_ENTRIES))?.into_iter();
    ranked.entries = entries.filter(|hit| hit.strong || hits.len() < limit).map(located).collect::<Result<_>>()?;
    ranked.events = hits.into_iter().map(located).collect::<Result<_>>()?;
    Ok(ranked)
}

pub(crate) fn one_note(notes: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    notes.into_iter().flatten().reduce(|all, note| format!("{all} {note}"))
}

pub(crate) fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1000.0).floor() / 1000.0
}

fn event_hits(db: &Connection, hits: &[(i64, Hit)], query: &Query, home: Option<&String>) -> Result<Vec<EventHit>> {
    let mut select = db
        .prepare_cached("SELECT seq, title FROM events e CROSS JOIN narratives n ON n.id = narrative WHERE e.id = ?")?;
    let mut found = Vec::new();
    for (id, hit) in hits {
        let Some(said) = EVENTS.get(db, *id)?.filter(|said| !said.text.is_empty()) else { continue };
        let (seq, title): (i64, Option<String>) = select.query_row([id], |row| row.try_into())?;
        let Voice { narrative, brane, author, human, .. } = said.voice;
        found.push(EventHit {
            seq,
            score: rounded(hit.score),
            time: Stamp(said.mark.time),
            author: if human { Some("human".into()) } else { (author != narrative).then(|| label(&author)) },
            title: title.as_deref().map(label),
            brane_id: (Some(&brane) != home).then_some(brane),
            content: excerpt(&said.text, query, hit.passage, EXCERPT),
            narrative_id: narrative,
        });
    }
    Ok(found)
}

fn entry_hits(db: &Connection, hits: &[(i64, Hit)], query: &Query) -> Result<Vec<EntryHit>> {
    let standings = Standings::of(db, hits.iter().map(|(id, _)| *id))?;
    let mut select = db.prepare_cached("SELECT channel, project FROM entries WHERE id = ?")?;
    let mut found = Vec::new();
    for &(id, hit) in hits {
        let columns: Option<(String, Option<String>)> = select.query_row([id], |row| row.try_into()).optional()?;
        let Some((said, (channel, project))) = ENTRIES.get(db, id)?.zip(columns) else { continue };
        found.push(EntryHit {
            id,
            channel,
            score: rounded(hit.score),
            time: Stamp(said.mark.time),
            project: project.as_deref().map(label),
            status: Some(standings.status(id)).filter(|status| *status != Status::Stands),
            by: standings.by(id),
            content: excerpt(&said.text, query, hit.passage, EXCERPT),
        });
    }
    Ok(found)
}

/// A name that nobody has checked, fit to be shown.
pub(crate) fn label(text: &str) -> String {
    crate::wiki::brief(text, 80)
}
