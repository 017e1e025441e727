use std::fmt::Display;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was not done, in words fit for an agent or a person.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request was wrong. The text names the argument, the fault and what would be accepted.
    #[error("{0}")]
    Refused(String),
    /// A file could not be used.
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    /// A statement failed. A [`Store`](crate::Store) turns this into [`Error::File`].
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
}

impl Error {
    pub fn file(path: impl AsRef<Path>, problem: impl Display) -> Self {
        Self::File { path: path.as_ref().to_owned(), problem: problem.to_string() }
    }

    /// Turns a failed statement into a fault of the database at `path`, with what the person can do about it.
    pub fn in_database(self, path: &Path) -> Self {
        let Self::Sql(error) = self else { return self };
        let problem = match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                format!("damaged ({error}); it is left as it is. Restore a copy, or move it aside to start afresh")
            }
            Some(ErrorCode::DatabaseBusy) => "locked by another process for too long; nothing was written".into(),
            Some(ErrorCode::DiskFull) => "no space is left on its disk; nothing was written".into(),
            Some(ErrorCode::SystemIoFailure) => format!("{error}; check the disk, its free space and your quota"),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
                format!("{error}; check the permissions of the file and its folder, and the disk's free space")
            }
            _ => error.to_string(),
        };
        Self::file(path, problem)
    }
}

/// Returns an [`Error::Refused`] with a formatted reason.
#[macro_export]
macro_rules! refuse {
    ($($reason:tt)*) => { return Err($crate::Error::Refused(format!($($reason)*))) };
}

/// Collects all that is wrong with a request, so that one retry can mend it.
#[derive(Debug, Default)]
pub struct Problems(Vec<String>);

impl Problems {
    pub fn add(&mut self, problem: impl Into<String>) {
        self.0.push(problem.into());
    }

    pub fn add_if(&mut self, wrong: bool, problem: &str) {
        if wrong {
            self.add(problem);
        }
    }

    /// Notes a text that is blank, or longer than `limit` characters.
    pub fn check_text(&mut self, argument: &str, text: &str, limit: usize) {
        if backchannel_text::exceeds(text, limit) {
            self.add(format!("`{argument}` is too long; at most {limit} characters are accepted"));
        } else if backchannel_text::plain(text).trim().is_empty() {
            self.add(format!("`{argument}` is blank; give 1 to {limit} characters"));
        }
    }

    /// Takes over the problems of one item in a batch.
    pub fn add_all(&mut self, label: &str, item: Problems) {
        self.0.extend(item.0.into_iter().map(|problem| format!("{label}: {problem}")));
    }

    pub fn into_result(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::Refused(self.0.join("\n"))) }
    }
}
