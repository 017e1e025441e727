//! Positions along each layer.
//!
//! Slots and the pins on boxes are all variables. Lines are made straight one at a time, the most important first, for
//! as long as everything still fits the width. What play is left goes to centring each fork over its branches.

use super::body::Look;
use super::grid::{Content, Grid, Leaf, Net};
use super::plan::{LOWER, UPPER, Wire};
use super::solver::{Solver, Term, Wish};
use super::{Axis, sides};

/// The most that a box grows so that parallel lines can reach it straight.
const MOST_GROWTH: i32 = 24;

#[derive(Clone, Copy, Default, Hash)]
pub struct Manner {
    /// A long line keeps clear of its boxes and enters by their flanks, so they are free to sit over their forks.
    pub loose_ends: bool,
    /// A box with many lines on one side grows as far as it takes to meet them.
    pub broad_hubs: bool,
}

/// Sets `at` on every slot and pin, and returns the breadth used. `limit` is `None` going across.
pub fn place(
    grid: &mut Grid,
    limit: Option<i32>,
    manner: Manner,
    guide: impl Fn(usize, Wire) -> Option<i32>,
) -> Option<i32> {
    widen_for_twins(grid, limit.unwrap_or(i32::MAX));
    let packed = (0..grid.layers.len()).map(|layer| grid.packed(layer)).max().unwrap_or(0);
    // Going across, straightness is paid for in height.
    let room = limit.unwrap_or(packed + packed / 2 + 3);
    if packed > room {
        return None;
    }
    let mut placer = Placer::new(grid, room, manner)?;
    placer.straighten(manner);
    placer.follow(guide);
    placer.spread();
    let room = limit.unwrap_or(placer.solver.extent());
    placer.solver.centre(room);
    placer.balance();
    let Placer { solver, slots, pins, flanking, .. } = placer;
    let start = slots.iter().map(|&slot| solver.value(slot)).min().unwrap_or(0);
    grid.slots.iter_mut().zip(slots).for_each(|(slot, term)| slot.at = solver.value(term) - start);
    grid.pins.iter_mut().zip(pins).for_each(|(pin, term)| pin.at = solver.value(term) - start);
    let breadth = solver.extent() - start;
    sides::meet_lines(grid, breadth, manner.broad_hubs);
    sides::use_flanks(grid);
    flanking.iter().all(|&pin| grid.pins[pin].flank.is_some()).then(|| sides::trim(grid))?;
    Some(breadth)
}

struct Placer<'a> {
    grid: &'a Grid,
    solver: Solver,
    slots: Vec<Term>,
    pins: Vec<Term>,
    /// For each pin, where it would be in the middle of its side.
    middles: Vec<Term>,
    /// For each pin, whether it is the only one that slides on its side.
    alone: Vec<bool>,
    /// Neighbouring pins, each pair with the distance at which it looks best.
    spacings: Vec<(Term, Term, i32)>,
    /// The pins that have no place on their side, because their lines will leave by a flank.
    flanking: Vec<usize>,
    wishes: Vec<Wish>,
}

impl<'a> Placer<'a> {
    fn new(grid: &'a Grid, room: i32, manner: Manner) -> Option<Self> {
        let mut solver = Solver::new(room);
        let slots: Vec<Term> = grid.slots.iter().map(|slot| solver.variable(slot.breadth)).collect();
        let mut met = true;
        for pair in grid.layers.iter().flat_map(|layer| layer.windows(2)) {
            met &= solver
                .require(slots[pair[0]].plus(grid.slots[pair[0]].breadth + grid.gap(pair[0], pair[1])), slots[pair[1]]);
        }
        let mut pins: Vec<Term> = grid
            .pins
            .iter()
            .map(|pin| pin.offset.map_or_else(|| solver.variable(1), |offset| slots[pin.slot].plus(offset)))
            .collect();
        let flanking =
            if met && manner.loose_ends { clear_flanks(grid, &mut solver, &slots, &pins) } else { Vec::new() };
        flanking.iter().for_each(|&pin| pins[pin] = pins[grid.pins[pin].joined[0]]);
        let (mut middles, mut alone, mut wishes) = (pins.clone(), vec![true; pins.len()], Vec::new());
        let mut spacings = Vec::new();
        for (slot, &start) in grid.slots.iter().zip(&slots) {
            let Some(body) = slot.body() else { continue };
            for side in [UPPER, LOWER] {
                let sliding: Vec<usize> = slot.pins[side]
                    .iter()
                    .copied()
                    .filter(|pin| grid.pins[*pin].offset.is_none() && !flanking.contains(pin))
                    .collect();
                let (Some(&first), Some(&last)) = (sliding.first(), sliding.last()) else { continue };
                let count = sliding.len() as i32;
                let (low, high) = body.free(grid.axis, side, count);
                let (pitch, roomy) = grid.axis.pick((2, ((high - low) / count).min(4)), (1, 1));
                met &= solver.require(start.plus(low), pins[first]) && solver.require(pins[last], start.plus(high));
                met &= sliding.windows(2).all(|pair| solver.require(pins[pair[0]].plus(pitch), pins[pair[1]]));
                spacings.extend(
                    sliding.windows(2).filter(|_| roomy > pitch).map(|pair| (pins[pair[0]], pins[pair[1]], roomy)),
                );
                let middle = start.plus(((grid.axis.breadth_and_depth(body.size).0 - 1) / 2).clamp(low, high));
                sliding.iter().for_each(|&pin| (middles[pin], alone[pin]) = (middle, count == 1));
                wishes.push(Wish { term: middle, between: [pins[first], pins[last]], weight: 4 });
            }
        }
        met.then_some(Self { grid, solver, slots, pins, middles, alone, spacings, flanking, wishes })
    }

    fn on_node(&self, pin: usize) -> bool {
        self.grid.slots[self.grid.pins[pin].slot].body().is_some()
    }

    /// A net's leaves in the order of their layer.
    fn sorted(&self, net: &Net) -> Vec<Leaf> {
        let mut leaves = net.leaves.clone();
        leaves.sort_by_key(|leaf| self.solver.value(self.pins[leaf.pin]));
        leaves
    }

    /// The leaf that should be straight ahead of the hub, if any, and how much that matters: less is more.
    fn straight_ahead(&self, net: &Net) -> Option<(u8, Leaf)> {
        let is_line = |pin: usize| matches!(self.grid.slots[self.grid.pins[pin].slot].content, Content::Line);
        if let [leaf] = net.leaves[..] {
            let rank = match (self.on_node(net.hub) || self.on_node(leaf.pin), leaf.short, leaf.back || leaf.twin) {
                (false, ..) => 0,
                (true, true, false) if self.alone[net.hub] && self.alone[leaf.pin] => 1,
                (true, true, false) => 3,
                (true, true, true) => 4,
                (true, false, false) => 5,
                (true, false, true) => 6,
            };
            return Some((rank, leaf));
        }
        let leaves = self.sorted(net);
        if is_line(net.hub)
            && let Some(&trunk) = leaves.iter().find(|leaf| is_line(leaf.pin))
        {
            return Some((0, trunk));
        }
        let short: Vec<Leaf> = leaves.iter().copied().filter(|leaf| leaf.short).collect();
        let middle = |leaves: &[Leaf]| (leaves.len() % 2 == 1).then(|| leaves[leaves.len() / 2]);
        let solid =
            || leaves.iter().copied().find(|leaf| !is_line(leaf.pin)).filter(|_| is_line(net.hub) && leaves.len() == 2);
        let leaf = if short.is_empty() { middle(&leaves).or_else(solid) } else { middle(&short) }?;
        Some((if leaf.short && !leaf.back { 2 } else { 5 }, leaf))
    }

    fn straighten(&mut self, manner: Manner) {
        let mut lines: Vec<_> = self
            .grid
            .nets
            .iter()
            .filter_map(|net| self.straight_ahead(net).map(|(rank, leaf)| (rank, net, leaf)))
            .filter(|&(rank, _, leaf)| !manner.loose_ends || rank < 5 || leaf.short)
            .collect();
        lines.sort_by_key(|&(rank, net, _)| (rank, net.layer));
        let mut bent = Vec::new();
        for tier in lines.chunk_by(|a, b| a.0 == b.0) {
            for &(rank, net, leaf) in tier {
                let straight = (self.pins[net.hub], self.pins[leaf.pin]);
                let centred = |pin: usize| {
                    let wanted = self.alone[pin] || (rank <= 3 && !leaf.twin);
                    (self.pins[pin], if wanted { self.middles[pin] } else { self.pins[pin] })
                };
                if !self.solver.equate(&[straight, centred(net.hub), centred(leaf.pin)]) {
                    bent.push((straight, net.leaves.len() == 1));
                }
            }
            // A line that can't run from middle to middle may still run straight.
            bent.drain(..).filter(|line| line.1).for_each(|(straight, _)| _ = self.solver.equate(&[straight]));
        }
        for pin in (0..self.pins.len()).filter(|&pin| self.alone[pin]) {
            self.solver.equate(&[(self.pins[pin], self.middles[pin])]);
        }
    }

    /// Spaces the ports on each border as their guides are, where the straight lines inside allow it.
    fn follow(&mut self, guide: impl Fn(usize, Wire) -> Option<i32>) {
        for (side, layer) in [(UPPER, 0), (LOWER, self.grid.layers.len() - 1)] {
            let mut previous: Option<Term> = None;
            for &slot in &self.grid.layers[layer] {
                let Content::Port { wire, .. } = self.grid.slots[slot].content else { continue };
                let Some(origin) = guide(side, wire).map(|at| self.slots[slot].plus(-at)) else { continue };
                if let Some(previous) = previous.replace(origin) {
                    self.solver.equate(&[(previous, origin)]);
                }
            }
        }
    }

    fn spread(&mut self) {
        for &(a, b, distance) in &self.spacings {
            self.solver.attempt(|solver| solver.require(a.plus(distance), b));
        }
    }

    fn balance(&mut self) {
        for net in &self.grid.nets {
            let leaves = self.sorted(net);
            let between = [leaves[0], leaves[leaves.len() - 1]].map(|leaf| self.pins[leaf.pin]);
            let term = self.pins[net.hub];
            if leaves.len() > 1 {
                self.wishes.push(Wish { term, between, weight: 4 });
                self.wishes.extend(between.map(|leaf| Wish { term: leaf, between: [term; 2], weight: 1 }));
            } else if self.solver.value(term) != self.solver.value(between[0]) {
                self.wishes.push(Wish { term, between, weight: 1 });
            }
        }
        self.solver.relax(&self.wishes, (2000 / self.wishes.len().max(1)).clamp(1, 6));
        // A line that misses by one column looks like a mistake.
        for net in self.grid.nets.iter().filter(|_| self.grid.axis == Axis::Down) {
            let hub = self.pins[net.hub];
            let miss = |leaf: &Term| (self.solver.value(*leaf) - self.solver.value(hub)).abs();
            if let Some(leaf) =
                net.leaves.iter().map(|leaf| self.pins[leaf.pin]).min_by_key(miss).filter(|leaf| miss(leaf) == 1)
            {
                _ = self.solver.snap(leaf, hub) || self.solver.snap(hub, leaf);
            }
        }
    }
}

/// Makes way for the outermost long lines of each crowded box to leave by its flanks, and returns their pins.
fn clear_flanks(grid: &Grid, solver: &mut Solver, slots: &[Term], pins: &[Term]) -> Vec<usize> {
    let is_long = grid.long_pins();
    let clear = grid.axis.pick(3, 2);
    let end = |slot: usize| slots[slot].plus(grid.slots[slot].breadth - 1);
    let mut flanking = Vec::new();
    for (layer, place) in grid.layers.iter().flat_map(|layer| (0..layer.len()).map(move |place| (layer, place))) {
        let slot = &grid.slots[layer[place]];
        if !slot.body().is_some_and(|body| matches!(body.look, Look::Boxed) && body.loops.is_empty()) {
            continue;
        }
        for flank in 0..2 {
            let neighbours = [place.wrapping_sub(1), place].map(|before| before.wrapping_add(flank));
            let [before, after] = neighbours.map(|place| layer.get(place).copied());
            let makes_way = |&pin: &usize| {
                let other = grid.pins[pin].joined[0];
                (is_long[pin] && grid.pins[other].offset.is_some() && !flanking.contains(&pin))
                    && solver.attempt(|solver| {
                        before.is_none_or(|before| solver.require(end(before).plus(clear), pins[other]))
                            && after.is_none_or(|after| solver.require(pins[other].plus(clear), slots[after]))
                    })
            };
            let crowded = slot.pins.iter().rev().filter(|pins| pins.len() > 1);
            let found = crowded.map(|pins| pins[flank * (pins.len() - 1)]).find(makes_way);
            flanking.extend(found);
        }
    }
    flanking
}

/// Makes a box broad enough for the labels of its parallel edges to sit side by side, straight in front of it.
fn widen_for_twins(grid: &mut Grid, limit: i32) {
    let mut twin = vec![false; grid.pins.len()];
    for net in &grid.nets {
        if let [Leaf { pin, twin: true, .. }] = net.leaves[..] {
            (twin[net.hub], twin[pin]) = (true, true);
        }
    }
    for index in 0..grid.slots.len() {
        let slot = &grid.slots[index];
        let needed = |pins: &Vec<usize>| {
            let facing: Vec<usize> =
                pins.iter().filter(|&&pin| twin[pin]).map(|&pin| grid.pins[grid.pins[pin].joined[0]].slot).collect();
            let apart = |pair: &[usize]| match pair {
                [a, b] if a != b => grid.slots[*a].breadth / 2 + grid.gap(*a, *b) + (grid.slots[*b].breadth + 1) / 2,
                _ => 0,
            };
            let labels_only = facing.iter().all(|&slot| grid.slots[slot].body().is_none());
            let others = (pins.len() - facing.len()) as i32 * grid.axis.pick(4, 1);
            if labels_only && facing.len() > 1 {
                facing.windows(2).map(apart).sum::<i32>() + others + grid.axis.pick(5, 3)
            } else {
                0
            }
        };
        let Some(body) = slot.body().filter(|body| matches!(body.look, Look::Boxed)) else { continue };
        let growth = slot.pins.iter().map(needed).max().unwrap_or(0) - (slot.breadth - body.loop_breadth);
        // An even number of columns keeps the text in the middle.
        let growth = growth + grid.axis.pick(growth % 2, 0);
        if (1..=MOST_GROWTH).contains(&growth) && grid.packed(slot.layer) + growth <= limit {
            let slot = &mut grid.slots[index];
            slot.breadth += growth;
            if let Content::Node(body) = &mut slot.content {
                *grid.axis.pick(&mut body.size.width, &mut body.size.height) += growth;
            }
        }
    }
}
