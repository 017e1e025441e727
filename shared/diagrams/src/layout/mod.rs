//! Layered layout of a graph within a width.
//!
//! [`plan`] settles what does not depend on width. Then each level of grouping, innermost first, goes through
//! [`rows`] (which nodes share a row, and how far their labels wrap), [`grid`] (a slot for every node, label and
//! passing line), [`order`] (few crossings), [`place`] (straight lines) and [`channel`] (the turns between layers).
//! The result is a [`Block`], which its parent treats as one big node. This module tries directions and degrees of
//! squeezing until something fits, [`search`] then looks for a neater variant of it, and only the winner is painted.

mod block;
mod body;
mod channel;
mod flaws;
mod grid;
mod guides;
mod labels;
mod order;
mod paint;
mod place;
mod plan;
mod rows;
mod search;
mod sides;
mod solver;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use self::block::Block;
use self::plan::{Level, Wire};
use self::search::Variant;
use crate::canvas::{Canvas, Point};
use crate::graph::{Direction, Graph, Shape};
use crate::label::{self, Label, Size, Wrap};
use crate::{Error, limits};

/// Label widths, from roomy to desperate. A *squeeze* is an index into this.
const WRAPS: [i32; 7] = [52, 36, 26, 20, 15, 11, 6];
/// The most that labels are squeezed before a rank is split or the drawing is turned.
const SNUG: usize = 5;
const DESPERATE: usize = 6;

/// Slots that may be laid out, over all attempts. It bounds the time without reading a clock.
const EFFORT: usize = 60_000;

/// The way that ranks follow each other. Layout works in *breadth*, along a rank, and *depth*, with the flow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Axis {
    Down,
    Across,
}

impl Axis {
    fn of(direction: Direction) -> Self {
        if matches!(direction, Direction::Down | Direction::Up) { Self::Down } else { Self::Across }
    }

    /// Turns (breadth, depth) into (column, row), or back.
    fn turn(self, (a, b): Point) -> Point {
        self.pick((a, b), (b, a))
    }

    fn breadth_and_depth(self, size: Size) -> Point {
        self.turn((size.width, size.height))
    }

    fn pick<T>(self, down: T, across: T) -> T {
        if self == Self::Down { down } else { across }
    }
}

/// One way of trying to lay a level out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Style {
    axis: Axis,
    /// The least squeeze. Going down, each row squeezes further if it has to.
    squeeze: usize,
    /// One node to a row, with the lines in lanes beside it.
    lanes: bool,
}

impl Style {
    fn tightest(self) -> usize {
        if self.lanes { DESPERATE } else { SNUG }
    }
}

/// A label, measured at every squeeze.
struct Text {
    label: Label,
    wraps: [Wrap; WRAPS.len()],
    sizes: [Size; WRAPS.len()],
}

impl Text {
    fn new(text: &str, widest: i32) -> Self {
        let label = Label::new(text, widest);
        let natural = label.natural();
        // A long sentence stays wide enough to take about four lines.
        let readable = (natural.width / 4 + 2).min(WRAPS[1]);
        let wraps = std::array::from_fn(|squeeze| match WRAPS[squeeze].max(readable) {
            _ if squeeze == DESPERATE => Wrap::strict(WRAPS[squeeze].min(widest)),
            columns if widest < columns.max(WRAPS[2]) => Wrap::strict(columns.min(widest)),
            columns => Wrap::loose(columns),
        });
        let sizes = std::array::from_fn(|squeeze| {
            if natural.width <= WRAPS[squeeze].min(widest) { natural } else { label.size(wraps[squeeze]) }
        });
        Self { label, wraps, sizes }
    }

    fn lines(&self, squeeze: usize) -> Vec<(&str, i32)> {
        self.label.lines(self.wraps[squeeze])
    }
}

/// What all the layouts of one graph share.
struct Job<'a> {
    graph: &'a Graph,
    node_texts: Vec<Text>,
    edge_texts: Vec<Text>,
    effort: &'a Cell<usize>,
}

/// A level's layout, if it fits.
type Attempt = Option<Rc<Block>>;

struct Layout<'a> {
    job: &'a Job<'a>,
    graph: &'a Graph,
    variant: &'a Variant,
    levels: Vec<Level>,
    /// Edges whose labels found no room in some attempt.
    crowded: RefCell<BTreeSet<usize>>,
    /// For a wire about to enter a group: the group that it left, and where. Wires from one group keep their order.
    arrivals: RefCell<HashMap<Wire, (usize, i32)>>,
    settled: RefCell<HashMap<(usize, i32), Attempt>>,
    estimates: RefCell<HashMap<(usize, Axis, usize), i32>>,
}

pub fn draw(graph: &Graph, width: i32) -> Result<Vec<String>, Error> {
    let effort = Cell::new(EFFORT);
    let mut numbered = BTreeSet::new();
    // Words are cut only after everything else has failed, and then as little as will do.
    let mut widest = width - 4;
    while widest >= 4 && effort.get() > 0 {
        let (job, variant, before) = (Job::new(graph, widest, &numbered, &effort), Variant::default(), effort.get());
        let mut layout = Layout::new(&job, &variant);
        if let Some(first) = layout.whole(width) {
            let block = search::improve(&job, width, first, before - effort.get());
            if block.crossings > limits::CROSSINGS {
                return Err(illegible(format!("its lines would cross {} times", block.crossings)));
            }
            let mut canvas = Canvas::new(block.size.width);
            layout.paint(&mut canvas, &block, (0, 0), [0, 0]);
            let mut lines = canvas.into_lines();
            lines.extend((!numbered.is_empty()).then(String::new));
            for (number, &edge) in (1..).zip(&numbered) {
                lines.extend(label::legend_entry(&format!("[{number}]"), &graph.edges[edge].label, width));
            }
            return Ok(lines);
        }
        let before = numbered.len();
        numbered.append(layout.crowded.get_mut());
        if numbered.len() == before {
            let texts = job.node_texts.iter().chain(&job.edge_texts);
            let longest = texts.map(|text| text.sizes[DESPERATE].width).max().unwrap_or(0);
            widest = longest.min(widest) * 3 / 4;
            if widest < (width / 6).min(12) {
                break;
            }
        }
    }
    Err(illegible(format!("it has too many lines side by side for {width} columns")))
}

fn illegible(why: String) -> Error {
    Error::Illegible {
        reason: format!("this graph cannot be drawn legibly: {why}"),
        fallbacks: limits::GRAPH_FALLBACKS,
    }
}

impl<'a> Job<'a> {
    fn new(graph: &'a Graph, widest: i32, numbered: &BTreeSet<usize>, effort: &'a Cell<usize>) -> Self {
        let node_texts = graph.nodes.iter().map(|node| match node.shape {
            Shape::Start => Text::new("●", widest),
            Shape::End => Text::new("◉", widest),
            Shape::Choice => Text::new("◇", widest),
            _ if node.active => Text::new(&format!("▶ {}", node.label), widest),
            _ => Text::new(&node.label, widest),
        });
        let mut edge_texts: Vec<_> = graph.edges.iter().map(|edge| Text::new(&edge.label, widest)).collect();
        for (number, &edge) in (1..).zip(numbered) {
            edge_texts[edge] = Text::new(&format!("[{number}]"), i32::MAX);
        }
        Self { graph, node_texts: node_texts.collect(), edge_texts, effort }
    }

    /// `None` once the effort has run out.
    fn spend(&self, effort: usize) -> Option<()> {
        self.effort.set(self.effort.get().saturating_sub(effort));
        (self.effort.get() > 0).then_some(())
    }
}

impl<'a> Layout<'a> {
    fn new(job: &'a Job<'a>, variant: &'a Variant) -> Self {
        Self {
            job,
            graph: job.graph,
            variant,
            levels: plan::plan(job.graph, job.graph.direction, variant.plan),
            crowded: RefCell::default(),
            arrivals: RefCell::default(),
            settled: RefCell::default(),
            estimates: RefCell::default(),
        }
    }

    fn whole(&mut self, width: i32) -> Option<Rc<Block>> {
        let top = self.graph.nodes.len();
        if self.graph.direction == Direction::Left {
            if let Some(block) = self.across(top, width) {
                return Some(Rc::new(block));
            }
            // Turned as it stands, it would read upward.
            self.levels = plan::plan(self.graph, Direction::Down, self.variant.plan);
            self.settled.take();
            self.estimates.take();
        }
        self.best(top, width)
    }

    /// The best layout of a level that is free to choose its axis.
    fn best(&self, level: usize, width: i32) -> Option<Rc<Block>> {
        if let Some(known) = self.settled.borrow().get(&(level, width)) {
            return known.clone();
        }
        let block = self.choose(level, width).map(Rc::new);
        self.settled.borrow_mut().insert((level, width), block.clone());
        block
    }

    fn choose(&self, level: usize, width: i32) -> Option<Block> {
        let down = Style { axis: Axis::Down, squeeze: self.variant.squeeze, lanes: false };
        let lanes = || self.arrange(level, Style { lanes: true, ..down }, width);
        if Axis::of(self.levels[level].direction) == Axis::Across {
            return self.across(level, width).or_else(|| self.arrange(level, down, width)).or_else(lanes);
        }
        match self.arrange(level, down, width) {
            Some(down) if down.split => {
                // Turning keeps each rank in one line, which is worth some height.
                let turned = self.across(level, width).filter(|across| across.cost() * 4 < down.cost() * 5);
                Some(turned.unwrap_or(down))
            }
            down => down.or_else(|| self.across(level, width)).or_else(lanes),
        }
    }

    fn across(&self, level: usize, width: i32) -> Option<Block> {
        (self.variant.squeeze.max(1)..=SNUG)
            .filter(|&squeeze| self.estimate(level, Axis::Across, squeeze) <= width)
            .find_map(|squeeze| self.arrange(level, Style { axis: Axis::Across, squeeze, lanes: false }, width))
    }
}
