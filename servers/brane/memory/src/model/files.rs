//! The model's two files: finding them, fetching them, and checking them by SHA-256.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use backchannel_schema::{Config, Error, Home, Result, keys, refuse};
use sha2::{Digest, Sha256};

use super::download;
use crate::lock::Lock;

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
/// In a folder that the person chose, this file vouches for another model than ours.
const SUMS: &str = "SHA256SUMS";

struct Published {
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const WEIGHTS: Published = Published {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
const TOKENIZER: Published = Published {
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

/// Changes when a file does, and costs no reading.
#[derive(PartialEq)]
pub struct Version(Vec<(PathBuf, u64, Option<SystemTime>)>);

#[derive(Clone)]
pub struct Files {
    folder: PathBuf,
    /// The person chose the folder, so nothing is ever written there.
    pub is_chosen: bool,
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
}

impl Files {
    pub fn new(home: &Home, config: &Config) -> Self {
        let chosen = config.text(&keys::MODEL_PATH).map(PathBuf::from);
        let (is_chosen, folder) = (chosen.is_some(), chosen.unwrap_or_else(|| home.join("models/all-MiniLM-L6-v2")));
        let as_published = Some(folder.join(WEIGHTS.path)).filter(|path| path.is_file());
        let weights = as_published.unwrap_or_else(|| folder.join("model_quantized.onnx"));
        Self { weights, tokenizer: folder.join(TOKENIZER.path), folder, is_chosen }
    }

    fn each(&self) -> [(&PathBuf, Published); 2] {
        [(&self.tokenizer, TOKENIZER), (&self.weights, WEIGHTS)]
    }

    /// Fails, with the reason, if a file is missing.
    pub fn version(&self) -> Result<Version, String> {
        let stat = |path: &PathBuf| {
            let found = path.metadata().ok().filter(|found| found.is_file())?;
            Some((path.clone(), found.len(), found.modified().ok()))
        };
        let missing = |path: &PathBuf| match self.is_chosen {
            true => format!("{} has no {}", keys::MODEL_PATH.name, path.display()),
            false => "the model is not downloaded yet".to_owned(),
        };
        let needed = self.each().map(|(path, _)| stat(path).ok_or_else(|| missing(path)));
        needed.into_iter().chain(stat(&self.folder.join(SUMS)).map(Ok)).collect::<Result<_, _>>().map(Version)
    }

    /// Checks both files, and returns a name for their contents.
    pub fn verify(&self) -> Result<String> {
        let vouched = fs::read_to_string(self.folder.join(SUMS)).ok().filter(|_| self.is_chosen).unwrap_or_default();
        let mut id = String::new();
        for (path, published) in self.each() {
            let found = sha256_of(path).map_err(|error| Error::file(path, error))?;
            if found != published.sha256 && !vouched.to_lowercase().contains(&found) {
                let problem = format!("its SHA-256 is {found}, which is not that of {REPOSITORY}'s {}", published.path);
                return Err(Error::file(path, problem));
            }
            id += &found[..16];
        }
        Ok(id)
    }

    /// Downloads what is missing or damaged, unless the folder is the person's. `progress` gets the bytes so far and in all.
    pub fn fetch(&self, home: &Home, mut progress: impl FnMut(u64, u64)) -> Result<()> {
        if self.is_chosen {
            return Ok(());
        }
        home.folder(&self.folder)?;
        let _lock = Lock::wait(&self.folder.join("download.lock"))?;
        let mut done = 0;
        for (path, published) in self.each() {
            if sha256_of(path).is_ok_and(|found| found == published.sha256) {
                continue;
            }
            if let Some(reason) = offline() {
                refuse!("{reason}");
            }
            let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
            let url = format!("{}/{REPOSITORY}/resolve/main/{}", hub.trim_end_matches('/'), published.path);
            let part = path.with_extension("part");
            let saved = download::open(&url).and_then(|body| {
                let counted = |bytes| {
                    done += bytes;
                    progress(done, WEIGHTS.bytes + TOKENIZER.bytes);
                };
                save(body, &published, &part, counted)
                    .and_then(|()| fs::rename(&part, path))
                    .map_err(|error| error.to_string())
            });
            if let Err(problem) = saved {
                let _ = fs::remove_file(&part);
                refuse!("{} could not be downloaded: {problem}", published.path);
            }
        }
        Ok(())
    }
}

/// Why nothing may be downloaded, if that is so.
pub fn offline() -> Option<&'static str> {
    let is_set = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
    std::env::var("HF_HUB_OFFLINE")
        .is_ok_and(is_set)
        .then_some("the model is not downloaded, and HF_HUB_OFFLINE is set")
}

fn save(body: impl Read, published: &Published, path: &Path, mut counted: impl FnMut(u64)) -> io::Result<()> {
    let mut file = File::create(path)?;
    let found = sha256(body.take(published.bytes + 1), |bytes| {
        counted(bytes.len() as u64);
        file.write_all(bytes)
    })?;
    if found != published.sha256 {
        return Err(io::Error::other("what arrived has the wrong SHA-256"));
    }
    file.sync_all()
}

fn sha256_of(path: &Path) -> io::Result<String> {
    sha256(File::open(path)?, |_| Ok(()))
}

fn sha256(mut input: impl Read, mut also: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match input.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
            count => {
                hasher.update(&buffer[..count]);
                also(&buffer[..count])?;
            }
        }
    }
}
