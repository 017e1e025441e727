//! Channel lines that a reply shows: finding them, and recording those that the ledger does not have yet.

mod line;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use backchannel_conventions::{CORE, skill};
use backchannel_hosts::Caller;
use backchannel_schema::vocabulary::{Channel, LinkKind};
use backchannel_schema::{Config, Problems, Result, Stamp};
use backchannel_text::clip;
use chrono::TimeDelta;
use line::Line;
use rusqlite::Connection;

use crate::draft::Draft;
use crate::fences::{self, Place};
use crate::words::Door;
use crate::{entries, needs};

/// The most lines that are taken from one turn.
pub const MOST_LINES: usize = 25;
/// How many of the session's newest entries a line is compared with.
const LOOK_BACK: usize = 300;
/// The share of a text that must recur in an `express` for the two to be one thing, reworded.
const REWORDED: f64 = 0.4;

/// What a sentence says when the fence under it is an illustration.
const EXAMPLE_CUES: [&str; 11] = [
    "example",
    "e.g.",
    "for instance",
    "format",
    "syntax",
    "template",
    "look like",
    "looks like",
    "like this",
    "like so",
    "would write",
];

/// The lines of each `diff` fence that holds channel lines only, and is not offered as an example.
pub fn find(replies: &[String]) -> Vec<Draft> {
    let mut found = Vec::new();
    for reply in replies {
        let (mut lead, mut block) = ("", None::<Vec<Draft>>);
        for (text, place) in fences::lines(reply).chain([("", Place::Closes)]) {
            match place {
                _ if text.trim().is_empty() && place != Place::Closes => {}
                Place::Prose => lead = text,
                Place::Opens(language) => {
                    let is_quoted = text.starts_with("    ") || text.starts_with('\t') || introduces_example(lead);
                    block = (language.eq_ignore_ascii_case("diff") && !is_quoted).then(Vec::new);
                }
                Place::Inside if block.is_none() => {}
                Place::Inside => match (line::parse(text), &mut block) {
                    (Line::Foreign, _) => block = None,
                    (Line::Says(draft), Some(block)) if block.len() < MOST_LINES && !is_from_skill(text) => {
                        block.push(*draft);
                    }
                    _ => {}
                },
                Place::Closes => {
                    found.extend(block.take().into_iter().flatten().take(MOST_LINES - found.len()));
                    lead = "";
                }
            }
        }
    }
    found
}

fn introduces_example(lead: &str) -> bool {
    let lead = lead.trim_matches([' ', '*', '_', '#']).to_lowercase();
    let has = |cue: &&str| lead.match_indices(cue).any(|(at, _)| !lead[..at].ends_with(char::is_alphanumeric));
    (lead.ends_with(':') && EXAMPLE_CUES.iter().any(has)) || lead.starts_with("example") || lead.contains("an example")
}

fn is_from_skill(text: &str) -> bool {
    skill(CORE).is_some_and(|skill| skill.lead().lines().any(|line| line == text.trim()))
}

/// An entry that the session has already.
struct Earlier {
    id: i64,
    at: Stamp,
    channel: Channel,
    door: Door,
    text: String,
    verbatim: Option<String>,
}

/// Records `drafts`, but for those that were also given to `express`, were recorded before, or break a rule.
pub fn record(ledger: &Connection, config: &Config, caller: &Caller, drafts: Vec<Draft>, now: Stamp) -> Result<()> {
    let hour_ago = now.plus(TimeDelta::hours(-1));
    let began = caller.turn.as_ref().map_or(hour_ago, |turn| turn.at);
    // A need that was met may be raised again. Nothing else is news so soon.
    let recent = |channel| if channel == Channel::Need { began } else { began.min(hour_ago) };
    // A correction may quote an entry of any age.
    let reach = |draft: &Draft| if draft.verbatim.is_some() { Stamp(i64::MIN) } else { recent(draft.channel) };
    let Some(since) = drafts.iter().map(reach).min() else { return Ok(()) };
    let earlier = earlier(ledger, caller.session(), since)?;
    let is_recent = |entry: &&Earlier| entry.at >= recent(entry.channel);
    let mut known: HashSet<_> =
        earlier.iter().filter(is_recent).map(|e| key(e.channel, &e.verbatim, &e.text)).collect();
    known.extend(needs::open(ledger, caller.session())?.iter().map(|need| key(Channel::Need, &None, &need.text)));

    let mut drafts: Vec<_> = drafts.into_iter().map(|draft| settle(draft, &earlier, config)).collect();
    let expressed: Vec<_> = earlier.iter().filter(|entry| entry.door == Door::Tool && entry.at >= began).collect();
    let mut seen = HashSet::new();
    drafts.retain(|draft| seen.insert(key(draft.channel, &draft.verbatim, &draft.text)));
    let doubles = doubles(&drafts, &expressed);
    for (index, draft) in drafts.into_iter().enumerate() {
        if !doubles.contains(&index) && known.insert(key(draft.channel, &draft.verbatim, &draft.text)) {
            let mut problems = Problems::default();
            let entry = pinned(draft, ledger, caller)?.check(ledger, config, caller, &mut problems)?;
            if problems.into_result().is_ok() {
                entries::append(ledger, config, caller, &entry, Door::Reply, now)?;
            }
        }
    }
    Ok(())
}

/// Newest first.
fn earlier(ledger: &Connection, session: &str, since: Stamp) -> Result<Vec<Earlier>> {
    let mut select = ledger.prepare_cached(&format!(
        "SELECT id, ts_ms, channel, source, text, verbatim FROM entries INDEXED BY entries_by_session WHERE session = ?
         AND ts_ms >= ? ORDER BY ts_ms DESC LIMIT {LOOK_BACK}"
    ))?;
    let read = |(id, at, channel, door, text, verbatim)| Earlier { id, at, channel, door, text, verbatim };
    Ok(select.query_map((session, since), |row| row.try_into().map(read))?.collect::<Result<_, _>>()?)
}

/// Points a correction at the entry that it quotes, and cuts the text to its channel's length.
fn settle(mut draft: Draft, earlier: &[Earlier], config: &Config) -> Draft {
    if let Some(claim) = draft.verbatim.as_deref().map(essence) {
        draft.corrects_id = earlier.iter().find(|entry| essence(&entry.text) == claim).map(|entry| entry.id);
    }
    if draft.corrects_id.is_none() && draft.corrects_kind.take() == Some(LinkKind::Amends) {
        // A quote with no entry reads as retracted, and this claim stands.
        draft.text = format!("amends \"{}\": {}", draft.verbatim.take().unwrap_or_default(), draft.text);
    }
    draft.verbatim = draft.verbatim.map(|claim| clip(&claim, 2000).into_owned());
    let said = line::anchor(&draft.text).map_or(&*draft.text, |(_, said)| said);
    let head = &draft.text[..draft.text.len() - said.len()];
    draft.text = format!("{head}{}", clip(said, config.max_chars(draft.channel)));
    draft
}

/// Moves the anchor out of the text. One that does not hold is dropped, and the remark kept.
fn pinned(mut draft: Draft, ledger: &Connection, caller: &Caller) -> Result<Draft> {
    let Some((pin, said)) = line::anchor(&draft.text) else { return Ok(draft) };
    draft.text = said.to_owned();
    let mut problems = Problems::default();
    if let Some(anchor) = pin.check(ledger, caller, &mut problems)?.filter(|_| problems.into_result().is_ok()) {
        (draft.anchor_kind, draft.anchor_target) = (Some(anchor.kind), Some(anchor.target));
        (draft.anchor_span, draft.anchor_quote) = (anchor.span.map(|span| span.to_string()), anchor.quote);
    }
    Ok(draft)
}

/// The indexes of the drafts that show one of the `expressed`. Each of those accounts for the one draft most like it.
fn doubles(drafts: &[Draft], expressed: &[&Earlier]) -> HashSet<usize> {
    let theirs: Vec<_> =
        expressed.iter().map(|entry| trigrams(&key(entry.channel, &entry.verbatim, &entry.text).1)).collect();
    let mut pairs = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        let ours = trigrams(&key(draft.channel, &draft.verbatim, &draft.text).1);
        for (entry, theirs) in expressed.iter().zip(&theirs).filter(|(entry, _)| entry.channel == draft.channel) {
            let shared = ours.intersection(theirs).count() as f64;
            if shared >= REWORDED * ours.len().min(theirs.len()) as f64 {
                pairs.push((shared / ours.len().max(theirs.len()) as f64, index, entry.id));
            }
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut doubles, mut used) = (HashSet::new(), HashSet::new());
    for (_, index, id) in pairs {
        if !doubles.contains(&index) && used.insert(id) {
            doubles.insert(index);
        }
    }
    doubles
}

fn key(channel: Channel, verbatim: &Option<String>, text: &str) -> (Channel, String) {
    let said = line::anchor(text).map_or(text, |(_, said)| said);
    (channel, essence(verbatim.as_deref().unwrap_or_default()) + &essence(said))
}

/// The letters and digits, in lower case.
fn essence(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn trigrams(text: &str) -> HashSet<[char; 3]> {
    let letters: Vec<_> = format!(" {text} ").chars().collect();
    letters.windows(3).map(|run| [run[0], run[1], run[2]]).collect()
}
