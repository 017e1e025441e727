//! From a mermaid label, with its HTML, entities and markdown, to plain text.
//!
//! merman cleans labels as a browser would, which drops the `<T>` of `List<T>`, and it decodes entities before we can
//! tell `#lt;b#gt;` from `<b>`. So tags and `\n` are hidden from it behind noncharacters, and read here.

use std::borrow::Cow;

use merman_model::text::decode_mermaid_entities_to_unicode;

use crate::{Error, limits};

const TAG: char = '\u{fdd0}';
const BACKSLASH_N: char = '\u{fdd1}';

/// Tags that end a line, and tags that only style it. Any other is text.
const BREAKING: [&str; 18] = [
    "br",
    "hr",
    "p",
    "div",
    "li",
    "ul",
    "ol",
    "tr",
    "table",
    "pre",
    "center",
    "blockquote",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
];
const STYLING: [&str; 27] = [
    "a", "b", "i", "u", "s", "em", "strong", "small", "big", "sub", "sup", "span", "font", "code", "tt", "kbd", "mark",
    "del", "ins", "strike", "img", "td", "th", "tbody", "thead", "nobr", "align",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Plain,
    /// `\n` breaks the line, and `fa:fa-name` is an icon.
    Graph,
    /// A flowchart label between backticks.
    Markdown,
}

/// `source` with its tags and `\n` hidden. Every line stays where it was.
pub fn protect(source: &str) -> String {
    let mut out = String::with_capacity(source.len() + 32);
    let mut rest = source;
    while let Some(at) = rest.find(['<', '\\', '&']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let taken = if rest.starts_with("\\\\") {
            out.push_str("\\\\");
            2
        } else if rest.starts_with("\\n") {
            out.push(BACKSLASH_N);
            2
        } else if rest.strip_prefix("&#").is_some_and(|code| is_entity(code, |c| c.is_ascii_digit())) {
            // Mermaid's own codes have no `&`, and it would leave this one in the label.
            1
        } else if let Some(tag) = rest.strip_prefix('<').and_then(tag).filter(|tag| !is_stereotype(&out, tag)) {
            out.push(TAG);
            // A known tag's attributes mean nothing here, and their quotes would end the label.
            match known_name(tag) {
                Some(name) => out.extend([name, ">"]),
                None => out.extend([tag, ">"]),
            }
            tag.len() + 2
        } else {
            out.push_str(&rest[..1]);
            1
        };
        rest = &rest[taken..];
    }
    out + rest
}

/// Whether `code`, which came after a `#`, starts with the rest of an entity.
pub fn is_entity(code: &str, spells: impl Fn(char) -> bool) -> bool {
    code.chars().take(32).position(|c| !spells(c)).is_some_and(|end| end > 0 && code[end..].starts_with(';'))
}

fn is_stereotype(before: &str, tag: &str) -> bool {
    before.ends_with('<') && ["fork", "join", "choice"].iter().any(|kind| kind.eq_ignore_ascii_case(tag))
}

/// What is inside the tag whose `<` came just before `text`, if it is one.
fn tag(text: &str) -> Option<&str> {
    let end = text.bytes().take(2000).position(|byte| matches!(byte, b'<' | b'>' | b'\n'))?;
    let inside = &text[..end];
    let named = inside.trim_start_matches('/').starts_with(|c: char| c.is_alphabetic());
    // In `A[x<b] --> B` the `>` belongs to an arrow.
    (text[end..].starts_with('>') && named && !inside.ends_with(['-', '='])).then_some(inside)
}

fn known_name(tag: &str) -> Option<&'static str> {
    let tag = tag.trim_matches(['/', ' ']);
    let (name, attributes) = tag.find([' ', '=']).map_or((tag, "="), |at| tag.split_at(at));
    BREAKING.into_iter().chain(STYLING).find(|known| known.eq_ignore_ascii_case(name) && attributes.contains('='))
}

/// Undoes the hiding, for a message that quotes the source.
pub fn restore(text: &str) -> String {
    text.replace(TAG, "<").replace(BACKSLASH_N, "\\n")
}

pub fn text(label: &str, syntax: Syntax) -> Result<String, Error> {
    let mut label = Cow::Borrowed(label);
    if syntax == Syntax::Markdown {
        label = Cow::Owned(without_emphasis(&label));
    } else if let Some(quoted) = label.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'))
        && syntax == Syntax::Graph
        && !quoted.contains('`')
    {
        label = Cow::Owned(without_emphasis(quoted));
    }
    if syntax != Syntax::Plain && label.contains(":fa-") {
        let words: Vec<&str> = label.split(' ').filter(|word| !is_icon(word)).collect();
        label = if words.is_empty() { label } else { Cow::Owned(words.join(" ")) };
    }
    let mut parts = label.split(TAG);
    let mut plain = decode_mermaid_entities_to_unicode(parts.next().unwrap_or("")).into_owned();
    for part in parts {
        let part = decode_mermaid_entities_to_unicode(part);
        match part.split_once('>') {
            Some((name, rest)) if BREAKING.contains(&name) => plain.extend(["\n", rest]),
            Some(("td" | "th", rest)) => plain.extend([" ", rest]),
            Some((name, rest)) if STYLING.contains(&name) => plain.push_str(rest),
            _ => plain.extend(["<", &part]),
        }
    }
    if plain.contains(BACKSLASH_N) {
        plain = plain.replace(BACKSLASH_N, if syntax == Syntax::Plain { "\\n" } else { "\n" });
    }
    limits::checked_label(&plain)
}

fn is_icon(word: &str) -> bool {
    word.split_once(":fa-").is_some_and(|(set, name)| {
        matches!(set, "fa" | "fab" | "fak" | "fal" | "far" | "fas")
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    })
}

/// Drops the marks of `**bold**` and `_italics_`, and the backslash of an escape.
fn without_emphasis(label: &str) -> String {
    let mut chars: Vec<Option<char>> = label.chars().map(Some).collect();
    let original: Vec<char> = label.chars().collect();
    let mut open: Vec<(char, usize, usize)> = Vec::new();
    let mut at = 0;
    while let Some(&mark) = original.get(at) {
        let mut length = 1;
        if mark == '\\' && original.get(at + 1).is_some_and(char::is_ascii_punctuation) {
            (chars[at], length) = (None, 2);
        } else if matches!(mark, '*' | '_') {
            length = original[at..].iter().take_while(|&&c| c == mark).count();
            let [before, after] =
                [at.wrapping_sub(1), at + length].map(|index| original.get(index).copied().unwrap_or(' '));
            let opener = open.iter().rposition(|open| (open.0, open.2) == (mark, length));
            if let Some(index) = opener.filter(|_| !before.is_whitespace() && !after.is_alphanumeric()) {
                let start = open[index].1;
                open.truncate(index);
                chars[start..start + length].fill(None);
                chars[at..at + length].fill(None);
            } else if !after.is_whitespace() && !before.is_alphanumeric() && open.len() < 8 {
                open.push((mark, at, length));
            }
        }
        at += length;
    }
    chars.into_iter().flatten().collect()
}
