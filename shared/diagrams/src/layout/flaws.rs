//! How far a layout is from one that a careful hand would draw, in points.

use super::body::Look;
use super::channel::Run;
use super::grid::Grid;
use super::plan::{LOWER, UPPER};

pub const ROW: usize = 3;
pub const REVERSED_EDGE: usize = 8;
const CROSSING: usize = 14;
const JOG: usize = 6;
/// A jog of one or two columns looks like a slip.
const SLIP: usize = 12;
/// A long line that pushes another off the middle of a box's side.
const CROWDING: usize = 4;
const FORK: usize = 3;
const FLANK: usize = 2;
const OUT_OF_ORDER: usize = 3;
const COLUMNS_PER_POINT: usize = 4;

#[derive(Default)]
pub struct Tally {
    pub crossings: usize,
    /// What a better layout might do without.
    pub flaws: usize,
    /// What any layout has some of.
    pub ink: usize,
}

pub fn tally<'a>(grid: &Grid, channels: impl Iterator<Item = &'a [Run]>) -> Tally {
    let mut tally = Tally::default();
    let mut length = grid.stretched;
    for runs in channels {
        for run in runs.iter().filter(|run| run.track.is_some()) {
            let span = (run.last - run.first) as usize * grid.axis.pick(1, 2);
            length += span;
            tally.crossings += runs.iter().map(|other| run.crossed_by(other, grid)).sum::<usize>();
            if is_fork(grid, run) {
                tally.ink += FORK;
            } else {
                tally.flaws += if span <= 2 { SLIP } else { JOG };
            }
        }
    }
    for pin in grid.pins.iter().filter(|pin| pin.flank.is_some()) {
        let slot = &grid.slots[pin.slot];
        length += (slot.at - pin.at).max(pin.at - slot.at - slot.breadth) as usize;
        tally.ink += FLANK;
    }
    let is_long = grid.long_pins();
    for slot in grid.slots.iter().filter(|slot| slot.body().is_some_and(|body| matches!(body.look, Look::Boxed))) {
        for pins in &slot.pins {
            let mut on_side = pins.iter().filter(|&&pin| grid.pins[pin].flank.is_none());
            tally.flaws += CROWDING * usize::from(on_side.clone().count() == 2 && on_side.any(|&pin| is_long[pin]));
        }
    }
    for layer in &grid.layers {
        let nodes = || layer.iter().filter(|&&slot| grid.slots[slot].body().is_some());
        tally.ink += OUT_OF_ORDER * nodes().zip(nodes().skip(1)).filter(|(a, b)| a > b).count();
    }
    tally.flaws += CROSSING * tally.crossings;
    tally.ink += length / COLUMNS_PER_POINT;
    tally
}

/// Whether a run only spreads a trunk over its branches, and does not also have to go and fetch them.
fn is_fork(grid: &Grid, run: &Run) -> bool {
    [UPPER, LOWER].into_iter().any(|end| [run.first, run.last].iter().all(|at| run.places(grid, end).any(|x| x == *at)))
}
