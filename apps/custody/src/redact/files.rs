//! Finding and replacing a text in attachments, cards and logs.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use backchannel_schema::Result;
use backchannel_schema::snapshot::with_suffix;
use memchr::memmem;

use super::{Finding, Redaction};
use crate::{at, replace_file};

/// Whether the file's bytes include the text, or those of its log if it is a database.
pub fn holds(redaction: &Redaction, file: &Path) -> Result<bool> {
    let overlap = redaction.needles.iter().map(String::len).max().unwrap_or(0);
    for path in [file.to_owned(), with_suffix(file, "-wal")].iter().filter(|path| path.exists()) {
        let (input, mut window) = (File::open(path).map_err(at(path))?, Vec::new());
        while (&input).take(1 << 20).read_to_end(&mut window).map_err(at(path))? > 0 {
            if redaction.needles.iter().any(|needle| memmem::find(&window, needle.as_bytes()).is_some()) {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(overlap));
        }
    }
    Ok(false)
}

pub fn find(redaction: &Redaction, file: &Path) -> Result<Vec<Finding>> {
    let describe = |text: Option<String>| text.map_or("the whole file".into(), |text| redaction.excerpt(&text));
    Ok(Vec::from_iter(affected(redaction, file)?.map(|text| Finding {
        file: file.into(),
        row: None,
        excerpt: describe(text),
    })))
}

pub fn clean(redaction: &Redaction, file: &Path) -> Result<()> {
    let Some(text) = affected(redaction, file)? else { return Ok(()) };
    let replace = |text: String, needle: &String| text.replace(needle, &redaction.tombstone);
    let cleaned = text.map_or_else(|| redaction.tombstone.clone(), |text| redaction.needles.iter().fold(text, replace));
    replace_file(file, cleaned.as_bytes())
}

/// For a file that must change: its text, or `None` if it has to go whole, as a binary one or the subject's own does.
fn affected(redaction: &Redaction, file: &Path) -> Result<Option<Option<String>>> {
    Ok(match () {
        () if redaction.attachments.iter().any(|attachment| attachment == file) => Some(None),
        () if holds(redaction, file)? => Some(String::from_utf8(fs::read(file).map_err(at(file))?).ok()),
        () => None,
    })
}
