//! The size of a node's box or a group's frame, and where lines may meet it.

use std::rc::Rc;

use super::block::Block;
use super::plan::{LOWER, Level, Member, UPPER};
use super::rows::{GAP, Row};
use super::{Axis, DESPERATE, Layout, Style, WRAPS};
use crate::canvas::Point;
use crate::graph::Shape;
use crate::label::Size;

/// A frame's border and the space inside it, on both sides.
const FRAME: i32 = 4;
/// What a title adds to its own width: `╔═ ` and ` ═╗`.
const TITLE_MARGINS: i32 = 6;

#[derive(Clone)]
pub struct Body {
    pub node: usize,
    pub squeeze: usize,
    pub size: Size,
    /// The rows that its text takes.
    pub text_height: i32,
    /// The breadth that its edges to itself take, beside it.
    pub loop_breadth: i32,
    pub loops: Vec<usize>,
    pub look: Look,
}

#[derive(Clone)]
pub enum Look {
    Boxed,
    /// A start, end or choice mark with no box round it.
    Mark,
    Bar,
    Frame(Frame),
}

#[derive(Clone)]
pub struct Frame {
    pub inside: Rc<Block>,
    pub inset: Point,
    pub title_column: i32,
    pub title_squeeze: usize,
    /// On each side, the first and last place for lines that end on the frame itself.
    pub free: [(i32, i32); 2],
}

impl Body {
    /// The first and last place at which `pins` lines may meet a side.
    pub fn free(&self, axis: Axis, side: usize, pins: i32) -> (i32, i32) {
        let last = axis.breadth_and_depth(self.size).0 - 1;
        match &self.look {
            Look::Mark | Look::Bar => (0, last),
            Look::Boxed if axis == Axis::Down && last >= 2 * pins + 2 => (2, last - 2),
            Look::Boxed => (1, last - 1),
            Look::Frame(frame) => frame.free[side],
        }
    }
}

impl Layout<'_> {
    /// A loop's label is kept narrow, because it adds to the width of its node.
    pub(super) fn loop_squeeze(squeeze: usize) -> usize {
        squeeze.max(2)
    }

    /// The breadth and depth of one edge from a node to itself.
    pub(super) fn loop_extent(&self, edge: usize, axis: Axis, squeeze: usize) -> Point {
        match self.job.edge_texts[edge].sizes[Self::loop_squeeze(squeeze)] {
            Size { height: 0, .. } => axis.pick((3, 2), (2, 5)),
            Size { width, height: height @ 2.. } if axis == Axis::Down => (width.max(3) + 1, height + 2),
            Size { width, height } => axis.pick((width + 6, height + 1), (height + 1, width + 7)),
        }
    }

    /// The breadth of a member's loops, and the depth that its box needs to hold their ends.
    fn loops_extent(&self, member: &Member, axis: Axis, squeeze: usize) -> Point {
        let extents = member.loops.iter().map(|&edge| self.loop_extent(edge, axis, squeeze));
        extents.fold((0, axis.pick(2, 3)), |all, one| (all.0.max(one.0), all.1 + one.1))
    }

    fn plain_body(&self, member: &Member, axis: Axis, squeeze: usize) -> (Size, Look) {
        let pins = member.pins[UPPER].max(member.pins[LOWER]);
        let sized = |extent: Point| {
            let (width, height) = axis.turn(extent);
            Size { width, height }
        };
        match self.graph.nodes[member.node].shape {
            Shape::Start | Shape::End | Shape::Choice if pins <= 1 && member.loops.is_empty() => {
                (sized((1, 1)), Look::Mark)
            }
            Shape::Bar if member.loops.is_empty() => (sized((axis.pick(2 * pins + 7, pins | 3), 1)), Look::Bar),
            _ => {
                let text = self.job.node_texts[member.node].sizes[squeeze];
                let (breadth, depth) = axis.turn((text.width + 4, text.height.max(1) + 2));
                let depth = depth.max(self.loops_extent(member, axis, squeeze).1);
                (sized((breadth.max(axis.pick(2 * pins + 1, pins + 2)), depth)), Look::Boxed)
            }
        }
    }

    /// A member's width with its loops: exact for a node, an estimate for a group.
    pub(super) fn body_width(&self, member: &Member, axis: Axis, squeeze: usize) -> i32 {
        let loops = axis.pick(self.loops_extent(member, axis, squeeze).0, 0);
        if !self.graph.nodes[member.node].is_group() {
            return self.plain_body(member, axis, squeeze).0.width + loops;
        }
        let inside = self.estimate(member.node, self.inner_axis(member.node, axis), squeeze);
        let title = self.job.node_texts[member.node].sizes[squeeze].width;
        (inside + FRAME)
            .max(title + TITLE_MARGINS)
            .max(axis.pick(2 * member.pins[UPPER].max(member.pins[LOWER]) + 3, 0))
            + loops
    }

    /// In a drawing that runs across, a closed group runs down if its author said so.
    fn inner_axis(&self, group: usize, outer: Axis) -> Axis {
        let level = &self.levels[group];
        let own = matches!(self.graph.nodes[group].shape, Shape::Group(Some(_))) && !level.open;
        if own && Axis::of(level.direction) == Axis::Down { Axis::Down } else { outer }
    }

    /// The bodies of a row's members. Groups share out the columns that the row has to spare.
    pub(super) fn bodies(&self, level: &Level, row: &Row, style: Style) -> Option<Vec<Body>> {
        let Style { axis, .. } = style;
        let is_group = |&&member: &&usize| self.graph.nodes[level.members[member].node].is_group();
        let mut groups = row.members.iter().filter(is_group).count() as i32;
        let wanted = |&member: &usize| self.body_width(&level.members[member], axis, row.squeeze);
        let mut spare = row.room - row.members.iter().map(|member| wanted(member) + GAP).sum::<i32>();
        let mut bodies = Vec::with_capacity(row.members.len());
        for index in &row.members {
            let member = &level.members[*index];
            let loop_breadth = self.loops_extent(member, axis, row.squeeze).0;
            let (size, look) = if !is_group(&index) {
                self.plain_body(member, axis, row.squeeze)
            } else if axis == Axis::Across {
                self.group_body(member, style, row.squeeze, row.room)?
            } else {
                let body =
                    self.group_body(member, style, row.squeeze, wanted(index) + spare / groups - loop_breadth)?;
                spare -= body.0.width + loop_breadth - wanted(index);
                groups -= 1;
                body
            };
            bodies.push(Body {
                node: member.node,
                squeeze: row.squeeze,
                size,
                text_height: self.job.node_texts[member.node].sizes[row.squeeze].height.max(1),
                loop_breadth,
                loops: member.loops.clone(),
                look,
            });
        }
        if axis == Axis::Across {
            let widest =
                bodies.iter().filter(|body| matches!(body.look, Look::Boxed)).map(|body| body.size.width).max();
            for body in bodies.iter_mut().filter(|body| matches!(body.look, Look::Boxed)) {
                body.size.width = widest.unwrap_or(0);
            }
        }
        Some(bodies)
    }

    fn group_body(&self, member: &Member, style: Style, squeeze: usize, width: i32) -> Option<(Size, Look)> {
        let attempt = |room: i32| {
            let inside = if style.axis == Axis::Down && !self.levels[member.node].open {
                self.best(member.node, room)?
            } else {
                let axis = self.inner_axis(member.node, style.axis);
                Rc::new(self.arrange(member.node, Style { axis, ..style }, room)?)
            };
            Some(self.frame(member, style.axis, squeeze, inside, width))
        };
        // Lines coming in at the top may leave no stretch of border for the title, unless the inside is narrower.
        let title = self.job.node_texts[member.node].sizes[DESPERATE].width;
        attempt(width - FRAME)?.or_else(|| attempt(width - FRAME - title - 4)?)
    }

    fn frame(&self, member: &Member, axis: Axis, squeeze: usize, inside: Rc<Block>, most: i32) -> Option<(Size, Look)> {
        let ports = |side: usize| inside.ports[side].iter().map(|port| port.1);
        // The columns of the top border that are taken, with the inside at column 2.
        let mut taken = vec![0];
        taken.extend(ports(UPPER).filter(|_| axis == Axis::Down).map(|at| at + 2));
        taken.push(inside.size.width + FRAME - 1);
        let titles = &self.job.node_texts[member.node].sizes;
        let spots = (0..WRAPS.len()).flat_map(|squeeze| (1..taken.len()).map(move |gap| (squeeze, gap)));
        let (title_squeeze, gap, growth) = spots
            .map(|(squeeze, gap)| {
                let needed = if titles[squeeze].width == 0 { 0 } else { titles[squeeze].width + TITLE_MARGINS - 1 };
                (squeeze, gap, (needed - (taken[gap] - taken[gap - 1])).max(0))
            })
            .filter(|&(_, gap, growth)| growth == 0 || gap == 1 || gap == taken.len() - 1)
            .filter(|&(.., growth)| inside.size.width + FRAME + growth <= most)
            .min_by_key(|&(tried, gap, growth)| {
                let wrapping = titles[tried].height * if tried > squeeze { 16 } else { axis.pick(16, 0) };
                let shift = if gap == 1 && self.variant.titles_right { growth } else { 0 };
                growth + 4 * shift + wrapping + 2 * i32::from(gap > 1) + 40 * i32::from(tried == DESPERATE)
            })?;
        let title = titles[title_squeeze];
        let shift = match gap {
            1 if taken.len() == 2 => growth / 2,
            1 => growth,
            _ => 0,
        };
        let title_column = taken[gap - 1] + 3;
        // A blank row keeps a title of several lines from running into a label below it.
        let inset = (2 + shift, title.height.max(1) + i32::from(title.height > 1 && inside.axis == Axis::Across));
        let size = Size { width: inside.size.width + FRAME + growth, height: inset.1 + inside.size.height + 1 };

        let (mut breadth, depth) = axis.breadth_and_depth(size);
        let pitch = axis.pick(2, 1);
        let free = [UPPER, LOWER].map(|side| {
            let mut blocked: Vec<_> = ports(side).map(|at| at + axis.turn(inset).0).map(|at| (at, at)).collect();
            if axis == Axis::Down && side == UPPER && title.width > 0 && self.starts_at_top(member) {
                blocked.push((title_column - 1, title_column + title.width));
            }
            blocked.extend([(0, 0), (breadth - 1, breadth - 1)]);
            blocked.sort_unstable();
            let stretches = || blocked.windows(2).map(|pair| (pair[0].1 + pitch, pair[1].0 - pitch));
            let needed = (member.pins[side] - 1) * pitch;
            let widest = stretches().max_by_key(|(first, last)| last - first).unwrap_or_default();
            if member.pins[side] == 0 || widest.1 - widest.0 >= needed {
                return widest;
            }
            let first = stretches().next_back().unwrap_or_default().0;
            breadth = first + needed + pitch + 1;
            (first, first + needed)
        });
        let (width, height) = axis.turn((breadth, depth.max(self.loops_extent(member, axis, squeeze).1)));
        let frame = Frame { inside, inset, title_column, title_squeeze, free };
        (width <= most).then_some((Size { width, height }, Look::Frame(frame)))
    }

    /// Whether a line with no head meets the top of a group. A head may point at the title, but such a line may not.
    fn starts_at_top(&self, member: &Member) -> bool {
        let level = &self.levels[self.graph.nodes[member.node].parent.unwrap_or(self.graph.nodes.len())];
        let here = |index: usize| level.members[index].node == member.node;
        level
            .links
            .iter()
            .map(|link| link.ends[LOWER])
            .any(|end| end.stops && end.head.is_none() && end.member.is_some_and(here))
    }
}
