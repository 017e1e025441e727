//! The steps of a sequence, one under another.

use super::columns::{self, Columns};
use super::{Placement, Sequence, Step, Team};
use crate::canvas::{self, Canvas};
use crate::graph::{Edge, Stroke};
use crate::label::{self, Label, Size, Wrap};
use crate::{Error, limits};

/// The width at which a label that spans lifelines wraps.
const SPANNING: i32 = 48;

pub fn draw(sequence: &Sequence, width: i32) -> Result<Vec<String>, Error> {
    let too_wide = || Error::Illegible {
        reason: format!("{} actors and their blocks do not fit in {width} columns", sequence.actors.len()),
        fallbacks: limits::SEQUENCE_FALLBACKS,
    };
    let label = |(depth, step): (i32, &Step)| match step {
        Step::Message(Edge { label: text, .. }) => Label::new(text, width - 4 * depth),
        Step::Note(_, text) | Step::Open(text) | Step::Divide(text) => Label::new(text, width - 4 * depth - 4),
        _ => Label::new("", width),
    };
    if sequence.nested_steps().any(|(depth, _)| width - 4 * depth < 8) {
        return Err(too_wide());
    }
    let labels: Vec<Label> = sequence.nested_steps().map(label).collect();
    let mut columns = columns::columns(sequence, &labels, width).ok_or_else(too_wide)?;
    for ((depth, step), label) in sequence.nested_steps().zip(&labels) {
        let padding = if matches!(step, Step::Message(_)) { 0 } else { 4 };
        let least = label.size(Wrap::strict(1)).width + padding + 2 * columns.margin(depth);
        columns.width = columns.width.max(least.min(width));
    }
    let mut painter = Painter {
        canvas: Canvas::new(columns.width),
        columns: &columns,
        lives: (0..sequence.actors.len()).map(|actor| Life::at_first(sequence, actor)).collect(),
        row: 0,
        depth: 0,
    };
    let unbracketed = painter.teams(&sequence.teams);
    painter.headers(sequence);
    for ((depth, step), label) in sequence.nested_steps().zip(&labels) {
        painter.depth = depth;
        painter.step(step, label);
    }
    painter.depth = 0;
    painter.advance(1);

    let mut legend = Vec::new();
    for (header, actor) in columns.headers.iter().zip(&sequence.actors) {
        legend.extend(header.key.iter().flat_map(|key| label::legend_entry(&format!("{key} ="), &actor.label, width)));
    }
    for team in unbracketed {
        let members: Vec<_> =
            sequence.actors[team.first..=team.last].iter().map(|actor| actor.label.replace('\n', " ")).collect();
        legend.extend(label::hanging("", "", &format!("{}: {}", team.name, members.join(", ")), width));
    }
    let mut lines = painter.canvas.into_lines();
    lines.extend((!legend.is_empty()).then(String::new));
    lines.append(&mut legend);
    Ok(lines)
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Unborn,
    /// With this many activations.
    Alive(u32),
    Destroyed,
}

impl Life {
    fn at_first(sequence: &Sequence, actor: usize) -> Self {
        if sequence.steps.contains(&Step::Create(actor)) { Self::Unborn } else { Self::Alive(0) }
    }
}

struct Painter<'a> {
    canvas: Canvas,
    columns: &'a Columns,
    lives: Vec<Life>,
    /// The first row not yet drawn.
    row: i32,
    depth: i32,
}

impl Painter<'_> {
    /// Draws the lifelines and the sides of open blocks for some more rows, and returns the first of them.
    fn advance(&mut self, rows: i32) -> i32 {
        let (top, bottom) = (self.row, self.row + rows - 1);
        for (&x, life) in self.columns.lifelines.iter().zip(&self.lives).filter(|_| rows > 0) {
            let glyph = match life {
                Life::Unborn => '┆',
                Life::Alive(0) => '│',
                Life::Alive(_) => '┃',
                Life::Destroyed => ' ',
            };
            self.canvas.fill((x, top), (x, bottom), glyph);
        }
        for inset in (0..self.depth).map(|depth| depth * self.columns.inset).filter(|_| rows > 0) {
            for x in [inset, self.columns.width - 1 - inset] {
                self.canvas.fill((x, top), (x, bottom), '║');
            }
        }
        self.row += rows;
        top
    }

    /// The first and last column inside the open blocks.
    fn bounds(&self) -> (i32, i32) {
        let margin = self.columns.margin(self.depth);
        (margin, self.columns.width - 1 - margin)
    }

    /// Brackets each team over its headers, and returns those whose names do not fit there.
    fn teams<'t>(&mut self, teams: &'t [Team]) -> Vec<&'t Team> {
        let Columns { lifelines, headers, .. } = self.columns;
        let mut unbracketed = Vec::new();
        for team in teams {
            let midway = |left: usize| Some((lifelines.get(left)? + lifelines.get(left.checked_add(1)?)?) / 2);
            let first = lifelines[team.first] - (headers[team.first].size.width - 1) / 2;
            let last = lifelines[team.last] + headers[team.last].size.width / 2;
            let shares = |other: usize| headers.get(other).is_some() && headers.iter().any(|header| header.low);
            let before = team.first.wrapping_sub(1);
            let first = midway(before).filter(|_| shares(before)).map_or(first, |midway| first.max(midway + 1));
            let last = midway(team.last).filter(|_| shares(team.last + 1)).map_or(last, |midway| last.min(midway));
            let name = backchannel_text::one_line(&team.name);
            let width = label::columns(&name);
            if width + 4 > last - first + 1 {
                unbracketed.push(team);
                continue;
            }
            self.canvas.fill((first, 0), (last, 0), '═');
            self.canvas.put((first, 0), '╔');
            self.canvas.put((last, 0), '╗');
            if width > 0 {
                self.canvas.spaced_text(((first + last + 1 - width) / 2, 0), (&name, width));
            }
            self.row = 1;
        }
        unbracketed
    }

    fn headers(&mut self, sequence: &Sequence) {
        let Columns { lifelines, headers, .. } = self.columns;
        let [high, low] = [false, true].map(|low| {
            headers.iter().filter(|header| header.low == low).map(|header| header.size.height).max().unwrap_or(0)
        });
        for ((header, &x), actor) in headers.iter().zip(lifelines).zip(&sequence.actors) {
            let (top, height) = if header.low { (self.row + high, low) } else { (self.row, high) };
            let outline = if actor.is_person { canvas::ROUND } else { canvas::SQUARE };
            let corner = (x - (header.size.width - 1) / 2, top);
            self.canvas.boxed(corner, Size { height, ..header.size }, outline, &header.label.lines(header.wrap));
            self.canvas.fill((x, top + height - 1), (x, self.row + high + low - 1), '│');
            self.canvas.put((x, top + height - 1), '┬');
        }
        self.row += high + low;
    }

    fn step(&mut self, step: &Step, label: &Label) {
        match *step {
            Step::Message(ref edge) if edge.from == edge.to => self.message_to_self(edge, label),
            Step::Message(ref edge) => self.message(edge, label),
            Step::Note(placement, _) => self.note(placement, label),
            Step::Open(_) => self.rule(['╔', '═', '╪', '╗'], label),
            Step::Divide(_) => self.rule(['╠', '═', '╪', '╣'], label),
            Step::Close => self.rule(['╚', '═', '╪', '╝'], label),
            Step::Activate(actor) | Step::Deactivate(actor) => {
                if let Life::Alive(count) = &mut self.lives[actor] {
                    *count = count.saturating_add_signed(if *step == Step::Activate(actor) { 1 } else { -1 });
                }
            }
            Step::Create(actor) => self.lives[actor] = Life::Alive(0),
            Step::Destroy(actor) => {
                let row = self.advance(1);
                self.canvas.put((self.columns.lifelines[actor], row), '╳');
                self.lives[actor] = Life::Destroyed;
            }
        }
    }

    /// A label over the columns `first..=last` if it reads well there, and else across the lifelines beside them.
    fn caption(&mut self, label: &Label, first: i32, last: i32) {
        let (left, right) = self.bounds();
        let (room, page) = (last - first + 1, right - left + 1);
        let mut wrap = Wrap::loose(room.max(1));
        let size = label.size(wrap);
        let natural = label.natural();
        let too_tall = size.height > natural.height + i32::from(room >= 10) + i32::from(room >= 24);
        // A break that only sets a number or a short word apart is not worth its row.
        let idle_break = natural.width > room && natural.width - size.width <= 4;
        if size.width > room || too_tall || idle_break {
            wrap = Wrap::strict(room.max(SPANNING).min(page));
        }
        let size = label.size(wrap);
        let x = if size.width <= room {
            first + (room - size.width) / 2
        } else {
            first.min(right + 1 - size.width).max(left)
        };
        let top = self.advance(size.height);
        for (y, line) in (top..).zip(label.lines(wrap)) {
            self.canvas.spaced_text((x, y), line);
        }
    }

    fn message(&mut self, edge: &Edge, label: &Label) {
        let [from, to] = [edge.from, edge.to].map(|actor| self.columns.lifelines[actor]);
        self.caption(label, from.min(to) + 2, from.max(to) - 2);
        let (y, step) = (self.advance(1), (to - from).signum());
        self.canvas.fill((from + step, y), (to - step, y), level_glyph(edge.stroke));
        for (actor, head, step) in [(edge.from, edge.tail, -step), (edge.to, edge.head, step)] {
            self.tip(actor, y, step, head);
        }
    }

    /// Ends a line that comes to a lifeline going the way of `step`.
    fn tip(&mut self, actor: usize, y: i32, step: i32, head: Option<crate::graph::Head>) {
        let x = self.columns.lifelines[actor];
        let active = matches!(self.lives[actor], Life::Alive(1..));
        match head {
            Some(head) => self.canvas.put((x - step, y), canvas::head_glyph(head, (step, 0))),
            None => self.canvas.put((x, y), [['├', '┠'], ['┤', '┨']][usize::from(step > 0)][usize::from(active)]),
        }
    }

    fn message_to_self(&mut self, edge: &Edge, label: &Label) {
        let x = self.columns.lifelines[edge.from];
        let room = self.bounds().1 - (x + 4) + 1;
        let wrap = Wrap::loose(room.clamp(1, SPANNING));
        let size = label.size(wrap);
        let beside = size.width <= room && (room >= 20 || size.height <= 2);
        let lines = if beside { label.lines(wrap) } else { Vec::new() };
        if !beside {
            self.caption(label, x + 2, x + 2);
        }
        let top = self.advance((lines.len() as i32).max(2));
        let bottom = self.row - 1;
        self.canvas.fill((x + 2, top), (x + 2, bottom), if edge.stroke == Stroke::Dotted { '┆' } else { '│' });
        for (y, corner, head) in [(top, '╮', edge.tail), (bottom, '╯', edge.head)] {
            self.canvas.put((x + 1, y), level_glyph(edge.stroke));
            self.canvas.put((x + 2, y), corner);
            self.tip(edge.from, y, -1, head);
        }
        for (y, line) in (top..).zip(lines) {
            self.canvas.spaced_text((x + 4, y), line);
        }
    }

    /// A note is joined to the lifelines that it is about, since it may have to cover others.
    fn note(&mut self, placement: Placement, label: &Label) {
        let (left, right) = self.bounds();
        let lifelines = &self.columns.lifelines;
        let page = right - left + 1;
        let sized = |room: i32| {
            let wrap = Wrap::strict((room - 4).max(1));
            let text = label.size(wrap);
            (wrap, Size { width: text.width + 4, height: text.height.max(1) + 2 })
        };
        let (first, last, side) = match placement {
            Placement::Over(first, last) => (first, last, 0),
            Placement::LeftOf(actor) => (actor, actor, -1),
            Placement::RightOf(actor) => (actor, actor, 1),
        };
        let (from, to) = (lifelines[first], lifelines[last]);
        let room = (if side < 0 { from - 1 - left } else { right - from - 1 }).min(SPANNING + 4);
        let (wrap, size) = sized(room);
        if side != 0 && size.width <= room && (room >= 22 || size.height <= label.natural().height + 3) {
            let top = self.advance(size.height);
            let x = if side < 0 { from - 1 - size.width } else { from + 2 };
            self.canvas.boxed((x, top), size, canvas::DASHED, &label.lines(wrap));
            self.canvas.put((from + side, top + 1), '╌');
            return;
        }
        let (wrap, mut size) = sized((to - from + 5).max(SPANNING + 4).min(page));
        size.width = size.width.max(to - from + 5).min(page);
        let x = ((from + to) / 2 - (size.width - 1) / 2).min(right + 1 - size.width).max(left);
        let top = self.advance(size.height);
        self.canvas.fill((x, top), (x + size.width - 1, self.row - 1), ' ');
        self.canvas.boxed((x, top), size, canvas::DASHED, &label.lines(wrap));
        for &x in &self.columns.lifelines[first..=last] {
            self.canvas.put((x, top), '┴');
            self.canvas.put((x, self.row - 1), '┬');
        }
    }

    /// A line of a block's frame, from its left end, its body, its crossing of a lifeline and its right end.
    fn rule(&mut self, [start, body, crossing, end]: [char; 4], label: &Label) {
        let left = (self.depth - 1) * self.columns.inset;
        let right = self.columns.width - 1 - left;
        let lines = label.lines(Wrap::strict((right - left - 5).max(1)));
        let top = self.advance((lines.len() as i32).max(1));
        self.canvas.fill((left, top), (right, top), body);
        self.canvas.put((left, top), start);
        self.canvas.put((right, top), end);
        for (&x, _) in self.columns.lifelines.iter().zip(&self.lives).filter(|(_, life)| **life != Life::Destroyed) {
            self.canvas.put((x, top), crossing);
        }
        for (y, line) in (top..).zip(lines) {
            self.canvas.spaced_text((left + 3, y), line);
        }
    }
}

fn level_glyph(stroke: Stroke) -> char {
    if stroke == Stroke::Dotted { '┄' } else { '─' }
}
