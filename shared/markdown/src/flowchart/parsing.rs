//! From a mermaid fence to a [`Flowchart`], or to the reason that there is none.

use std::collections::HashMap;
use std::sync::LazyLock;

use backchannel_text::{clip, exceeds};
use merman_core::{Error, SemanticParser};
use merman_model::families::flowchart::{FlowEdgeVisibility, FlowchartModel};
use merman_model::{MermaidConfig, SemanticDiagramModel};

use super::labels::{self, Label};
use super::{Direction, Edge, Flowchart, Node, Shape, Style};
use crate::warnings::{Fault, Kind, MOST_WARNINGS};

const MOST_CHARACTERS: usize = 24_000;
const LONGEST_STATEMENT: usize = 2_000;
const MOST_NODES: usize = 300;
const MOST_EDGES: usize = 600;
const DEEPEST: usize = 10;

/// Unless the appearance is settled here, merman copies all its settings for each chart, which costs more than parsing.
static PARSER: LazyLock<SemanticParser> = LazyLock::new(|| {
    let appearance = serde_json::json!({ "theme": "default", "look": "classic", "layout": "dagre" });
    let mut config = appearance.clone();
    config["flowchart"] = appearance;
    config["maxEdges"] = MOST_EDGES.into();
    SemanticParser::new().with_site_config(MermaidConfig::from_value(config))
});

/// The kind of warning, an offset in the source, and the message.
type Refusal = (Kind, usize, String);

fn too_big(limit: usize, what: &str) -> Refusal {
    (Kind::DiagramUnsupported, 0, format!("Over {limit} {what}: split it up."))
}

/// Offsets in the faults point into `source`.
pub(crate) fn check(source: &str) -> Vec<Fault> {
    match read(source) {
        Ok((_, mut faults)) => {
            faults.sort_by_key(|fault| fault.at);
            faults.dedup_by_key(|fault| fault.at);
            faults.truncate(MOST_WARNINGS);
            faults
        }
        Err((kind, at, message)) => {
            vec![Fault { kind, at, message, fallback: clip(source.trim_end(), 280).into_owned() }]
        }
    }
}

/// The chart, and the labels in it that show their markup.
pub(super) fn read(source: &str) -> Result<(Flowchart, Vec<Fault>), Refusal> {
    let (model, title) = model(&labels::hide(source))?;
    let mut builder = Builder { source, model: &model, faults: Vec::new() };
    let (nodes, index) = builder.nodes();
    let mut chart = Flowchart {
        title: builder.label(&title, &None, false),
        direction: Direction::named(model.direction.as_deref().unwrap_or_default()),
        edges: builder.edges(&index),
        nodes,
    };
    for subgraph in &model.subgraphs {
        let group = index[subgraph.id.as_str()];
        for &member in subgraph.nodes.iter().filter_map(|id| index.get(id.as_str())) {
            // Two subgraphs may name each other.
            if member != group && chart.ancestors(group).all(|around| around != member) {
                chart.nodes[member].parent.get_or_insert(group);
            }
        }
    }
    if chart.nodes.is_empty() {
        Err((Kind::DiagramParseError, 0, "It has no nodes. Add a line such as `A --> B`.".to_owned()))
    } else if (0..chart.nodes.len()).any(|node| chart.ancestors(node).count() > DEEPEST) {
        Err(too_big(DEEPEST, "levels of subgraphs"))
    } else {
        Ok((chart, builder.faults))
    }
}

/// The model, and the title from its front matter.
fn model(source: &str) -> Result<(FlowchartModel, String), Refusal> {
    let other_type = |name: &str| {
        (Kind::DiagramUnsupported, 0, format!("Only flowchart and graph diagrams are drawn, and this one is {name}."))
    };
    if exceeds(source, MOST_CHARACTERS) {
        return Err(too_big(MOST_CHARACTERS, "characters"));
    }
    if source.split(['\n', ';']).any(|statement| exceeds(statement, LONGEST_STATEMENT)) {
        return Err(too_big(LONGEST_STATEMENT, "characters in one statement"));
    }
    let parsed = PARSER.parse_diagram_sync(source).map_err(|error| match error {
        Error::DiagramParse { diagnostic, .. } if diagnostic.message().contains("maxEdges") => {
            too_big(MOST_EDGES, "edges")
        }
        Error::DiagramParse { diagram_type, diagnostic } if diagram_type.starts_with("flowchart") => {
            let at = diagnostic.span().map_or(0, |span| span.start.min(source.trim_end().len()));
            (Kind::DiagramParseError, at, labels::restore(diagnostic.message()))
        }
        Error::UnsupportedDiagram { diagram_type } | Error::DiagramParse { diagram_type, .. } => {
            other_type(&diagram_type)
        }
        Error::DetectType(_) => (Kind::DiagramParseError, 0, "Start with a header such as `flowchart TD`.".to_owned()),
        error => (Kind::DiagramParseError, 0, error.to_string()),
    })?;
    match parsed.model {
        SemanticDiagramModel::Flowchart(chart) if chart.nodes.len().max(chart.subgraphs.len()) > MOST_NODES => {
            Err(too_big(MOST_NODES, "nodes"))
        }
        SemanticDiagramModel::Flowchart(chart) => Ok((chart, parsed.metadata.title.unwrap_or_default())),
        _ => Err(other_type(&parsed.metadata.diagram_type)),
    }
}

struct Builder<'a> {
    source: &'a str,
    model: &'a FlowchartModel,
    faults: Vec<Fault>,
}

impl<'a> Builder<'a> {
    /// Subgraphs and then nodes, and the place of each id among them.
    fn nodes(&mut self) -> (Vec<Node>, HashMap<&'a str, usize>) {
        let model = self.model;
        let (mut nodes, mut index) = (Vec::new(), HashMap::new());
        for (ordinal, group) in model.subgraphs.iter().enumerate() {
            if *index.entry(group.id.as_str()).or_insert(nodes.len()) == nodes.len() {
                let (classes, styles) = model.subgraph_vertex_styles.effective_subgraph_css(ordinal, group);
                nodes.push(Node {
                    label: self.label(model.subgraph_title_source(ordinal, group), &group.label_type, false),
                    shape: Shape::Group(group.dir.as_deref().filter(|_| group.has_explicit_dir).map(Direction::named)),
                    style: Style::of(self.of_classes(classes).chain(styles)),
                    parent: None,
                });
            }
        }
        for node in &model.nodes {
            if *index.entry(node.id.as_str()).or_insert(nodes.len()) == nodes.len() {
                let usual = model.class_defs.get("default").into_iter().flatten();
                nodes.push(Node {
                    label: self.label(model.node_label_source(node).unwrap_or(&node.id), &node.label_type, true),
                    shape: Shape::named(node.shape.as_deref().unwrap_or_default()),
                    style: Style::of(usual.chain(self.of_classes(&node.classes)).chain(&node.styles)),
                    parent: None,
                });
            }
        }
        (nodes, index)
    }

    fn edges(&mut self, index: &HashMap<&str, usize>) -> Vec<Edge> {
        let model = self.model;
        let edges = model.edges.iter().enumerate().filter_map(|(ordinal, edge)| {
            let usual = model.edge_defaults.iter().flat_map(|defaults| &defaults.style);
            Some(Edge {
                from: *index.get(edge.from.as_str())?,
                to: *index.get(edge.to.as_str())?,
                label: self.label(model.edge_label_source(ordinal, edge).unwrap_or_default(), &edge.label_type, false),
                stroke: (edge.visibility == FlowEdgeVisibility::Visible).then_some(edge.stroke_kind),
                tail: edge.start_marker,
                head: edge.end_marker,
                length: edge.length,
                style: Style::of(usual.chain(self.of_classes(&edge.classes)).chain(&edge.style)),
            })
        });
        edges.collect()
    }

    fn of_classes(&self, classes: &'a [String]) -> impl Iterator<Item = &'a String> + use<'a> {
        let definitions = &self.model.class_defs;
        classes.iter().filter_map(|class| definitions.get(class)).flatten()
    }

    fn label(&mut self, text: &str, kind: &Option<String>, in_node: bool) -> Label {
        let (label, problem) = labels::read(text, kind.as_deref() == Some("markdown"), in_node);
        if let Some(labels::Problem { markup, advice }) = problem {
            let (source, text) = (self.source, labels::restore(text));
            let at = source.find(&text).map(|at| at + text.find(&markup).unwrap_or(0)).or_else(|| source.find(&markup));
            let at = source[..at.unwrap_or(0)].rfind('\n').map_or(0, |newline| newline + 1);
            let fallback = clip(source[at..].lines().next().unwrap_or_default().trim(), 160).into_owned();
            self.faults.push(Fault { kind: Kind::DiagramLabelLiteral, at, message: advice.to_owned(), fallback });
        }
        label
    }
}
