use std::collections::HashSet;

use merman_model::families::flowchart::{FlowEdgeMarker, FlowEdgeStroke, FlowEdgeVisibility, FlowchartModel};

use super::markup::{self, Syntax};
use super::{ACTIVE_CLASS, direction, index_by_id};
use crate::graph::{Edge, Graph, Head, Node, Shape, Stroke};
use crate::{Error, limits};

pub fn graph(model: &FlowchartModel, title: String) -> Result<Graph, Error> {
    let groups: HashSet<&str> = model.subgraphs.iter().map(|subgraph| subgraph.id.as_str()).collect();
    let nodes = || model.nodes.iter().filter(|node| !groups.contains(node.id.as_str()));
    limits::check_graph(nodes().count() + groups.len(), model.edges.len())?;
    let mut graph = Graph { title, direction: direction(model.direction.as_deref().unwrap_or("")), ..Graph::default() };
    for node in nodes() {
        let label = text(model.node_label_source(node).unwrap_or(&node.id), &node.label_type)?;
        let active = node.classes.iter().any(|class| class == ACTIVE_CLASS);
        graph.nodes.push(Node { active, ..Node::new(&node.id, label, shape(node.shape.as_deref().unwrap_or(""))) });
    }
    let mut declared = HashSet::new();
    for (ordinal, subgraph) in model.subgraphs.iter().enumerate().filter(|(_, subgraph)| declared.insert(&subgraph.id))
    {
        let mut label = text(model.subgraph_title_source(ordinal, subgraph), &subgraph.label_type)?;
        // An edge may give the group a label of its own: `a --> g[Workers]`.
        if let Some(node) = model.nodes.iter().find(|node| node.id == subgraph.id) {
            let other = text(model.node_label_source(node).unwrap_or(&node.id), &node.label_type)?;
            if other != node.id && !label.contains(&other) {
                label = format!("{label}\n{other}");
            }
        }
        let own = subgraph.dir.as_deref().filter(|_| subgraph.has_explicit_dir).map(direction);
        graph.nodes.push(Node::new(&subgraph.id, label, Shape::Group(own)));
    }
    let index = index_by_id(&graph);
    for subgraph in &model.subgraphs {
        let group = index[&subgraph.id];
        for &member in subgraph.nodes.iter().filter_map(|id| index.get(id)) {
            // A subgraph that names one round it does not come to hold that one.
            let mut around = std::iter::successors(Some(group), |&node| graph.nodes[node].parent);
            if !around.any(|node| node == member) {
                graph.nodes[member].parent.get_or_insert(group);
            }
        }
    }
    for (ordinal, edge) in model.edges.iter().enumerate() {
        let label = text(model.edge_label_source(ordinal, edge).unwrap_or(""), &edge.label_type)?;
        let stroke = match (edge.visibility, edge.stroke_kind) {
            (FlowEdgeVisibility::Invisible, _) if label.is_empty() => Stroke::Hidden,
            // Its label has to hang on something.
            (FlowEdgeVisibility::Invisible, _) | (_, FlowEdgeStroke::Dotted) => Stroke::Dotted,
            (_, FlowEdgeStroke::Thick) => Stroke::Thick,
            (_, FlowEdgeStroke::Normal) => Stroke::Solid,
        };
        let (tail, head) = (head(edge.start_marker), head(edge.end_marker));
        let (Some(&from), Some(&to)) = (index.get(&edge.from), index.get(&edge.to)) else {
            return Err(super::dangling(&edge.from, &edge.to));
        };
        graph.edges.push(Edge { from, to, label, stroke, tail, head });
    }
    Ok(graph)
}

fn text(label: &str, kind: &Option<String>) -> Result<String, Error> {
    markup::text(label, if kind.as_deref() == Some("markdown") { Syntax::Markdown } else { Syntax::Graph })
}

fn head(marker: FlowEdgeMarker) -> Option<Head> {
    match marker {
        FlowEdgeMarker::None => None,
        FlowEdgeMarker::Point => Some(Head::Arrow),
        FlowEdgeMarker::Circle => Some(Head::Circle),
        FlowEdgeMarker::Cross => Some(Head::Cross),
    }
}

/// The nearest of the outlines that text can draw.
fn shape(name: &str) -> Shape {
    match name {
        "diamond" | "diam" | "decision" | "question" | "hexagon" | "hex" | "prepare" => Shape::Decision,
        "round" | "rounded" | "event" | "stadium" | "pill" | "terminal" | "ellipse" | "circle" | "circ"
        | "doublecircle" | "dbl-circ" | "double-circle" | "cylinder" | "cyl" | "db" | "database" | "cloud" => {
            Shape::Round
        }
        "note" | "comment" | "brace" | "brace-l" | "brace-r" | "braces" => Shape::Note,
        _ => Shape::Box,
    }
}
