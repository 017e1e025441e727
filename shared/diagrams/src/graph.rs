//! Boxes and arrows: what flowcharts, state machines and trees all come down to.

use std::collections::HashMap;

use crate::{Error, fsl, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    #[default]
    Down,
    Up,
    Right,
    Left,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Box,
    Round,
    Decision,
    Note,
    Start,
    End,
    Choice,
    /// A fork or a join.
    Bar,
    /// A subgraph or composite state, with its own direction if it has one.
    Group(Option<Direction>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stroke {
    #[default]
    Solid,
    Dotted,
    Thick,
    /// Not drawn; it only puts one node after another.
    Hidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Head {
    Arrow,
    /// An asynchronous message.
    Open,
    Cross,
    Circle,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: String,
    pub label: String,
    pub shape: Shape,
    /// The index of the group that it is in.
    pub parent: Option<usize>,
    pub active: bool,
}

impl Node {
    pub(crate) fn new(id: &str, label: String, shape: Shape) -> Self {
        Self { id: id.to_owned(), label, shape, parent: None, active: false }
    }

    pub(crate) fn is_group(&self) -> bool {
        matches!(self.shape, Shape::Group(_))
    }
}

/// An edge of a graph, or a message of a sequence. Its ends are indexes of nodes, or of actors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub stroke: Stroke,
    /// The mark at the `from` end.
    pub tail: Option<Head>,
    pub head: Option<Head>,
}

impl Edge {
    pub(crate) fn arrow(from: usize, to: usize, label: String) -> Self {
        Self { from, to, label, stroke: Stroke::Solid, tail: None, head: Some(Head::Arrow) }
    }
}

/// An edge or a message as callers give it: by the names of its ends. The label may be empty.
#[derive(Clone, Copy, Debug)]
pub struct Arrow<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub label: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    pub(crate) title: String,
    pub(crate) direction: Direction,
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
}

impl Graph {
    /// `nodes` are pairs of an id and a label, which may be empty. If there are any, they must cover every end of
    /// `arrows`; if not, the nodes are those ends in order of first mention.
    pub fn new(nodes: &[(&str, &str)], arrows: &[Arrow]) -> Result<Self, Error> {
        limits::check_graph(nodes.len(), arrows.len())?;
        let mut graph = Self::default();
        let mut index = HashMap::new();
        for &(id, label) in nodes {
            if index.insert(id, graph.add(id, label)?).is_some() {
                return Err(Error::Invalid(format!("`nodes` has the id {} twice; ids must be unique", quote(id))));
            }
        }
        for arrow in arrows {
            let [from, to] = [arrow.from, arrow.to].map(|id| match index.get(id) {
                Some(&known) => Ok(known),
                None if nodes.is_empty() => graph.add(id, "").inspect(|&added| _ = index.insert(id, added)),
                None => Err(Error::Invalid(format!(
                    "`edges` names {}, which is not in `nodes`; add it there, or leave `nodes` out",
                    quote(id)
                ))),
            });
            graph.edges.push(Edge::arrow(from?, to?, limits::checked_label(arrow.label)?));
        }
        if graph.nodes.is_empty() {
            return Err(Error::Invalid("`edges` is empty; give at least one {from, to}".to_owned()));
        }
        limits::check_graph(graph.nodes.len(), graph.edges.len())?;
        Ok(graph)
    }

    fn add(&mut self, id: &str, label: &str) -> Result<usize, Error> {
        let name = limits::checked_name(id, "a node's id")?;
        let label = Some(limits::checked_label(label)?).filter(|label| !label.is_empty()).unwrap_or(name);
        self.nodes.push(Node::new(id, label, Shape::Box));
        Ok(self.nodes.len() - 1)
    }

    /// The transitions of FSL source, with `nodes` as in [`Graph::new`].
    pub fn from_fsl(nodes: &[(&str, &str)], source: &str) -> Result<Self, Error> {
        limits::check_source(source)?;
        let transitions = fsl::parse(source)?;
        let arrows = transitions.iter().map(|step| Arrow {
            from: &step.from,
            to: &step.to,
            label: step.action.as_deref().unwrap_or(""),
        });
        Self::new(nodes, &arrows.collect::<Vec<_>>())
    }

    pub(crate) fn find(&self, argument: &str, id: &str) -> Result<usize, Error> {
        let ids = || self.nodes.iter().map(|node| node.id.as_str());
        ids().position(|known| known == id).ok_or_else(|| unknown(argument, id, ids()))
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }
}

/// A name from the input, made fit for a message.
pub(crate) fn quote(name: &str) -> String {
    format!("'{}'", backchannel_text::clip(&backchannel_text::one_line(name), 40))
}

pub(crate) fn unknown<'a>(argument: &str, name: &str, mut known: impl Iterator<Item = &'a str>) -> Error {
    let some: Vec<_> = known.by_ref().take(12).map(quote).collect();
    let more = if known.next().is_some() { ", …" } else { "" };
    Error::Invalid(format!("`{argument}` names {}, which is not one of {}{more}", quote(name), some.join(", ")))
}
