//! Votes on insights. A vote and the name of the task that cast it go into the entry in one write.

use backchannel_schema::{Result, refuse};
use chrono::NaiveDate;

use crate::entries::{Entry, Kind, Knowledge, Shelf, count, tags};
use crate::folder::Locked;
use crate::history::{Change, Episode};
use crate::names::{self, DOMAINS, GENERAL};
use crate::page::{Page, Span, field};
use crate::{Mind, Owner};

pub(crate) const PROMOTE_ABOVE: i64 = 5;
pub(crate) const REMOVE_BELOW: i64 = -2;
const TASKS_BEFORE_REMOVAL: usize = 10;

pub(crate) const FOUNDED: &str = "learned in";
const CONFIRMED: &str = "confirmed by";
const CONTRADICTED: &str = "contradicted by";
/// What promotion writes where an insight does not say when or why.
const STOCK_REASONS: [(&str, &str); 2] = [("When", "working in this domain"), ("Why", "task after task confirmed it")];

/// One item of an `Evidence` line.
pub(crate) fn testimony(verb: &str, task: &str) -> String {
    format!("{verb} {task}")
}

fn has_testified(entry: &Entry, verb: &str, task: &str) -> bool {
    entry.evidence.split(';').any(|item| item.trim() == testimony(verb, task))
}

/// Casts a task's one vote on an insight, or on the pattern that it has become.
pub fn vote(
    mind: &Mind,
    agent: &Owner,
    task: Option<&str>,
    id: &str,
    confirms: bool,
    today: NaiveDate,
) -> Result<String> {
    let mind = mind.lock()?;
    let (task, knowledge) = (mind.require_task(agent, task)?, Knowledge::around(&mind, id)?);
    let entry = knowledge.find("id", id)?;
    if let Some(unread) = entry.illegible.as_ref().filter(|unread| unread.starts_with("Votes")) {
        refuse!("`id`: {} has \"{unread}\" in {}; make that a whole number", entry.id, entry.shelf.file());
    } else if entry.votes.is_none() && entry.shelf.kind != Kind::Insight {
        refuse!("`id`: {} takes no votes, as insights do; correct or extend it instead", entry.id);
    } else if [FOUNDED, CONFIRMED, CONTRADICTED].iter().any(|verb| has_testified(entry, verb, &task.slug)) {
        refuse!("`id`: {} has had its one vote on {}", task.slug, entry.id);
    }
    let (step, verb, change) =
        if confirms { (1, CONFIRMED, Change::Upvoted) } else { (-1, CONTRADICTED, Change::Downvoted) };
    let votes = entry.votes.unwrap_or(1) + step;
    mind.edit_entry(entry, |page, entry| tally(page, entry, votes, &testimony(verb, &task.slug), today))?;
    mind.log(today, change, &[&entry.id], &task.slug)?;

    let mut said = format!("{} now has {votes} votes.", entry.id);
    if votes > PROMOTE_ABOVE && entry.shelf.kind == Kind::Insight {
        said += &format!(" It is promoted to {}.", promote(&mind, entry, &task.slug, today)?);
    } else if votes < REMOVE_BELOW && has_had_its_trial(entry, &Episode::all(&mind)?) {
        said += " Its removal is proposed, for the person to approve in `backchannel mind maintain`.";
    }
    Ok(said + &task.blockers(&mind)?)
}

fn tally(page: &mut Page, entry: &Entry, votes: i64, testimony: &str, today: NaiveDate) {
    let (fields, end) = (page.fields(&entry.lines(page)[1..]), entry.body(page).end);
    let added = |label: &str, value: &str| (end..end, format!("\n- **{label}:** {value}"));
    let evidence = match field(&fields, &["Evidence"]) {
        Some(it) => (it.span.end..it.span.end, format!("{} {testimony}", if it.value.is_empty() { "" } else { ";" })),
        None => added("Evidence", testimony),
    };
    let touched = match field(&fields, &["Last touched"]) {
        Some(it) => (it.span.clone(), today.to_string()),
        None => added("Last touched", &today.to_string()),
    };
    let counted = number(page, entry).map_or_else(|| added("Votes", &votes.to_string()), |at| (at, votes.to_string()));
    let mut edits = [counted, touched, evidence];
    // What lengthens the entry's last line has to come before the lines that are added after it.
    edits.sort_by_key(|(_, text)| text.starts_with('\n'));
    page.edit(edits);
}

fn number(page: &Page, entry: &Entry) -> Option<Span> {
    let fields = page.fields(&entry.lines(page)[1..]);
    let votes = field(&fields, &["Votes"])?;
    Some(votes.span.start..votes.span.start + count(votes.value)?.1)
}

/// Whether ten tasks have finished since an insight was added.
pub(crate) fn has_had_its_trial(entry: &Entry, episodes: &[Episode]) -> bool {
    let later = match episodes.iter().position(|episode| Some(&episode.slug) == entry.source.as_ref()) {
        Some(origin) => episodes.len() - origin - 1,
        None => episodes.iter().filter(|episode| episode.date >= entry.added).count(),
    };
    later >= TASKS_BEFORE_REMOVAL
}

/// Moves an insight to its first domain's patterns, with its votes and whatever was added by hand. Returns its new id.
pub(crate) fn promote(mind: &Locked, insight: &Entry, by: &str, today: NaiveDate) -> Result<String> {
    let existing = mind.list(DOMAINS)?;
    let domain = insight.domains.iter().find_map(|name| names::among(&existing, "domain", name).ok());
    let shelf = Shelf::new(Kind::Pattern, domain.as_deref().unwrap_or(GENERAL));
    let id = relocate(mind, insight, &shelf, |block| {
        block.edit(tags(block.text()).into_iter().map(|tag| (tag, "")));
        let (fields, heading) = (block.fields(&block.lines()[1..]), block.lines()[0].span.end);
        let missing = STOCK_REASONS.iter().filter(|(label, _)| field(&fields, &[label]).is_none());
        let mut edits: Vec<_> =
            missing.map(|(label, it)| (heading..heading, format!("\n- **{label}:** {it}"))).collect();
        edits.extend(field(&fields, &["Insight"]).map(|claim| (claim.label_span.clone(), "What".into())));
        block.edit(edits);
        block.append(format!("- **Promoted:** {today}"));
    })?;
    mind.log(today, Change::Promoted, &[&id], by).map(|()| id)
}

fn demote(mind: &Locked, pattern: &Entry) -> Result<String> {
    relocate(mind, pattern, &Shelf::new(Kind::Insight, ""), |block| {
        let fields = block.fields(&block.lines()[1..]);
        let added = fields.iter().filter(|it| it.label == "Promoted" || STOCK_REASONS.contains(&(it.label, it.value)));
        let mut edits: Vec<_> = added.map(|field| (field.lines.clone(), "")).collect();
        edits.extend(field(&fields, &["What"]).map(|claim| (claim.label_span.clone(), "Insight")));
        block.edit(edits);
    })
}

/// Writes the new place before clearing the old. A copy that a kill left there is replaced.
fn relocate(mind: &Locked, entry: &Entry, to: &Shelf, reword: impl FnOnce(&mut Page)) -> Result<String> {
    let page = mind.read(&entry.shelf.file())?;
    let Some(entry) = entry.shelf.parse(&page).into_iter().find(|current| current.id == entry.id) else {
        refuse!("{} is no longer in {}", entry.id, entry.shelf.file());
    };
    let (mut block, mut id) = (entry.cut(&page), String::new());
    reword(&mut block);
    mind.update(&to.file(), |page| {
        let is_copy = |it: &Entry| it.title == entry.title && it.claim == entry.claim && it.votes.is_some();
        if let Some(copy) = to.parse(page).into_iter().find(is_copy) {
            page.remove(copy.spans[0].clone());
        }
        page.append_block(block.bytes());
        id = to.parse(page).pop().map(|moved| moved.id).unwrap_or_default();
    })?;
    mind.take_out(&entry).map(|()| id)
}

/// Takes back a task's votes, and any promotion that rested on one. Returns how many it had cast.
pub(crate) fn retract(mind: &Locked, task: &str) -> Result<usize> {
    let mut retracted = 0;
    for mut entry in Knowledge::read(mind)?.entries.into_iter().rev() {
        let cast = [(CONFIRMED, 1), (CONTRADICTED, -1)].into_iter().find(|(verb, _)| has_testified(&entry, verb, task));
        let (Some((verb, step)), Some(votes)) = (cast, entry.votes) else { continue };
        if entry.shelf.kind == Kind::Pattern && votes == PROMOTE_ABOVE + 1 && step == 1 {
            (entry.id, entry.shelf) = (demote(mind, &entry)?, Shelf::new(Kind::Insight, ""));
        }
        mind.edit_entry(&entry, |page, entry| {
            let fields = page.fields(&entry.lines(page)[1..]);
            let items = field(&fields, &["Evidence"]).into_iter().flat_map(|field| field.value.split(';'));
            let item = items.filter(|item| item.trim() == testimony(verb, task)).map(|item| page.span_of(item)).next();
            let item =
                item.map(|at| (at.start - usize::from(page.text()[..at.start].ends_with(';'))..at.end, "".into()));
            page.edit(item.into_iter().chain(number(page, entry).map(|at| (at, (votes - step).to_string()))));
        })?;
        retracted += 1;
    }
    Ok(retracted)
}
