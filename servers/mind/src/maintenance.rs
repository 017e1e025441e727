//! The changes that a person may approve. Nothing is deleted: what goes is archived, and each change is logged.

use backchannel_schema::Result;
use chrono::NaiveDate;

use crate::entries::{Entry, Shelf, tags};
use crate::folder::Locked;
use crate::health::EPISODE_DAYS;
use crate::history::{Change, EPISODES, Episode, MAINTENANCE_LOG, OLD_EPISODES};
use crate::names::cell;
use crate::{Mind, votes};

const PERSON: &str = "maintenance";

#[derive(Clone, Debug)]
pub enum Remedy {
    Archive(Entry),
    /// Take off its `[UNVERIFIED]`.
    Verify(Entry),
    /// Clear its flags, and count it as fresh.
    Keep(Entry),
    Promote(Entry),
    ArchiveFile(Shelf),
    ArchiveEpisodes,
}

impl Remedy {
    /// What to ask the person.
    pub fn question(&self) -> String {
        match self {
            Self::Archive(entry) => format!("Move {} to the archive?", entry.id),
            Self::Verify(_) => "Mark it as verified?".into(),
            Self::Keep(_) => "Mark it as reviewed and sound?".into(),
            Self::Promote(_) => "Promote it to a pattern?".into(),
            Self::ArchiveFile(shelf) => format!("Move {} to the archive?", shelf.file()),
            Self::ArchiveEpisodes => "Move those rows to the archive?".into(),
        }
    }

    /// The entry that it concerns, as the report saw it.
    fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Archive(entry) | Self::Verify(entry) | Self::Keep(entry) | Self::Promote(entry) => Some(entry),
            Self::ArchiveFile(_) | Self::ArchiveEpisodes => None,
        }
    }

    /// Whether its entry still says what the report showed. Agents go on working while the person reads.
    pub fn still_applies(&self, mind: &Mind) -> Result<bool> {
        let Some(seen) = self.entry() else { return Ok(true) };
        Ok(seen
            .shelf
            .read(mind)?
            .iter()
            .any(|now| (&now.id, &now.text, now.votes) == (&seen.id, &seen.text, seen.votes)))
    }

    /// Makes the change and logs it. Returns what was done, or `None` if it no longer applies.
    pub fn apply(&self, mind: &Mind, today: NaiveDate) -> Result<Option<String>> {
        let mind = mind.lock()?;
        if !self.still_applies(&mind)? {
            return Ok(None);
        }
        let logged = |change: Change, entry: &Entry| {
            mind.log(today, change, &[&entry.id], PERSON).map(|()| format!("{change} {}", entry.id))
        };
        let done = match self {
            Self::Archive(entry) => {
                mind.archive(entry, "removed in maintenance", today)?;
                format!("{} to {}", logged(Change::Removed, entry)?, entry.shelf.archive())
            }
            Self::Verify(entry) => {
                mind.edit_entry(entry, |page, entry| {
                    let within = &entry.spans[0];
                    let found = tags(&page.text()[within.clone()]);
                    page.edit(found.into_iter().map(|tag| (within.start + tag.start..within.start + tag.end, "")));
                })?;
                logged(Change::Verified, entry)?
            }
            Self::Keep(entry) => logged(Change::Kept, entry)?,
            Self::Promote(entry) => {
                format!("promoted {} to {}", entry.id, votes::promote(&mind, entry, PERSON, today)?)
            }
            Self::ArchiveFile(shelf) => {
                let page = mind.read(&shelf.file())?;
                mind.update(&shelf.archive(), |archive| {
                    archive.append_block(page.bytes());
                    archive.append(format!("**Archived:** {today} | {} | removed in maintenance", shelf.file()));
                })?;
                mind.delete(&shelf.file())?;
                format!("removed {} to {}", shelf.file(), shelf.archive())
            }
            Self::ArchiveEpisodes => format!("archived {} episode rows", archive_episodes(&mind, today)?),
        };
        log(&mind, &done, today).map(|()| Some(done))
    }
}

/// Logs a review that changed nothing, so that the next is not due for two weeks.
pub fn log_review(mind: &Mind, today: NaiveDate) -> Result<()> {
    log(&mind.lock()?, "reviewed, nothing changed", today)
}

fn log(mind: &Locked, done: &str, today: NaiveDate) -> Result<()> {
    mind.add_rows(MAINTENANCE_LOG, &[format!("{today} | Actions: {} | Triggered by: human request", cell(done))])
}

fn archive_episodes(mind: &Locked, today: NaiveDate) -> Result<usize> {
    let mut index = mind.read(EPISODES)?;
    let mut old = Episode::parse(&index);
    old.retain(|episode| episode.date.is_some_and(|date| (today - date).num_days() > EPISODE_DAYS));
    mind.update(OLD_EPISODES, |archive| {
        // A kill between the two writes leaves rows in both files.
        let there: std::collections::HashSet<_> = Episode::parse(archive).into_iter().map(|it| it.row).collect();
        let rows = old.iter().filter(|it| !there.contains(&it.row)).flat_map(|it| &index.bytes()[it.span.clone()]);
        archive.append(rows.copied().collect::<Vec<_>>());
    })?;
    index.edit(old.iter().map(|episode| (episode.span.clone(), "")));
    mind.write(EPISODES, index.bytes()).map(|()| old.len())
}
