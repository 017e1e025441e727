//! Where each node and edge goes. Dagre decides, as it does for mermaid; this adds what it lacks for subgraphs.
//!
//! A subgraph that no edge enters or leaves is *closed*: it is laid out alone, in its own direction, and then placed as
//! one box. The others are clusters in the layout around them, which is then stretched to make room for their titles.

use std::collections::HashSet;

use backchannel_markdown::flowchart::{Direction, Flowchart, Shape};
use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, LayoutError, NodeLabel, RankDir, WorkControl, WorkError};

use super::geometry::{Frame, Point, point};
use super::{Labels, routes, shapes};

/// Between the border of a subgraph and what it holds.
const PADDING: f64 = 14.0;

/// In dugong's units of work, for one chart. One of 300 nodes and 600 edges takes a tenth of this, unless many
/// of its edges span many ranks.
const BUDGET: usize = 15_000_000;

pub(super) struct Layout {
    pub bounds: Frame,
    pub frames: Vec<Frame>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Default)]
pub(super) struct Route {
    /// From the outline of one end to that of the other.
    pub points: Vec<Point>,
    pub label: Frame,
}

/// The closed subgraph that is being laid out, or `None` for the whole chart.
type Scope = Option<usize>;

pub(super) fn arrange(chart: &Flowchart, labels: &Labels) -> Result<Layout, LayoutError> {
    let mut is_open = vec![false; chart.nodes.len()];
    for (one, other) in chart.edges.iter().flat_map(|edge| [(edge.from, edge.to), (edge.to, edge.from)]) {
        let crossed = chart.ancestors(one).filter(|&group| !holds(chart, group, other));
        crossed.for_each(|group| is_open[group] = true);
    }
    let frames = vec![Frame::default(); chart.nodes.len()];
    let mut arranger = Arranger {
        chart,
        labels,
        is_open,
        frames,
        routes: vec![Route::default(); chart.edges.len()],
        work: Work(BUDGET),
    };
    let bounds = arranger.arrange(None, chart.direction)?;
    let Arranger { frames, mut routes, .. } = arranger;
    for (edge, route) in chart.edges.iter().zip(&mut routes) {
        for end in [edge.from, edge.to] {
            shapes::trim_start(&mut route.points, chart.nodes[end].shape, frames[end]);
            route.points.reverse();
        }
    }
    Ok(Layout { bounds, frames, routes })
}

fn holds(chart: &Flowchart, group: usize, node: usize) -> bool {
    chart.ancestors(node).any(|around| around == group)
}

struct Arranger<'a> {
    chart: &'a Flowchart,
    labels: &'a Labels,
    is_open: Vec<bool>,
    frames: Vec<Frame>,
    routes: Vec<Route>,
    work: Work,
}

impl Arranger<'_> {
    fn scope_of(&self, node: usize) -> Scope {
        self.chart.ancestors(node).find(|&group| !self.is_open[group])
    }

    /// Returns the bounds of all that is in `scope`.
    fn arrange(&mut self, scope: Scope, direction: Direction) -> Result<Frame, LayoutError> {
        let chart = self.chart;
        let nodes: Vec<_> = (0..chart.nodes.len()).filter(|&node| self.scope_of(node) == scope).collect();
        let edges: Vec<_> =
            (0..chart.edges.len()).filter(|&edge| self.scope_of(chart.edges[edge].from) == scope).collect();
        if nodes.is_empty() {
            return Ok(Frame::default());
        }
        let mut closed = Vec::new();
        for &node in &nodes {
            let text = self.labels.nodes[node].size;
            self.frames[node].size = match chart.nodes[node].shape {
                Shape::Group(_) if self.is_open[node] => Point::default(),
                Shape::Group(own) => {
                    let inside = self.arrange(Some(node), own.unwrap_or(direction))?.grown(PADDING);
                    let heading = heading_height(text);
                    closed.push((node, inside.centre - point(0.0, heading / 2.0)));
                    point(inside.size.x.max(text.x + 2.0 * PADDING), inside.size.y + heading)
                }
                shape => shapes::size(shape, text),
            };
        }
        self.place(&nodes, &edges, direction)?;
        for &group in nodes.iter().filter(|&&node| self.is_open[node]).collect::<Vec<_>>() {
            self.make_room_for_title(group, &nodes, &edges);
        }
        let boxes: Vec<_> = nodes.iter().filter(|&&node| !self.is_open[node]).map(|&node| self.frames[node]).collect();
        for &edge in &edges {
            routes::keep_clear(&mut self.routes[edge].points, &boxes, direction);
        }
        for (group, centre) in closed {
            self.move_contents(group, self.frames[group].centre - centre);
        }
        let routes = edges.iter().map(|&edge| &self.routes[edge]);
        let bends = routes.clone().flat_map(|route| &route.points).map(|&at| Frame::between(at, at));
        let all = nodes.iter().map(|&node| self.frames[node]).chain(routes.map(|route| route.label)).chain(bends);
        Ok(all.reduce(Frame::joined).unwrap_or_default())
    }

    fn place(&mut self, nodes: &[usize], edges: &[usize], direction: Direction) -> Result<(), LayoutError> {
        let chart = self.chart;
        let compound = nodes.iter().any(|&node| self.is_open[node]);
        let mut graph: Graph<NodeLabel, EdgeLabel, GraphLabel> =
            Graph::new(GraphOptions { multigraph: true, compound, directed: true });
        let rankdir = match direction {
            Direction::Down => RankDir::TB,
            Direction::Up => RankDir::BT,
            Direction::Right => RankDir::LR,
            Direction::Left => RankDir::RL,
        };
        graph.set_graph(GraphLabel { rankdir, nodesep: 28.0, ranksep: 44.0, edgesep: 16.0, ..GraphLabel::default() });
        let key = |node: usize| format!("n{node}");
        for &node in nodes {
            let size = self.frames[node].size;
            graph.set_node(key(node), NodeLabel { width: size.x, height: size.y, ..NodeLabel::default() });
        }
        for &node in nodes {
            if let Some(parent) = chart.nodes[node].parent.filter(|&parent| self.is_open[parent]) {
                graph.set_parent(key(node), key(parent));
            }
        }
        let ends: Vec<_> = edges.iter().map(|&edge| self.ends(edge, nodes)).collect();
        for (&edge, &(from, to)) in edges.iter().zip(&ends) {
            let text = self.labels.edges[edge].size;
            let size = if text.y > 0.0 { text + point(10.0, 4.0) } else { text };
            self.routes[edge].label.size = size;
            let minlen = chart.edges[edge].length.max(1);
            let label = EdgeLabel { width: size.x, height: size.y, minlen, weight: 1.0, ..EdgeLabel::default() };
            graph.set_edge_named(key(from), key(to), Some(key(edge)), Some(label));
        }
        if dugong::layout_controlled(&mut graph, &mut self.work).is_err() {
            // Too tangled to route in good time. One edge into each node places it, and the others go straight.
            let mut reached = HashSet::new();
            for (&edge, &(from, to)) in edges.iter().zip(&ends) {
                graph.remove_edge(&key(from), &key(to), Some(&key(edge)));
                if !reached.contains(&to) && from != to {
                    reached.extend([from, to]);
                    graph.set_edge_named(key(from), key(to), Some(key(edge)), Some(EdgeLabel::default()));
                }
            }
            dugong::layout(&mut graph)?;
        }
        for (node, placed) in nodes.iter().filter_map(|&node| Some((node, graph.node(&key(node))?))) {
            let centre = point(placed.x.unwrap_or_default(), placed.y.unwrap_or_default());
            self.frames[node] = Frame { centre, size: point(placed.width, placed.height) };
        }
        for (&edge, &(from, to)) in edges.iter().zip(&ends) {
            let placed = graph.edge(&key(from), &key(to), Some(&key(edge)));
            let (start, end) = (self.frames[from], self.frames[to]);
            let points: Vec<_> = placed.iter().flat_map(|placed| &placed.points).map(|at| point(at.x, at.y)).collect();
            let middle = points.get(points.len() / 2).copied().unwrap_or(start.centre.towards(end.centre, 0.5));
            let route = &mut self.routes[edge];
            route.label.centre = placed.and_then(|placed| Some(point(placed.x?, placed.y?))).unwrap_or(middle);
            // Dagre ends a route on the box around a shape. From the centre, it can be cut at the true outline.
            let bends = points.get(1..points.len().saturating_sub(1)).unwrap_or_default();
            route.points = if from == to {
                routes::self_loop(start, middle)
            } else {
                [&[start.centre], bends, &[end.centre]].concat()
            };
        }
        Ok(())
    }

    /// Dagre joins only plain nodes, so an edge leaves an open subgraph from a last node, and enters it at a first.
    fn ends(&self, edge: usize, nodes: &[usize]) -> (usize, usize) {
        let chart = self.chart;
        let stand_in = |group: usize, leaving: bool| {
            if !self.is_open[group] {
                return group;
            }
            let members = nodes.iter().copied().filter(|&node| !self.is_open[node] && holds(chart, group, node));
            let onward = |member: &usize| {
                let ends =
                    chart.edges.iter().map(|edge| if leaving { (edge.from, edge.to) } else { (edge.to, edge.from) });
                ends.filter(|&(near, far)| near == *member && holds(chart, group, far)).count()
            };
            if leaving { members.rev().min_by_key(onward) } else { members.min_by_key(onward) }.unwrap_or(group)
        };
        (stand_in(chart.edges[edge].from, true), stand_in(chart.edges[edge].to, false))
    }

    fn make_room_for_title(&mut self, group: usize, nodes: &[usize], edges: &[usize]) {
        let (frame, text) = (self.frames[group], self.labels.nodes[group].size);
        let members = nodes.iter().filter(|&&node| self.chart.nodes[node].parent == Some(group));
        let first = members.map(|&node| self.frames[node].low().y).fold(frame.high().y, f64::min);
        let taller = (frame.low().y + heading_height(text) + PADDING - first).max(0.0);
        let wider = (text.x + 2.0 * PADDING - frame.size.x).max(0.0) / 2.0;
        // Distances only grow, so nothing that was apart comes to overlap.
        let Frame { centre, size } = frame.grown(-0.5);
        let stretch = |at: &mut Point| {
            at.x +=
                wider * f64::from(u8::from(at.x > centre.x - size.x / 2.0) + u8::from(at.x > centre.x + size.x / 2.0));
            at.y += if at.y > centre.y - size.y / 2.0 { taller } else { 0.0 };
        };
        for &node in nodes {
            let frame = &mut self.frames[node];
            if self.is_open[node] {
                let mut corners = [frame.low(), frame.high()];
                corners.iter_mut().for_each(stretch);
                *frame = Frame::between(corners[0], corners[1]);
            } else {
                stretch(&mut frame.centre);
            }
        }
        edges.iter().for_each(|&edge| self.routes[edge].places().for_each(stretch));
    }

    fn move_contents(&mut self, group: usize, step: Point) {
        let chart = self.chart;
        let frames = self.frames.iter_mut().enumerate().filter(|(node, _)| holds(chart, group, *node));
        let routes = self.routes.iter_mut().zip(&chart.edges).filter(|(_, edge)| holds(chart, group, edge.from));
        for at in frames.map(|(_, frame)| &mut frame.centre).chain(routes.flat_map(|(route, _)| route.places())) {
            *at = *at + step;
        }
    }
}

impl Layout {
    /// The leftmost place along the top of a subgraph where no edge crosses its title; failing that, the first, and true.
    pub fn title_place(&self, group: usize, text: Point) -> (Point, bool) {
        let frame = self.frames[group];
        let first = frame.low() + point(PADDING - 2.0, 7.0) + text * 0.5;
        let band = [first.y - text.y / 2.0, first.y + text.y / 2.0];
        // From left to right, the part of each leg that is level with the title.
        let legs = self.routes.iter().flat_map(|route| route.points.windows(2));
        let mut taken: Vec<_> = legs
            .filter(|leg| leg[0].y.min(leg[1].y) < band[1] && leg[0].y.max(leg[1].y) > band[0])
            .map(|leg| band.map(|y| leg[0].towards(leg[1], ((y - leg[0].y) / (leg[1].y - leg[0].y)).clamp(0.0, 1.0)).x))
            .map(|[one, other]| (one.min(other), one.max(other)))
            .collect();
        taken.sort_by(|one, other| one.0.total_cmp(&other.0));
        let reach = text.x / 2.0 + 8.0;
        let x =
            taken.into_iter().fold(first.x, |x, (left, right)| if left < x + reach { x.max(right + reach) } else { x });
        if x + reach <= frame.high().x { (point(x, first.y), false) } else { (first, true) }
    }
}

/// What is left of [`BUDGET`].
struct Work(usize);

impl WorkControl for Work {
    fn charge(&mut self, units: usize) -> Result<(), WorkError> {
        self.0 = self.0.checked_sub(units).ok_or(WorkError::Interrupted)?;
        Ok(())
    }
}

impl Route {
    fn places(&mut self) -> impl Iterator<Item = &mut Point> {
        self.points.iter_mut().chain([&mut self.label.centre])
    }
}

/// What a title of this size adds to the top of its subgraph.
fn heading_height(text: Point) -> f64 {
    if text.y > 0.0 { text.y + 2.0 } else { 0.0 }
}
