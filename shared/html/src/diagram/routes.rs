//! Where dagre's routes need help.

use backchannel_markdown::flowchart::Direction;

use super::geometry::{Frame, Point, point};

const CLEARANCE: f64 = 13.0;

/// Out of the side of a node that faces `far`, and back. Dagre's own loop is as wide as the node, and pointed.
pub(super) fn self_loop(frame: Frame, far: Point) -> Vec<Point> {
    let Point { x, y } = far - frame.centre;
    let (out, half) =
        if x.abs() > y.abs() { (point(x.signum(), 0.0), frame.size.x) } else { (point(0.0, y.signum()), frame.size.y) };
    let (aside, reach) = (point(out.y, out.x) * 10.0, out * (x.abs().max(y.abs())).max(half / 2.0 + 24.0));
    [aside, aside + reach, reach - aside, aside * -1.0].map(|step| frame.centre + step).to_vec()
}

/// A leg from a rank to the gap beside it may be so flat that it cuts through a neighbour in that rank. Such a leg gets
/// a bend, so that it leaves the rank first and only then turns.
pub(super) fn keep_clear(route: &mut Vec<Point>, boxes: &[Frame], direction: Direction) {
    // Seen so that ranks are rows.
    let upright = |at: Point| if matches!(direction, Direction::Down | Direction::Up) { at } else { point(at.y, at.x) };
    let bend = |from: Point, to: Point| {
        let (from, to) = (upright(from), upright(to));
        let exits = boxes.iter().filter_map(|frame| {
            let (centre, half) = (upright(frame.centre), upright(frame.size) * 0.5);
            let near_side = centre.x - half.x.copysign(centre.x - from.x);
            let share = (near_side - from.x) / (to.x - from.x);
            let is_level = |at: Point, margin: f64| (at.y - centre.y).abs() < half.y + margin;
            let is_beside = is_level(from, 0.0) && (from.x - centre.x).abs() > half.x;
            let is_cut = (0.0..1.0).contains(&share) && is_level(from.towards(to, share), CLEARANCE / 2.0);
            (is_beside && is_cut && !is_level(to, CLEARANCE))
                .then(|| centre.y + (half.y + CLEARANCE).copysign(to.y - from.y))
        });
        let y = exits.max_by(|one, other| (one - from.y).abs().total_cmp(&(other - from.y).abs()))?;
        Some(upright(point(from.x + ((to.x - from.x) / 4.0).clamp(-16.0, 16.0), y)))
    };
    let legs = route.windows(2).flat_map(|leg| [Some(leg[0]), bend(leg[0], leg[1]), bend(leg[1], leg[0])]);
    *route = legs.flatten().chain(route.last().copied()).collect();
}
