//! Text as a person sees it.
//!
//! Everywhere in Backchannel a *length* counts graphemes and a *width* counts terminal columns. Text that came from an
//! agent or a file goes through [`plain`] or [`one_line`] before it is shown, so that it cannot steer a terminal.

pub mod front_matter;

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The number of graphemes.
pub fn length(text: &str) -> usize {
    text.graphemes(true).count()
}

/// Whether `text` has more than `limit` graphemes, or is padded with combining marks far past what any script needs.
/// The cost depends on `limit` alone.
pub fn exceeds(text: &str, limit: usize) -> bool {
    const MOST_BYTES_PER_GRAPHEME: usize = 40;
    text.len() > limit
        && (text.len() > limit.saturating_mul(MOST_BYTES_PER_GRAPHEME) || text.graphemes(true).nth(limit).is_some())
}

/// The number of terminal columns that one line takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// `text` if it has at most `limit` graphemes, else its first `limit - 1` and an ellipsis.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let mut tail = text.grapheme_indices(true).skip(limit.saturating_sub(1));
    match (tail.next(), tail.next()) {
        (Some((cut, _)), Some(_)) => Cow::Owned(format!("{}…", &text[..cut])),
        _ => Cow::Borrowed(text),
    }
}

/// `text` followed by as many spaces as bring it to `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

/// Each run of white space as one space, and none at the ends.
pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` without escape sequences, direction overrides, or control characters other than newline and tab.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.chars().any(steers) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\x1b' && chars.next_if_eq(&'[').is_some() {
            while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
            chars.next_if(|c| ('@'..='~').contains(c));
        } else if c == '\x1b' && chars.next_if_eq(&']').is_some() {
            while chars.next_if(|c| !c.is_control()).is_some() {}
        } else if c == '\x1b' {
            chars.next_if_eq(&'\\');
        } else if !steers(c) {
            kept.push(c);
        }
    }
    Cow::Owned(kept)
}

/// [`plain`] text on a single line.
pub fn one_line(text: &str) -> String {
    collapse(&plain(text))
}

fn steers(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Enough of a session's id to tell it from others and to pass to `--session`.
pub fn short_session(session: &str) -> &str {
    match session.as_bytes() {
        // A version 7 UUID starts with the time, so its first group is the same for a whole minute.
        [.., b'-', _, _, _, _, _, _, _, _, _, _, _, _] if session.len() == 36 && session.is_ascii() => {
            &session[..if &session[14..15] == "7" { 13 } else { 8 }]
        }
        _ => session,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_emoji_is_one_grapheme_and_two_columns() {
        assert_eq!((length("👨‍👩‍👧‍👦"), width("👨‍👩‍👧‍👦")), (1, 2));
        assert!(!exceeds("👨‍👩‍👧‍👦👨‍👩‍👧‍👦", 2));
        assert!(exceeds("abc", 2));
    }

    #[test]
    fn combining_marks_are_no_way_round_a_limit() {
        assert!(exceeds(&format!("a{}", "\u{301}".repeat(5000)), 200));
    }

    #[test]
    fn clipping_counts_the_ellipsis() {
        assert_eq!(clip("abcd", 4), "abcd");
        assert_eq!(clip("abcde", 4), "abc…");
    }

    #[test]
    fn plain_text_cannot_steer_a_terminal() {
        assert_eq!(plain("\x1b[31mred\x1b[0m \x1b]0;title\x07a\x1b]8;;x\x1b\\b\r\n\u{202e}c\u{9b}"), "red ab\nc");
    }
}
