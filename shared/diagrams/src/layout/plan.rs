//! All that can be settled without knowing a width: which way each edge runs, which edges share a line, and each
//! node's rank.
//!
//! The inside of every group is a [`Level`] of its own, in which an inner group is one big node. An edge becomes one
//! [`Link`] in each level that it passes through. "Upper" and "lower" follow the flow, so they mean left and right in a
//! drawing that runs across.

use std::cmp::Reverse;

use super::walk::Walk;
use crate::graph::{Direction, Edge, Graph, Head, Shape, Stroke};

/// Indexes of the pairs that hold something for each end of a link, or each side of a box.
pub const UPPER: usize = 0;
pub const LOWER: usize = 1;

/// Names a line where it meets a box or a group's border.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wire {
    /// The trunk of a bundle, which is named for its first edge.
    Shared(usize),
    Own(usize),
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub struct End {
    /// An index into the level's members; `None` is the level's own border.
    pub member: Option<usize>,
    pub wire: Wire,
    /// Whether the edge ends here, rather than going on through a group's border.
    pub stops: bool,
    pub head: Option<Head>,
}

#[derive(Clone, Copy, Hash)]
pub struct Link {
    pub edge: usize,
    pub ends: [End; 2],
    /// The end at which the link's bundle comes together.
    pub hub: usize,
    pub labelled: bool,
    /// It runs against the flow, to close a cycle.
    pub back: bool,
    pub stroke: Stroke,
}

impl Link {
    pub fn trunk(&self) -> Wire {
        self.ends[self.hub].wire
    }
}

#[derive(Default, Hash)]
pub struct Member {
    pub node: usize,
    pub rank: usize,
    pub component: usize,
    /// The members that must be on an earlier row.
    pub after: Vec<usize>,
    /// How many lines end on each side of it.
    pub pins: [i32; 2],
    /// Its edges to itself.
    pub loops: Vec<usize>,
}

#[derive(Default, Hash)]
pub struct Level {
    /// In the order in which a reader following the arrows would meet them.
    pub members: Vec<Member>,
    pub links: Vec<Link>,
    /// Some edge reaches the border from inside, so this level must flow as its parent does.
    pub open: bool,
    pub direction: Direction,
    /// How many edges between its members run against the flow.
    pub reversed: usize,
}

/// Which fans get first pick of the edges that could share a trunk.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fans {
    #[default]
    Largest,
    Leaving,
    Arriving,
    /// The largest, but an edge with a label shares nothing.
    Unlabelled,
}

/// When a member moves down from the first rank that it could have.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sink {
    /// If that shortens more links than it stretches.
    #[default]
    ForGain,
    /// If that does no harm.
    Eagerly,
    Never,
}

#[derive(Clone, Copy, Default)]
pub struct Choices {
    pub fans: Fans,
    pub sink: Sink,
    /// Break cycles at as few edges as can be found, and not where a reader following the arrows would.
    pub fewest_reversed: bool,
}

/// Levels are indexed by their group's node; the top level comes last.
pub fn plan(graph: &Graph, direction: Direction, choices: Choices) -> Vec<Level> {
    let top = graph.nodes.len();
    let mut planner = Planner {
        graph,
        choices,
        levels: (0..=top).map(|_| Level::default()).collect(),
        routes: graph.edges.iter().map(|edge| Route::new(graph, edge)).collect(),
        place: vec![0; top],
        entered: vec![false; top],
    };
    for route in planner.routes.iter().zip(&graph.edges).filter(|(_, edge)| edge.stroke != Stroke::Hidden) {
        for path in &route.0.paths {
            path.iter().skip(1).for_each(|&group| planner.levels[group].open = true);
        }
        if route.0.paths[0].is_empty() != route.0.paths[1].is_empty() {
            planner.levels[route.0.level].open = true;
        }
    }
    planner.orient(top, direction);
    let bundles = planner.bundles();
    for (edge, bundle) in bundles.into_iter().enumerate() {
        planner.link(edge, bundle);
    }
    planner.levels.iter_mut().filter(|level| !level.members.is_empty()).for_each(|level| rank(level, choices.sink));
    planner.levels
}

/// Where an edge goes in the tree of groups.
struct Route {
    /// The innermost level that holds both ends.
    level: usize,
    /// From each end (`from`, then `to`) up to a member of that level. Empty for the level's own group.
    paths: [Vec<usize>; 2],
    /// `to` is the upper end.
    upward: bool,
    back: bool,
}

impl Route {
    fn new(graph: &Graph, edge: &Edge) -> Self {
        let ancestry = |node| std::iter::successors(Some(node), |&node: &usize| graph.nodes[node].parent).collect();
        let mut paths: [Vec<usize>; 2] = [ancestry(edge.from), ancestry(edge.to)];
        let mut level = graph.nodes.len();
        while let Some(&shared) = paths[0].last().filter(|&last| Some(last) == paths[1].last()) {
            level = shared;
            paths.iter_mut().for_each(|path| _ = path.pop());
        }
        Self { level, paths, upward: false, back: false }
    }
}

struct Planner<'a> {
    graph: &'a Graph,
    choices: Choices,
    levels: Vec<Level>,
    routes: Vec<Route>,
    /// Each node's index among the members of its level.
    place: Vec<usize>,
    /// Nodes that an edge from outside their level leads to, which makes them a good place to start.
    entered: Vec<bool>,
}

impl Planner<'_> {
    /// Orders a level's members and breaks its cycles, by walking it as a reader would. Then does the levels inside.
    fn orient(&mut self, level: usize, direction: Direction) {
        let graph = self.graph;
        let top = graph.nodes.len();
        let mut arcs = Vec::new();
        for (edge, route) in self.routes.iter_mut().enumerate().filter(|(_, route)| route.level == level) {
            route.upward = matches!(direction, Direction::Up | Direction::Left);
            if let (Some(&from), Some(&to)) = (route.paths[0].last(), route.paths[1].last()) {
                arcs.push((edge, from, to));
            }
        }
        let mut starts: Vec<usize> =
            (0..top).filter(|&node| graph.nodes[node].parent.unwrap_or(top) == level).collect();
        starts.sort_by_cached_key(|&node| {
            let first_out = arcs.iter().position(|arc| arc.1 == node);
            let is_leaf = first_out.is_none() && arcs.iter().any(|arc| arc.2 == node);
            (graph.nodes[node].shape != Shape::Start, is_leaf, !self.entered[node], first_out.unwrap_or(usize::MAX))
        });
        let mut walk = Walk::new(&arcs, top, &starts);
        // Between groups a cycle is often an accident of grouping, and has no order of its own to respect.
        if self.choices.fewest_reversed && starts.iter().any(|&node| graph.nodes[node].is_group()) {
            walk.reverse_fewer();
        }
        for (place, &node) in walk.met.iter().enumerate() {
            self.place[node] = place;
            self.levels[level].members.push(Member { node, component: place, ..Member::default() });
        }
        for &(edge, from, to) in &arcs {
            let route = &mut self.routes[edge];
            route.back = walk.runs_back(from, to);
            self.levels[level].reversed += usize::from(route.back);
            route.upward ^= route.back;
            if !route.back {
                route.paths[1].iter().rev().skip(1).for_each(|&node| self.entered[node] = true);
            }
            let (upper, lower) = if route.upward { (to, from) } else { (from, to) };
            self.levels[level].members[self.place[lower]].after.push(self.place[upper]);
        }
        self.levels[level].direction = direction;
        for node in walk.met {
            if let Shape::Group(own) = graph.nodes[node].shape {
                self.orient(node, own.filter(|_| !self.levels[node].open).unwrap_or(direction));
            }
        }
    }

    /// For each edge, its bundle and whether that is joined at the `from` end (0) or the `to` end (1).
    ///
    /// Edges of one look that leave one node, or reach one node, may share a trunk. No edge is in two bundles, so any
    /// connected figure of lines has one source or one target, and cannot be read as an edge that isn't there. Edges
    /// with no direction share nothing, since their far ends would seem joined to each other.
    fn bundles(&self) -> Vec<(usize, usize)> {
        // A start or end mark has room for only one line.
        let is_mark = |node: usize| matches!(self.graph.nodes[node].shape, Shape::Start | Shape::End | Shape::Choice);
        let mut candidates = Vec::new();
        for (index, (edge, route)) in self.graph.edges.iter().zip(&self.routes).enumerate() {
            let shares = edge.label.is_empty()
                || self.choices.fans != Fans::Unlabelled
                || is_mark(edge.from)
                || is_mark(edge.to);
            if shares && edge.head.is_some() && edge.tail.is_none() && route.paths.iter().all(|path| !path.is_empty()) {
                let look = (route.upward, edge.stroke, edge.head);
                candidates.extend([((0, edge.from, look), index), ((1, edge.to, look), index)]);
            }
        }
        candidates.sort_unstable();
        let mut fans: Vec<_> = candidates.chunk_by(|a, b| a.0 == b.0).filter(|fan| fan.len() > 1).collect();
        let mut bundles = vec![None; self.routes.len()];
        loop {
            let free = |fan: &[(_, usize)]| fan.iter().filter(|(_, edge)| bundles[*edge].is_none()).count();
            fans.retain(|fan| free(fan) > 1);
            let favoured = |end: usize| self.choices.fans == [Fans::Leaving, Fans::Arriving][end];
            let claim =
                |fan: &&&[((usize, usize, _), usize)]| Reverse((is_mark(fan[0].0.1), favoured(fan[0].0.0), free(fan)));
            let Some(&fan) = fans.iter().min_by_key(claim) else { break };
            let mut name = None;
            for &((end, ..), edge) in fan {
                if bundles[edge].is_none() {
                    bundles[edge] = Some((*name.get_or_insert(edge), end));
                }
            }
        }
        bundles.into_iter().enumerate().map(|(edge, bundle)| bundle.unwrap_or((edge, 0))).collect()
    }

    fn link(&mut self, index: usize, (bundle, hub): (usize, usize)) {
        let (edge, route) = (&self.graph.edges[index], &self.routes[index]);
        if edge.stroke == Stroke::Hidden {
            return;
        }
        if edge.from == edge.to {
            let level = self.graph.nodes[edge.from].parent.unwrap_or(self.graph.nodes.len());
            return self.levels[level].members[self.place[edge.from]].loops.push(index);
        }
        let labelled = !edge.label.is_empty();
        let end = |which: usize, member: Option<usize>, stops: bool| End {
            member: member.map(|node| self.place[node]),
            wire: if which == hub || !(stops || labelled) { Wire::Shared(bundle) } else { Wire::Own(index) },
            stops,
            head: [edge.tail, edge.head][which].filter(|_| stops),
        };
        let mut add = |level: usize, mut ends: [End; 2], labelled: bool| {
            if route.upward {
                ends.reverse();
            }
            let level = &mut self.levels[level];
            for (side, end) in [(LOWER, ends[UPPER]), (UPPER, ends[LOWER])] {
                if let Some(member) = end.member
                    && end.stops
                    && !level.links.iter().any(|link| link.ends[1 - side] == end)
                {
                    level.members[member].pins[side] += 1;
                }
            }
            if !level.links.iter().any(|link| link.ends == ends) {
                let hub = hub ^ usize::from(route.upward);
                level.links.push(Link { edge: index, ends, hub, labelled, back: route.back, stroke: edge.stroke });
            }
        };
        let outermost = |which: usize| end(which, route.paths[which].last().copied(), route.paths[which].len() <= 1);
        add(route.level, [outermost(0), outermost(1)], labelled);
        for (which, path) in route.paths.iter().enumerate() {
            for (depth, pair) in path.windows(2).enumerate() {
                let mut ends = [end(which, Some(pair[0]), depth == 0), end(which, None, false)];
                ends.rotate_left(which);
                add(pair[1], ends, false);
            }
        }
    }
}

/// Ranks by longest path, then lets members sink.
fn rank(level: &mut Level, sink: Sink) {
    let members = &mut level.members;
    let arcs: Vec<(usize, usize)> = members
        .iter()
        .enumerate()
        .flat_map(|(lower, member)| member.after.iter().map(move |&upper| (upper, lower)))
        .collect();
    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for &(upper, lower) in &arcs {
            let (rank, component) = (members[upper].rank + 1, members[upper].component.min(members[lower].component));
            settled &= members[lower].rank >= rank && members[upper].component == members[lower].component;
            members[lower].rank = members[lower].rank.max(rank);
            (members[upper].component, members[lower].component) = (component, component);
        }
    }
    let last = members.iter().map(|member| member.rank).max().unwrap_or(0);
    let mut lowest_first: Vec<usize> = (0..members.len()).collect();
    lowest_first.sort_by_key(|&member| Reverse(members[member].rank));
    for member in lowest_first {
        let at_border = |end: usize| {
            level
                .links
                .iter()
                .filter(|link| link.ends[end].member.is_none() && link.ends[1 - end].member == Some(member))
                .count()
        };
        let below = || arcs.iter().filter(|arc| arc.0 == member);
        let (down, up) = (below().count() + at_border(LOWER), members[member].after.len() + at_border(UPPER));
        if down > 0 && sink != Sink::Never && down + usize::from(sink == Sink::Eagerly) > up {
            members[member].rank = below().map(|arc| members[arc.1].rank - 1).min().unwrap_or(last);
        }
    }
}
