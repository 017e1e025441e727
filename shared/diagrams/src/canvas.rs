//! A grid to draw on. Lines are recorded as the arms that meet in each cell, and become glyphs only at the end.

use crate::graph::{Head, Stroke};
use crate::label::Size;

/// A column and a row.
pub type Point = (i32, i32);

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
const UPRIGHT: u8 = UP | DOWN;
const LEVEL: u8 = LEFT | RIGHT;

/// The corners of a box, clockwise from the top left, then its level and upright sides.
pub type Outline = [char; 6];

pub const SQUARE: Outline = ['┌', '┐', '┘', '└', '─', '│'];
pub const ROUND: Outline = ['╭', '╮', '╯', '╰', '─', '│'];
pub const SLANTED: Outline = ['╱', '╲', '╱', '╲', '─', '│'];
pub const DASHED: Outline = ['┌', '┐', '┘', '└', '╌', '╎'];
pub const DOUBLE: Outline = ['╔', '╗', '╝', '╚', '═', '║'];

#[derive(Clone, Copy, Default)]
struct Cell {
    glyph: Option<char>,
    arms: u8,
    stroke: Stroke,
    /// A line ends here, so four arms are a junction and not a crossing.
    joined: bool,
}

impl Cell {
    fn shown(self) -> char {
        let thick = self.stroke == Stroke::Thick;
        let arms = if self.arms == UPRIGHT | LEVEL && !self.joined { UPRIGHT } else { self.arms };
        match (self.glyph, arms) {
            (glyph, 0) => glyph.unwrap_or(' '),
            (Some('─' | '╌'), UP) => ['┴', '┸'][usize::from(thick)],
            (Some('─' | '╌'), DOWN) => ['┬', '┰'][usize::from(thick)],
            (Some('│' | '╎'), LEFT) => ['┤', '┥'][usize::from(thick)],
            (Some('│' | '╎'), RIGHT) => ['├', '┝'][usize::from(thick)],
            (Some('═'), UP) => '╧',
            (Some('═'), DOWN) => '╤',
            (Some('═'), _) => '╪',
            (Some('║'), LEFT) => '╢',
            (Some('║'), RIGHT) => '╟',
            (Some('║'), _) => '╫',
            (Some(glyph), _) => glyph,
            (None, UPRIGHT) if self.stroke == Stroke::Dotted => '┆',
            (None, LEVEL) if self.stroke == Stroke::Dotted => '┄',
            (None, _) if thick => {
                [' ', '┃', '┃', '┃', '━', '┛', '┓', '┫', '━', '┗', '┏', '┣', '━', '┻', '┳', '╋'][usize::from(arms)]
            }
            (None, _) => {
                [' ', '│', '│', '│', '─', '╯', '╮', '┤', '─', '╰', '╭', '├', '─', '┴', '┬', '┼'][usize::from(arms)]
            }
        }
    }
}

struct Text {
    at: Point,
    width: i32,
    text: String,
}

/// Fixed in width; it grows downward as it is drawn on.
pub struct Canvas {
    width: i32,
    cells: Vec<Cell>,
    texts: Vec<Text>,
}

impl Canvas {
    pub fn new(width: i32) -> Self {
        Self { width: width.max(1), cells: Vec::new(), texts: Vec::new() }
    }

    fn cell(&mut self, (x, y): Point) -> &mut Cell {
        debug_assert!((0..self.width).contains(&x) && y >= 0, "({x}, {y}) is off the canvas");
        let end = ((y + 1) * self.width) as usize;
        if self.cells.len() < end {
            self.cells.resize(end, Cell::default());
        }
        &mut self.cells[(y * self.width + x) as usize]
    }

    pub fn put(&mut self, at: Point, glyph: char) {
        self.cell(at).glyph = Some(glyph);
    }

    /// Fills the rectangle that has these two corners.
    pub fn fill(&mut self, a: Point, b: Point, glyph: char) {
        for y in a.1.min(b.1)..=a.1.max(b.1) {
            for x in a.0.min(b.0)..=a.0.max(b.0) {
                self.put((x, y), glyph);
            }
        }
    }

    /// Text hides the cells under it.
    pub fn text(&mut self, at: Point, (text, width): (&str, i32)) {
        self.cell(at);
        self.texts.push(Text { at, width, text: text.to_owned() });
    }

    /// Text with a blank cell on each side, to set it into a line.
    pub fn spaced_text(&mut self, (x, y): Point, line: (&str, i32)) {
        self.fill(((x - 1).max(0), y), ((x + line.1).min(self.width - 1), y), ' ');
        self.text((x, y), line);
    }

    /// Lines from `top` down, each with its middle in the column `middle`.
    pub fn centred(&mut self, (middle, top): Point, lines: &[(&str, i32)]) {
        for (y, &line) in (top..).zip(lines) {
            self.text((middle - (line.1 - 1) / 2, y), line);
        }
    }

    pub fn outline(&mut self, (x, y): Point, size: Size, outline: Outline) {
        let corners =
            [(x, y), (x + size.width - 1, y), (x + size.width - 1, y + size.height - 1), (x, y + size.height - 1)];
        for side in 0..4 {
            self.fill(corners[side], corners[(side + 1) % 4], outline[4 + side % 2]);
        }
        for (corner, glyph) in corners.into_iter().zip(outline) {
            self.put(corner, glyph);
        }
    }

    /// An outline with `lines` in its middle. Those of a note or a list start in one column.
    pub fn boxed(&mut self, at: Point, size: Size, outline: Outline, lines: &[(&str, i32)]) {
        self.outline(at, size, outline);
        let is_item = |line: &&(&str, i32)| {
            let numbered = line.0.trim_start_matches(|c: char| c.is_ascii_digit());
            line.0.starts_with('•') || ["- ", "* ", "+ ", ". "].iter().any(|mark| numbered.starts_with(mark))
        };
        let flush = outline == DASHED || lines.iter().filter(is_item).count() > 1;
        let widest = lines.iter().map(|line| line.1).max().unwrap_or(0);
        for (y, &line) in (at.1 + (size.height - lines.len() as i32) / 2..).zip(lines) {
            self.text((at.0 + (size.width - if flush { widest } else { line.1 }) / 2, y), line);
        }
    }

    /// A straight line. It joins what it meets at its ends; elsewhere the upright line passes over the level one.
    pub fn line(&mut self, a: Point, b: Point, stroke: Stroke) {
        let (mut at, end) = (a.min(b), a.max(b));
        let (step, forward, backward) = if a.0 == b.0 { ((0, 1), DOWN, UP) } else { ((1, 0), RIGHT, LEFT) };
        let mut arm = |at: Point, arm: u8| {
            let cell = self.cell(at);
            if arm & UPRIGHT != 0 || cell.arms & UPRIGHT == 0 {
                cell.stroke = stroke;
            }
            cell.arms |= arm;
            cell.joined |= at == a || at == b;
        };
        while at < end {
            arm(at, forward);
            at = (at.0 + step.0, at.1 + step.1);
            arm(at, backward);
        }
    }

    /// A line from `from` to the border cell `border`. With a head, it stops one cell short and the head goes there.
    pub fn line_to(&mut self, from: Point, border: Point, stroke: Stroke, head: Option<Head>) {
        let Some(head) = head else { return self.line(from, border, stroke) };
        let step = ((border.0 - from.0).signum(), (border.1 - from.1).signum());
        let tip = (border.0 - step.0, border.1 - step.1);
        self.line(from, tip, stroke);
        self.put(tip, head_glyph(head, step));
    }

    /// The rows, with no spaces at their ends.
    pub fn into_lines(mut self) -> Vec<String> {
        self.texts.sort_by_key(|text| (text.at.1, text.at.0));
        let mut texts = self.texts.iter().peekable();
        let rows = (0..).zip(self.cells.chunks(self.width as usize)).map(|(y, row)| {
            let mut line = String::with_capacity(row.len() * 2);
            let mut x = 0;
            while x < self.width {
                if let Some(text) = texts.next_if(|text| (text.at.1, text.at.0) <= (y, x)) {
                    debug_assert_eq!(text.at, (x, y), "{} is overprinted", text.text);
                    line.push_str(&text.text);
                    x += text.width;
                } else {
                    line.push(row[x as usize].shown());
                    x += 1;
                }
            }
            line.truncate(line.trim_end_matches(' ').len());
            line
        });
        rows.collect()
    }
}

/// The glyph for a head that points along `step`.
pub fn head_glyph(head: Head, step: Point) -> char {
    let way = match step {
        (0, 1) => 0,
        (0, _) => 1,
        (1, _) => 2,
        _ => 3,
    };
    match head {
        Head::Arrow => ['▼', '▲', '►', '◄'][way],
        Head::Open => ['▽', '△', '▷', '◁'][way],
        Head::Cross => '×',
        Head::Circle => '○',
    }
}
