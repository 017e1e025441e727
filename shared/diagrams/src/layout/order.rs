//! The order of the slots in each layer, chosen for few crossings: barycentre sweeps and swaps, from several starts.

use super::grid::{Content, Grid};
use super::plan::{LOWER, UPPER, Wire};

/// Positions are scaled by this, so that pins fixed along a group's border can fall between them.
const SCALE: i32 = 1024;

/// One line from a slot to a neighbouring layer.
#[derive(Clone, Copy)]
struct Reach {
    /// How far along this slot it starts, and along the other slot it ends.
    from: i32,
    slot: usize,
    to: i32,
}

struct Ordering {
    layers: Vec<Vec<usize>>,
    position: Vec<i32>,
    reaches: Vec<[Vec<Reach>; 2]>,
    /// For ports: a key and a place. Those with one key stay in the order of their places.
    arrivals: Vec<Option<(usize, i32)>>,
}

/// Orders the layers and the pins of each slot. With a `shuffle` of 0, the order as written wins any tie.
pub fn order(grid: &mut Grid, shuffle: u32, arrival: impl Fn(usize, Wire) -> Option<(usize, i32)>) {
    let along = |pin: usize| {
        let (pin, slot) = (&grid.pins[pin], &grid.slots[grid.pins[pin].slot]);
        pin.offset.map_or(SCALE / 2, |offset| (2 * offset + 1) * SCALE / (2 * slot.breadth))
    };
    let reaches = |pins: &Vec<usize>| {
        let joined = pins.iter().flat_map(|&pin| grid.pins[pin].joined.iter().map(move |&other| (pin, other)));
        let mut reaches: Vec<_> = joined
            .map(|(pin, other)| Reach { from: along(pin), slot: grid.pins[other].slot, to: along(other) })
            .collect();
        reaches.sort_by_key(|reach| reach.from);
        reaches
    };
    let arrivals = grid.slots.iter().map(|slot| match slot.content {
        Content::Port { wire, .. } => arrival(usize::from(slot.layer > 0), wire),
        _ => None,
    });
    let mut ordering = Ordering {
        layers: grid.layers.clone(),
        position: vec![0; grid.slots.len()],
        reaches: grid.slots.iter().map(|slot| slot.pins.each_ref().map(reaches)).collect(),
        arrivals: arrivals.collect(),
    };
    ordering.start_as_written(grid);
    ordering.search(shuffle);
    let Ordering { layers, position, .. } = ordering;
    let place = |pin: usize| position[grid.pins[pin].slot] * SCALE + along(pin);
    let toward: Vec<i32> = grid
        .pins
        .iter()
        .map(|pin| pin.joined.iter().map(|&other| place(other)).sum::<i32>() / pin.joined.len().max(1) as i32)
        .collect();
    for pins in grid.slots.iter_mut().flat_map(|slot| &mut slot.pins) {
        pins.sort_by_key(|&pin| (toward[pin], pin));
    }
    grid.layers = layers;
}

impl Ordering {
    /// Depth first, taking edges in the order that the author wrote them. A tree needs nothing more.
    fn start_as_written(&mut self, grid: &Grid) {
        let mut roots: Vec<usize> = self.layers.concat();
        self.layers.iter_mut().for_each(Vec::clear);
        let mut seen = vec![false; roots.len()];
        roots.reverse();
        let mut stack = roots;
        while let Some(slot) = stack.pop() {
            if !std::mem::replace(&mut seen[slot], true) {
                self.layers[grid.slots[slot].layer].push(slot);
                stack.extend(self.reaches[slot][UPPER].iter().rev().map(|reach| reach.slot));
                stack.extend(self.reaches[slot][LOWER].iter().rev().map(|reach| reach.slot));
            }
        }
        (0..self.layers.len()).for_each(|layer| self.renumber(layer));
    }

    fn search(&mut self, shuffle: u32) {
        let mut best = (if shuffle == 0 { self.crossings() } else { usize::MAX }, self.layers.clone());
        let starts = (1200 / self.position.len().max(1)).clamp(1, 4);
        let mut random = 0x9e37_79b9_u32.wrapping_mul(shuffle + 1);
        for start in 0..starts {
            if best.0 == 0 {
                break;
            }
            if start > 1 || shuffle > 0 {
                for layer in 0..self.layers.len() {
                    for index in 1..self.layers[layer].len() {
                        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                        self.layers[layer].swap(index, (random >> 16) as usize % (index + 1));
                    }
                    self.renumber(layer);
                }
            }
            let (mut least, mut stalled) = (usize::MAX, 0);
            for sweep in start..start + 8 {
                self.sweep(sweep % 2);
                self.swap_neighbours(start > 0 && sweep % 4 < 2);
                let crossings = self.crossings();
                stalled = if crossings < least { 0 } else { stalled + 1 };
                least = least.min(crossings);
                if crossings < best.0 {
                    best = (crossings, self.layers.clone());
                }
                if crossings == 0 || stalled == 2 {
                    break;
                }
            }
        }
        self.layers = best.1;
        (0..self.layers.len()).for_each(|layer| self.renumber(layer));
    }

    fn renumber(&mut self, layer: usize) {
        let at_border = layer == 0 || layer + 1 == self.layers.len();
        let slots = &mut self.layers[layer];
        if at_border {
            for a in 0..slots.len() {
                for b in a + 1..slots.len() {
                    if matches!((self.arrivals[slots[a]], self.arrivals[slots[b]]), (Some(a), Some(b)) if a.0 == b.0 && a.1 > b.1)
                    {
                        slots.swap(a, b);
                    }
                }
            }
        }
        (0..).zip(slots.iter()).for_each(|(position, &slot)| self.position[slot] = position);
    }

    fn target(&self, reach: &Reach) -> i32 {
        self.position[reach.slot] * SCALE + reach.to
    }

    /// Sorts each layer by where its lines lead on `side`. Slots with no line there keep their places.
    fn sweep(&mut self, side: usize) {
        let count = self.layers.len();
        let mut keyed = Vec::new();
        for layer in (0..count).map(|step| if side == UPPER { step } else { count - 1 - step }) {
            keyed.clear();
            for &slot in &self.layers[layer] {
                let reaches = &self.reaches[slot][side];
                let sum: i32 = reaches.iter().map(|reach| self.target(reach)).sum();
                keyed.extend(sum.checked_div(reaches.len() as i32).map(|mean| (mean, slot)));
            }
            keyed.sort_by_key(|entry| entry.0);
            let movable = self.layers[layer].iter_mut().filter(|slot| !self.reaches[**slot][side].is_empty());
            movable.zip(&keyed).for_each(|(place, entry)| *place = entry.1);
            self.renumber(layer);
        }
    }

    /// Crossings between the lines of two slots with `a` first, and with `b` first.
    fn between(&self, a: usize, b: usize) -> (usize, usize) {
        let mut counts = (0, 0);
        for side in [UPPER, LOWER] {
            for first in self.reaches[a][side].iter().map(|reach| self.target(reach)) {
                for second in self.reaches[b][side].iter().map(|reach| self.target(reach)) {
                    counts = (counts.0 + usize::from(first > second), counts.1 + usize::from(first < second));
                }
            }
        }
        counts
    }

    /// With `ties`, a swap that only moves a crossing along is made too, which can lead out of a dead end.
    fn swap_neighbours(&mut self, ties: bool) {
        for pass in 0..4 {
            let mut improved = false;
            for layer in 0..self.layers.len() {
                for index in 1..self.layers[layer].len() {
                    let (a, b) = (self.layers[layer][index - 1], self.layers[layer][index]);
                    let (kept, swapped) = self.between(a, b);
                    let bound = matches!((self.arrivals[a], self.arrivals[b]), (Some(a), Some(b)) if a.0 == b.0);
                    if !bound && (swapped < kept || (ties && pass == 0 && kept > 0 && swapped == kept)) {
                        self.layers[layer].swap(index - 1, index);
                        self.position.swap(a, b);
                        improved = true;
                    }
                }
            }
            if !improved {
                break;
            }
        }
    }

    fn crossings(&self) -> usize {
        let mut lines: Vec<(i32, i32)> = Vec::new();
        let mut count = 0;
        for layer in &self.layers {
            lines.clear();
            for &slot in layer {
                for reach in &self.reaches[slot][LOWER] {
                    let line = (self.position[slot] * SCALE + reach.from, self.target(reach));
                    count += lines.iter().filter(|earlier| earlier.0 < line.0 && earlier.1 > line.1).count();
                    lines.push(line);
                }
            }
        }
        count
    }
}
