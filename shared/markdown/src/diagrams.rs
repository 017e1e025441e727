//! Whether a mermaid fence draws, and whether its labels show as meant.

use backchannel_text::{clip, exceeds};
use merman_core::{Error, SemanticParser};
use merman_model::families::flowchart::FlowchartModel;
use merman_model::{MermaidConfig, SemanticDiagramModel};
use pulldown_cmark::{Event, Tag};

use crate::warnings::{Fault, Kind, MOST_WARNINGS};

const MOST_CHARACTERS: usize = 24_000;
const LONGEST_STATEMENT: usize = 2_000;
const MOST_NODES: usize = 300;
const MOST_EDGES: usize = 600;

/// The tags that a plain label renders.
const LABEL_TAGS: [&str; 6] = ["br", "b", "i", "code", "u", "s"];

/// Stands for the `<` of any other tag, which merman would drop from its label. One byte, so offsets hold.
const UNKNOWN_TAG: &str = "\x7f";

/// Offsets in the faults point into `source`.
pub(crate) fn check(source: &str) -> Vec<Fault> {
    let marked = mark_unknown_tags(source);
    match flowchart(&marked) {
        Ok(chart) => literal_labels(&marked, &chart),
        Err((kind, at, message)) => {
            vec![Fault { kind, at, message, fallback: clip(source.trim_end(), 280).into_owned() }]
        }
    }
}

fn mark_unknown_tags(source: &str) -> String {
    let mut pieces = source.split('<');
    let mut marked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece.trim_start_matches('/').split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        // In `A{i<n} --> B` the label ends before any `>`, so that is a comparison.
        let in_label = piece.split(['"', '\n', ']', '}', ')', '|']).next().unwrap_or_default();
        let opens_attribute = in_label.ends_with('=') && piece[in_label.len()..].starts_with('"');
        let is_tag = name.starts_with(|c: char| c.is_ascii_alphabetic()) && (in_label.contains('>') || opens_attribute);
        let known = LABEL_TAGS.iter().any(|known| name.eq_ignore_ascii_case(known));
        marked.extend([if is_tag && !known { UNKNOWN_TAG } else { "<" }, piece]);
    }
    marked
}

fn flowchart(source: &str) -> Result<FlowchartModel, (Kind, usize, String)> {
    let too_big =
        |limit: usize, what: &str| (Kind::DiagramUnsupported, 0, format!("Over {limit} {what}: split it up."));
    let other_type = |name: &str| {
        (Kind::DiagramUnsupported, 0, format!("Only flowchart and graph diagrams are drawn, and this one is {name}."))
    };
    if exceeds(source, MOST_CHARACTERS) {
        return Err(too_big(MOST_CHARACTERS, "characters"));
    }
    if source.split(['\n', ';']).any(|statement| exceeds(statement, LONGEST_STATEMENT)) {
        return Err(too_big(LONGEST_STATEMENT, "characters in one statement"));
    }
    let config = MermaidConfig::from_value(serde_json::json!({ "maxEdges": MOST_EDGES }));
    let parsed =
        SemanticParser::new().with_site_config(config).parse_diagram_sync(source).map_err(|error| match error {
            Error::DiagramParse { diagnostic, .. } if diagnostic.message().contains("maxEdges") => {
                too_big(MOST_EDGES, "edges")
            }
            Error::DiagramParse { diagram_type, diagnostic } if diagram_type.starts_with("flowchart") => {
                let at = diagnostic.span().map_or(0, |span| span.start.min(source.trim_end().len()));
                (Kind::DiagramParseError, at, diagnostic.message().replace(UNKNOWN_TAG, "<"))
            }
            Error::UnsupportedDiagram { diagram_type } | Error::DiagramParse { diagram_type, .. } => {
                other_type(&diagram_type)
            }
            Error::DetectType(_) => {
                (Kind::DiagramParseError, 0, "Start with a header such as `flowchart TD`.".to_owned())
            }
            error => (Kind::DiagramParseError, 0, error.to_string()),
        })?;
    match parsed.model {
        SemanticDiagramModel::Flowchart(chart) if chart.nodes.len() > MOST_NODES => Err(too_big(MOST_NODES, "nodes")),
        SemanticDiagramModel::Flowchart(chart) => Ok(chart),
        _ => Err(other_type(&parsed.metadata.diagram_type)),
    }
}

fn literal_labels(source: &str, chart: &FlowchartModel) -> Vec<Fault> {
    let nodes = chart.nodes.iter().map(|node| (node.label.as_deref(), &node.label_type, true));
    let edges = chart.edges.iter().map(|edge| (edge.label.as_deref(), &edge.label_type, false));
    let groups = chart.subgraphs.iter().map(|group| (Some(group.title.as_str()), &group.label_type, false));
    let mut faults: Vec<Fault> = nodes
        .chain(edges)
        .chain(groups)
        .filter_map(|(label, label_type, in_node)| {
            let label = label?;
            let (markup, message) = match label_type.as_deref() {
                Some("markdown") => markdown_problem(label, in_node)?,
                _ => plain_problem(label)?,
            };
            let at = source.find(label).map(|at| at + label.find(markup).unwrap_or(0)).or_else(|| source.find(markup));
            let at = source[..at.unwrap_or(0)].rfind('\n').map_or(0, |newline| newline + 1);
            let fallback = clip(source[at..].lines().next().unwrap_or_default().trim(), 160).replace(UNKNOWN_TAG, "<");
            Some(Fault { kind: Kind::DiagramLabelLiteral, at, message: message.to_owned(), fallback })
        })
        .collect();
    faults.sort_by_key(|fault| fault.at);
    faults.dedup_by_key(|fault| fault.at);
    faults.truncate(MOST_WARNINGS);
    faults
}

/// The markup that shows as typed, and what to do about it.
type Problem<'a> = (&'a str, &'static str);

fn plain_problem(label: &str) -> Option<Problem<'_>> {
    if label.contains("**") {
        return Some(("**", "A plain label shows ** as typed. Write it as A[\"`**bold**`\"], or use <b>."));
    }
    let advice = "A label renders only <br/>, <b>, <i>, <code>, <u> and <s>. Other tags show as typed.";
    label.contains(UNKNOWN_TAG).then_some((UNKNOWN_TAG, advice))
}

fn markdown_problem(label: &str, in_node: bool) -> Option<Problem<'_>> {
    // A label's lines are indented with the diagram, which markdown would take for code.
    let flush = label.lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
    let first_line_of = |text: &str| {
        let line = text.lines().next()?;
        label.find(line).map(|at| &label[at..at + line.len()])
    };
    crate::document::parse(&flush).find_map(|(event, range)| {
        let advice = match event {
            Event::Start(Tag::Link { .. }) => {
                "A link in a label shows as typed. Put it in the text beside the diagram."
            }
            Event::Start(Tag::Table(_)) if !in_node => "Only a node's label draws a table. Move it into a node.",
            _ => return None,
        };
        Some((first_line_of(&flush[range])?, advice))
    })
}
