//! A strict hierarchy, drawn as an indented list with connectors.

use crate::graph::{Graph, quote};
use crate::label::{self, columns};
use crate::{Error, limits};

/// A graph in which every node but the root has one parent, and descends from the root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub graph: Graph,
    root: usize,
}

impl Tree {
    pub fn new(root: &str, graph: Graph) -> Result<Self, Error> {
        let root = graph.find("root", root)?;
        let mut parents = vec![None; graph.nodes.len()];
        for edge in &graph.edges {
            if parents[edge.to].replace(edge.from).is_some() || edge.to == root {
                return Err(Error::Invalid(format!(
                    "`edges` reaches {} twice, so this is not a tree; use form digraph",
                    quote(&graph.nodes[edge.to].id)
                )));
            }
        }
        let descends = |node: usize| {
            std::iter::successors(Some(node), |&node| parents[node]).take(parents.len()).any(|node| node == root)
        };
        match (0..parents.len()).find(|&node| !descends(node)) {
            Some(stray) => Err(Error::Invalid(format!(
                "{} cannot be reached from `root`; add an edge to it, or use form digraph",
                quote(&graph.nodes[stray].id)
            ))),
            None => Ok(Self { graph, root }),
        }
    }

    pub fn draw(&self, width: i32) -> Result<Vec<String>, Error> {
        let mut lines = label::hanging("", "", &self.graph.nodes[self.root].label, width);
        self.branches(self.root, "", width, &mut lines)?;
        Ok(lines)
    }

    fn branches(&self, parent: usize, indent: &str, width: i32, lines: &mut Vec<String>) -> Result<(), Error> {
        let mut edges = self.graph.edges.iter().filter(|edge| edge.from == parent).peekable();
        while let Some(edge) = edges.next() {
            let (first, rest) = if edges.peek().is_some() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
            let (first, rest) = (format!("{indent}{first}"), format!("{indent}{rest}"));
            let name = &self.graph.nodes[edge.to].label;
            let text = if edge.label.is_empty() { name.clone() } else { format!("{name} ({})", edge.label) };
            if width - columns(&first) < columns(&text).min(6) {
                let reason = format!("this tree is too deep for {width} columns");
                return Err(Error::Illegible { reason, fallbacks: limits::GRAPH_FALLBACKS });
            }
            lines.append(&mut label::hanging(&first, &rest, &text, width));
            self.branches(edge.to, &rest, width, lines)?;
        }
        Ok(())
    }
}
