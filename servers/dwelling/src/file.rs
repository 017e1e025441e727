//! Finding and opening the dwelling's file.
//!
//! It lies in the person's own directory, which may be synced, moved or unmounted, so nothing is held open between uses.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backchannel_schema::{Config, Error, Result, Stamp, keys, refuse};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use tempfile::TempPath;

use crate::format::{self, Found};

pub const FILE: &str = "dwelling.sqlite3";

#[derive(Clone, Debug)]
pub struct Dwelling {
    directory: PathBuf,
    pub(crate) size_warn_gb: u64,
}

/// What a directory would offer as a dwelling. It writes nothing, and an unknown or damaged file is an error.
pub fn check(directory: &Path) -> Result<Found> {
    let dwelling = Dwelling::at(directory)?;
    let found = dwelling.if_present(|file| dwelling.identify(&file.transaction()?))?;
    Ok(found.unwrap_or(Found::Nothing))
}

impl Dwelling {
    /// The dwelling that is switched on, or a refusal that says how to have one.
    pub fn of(config: &Config) -> Result<Self> {
        match config.text(&keys::DWELLING_PATH).filter(|_| config.flag(&keys::DWELLING)) {
            Some(directory) => {
                let size_warn_gb = config.number(&keys::DWELLING_SIZE_WARN_GB) as u64;
                Ok(Self { size_warn_gb, ..Self::at(Path::new(directory))? })
            }
            None => refuse!(
                "the dwelling is off. `backchannel setup` offers one; or set dwelling.path to a directory, then \
                 dwelling.enabled to true"
            ),
        }
    }

    /// The dwelling in a directory, whether or not it is switched on.
    pub fn at(directory: &Path) -> Result<Self> {
        if !directory.is_absolute() || !directory.is_dir() {
            refuse!("dwelling.path: {} is not {}", directory.display(), keys::DWELLING_PATH.kind.accepts());
        }
        Ok(Self { directory: directory.to_owned(), size_warn_gb: u64::MAX })
    }

    /// Where the file is, or will be after the first write.
    pub fn path(&self) -> PathBuf {
        self.directory.join(FILE)
    }

    /// Reads the whole file, if there is one, and fails if it is damaged or is no dwelling.
    pub fn verify(&self) -> Result<()> {
        let verdict = self.if_present(|file| {
            let snapshot = file.transaction()?;
            self.identify(&snapshot)?;
            Ok(snapshot.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))?)
        })?;
        verdict.filter(|verdict| verdict != "ok").map_or(Ok(()), |why| Err(self.fault(format!("damaged ({why})"))))
    }

    pub(crate) fn bytes(&self) -> u64 {
        [self.path(), self.log_path()].iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    /// Runs `work` on one snapshot. With no dwelling yet, the answer is `None` and nothing is created.
    pub(crate) fn read<T>(&self, now: Stamp, work: impl FnOnce(&Connection, Found) -> Result<T>) -> Result<Option<T>> {
        let read = self.if_present(|file| {
            let snapshot = file.transaction()?;
            match self.identify(&snapshot)? {
                Found::Nothing => Ok(None),
                Found::Prototype => {
                    drop(snapshot);
                    self.change(file, now, |file| work(file, Found::Current)).map(Some)
                }
                found => work(&snapshot, found).map(Some),
            }
        });
        read.map(Option::flatten)
    }

    /// Runs `work` as the only writer, on a file that is in the current format. An error undoes all that it wrote.
    pub fn write<T>(&self, now: Stamp, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        match self.if_present(|file| self.change(file, now, work))? {
            Some(value) => Ok(value),
            None => refuse!("the dwelling is empty, so there is no such `id`; `keep` something first"),
        }
    }

    fn change<T>(&self, file: &mut Connection, now: Stamp, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let change = file.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let found = self.identify(&change)?;
        let backup = match found {
            Found::Newer => return Err(self.fault("written by a newer version, so it is read-only here; upgrade")),
            Found::Prototype => Some(self.copy()?),
            Found::Nothing | Found::Current => None,
        };
        if found != Found::Current {
            format::complete(&change, now)?;
        }
        let value = work(&change)?;
        // Named last, so that an adoption that fails each time does not fill the directory with copies.
        if let Some(backup) = backup {
            self.name_backup(backup, now)?;
        }
        change.commit()?;
        file.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        Ok(value)
    }

    /// Copies the database as it stands, its log included. The caller holds the write lock, so it can't move on.
    fn copy(&self) -> Result<TempPath> {
        let copy = tempfile::Builder::new().prefix(".dwelling-backup-").tempfile_in(&self.directory);
        let copy = copy.map_err(|error| self.fault(format!("no backup could be made before adopting it: {error}")))?;
        let copy = copy.into_temp_path();
        self.connect()?.execute("VACUUM INTO ?", [copy.to_string_lossy()])?;
        File::options().write(true).open(&copy).and_then(|copy| copy.sync_all()).map_err(|error| self.fault(error))?;
        Ok(copy)
    }

    fn name_backup(&self, mut backup: TempPath, now: Stamp) -> Result<()> {
        let name = format!("{FILE}.pre-adopt-{}", now.utc().date_naive());
        for name in std::iter::once(name.clone()).chain((2..).map(|nth: u32| format!("{name}-{nth}"))) {
            match backup.persist_noclobber(self.directory.join(name)) {
                Ok(()) => break,
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => backup = taken.path,
                Err(failed) => return Err(self.fault(format!("its backup could not be named: {}", failed.error))),
            }
        }
        Ok(())
    }

    /// Makes an empty file if there is none, for its owner alone: the directory may be shared.
    pub(crate) fn create(&self) -> Result<()> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.write(true).create_new(true).open(self.path()) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(self.fault(error)),
            _ => Ok(()),
        }
    }

    fn identify(&self, file: &Transaction) -> Result<Found> {
        format::identify(file).map_err(|error| match error {
            Error::Refused(why) => self.fault(format!("not a dwelling, since {why}; it is left as it is")),
            other => other,
        })
    }

    fn if_present<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<Option<T>> {
        let present = self.path().try_exists().map_err(|error| self.fault(error))?;
        present.then(|| work(&mut self.connect()?)).transpose().map_err(|error| error.in_database(&self.path()))
    }

    fn connect(&self) -> Result<Connection> {
        let file = Connection::open(self.path())?;
        file.busy_timeout(Duration::from_secs(20))?;
        // Closing would fold another program's log into the file, and one that we only look at must stay as it is.
        file.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, self.log_path().exists())?;
        // Without a log, a commit is the removal of the journal, which only this level syncs.
        file.pragma_update(None, "synchronous", "EXTRA")?;
        Ok(file)
    }

    fn log_path(&self) -> PathBuf {
        self.directory.join(format!("{FILE}-wal"))
    }

    fn fault(&self, problem: impl std::fmt::Display) -> Error {
        Error::file(self.path(), problem)
    }
}
