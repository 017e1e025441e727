//! A level cut into layers, in which every node, label and passing line has a slot, and every line joins
//! neighbouring layers.

use std::collections::HashMap;

use super::body::{Body, Look};
use super::labels::Spots;
use super::plan::{End, LOWER, Level, UPPER, Wire};
use super::rows::{GAP, Rows};
use super::{Axis, Layout};
use crate::graph::{Head, Shape, Stroke};

#[derive(Clone)]
pub enum Content {
    Node(Body),
    Label {
        edge: usize,
        squeeze: usize,
    },
    Line,
    /// Where a line meets the border of the level's own group.
    Port {
        wire: Wire,
        stops: bool,
    },
}

#[derive(Clone)]
pub struct Slot {
    pub content: Content,
    pub layer: usize,
    pub breadth: i32,
    pub depth: i32,
    /// Its position along the layer, once placed.
    pub at: i32,
    /// The pins on each side.
    pub pins: [Vec<usize>; 2],
}

impl Slot {
    pub fn body(&self) -> Option<&Body> {
        if let Content::Node(body) = &self.content { Some(body) } else { None }
    }

    /// Whether a line ends on it, and does not just pass.
    pub fn is_solid(&self) -> bool {
        matches!(self.content, Content::Node(_) | Content::Port { stops: true, .. })
    }
}

/// Where a line meets a slot.
#[derive(Clone)]
pub struct Pin {
    pub slot: usize,
    pub wire: Wire,
    /// Its distance from the start of the slot, unless it is free to slide along a box.
    pub offset: Option<i32>,
    /// The edge ends here.
    pub stops: bool,
    pub head: Option<Head>,
    pub stroke: Stroke,
    pub at: i32,
    /// If the line leaves by the flank of its box, how deep into the box that is.
    pub flank: Option<i32>,
    /// The pins that it is joined to, in the next layer.
    pub joined: Vec<usize>,
}

/// The lines from one pin to one or more in a neighbouring layer.
#[derive(Clone)]
pub struct Net {
    /// The upper of the two layers.
    pub layer: usize,
    pub hub: usize,
    pub hub_end: usize,
    pub leaves: Vec<Leaf>,
}

#[derive(Clone, Copy)]
pub struct Leaf {
    pub pin: usize,
    /// Its link joins neighbouring rows.
    pub short: bool,
    pub back: bool,
    /// Another short link joins the same two members.
    pub twin: bool,
}

#[derive(Clone)]
pub struct Grid {
    pub axis: Axis,
    /// The first and last are the borders, and hold only ports.
    pub layers: Vec<Vec<usize>>,
    pub slots: Vec<Slot>,
    pub pins: Vec<Pin>,
    pub nets: Vec<Net>,
    /// The columns that boxes have grown to meet their lines.
    pub stretched: usize,
}

impl Grid {
    /// The space between two slots side by side.
    pub fn gap(&self, a: usize, b: usize) -> i32 {
        let thin = |slot: usize| matches!(self.slots[slot].content, Content::Line | Content::Port { .. });
        let label = |slot: usize| matches!(self.slots[slot].content, Content::Label { .. });
        let boxed = |slot: usize| {
            self.slots[slot].body().is_some_and(|body| matches!(body.look, Look::Boxed) && body.loops.is_empty())
        };
        match self.axis {
            Axis::Down if (thin(a) || thin(b)) && !label(a) && !label(b) => 1,
            Axis::Down => GAP,
            // A tall stack of boxes reads as a list, and needs no rows between them.
            Axis::Across if boxed(a) && boxed(b) && self.layers[self.slots[a].layer].len() > 3 => 0,
            Axis::Across => i32::from(!(thin(a) && thin(b))),
        }
    }

    /// A layer's breadth with its slots as close as they may be.
    pub fn packed(&self, layer: usize) -> i32 {
        let slots = &self.layers[layer];
        let gaps: i32 = slots.windows(2).map(|pair| self.gap(pair[0], pair[1])).sum();
        gaps + slots.iter().map(|&slot| self.slots[slot].breadth).sum::<i32>()
    }

    /// By pin, whether it is on a line that has no branches here and does not just join neighbouring rows.
    pub fn long_pins(&self) -> Vec<bool> {
        let mut long = vec![false; self.pins.len()];
        for net in &self.nets {
            if let [Leaf { pin, short: false, .. }] = net.leaves[..] {
                (long[net.hub], long[pin]) = (true, true);
            }
        }
        long
    }

    fn add_slot(&mut self, content: Content, layer: usize, (breadth, depth): (i32, i32)) -> usize {
        self.layers[layer].push(self.slots.len());
        self.slots.push(Slot { content, layer, breadth, depth, at: 0, pins: Default::default() });
        self.slots.len() - 1
    }

    fn pin(&mut self, slot: usize, side: usize, end: End, stroke: Stroke) -> usize {
        let End { wire, head, stops, .. } = end;
        if let Some(&pin) = self.slots[slot].pins[side].iter().find(|&&pin| self.pins[pin].wire == wire) {
            return pin;
        }
        let offset = match self.slots[slot].body().map(|body| &body.look) {
            Some(Look::Frame(frame)) if !stops => {
                frame.inside.port(side, wire).map(|at| at + self.axis.turn(frame.inset).0)
            }
            Some(_) => None,
            None => Some((self.slots[slot].breadth - 1) / 2),
        };
        self.slots[slot].pins[side].push(self.pins.len());
        self.pins.push(Pin { slot, wire, offset, stops, head, stroke, at: 0, flank: None, joined: Vec::new() });
        self.pins.len() - 1
    }

    fn join(&mut self, hub: usize, hub_end: usize, leaf: Leaf) {
        let layer = self.slots[self.pins[[hub, leaf.pin][hub_end]].slot].layer;
        let net =
            if self.pins[hub].joined.is_empty() { None } else { self.nets.iter_mut().rfind(|net| net.hub == hub) };
        match net {
            Some(_) if self.pins[hub].joined.contains(&leaf.pin) => return,
            Some(net) => net.leaves.push(leaf),
            None => self.nets.push(Net { layer, hub, hub_end, leaves: vec![leaf] }),
        }
        self.pins[hub].joined.push(leaf.pin);
        self.pins[leaf.pin].joined.push(hub);
    }
}

impl Layout<'_> {
    pub(super) fn grid(&self, level: &Level, rows: &Rows, bodies: Vec<Vec<Body>>, spots: &Spots, axis: Axis) -> Grid {
        let mut first_layer = vec![0];
        for tiers in &spots.room {
            first_layer.push(first_layer[first_layer.len() - 1] + tiers.len());
        }
        let layers = vec![Vec::new(); first_layer[spots.room.len()]];
        let mut grid = Grid { axis, layers, slots: Vec::new(), pins: Vec::new(), nets: Vec::new(), stretched: 0 };
        let mut slot_of = vec![0; level.members.len()];
        for (station, (row, bodies)) in (1..).zip(rows.rows.iter().zip(bodies)) {
            for (&member, body) in row.members.iter().zip(bodies) {
                let (breadth, depth) = axis.breadth_and_depth(body.size);
                let extent = (breadth + body.loop_breadth, depth);
                slot_of[member] = grid.add_slot(Content::Node(body), first_layer[station], extent);
            }
        }
        let mut lines: HashMap<(Wire, usize), usize> = HashMap::new();
        for (link, spot) in level.links.iter().zip(&spots.spots) {
            let span = rows.span(link);
            // A note gives way to the flow.
            let is_aside = self.graph.nodes[self.graph.edges[link.edge].to].shape == Shape::Note;
            let short = span[LOWER] - span[UPPER] == 1 && !is_aside;
            let members = link.ends.map(|end| end.member);
            let twin = short
                && link.ends.iter().all(|end| end.stops)
                && level
                    .links
                    .iter()
                    .any(|other| other.edge != link.edge && other.ends.map(|end| end.member) == members);
            // Walk from the hub, leaving each slot by the side that faces the far end.
            let far = 1 - link.hub;
            let (mut layer, last) = (first_layer[span[link.hub]], first_layer[span[far]]);
            let mut end_slot = |grid: &mut Grid, end: End, layer: usize| match end.member {
                Some(member) => slot_of[member],
                None => *lines.entry((end.wire, layer)).or_insert_with(|| {
                    grid.add_slot(Content::Port { wire: end.wire, stops: end.stops }, layer, (1, 0))
                }),
            };
            let (hub_slot, far_slot) =
                (end_slot(&mut grid, link.ends[link.hub], layer), end_slot(&mut grid, link.ends[far], last));
            let mut from = grid.pin(hub_slot, far, link.ends[link.hub], link.stroke);
            let mut passing = End { member: None, wire: link.trunk(), stops: false, head: None };
            loop {
                layer = if link.hub == UPPER { layer + 1 } else { layer - 1 };
                let (slot, end) = if layer == last {
                    (far_slot, link.ends[far])
                } else if let Some(spot) = spot.filter(|spot| first_layer[spot.station] + spot.tier == layer) {
                    passing.wire = Wire::Own(link.edge);
                    let size = self.job.edge_texts[link.edge].sizes[spot.squeeze];
                    let extent = axis.pick((size.width, size.height), (size.height, size.width + 2));
                    (grid.add_slot(Content::Label { edge: link.edge, squeeze: spot.squeeze }, layer, extent), passing)
                } else {
                    let line = lines.entry((passing.wire, layer));
                    (*line.or_insert_with(|| grid.add_slot(Content::Line, layer, (1, 0))), passing)
                };
                let pin = grid.pin(slot, link.hub, end, link.stroke);
                grid.join(from, link.hub, Leaf { pin, short, back: link.back, twin });
                if layer == last {
                    break;
                }
                from = grid.pin(slot, far, passing, link.stroke);
            }
        }
        grid
    }
}
