//! Files that show a process to be alive, and through which another can wake it.
//!
//! The kernel closes a dead process's files, so the test is exact even after SIGKILL, and needs no pid. On Unix each is
//! a named pipe. Elsewhere it is a locked file, which its holder has to look at now and then.

#[cfg(any(not(unix), test))]
mod locked_file;
#[cfg(unix)]
mod pipe;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backchannel_schema::{Error, Home, Result};

#[cfg(not(unix))]
use self::locked_file as system;
#[cfg(unix)]
use self::pipe as system;

/// A beacon that this process holds, under one name for each topic. The names go when it is dropped.
#[derive(Debug)]
pub(crate) struct Held {
    file: File,
    pub id: String,
    names: Vec<PathBuf>,
}

impl Held {
    pub fn new<'a>(home: &Home, folder: &str, topics: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let folder = home.folder(folder)?;
        Self::within(&folder, topics).map_err(|error| Error::file(&folder, error))
    }

    fn within<'a>(folder: &Path, topics: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let id = format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
        // It is made under a name that `live` passes over, which would otherwise take it for a dead one.
        let unnamed = folder.join(&id);
        let held = system::hold(&unnamed).and_then(|file| {
            let mut held = Self { file, id, names: Vec::new() };
            for topic in topics {
                let name = folder.join(format!("{topic}@{}", held.id));
                if !held.names.contains(&name) {
                    fs::hard_link(&unnamed, &name)?;
                    held.names.push(name);
                }
            }
            Ok(held)
        });
        let _ = fs::remove_file(&unnamed);
        held
    }

    pub fn is_named(&self) -> bool {
        self.names.iter().all(|name| name.exists())
    }

    /// Sleeps until it is woken, for at most `limit`. Returns whether it was, now or since the last wait.
    pub fn wait(&self, limit: Duration) -> bool {
        system::wait(&self.file, limit)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        for name in &self.names {
            // A name left behind is removed by the next process that looks.
            let _ = fs::remove_file(name);
        }
    }
}

/// A beacon that some process holds.
pub(crate) struct Live {
    pub topic: String,
    pub id: String,
    file: File,
}

impl Live {
    pub fn wake(&self) {
        system::wake(&self.file);
    }
}

/// Each held beacon whose topic is `wanted`. Those whose holders have died are removed.
pub(crate) fn live(home: &Home, folder: &str, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Live> {
    fs::read_dir(home.join(folder)).into_iter().flatten().flatten().filter_map(move |entry| {
        let name = entry.file_name();
        let (topic, id) = name.to_str()?.rsplit_once('@').filter(|(topic, _)| wanted(topic))?;
        match system::reach(&entry.path()).ok()? {
            Some(file) => Some(Live { topic: topic.to_owned(), id: id.to_owned(), file }),
            None => fs::remove_file(entry.path()).ok().and(None),
        }
    })
}
