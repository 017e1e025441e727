//! Finding the folder, and every read and write in it. No path here leads out of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use backchannel_hosts::{Caller, Project};
use backchannel_schema::{Error, Result};

use crate::page::Page;
use crate::scaffold;

pub const FOLDER: &str = ".agent-mind";

const LARGEST_FILE: u64 = 32 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// A project's memory. Paths within it are relative, and written with `/`.
#[derive(Clone, Debug)]
pub struct Mind {
    root: PathBuf,
}

/// The right to write, which one process has at a time. The system takes it back from a process that dies.
pub(crate) struct Locked<'a> {
    mind: &'a Mind,
    _lock: File,
}

impl Mind {
    /// The folder nearest to `directory` within the project, else the one at the project's top.
    pub fn find(project: &Project, directory: Option<&Path>) -> Result<Option<Self>> {
        let directory = directory.and_then(|directory| directory.canonicalize().ok());
        let directory = directory.as_deref().filter(|inner| inner.starts_with(&project.root)).unwrap_or(&project.root);
        let within = directory.ancestors().take_while(|above| above.starts_with(&project.root));
        let Some(found) = within.map(|above| above.join(FOLDER)).find(|path| path.is_dir()) else { return Ok(None) };
        let mind = Self::at(&found)?;
        // Worktrees may link to the main one's folder. A cloned repository may not link to the rest of the disk.
        if !mind.root.starts_with(&project.root) && !mind.root.starts_with(&project.repository) {
            return Err(Error::file(found, "is a link that leads out of the project"));
        }
        Ok(Some(mind))
    }

    /// The folder of this process's working directory.
    pub fn here() -> Result<Option<Self>> {
        Self::find(&Project::here(), Some(Path::new(".")))
    }

    /// The folder of a tool's caller, whose server may have been started somewhere else.
    pub fn of(caller: &Caller) -> Result<Option<Self>> {
        let turn = caller.turn.as_ref().and_then(|turn| turn.circumstances.cwd.as_deref());
        let started_inside = Project::here().root == caller.project.root;
        Self::find(&caller.project, if started_inside { Some(".") } else { turn }.map(Path::new))
    }

    pub(crate) fn at(root: &Path) -> Result<Self> {
        Ok(Self { root: root.canonicalize().map_err(|error| Error::file(root, error))? })
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// The real path of `file`, which need not exist.
    fn place(&self, file: &str) -> Result<PathBuf> {
        let mut path = self.root.clone();
        for part in Path::new(file).components() {
            path.push(part);
            let outside = Error::file(&path, "leads out of the folder, so it is not used");
            if !matches!(part, Component::Normal(_)) {
                return Err(outside);
            } else if path.is_symlink() {
                path = path.canonicalize().ok().filter(|real| real.starts_with(&self.root)).ok_or(outside)?;
            }
        }
        Ok(path)
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        self.root.join(file).symlink_metadata().is_ok()
    }

    pub(crate) fn is_folder(&self, folder: &str) -> bool {
        self.place(folder).is_ok_and(|path| path.is_dir())
    }

    /// How long ago a file was written.
    pub(crate) fn age(&self, file: &str) -> Option<Duration> {
        Some(self.place(file).ok()?.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
    }

    /// A file, which is empty if it is missing.
    pub(crate) fn read(&self, file: &str) -> Result<Page> {
        self.read_start(file, u64::MAX)
    }

    /// No more than the first `most` bytes of a file.
    pub(crate) fn read_start(&self, file: &str, most: u64) -> Result<Page> {
        let path = self.place(file)?;
        let size = match path.metadata() {
            Ok(facts) if facts.is_file() => facts.len().min(most),
            Ok(_) => return Err(Error::file(path, "is not a file")),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => 0,
            Err(error) => return Err(Error::file(path, error)),
        };
        if size > LARGEST_FILE {
            return Err(Error::file(path, "is over 32 MB; split it"));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        match (size > 0).then(|| File::open(&path)?.take(most.min(2 * LARGEST_FILE)).read_to_end(&mut bytes)) {
            // Readers take no lock, so a workspace may be cleared under them.
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(Error::file(path, error)),
            _ if bytes.contains(&0) => Err(Error::file(path, "is binary or UTF-16; save it as UTF-8")),
            _ => Ok(Page::new(bytes)),
        }
    }

    /// The names in a folder, in order, without hidden ones and those such as `_template` and `_index.md`.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<String>> {
        let path = self.place(folder)?;
        let items = match fs::read_dir(&path) {
            Ok(items) => items,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(vec![]),
            Err(error) => return Err(Error::file(path, error)),
        };
        let names = items.filter_map(|item| item.ok()?.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with(['.', '_'])).collect();
        names.sort();
        Ok(names)
    }

    /// The markdown files in a folder, by their names without `.md`.
    pub(crate) fn list_pages(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.list(folder)?.iter().filter_map(|name| Some(name.strip_suffix(".md")?.to_owned())).collect())
    }

    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        self.lock_within(LONGEST_WAIT)
    }

    pub(crate) fn lock_within(&self, wait: Duration) -> Result<Locked<'_>> {
        // Where the folder itself can be locked, taking the lock leaves no file in it.
        let opened = if cfg!(unix) { File::open(&self.root) } else { File::create(self.place(".lock")?) };
        let (lock, deadline) = (opened.map_err(|error| Error::file(&self.root, error))?, Instant::now() + wait);
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Locked { mind: self, _lock: lock }),
                Err(TryLockError::Error(error)) => return Err(Error::file(&self.root, error)),
                Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(1)),
                Err(_) => return Err(Error::file(&self.root, "another process has it locked; try again")),
            }
        }
    }
}

impl std::ops::Deref for Locked<'_> {
    type Target = Mind;

    fn deref(&self) -> &Mind {
        self.mind
    }
}

impl Locked<'_> {
    /// Replaces a file whole or not at all. When this returns, it is on disk.
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.place(file)?;
        let replace = || {
            let folder = make_parent(&path)?;
            let permissions = path.metadata().ok().map(|facts| facts.permissions());
            if permissions.as_ref().is_some_and(|permissions| permissions.readonly()) {
                return Err(io::Error::other("is read-only"));
            }
            // One name will do under the lock, and so what a killed writer left is swept up by the next.
            let draft = folder.join(".mind.tmp");
            let _ = fs::remove_file(&draft);
            let mut output = File::create_new(&draft)?;
            output.write_all(content.as_ref())?;
            permissions.map(|permissions| output.set_permissions(permissions)).transpose()?;
            output.sync_all()?;
            fs::rename(&draft, &path)?;
            sync_folder(folder)
        };
        replace().map_err(|error| Error::file(&path, error))
    }

    /// Writes a file unless there is one. Returns whether it did.
    pub fn create(&self, file: &str, content: impl AsRef<[u8]>) -> Result<bool> {
        if self.has(file) { Ok(false) } else { self.write(file, content).map(|()| true) }
    }

    /// Edits a file, which starts from its template if it is missing. If nothing changes, nothing is written.
    pub fn update(&self, file: &str, change: impl FnOnce(&mut Page)) -> Result<()> {
        let mut page = self.read_or_blank(file)?;
        let before = page.bytes().to_vec();
        change(&mut page);
        if page.bytes() == before { Ok(()) } else { self.write(file, page.bytes()) }
    }

    /// Adds the rows that an index or log does not have yet, so that a step can be repeated after a kill.
    pub fn add_rows(&self, file: &str, rows: &[String]) -> Result<()> {
        let page = self.read_or_blank(file)?;
        // Most rows are new, and then a long file need not be cut into lines.
        let is_new = |row: &&String| !(page.holds(row) && page.prose().any(|(_, line)| line.trim_end() == *row));
        let rows: Vec<_> = rows.iter().filter(is_new).map(String::as_str).collect();
        if rows.is_empty() { Ok(()) } else { self.write(file, page.followed_by(rows.join("\n"))) }
    }

    fn read_or_blank(&self, file: &str) -> Result<Page> {
        if self.has(file) { self.read(file) } else { Ok(Page::new(scaffold::blank(file))) }
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (self.place(from)?, self.place(to)?);
        let moved = make_parent(&to).and_then(|folder| fs::rename(&from, &to).and_then(|()| sync_folder(folder)));
        moved.map_err(|error| Error::file(from, error))
    }

    /// Deletes a file, or a folder and all in it.
    pub fn delete(&self, file: &str) -> Result<()> {
        let path = self.place(file)?;
        match if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) } {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file(path, error)),
            _ => Ok(()),
        }
    }
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(ErrorKind::NotFound)?;
    if !folder.is_dir() {
        let above = make_parent(folder)?;
        fs::create_dir(folder)?;
        sync_folder(above)?;
    }
    Ok(folder)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
