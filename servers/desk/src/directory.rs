//! The desk's files. Agents write there too, so no link is followed, and nothing is read past a limit.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use backchannel_schema::{Config, Error, Home, Result, WholeFile, keys, refuse};
use serde_json::{Map, Value};

use crate::cards;

pub const SETTINGS: &str = "desk-config.json";
pub const QUESTIONS: &str = "questions.json";
const BOARD: &str = "board.md";
const LARGEST_FILE: u64 = 16 << 20;

pub type Object = Map<String, Value>;

pub struct Desk {
    /// With links resolved.
    pub(crate) root: PathBuf,
    home: Home,
}

impl Desk {
    /// The desk at `desk.path`, or a refusal that says how to have one.
    pub fn of(home: &Home, config: &Config) -> Result<Self> {
        let Some(path) = config.text(&keys::DESK_PATH) else {
            refuse!("no desk: the person can choose a directory with `backchannel config set desk.path DIR`")
        };
        match Path::new(path).canonicalize().ok().filter(|root| root.is_dir()) {
            Some(root) => Ok(Self { root, home: home.clone() }),
            None => refuse!("no desk: `desk.path` is {path}, which is not a directory"),
        }
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// The markdown of `board.md`.
    pub fn board(&self) -> Result<Option<String>> {
        read(&self.root.join(BOARD))
    }

    /// `importmap.json`, for cards' own scripts.
    pub fn import_map(&self) -> Result<Object> {
        read_object(&self.root.join("importmap.json"))
    }

    /// A file of the libraries in `vendor/node_modules`.
    pub fn library_file(&self, path: &str) -> Result<PathBuf> {
        inside(&self.root.join("vendor").join("node_modules"), path)
    }

    /// A number that changes with any file that the desk shows. No file is opened for it.
    pub fn edition(&self) -> u64 {
        let own = [SETTINGS, QUESTIONS, BOARD].map(|name| self.root.join(name));
        let folders = cards::folders(self).unwrap_or_default();
        signature(
            own.into_iter().chain(folders.iter().flat_map(|(_, folder)| cards::FILES.map(|name| folder.join(name)))),
        )
    }

    /// Keeps our other processes from changing the desk until it is dropped.
    pub(crate) fn lock(&self) -> Result<File> {
        let path = self.home.folder("run")?.join("desk.lock");
        File::create(&path).and_then(|file| file.lock().map(|()| file)).map_err(|error| Error::file(path, error))
    }
}

/// Of the names, sizes and times of files.
pub fn signature(paths: impl IntoIterator<Item = PathBuf>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        (path.symlink_metadata().ok().map(|about| (about.len(), about.modified().ok())), path).hash(&mut hasher);
    }
    hasher.finish()
}

/// The file at `path` under `folder`, if it is still there once its links are followed.
pub fn inside(folder: &Path, path: &str) -> Result<PathBuf> {
    let descends = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let real = descends.then(|| folder.join(path).canonicalize().ok()).flatten();
    real.filter(|real| real.starts_with(folder)).ok_or_else(|| Error::Refused("The desk has no such file.".into()))
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let bytes = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(about) if !about.is_file() => return Err(Error::file(path, "is a link or a folder, and is not read")),
        Ok(about) if about.len() > LARGEST_FILE => return Err(Error::file(path, "is over 16 MB, and is not read")),
        _ => fs::read(path).map_err(|error| Error::file(path, error))?,
    };
    let text = String::from_utf8(bytes).map_err(|_| Error::file(path, "is not UTF-8; save it as that"))?;
    Ok(Some(text.trim_start_matches('\u{feff}').to_owned()))
}

/// Empty if the file is missing or blank.
pub fn read_object(path: &Path) -> Result<Object> {
    let Some(text) = read(path)?.filter(|text| !text.trim().is_empty()) else { return Ok(Object::new()) };
    match serde_json::from_str(&text) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(Error::file(path, "is not a JSON object; mend it, or remove it")),
        Err(error) => Err(Error::file(path, format!("is not valid JSON ({error}); mend it, or remove it"))),
    }
}

/// A reader sees the old file or the new one, and never a part.
pub fn write(path: &Path, text: &str) -> Result<()> {
    WholeFile::replacing(path).write(text).map_err(|error| Error::file(path, error))
}

pub fn write_object(path: &Path, fields: Object) -> Result<()> {
    write(path, &format!("{:#}\n", Value::Object(fields)))
}

/// The array at `key`, which is made if there is none.
pub fn array_in<'a>(fields: &'a mut Object, key: &str, file: &Path) -> Result<&'a mut Vec<Value>> {
    let value = fields.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut().ok_or_else(|| Error::file(file, format!("its `{key}` is not an array; mend it, or remove it")))
}
