//! The quality gate: the only way in which a task adds to `knowledge/` or rewrites it.

use backchannel_schema::{Error, Problems, Result, refuse, vocabulary};
use backchannel_search::TextIndex;
use backchannel_text::one_line;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::entries::{CLAIM, Entry, Kind, Knowledge, Shelf, UNVERIFIED};
use crate::folder::Locked;
use crate::history::Change;
use crate::likeness::{Lexicon, NEAR, is_same};
use crate::names::{self, GENERAL, STACK};
use crate::page::{Page, Span, field};
use crate::starting::loose_query;
use crate::workspace::Task;
use crate::{Mind, Owner, health, votes};

const LONGEST_TEXT: usize = 2000;
const LONGEST_TITLE: usize = 120;
const MOST_SHOWN: usize = 5;
/// In a workspace: how to undo the task's rewrites.
const REWRITES: &str = ".rewrites";

vocabulary! {
    /// Failures are not here: they come from finishing a task that failed.
    LessonKind { Insight = "insight", Pattern = "pattern", Stack = "stack" }
}

/// The agent's answer to the first question: is it new?
#[derive(Clone, Copy)]
pub enum Novelty<'a> {
    /// It is, and differs from the entries with these ids.
    New {
        unlike: &'a [String],
    },
    Corrects(&'a str),
    Extends(&'a str),
}

pub struct Lesson<'a> {
    pub novelty: Novelty<'a>,
    pub is_general: bool,
    pub is_verified: bool,
    pub kind: LessonKind,
    pub text: &'a str,
    pub title: Option<&'a str>,
    pub when: Option<&'a str>,
    pub why: Option<&'a str>,
    /// For a stack note, the technology.
    pub domains: &'a [String],
}

#[derive(Serialize, Deserialize)]
struct Rewrite {
    file: String,
    before: String,
    after: String,
}

/// Puts a lesson through the gate. Returns what was written, or why nothing was.
pub fn learn(mind: &Mind, agent: &Owner, task: Option<&str>, lesson: &Lesson, today: NaiveDate) -> Result<String> {
    let mut problems = Problems::default();
    for (argument, text) in [("text", Some(lesson.text)), ("when", lesson.when), ("why", lesson.why)] {
        text.inspect(|text| problems.check_text(argument, text, LONGEST_TEXT));
    }
    lesson.title.inspect(|title| problems.check_text("title", title, LONGEST_TITLE));
    problems.into_result()?;
    let mind = mind.lock()?;
    let mut task = mind.require_task(agent, task)?;
    let said = match (lesson.novelty, lesson.is_general, lesson.is_verified) {
        (_, false, _) => "Not written: it holds for this task only. Put it in the summary or in config.md.".into(),
        (Novelty::New { unlike }, true, _) => add(&mind, &task, lesson, unlike, today)?,
        (_, true, false) => "Not written: only a verified lesson may change an entry.".into(),
        (Novelty::Corrects(id) | Novelty::Extends(id), true, true) => {
            let knowledge = Knowledge::around(&mind, id)?;
            let entry = knowledge.find("id", id)?;
            mind.claim(&mut task, agent)?;
            rewrite(&mind, &task, entry, lesson, today)?
        }
    };
    Ok(said + &task.blockers(&mind)?)
}

fn add(mind: &Locked, task: &Task, lesson: &Lesson, unlike: &[String], today: NaiveDate) -> Result<String> {
    let (text, [when, why]) = (one_line(lesson.text), [lesson.when, lesson.why].map(|it| it.map(one_line)));
    let title = lesson.title.map_or_else(|| opening(&text).into(), one_line);
    // In square brackets it would be read as a template's placeholder.
    let title = if title.starts_with('[') && title.ends_with(']') { title.replace(['[', ']'], "") } else { title };
    if names::slug(&title).is_empty() {
        refuse!("`{}` needs a word in it", if lesson.title.is_some() { "title" } else { "text" });
    }
    let domains =
        names::domains(mind, "domains", if lesson.domains.is_empty() { &task.domains } else { lesson.domains })?;
    let shelf = match (lesson.kind, lesson.domains) {
        (LessonKind::Insight, _) => Shelf::new(Kind::Insight, ""),
        (LessonKind::Pattern, _) => Shelf::new(Kind::Pattern, domains.first().map_or(GENERAL, |first| first)),
        (LessonKind::Stack, [name]) => {
            Shelf::new(Kind::Stack, &names::among(&mind.list_pages(STACK)?, "domains", name)?)
        }
        (LessonKind::Stack, _) => refuse!("`domains`: for a stack note, name the one technology that it is about"),
    };

    let known = Knowledge::of_shelves(mind, |shelf| shelf.kind != Kind::Failure)?;
    let near = near_duplicates(&known.entries, &title, &text);
    if let Some(same) = near.iter().find(|entry| is_same(&entry.claim, &text)) {
        let hint = if same.votes.is_some() { " Upvote it if this task confirmed it." } else { "" };
        return Ok(format!("Not written: {} already says this.{hint}", same.id));
    }
    if near.iter().any(|entry| !unlike.contains(&entry.id)) {
        let lines: String = near.iter().map(|entry| format!("\n- {}", entry.line(400))).collect();
        return Ok(format!(
            "Not written yet: these are close.{lines}\nUpvote, correct or extend one. If yours differs from them all, \
             call again with their ids in `unlike`."
        ));
    }
    let id = shelf.id_for(&title);
    if lesson.title.is_some() && shelf.kind != Kind::Stack && known.entries.iter().any(|entry| entry.id == id) {
        refuse!("`title`: {id} has that title; correct or extend it, or choose another");
    }

    let (tag, from) = (if lesson.is_verified { String::new() } else { format!(" {UNVERIFIED}") }, &task.slug);
    let optional =
        |lead: &str, value: &Option<String>| value.iter().map(|it| format!("{lead}{it}")).collect::<String>();
    let block = match shelf.kind {
        Kind::Insight => format!(
            "### {title}{tag}\n- **Insight:** {text}{}{}\n- **Domains:** {}\n- **Votes:** 1\n\
             - **Added:** {today} | **Last touched:** {today} | From: {from}\n- **Evidence:** {}",
            optional("\n- **When:** ", &when),
            optional("\n- **Why:** ", &why),
            if domains.is_empty() { GENERAL.into() } else { domains.join(", ") },
            votes::testimony(votes::FOUNDED, from),
        ),
        Kind::Pattern => format!(
            "### {title}{tag}{}\n**What:** {text}{}\n**Added:** {today} | From: {from}",
            optional("\n**When:** ", &when),
            optional("\n**Why:** ", &why),
        ),
        _ => format!(
            "- {text}{}{}{tag} (Added: {today} | From: {from})",
            optional(" When: ", &when),
            optional(" Why: ", &why)
        ),
    };
    let (mut id, mut crowding) = (id, None);
    mind.update(&shelf.file(), |page| {
        page.append_block(block);
        let entries = shelf.parse(page);
        crowding = health::Size::of(&shelf, page, entries.len()).excess();
        id = entries.last().map_or(id.clone(), |entry| entry.id.clone());
    })?;
    mind.log(today, Change::Added, &[&id], from)?;
    let crowding = crowding.map(|excess| format!(" Its file has {excess}, so maintenance is due.")).unwrap_or_default();
    Ok(format!("Added {id}{tag}.{crowding}"))
}

/// As many of a text's first words as make a title.
fn opening(text: &str) -> &str {
    let start = &text[..text.floor_char_boundary(70)];
    let words = if start == text { text } else { start.rsplit_once(' ').map_or(start, |(words, _)| words) };
    words.trim_end_matches([',', ';', ':', '.'])
}

/// The closest first.
fn near_duplicates<'a>(lessons: &'a [Entry], title: &str, text: &str) -> Vec<&'a Entry> {
    let whole = format!("{text} {title}");
    let hits = TextIndex::search_once(lessons.iter().map(|entry| entry.keywords()), &loose_query(&whole));
    let mut lexicon = Lexicon::default();
    let (claim, whole) = (lexicon.gist(text), lexicon.gist(&whole));
    let weigh = |entry: &'a Entry| {
        let (its_claim, its_whole) =
            (lexicon.gist(&entry.claim), lexicon.gist(&format!("{} {}", entry.claim, entry.title)));
        let likeness = claim.likeness(&its_claim).max(whole.likeness(&its_whole));
        (if is_same(&entry.claim, text) { 2.0 } else { likeness }, entry)
    };
    let mut near: Vec<_> = hits.iter().take(100).map(|hit| &lessons[hit.document]).map(weigh).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.into_iter().take_while(|(likeness, _)| *likeness >= NEAR).take(MOST_SHOWN).map(|(_, entry)| entry).collect()
}

fn rewrite(mind: &Locked, task: &Task, entry: &Entry, lesson: &Lesson, today: NaiveDate) -> Result<String> {
    if entry.shelf.kind == Kind::Failure {
        refuse!("`id`: a failure is on record as it happened; if it recurs, give finish_task its id in `repeats`");
    }
    let corrects = matches!(lesson.novelty, Novelty::Corrects(_));
    let change = if corrects { Change::Corrected } else { Change::Extended };
    let (file, page) = (entry.shelf.file(), mind.read(&entry.shelf.file())?);
    let fields = page.fields(if entry.shelf.kind == Kind::Stack { &[] } else { &entry.lines(&page)[1..] });
    let signed = |text: &str| format!("{} ({change} {today} by {})", one_line(text), task.slug);
    let mut edits: Vec<(Span, String)> = Vec::new();
    let mut main = lesson.text.to_owned();
    for (label, text) in [("When", lesson.when), ("Why", lesson.why)] {
        match (field(&fields, &[label]).filter(|_| corrects), text) {
            (Some(field), Some(text)) => edits.push((field.span.clone(), signed(text))),
            (None, Some(text)) => main += &format!(" {label}: {text}"),
            (_, None) => {}
        }
    }
    let end = entry.body(&page).end;
    edits.push(match field(&fields, CLAIM).map(|field| field.span.clone()) {
        Some(claim) if corrects => (claim, signed(&main)),
        Some(claim) => (claim.end..claim.end, format!(" {}", signed(&main))),
        None if entry.shelf.kind == Kind::Stack && !corrects => (end..end, format!(" {}", signed(&main))),
        None if corrects && (entry.shelf.kind == Kind::Stack || (fields.is_empty() && !entry.text.is_empty())) => {
            (entry.body(&page), signed(&main))
        }
        None => (end..end, format!("\n**What:** {}", signed(&main))),
    });

    let mut undo = rewrites(mind, task)?;
    undo.extend(edits.iter().map(|(span, after)| Rewrite {
        file: file.clone(),
        before: page.text()[span.clone()].into(),
        after: after.replace('\n', page.newline()),
    }));
    mind.write(&task.file(REWRITES), serde_json::json!(undo).to_string())?;
    if corrects {
        mind.keep_copy(entry, &format!("corrected by {}", task.slug), today)?;
    }
    mind.update(&file, |page| page.edit(edits))?;
    mind.log(today, change, &[&entry.id], &task.slug)?;
    let kept = if corrects { format!(" The old wording is in {}.", entry.shelf.archive()) } else { String::new() };
    Ok(format!("{} is {change}.{kept}", entry.id))
}

fn rewrites(mind: &Mind, task: &Task) -> Result<Vec<Rewrite>> {
    let (file, page) = (task.file(REWRITES), mind.read(&task.file(REWRITES))?);
    if page.bytes().is_empty() {
        return Ok(Vec::new());
    }
    serde_json::from_slice(page.bytes()).map_err(|error| Error::file(mind.path().join(file), error))
}

/// Takes back all that an abandoned task taught: its rewrites, its votes and its entries. Returns how many there were.
pub(crate) fn withdraw(mind: &Locked, task: &Task, today: NaiveDate) -> Result<usize> {
    let rewrites = rewrites(mind, task)?;
    for Rewrite { file, before, after } in rewrites.iter().rev().filter(|it| it.file.starts_with("knowledge/")) {
        mind.update(file, |page: &mut Page| {
            let found = page.text().find(after);
            page.edit(found.map(|at| (at..at + after.len(), before.replace("\r\n", "\n"))));
        })?;
    }
    let votes = votes::retract(mind, &task.slug)?;
    // The dates guard the entries of an earlier task of the same name, whose episode was never recorded.
    let is_own = |entry: &&Entry| entry.source.as_ref() == Some(&task.slug) && entry.added >= task.started;
    let knowledge = Knowledge::read(mind)?;
    let own: Vec<_> = knowledge.entries.iter().filter(is_own).collect();
    for entry in own.iter().rev() {
        // Logged first: once the entry has gone, a second attempt could not tell that it had been there.
        mind.log(today, Change::Removed, &[&entry.id], &task.slug)?;
        mind.archive(entry, &format!("{} was abandoned", task.slug), today)?;
    }
    Ok(rewrites.len() + votes + own.len())
}
