//! Reads a drawing as a person would, knowing nothing of how it was laid out: finds the boxes, and follows each line
//! from one box to another. Anything that it cannot account for is an error.

use std::collections::{BTreeSet, HashMap};

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

type Point = (i32, i32);

const UP: Point = (0, -1);
const DOWN: Point = (0, 1);
const LEFT: Point = (-1, 0);
const RIGHT: Point = (1, 0);

/// The glyphs that have an arm in each direction.
const ARMS: [(Point, &str); 4] =
    [(UP, "│┆┃╯╰┤├┴┼┛┗┫┣┻╋"), (DOWN, "│┆┃╮╭┤├┬┼┓┏┫┣┳╋"), (LEFT, "─┄━╯╮┤┴┬┼┛┓┫┻┳╋"), (RIGHT, "─┄━╰╭├┴┬┼┗┏┣┻┳╋")];
/// The glyphs by which a line leaves a border in each direction.
const SOCKETS: [(Point, &str); 4] = [(UP, "┴┸╧"), (DOWN, "┬┰╤"), (LEFT, "┤┥╢"), (RIGHT, "├┝╟")];
const HEADS: [(Point, &str); 4] = [(UP, "▲×○"), (DOWN, "▼×○"), (LEFT, "◄×○"), (RIGHT, "►×○")];
const MARKS: &str = "●◉◇█";

/// Names and labels have no white space, since wrapping may put a break anywhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// Each end's node and mark: one of ` `, `>`, `x` and `o`. They are sorted, so the marks give the direction.
    pub ends: [(String, char); 2],
    pub label: String,
    /// One of `-`, `.` and `=`.
    pub stroke: char,
}

impl Edge {
    pub fn new(from: (&str, char), to: (&str, char), label: &str, stroke: char) -> Self {
        let mut ends = [from, to].map(|(name, mark)| (squash(name), mark));
        ends.sort();
        Self { ends, label: squash(label), stroke }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Each box and frame, with the frame that it is in.
    pub nodes: Vec<(String, Option<String>)>,
    pub edges: Vec<Edge>,
}

pub fn squash(text: &str) -> String {
    text.split_whitespace().collect()
}

struct Shape {
    corner: Point,
    far: Point,
    frame: bool,
    name: String,
}

/// Where a line ends: the shape, the cell of its border, and the mark.
type Terminal = (usize, Point, char);

#[derive(Clone, Default)]
struct Path {
    /// With the first cell of each.
    labels: Vec<(Point, String)>,
    strokes: BTreeSet<char>,
    steps: usize,
}

#[derive(Default)]
struct Sheet<'a> {
    /// The second cell of a wide character is empty.
    cells: HashMap<Point, &'a str>,
    shapes: Vec<Shape>,
    borders: HashMap<Point, usize>,
    read: BTreeSet<Point>,
}

fn add(a: Point, b: Point) -> Point {
    (a.0 + b.0, a.1 + b.1)
}

fn opposite(way: Point) -> Point {
    (-way.0, -way.1)
}

fn among(table: &[(Point, &str); 4], way: Point, glyph: char) -> bool {
    table.iter().any(|&(toward, glyphs)| toward == way && glyphs.contains(glyph))
}

pub fn trace(drawing: &str) -> Result<Reading, String> {
    let (picture, legend) = drawing
        .split_once("\n\n[1] ")
        .map_or((drawing, String::new()), |(picture, rest)| (picture, format!("\n[1] {rest}")));
    let legend: HashMap<String, &str> = legend
        .split("\n[")
        .filter_map(|entry| entry.split_once("] "))
        .map(|(number, text)| (format!("[{number}]"), text))
        .collect();
    let mut sheet = Sheet::default();
    let mut order = Vec::new();
    for (y, line) in (0..).zip(picture.lines()) {
        let mut x = 0;
        for grapheme in line.graphemes(true) {
            for part in 0..grapheme.width() {
                sheet.cells.insert((x, y), if part == 0 { grapheme } else { "" });
                order.push((x, y));
                x += 1;
            }
        }
    }
    order.iter().for_each(|&at| sheet.find_shape(at));
    let lines = sheet.lines()?;
    sheet.read_titles();
    if let Some(at) = order.iter().find(|at| sheet.glyph(**at) != ' ' && !sheet.read.contains(at)) {
        return Err(format!("{:?} at {at:?} belongs to nothing", sheet.glyph(*at)));
    }
    let mut reading = Reading::default();
    for shape in &sheet.shapes {
        let holds = |outer: &&Shape| {
            outer.corner.0 < shape.corner.0
                && outer.corner.1 < shape.corner.1
                && outer.far.0 > shape.far.0
                && outer.far.1 > shape.far.1
        };
        reading.nodes.push((shape.name.clone(), sheet.shapes.iter().rfind(holds).map(|outer| outer.name.clone())));
    }
    let mut used = BTreeSet::new();
    for (from, to, path) in lines {
        let label = match &path.labels[..] {
            [] => "",
            [(at, label)] if used.insert(*at) => legend.get(label).copied().unwrap_or(label),
            labels => return Err(format!("{labels:?} must be one label, on a stretch that only its edge uses")),
        };
        let stroke = match path.strokes.into_iter().collect::<Vec<_>>()[..] {
            [] => '-',
            [stroke] => stroke,
            _ => return Err(format!("the line from {:?} changes its stroke", from.1)),
        };
        reading.edges.push(Edge::new(
            (&sheet.shapes[from.0].name, from.2),
            (&sheet.shapes[to.0].name, to.2),
            label,
            stroke,
        ));
    }
    reading.nodes.sort();
    reading.edges.sort();
    Ok(reading)
}

impl Sheet<'_> {
    fn glyph(&self, at: Point) -> char {
        self.cells.get(&at).map_or(' ', |cell| cell.chars().next().unwrap_or('\0'))
    }

    fn is_text(&self, at: Point) -> bool {
        !matches!(self.glyph(at), ' ' | '\u{2500}'..='\u{257f}' | '▲' | '▼' | '◄' | '►')
            && !self.borders.contains_key(&at)
    }

    /// The first cell from `at`, going `way`, that is none of `glyphs`.
    fn skip(&self, mut at: Point, way: Point, glyphs: &str) -> Point {
        loop {
            at = add(at, way);
            if !glyphs.contains(self.glyph(at)) {
                return at;
            }
        }
    }

    fn find_shape(&mut self, corner: Point) {
        let glyph = self.glyph(corner);
        if self.read.contains(&corner) {
            return;
        }
        let (far, frame) = if MARKS.contains(glyph) {
            ((self.skip(corner, RIGHT, "█").0 - 1, self.skip(corner, DOWN, "█").1 - 1), false)
        } else {
            let Some(corners) = ["┌┐┘└", "╭╮╯╰", "╱╲╱╲", "╔╗╝╚"].into_iter().find(|corners| corners.starts_with(glyph))
            else {
                return;
            };
            let frame = glyph == '╔';
            let [top, right, bottom, left] = if frame {
                ["", "║╟╢╫", "═╤╧╪", "║╟╢╫"]
            } else {
                ["─╌┴┸", "│╎├┝", "─╌┬┰", "│╎┤┥"]
            };
            let foot = self.skip(corner, DOWN, left);
            let far = self.skip(foot, RIGHT, bottom);
            let shoulder = self.skip(far, UP, right);
            let found: String = [corner, shoulder, far, foot].iter().map(|&at| self.glyph(at)).collect();
            if found != corners || shoulder.1 != corner.1 || (!frame && self.skip(corner, RIGHT, top) != shoulder) {
                return;
            }
            (far, frame)
        };
        let mut name = if MARKS.contains(glyph) { glyph.to_string() } else { String::new() };
        for at in (corner.1..=far.1).flat_map(|y| (corner.0..=far.0).map(move |x| (x, y))) {
            let on_border = at.0 == corner.0 || at.0 == far.0 || at.1 == corner.1 || at.1 == far.1;
            if (frame && at.1 == corner.1 && self.is_text(at)) || (!frame && !on_border) {
                name.push_str(self.cells.get(&at).map_or("", |cell| cell.trim()));
            }
            if on_border {
                self.borders.insert(at, self.shapes.len());
            }
            if on_border || !frame {
                self.read.insert(at);
            }
        }
        self.shapes.push(Shape { corner, far, frame, name });
    }

    /// A title may go on under its first line.
    fn read_titles(&mut self) {
        for index in 0..self.shapes.len() {
            let Shape { corner, frame: true, .. } = self.shapes[index] else { continue };
            let x = self.skip(corner, RIGHT, "═╤╧╪ ").0;
            for y in corner.1 + 1.. {
                if !self.is_text((x, y)) || self.read.contains(&(x, y)) {
                    break;
                }
                let words = self.words((x, y));
                self.shapes[index].name.push_str(&words);
            }
        }
    }

    fn in_words(&self, at: Point) -> bool {
        self.is_text(at) || (self.glyph(at) == ' ' && self.is_text(add(at, LEFT)) && self.is_text(add(at, RIGHT)))
    }

    /// The run of words that passes through `at`. Two spaces end it.
    fn words(&mut self, mut at: Point) -> String {
        while self.in_words(add(at, LEFT)) {
            at = add(at, LEFT);
        }
        let mut words = String::new();
        while self.in_words(at) {
            words.push_str(self.cells[&at].trim());
            self.read.insert(at);
            at = add(at, RIGHT);
        }
        words
    }

    /// The mark at `at`, if it is one that touches a border when met going `way`.
    fn head(&self, at: Point, way: Point) -> Option<Terminal> {
        let (glyph, border) = (self.glyph(at), add(at, way));
        let &shape = self.borders.get(&border).filter(|_| among(&HEADS, way, glyph))?;
        let busy = "╪╫".contains(self.glyph(border)) || among(&SOCKETS, opposite(way), self.glyph(border));
        let mark = match glyph {
            '×' => 'x',
            '○' => 'o',
            _ => '>',
        };
        (!busy).then_some((shape, border, mark))
    }

    /// Every edge drawn: its two ends, and the way between them.
    fn lines(&mut self) -> Result<Vec<(Terminal, Terminal, Path)>, String> {
        let mut starts = Vec::new();
        for (&border, &shape) in &self.borders {
            for way in [UP, DOWN, LEFT, RIGHT] {
                let (next, back) = (add(border, way), opposite(way));
                let beyond = self.glyph(add(next, way));
                // A cross or a circle points no way of its own, so its line must show which border it is at.
                let passes_by = "×○".contains(self.glyph(next))
                    && !among(&ARMS, back, beyond)
                    && among(&ARMS, (way.1, way.0), beyond)
                    && !(way.1 == 0 && "│┆┃".contains(beyond));
                let leaves_mark = among(&ARMS, back, self.glyph(next)) || among(&HEADS, way, self.glyph(next));
                if let Some(terminal) =
                    self.head(next, back).filter(|_| (beyond != ' ' || self.in_words(add(next, way))) && !passes_by)
                {
                    starts.push((terminal, next, way));
                } else if among(&SOCKETS, way, self.glyph(border))
                    || (MARKS.contains(self.glyph(border)) && leaves_mark)
                {
                    starts.push(((shape, border, ' '), border, way));
                }
            }
        }
        starts.sort_unstable();
        let mut lines = Vec::new();
        for (from, at, way) in starts {
            self.read.insert(at);
            let mut ends = Vec::new();
            self.follow(add(at, way), way, Path::default(), &mut ends)?;
            let marked = ends.iter().filter(|(end, _)| end.2 != ' ').count() + usize::from(from.2 != ' ');
            let bare = ends.len() + 1 - marked;
            if ends.len() > 1 && (marked.min(bare) != 1) {
                return Err(format!("the lines joined to {:?} have {bare} sources and {marked} targets", from.1));
            }
            let single = ends.len() == 1;
            let wanted = |(to, _): &(Terminal, Path)| if single { from < *to } else { from.2 == ' ' && to.2 != ' ' };
            lines.extend(ends.into_iter().filter(wanted).map(|(to, path)| (from, to, path)));
        }
        Ok(lines)
    }

    /// Follows a line that enters `at` going `way`, along all its branches.
    fn follow(
        &mut self,
        mut at: Point,
        mut way: Point,
        mut path: Path,
        ends: &mut Vec<(Terminal, Path)>,
    ) -> Result<(), String> {
        loop {
            let glyph = self.glyph(at);
            path.steps += 1;
            if path.steps > self.cells.len() {
                return Err(format!("the line at {at:?} goes round in a circle"));
            }
            if let Some(&shape) = self.borders.get(&at) {
                if among(&SOCKETS, opposite(way), glyph) || MARKS.contains(glyph) {
                    ends.push(((shape, at, ' '), path));
                    return Ok(());
                } else if glyph != if way.0 == 0 { '╪' } else { '╫' } {
                    return Err(format!("a line runs into the border at {at:?}"));
                }
            } else if let Some(terminal) = self.head(at, way) {
                ends.push((terminal, path));
                return Ok(());
            } else if among(&ARMS, opposite(way), glyph) {
                self.read.insert(at);
                let strokes = [('-', "│─"), ('.', "┆┄"), ('=', "┃━┛┗┫┣┻╋┓┏┳")];
                path.strokes
                    .extend(strokes.iter().filter(|(_, glyphs)| glyphs.contains(glyph)).map(|(stroke, _)| stroke));
                let mut onward: Vec<Point> = [UP, DOWN, LEFT, RIGHT]
                    .into_iter()
                    .filter(|&next| next != opposite(way) && among(&ARMS, next, glyph))
                    .collect();
                way = onward.remove(0);
                for branch in onward {
                    self.follow(add(at, branch), branch, path.clone(), ends)?;
                }
            } else if way.1 != 0 || !"│┆┃".contains(glyph) {
                let (label, past) = if way.0 == 0 { self.label_in_column(at, way) } else { self.label_in_row(at, way) }
                    .filter(|(label, _)| !label.is_empty())
                    .ok_or(format!("the line at {at:?} leads nowhere"))?;
                path.labels.push((at.min(add(past, opposite(way))), label));
                at = past;
                continue;
            }
            at = add(at, way);
        }
    }

    /// A label that interrupts an upright line, and the cell past it.
    fn label_in_column(&mut self, mut at: Point, way: Point) -> Option<(String, Point)> {
        let mut rows = Vec::new();
        while self.in_words(at) && self.head(at, way).is_none() {
            rows.push((at.1, self.words(at)));
            at = add(at, way);
        }
        rows.sort();
        Some((rows.into_iter().map(|row| row.1).collect(), at))
    }

    /// A label that interrupts a level line, with any rows of it above and below, and the cell past it.
    fn label_in_row(&mut self, start: Point, way: Point) -> Option<(String, Point)> {
        let past = (0..200)
            .map(|step| (start.0 + way.0 * step, start.1))
            .find(|&at| self.glyph(at) != ' ' && !self.is_text(at))?;
        let span = start.0.min(past.0 + 1)..=start.0.max(past.0 - 1);
        let first_word = |sheet: &Self, y: i32| span.clone().map(|x| (x, y)).find(|&at| sheet.is_text(at));
        let mut y = start.1;
        while first_word(self, y - 1).is_some() {
            y -= 1;
        }
        let mut label = String::new();
        while let Some(at) = first_word(self, y) {
            label.push_str(&self.words(at));
            y += 1;
        }
        Some((label, past))
    }
}

#[test]
fn the_tracer_tells_a_crossing_from_a_junction() {
    let drawing = |middle: char| {
        format!(
            "      ┌───┐\n      │ a │\n      └─┬─┘\n┌───┐   │    ┌───┐\n│ c ├───{middle}───►│ d │\n└───┘   ▼    └───┘\n      ┌───┐\n      │ b │\n      └───┘"
        )
    };
    let arrow = |from, to| Edge::new((from, ' '), (to, '>'), "", '-');
    assert_eq!(trace(&drawing('│')).unwrap().edges, [arrow("a", "b"), arrow("c", "d")]);
    assert!(trace(&drawing('┼')).unwrap_err().contains("2 sources and 2 targets"));
}

#[test]
fn the_tracer_rejects_drawings_that_mislead() {
    let fork = |trunk: &str, heads: &str| {
        format!("  ┌───┐\n  │ q │\n  └─┬─┘\n{trunk}\n  ╭─┴────╮\n{heads}\n┌───┐  ┌───┐\n│ x │  │ y │\n└───┘  └───┘")
    };
    assert_eq!(trace(&fork("    │", "  ▼      ▼")).unwrap().edges.len(), 2);
    assert!(trace(&fork("   low", "  ▼      ▼")).unwrap_err().contains("only its edge uses"));
    assert!(trace(&fork("    │", "  ▼      ▼\n")).unwrap_err().contains("leads nowhere"));
    assert!(trace(&fork("    │   stray", "  ▼      ▼")).unwrap_err().contains("belongs to nothing"));
}
