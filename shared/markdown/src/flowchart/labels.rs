//! From a label's source to styled lines and tables.

use std::ops::Range;

use merman_model::text::decode_mermaid_entities_to_unicode as decoded;
use pulldown_cmark::{Alignment, Event, Tag, TagEnd};

use crate::document::parse;

// What stands in for a character while merman reads the source. Each is one byte, so offsets hold.
/// The `<` of a tag, which it would drop or rewrite.
const TAG: &str = "\x7f";
/// A backtick inside a markdown string, which it would take for the string's end.
const BACKTICK: &str = "\x01";

/// Put before a line of a markdown string, so that `1.` or `#` there is text. It ends in punctuation, beside which
/// emphasis opens as it does at the start of a line.
const GUARD: (&str, char) = ("&#8288;", '\u{2060}');

pub type Label = Vec<Block>;
pub type Line = Vec<Span>;

#[derive(Debug, PartialEq)]
pub enum Block {
    Line(Line),
    /// The first row is the header.
    Table {
        columns: Vec<Alignment>,
        rows: Vec<Vec<Line>>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub text: String,
    pub face: Face,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Face {
    pub bold: bool,
    pub italic: bool,
    pub code: bool,
    pub underline: bool,
    pub struck: bool,
}

/// Markup that shows as typed, and what to do about it.
pub(super) struct Problem {
    pub markup: String,
    pub advice: &'static str,
}

/// `source` as merman is to see it.
pub(super) fn hide(source: &str) -> String {
    let in_quotes = |piece: &str| match piece.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        Some(inside) => format!("`{}`", inside.replace('`', BACKTICK)),
        None => piece.to_owned(),
    };
    hide_tags(source).split('"').map(in_quotes).collect::<Vec<_>>().join("\"")
}

pub(super) fn restore(text: &str) -> String {
    text.replace(TAG, "<").replace(BACKTICK, "`")
}

fn hide_tags(source: &str) -> String {
    let mut pieces = source.split('<');
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // In `A{i<n} --> B` the label ends before any `>`, so that is a comparison.
        let in_label = piece.split(['"', '\n', ']', '}', ')', '|']).next().unwrap_or_default();
        let opens_attribute = in_label.ends_with('=') && piece[in_label.len()..].starts_with('"');
        let is_named = piece.trim_start_matches('/').starts_with(|c: char| c.is_ascii_alphabetic());
        hidden.extend([if is_named && (in_label.contains('>') || opens_attribute) { TAG } else { "<" }, piece]);
    }
    hidden
}

pub(super) fn read(source: &str, is_markdown: bool, in_node: bool) -> (Label, Option<Problem>) {
    let mut reader = Reader::default();
    if is_markdown {
        reader.markdown(&restore(source), in_node);
    } else {
        reader.plain(source);
    }
    if !reader.line.is_empty() {
        reader.end_line();
    }
    (reader.blocks, reader.problem)
}

#[derive(Default)]
struct Reader {
    blocks: Label,
    line: Line,
    face: Face,
    in_cell: bool,
    problem: Option<Problem>,
}

impl Reader {
    fn text(&mut self, text: &str) {
        let text = backchannel_text::plain(&decoded(text)).replace(GUARD.1, "").replace(['\n', '\t'], " ");
        match self.line.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.face == self.face => last.text.push_str(&text),
            _ => self.line.push(Span { text, face: self.face }),
        }
    }

    fn end_line(&mut self) {
        if self.in_cell {
            self.text(" ");
        } else {
            self.blocks.push(Block::Line(std::mem::take(&mut self.line)));
        }
    }

    fn note(&mut self, markup: &str, advice: &'static str) {
        self.problem
            .get_or_insert_with(|| Problem { markup: markup.lines().next().unwrap_or(markup).to_owned(), advice });
    }

    /// `inside` is what stands between `<` and `>`.
    fn tag(&mut self, inside: &str) {
        let opens = !inside.starts_with('/');
        // `Box<B>` is a type.
        match inside.trim_matches(['/', ' ']) {
            "br" | "BR" => self.end_line(),
            "b" => self.face.bold = opens,
            "i" => self.face.italic = opens,
            "code" => self.face.code = opens,
            "u" => self.face.underline = opens,
            "s" => self.face.struck = opens,
            _ => {
                let advice = "A label renders only <br/>, <b>, <i>, <code>, <u> and <s>. Other tags show as typed.";
                self.note(&format!("<{inside}"), advice);
                self.text(&format!("<{inside}>"));
            }
        }
    }

    fn plain(&mut self, source: &str) {
        if source.contains("**") {
            self.note("**", "A plain label shows ** as typed. Write it as A[\"`**bold**`\"], or use <b>.");
        }
        for (number, line) in source.replace("\\n", "\n").lines().enumerate() {
            if number > 0 && !self.line.is_empty() {
                self.end_line();
            }
            let mut pieces = line.trim().split(TAG);
            self.text(pieces.next().unwrap_or_default());
            for piece in pieces {
                match piece.split_once('>') {
                    Some((inside, rest)) => {
                        self.tag(inside);
                        self.text(rest);
                    }
                    None => self.text(&format!("<{piece}")),
                }
            }
        }
    }

    fn markdown(&mut self, source: &str, in_node: bool) {
        let source = self.guarded(source, in_node);
        let mut typed_to = 0;
        for (event, range) in parse(&source) {
            if range.end <= typed_to {
                continue;
            }
            match event {
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                    let typed = source[range.clone()].replace(GUARD.0, "");
                    self.note(&typed, "A link in a label shows as typed. Put it in the text beside the diagram.");
                    self.text(&typed);
                    typed_to = range.end;
                }
                Event::Text(text) => self.text(&text),
                Event::Code(text) => {
                    self.face.code = true;
                    self.text(&text);
                    self.face.code = false;
                }
                Event::InlineHtml(tag) => self.tag(&tag[1..tag.len() - 1]),
                Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph) => self.end_line(),
                Event::Start(tag) => self.start(tag),
                Event::End(tag) => self.end(tag),
                _ => self.text(&source[range]),
            }
        }
    }

    /// `source` with no indentation, and with no block of markdown but paragraphs and the tables that may be drawn.
    fn guarded(&mut self, source: &str, in_node: bool) -> String {
        let flush = source.lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
        let is_table =
            |(event, range): (Event, Range<usize>)| matches!(event, Event::Start(Tag::Table(_))).then_some(range);
        let mut tables: Vec<_> = parse(&flush).filter_map(is_table).collect();
        if !in_node && let Some(table) = tables.drain(..).next() {
            self.note(&flush[table], "Only a node's label draws a table. Move it into a node.");
        }
        let (mut guarded, mut at) = (String::new(), 0);
        for line in flush.split_inclusive('\n') {
            match tables.iter().find(|table| table.contains(&at)) {
                Some(table) if table.start == at => guarded.push('\n'),
                None if line != "\n" => guarded.push_str(GUARD.0),
                _ => {}
            }
            guarded.push_str(line);
            at += line.len();
        }
        guarded
    }

    fn start(&mut self, tag: Tag) {
        match (tag, self.blocks.last_mut()) {
            (Tag::Strong, _) => self.face.bold = true,
            (Tag::Emphasis, _) => self.face.italic = true,
            (Tag::Strikethrough, _) => self.face.struck = true,
            (Tag::Table(columns), _) => self.blocks.push(Block::Table { columns, rows: Vec::new() }),
            (Tag::TableHead | Tag::TableRow, Some(Block::Table { rows, .. })) => rows.push(Vec::new()),
            (Tag::TableCell, _) => self.in_cell = true,
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match (tag, self.blocks.last_mut()) {
            (TagEnd::Strong, _) => self.face.bold = false,
            (TagEnd::Emphasis, _) => self.face.italic = false,
            (TagEnd::Strikethrough, _) => self.face.struck = false,
            (TagEnd::TableCell, Some(Block::Table { rows, .. })) => {
                rows.last_mut().into_iter().for_each(|row| row.push(std::mem::take(&mut self.line)));
                self.in_cell = false;
            }
            _ => {}
        }
    }
}
