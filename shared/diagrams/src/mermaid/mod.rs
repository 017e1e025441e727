//! Mermaid source in and out. merman parses; these modules turn its models into ours.

mod flowchart;
mod markup;
mod sequence;
mod state;
pub mod write;

use std::collections::HashMap;

use merman_core::{Error as ParseError, SemanticParser};
use merman_model::SemanticDiagramModel as Model;

use crate::graph::{Direction, Graph, Node, quote};
use crate::{Error, Form, limits};

/// The class that marks the active state.
const ACTIVE_CLASS: &str = "active";
const KINDS: &str = "start with `flowchart`, `graph`, `stateDiagram-v2` or `sequenceDiagram`";

/// `source` without a markdown fence round it. Every line stays where it was.
pub fn unfenced(source: &str) -> String {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (before, rest) = source.split_at(source.len() - source.trim_start().len());
    match rest.trim_end().strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n')) {
        Some((_, inside)) => format!("{before}\n{inside}"),
        None => source,
    }
}

pub fn parse(source: &str) -> Result<Form, Error> {
    let source = sequence::with_plain_comments(markup::protect(source));
    let parsed = SemanticParser::new().parse_diagram_sync(&source).map_err(|error| explain(&error, &source))?;
    let title = markup::text(parsed.metadata.title.as_deref().unwrap_or(""), markup::Syntax::Plain)?;
    match parsed.model {
        Model::Flowchart(model) => Ok(Form::Flow(checked(flowchart::graph(&model, title)?)?)),
        Model::State(model) => Ok(Form::State(checked(state::graph(&model, title)?)?)),
        Model::Sequence(model) => Ok(Form::Sequence(sequence::sequence(&model, title)?)),
        _ => Err(unsupported(&parsed.metadata.diagram_type)),
    }
}

fn unsupported(kind: &str) -> Error {
    Error::Invalid(format!("a mermaid `{kind}` diagram cannot be drawn as text; {KINDS}"))
}

fn checked(graph: Graph) -> Result<Graph, Error> {
    if graph.nodes.is_empty() {
        return Err(Error::Invalid("the diagram has no nodes; add a line such as `a --> b`".to_owned()));
    }
    let ancestors = |node: &Node| std::iter::successors(node.parent, |&group| graph.nodes[group].parent);
    let deepest = graph.nodes.iter().map(|node| ancestors(node).take(limits::NESTING + 1).count()).max();
    limits::at_most(limits::NESTING, deepest.unwrap_or(0), "levels of nesting", "draw the inner groups by themselves")?;
    Ok(graph)
}

fn explain(error: &ParseError, source: &str) -> Error {
    let one_line = |message: &str| {
        backchannel_text::clip(&backchannel_text::one_line(&markup::restore(message)), 300).into_owned()
    };
    match error {
        ParseError::UnsupportedDiagram { diagram_type } => unsupported(diagram_type),
        ParseError::DetectType(_) => {
            let start = source.len() - source.trim_start().len();
            Error::syntax_at(source, start, format!("this is not a mermaid diagram; {KINDS}"))
        }
        ParseError::DiagramParse { diagnostic, .. } if diagnostic.message().contains("maxEdges") => Error::Illegible {
            reason: format!("there are too many edges; the limit is {}", limits::EDGES),
            fallbacks: limits::SIZE_FALLBACKS,
        },
        ParseError::DiagramParse { diagnostic, .. } | ParseError::SourceConfig { diagnostic } => {
            let help = diagnostic.help().map(|help| format!(". {help}")).unwrap_or_default();
            // merman's own offsets are into text that it has rewritten.
            let message = diagnostic.message();
            let message = message.strip_prefix("Unexpected character at").map_or(message, |_| "unexpected character");
            let start = diagnostic.span().map_or_else(|| first_failing_line(source, error), |span| span.start);
            let start = source.floor_char_boundary(start.min(source.trim_end().len()));
            let line = source[source[..start].rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or("");
            let line = backchannel_text::clip(line.trim(), 80);
            let help = if message.contains("statement separator") && line.contains(';') {
                ". A `;` ends the statement; in text, write `#59;`"
            } else if message.starts_with("unexpected end;") && line != "end" {
                ". `end` is a keyword; as a name, write `End` or `done[end]`"
            } else {
                &help
            };
            Error::syntax_at(source, start, one_line(&format!("in `{line}`: {message}{help}")))
        }
        _ => Error::syntax_at(source, first_failing_line(source, error), one_line(&error.to_string())),
    }
}

/// For an error that comes with no place: the start of the first line by which the source has that error.
fn first_failing_line(source: &str, error: &ParseError) -> usize {
    let message = error.to_string();
    let ends: Vec<usize> = source.match_indices('\n').map(|(at, _)| at + 1).collect();
    let sound = |&end: &usize| {
        !SemanticParser::new().parse_diagram_sync(&source[..end]).is_err_and(|error| error.to_string() == message)
    };
    ends.partition_point(sound).checked_sub(1).map_or(0, |line| ends[line])
}

fn direction(keyword: &str) -> Direction {
    match keyword {
        "BT" | "^" => Direction::Up,
        "LR" | ">" => Direction::Right,
        "RL" | "<" => Direction::Left,
        _ => Direction::Down,
    }
}

fn index_by_id(graph: &Graph) -> HashMap<String, usize> {
    graph.nodes.iter().enumerate().map(|(index, node)| (node.id.clone(), index)).collect()
}

fn dangling(from: &str, to: &str) -> Error {
    Error::Invalid(format!("the edge from {} to {} does not join two nodes", quote(from), quote(to)))
}
