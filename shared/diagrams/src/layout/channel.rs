//! The space between two layers, where lines turn. Each net that is not straight gets a stretch of a track to itself.

use super::grid::{Grid, Net};
use super::plan::{LOWER, UPPER};
use crate::graph::Stroke;

/// A stretch of one track, and the lines that drop to it and from it.
pub struct Run {
    /// The pins that it joins, in the layer above and the layer below.
    pub pins: [Vec<usize>; 2],
    pub first: i32,
    pub last: i32,
    /// `None` for a straight line, which needs no track.
    pub track: Option<i32>,
    /// For the second half of a net that had to step aside: where the first half comes down, and from which track.
    pub step: Option<(i32, i32)>,
    pub stroke: Stroke,
}

impl Run {
    fn new(grid: &Grid, pins: [Vec<usize>; 2], aside: Option<i32>, stroke: Stroke) -> Self {
        let places = || pins.iter().flatten().map(|&pin| grid.pins[pin].at).chain(aside);
        let (first, last) = (places().min().unwrap_or(0), places().max().unwrap_or(0));
        Self { pins, first, last, track: None, step: None, stroke }
    }

    pub fn places<'a>(&'a self, grid: &'a Grid, end: usize) -> impl Iterator<Item = i32> {
        self.pins[end].iter().map(|&pin| grid.pins[pin].at)
    }

    /// How many of the upright lines of `other` pass over this run's track, once both have their tracks.
    pub fn crossed_by(&self, other: &Self, grid: &Grid) -> usize {
        if other.track == self.track {
            return 0;
        }
        let end = if other.track < self.track { LOWER } else { UPPER };
        other.places(grid, end).filter(|&at| self.first < at && at < self.last).count()
    }

    /// The crossings that come of putting this run on an earlier track than `other`.
    fn crossings_above(&self, other: &Self, grid: &Grid) -> i32 {
        let within = |run: &Self, at: &i32| (run.first..=run.last).contains(at);
        let down = self.places(grid, LOWER).filter(|at| within(other, at)).count();
        (down + other.places(grid, UPPER).filter(|at| within(self, at)).count()) as i32
    }

    /// Whether a line comes down to this run where one goes on down from `other`, so that this must turn off first.
    fn must_precede(&self, other: &Self, grid: &Grid) -> bool {
        self.places(grid, UPPER).any(|at| other.places(grid, LOWER).any(|below| below == at))
    }
}

/// Routes the nets of one channel within `0..limit`, on at most so many tracks.
pub fn route<'a>(grid: &Grid, nets: impl Iterator<Item = &'a Net>, limit: i32, most_tracks: i32) -> Option<Vec<Run>> {
    let runs = nets.map(|net| {
        let mut pins = [vec![net.hub], net.leaves.iter().map(|leaf| leaf.pin).collect()];
        pins.rotate_left(net.hub_end);
        Run::new(grid, pins, None, grid.pins[net.hub].stroke)
    });
    let (mut done, mut waiting): (Vec<Run>, Vec<Run>) = runs.partition(|run| run.first == run.last);
    while !waiting.is_empty() {
        let others = |index: usize| {
            let run = &waiting[index];
            let near = move |&(other, near): &(usize, &Run)| {
                other != index && near.first <= run.last && run.first <= near.last
            };
            waiting.iter().enumerate().filter(near).map(|(_, other)| other)
        };
        let regret = |&index: &usize| {
            let run = &waiting[index];
            others(index)
                .map(|other| (run.crossings_above(other, grid) - other.crossings_above(run, grid)).max(0))
                .sum::<i32>()
        };
        let ready =
            (0..waiting.len()).filter(|&index| !others(index).any(|other| other.must_precede(&waiting[index], grid)));
        if let Some(index) = ready.min_by_key(regret) {
            let run = waiting.remove(index);
            if settle(run, &mut done) >= most_tracks {
                return None;
            }
            continue;
        }
        // Lines that swap places each wait for the other, so one steps aside to a free column.
        let blocking =
            (0..waiting.len()).find(|&index| others(index).any(|other| waiting[index].must_precede(other, grid)))?;
        let taken: Vec<i32> = (waiting.iter().chain(&done))
            .flat_map(|run| {
                run.places(grid, UPPER)
                    .chain(run.places(grid, LOWER))
                    .chain([run.first, run.last])
                    .chain(run.step.map(|step| step.0))
            })
            .collect();
        let Run { pins: [upper, lower], first, last, stroke, .. } = waiting.remove(blocking);
        let cramped = |at: i32| taken.iter().any(|taken| (taken - at).abs() == 1);
        let aside = (0..limit)
            .filter(|at| !taken.contains(at))
            .min_by_key(|&at| (2 * at - first - last).abs() + 12 * i32::from(cramped(at)))?;
        let track = settle(Run::new(grid, [upper, Vec::new()], Some(aside), stroke), &mut done);
        waiting.push(Run { step: Some((aside, track)), ..Run::new(grid, [Vec::new(), lower], Some(aside), stroke) });
    }
    Some(done)
}

/// Gives a run the first track after all the settled runs that it overlaps or touches.
fn settle(mut run: Run, done: &mut Vec<Run>) -> i32 {
    let near = done.iter().filter(|other| other.first <= run.last + 1 && run.first <= other.last + 1);
    let track = near.filter_map(|other| other.track).max().map_or(0, |track| track + 1);
    run.track = Some(track);
    done.push(run);
    track
}
