//! The person's control of their data, across every store.
//!
//! [`Holdings`] says where all of it is. [`redact`] takes a text out of it, [`backup`] copies it into one file, and
//! [`restore`] brings that back. No MCP tool reaches any of this.

pub mod backup;
pub mod redact;
pub mod restore;

use std::path::{Path, PathBuf};
use std::time::Duration;

use backchannel_dwelling_server::Dwelling;
use backchannel_schema::databases::{self, LEDGER, SEARCH};
use backchannel_schema::{Config, Database, Error, Home, Result, Store, WholeFile, keys};
use rusqlite::{Connection, OpenFlags};

/// Where the person's data is.
pub struct Holdings {
    pub home: Home,
    /// The dwelling's file, whether or not it is switched on.
    pub dwelling: Option<PathBuf>,
    pub desk: Option<PathBuf>,
}

impl Holdings {
    pub fn of(home: &Home) -> Self {
        let config = Config::load(&Store::new(home, &LEDGER));
        let dwelling = config.text(&keys::DWELLING_PATH).and_then(|folder| Dwelling::at(Path::new(folder)).ok());
        let desk = config.text(&keys::DESK_PATH).map(PathBuf::from);
        Self { home: home.clone(), dwelling: dwelling.map(|dwelling| dwelling.path()), desk }
    }
}

/// The databases that can't be made again from the others.
fn originals() -> impl Iterator<Item = &'static Database> {
    databases::ALL.into_iter().filter(|database| database.file != SEARCH.file)
}

/// Each regular file under a folder. Links are not followed, since an agent could have made them.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(error) if error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
            Err(error) => return Err(Error::file(folder, error)),
        }
    }
    Ok(files)
}

/// Works on an existing database of any format, outside any transaction.
fn with_database<T>(path: &Path, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
    let attempt = || {
        let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(Duration::from_secs(20))?;
        work(&mut connection)
    };
    attempt().map_err(|error| if let Error::Sql(error) = error { Error::file(path, error) } else { error })
}

/// Copies a database as it is at one moment, while others go on writing.
fn snapshot(database: &Path, copy: &Path) -> Result<()> {
    with_database(database, |connection| Ok(connection.execute("VACUUM INTO ?", [copy.to_string_lossy()]).map(drop)?))
}

/// Puts new contents under a name in one step, and does not write through a link that stands there.
fn replace_file(path: &Path, mut contents: impl std::io::Read) -> Result<()> {
    WholeFile::replacing(path).fill(|file| std::io::copy(&mut contents, file)).map(drop).map_err(at(path))
}

/// Names the file in an error.
fn at<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| Error::file(path, error)
}
