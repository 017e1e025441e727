//! One channel line: `- need: the staging password 🙏`, or `! ↩️ retract: ✗ "port 80" → it is 81 😬`.

use backchannel_schema::vocabulary::{Channel, LinkKind};
use backchannel_text::one_line;
use unicode_properties::UnicodeEmoji;
use unicode_segmentation::UnicodeSegmentation;

use crate::anchors::Pin;
use crate::draft::Draft;
use crate::words::{AnchorKind, Confidence, DivergenceKind, Silence};

const LONGEST_LINE: usize = 10_000;

#[derive(Debug)]
pub enum Line {
    /// Of a retraction or an amendment, `corrects_kind` is set, though no entry is named yet.
    Says(Box<Draft>),
    /// It belongs among channel lines, but holds nothing that can be recorded from it alone.
    Aside,
    /// It would be at home in a real diff.
    Foreign,
}

pub fn parse(line: &str) -> Line {
    if line.len() > LONGEST_LINE {
        return Line::Foreign;
    }
    let line = one_line(line);
    let Some((mark, rest)) = line.split_once(' ') else { return Line::Foreign };
    let (glyph, rest) = leading_emoji(rest);
    let (keyword, text) = match rest.split_once(':') {
        _ if mark == "+" => ("", rest.strip_prefix("idea:").unwrap_or(rest)),
        Some(parts) => parts,
        None => ("", rest),
    };
    let mut draft = Draft::default();
    draft.channel = match (mark, &*keyword.to_lowercase()) {
        ("-", "need") => Channel::Need,
        ("+", _) if glyph == Some('💡') => Channel::Idea,
        ("#", "pattern") => Channel::Pattern,
        ("#", "taste") => Channel::Taste,
        ("!", "dissent") => Channel::Dissent,
        ("!", "conflict") => Channel::Conflict,
        ("!", "unknown") => Channel::Unanswerable,
        ("!", "load") => Channel::Load,
        ("!", "forecast") => Channel::Confidence,
        ("!", word @ ("diverged" | "faded" | "retract" | "amend")) => {
            draft.divergence_kind = (word == "faded").then_some(DivergenceKind::Faded);
            draft.corrects_kind = LinkKind::ALL.iter().copied().find(|kind| kind.as_str().starts_with(word));
            Channel::Divergence
        }
        ("!" | "#", _) if glyph.is_some() => return Line::Aside,
        _ => return Line::Foreign,
    };
    let (text, face) = trailing_emoji(text.trim());
    // `- need: build` is as likely to be YAML, and `+ 💡 Tip` a line of a README.
    let is_prose = text.contains(' ') && !text.starts_with(['[', '{', '"', '\'', '|', '>', '$']);
    if face.is_none() && (mark == "+" || (glyph.is_none() && !is_prose)) {
        return Line::Foreign;
    }
    draft.face = face.map(Into::into);
    match read_text(&mut draft, text) {
        Some(()) if !is_placeholder(&draft.text) => Line::Says(Box::new(draft)),
        _ => Line::Aside,
    }
}

fn read_text(draft: &mut Draft, mut text: &str) -> Option<()> {
    let (glyph, rest) = leading_emoji(text);
    draft.silence =
        glyph.and_then(|glyph| "🕳🙈🤐🌊".chars().position(|known| known == glyph)).map(|at| Silence::ALL[at]);
    if draft.silence.is_some() {
        text = rest;
    }
    if draft.corrects_kind.is_some() {
        let quoted = text.trim_start_matches(['✗', '✘', '❌', '×', 'x', ' ']).strip_prefix(['"', '“'])?;
        let (claim, truth) = quoted.match_indices(['"', '”']).find_map(|(at, quote)| {
            let after = quoted[at + quote.len()..].trim_start();
            Some((&quoted[..at], ["→", "->", "=>"].iter().find_map(|arrow| after.strip_prefix(arrow))?))
        })?;
        (draft.verbatim, text) = (Some(Some(claim).filter(|claim| !is_placeholder(claim))?.to_owned()), truth);
    }
    if draft.channel == Channel::Confidence {
        draft.confidence = Some(Confidence::Predicted);
        if let Some((claim, day)) = text.strip_suffix(')').and_then(|open| open.rsplit_once("(by "))
            && let Some(day) = backchannel_schema::time::parse_date(day)
        {
            (draft.resolve_by, text) = (Some(day.to_string()), claim);
        }
    }
    draft.text = text.trim().to_owned();
    Some(())
}

/// The anchor that leads a text, as in ``⚓ src/store.rs:141 `read(key)` » unset and empty look alike``, and the rest.
pub fn anchor(text: &str) -> Option<(Pin, &str)> {
    let (head, rest) = text.strip_prefix('⚓')?.trim_start_matches('\u{fe0f}').split_once(" » ")?;
    let (target, quote) = match head.split_once('`') {
        Some((target, quote)) => (target.trim(), Some(quote.strip_suffix('`')?.to_owned())),
        None => (head.trim(), None),
    };
    let (kind, target, span) = match target.rsplit_once(':') {
        _ if target == "your message" => (AnchorKind::Prompt, None, None),
        _ if target == "my reply" => (AnchorKind::Reply, None, None),
        _ if target.starts_with('#') => (AnchorKind::Entry, Some(target), None),
        Some((path, lines)) => (AnchorKind::File, Some(path), Some(lines)),
        None => (AnchorKind::File, Some(target), None),
    };
    Some((Pin { kind: Some(kind), target: target.map(Into::into), span: span.map(Into::into), quote }, rest))
}

/// Like `…` or `<what you need>`.
fn is_placeholder(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) || (text.starts_with('<') && text.find('>') == Some(text.len() - 1))
}

fn is_emoji(grapheme: &str) -> bool {
    grapheme.len() <= 40 && grapheme.starts_with(|c: char| !c.is_ascii() && c.is_emoji_char())
}

fn leading_emoji(text: &str) -> (Option<char>, &str) {
    match text.graphemes(true).next().filter(|first| is_emoji(first)) {
        Some(first) => (first.chars().next(), text[first.len()..].trim_start()),
        None => (None, text),
    }
}

fn trailing_emoji(text: &str) -> (&str, Option<&str>) {
    match text.graphemes(true).next_back().filter(|last| is_emoji(last)) {
        Some(last) => (text[..text.len() - last.len()].trim_end(), Some(last)),
        None => (text, None),
    }
}
