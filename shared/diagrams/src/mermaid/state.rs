use merman_model::families::state::{StateDiagramModel, StateNode};

use super::markup::{self, Syntax};
use super::{ACTIVE_CLASS, direction, index_by_id};
use crate::graph::{Edge, Graph, Node, Shape, Stroke};
use crate::{Error, limits};

pub fn graph(model: &StateDiagramModel, title: String) -> Result<Graph, Error> {
    // merman wraps each note in a group of its own, which is not drawn.
    let nodes = || model.nodes.iter().filter(|node| node.shape != "noteGroup");
    limits::check_graph(nodes().count(), model.edges.len())?;
    let mut graph = Graph { title, direction: direction(&model.direction), ..Graph::default() };
    for node in nodes() {
        let shape = shape(node);
        let label = if matches!(shape, Shape::Start | Shape::End | Shape::Choice | Shape::Bar) {
            String::new()
        } else {
            label(node)?
        };
        let active = node.css_classes.split(' ').any(|class| class == ACTIVE_CLASS);
        graph.nodes.push(Node { active, ..Node::new(&node.id, label, shape) });
    }
    let index = index_by_id(&graph);
    for (place, node) in nodes().enumerate() {
        graph.nodes[place].parent = node.parent_id.as_ref().and_then(|id| index.get(id)).copied();
    }
    for edge in &model.edges {
        let (Some(&from), Some(&to)) = (index.get(&edge.start), index.get(&edge.end)) else {
            return Err(super::dangling(&edge.start, &edge.end));
        };
        let arrow = Edge::arrow(from, to, markup::text(&edge.label, Syntax::Graph)?);
        graph.edges.push(
            match [(from, to), (to, from)].into_iter().find(|&(_, note)| graph.nodes[note].shape == Shape::Note) {
                Some((state, note)) => {
                    graph.nodes[note].parent = graph.nodes[state].parent;
                    Edge { from: state, to: note, stroke: Stroke::Dotted, head: None, ..arrow }
                }
                None => arrow,
            },
        );
    }
    for parent in graph.nodes.iter().filter_map(|node| node.parent).collect::<Vec<_>>() {
        if !graph.nodes[parent].is_group() {
            graph.nodes[parent].shape = Shape::Group(None);
        }
    }
    Ok(graph)
}

fn shape(node: &StateNode) -> Shape {
    match node.shape.as_str() {
        _ if node.is_group => {
            Shape::Group(node.dir.as_deref().filter(|_| node.explicit_dir == Some(true)).map(direction))
        }
        "stateStart" => Shape::Start,
        "stateEnd" => Shape::End,
        "choice" => Shape::Choice,
        "fork" | "join" => Shape::Bar,
        "note" => Shape::Note,
        _ => Shape::Round,
    }
}

/// A state's name, then each of its descriptions on a line.
fn label(node: &StateNode) -> Result<String, Error> {
    let mut lines: Vec<&str> = match &node.label {
        Some(label) => label
            .as_array()
            .map_or(std::slice::from_ref(label), Vec::as_slice)
            .iter()
            .filter_map(|line| line.as_str())
            .collect(),
        None => vec![&node.id],
    };
    lines.extend(node.description.iter().flatten().map(String::as_str));
    markup::text(&lines.join("\n"), Syntax::Graph)
}
