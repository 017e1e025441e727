//! What the two exports share: `conversations.json`, zipped or not, is one huge array that is read an element at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use backchannel_schema::{Error, Result};
use zip::ZipArchive;

use super::{Conversation, Item, Visit, file_name};
use crate::surrogates::mended;
use crate::transcript::RECORD_LIMIT;

/// Reads one conversation, and adds the names of the messages in it that it can't read.
pub type Parse = fn(&[u8], &mut Vec<String>) -> serde_json::Result<Conversation>;

/// `conversations.json`, or one of the numbered parts of a large export.
pub fn is_conversations(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with("conversations") && name.ends_with(".json")
}

/// The zip, and the places in it of its conversations. `None` for a file that is no zip.
fn unzip(path: &Path) -> Result<Option<(ZipArchive<File>, Vec<usize>)>> {
    let opened = File::open(path).and_then(|mut file| Ok((starts_as_zip(&mut file)?, file)));
    let (true, file) = opened.map_err(|error| Error::file(path, error))? else { return Ok(None) };
    let zip =
        ZipArchive::new(file).map_err(|error| Error::file(path, format!("{error}; is the download complete?")))?;
    let is_wanted = |at: &usize| {
        zip.name_for_index(*at).and_then(Result::ok).is_some_and(|name| is_conversations(Path::new(&*name)))
    };
    let places: Vec<usize> = (0..zip.len()).filter(is_wanted).collect();
    if places.is_empty() { Err(Error::file(path, "holds no conversations.json")) } else { Ok(Some((zip, places))) }
}

fn starts_as_zip(file: &mut File) -> io::Result<bool> {
    Ok(BufReader::with_capacity(2, file).fill_buf()? == b"PK")
}

pub fn size(path: &Path) -> Result<u64> {
    Ok(match unzip(path)? {
        Some((mut zip, places)) => {
            places.into_iter().map(|at| zip.by_index_raw(at).map_or(0, |file| file.size())).sum()
        }
        None => crate::transcript::end_of(path),
    })
}

pub fn read(path: &Path, parse: Parse, visit: Visit) -> Result<()> {
    let Some((mut zip, places)) = unzip(path)? else {
        let file = File::open(path).map_err(|error| Error::file(path, error))?;
        return read_array(&path.display().to_string(), file, parse, visit);
    };
    for at in places {
        let file = zip.by_index(at).map_err(|error| Error::file(path, error))?;
        let name = format!("{} in {}", file.name().unwrap_or_default(), path.display());
        read_array(&name, file, parse, visit)?;
    }
    Ok(())
}

fn read_array(name: &str, input: impl Read, parse: Parse, visit: Visit) -> Result<()> {
    let mut elements = Elements::new(BufReader::with_capacity(256 << 10, input));
    for number in 1.. {
        let place = || format!("{name}, conversation {number}");
        match elements.advance() {
            Ok(false) => break,
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Err(Error::file(name, error)),
            Err(error) => return visit(Item::Damaged(format!("{}: {error}", place()))),
            Ok(true) if elements.current.len() > RECORD_LIMIT => {
                visit(Item::Damaged(format!("{}: larger than {} MB", place(), RECORD_LIMIT >> 20)))?;
            }
            Ok(true) => {
                let mut damaged = Vec::new();
                match parse(&mended(&elements.current), &mut damaged) {
                    Ok(conversation) => visit(Item::Conversation(conversation))?,
                    Err(error) => visit(Item::Damaged(format!("{}: {error}", place())))?,
                }
                damaged.iter().try_for_each(|message| visit(Item::Damaged(format!("{}, {message}", place()))))?;
            }
        }
        visit(Item::Read(std::mem::take(&mut elements.consumed)))?;
    }
    Ok(())
}

/// Cuts a JSON array into its elements by brackets and quotation marks alone. A parser would give up on all the rest at
/// the first bad byte.
struct Elements<R> {
    input: R,
    /// An element that passes [`RECORD_LIMIT`] is cut short just after it.
    current: Vec<u8>,
    consumed: u64,
    depth: usize,
    has_ended: bool,
}

impl<R: BufRead> Elements<R> {
    fn new(input: R) -> Self {
        Self { input, current: Vec::new(), consumed: 0, depth: 0, has_ended: false }
    }

    /// Reads the next element into `current`, if there is one.
    fn advance(&mut self) -> io::Result<bool> {
        self.current.clear();
        let (mut in_string, mut escaped) = (false, false);
        while !self.has_ended {
            let buffer = self.input.fill_buf()?;
            let (mut at, mut start, mut is_whole) = (0, 0, false);
            while at < buffer.len() && !is_whole {
                match buffer[at] {
                    _ if escaped => escaped = false,
                    b'\\' if in_string => escaped = true,
                    b'"' if self.depth > 0 => in_string = !in_string,
                    _ if in_string => {
                        at += memchr::memchr2(b'"', b'\\', &buffer[at..]).unwrap_or(buffer.len() - at) - 1
                    }
                    b'[' if self.depth == 0 => (self.depth, start) = (1, at + 1),
                    // White space, and the bytes of a byte order mark.
                    b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf if self.depth == 0 => start = at + 1,
                    _ if self.depth == 0 => return Err(not_an_array()),
                    b'[' | b'{' => self.depth += 1,
                    b']' | b'}' if self.depth > 1 => self.depth -= 1,
                    byte @ (b',' | b']') if self.depth == 1 => (is_whole, self.has_ended) = (true, byte == b']'),
                    _ => {}
                }
                at += 1;
            }
            if at == 0 {
                return Err(if self.depth == 0 { not_an_array() } else { io::Error::other("the file ends too soon") });
            }
            if self.current.len() <= RECORD_LIMIT {
                self.current.extend_from_slice(&buffer[start..at - usize::from(is_whole)]);
            }
            self.input.consume(at);
            self.consumed += at as u64;
            if is_whole && !self.current.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn not_an_array() -> io::Error {
    io::Error::new(
        io::ErrorKind::Unsupported,
        "not an export: that is a zip, or a JSON array of conversations in UTF-8",
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn elements_are_the_same_wherever_the_buffer_ends() {
        let array = json!([{ "a": "], \\\" {", "b": [1, { "c": "\\" }] }, "é,", [], 7, null]);
        for text in [array.to_string(), format!("\u{feff}\r\n{array:#}\n")] {
            for capacity in 1..=text.len() {
                let (mut elements, mut found) =
                    (Elements::new(BufReader::with_capacity(capacity, text.as_bytes())), vec![]);
                while elements.advance().unwrap() {
                    found.push(serde_json::from_slice::<Value>(&elements.current).unwrap());
                }
                assert_eq!(json!(found), array, "{capacity}");
            }
        }
    }

    #[test]
    fn an_array_that_is_cut_short_anywhere_is_an_error() {
        let text = br#"[{"a": "x\"y"}, {"b": [2]}]"#;
        for end in 0..text.len() {
            let mut elements = Elements::new(&text[..end]);
            assert!(
                std::iter::repeat_with(|| elements.advance()).find(|step| !matches!(step, Ok(true))).unwrap().is_err()
            );
        }
    }
}
