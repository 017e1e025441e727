use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, Transaction, TransactionBehavior};

use crate::{Error, Home, Result};

/// The first process to open a file replays its whole log, so a long log slows each hook.
const LOG_LIMIT: u64 = 256 * 1024;

/// The folder of the data directory that holds each database as it was before a migration.
pub const BACKUPS: &str = "backups";

/// A database file in the data directory. Its version is the number of migrations applied.
#[derive(Debug)]
pub struct Database {
    pub file: &'static str,
    pub migrations: &'static [&'static str],
}

/// One connection to a [`Database`], opened on first need.
///
/// The closures run under a lock: using the same store from inside one deadlocks, so pass the connection down.
#[derive(Debug)]
pub struct Store {
    home: Home,
    database: &'static Database,
    path: PathBuf,
    /// When a hurried store stops waiting for other writers.
    deadline: Option<Instant>,
    open: Mutex<Option<Open>>,
}

#[derive(Debug)]
struct Open {
    connection: Connection,
    identity: Option<u64>,
    unsynced: bool,
    /// The copy taken before this connection migrated the file.
    backup: Option<PathBuf>,
}

impl Store {
    /// A store whose writes are on disk when they return, and that waits up to 20 s for other writers.
    pub fn new(home: &Home, database: &'static Database) -> Self {
        Self { home: home.clone(), database, path: home.join(database.file), deadline: None, open: Mutex::new(None) }
    }

    /// A store for the hook: it waits 1.2 s in all, and its writes share the one [`Store::sync`].
    pub fn hurried(home: &Home, database: &'static Database) -> Self {
        Self { deadline: Some(Instant::now() + Duration::from_millis(1200)), ..Self::new(home, database) }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work` on one snapshot, creating the database if there is none.
    pub fn read<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.with_open(|open| self.transact(&mut open.connection, TransactionBehavior::Deferred, work))
    }

    /// Like [`Store::read`], but creates nothing: with no database the answer is `None`.
    pub fn peek<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<Option<T>> {
        match self.path.try_exists() {
            Ok(true) => self.read(work).map(Some),
            Ok(false) => Ok(None),
            Err(error) => Err(Error::file(&self.path, error)),
        }
    }

    /// Runs `work` as the only writer. An error undoes all that it wrote.
    pub fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.with_open(|open| {
            let before = open.connection.total_changes();
            let value = self.commit(open, work)?;
            open.unsynced |= self.deadline.is_some() && open.connection.total_changes() != before;
            Ok(value)
        })
    }

    /// Like [`Store::write`], for bookkeeping that nobody is told of: a power cut may undo it, and it costs no sync.
    pub fn jot<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.with_open(|open| {
            open.connection.pragma_update(None, "synchronous", "NORMAL")?;
            let value = self.commit(open, work);
            self.set_durability(&open.connection)?;
            value
        })
    }

    /// Puts the writes of a [`Store::hurried`] store on disk.
    pub fn sync(&self) -> Result<()> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if open.as_mut().is_some_and(|open| std::mem::take(&mut open.unsynced)) {
            // SQLite's locks are on the other two files, so closing this handle releases none of them.
            let log = self.log_path();
            let synced = File::options().write(true).open(&log).and_then(|file| file.sync_data());
            synced.map_err(|error| Error::file(&log, error))?;
        }
        Ok(())
    }

    /// A value that changes with each commit, and costs far less than opening the file. What is read after it was taken
    /// is at least as new. There is none once this store is open, as closing a second handle would drop SQLite's locks.
    pub fn edition(&self) -> Option<String> {
        if self.open.lock().unwrap_or_else(PoisonError::into_inner).is_some() {
            return None;
        }
        // The header of the log's index (sqlite.org/walformat.html) has the log's salts, length and checksum. It is all
        // zeros for any empty log, and then the file's own time tells them apart.
        let mut header = [0; 48];
        File::open(self.home.join(format!("{}-shm", self.database.file))).ok()?.read_exact(&mut header).ok()?;
        Some(format!("{header:?} {:?}", fs::metadata(&self.path).ok()?.modified().ok()?))
    }

    /// Migrates a file of an older format now, and returns the backup that was taken first.
    pub fn upgrade(&self) -> Result<Option<PathBuf>> {
        self.peek(|_| Ok(()))?;
        Ok(self.open.lock().unwrap_or_else(PoisonError::into_inner).as_mut().and_then(|open| open.backup.take()))
    }

    fn commit<T>(&self, open: &mut Open, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let value = self.transact(&mut open.connection, TransactionBehavior::Immediate, work)?;
        if fs::metadata(self.log_path()).is_ok_and(|log| log.len() > LOG_LIMIT) {
            // The write stands either way. If another process is in the way, a later write will do this.
            let _ = open.connection.busy_handler(Some(wait(Some(Instant::now()))));
            let _ = open.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            let _ = open.connection.busy_handler(Some(wait(self.deadline)));
        }
        Ok(value)
    }

    fn set_durability(&self, connection: &Connection) -> Result<()> {
        Ok(connection.pragma_update(None, "synchronous", if self.deadline.is_some() { "NORMAL" } else { "FULL" })?)
    }

    fn log_path(&self) -> PathBuf {
        self.home.join(format!("{}-wal", self.database.file))
    }

    fn with_open<T>(&self, work: impl FnOnce(&mut Open) -> Result<T>) -> Result<T> {
        let mut slot = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        // Writes to a file that has been deleted or replaced would be acknowledged and never seen again.
        slot.take_if(|open| open.identity != identity(&self.path));
        let result = match &mut *slot {
            Some(open) => work(open),
            None => self.connect().and_then(|open| work(slot.insert(open))),
        };
        // SQLite opens a file that it may not write for reading alone, and would stay so after that was mended.
        let was_refused =
            matches!(&result, Err(Error::Sql(error)) if error.sqlite_error_code() == Some(ErrorCode::ReadOnly));
        slot.take_if(|open| was_refused || open.connection.is_readonly(MAIN_DB).unwrap_or(true));
        result.map_err(|error| error.in_database(&self.path))
    }

    fn transact<T>(
        &self,
        connection: &mut Connection,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction) -> Result<T>,
    ) -> Result<T> {
        let transaction = connection.transaction_with_behavior(behavior)?;
        self.version(&transaction)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    fn version(&self, connection: &Connection) -> Result<usize> {
        let found: u32 = connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
        let known = self.database.migrations.len();
        if found as usize > known {
            let problem = format!(
                "written by a newer Backchannel (format {found}; this one knows {known}). Upgrade, and restart the host"
            );
            return Err(Error::file(&self.path, problem));
        }
        Ok(found as usize)
    }

    fn connect(&self) -> Result<Open> {
        if !self.path.exists() {
            self.home.create()?;
        }
        let mut connection = Connection::open(&self.path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.busy_handler(Some(wait(self.deadline)))?;
        let is_current = self.version(&connection)? == self.database.migrations.len();
        let backup = if is_current { None } else { self.migrate(&mut connection)? };
        self.set_durability(&connection)?;
        Ok(Open { connection, identity: identity(&self.path), unsynced: false, backup })
    }

    fn migrate(&self, connection: &mut Connection) -> Result<Option<PathBuf>> {
        let foreign = "SELECT (SELECT user_version FROM pragma_user_version) = 0 AND count(*) > 0 FROM sqlite_schema";
        if connection.query_row(foreign, [], |row| row.get(0))? {
            return Err(Error::file(&self.path, "not a Backchannel database; it is left as it is"));
        }
        // When first opens race, SQLite refuses the change of mode at once and does not ask the busy handler.
        let (mut again, mut attempt) = (wait(self.deadline), 0);
        while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || !again(attempt) {
                return Err(error.into());
            }
            attempt += 1;
        }
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let version = self.version(&transaction)?;
        let backup =
            (1..self.database.migrations.len()).contains(&version).then(|| self.back_up(version)).transpose()?;
        for (done, migration) in (1u32..).zip(self.database.migrations).skip(version) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", done)?;
        }
        transaction.commit()?;
        Ok(backup)
    }

    /// Copies the file as it is before a migration, whose lock keeps writers out meanwhile.
    fn back_up(&self, version: usize) -> Result<PathBuf> {
        if self.deadline.is_some() {
            // This may take longer than a hook has, and would then be cut off and begun again at each event.
            return Err(Error::file(&self.path, "of an older format; run `backchannel upgrade`"));
        }
        let path = self.home.folder(BACKUPS)?.join(format!("format-{version}-{}", self.database.file));
        let draft = path.with_added_extension("part");
        let _ = fs::remove_file(&draft);
        Connection::open(&self.path)?.execute("VACUUM INTO ?1", [draft.to_string_lossy()])?;
        let synced = File::options().write(true).open(&draft).and_then(|file| file.sync_data());
        synced.and_then(|()| fs::rename(&draft, &path)).map_err(|error| Error::file(&path, error))?;
        Ok(path)
    }
}

/// SQLite's own handler backs off to 100 ms, which lets busy writers starve a waiting one.
fn wait(deadline: Option<Instant>) -> impl FnMut(i32) -> bool + Send {
    let mut since = Instant::now();
    move |attempt| {
        if attempt == 0 {
            since = Instant::now();
        }
        let again = Instant::now() < deadline.unwrap_or(since + Duration::from_secs(20));
        if again {
            std::thread::sleep(Duration::from_micros(100 * (attempt as u64 + 1).min(20)));
        }
        again
    }
}

fn identity(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|_found| {
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::ino(&_found);
        #[cfg(not(unix))]
        0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    static OLD: Database = Database { file: "t.sqlite3", migrations: &["CREATE TABLE a (n)"] };
    static NEW: Database = Database { file: "t.sqlite3", migrations: &["CREATE TABLE a (n)", "CREATE TABLE b (n)"] };

    fn insert(store: &Store) -> Result<usize> {
        store.write(|tx| Ok(tx.execute("INSERT INTO a VALUES (1)", [])?))
    }

    fn count(store: &Store) -> i64 {
        store.read(|tx| Ok(tx.query_row("SELECT count(*) FROM a", [], |row| row.get(0))?)).unwrap()
    }

    fn scratch() -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("data"));
        (folder, home)
    }

    #[test]
    fn a_running_store_refuses_a_file_migrated_under_it() {
        let (_folder, home) = scratch();
        let old = Store::new(&home, &OLD);
        insert(&old).unwrap();
        assert_eq!(count(&Store::new(&home, &NEW)), 1);
        assert!(insert(&old).unwrap_err().to_string().contains("newer Backchannel"));
    }

    #[test]
    fn peeking_creates_nothing_and_reopening_writes_nothing() {
        let (_folder, home) = scratch();
        assert!(Store::new(&home, &OLD).peek(|_| Ok(())).unwrap().is_none());
        assert!(!home.path().exists());
        insert(&Store::new(&home, &OLD)).unwrap();
        let bytes = || ["t.sqlite3", "t.sqlite3-wal"].map(|name| fs::read(home.join(name)).unwrap());
        let before = bytes();
        assert_eq!(count(&Store::new(&home, &OLD)), 1);
        assert_eq!(bytes(), before);
    }

    #[test]
    fn a_damaged_file_is_named_and_left_alone() {
        let (_folder, home) = scratch();
        home.create().unwrap();
        fs::write(home.join("t.sqlite3"), "rubbish ".repeat(999)).unwrap();
        assert!(insert(&Store::new(&home, &OLD)).unwrap_err().to_string().contains("t.sqlite3: damaged"));
        assert_eq!(fs::read_to_string(home.join("t.sqlite3")).unwrap(), "rubbish ".repeat(999));
    }

    #[test]
    fn a_write_after_the_directory_was_deleted_is_not_lost() {
        let (_folder, home) = scratch();
        let store = Store::new(&home, &OLD);
        insert(&store).unwrap();
        fs::remove_dir_all(home.path()).unwrap();
        insert(&store).unwrap();
        assert_eq!(count(&Store::new(&home, &OLD)), 1);
    }

    #[test]
    fn the_log_stays_short() {
        let (_folder, home) = scratch();
        for _ in 0..150 {
            insert(&Store::hurried(&home, &OLD)).unwrap();
            assert!(fs::metadata(home.join("t.sqlite3-wal")).unwrap().len() <= LOG_LIMIT);
        }
    }
}
