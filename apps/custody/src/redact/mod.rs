//! Taking a secret out of every file of ours.
//!
//! A [`Redaction`] is first looked for, so that the person can see it, and then carried out. Rows and files keep their
//! ids and names, with a dated tombstone where the text was. It works on the tables that it finds, not on a list, so it
//! also serves backups of older formats.

mod files;
mod subject;
mod tables;

use std::path::{Path, PathBuf};

use backchannel_brane_memory::Index;
use backchannel_schema::databases::SEARCH;
use backchannel_schema::{BACKUPS, Error, Result, Stamp, refuse};
pub use subject::Subject;

use crate::{Holdings, files_under, originals};

/// A shorter text would be found everywhere.
const SHORTEST_MATCH: usize = 4;

/// Something that will change.
#[derive(Debug)]
pub struct Finding {
    pub file: PathBuf,
    /// The row, as the person would name it.
    pub row: Option<String>,
    pub excerpt: String,
}

pub struct Redaction {
    holdings: Holdings,
    /// The one row that is blanked whole.
    subject: Option<Subject>,
    /// What is replaced wherever it stands, in each spelling that we store.
    needles: Vec<String>,
    /// The subject's attachments.
    attachments: Vec<PathBuf>,
    tombstone: String,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Files that could not be read or changed.
    pub failures: Vec<Error>,
    /// Files whose bytes still include the text.
    pub remains: Vec<PathBuf>,
}

impl Redaction {
    pub fn of_text(holdings: Holdings, text: &str, now: Stamp) -> Result<Self> {
        let redaction = Self::new(holdings, [text.to_owned()], now);
        if text.trim().chars().count() < SHORTEST_MATCH || redaction.tombstone.contains(text) {
            refuse!("--match needs at least {SHORTEST_MATCH} characters, that are not part of {}", redaction.tombstone);
        }
        Ok(redaction)
    }

    /// Blanks one row, and replaces the copies of what it says.
    pub fn of_subject(holdings: Holdings, subject: Subject, now: Stamp) -> Result<Self> {
        let (texts, attachments) = subject.contents(&holdings.home)?;
        Ok(Self { subject: Some(subject), attachments, ..Self::new(holdings, texts, now) })
    }

    fn new(holdings: Holdings, texts: impl IntoIterator<Item = String>, now: Stamp) -> Self {
        let spellings = |text: String| {
            let json = serde_json::Value::from(&*text).to_string();
            let html = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            [json[1..json.len() - 1].to_owned(), html.replace('"', "&quot;"), html, text]
        };
        let mut needles: Vec<_> = texts.into_iter().flat_map(spellings).collect();
        // The longest first, or a shorter one would break it up.
        needles.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        needles.dedup();
        let tombstone = format!("[redacted {}]", now.local().date_naive());
        Self { holdings, subject: None, needles, attachments: Vec::new(), tombstone }
    }

    /// All that holds the text, and what could not be searched.
    pub fn find(&self) -> Result<(Vec<Finding>, Vec<Error>)> {
        let (mut findings, mut failures) = (Vec::new(), Vec::new());
        for file in self.files()? {
            let found = if self.is_database(&file) { tables::find(self, &file) } else { files::find(self, &file) };
            found.map(|found| findings.extend(found)).unwrap_or_else(|error| failures.push(error));
        }
        Ok((findings, failures))
    }

    pub fn carry_out(&self, now: Stamp) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for file in self.files()? {
            let done =
                if self.is_database(&file) { self.clean_database(&file, now) } else { files::clean(self, &file) };
            outcome.failures.extend(done.err());
        }
        // Last, since the index reads the others.
        let index = self.holdings.home.join(SEARCH.file);
        if index.exists() {
            outcome
                .failures
                .extend(Index::forget(&self.holdings.home, &[], &[]).and_then(|()| tables::compact(&index)).err());
        }
        for file in self.files()?.into_iter().chain(index.exists().then_some(index)) {
            if files::holds(self, &file).unwrap_or(true) {
                outcome.remains.push(file);
            }
        }
        Ok(outcome)
    }

    fn clean_database(&self, file: &Path, now: Stamp) -> Result<()> {
        if tables::find(self, file)?.is_empty() {
            return Ok(());
        }
        let entries = tables::clean(self, file, now)?;
        let is_live = file.parent() == Some(self.holdings.home.path());
        let forgotten = if is_live { Index::forget(&self.holdings.home, &[], &entries) } else { Ok(()) };
        tables::compact(file).and(forgotten)
    }

    /// Every file that we keep text in, but the index and SQLite's own.
    fn files(&self) -> Result<Vec<PathBuf>> {
        let Holdings { home, dwelling, desk } = &self.holdings;
        let mut files = files_under(home.path())?;
        files.retain(|file| ["models", "run", SEARCH.file].iter().all(|name| !file.starts_with(home.join(name))));
        if let Some(dwelling) = dwelling {
            let beside = std::fs::read_dir(dwelling.with_file_name("")).into_iter().flatten().flatten();
            files.extend(beside.map(|entry| entry.path()).filter(|file| self.is_dwelling(file)));
        }
        files.extend(desk.as_deref().map(files_under).transpose()?.unwrap_or_default());
        let is_sqlites = |file: &Path| {
            let name = file.to_string_lossy();
            let main = ["-wal", "-shm", "-journal"].iter().find_map(|end| name.strip_suffix(end)).map(Path::new);
            main.is_some_and(|main| self.is_database(main) || main == home.join(SEARCH.file))
        };
        files.retain(|file| !is_sqlites(file));
        files.sort_by_key(|file| (file.components().count(), file.clone()));
        files.dedup();
        Ok(files)
    }

    /// The dwelling, or the copy taken when it was adopted.
    fn is_dwelling(&self, file: &Path) -> bool {
        let starts_as = |dwelling: &PathBuf| file.to_string_lossy().starts_with(&*dwelling.to_string_lossy());
        self.holdings.dwelling.as_ref().is_some_and(starts_as)
    }

    /// One of our own, as opposed to an attachment that happens to be a database.
    fn is_database(&self, file: &Path) -> bool {
        let home = &self.holdings.home;
        let is_backup = file.starts_with(home.join(BACKUPS)) && file.extension().is_some_and(|end| end == "sqlite3");
        is_backup || self.is_dwelling(file) || originals().any(|database| file == home.join(database.file))
    }

    /// The words around the first match, or the start of a text that has none.
    fn excerpt(&self, text: &str) -> String {
        let found = self.needles.iter().filter_map(|needle| text.find(needle)).min().unwrap_or(0);
        let start = text.floor_char_boundary(found.saturating_sub(30));
        let words = backchannel_text::one_line(&backchannel_text::clip(&text[start..], 100));
        if start == 0 { words } else { format!("…{words}") }
    }
}
