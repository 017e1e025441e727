//! Where a picture goes. A file appears whole or not at all, and replaces another only when asked to.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use backchannel_schema::{Error, Home, Result, Stamp, WholeFile, refuse};
use backchannel_text::plain;

const FOLDER: &str = "renders";
const LONGEST_NAME: usize = 200;

#[derive(Debug)]
pub struct Destination {
    place: Place,
    overwrite: bool,
}

#[derive(Debug)]
enum Place {
    Dated,
    Named(String),
    Path(PathBuf),
}

impl Destination {
    /// A new file in `renders/`, named for the moment.
    pub fn dated() -> Self {
        Self { place: Place::Dated, overwrite: false }
    }

    /// A file in `renders/`. This is all the choice that an agent has.
    pub fn named(name: String, overwrite: bool) -> Result<Self> {
        let is_bare = !name.contains(['/', '\\', ':', '\n', '\t']) && !name.contains("..") && plain(&name) == name;
        if !is_bare || name.len() > LONGEST_NAME || !is_png(name.as_ref()) {
            refuse!("`out` must be a bare file name like week.png: no path, no `..`, at most {LONGEST_NAME} bytes");
        }
        Ok(Self { place: Place::Named(name), overwrite })
    }

    /// Any path, for the person.
    pub fn path(path: &Path, overwrite: bool) -> Result<Self> {
        if !is_png(path) {
            refuse!("`out` must name a file that ends in .png, not {}", path.display());
        }
        let path = std::path::absolute(path).map_err(|error| Error::file(path, error))?;
        Ok(Self { place: Place::Path(path), overwrite })
    }

    pub(super) fn save(&self, home: &Home, png: &[u8], now: Stamp) -> Result<PathBuf> {
        let dated = |suffix: &str| format!("history_{}{suffix}.png", now.utc().format("%Y-%m-%dT%H-%M-%SZ"));
        let mut path = match &self.place {
            Place::Dated => home.folder(FOLDER)?.join(dated("")),
            Place::Named(name) => home.folder(FOLDER)?.join(name),
            Place::Path(path) => path.clone(),
        };
        let mut copy = 1;
        loop {
            let file = if self.overwrite { WholeFile::replacing(&path) } else { WholeFile::new(&path) };
            let Err(error) = file.for_sharing().write(png) else { return Ok(path) };
            match (error.kind(), &self.place) {
                (ErrorKind::AlreadyExists, Place::Dated) => {
                    copy += 1;
                    path.set_file_name(dated(&format!("-{copy}")));
                }
                (ErrorKind::AlreadyExists, _) => {
                    refuse!("{} already exists; choose another `out`, or pass `overwrite`", path.display())
                }
                _ => return Err(Error::file(path, error)),
            }
        }
    }
}

fn is_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}
