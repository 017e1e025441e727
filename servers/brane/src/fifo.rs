//! Named pipes as evidence of life.
//!
//! Opening a pipe to write, without blocking, fails unless some process has it open to read. The kernel closes a dead
//! process's files, so that test is exact even after SIGKILL, and needs no pid.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

/// A pipe that this process holds open, under one name for each topic. The names go when it is dropped.
#[derive(Debug)]
pub(crate) struct Held {
    pub file: File,
    pub id: String,
    names: Vec<PathBuf>,
}

impl Held {
    pub fn new<'a>(dir: &Path, topics: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let id = format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
        // It is opened under a name that `open_live` passes over, which would otherwise take it for a dead one.
        let unopened = dir.join(&id);
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        rustix::fs::mkfifoat(rustix::fs::CWD, &unopened, Mode::RUSR | Mode::WUSR)?;
        // Being a writer too keeps the pipe from reading as ended whenever a ringer closes it.
        let held = open(&unopened, OFlags::RDWR).map_err(io::Error::from).and_then(|file| {
            let mut held = Self { file, id, names: Vec::new() };
            for topic in topics {
                let name = dir.join(format!("{topic}@{}", held.id));
                if !held.names.contains(&name) {
                    fs::hard_link(&unopened, &name)?;
                    held.names.push(name);
                }
            }
            Ok(held)
        });
        fs::remove_file(&unopened)?;
        held
    }

    pub fn is_named(&self) -> bool {
        self.names.iter().all(|name| name.exists())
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

/// A pipe that some process holds, opened to write.
pub(crate) struct Live {
    pub topic: String,
    pub id: String,
    pub file: File,
}

/// Opens each held pipe whose topic is `wanted`, and removes those whose holders have died.
pub(crate) fn open_live(dir: &Path, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Live> {
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(move |entry| {
        let name = entry.file_name();
        let (topic, id) = name.to_str()?.rsplit_once('@').filter(|(topic, _)| wanted(topic))?;
        match open(&entry.path(), OFlags::WRONLY) {
            Ok(file) => Some(Live { topic: topic.to_owned(), id: id.to_owned(), file }),
            Err(Errno::NXIO) => fs::remove_file(entry.path()).ok().and(None),
            Err(_) => None,
        }
    })
}

fn open(path: &Path, access: OFlags) -> rustix::io::Result<File> {
    rustix::fs::open(path, access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty())
        .map(File::from)
}
