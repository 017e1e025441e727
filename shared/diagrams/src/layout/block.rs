//! One level, laid out in one style.

use super::body::{Body, Look};
use super::channel::{self, Run};
use super::grid::{Content, Grid};
use super::plan::{LOWER, Level, UPPER, Wire};
use super::rows::{GAP, Row};
use super::{Axis, Layout, Style, flaws, order, place};
use crate::graph::Stroke;
use crate::label::Size;

pub struct Block {
    pub level: usize,
    pub axis: Axis,
    pub grid: Grid,
    pub bands: Vec<Band>,
    pub size: Size,
    /// Where wires meet the border on each side, in order.
    pub ports: [Vec<(Wire, i32)>; 2],
    /// These four count the groups inside as well.
    pub crossings: usize,
    pub flaws: usize,
    ink: usize,
    pub split: bool,
}

/// A layer and the channel after it, along the flow.
pub struct Band {
    pub start: i32,
    pub depth: i32,
    pub first_track: i32,
    pub runs: Vec<Run>,
}

impl Block {
    pub fn port(&self, side: usize, wire: Wire) -> Option<i32> {
        self.ports[side].iter().find(|port| port.0 == wire).map(|port| port.1)
    }

    pub fn cost(&self) -> usize {
        flaws::ROW * self.size.height as usize + self.flaws + self.ink
    }

    /// The layouts of the groups that are members of this level.
    pub fn insides(&self) -> impl Iterator<Item = &Self> {
        insides(&self.grid)
    }
}

fn insides(grid: &Grid) -> impl Iterator<Item = &Block> {
    let looks = grid.slots.iter().filter_map(|slot| Some(&slot.body()?.look));
    looks.filter_map(|look| if let Look::Frame(frame) = look { Some(&*frame.inside) } else { None })
}

impl Layout<'_> {
    pub(super) fn arrange(&self, index: usize, style: Style, width: i32) -> Option<Block> {
        let (level, axis) = (&self.levels[index], style.axis);
        self.job.spend(level.members.len() + level.links.len() + 1).filter(|()| width >= 0)?;
        let rows = self.rows(level, style, width)?;
        let mut bodies: Vec<Vec<Body>> = Vec::with_capacity(rows.rows.len());
        let mut room = vec![0];
        for row in &rows.rows {
            self.note_arrivals(level, row, &bodies);
            let row_bodies = self.bodies(level, row, style)?;
            let used: i32 = row_bodies.iter().map(|body| body.size.width + body.loop_breadth + GAP).sum();
            room.push(axis.pick(Some(row.room - used).filter(|&room| room >= 0), Some(0))?);
            bodies.push(row_bodies);
        }
        room.push(0);
        let spots = self.spots(level, &rows, &room, style, width)?;
        let mut grid = self.grid(level, &rows, bodies, &spots, axis);
        self.job.spend(grid.slots.len())?;
        let guide = |side: usize, wire: Wire| self.variant.guides.get(index, side, wire);
        let arrival = |side: usize, wire: Wire| self.arrivals.borrow().get(&wire).copied().filter(|_| side == UPPER);
        order::order(&mut grid, self.variant.shuffle, |side, wire| {
            guide(side, wire).map(|at| (index, at)).or_else(|| arrival(side, wire))
        });
        let breadth = place::place(&mut grid, axis.pick(Some(width), None), self.variant.manner, guide)?;
        let (bands, depth) = bands(&grid, axis.pick((width, i32::MAX), (breadth + 2, width / 2)))?;
        let breadth = bands.iter().flat_map(|band| &band.runs).map(|run| run.last + 1).fold(breadth, i32::max);

        let ports = [0, grid.layers.len() - 1].map(|layer| {
            let ports = grid.layers[layer].iter().map(|&slot| &grid.slots[slot]);
            ports
                .filter_map(
                    |slot| if let Content::Port { wire, .. } = slot.content { Some((wire, slot.at)) } else { None },
                )
                .collect()
        });
        let flaws::Tally { mut crossings, mut flaws, mut ink } =
            flaws::tally(&grid, bands.iter().map(|band| &band.runs[..]));
        ink += flaws::REVERSED_EDGE * level.reversed;
        let mut split = rows.split;
        for inside in insides(&grid) {
            (crossings, flaws, ink) = (crossings + inside.crossings, flaws + inside.flaws, ink + inside.ink);
            split |= inside.split;
        }
        let (columns, height) = axis.turn((breadth, depth));
        let size = Size { width: columns, height };
        (columns <= width).then_some(Block {
            level: index,
            axis,
            grid,
            bands,
            size,
            ports,
            crossings,
            flaws,
            ink,
            split,
        })
    }

    /// Tells the groups of a row in what order their wires left the groups above.
    fn note_arrivals(&self, level: &Level, row: &Row, above: &[Vec<Body>]) {
        let mut arrivals = self.arrivals.borrow_mut();
        for [upper, lower] in level.links.iter().map(|link| link.ends) {
            if lower.stops || !lower.member.is_some_and(|member| row.members.contains(&member)) {
                continue;
            }
            let arrival = match upper.member.map(|member| level.members[member].node) {
                None => arrivals.get(&upper.wire).copied(),
                Some(node) => above.iter().flatten().find(|body| body.node == node).and_then(|body| match &body.look {
                    Look::Frame(frame) => Some((node, frame.inside.port(LOWER, upper.wire)?)),
                    _ => None,
                }),
            };
            match arrival {
                Some(arrival) => arrivals.insert(lower.wire, arrival),
                None => arrivals.remove(&lower.wire),
            };
        }
    }
}

/// Whether a dotted or thick line starts here, and might reach its end without a plain stretch to show its stroke.
fn hides_stroke(grid: &Grid, run: &Run, tracks: i32) -> bool {
    let pins = |end: usize| run.pins[end].iter().map(|&pin| &grid.pins[pin]);
    let starts = pins(UPPER).filter(|pin| pin.stops && pin.flank.is_none());
    let near = |at: i32| pins(LOWER).any(|pin| (pin.at - at).abs() < 6) || run.pins[LOWER].is_empty();
    run.stroke != Stroke::Solid && (tracks == 0 || run.track.is_some()) && starts.map(|pin| pin.at).any(near)
}

/// Routes each channel and gives it as little depth as its tracks and arrowheads need. Returns the total depth too.
fn bands(grid: &Grid, (limit, most_tracks): (i32, i32)) -> Option<(Vec<Band>, i32)> {
    let mut nets: Vec<_> = grid.nets.iter().collect();
    nets.sort_by_key(|net| net.layer);
    let mut nets = nets.into_iter().peekable();
    let mut bands = Vec::with_capacity(grid.layers.len());
    let mut start = 0;
    for (layer, slots) in grid.layers.iter().enumerate() {
        let depth = slots.iter().map(|&slot| grid.slots[slot].depth).max().unwrap_or(0);
        let runs =
            channel::route(grid, std::iter::from_fn(|| nets.next_if(|net| net.layer == layer)), limit, most_tracks)?;
        let tracks = runs.iter().filter_map(|run| run.track).max().map_or(0, |track| track + 1);
        let pins = |end: usize| runs.iter().flat_map(move |run| &run.pins[end]).map(|&pin| &grid.pins[pin]);
        let [lead, tail] = [UPPER, LOWER].map(|end| {
            let at_edge = |slot: usize| end == LOWER || grid.slots[slot].depth == depth;
            i32::from(pins(end).any(|pin| pin.head.is_some() && pin.flank.is_none() && at_edge(pin.slot)))
        });
        let solid = |end: usize| pins(end).any(|pin| grid.slots[pin.slot].is_solid());
        let is_label = |pin: &super::grid::Pin| matches!(grid.slots[pin.slot].content, Content::Label { .. });
        let at_border = layer == 0 || layer + 2 >= grid.layers.len();
        let (before, channel) = if grid.axis == Axis::Down {
            let shown = i32::from(runs.iter().any(|run| hides_stroke(grid, run, tracks)));
            let ends_on_border = pins(UPPER)
                .chain(pins(LOWER))
                .any(|pin| is_label(pin) || matches!(grid.slots[pin.slot].content, Content::Port { stops: true, .. }));
            (lead, (lead + tracks + shown + tail).max(i32::from(!at_border || ends_on_border)))
        } else {
            let least = if at_border {
                0
            } else if runs.is_empty() || (solid(UPPER) && solid(LOWER)) {
                3
            } else {
                1
            };
            (lead + 1, if runs.is_empty() { least } else { (lead + 1 + 2 * tracks + tail).max(least) })
        };
        bands.push(Band { start, depth, first_track: start + depth + before, runs });
        start += depth + channel;
    }
    Some((bands, start))
}
