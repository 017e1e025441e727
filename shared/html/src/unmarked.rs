//! Markdown as one line of plain words, for lists where it cannot be rendered. The result is text, and not HTML.

use std::ops::Range;

use backchannel_markdown::flowchart::{Block, Flowchart, Line};
use backchannel_markdown::{Document, Fence, Treatment};
use backchannel_text::{collapse, one_line, plain};
use pulldown_cmark::{Event, Tag, TagEnd};

use crate::raw::{self, Piece};

/// What parts the cells of a table, the items of a list, and a heading from its text.
const DOT: &str = " · ";

/// An excerpt may start with a heading that stands elsewhere in its source.
const LONGEST_HEADING: usize = 20;

/// What a reader would see of `source`.
pub fn unmarked(source: &str) -> String {
    let source = plain(source);
    within(&source, 0..source.len())
}

/// The same of an `excerpt`, which may be on one line with `…` at its cuts. Only the whole `source` can tell that it
/// starts inside a link, a table or a fence. One that is not from there is read alone.
pub fn unmarked_excerpt(source: &str, excerpt: &str) -> String {
    let source = plain(source);
    let Some(range) = locate(&source, &one_line(excerpt.trim_matches('…'))) else { return unmarked(excerpt) };
    let [before, after] = [excerpt.starts_with('…'), excerpt.ends_with('…')].map(|cut| if cut { "…" } else { "" });
    format!("{before}{}{after}", within(&source, range).trim_matches('…'))
}

/// Where `line` is in `source`, whose white space may differ.
fn locate(source: &str, line: &str) -> Option<Range<usize>> {
    let flat = collapse(source);
    let endings = std::iter::successors(Some(line), |line| Some(line.split_once(' ')?.1));
    let (at, found) = endings.take(LONGEST_HEADING).find_map(|ending| Some((flat.find(ending)?, ending)))?;
    let count = |text: &str| text.chars().filter(|c| *c != ' ').count();
    let visible = source.char_indices().filter(|(_, c)| !c.is_whitespace());
    let mut inside = visible.skip(count(&flat[..at])).take(count(found)).peekable();
    Some(inside.peek()?.0..inside.last().map(|(at, c)| at + c.len_utf8())?)
}

#[derive(Default)]
struct Words {
    text: String,
    /// What comes before the next word, if there is one.
    gap: &'static str,
}

impl Words {
    fn push(&mut self, more: &str) {
        if more.trim().is_empty() {
            return self.part(if more.is_empty() { "" } else { " " });
        }
        let gap = std::mem::take(&mut self.gap);
        self.text.extend([if self.text.is_empty() { "" } else { gap }, more]);
    }

    fn part(&mut self, gap: &'static str) {
        self.gap = std::cmp::max_by_key(self.gap, gap, |gap| gap.len());
    }

    fn push_labels(&mut self, chart: &Flowchart) {
        for label in chart.nodes.iter().map(|node| &node.label).chain(chart.edges.iter().map(|edge| &edge.label)) {
            let lines = label.iter().flat_map(|block| -> Vec<&Line> {
                match block {
                    Block::Line(line) => vec![line],
                    Block::Table { rows, .. } => rows.iter().flatten().collect(),
                }
            });
            for line in lines {
                line.iter().for_each(|span| self.push(&span.text));
                self.part(" ");
            }
            self.part(DOT);
        }
    }
}

fn within(source: &str, wanted: Range<usize>) -> String {
    let (document, mut words, mut drawn_to) = (Document::parse(source), Words::default(), 0);
    for (index, (event, range)) in document.events().iter().enumerate() {
        let (start, end) = (range.start.max(wanted.start), range.end.min(wanted.end));
        if start >= end || range.start < drawn_to {
            continue;
        }
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let fence = Fence::read(source, range, kind, &document.events()[index + 1..]);
                words.part(" ");
                if fence.treatment == Treatment::Diagram
                    && let Some(chart) = Flowchart::parse(&fence.code)
                {
                    words.push_labels(&chart);
                    drawn_to = range.end;
                }
            }
            Event::Start(Tag::Item | Tag::Heading { .. }) => words.part(DOT),
            Event::Text(text) if **text == source[range.clone()] => words.push(&source[start..end]),
            Event::Text(text) | Event::Code(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                words.push(text);
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                for piece in raw::pieces(html) {
                    match piece {
                        Piece::Text(text) => words.push(&htmlize::unescape(text)),
                        Piece::Tag(tag) if raw::is_block(tag.element) || tag.element == "br" => words.part(" "),
                        Piece::Tag(_) => {}
                    }
                }
            }
            Event::End(TagEnd::TableCell | TagEnd::Item | TagEnd::Heading(_)) => words.part(DOT),
            Event::End(TagEnd::Paragraph | TagEnd::CodeBlock) | Event::SoftBreak | Event::HardBreak => words.part(" "),
            _ => {}
        }
    }
    one_line(&words.text)
}
