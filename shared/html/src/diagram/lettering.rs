//! Labels, wrapped and measured without a browser.
//!
//! The style sheet sets them in Arial, Helvetica or Liberation Sans. Every system has one, and they share their widths.

use backchannel_markdown::flowchart::{Block, Edge, Face, Label, Line, Node, Shape, Span};
use pulldown_cmark::Alignment;

use super::geometry::{Frame, Point, point};

/// The widths of ASCII from the space on, in hundredths of the font's size.
const WIDTHS: [u8; 95] = [
    28, 28, 35, 56, 56, 89, 67, 19, 33, 33, 39, 58, 28, 33, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56, 56, 56, 28, 28, 58,
    58, 58, 56, 102, 67, 67, 72, 72, 67, 61, 78, 72, 28, 50, 67, 56, 83, 72, 78, 67, 78, 72, 67, 61, 72, 67, 94, 67,
    67, 61, 28, 28, 28, 47, 56, 33, 56, 56, 50, 56, 56, 28, 56, 56, 22, 22, 50, 22, 83, 56, 56, 56, 56, 33, 50, 28, 56,
    50, 72, 50, 50, 50, 33, 26, 33, 58,
];
const CELL_PADDING: Point = point(8.0, 3.0);

/// Positions are from its top left corner.
#[derive(Default)]
pub(super) struct Lettering {
    pub size: Point,
    pub font_size: f64,
    /// The middle of each line of text.
    pub lines: Vec<(Point, Line)>,
    /// The cells of its tables.
    pub cells: Vec<Frame>,
}

impl Lettering {
    pub fn of_node(node: &Node) -> Self {
        let face = Face { bold: node.style.bold, italic: node.style.italic, ..Face::default() };
        match node.shape {
            Shape::Group(_) => Self::new(&node.label, Face { bold: true, ..face }, 12.5, 320.0),
            // These grow in both directions with the length of a line.
            Shape::Diamond | Shape::Circle | Shape::DoubleCircle => Self::new(&node.label, face, 14.0, 130.0),
            _ => Self::new(&node.label, face, 14.0, 200.0),
        }
    }

    pub fn of_edge(edge: &Edge) -> Self {
        Self::new(
            &edge.label,
            Face { bold: edge.style.bold, italic: edge.style.italic, ..Face::default() },
            12.5,
            170.0,
        )
    }

    pub fn heading(title: &Label) -> Self {
        Self::new(title, Face { bold: true, ..Face::default() }, 15.0, 480.0)
    }

    fn new(label: &Label, face: Face, font_size: f64, widest: f64) -> Self {
        // Until the width is known, `x` is from the middle.
        let mut lettering = Self { font_size, ..Self::default() };
        for block in label {
            match block {
                Block::Line(line) => {
                    for line in lettering.wrap(&with_face(line, face), widest) {
                        let middle = lettering.take_room(point(lettering.width(&line), lettering.leading()));
                        lettering.lines.push((point(0.0, middle), line));
                    }
                }
                Block::Table { columns, rows } => lettering.table(columns, rows, face),
            }
        }
        let shift = point(lettering.size.x / 2.0, 0.0);
        lettering.lines.iter_mut().for_each(|(at, _)| *at = *at + shift);
        lettering.cells.iter_mut().for_each(|cell| cell.centre = cell.centre + shift);
        lettering
    }

    fn leading(&self) -> f64 {
        (self.font_size * 1.3).round()
    }

    /// Adds a row of this size, and returns the height of its middle.
    fn take_room(&mut self, row: Point) -> f64 {
        self.size = point(self.size.x.max(row.x), self.size.y + row.y);
        self.size.y - row.y / 2.0
    }

    fn width(&self, line: &[Span]) -> f64 {
        let of_char = |c: char, face: Face| match WIDTHS.get((c as usize).wrapping_sub(32)) {
            Some(_) if face.code => 0.56,
            Some(&width) => f64::from(width) / 100.0 * if face.bold { 1.08 } else { 1.0 },
            None => match (c, backchannel_text::width(c.encode_utf8(&mut [0; 4]))) {
                (_, 0) => 0.0,
                (..'\u{2000}', _) => 0.62,
                ('\u{2e80}'..'\u{1f000}', _) | (_, 1) => 1.0,
                _ => 1.25,
            },
        };
        line.iter().flat_map(|span| span.text.chars().map(|c| of_char(c, span.face))).sum::<f64>() * self.font_size
    }

    /// Breaks after spaces, and between the characters of scripts that have none. A longer word stays whole.
    fn wrap(&self, line: &[Span], widest: f64) -> Vec<Line> {
        let breaks = |c: char| c == ' ' || ('\u{3000}'..'\u{a000}').contains(&c);
        let mut words = vec![Line::new()];
        for span in line {
            for text in span.text.split_inclusive(breaks) {
                words
                    .last_mut()
                    .into_iter()
                    .for_each(|word| word.push(Span { text: text.to_owned(), face: span.face }));
                words.extend(text.ends_with(breaks).then(Line::new));
            }
        }
        let (mut lines, mut current, mut used) = (Vec::new(), Line::new(), 0.0);
        for word in words {
            let width = self.width(&word);
            if used > 0.0 && width > 0.0 && used + width > widest {
                lines.push(std::mem::take(&mut current));
                used = 0.0;
            }
            used += width;
            for piece in word {
                match current.last_mut() {
                    Some(last) if last.face == piece.face => last.text.push_str(&piece.text),
                    _ => current.push(piece),
                }
            }
        }
        lines.push(current);
        lines
            .iter_mut()
            .filter_map(|line| line.last_mut())
            .for_each(|last| last.text.truncate(last.text.trim_end().len()));
        lines
    }

    fn table(&mut self, columns: &[Alignment], rows: &[Vec<Line>], face: Face) {
        let styled = |(number, row): (usize, &Vec<Line>)| {
            row.iter().map(|cell| with_face(cell, Face { bold: face.bold || number == 0, ..face })).collect()
        };
        let rows: Vec<Vec<Line>> = rows.iter().enumerate().map(styled).collect();
        let widest = |column| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell: &Line| self.width(cell)).fold(0.0, f64::max)
        };
        let widths: Vec<f64> = (0..columns.len()).map(|column| widest(column) + 2.0 * CELL_PADDING.x).collect();
        let row_size = point(widths.iter().sum(), self.leading() + 2.0 * CELL_PADDING.y);
        self.take_room(point(0.0, 4.0));
        for row in rows {
            let (mut left, middle) = (-row_size.x / 2.0, self.take_room(row_size));
            for ((cell, &width), alignment) in row.into_iter().zip(&widths).zip(columns) {
                let frame = Frame { centre: point(left + width / 2.0, middle), size: point(width, row_size.y) };
                let slack = (width - self.width(&cell)) / 2.0 - CELL_PADDING.x;
                let shift = match alignment {
                    Alignment::Center => 0.0,
                    Alignment::Right => slack,
                    Alignment::Left | Alignment::None => -slack,
                };
                self.lines.push((frame.centre + point(shift, 0.0), cell));
                self.cells.push(frame);
                left += width;
            }
        }
        self.take_room(point(0.0, 4.0));
    }
}

fn with_face(line: &[Span], Face { bold, italic, .. }: Face) -> Line {
    let styled = |Span { text, face }: &Span| Span {
        text: text.clone(),
        face: Face { bold: bold || face.bold, italic: italic || face.italic, ..*face },
    };
    line.iter().map(styled).collect()
}
