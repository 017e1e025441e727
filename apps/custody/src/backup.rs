//! One zip file with a copy of all that isn't derived.
//!
//! It holds `backchannel.json`, then `data/` as the data directory has it, `dwelling/` and `desk/`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use backchannel_schema::{Result, Stamp, VERSION, WholeFile, refuse};
use serde::{Deserialize, Serialize};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Holdings, at, files_under, originals, snapshot};

pub(crate) const MANIFEST: &str = "backchannel.json";
pub(crate) const FORMAT: u32 = 1;
pub(crate) const FOLDERS: [&str; 3] = ["payloads", "protocols", "renders"];

#[derive(Deserialize, Serialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub version: String,
    pub taken: String,
    /// Where these folders were, from the person's home directory, if they were in it.
    pub dwelling: Option<PathBuf>,
    pub desk: Option<PathBuf>,
}

/// Writes a new file, for its owner alone, and returns the names of what is in it.
pub fn take(holdings: &Holdings, path: &Path, now: Stamp) -> Result<Vec<String>> {
    if path.exists() {
        refuse!("{} exists already; choose another name", path.display());
    }
    let databases = originals().map(|database| ("data", holdings.home.join(database.file)));
    let databases = databases.chain(holdings.dwelling.clone().map(|file| ("dwelling", file)));
    let databases: Vec<_> = databases.filter(|(_, file)| file.exists()).collect();
    if databases.is_empty() {
        refuse!("there is no data in {} yet", holdings.home.path().display());
    }
    let scratch = tempfile::tempdir_in(holdings.home.path()).map_err(at(holdings.home.path()))?;

    let mut members = Vec::new();
    for (section, file) in databases {
        let name = file.file_name().unwrap_or_default();
        snapshot(&file, &scratch.path().join(name))?;
        members.push((Path::new(section).join(name), scratch.path().join(name)));
    }
    // Listed after the databases are copied, so that each file that they name is there.
    let folders = FOLDERS.map(|name| (Path::new("data").join(name), holdings.home.join(name)));
    for (section, top) in folders.into_iter().chain(holdings.desk.clone().map(|desk| ("desk".into(), desk))) {
        let inside = |file: PathBuf| Some((section.join(file.strip_prefix(&top).ok()?), file));
        members.extend(files_under(&top)?.into_iter().filter_map(inside));
    }

    let from_home = |folder: &Path| Some(folder.strip_prefix(std::env::home_dir()?).ok()?.to_owned());
    let manifest = Manifest {
        format: FORMAT,
        version: VERSION.into(),
        taken: now.to_string(),
        dwelling: holdings.dwelling.as_ref().and_then(|file| from_home(file.parent()?)),
        desk: holdings.desk.as_deref().and_then(from_home),
    };
    WholeFile::new(path).fill(|file| write(file, &manifest, members)).map_err(at(path))
}

fn write(file: &File, manifest: &Manifest, members: Vec<(PathBuf, PathBuf)>) -> std::io::Result<Vec<String>> {
    let options = SimpleFileOptions::default().compression_level(Some(1)).unix_permissions(0o600);
    let (mut zip, mut names) = (ZipWriter::new(BufWriter::new(file)), Vec::new());
    zip.start_file(MANIFEST, options)?;
    serde_json::to_writer_pretty(&mut zip, manifest)?;
    for (name, source) in members {
        let mut source = match File::open(&source) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            other => other.map_err(|error| std::io::Error::other(format!("{}: {error}", source.display())))?,
        };
        zip.start_file_from_path(&name, options.large_file(source.metadata()?.len() > 1 << 31))?;
        std::io::copy(&mut source, &mut zip)?;
        names.push(name.to_string_lossy().into());
    }
    zip.finish()?.flush().map(|()| names)
}
