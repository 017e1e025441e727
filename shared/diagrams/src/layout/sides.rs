//! Bends that a box can save its lines, once everything has a place: by meeting them where they come, or by letting
//! them out at its flank.

use super::Axis;
use super::body::Look;
use super::grid::{Content, Grid};
use super::plan::{LOWER, UPPER};

/// The most columns that a box grows on each side to meet a line, and that a hub may.
const MOST_REACH: i32 = 4;
const HUB_REACH: i32 = 24;

/// The pin at the other end of a line that has no branches.
fn partner(grid: &Grid, pin: usize) -> Option<usize> {
    let [other] = grid.pins[pin].joined[..] else { return None };
    (grid.pins[other].joined.len() == 1).then_some(other)
}

/// Slides pins to their partners, if need be making the box a little broader within `0..breadth`.
pub fn meet_lines(grid: &mut Grid, breadth: i32, broad_hubs: bool) {
    let pitch = grid.axis.pick(2, 1);
    for layer in 0..grid.layers.len() {
        for place in 0..grid.layers[layer].len() {
            let (slots, index) = (&grid.layers[layer], grid.layers[layer][place]);
            let Some(body) = grid.slots[index].body().filter(|body| matches!(body.look, Look::Boxed)) else { continue };
            let (start, end) = (grid.slots[index].at, grid.slots[index].at + grid.slots[index].breadth - 1);
            let before = place.checked_sub(1).map(|place| slots[place]);
            let least = before.map_or(0, |slot| grid.slots[slot].at + grid.slots[slot].breadth + grid.gap(slot, index));
            let most = slots.get(place + 1).map_or(breadth, |&slot| grid.slots[slot].at - grid.gap(index, slot)) - 1;
            let (mut first, mut last, loops) = (start, end - body.loop_breadth, body.loop_breadth);
            let is_hub = broad_hubs && grid.slots[index].pins.iter().any(|pins| pins.len() > 2);
            let reach = grid.axis.pick(if is_hub { HUB_REACH } else { MOST_REACH }, 0);
            let bounds = least.max(first - reach) + 1..if loops > 0 { last } else { most.min(last + reach) };
            for pins in &grid.slots[index].pins {
                // A pin may have to wait for its neighbour on either side to move.
                for (order, &pin) in pins.iter().enumerate().chain(pins.iter().enumerate().rev()) {
                    let Some(at) = partner(grid, pin).map(|other| grid.pins[other].at) else { continue };
                    let clear = pins[..order].last().is_none_or(|&other| grid.pins[other].at + pitch <= at)
                        && pins.get(order + 1).is_none_or(|&other| at + pitch <= grid.pins[other].at);
                    if clear && bounds.contains(&at) && at != grid.pins[pin].at {
                        grid.pins[pin].at = at;
                        // A line looks better a column clear of the corner.
                        (first, last) = (first.min((at - 2).max(bounds.start - 1)), last.max((at + 2).min(bounds.end)));
                    }
                }
            }
            let slot = &mut grid.slots[index];
            if let Content::Node(body) = &mut slot.content {
                let growth = last - first + 1 + loops - slot.breadth;
                (body.size.width, grid.stretched) = (body.size.width + growth, grid.stretched + growth as usize);
            }
            (slot.at, slot.breadth) = (first, last - first + 1 + loops);
        }
    }
}

/// Lets a line that would have to turn twice leave by the flank of its box, and turn once, where that way is clear.
pub fn use_flanks(grid: &mut Grid) {
    let clear = grid.axis.pick(2, 1);
    for layer in 0..grid.layers.len() {
        let mut reached = i32::MIN / 2;
        for place in 0..grid.layers[layer].len() {
            let slot = &grid.slots[grid.layers[layer][place]];
            let (first, last, depth) = (slot.at, slot.at + slot.breadth - 1, slot.depth);
            let next = grid.layers[layer].get(place + 1).map_or(i32::MAX, |&next| grid.slots[next].at);
            let open = [(reached + clear + 1, first - 2), (last + 2, next - clear - 1)];
            reached = last;
            let Some(body) = slot.body().filter(|body| matches!(body.look, Look::Boxed)) else { continue };
            for flank in 0..if body.loops.is_empty() { 2 } else { 1 } {
                let outermost = |side: usize| {
                    let pin = *[slot.pins[side].first(), slot.pins[side].last()][flank]?;
                    let joined = &grid.pins[pin].joined;
                    // A trunk makes for its nearest branch; a branch stays on its fork.
                    let places = || joined.iter().map(|&other| grid.pins[other].at);
                    let (at, (low, high)) = ([places().max(), places().min()][flank]?, open[flank]);
                    (grid.pins[joined[0]].joined.len() == 1 && (low..=high).contains(&at)).then_some((pin, at))
                };
                let (upper, lower) = (outermost(UPPER), outermost(LOWER));
                let middle = (depth - 1) / 2;
                let depths = match (upper, lower) {
                    (Some(_), Some(_)) if depth > 3 => {
                        [Some(grid.axis.pick(1, middle - 1)), Some(grid.axis.pick(depth - 2, middle + 1))]
                    }
                    (_, Some(_)) => [None, Some(middle)],
                    _ => [Some(middle), None],
                };
                for (line, depth) in [upper, lower].into_iter().zip(depths) {
                    if let (Some((pin, at)), Some(_)) = (line, depth) {
                        (grid.pins[pin].at, grid.pins[pin].flank) = (at, depth);
                        reached = reached.max(at);
                    }
                }
            }
        }
    }
}

/// Going across, a box has a row for each of its lines. This takes back the rows of those that left by a flank.
pub fn trim(grid: &mut Grid) {
    for slot in grid.slots.iter_mut().filter(|_| grid.axis == Axis::Across) {
        let Content::Node(body) = &mut slot.content else { continue };
        let places = || {
            let pins = slot.pins.iter().flatten().map(|&pin| &grid.pins[pin]);
            pins.filter(|pin| pin.flank.is_none()).map(|pin| pin.at)
        };
        if let (Some(first), Some(last), Look::Boxed, []) =
            (places().min(), places().max(), &body.look, &body.loops[..])
        {
            let height = (body.text_height + 2).max(last - first + 3).min(slot.breadth);
            slot.at = ((first + last + 2 - height) / 2).clamp(slot.at, slot.at + slot.breadth - height);
            (slot.breadth, body.size.height) = (height, height);
        }
    }
}
