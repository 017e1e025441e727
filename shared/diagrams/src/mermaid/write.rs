//! Mermaid for diagrams that were given as lists. It parses back to the same nodes, labels and arrows.

use super::ACTIVE_CLASS;
use crate::graph::Graph;
use crate::sequence::{Sequence, Step};

/// Words that mermaid reads as syntax, in any letter case, where a name should be.
const RESERVED: &str = "accdescr acctitle activate actor alt and as autonumber box break call class classdef click \
    create critical deactivate default destroy details direction else end flowchart graph hide href interpolate left \
    link links linkstyle loop note off opt option over par par_over participant properties rect right root \
    root_end root_start scale sequencediagram state statediagram style subgraph title _blank _parent _self _top";

pub fn flowchart(graph: &Graph) -> String {
    let ids = ids(graph.nodes.iter().map(|node| node.id.as_str()));
    let nodes = graph.nodes.iter().zip(&ids).map(|(node, id)| format!("{id}[\"{}\"]", escape(&node.label)));
    let edges = graph.edges.iter().map(|edge| match (&ids[edge.from], &ids[edge.to], escape(&edge.label)) {
        (from, to, label) if label.is_empty() => format!("{from} --> {to}"),
        (from, to, label) if label.chars().all(|c| c.is_alphanumeric() || c == ' ') => {
            format!("{from} -->|{label}| {to}")
        }
        (from, to, label) => format!("{from} -->|\"{label}\"| {to}"),
    });
    source("flowchart TD", nodes.chain(edges).chain(active(graph, &ids)))
}

pub fn state(graph: &Graph) -> String {
    let ids = ids(graph.nodes.iter().map(|node| node.id.as_str()));
    let mentioned = |index: usize| graph.edges.iter().any(|edge| edge.from == index || edge.to == index);
    let states =
        graph.nodes.iter().zip(&ids).enumerate().filter(|(index, (node, id))| node.label != **id || !mentioned(*index));
    let states = states.map(|(_, (node, id))| format!("state \"{}\" as {id}", escape(&node.label)));
    let edges = graph.edges.iter().map(|edge| {
        let colon = if edge.label.is_empty() { "" } else { ": " };
        format!("{} --> {}{colon}{}", ids[edge.from], ids[edge.to], escape(&edge.label))
    });
    source("stateDiagram-v2", states.chain(edges).chain(active(graph, &ids)))
}

pub fn sequence(sequence: &Sequence) -> String {
    let ids = ids(sequence.actors.iter().map(|actor| actor.id.as_str()));
    let actors = sequence.actors.iter().zip(&ids).map(|(actor, id)| {
        if actor.label == *id {
            format!("participant {id}")
        } else {
            format!("participant {id} as {}", escape(&actor.label))
        }
    });
    let messages = sequence.steps.iter().filter_map(|step| match step {
        Step::Message(edge) => Some(format!("{}->>{}: {}", ids[edge.from], ids[edge.to], escape(&edge.label))),
        _ => None,
    });
    source("sequenceDiagram", actors.chain(messages))
}

fn source(header: &str, statements: impl Iterator<Item = String>) -> String {
    statements.fold(header.to_owned(), |source, statement| source + "\n    " + statement.trim_end())
}

fn active(graph: &Graph, ids: &[String]) -> impl Iterator<Item = String> {
    let active = graph.nodes.iter().zip(ids).filter(|(node, _)| node.active);
    active
        .flat_map(|(_, id)| [format!("classDef {ACTIVE_CLASS} font-weight:bold"), format!("class {id} {ACTIVE_CLASS}")])
}

/// Each id as it is if mermaid can take it, and otherwise one made up.
fn ids<'a>(given: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let usable = |id: &str| {
        id.starts_with(|c: char| c.is_ascii_alphabetic())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(id))
            && !id.to_ascii_lowercase().ends_with("direction")
    };
    let taken: Vec<&str> = given.clone().collect();
    let mut spare = (1..).map(|number| format!("n{number}")).filter(|id| !taken.contains(&id.as_str()));
    given.filter_map(|id| if usable(id) { Some(id.to_owned()) } else { spare.next() }).collect()
}

/// Anything that could be syntax becomes an entity code.
fn escape(label: &str) -> String {
    let mut escaped = String::with_capacity(label.len());
    for (at, c) in label.char_indices() {
        // Mermaid takes `direction LR` for a statement wherever it is on a line.
        let ends_keyword = c == ' ' && label.as_bytes()[at.saturating_sub(9)..at].eq_ignore_ascii_case(b"direction");
        match c {
            '\n' => escaped.push_str("<br>"),
            _ if ends_keyword || "\"#%&:;<>\\`|{}[]".contains(c) => escaped.push_str(&format!("#{};", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped
}
