//! Past conversations: the hosts' own transcripts, and the exports of ChatGPT and Claude.ai.
//!
//! [`Archive::open`] finds the files, and [`Archive::read`] streams what was said in them, with no tool traffic, thinking
//! or injected context. What can't be read is named, and reading goes on.

mod chatgpt;
mod claude_ai;
mod exports;
mod sessions;

use std::fs;
use std::path::{Path, PathBuf};

use backchannel_schema::{Error, Result, Stamp, refuse};

use crate::Host;
use crate::transcript::Role;

backchannel_schema::vocabulary! {
    Provider { Claude = "claude", Gemini = "gemini", Codex = "codex", ChatGpt = "chatgpt", ClaudeAi = "claude-ai" }
}

impl Provider {
    /// The host whose transcripts these are. An export has none.
    pub fn host(self) -> Option<Host> {
        self.as_str().parse().ok()
    }
}

#[derive(Debug, Default)]
pub struct Conversation {
    /// For a host, the session's id.
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub turns: Vec<Turn>,
    /// It is too long to hold at once, and more of it follows under the same id.
    pub continues: bool,
}

#[derive(Debug)]
pub struct Turn {
    /// With the time and the text, it tells this turn from all others. A turn that a fork copied has the same.
    pub id: String,
    pub role: Role,
    pub text: String,
    pub at: Stamp,
    /// A prompt of a headless run.
    pub by_script: bool,
    /// The index of the turn that it follows, where a conversation branches and that is not the one before.
    pub follows: Option<usize>,
}

pub enum Item {
    Conversation(Conversation),
    /// Where a record is that can't be read, and what is wrong with it.
    Damaged(String),
    /// This many more of [`Archive::bytes`] have been read.
    Read(u64),
}

type Visit<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

pub struct Archive {
    provider: Provider,
    pub path: PathBuf,
    files: Vec<PathBuf>,
    /// How much there is to read, after unzipping.
    pub bytes: u64,
}

impl Archive {
    /// `path` is a file or a folder. For a host it may be left out.
    pub fn open(provider: Provider, path: Option<&Path>) -> Result<Self> {
        let path = match (path, provider.host()) {
            (Some(path), _) => path.to_owned(),
            (None, Some(host)) => sessions::usual_folder(host),
            (None, None) => refuse!("`PATH` is missing; give the export's zip, its folder or its conversations.json"),
        };
        let mut files = Vec::new();
        if path.metadata().map_err(|error| Error::file(&path, error))?.is_dir() {
            let (wanted, what): (&dyn Fn(&Path) -> bool, _) = match provider.host() {
                Some(_) => (&sessions::is_transcript, "transcripts (*.jsonl)"),
                None => (&exports::is_conversations, "conversations.json"),
            };
            walk(&path, wanted, 0, &mut files).map_err(|error| Error::file(&path, error))?;
            if files.is_empty() {
                return Err(Error::file(&path, format!("holds no {what}")));
            }
        } else {
            files.push(path.clone());
        }
        // A fork repeats its original, which should be the one to keep those turns.
        files.sort_by_cached_key(|file| {
            (provider.host().and_then(|_| file.metadata().ok()?.modified().ok()), file.clone())
        });
        let size = |file: &PathBuf| match provider.host() {
            Some(_) => Ok(crate::transcript::end_of(file)),
            None => exports::size(file),
        };
        Ok(Self { provider, bytes: files.iter().map(size).sum::<Result<_>>()?, path, files })
    }

    /// Stops only if `visit` fails.
    pub fn read(&self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        self.files.iter().try_for_each(|file| match self.provider.host() {
            Some(host) => sessions::read(host, file, &mut visit),
            None if self.provider == Provider::ChatGpt => exports::read(file, chatgpt::parse, &mut visit),
            None => exports::read(file, claude_ai::parse, &mut visit),
        })
    }
}

/// The depth is limited because links are followed.
fn walk(folder: &Path, wanted: &dyn Fn(&Path) -> bool, depth: usize, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && depth < 6 {
            walk(&path, wanted, depth + 1, found)?;
        } else if wanted(&path) && path.is_file() {
            found.push(path);
        }
    }
    Ok(())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
