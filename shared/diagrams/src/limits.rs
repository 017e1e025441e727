//! What is too much to draw. Sizes are checked before any layout begins.

use std::ops::RangeInclusive;

use crate::Error;
use crate::graph::quote;
use crate::label::columns;

/// A wider page is used only up to the end of this range.
pub const WIDTHS: RangeInclusive<usize> = 12..=1000;
pub const SOURCE_BYTES: usize = 200_000;
pub const NODES: usize = 400;
/// Mermaid's own limit, so that whatever is emitted can be rendered.
pub const EDGES: usize = 500;
/// Past this many nobody can follow a line. It is the one limit that is known only after layout.
pub const CROSSINGS: usize = 150;
pub const NESTING: usize = 12;
pub const ACTORS: usize = 60;
pub const STEPS: usize = 2000;
pub const LABEL_LENGTH: usize = 2000;
pub const MATRIX_KEYS: usize = 256;

pub(crate) const GRAPH_FALLBACKS: &str = "draw it in parts, allow more width, write an adjacency list or the FSL \
    one-liner (render_timeline), or give mermaid to something that renders it (emit: mermaid)";
pub(crate) const SIZE_FALLBACKS: &str =
    "draw it in parts, or write an adjacency list or the FSL one-liner (render_timeline)";
pub(crate) const SEQUENCE_FALLBACKS: &str = "draw it in parts, allow more width, write a numbered list of the \
    messages, or give mermaid to something that renders it (emit: mermaid)";
pub(crate) const MATRIX_FALLBACKS: &str = "draw a narrower slice, list the largest cells, or chart one axis at a \
    time as labelled bars (render_rows)";

pub(crate) fn at_most(limit: usize, count: usize, things: &str, fallbacks: &'static str) -> Result<(), Error> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::Illegible { reason: format!("{count} {things} are too many; the limit is {limit}"), fallbacks })
}

pub(crate) fn check_source(source: &str) -> Result<(), Error> {
    at_most(SOURCE_BYTES, source.len(), "bytes of source", "draw it in parts, or write an adjacency list")
}

pub(crate) fn check_graph(nodes: usize, edges: usize) -> Result<(), Error> {
    at_most(EDGES, edges, "edges", SIZE_FALLBACKS)?;
    at_most(NODES, nodes, "nodes", SIZE_FALLBACKS)
}

/// `text` as it will be shown: no escapes, no blank lines, no words without width, single spaces.
pub(crate) fn checked_label(text: &str) -> Result<String, Error> {
    if backchannel_text::exceeds(text, LABEL_LENGTH) {
        return Err(Error::Invalid(format!("the label {} is over {LABEL_LENGTH} characters; shorten it", quote(text))));
    }
    let mut label = String::with_capacity(text.len());
    for line in backchannel_text::plain(text).lines() {
        let mut joint = '\n';
        for word in line.split_whitespace().filter(|word| columns(word) > 0) {
            label.extend((!label.is_empty()).then_some(joint));
            label.push_str(word);
            joint = ' ';
        }
    }
    Ok(label)
}

/// A [`checked_label`] that may not be empty.
pub(crate) fn checked_name(text: &str, what: &str) -> Result<String, Error> {
    let name = checked_label(text)?;
    if name.is_empty() {
        return Err(Error::Invalid(format!("{what} is empty; give it some visible text")));
    }
    Ok(name)
}
