//! Cutting a text into the pieces that are embedded. One vector for a long text would blur all that it says.

use std::ops::Range;

/// In bytes. Whole sentences are gathered up to this size.
const LONGEST: usize = 400;
/// Text with no sentences, such as a log, is cut smaller, and the cuts overlap so that no statement is only in halves.
const WINDOW: usize = 200;
const OVERLAP: usize = 60;
/// What lies past this many is found by keyword alone.
const MOST: usize = 256;

/// The byte ranges of the passages of `text`. Stored vectors depend on these cuts.
pub fn passages(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut rest = text.trim();
    let end_of_text = text.trim_end().len();
    while !rest.is_empty() && found.len() < MOST {
        let start = end_of_text - rest.len();
        let (length, step) = match sentences_within(rest) {
            Some(length) => (length, length),
            None => (word_boundary(rest, WINDOW), word_boundary(rest, WINDOW - OVERLAP)),
        };
        found.push(start..start + length);
        rest = rest[step..].trim_start();
    }
    found
}

/// The length of the most whole paragraphs, or else sentences, that make a passage.
fn sentences_within(text: &str) -> Option<usize> {
    if text.len() <= LONGEST {
        return Some(text.len());
    }
    let head = &text[..text.floor_char_boundary(LONGEST)];
    let ends_sentence = |&(at, c): &(usize, char)| match c {
        '.' | '!' | '?' => text[at + 1..].starts_with(char::is_whitespace),
        _ => matches!(c, '\n' | '。' | '！' | '？' | '।'),
    };
    let paragraph = head.rfind("\n\n").filter(|&at| at >= LONGEST / 2);
    let sentence = || head.char_indices().rfind(ends_sentence).map(|(at, c)| at + c.len_utf8());
    paragraph.or_else(sentence).filter(|&length| length >= OVERLAP)
}

/// The last gap between words at or before `near`, unless that is far back.
pub(crate) fn word_boundary(text: &str, near: usize) -> usize {
    let near = text.floor_char_boundary(near);
    text[..near].rfind(char::is_whitespace).filter(|&gap| near - gap < 30).unwrap_or(near)
}
