//! Where lines would like to cross the border of each group.
//!
//! A group is laid out before its surroundings, so its lines leave where it suits the inside. A survey of a finished
//! drawing finds what would suit the outside, by laying each level out again with its groups as plain boxes.

use std::collections::BTreeMap;

use super::block::Block;
use super::body::Look;
use super::grid::Content;
use super::plan::Wire;
use super::search::Variant;
use super::{Job, order, place};

/// By group, side and wire. Only the differences along one side mean anything.
#[derive(Clone, Default, PartialEq)]
pub struct Guides(BTreeMap<(usize, usize, Wire), i32>);

impl Guides {
    pub fn get(&self, group: usize, side: usize, wire: Wire) -> Option<i32> {
        self.0.get(&(group, side, wire)).copied()
    }

    /// Sets the guides on these sides of every group in `block`, at any depth.
    pub fn survey(&mut self, job: &Job, block: &Block, sides: &[usize], variant: &Variant, width: i32) -> Option<()> {
        let mut grid = block.grid.clone();
        let mut freed = Vec::new();
        for slot in &mut grid.slots {
            let Content::Node(body) = &mut slot.content else { continue };
            if matches!(body.look, Look::Frame(_)) {
                body.look = Look::Boxed;
                for &side in sides {
                    let passing = slot.pins[side].iter().filter(|&&pin| !grid.pins[pin].stops);
                    freed.extend(passing.map(|&pin| (body.node, side, pin)));
                }
            }
        }
        if freed.len() > 1 {
            job.spend(grid.slots.len())?;
            freed.iter().for_each(|&(.., pin)| grid.pins[pin].offset = None);
            grid.pins.iter_mut().for_each(|pin| pin.flank = None);
            let guide = |side: usize, wire: Wire| self.get(block.level, side, wire);
            order::order(&mut grid, variant.shuffle, |side, wire| Some((block.level, guide(side, wire)?)));
            place::place(&mut grid, block.axis.pick(Some(width), None), variant.manner, guide)?;
            for (group, side, pin) in freed {
                let pin = &grid.pins[pin];
                // A line that had to bend would rather have come straight from its other end.
                let wanted = match pin.joined[..] {
                    [other] if grid.pins[other].joined.len() == 1 => grid.pins[other].at,
                    _ => pin.at,
                };
                self.0.insert((group, side, pin.wire), wanted);
            }
        }
        block.insides().try_for_each(|inside| self.survey(job, inside, sides, variant, width))
    }
}
