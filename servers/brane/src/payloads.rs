//! Files attached to events. Each is copied to `payloads/<nid>/<time>_<index>.<extension>`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use backchannel_schema::{Error, Home, Problems, Result, refuse};

use crate::{Millis, Nid};

pub const MOST_FILES: usize = 20;
pub const MOST_BYTES: u64 = 25 * 1024 * 1024;

const FOLDER: &str = "payloads";

/// Where a stored payload is. A name from an import cannot lead outside the payloads directory.
pub fn locate(home: &Home, name: &str) -> PathBuf {
    let mut path = home.join(FOLDER);
    path.extend(Path::new(name).components().filter(|part| matches!(part, Component::Normal(_))));
    path
}

/// Removes a stored payload, if it is still there.
pub(crate) fn remove(home: &Home, name: &str) -> Result<()> {
    let path = locate(home, name);
    match fs::remove_file(&path) {
        Err(error) if path.is_file() => Err(Error::file(&path, error)),
        _ => Ok(()),
    }
}

/// Opens each file to be attached, or says all that is wrong. `reach` gives the real path of one that may be read.
pub fn open(paths: &[PathBuf], reach: impl Fn(&Path) -> Result<PathBuf>) -> Result<Vec<(PathBuf, File)>> {
    if paths.len() > MOST_FILES {
        refuse!("`payloads` has {} files; at most {MOST_FILES} are accepted", paths.len());
    }
    let mut problems = Problems::default();
    let mut files = Vec::new();
    for path in paths {
        match reach(path).map(|real| open_within_limit(&real)) {
            Ok(Ok(file)) => files.push((path.clone(), file)),
            Ok(Err(problem)) => problems.add(format!("`payloads`: {}: {problem}", path.display())),
            Err(refusal) => problems.add(refusal.to_string()),
        }
    }
    problems.into_result().map(|()| files)
}

fn open_within_limit(path: &Path) -> io::Result<File> {
    match fs::metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("not a regular file")),
        found if found.len() > MOST_BYTES => Err(too_large()),
        _ => File::open(path),
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!("too large; at most {} MB is accepted", MOST_BYTES >> 20))
}

/// Stored copies, which are removed again unless their event is committed and they are kept.
pub(crate) struct Copies<'a> {
    home: &'a Home,
    names: Vec<String>,
}

impl<'a> Copies<'a> {
    pub fn make(home: &'a Home, nid: &Nid, files: Vec<(PathBuf, File)>, now: Millis) -> Result<Self> {
        let mut copies = Self { home, names: Vec::new() };
        if files.is_empty() {
            return Ok(copies);
        }
        let folder = home.folder(Path::new(FOLDER).join(nid.as_str()))?;
        for (path, file) in files {
            copies.add(nid, extension(&path), file, now).map_err(|error| Error::file(&path, error))?;
        }
        // Windows cannot open a folder as a file, and keeps its entries without being asked.
        if cfg!(unix) {
            File::open(&folder).and_then(|folder| folder.sync_all()).map_err(|error| Error::file(&folder, error))?;
        }
        Ok(copies)
    }

    fn add(&mut self, nid: &Nid, extension: &str, file: File, mut time: Millis) -> io::Result<()> {
        let mut copy = loop {
            let name = format!("{nid}/{time}_{}.{extension}", self.names.len());
            match File::create_new(locate(self.home, &name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => time += 1,
                created => break created.inspect(|_| self.names.push(name))?,
            }
        };
        // It may have grown since it was measured.
        if io::copy(&mut file.take(MOST_BYTES + 1), &mut copy)? > MOST_BYTES {
            return Err(too_large());
        }
        copy.sync_all()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn keep(mut self) -> Vec<PathBuf> {
        self.names.drain(..).map(|name| locate(self.home, &name)).collect()
    }
}

impl Drop for Copies<'_> {
    fn drop(&mut self) {
        for name in &self.names {
            let _ = remove(self.home, name);
        }
    }
}

fn extension(path: &Path) -> &str {
    let is_plain = |text: &&str| (1..=16).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric());
    path.extension().and_then(|extension| extension.to_str()).filter(is_plain).unwrap_or("bin")
}
