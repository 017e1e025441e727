//! The record of what has happened: episodes, and the logs beside them. Each is one row a line, so git can merge it.

use std::collections::{HashMap, HashSet};

use backchannel_schema::{Result, vocabulary};
use chrono::NaiveDate;

use crate::Mind;
use crate::folder::Locked;
use crate::page::{self, Page, Span, is_bullet, unbulleted};

pub(crate) const EPISODES: &str = "history/episodes/_index.md";
pub(crate) const OLD_EPISODES: &str = "history/episodes/_archive.md";
pub(crate) const REFLECTIONS: &str = "history/reflections/_index.md";
pub(crate) const MAINTENANCE_LOG: &str = "history/maintenance-log.md";
pub(crate) const LOAD_LOG: &str = "history/load-log.md";
pub(crate) const KNOWLEDGE_LOG: &str = "history/knowledge-log.md";

const MAINTAIN_EVERY_DAYS: i64 = 14;
const EPISODES_BEFORE_FIRST_MAINTENANCE: usize = 5;

vocabulary! {
    Outcome { Completed = "completed", Failed = "failed", Abandoned = "abandoned" }
}

vocabulary! {
    /// What befell an entry.
    Change {
        Added = "added", Corrected = "corrected", Extended = "extended", Upvoted = "upvoted", Downvoted = "downvoted",
        Promoted = "promoted", Flagged = "flagged", Kept = "kept", Verified = "verified", Removed = "removed",
    }
}

/// A row of the episode index.
#[derive(Clone, Debug)]
pub struct Episode {
    pub date: Option<NaiveDate>,
    pub outcome: Option<Outcome>,
    pub slug: String,
    /// Its domains, slug and summary.
    pub keywords: String,
    pub row: String,
    pub(crate) span: Span,
}

impl Episode {
    /// Every episode, archived or not, in the order of the files.
    pub fn all(mind: &Mind) -> Result<Vec<Self>> {
        let mut all = Self::parse(&mind.read(OLD_EPISODES)?);
        all.extend(Self::parse(&mind.read(EPISODES)?));
        Ok(all)
    }

    /// The names of finished tasks that begin with `name`.
    pub(crate) fn slugs_starting(mind: &Mind, name: &str) -> Result<HashSet<String>> {
        let mut slugs = HashSet::new();
        for file in [OLD_EPISODES, EPISODES] {
            let page = mind.read(file)?;
            // Most names are new, and then no row needs parsing.
            if page.holds(name) {
                slugs.extend(Self::parse(&page).into_iter().map(|it| it.slug).filter(|slug| slug.starts_with(name)));
            }
        }
        Ok(slugs)
    }

    pub(crate) fn parse(page: &Page) -> Vec<Self> {
        let outcome = |word: &str| Outcome::ALL.iter().copied().find(|it| it.as_str().eq_ignore_ascii_case(word));
        let mut rows = page.rows(5).filter(|(_, cells)| cells.len() >= 4).peekable();
        let mut episodes = Vec::new();
        for (line, text) in page.prose() {
            let (row, span) = (unbulleted(text), line.span.start..line.next);
            if let Some((_, cells)) = rows.next_if(|(next, _)| next.span == line.span) {
                let keywords = [cells[1], cells[3], cells.get(4).unwrap_or(&"")].join(" ");
                let (date, outcome) = (page::date(cells[0]), outcome(cells[2]));
                episodes.push(Self { date, outcome, slug: cells[3].into(), keywords, row: row.into(), span });
            } else if is_bullet(text) || text.contains('|') {
                // agent-mind's script wrote rows with no date or domain. One outcome marks them; the legend has three.
                let words = || row.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty());
                let is_legend = Outcome::ALL.iter().all(|it| words().any(|word| outcome(word) == Some(*it)));
                if let Some(found) = words().find_map(outcome).filter(|_| !is_legend) {
                    let slug = words().find(|word| outcome(word).is_none()).unwrap_or_default().into();
                    let (keywords, row) = (row.into(), row.into());
                    episodes.push(Self { date: page::date(text), outcome: Some(found), slug, keywords, row, span });
                }
            }
        }
        episodes
    }
}

pub(crate) fn episode_file(date: NaiveDate, slug: &str) -> String {
    format!("history/episodes/{}/{slug}.md", date.format("%Y-%m"))
}

/// A row of the knowledge log.
pub(crate) struct Logged {
    pub date: Option<NaiveDate>,
    pub change: Change,
    pub id: String,
    pub by: String,
}

impl Logged {
    pub fn all(mind: &Mind) -> Result<Vec<Self>> {
        let page = mind.read(KNOWLEDGE_LOG)?;
        let rows = page.rows(4).filter_map(|(_, cells)| {
            let [date, change, id, by] = cells[..] else { return None };
            Some(Self { date: page::date(date), change: change.parse().ok()?, id: id.into(), by: by.into() })
        });
        Ok(rows.collect())
    }
}

/// For each pattern, the tasks that failed with it loaded since it was last reviewed.
pub(crate) fn flags(log: &[Logged]) -> HashMap<&str, Vec<&str>> {
    let mut flags: HashMap<_, Vec<_>> = HashMap::new();
    for row in log {
        match row.change {
            Change::Flagged => flags.entry(&*row.id).or_default().push(&*row.by),
            Change::Kept | Change::Corrected | Change::Removed => drop(flags.remove(&*row.id)),
            _ => {}
        }
    }
    flags
}

impl Locked<'_> {
    /// Notes what a task, or the person, did to these entries.
    pub fn log(&self, today: NaiveDate, change: Change, ids: &[impl AsRef<str>], by: &str) -> Result<()> {
        let rows: Vec<_> = ids.iter().map(|id| format!("{today} | {change} | {} | {by}", id.as_ref())).collect();
        self.add_rows(KNOWLEDGE_LOG, &rows)
    }
}

pub fn last_maintenance(mind: &Mind) -> Result<Option<NaiveDate>> {
    Ok(mind.read(MAINTENANCE_LOG)?.rows(2).filter_map(|(_, cells)| page::date(cells[0])).max())
}

/// Why maintenance is due, if it is. The cost does not grow with the episodes.
pub fn maintenance_due(mind: &Mind, today: NaiveDate) -> Result<Option<String>> {
    Ok(match last_maintenance(mind)? {
        Some(last) => ((today - last).num_days() > MAINTAIN_EVERY_DAYS).then(|| format!("the last was on {last}")),
        None => {
            let episodes = Episode::parse(&mind.read_start(EPISODES, 16 << 10)?).len();
            (episodes >= EPISODES_BEFORE_FIRST_MAINTENANCE).then(|| "there has been none yet".into())
        }
    })
}
