//! Choosing the part of a result to show.

use backchannel_text::{clip, collapse, one_line};

use crate::passages::word_boundary;
use crate::{Query, each_word, passages};

/// One line from `text`: the passage of a [`crate::Hit`] if it names one, else about `length` characters from where the
/// most terms are.
pub fn excerpt(text: &str, query: &Query, passage: Option<usize>, length: usize) -> String {
    let shown = |part: &str| collapse(&one_line(part));
    let dots = |cut: bool| if cut { "…" } else { "" };
    if let Some(range) = passage.and_then(|passage| passages(text).get(passage).cloned()) {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        return format!("{}{}{}", dots(!before.trim().is_empty()), shown(&text[range]), dots(!after.trim().is_empty()));
    }
    let lead = length / 4;
    let first = densest(text, query, length - lead);
    // Near the end of the text there is room to start earlier.
    let start = first.saturating_sub(lead).min(text.len().saturating_sub(length - 30.min(lead)));
    let start = if start < lead || text.len() <= length { 0 } else { word_boundary(text, start) };
    let end = text.floor_char_boundary(start + 8 * length);
    let line = shown(&text[start..end]) + dots(end < text.len());
    format!("{}{}", dots(start > 0), clip(&line, length))
}

/// Where the first of the spans of `width` bytes with the most different terms starts.
fn densest(text: &str, query: &Query, width: usize) -> usize {
    let openings: Vec<Vec<String>> = query.terms.iter().map(|term| term.openings()).collect();
    let mut found: Vec<(usize, usize)> = Vec::new();
    each_word(text, |word, at| {
        let opens = |term: &usize| openings[*term].iter().any(|opening| word.starts_with(opening));
        let term = (0..openings.len()).filter(opens).find(|&term| query.terms[term].fit(word).is_some());
        found.extend(term.map(|term| (at, term)));
    });
    let variety = |from: &usize| {
        let within = found[*from..].iter().take_while(|(at, _)| *at < found[*from].0 + width);
        within.fold(0u64, |terms, (_, term)| terms | 1 << term).count_ones()
    };
    (0..found.len()).rev().max_by_key(variety).map_or(0, |from| found[from].0)
}
