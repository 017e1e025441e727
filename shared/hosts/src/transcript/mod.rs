//! The hosts' own transcripts, read as one stream of [`Record`]s.
//!
//! [`Reader`] streams a file. [`replies_since`] and [`latest_origin`] answer the hook's questions from the end of one, at
//! a cost that does not grow with the session.

mod claude;
mod codex;
mod gemini;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use backchannel_schema::Stamp;
use serde::Deserialize;

use crate::Host;
use crate::origin::Origin;
use crate::surrogates::mended;

/// The most of one turn that the hook reads.
const TURN_LIMIT: u64 = 64 << 20;
/// The most bytes in one line of a transcript, or one conversation of an export.
pub const RECORD_LIMIT: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// Which session this is. It may come more than once.
    Session {
        id: String,
        cwd: Option<String>,
    },
    /// The transcript is that of a subagent.
    Subagent,
    /// The session began as a headless run.
    Headless,
    Title(String),
    /// The context was compacted, on the host that does not tell its hooks.
    Compacted,
    TurnBegan {
        prompt_id: String,
        origin: Origin,
    },
    /// A message with the id of an earlier one replaces it.
    Message(Message),
    /// New text for the message with this id, if there is one.
    Restated {
        id: String,
        text: String,
    },
    /// A line that could not be read, counted from where reading began.
    Damaged {
        line: usize,
        why: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub id: String,
    pub role: Role,
    pub text: String,
    pub at: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

/// Streams the records of a transcript, one line in memory at a time.
pub struct Reader<R> {
    host: Host,
    input: R,
    wanted: fn(Host, &[u8]) -> bool,
    is_one_record: bool,
    line: Vec<u8>,
    lines_read: usize,
    bytes_read: u64,
    ready: VecDeque<Record>,
    in_copies: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(host: Host, input: R) -> Self {
        Self {
            host,
            input,
            wanted: |_, _| true,
            is_one_record: false,
            line: Vec::new(),
            lines_read: 0,
            bytes_read: 0,
            ready: VecDeque::new(),
            in_copies: false,
        }
    }

    /// For a file that is one record, over any number of lines.
    pub fn of_one_record(host: Host, input: R) -> Self {
        Self { is_one_record: true, ..Self::new(host, input) }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// Returns the line's length. Of one past [`RECORD_LIMIT`] only the start is kept, which then reads as damaged.
    fn read_line(&mut self) -> io::Result<usize> {
        self.line.clear();
        let mut input = self.input.by_ref().take(RECORD_LIMIT as u64);
        if self.is_one_record {
            return Ok(input.read_to_end(&mut self.line)? + io::copy(&mut self.input, &mut io::sink())? as usize);
        }
        let kept = input.read_until(b'\n', &mut self.line)?;
        let is_cut = kept == RECORD_LIMIT && !self.line.ends_with(b"\n");
        Ok(kept + if is_cut { self.input.skip_until(b'\n')? } else { 0 })
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.read_line() {
                Ok(0) => return None,
                Ok(length) => {
                    (self.lines_read, self.bytes_read) = (self.lines_read + 1, self.bytes_read + length as u64)
                }
                Err(error) => return Some(Err(error)),
            }
            let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii();
            if line.is_empty() || !(self.wanted)(self.host, line) {
                continue;
            }
            let line = &*mended(line);
            let parsed = match self.host {
                Host::Claude => claude::parse(line, &mut self.ready),
                Host::Gemini => gemini::parse(line, &mut self.in_copies, &mut self.ready),
                Host::Codex => codex::parse(line, &mut self.ready),
            };
            if let Err(error) = parsed {
                let why = if line.contains(&0) { "it is not UTF-8".into() } else { error.to_string() };
                self.ready.push_back(Record::Damaged { line: self.lines_read, why });
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

/// Whether a line may hold a reply or a turn's origin. Most bytes of a turn are tool output, which this passes over.
fn bears_on_turn(host: Host, line: &[u8]) -> bool {
    let needles: &[&str] = match host {
        Host::Claude => &["\"assistant\"", "\"turnOrigin\""],
        Host::Gemini => &["\"gemini\"", gemini::SUMMARY, "\"removeIds\"", "\"lastUpdated\""],
        Host::Codex => &["\"AgentMessage\"", "\"task_started\""],
    };
    needles.iter().any(|needle| memchr::memmem::find(line, needle.as_bytes()).is_some())
}

/// The records in at most `length` bytes from `offset`. A transcript that can't be read has none.
fn records_at(host: Host, path: &Path, offset: u64, length: u64) -> impl Iterator<Item = Record> {
    let file = Some(path).filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
    let input = file.and_then(|mut file| file.seek(SeekFrom::Start(offset)).ok().map(|_| file.take(length)));
    input.into_iter().flat_map(move |input| {
        Reader { wanted: bears_on_turn, ..Reader::new(host, BufReader::with_capacity(32 << 10, input)) }
            .map_while(Result::ok)
    })
}

/// Where a transcript ends now. One that is not written yet will start at 0.
pub fn end_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| found.len())
}

/// Who began the turn `prompt_id`, from the rows after `offset`.
pub fn origin_since(host: Host, path: &Path, offset: u64, prompt_id: &str) -> Option<Origin> {
    records_at(host, path, offset, 4 << 20).find_map(|record| match record {
        Record::TurnBegan { prompt_id: found, origin } if found == prompt_id => Some(origin),
        _ => None,
    })
}

/// Whether the host has compacted its context since `offset` without saying so.
pub fn was_compacted_since(host: Host, path: &Path, offset: u64) -> bool {
    !host.announces_compaction() && records_at(host, path, offset, TURN_LIMIT).any(|record| record == Record::Compacted)
}

/// Who began the turn `prompt_id`, or else the newest turn, from the last rows.
pub fn latest_origin(host: Host, path: &Path, prompt_id: Option<&str>) -> Option<Origin> {
    [16 << 10, 256 << 10, 2 << 20].into_iter().find_map(|window| {
        let origins =
            records_at(host, path, end_of(path).saturating_sub(window), window).filter_map(|record| match record {
                Record::TurnBegan { prompt_id: found, origin } if prompt_id.is_none_or(|id| id == found) => {
                    Some(origin)
                }
                _ => None,
            });
        origins.last()
    })
}

/// The agent's replies in the turn `prompt_id`, which began after `offset`, in order.
pub fn replies_since(host: Host, path: &Path, offset: u64, prompt_id: &str) -> Vec<String> {
    let mut replies: Vec<Message> = Vec::new();
    for record in records_at(host, path, offset, TURN_LIMIT) {
        match record {
            // The host had not yet written all of an earlier turn, or has since copied in a resumed session.
            Record::TurnBegan { prompt_id: found, .. } if found == prompt_id => replies.clear(),
            Record::Message(message) if message.role == Role::Assistant => {
                match replies.iter_mut().rfind(|earlier| !message.id.is_empty() && earlier.id == message.id) {
                    Some(earlier) => *earlier = message,
                    None => replies.push(message),
                }
            }
            _ => {}
        }
    }
    replies.into_iter().map(|message| message.text).collect()
}

/// Joins a turn's replies from the transcript to the final one from the payload, which the transcript may or may not
/// hold yet, and which may itself be several run together.
pub fn with_final_reply(mut replies: Vec<String>, last: &str) -> Vec<String> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let wanted = bare(last);
    let mut tail = String::new();
    for reply in replies.iter().rev() {
        tail.insert_str(0, &bare(reply));
        if tail.len() >= wanted.len() {
            break;
        }
    }
    if !wanted.is_empty() && tail != wanted {
        let mut rest = last.trim();
        let all_inside = replies
            .iter()
            .all(|reply| rest.strip_prefix(reply.trim()).map(|after| rest = after.trim_start()).is_some());
        replies.push(if all_inside { rest } else { last }.to_owned());
    }
    replies
}

/// A message's content: a string, or parts of which only the text counts.
#[derive(Default)]
pub(crate) struct Content(Vec<String>);

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Part {
            text: Option<String>,
            #[serde(default)]
            thought: bool,
        }
        struct Either;
        impl<'de> serde::de::Visitor<'de> for Either {
            type Value = Content;
            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a string or a list of parts")
            }
            fn visit_str<E>(self, text: &str) -> Result<Content, E> {
                Ok(Content(vec![text.to_owned()]))
            }
            fn visit_unit<E>(self) -> Result<Content, E> {
                Ok(Content::default())
            }
            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut parts: A) -> Result<Content, A::Error> {
                let mut texts = Vec::new();
                while let Some(part) = parts.next_element::<Part>()? {
                    texts.extend(part.text.filter(|_| !part.thought));
                }
                Ok(Content(texts))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl Content {
    fn into_record(self, id: String, role: Role, timestamp: Option<&str>) -> Option<Record> {
        Some(Record::Message(Message { id, role, text: self.into_text()?, at: time_of(timestamp) }))
    }

    pub(crate) fn into_text(self) -> Option<String> {
        self.0.into_iter().reduce(|all, part| all + "\n" + &part).filter(|text| !text.trim().is_empty())
    }
}

pub(crate) fn time_of(timestamp: Option<&str>) -> Option<Stamp> {
    Stamp::parse("timestamp", timestamp?).ok()
}

#[cfg(test)]
mod tests;
