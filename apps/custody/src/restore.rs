//! Bringing back a [`backup`](crate::backup). All of it is unpacked and checked before anything is replaced.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use backchannel_dwelling_server::FILE as DWELLING_FILE;
use backchannel_schema::config::{Key, edit};
use backchannel_schema::databases::{LEDGER, SEARCH};
use backchannel_schema::snapshot::with_suffix;
use backchannel_schema::{BACKUPS, Home, Result, Stamp, Store, keys, refuse};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode};
use zip::ZipArchive;

use crate::backup::{FOLDERS, FORMAT, MANIFEST, Manifest};
use crate::{Holdings, at, originals, replace_file, snapshot, with_database};

pub struct Restoration {
    pub taken: String,
    /// The folders of the dwelling and the desk, by their keys.
    pub folders: Vec<(&'static Key, PathBuf)>,
    home: Home,
    items: Vec<Item>,
    _unpacked: tempfile::TempDir,
}

struct Item {
    name: PathBuf,
    unpacked: PathBuf,
    target: PathBuf,
    is_database: bool,
}

impl Restoration {
    pub fn prepare(holdings: &Holdings, path: &Path) -> Result<Self> {
        let home = holdings.home.clone();
        let not_ours = |why: &dyn std::fmt::Display| at(path)(format!("not a whole Backchannel backup ({why})"));
        let mut zip = ZipArchive::new(File::open(path).map_err(at(path))?).map_err(|why| not_ours(&why))?;
        let manifest = zip.by_name(MANIFEST).map_err(|why| not_ours(&format!("{MANIFEST}, at its top: {why}")))?;
        let manifest: Manifest = serde_json::from_reader(manifest).map_err(|why| not_ours(&why))?;
        if manifest.format > FORMAT {
            refuse!("{} was made by Backchannel {}; upgrade first", path.display(), manifest.version);
        }
        // A folder goes where this installation has it, else to the same place in this home, else beside the data.
        let place = |present: Option<&Path>, stored: Option<PathBuf>, name: &str| {
            let in_home = stored.filter(|stored| is_downward(stored)).zip(std::env::home_dir());
            present
                .map(Into::into)
                .or(in_home.map(|(stored, home)| home.join(stored)))
                .unwrap_or_else(|| home.join(name))
        };
        let dwelling = place(holdings.dwelling.as_deref().and_then(Path::parent), manifest.dwelling, "dwelling");
        let desk = place(holdings.desk.as_deref(), manifest.desk, "desk");

        home.create()?;
        let scratch = tempfile::tempdir_in(home.path()).map_err(at(home.path()))?;
        let mut items = Vec::new();
        for index in 0..zip.len() {
            let mut member = zip.by_index(index).map_err(|why| not_ours(&why))?;
            let Some(name) = member.enclosed_name().filter(|name| is_downward(name) && member.is_file()) else {
                continue;
            };
            let database = originals().find(|database| name == Path::new("data").join(database.file));
            let (target, is_database) = match ["data", "dwelling", "desk"].map(|section| name.strip_prefix(section)) {
                [Ok(rest), ..] if database.is_some() => (home.join(rest), true),
                [Ok(rest), ..] if FOLDERS.iter().any(|folder| rest.starts_with(folder)) => (home.join(rest), false),
                [_, Ok(rest), _] if rest == Path::new(DWELLING_FILE) => (dwelling.join(rest), true),
                [.., Ok(rest)] => (desk.join(rest), false),
                _ => continue,
            };
            let unpacked = scratch.path().join(index.to_string());
            let copied = File::create(&unpacked).and_then(|mut file| std::io::copy(&mut member, &mut file));
            copied.map_err(|why| at(path)(format!("{} could not be unpacked: {why}", name.display())))?;
            if is_database {
                check(&unpacked, database.map(|database| database.migrations.len())).map_err(|why| {
                    not_ours(&why.to_string().replace(&*unpacked.to_string_lossy(), &name.to_string_lossy()))
                })?;
            }
            items.push(Item { name, unpacked, target, is_database });
        }
        let has = |section: &str| items.iter().any(|item| item.name.starts_with(section));
        let folders = [("dwelling", &keys::DWELLING_PATH, dwelling), ("desk", &keys::DESK_PATH, desk)];
        let folders =
            folders.into_iter().filter(|(section, ..)| has(section)).map(|(_, key, folder)| (key, folder)).collect();
        let is_there = |item: &Item| {
            !item.is_database
                && fs::read(&item.target).is_ok_and(|old| fs::read(&item.unpacked).is_ok_and(|new| new == old))
        };
        items.retain(|item| !is_there(item));
        Ok(Self { taken: manifest.taken, folders, home, items, _unpacked: scratch })
    }

    /// The files that restoring would replace.
    pub fn in_the_way(&self) -> Vec<&Path> {
        self.items.iter().map(|item| &*item.target).filter(|target| target.exists()).collect()
    }

    /// Returns the folder that holds what was replaced, if anything was.
    pub fn apply(&self, now: Stamp) -> Result<Option<PathBuf>> {
        let aside = self.home.join(BACKUPS).join(format!("replaced-{}", now.0));
        // Files first, so that a restored database never names one that is not there yet.
        let (databases, files): (Vec<_>, Vec<_>) = self.items.iter().partition(|item| item.is_database);
        for item in files.into_iter().chain(databases) {
            let kept = aside.join(&item.name);
            let is_replacing = item.target.exists();
            for path in [&item.target].into_iter().chain(is_replacing.then_some(&kept)) {
                Home::at(path.with_file_name("")).create()?;
            }
            match (item.is_database, is_replacing) {
                (true, true) if is_damaged(&item.target) => {
                    each_part(&item.target, |part, end| fs::rename(part, with_suffix(&kept, end)))?
                }
                (true, true) => snapshot(&item.target, &kept)?,
                (false, true) => drop(fs::copy(&item.target, &kept).map_err(at(&item.target))?),
                (_, false) => {}
            }
            if item.is_database {
                pour(&item.unpacked, &item.target)?
            } else {
                replace_file(&item.target, File::open(&item.unpacked).map_err(at(&item.unpacked))?)?
            }
        }
        each_part(&self.home.join(SEARCH.file), |part, _| fs::remove_file(part))?;
        Store::new(&self.home, &LEDGER).write(|ledger| {
            let point = |(key, folder): &(&Key, PathBuf)| edit::set(ledger, key.name, &folder.to_string_lossy(), now);
            self.folders.iter().try_for_each(|folder| point(folder).map(drop))
        })?;
        Ok(aside.exists().then_some(aside))
    }
}

fn is_downward(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

fn check(database: &Path, known_format: Option<usize>) -> Result<()> {
    with_database(database, |connection| {
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        let format: u32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        match known_format {
            _ if verdict != "ok" => refuse!("{verdict}"),
            Some(known) if format as usize > known => refuse!("a newer Backchannel wrote it; upgrade first"),
            _ => Ok(()),
        }
    })
}

fn is_damaged(database: &Path) -> bool {
    let verdict = Connection::open(database)
        .and_then(|connection| connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)));
    let is_damage = |code| matches!(code, ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt);
    verdict.map_or_else(|error| error.sqlite_error_code().is_some_and(is_damage), |verdict| verdict != "ok")
}

/// Replaces a database's contents in one transaction, so that running servers go on with the restored ones.
fn pour(source: &Path, target: &Path) -> Result<()> {
    Connection::open(target).map_err(at(target))?;
    with_database(target, |connection| {
        if Backup::new(&Connection::open(source)?, connection)?.step(-1)? != StepResult::Done {
            refuse!("{} is locked by another process; close your agents and restore again", target.display());
        }
        Ok(connection.pragma_update(None, "journal_mode", "WAL")?)
    })
}

/// Does something to a database's file and to those that SQLite keeps beside it.
fn each_part(database: &Path, action: impl Fn(&Path, &str) -> std::io::Result<()>) -> Result<()> {
    let parts = ["-wal", "-shm", ""].map(|end| (with_suffix(database, end), end));
    parts.iter().filter(|(part, _)| part.exists()).try_for_each(|(part, end)| action(part, end).map_err(at(part)))
}
