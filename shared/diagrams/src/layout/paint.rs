//! A finished block, put on the canvas.

use super::block::Block;
use super::body::{Body, Look};
use super::grid::{Content, Slot};
use super::plan::{LOWER, UPPER};
use super::{Axis, Layout};
use crate::canvas::{self, Canvas, Point};
use crate::graph::Shape;

impl Layout<'_> {
    /// `borders` are the depths, measured from `origin`, of the frame's two sides that lines come in by.
    pub(super) fn paint(&self, canvas: &mut Canvas, block: &Block, origin: Point, borders: [i32; 2]) {
        let (axis, grid) = (block.axis, &block.grid);
        let point = |at: i32, depth: i32| offset(origin, axis.turn((at, depth)));
        // The first and last depth of a slot. Lines stop at a box, and run under a label.
        let extent = |slot: &Slot| {
            let band = &block.bands[slot.layer];
            match slot.content {
                Content::Node(_) => [band.start, band.start + slot.depth - 1],
                Content::Port { .. } => [borders[usize::from(slot.layer > 0)]; 2],
                Content::Label { .. } | Content::Line => [band.start; 2],
            }
        };
        for slot in &grid.slots {
            let band = &block.bands[slot.layer];
            match &slot.content {
                Content::Node(body) => self.paint_node(canvas, body, axis, point(slot.at, band.start)),
                &Content::Label { edge, squeeze } => {
                    let lines = self.job.edge_texts[edge].lines(squeeze);
                    let (x, y) = point(slot.at, band.start + (band.depth - slot.depth) / 2);
                    if axis == Axis::Across {
                        canvas.fill((x, y), (x + slot.depth - 1, y + slot.breadth - 1), ' ');
                    }
                    canvas.centred((x + (axis.pick(slot.breadth, slot.depth) - 1) / 2, y), &lines);
                }
                Content::Line | Content::Port { .. } => {}
            }
        }
        for band in &block.bands {
            let track = |track: i32| band.first_track + track * axis.pick(1, 2);
            for run in &band.runs {
                // How far a pin's line reaches toward its slot, with any head drawn.
                let reach = |canvas: &mut Canvas, end: usize, pin: usize| {
                    let (pin, slot) = (&grid.pins[pin], &grid.slots[grid.pins[pin].slot]);
                    let [first, last] = extent(slot);
                    if let Some(depth) = pin.flank.map(|depth| first + depth) {
                        let side = if pin.at < slot.at { slot.at } else { slot.at + slot.breadth - 1 };
                        canvas.line_to(point(pin.at, depth), point(side, depth), run.stroke, pin.head);
                        return point(pin.at, depth);
                    }
                    let (border, outward) = if end == UPPER { (last, 1) } else { (first, -1) };
                    let Some(head) = pin.head else { return point(pin.at, border) };
                    canvas.put(point(pin.at, border + outward), canvas::head_glyph(head, axis.turn((0, -outward))));
                    point(pin.at, border + outward)
                };
                let Some(depth) = run.track.map(track) else {
                    let [upper, lower] = [UPPER, LOWER].map(|end| reach(canvas, end, run.pins[end][0]));
                    canvas.line(upper, lower, run.stroke);
                    continue;
                };
                canvas.line(point(run.first, depth), point(run.last, depth), run.stroke);
                for end in [UPPER, LOWER] {
                    for &pin in &run.pins[end] {
                        let from = reach(canvas, end, pin);
                        canvas.line(from, point(grid.pins[pin].at, depth), run.stroke);
                    }
                }
                if let Some((at, from)) = run.step {
                    canvas.line(point(at, track(from)), point(at, depth), run.stroke);
                }
            }
        }
    }

    fn paint_node(&self, canvas: &mut Canvas, body: &Body, axis: Axis, corner: Point) {
        let text = &self.job.node_texts[body.node];
        match &body.look {
            Look::Mark => canvas.centred(corner, &text.lines(0)),
            Look::Bar => canvas.fill(corner, offset(corner, (body.size.width - 1, body.size.height - 1)), '█'),
            Look::Boxed => {
                let outline = match self.graph.nodes[body.node].shape {
                    Shape::Round | Shape::Start | Shape::End => canvas::ROUND,
                    Shape::Decision | Shape::Choice => canvas::SLANTED,
                    Shape::Note => canvas::DASHED,
                    Shape::Box | Shape::Bar | Shape::Group(_) => canvas::SQUARE,
                };
                canvas.boxed(corner, body.size, outline, &text.lines(body.squeeze));
            }
            Look::Frame(frame) => {
                canvas.outline(corner, body.size, canvas::DOUBLE);
                for (row, line) in (0..).zip(text.lines(frame.title_squeeze)) {
                    canvas.spaced_text(offset(corner, (frame.title_column, row)), line);
                }
                let inner = frame.inside.axis;
                let inset = inner.turn(frame.inset).1;
                let borders = [-inset, inner.breadth_and_depth(body.size).1 - 1 - inset];
                self.paint(canvas, &frame.inside, offset(corner, frame.inset), borders);
            }
        }
        self.paint_loops(canvas, body, axis, corner);
    }

    /// Edges from a node to itself go on its right, or under it in a drawing that runs across.
    fn paint_loops(&self, canvas: &mut Canvas, body: &Body, axis: Axis, corner: Point) {
        let side = axis.breadth_and_depth(body.size).0 - 1;
        let point = |out: i32, depth: i32| offset(corner, axis.turn((side + out, depth)));
        let mut leaves = axis.pick(1, 2);
        for &index in &body.loops {
            let edge = &self.graph.edges[index];
            let (breadth, depth) = self.loop_extent(index, axis, body.squeeze);
            let lines = self.job.edge_texts[index].lines(Self::loop_squeeze(body.squeeze));
            // A label of several lines goes in the loop's upright stretch, and a short one in its level stretch.
            let upright = axis == Axis::Down && lines.len() > 1;
            let out = if upright { (breadth / 2 + 1).max(3) } else { axis.pick(breadth, 2) };
            let returns = leaves + depth - axis.pick(1, 2);
            canvas.line_to(point(out, leaves), point(0, leaves), edge.stroke, edge.tail);
            canvas.line(point(out, leaves), point(out, returns), edge.stroke);
            canvas.line_to(point(out, returns), point(0, returns), edge.stroke, edge.head);
            if upright {
                canvas.centred(point(out, leaves + 1), &lines);
            } else if let Some(width) = lines.iter().map(|line| line.1).max() {
                let (x, y) = axis.pick(point(4, leaves), point(2, leaves + 3));
                canvas.fill((x - 1, y), (x + width, y), ' ');
                canvas.centred((x + (width - 1) / 2, y), &lines);
            }
            leaves += depth;
        }
    }
}

fn offset(a: Point, b: Point) -> Point {
    (a.0 + b.0, a.1 + b.1)
}
