//! Diagrams as text, within a given width.
//!
//! A [`Diagram`] is built from lists, from [`fsl`] or from mermaid source, and is checked as it is built. It can then be
//! drawn on a [`Page`] or written as mermaid. Flowcharts and state machines are both a [`Graph`], and go through the
//! layered `layout`; sequences, trees and matrices each have a simpler painter of their own.
//!
//! Width is a constraint to solve. A drawing never exceeds it and never drops a label, and what cannot be drawn legibly
//! is an [`Error`] that names the fallbacks. Nothing here does I/O or reads a clock, so the same input always gives
//! the same drawing.

mod canvas;
mod error;
pub mod fsl;
mod graph;
mod label;
mod layout;
pub mod limits;
mod matrix;
mod mermaid;
mod sequence;
mod seriation;
mod tree;

pub use self::error::Error;
pub use self::graph::{Arrow, Direction, Edge, Graph, Head, Node, Shape, Stroke};
use self::matrix::Matrix;
pub use self::matrix::MatrixOptions;
use self::sequence::Sequence;
use self::tree::Tree;

/// The room for a drawing.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// In terminal columns, the frame included.
    pub width: usize,
    pub frame: bool,
}

impl Default for Page {
    fn default() -> Self {
        Self { width: 78, frame: false }
    }
}

#[derive(Clone, Debug)]
enum Form {
    Flow(Graph),
    State(Graph),
    Tree(Tree),
    Sequence(Sequence),
    Matrix(Matrix),
}

#[derive(Clone, Debug)]
pub struct Diagram {
    form: Form,
    /// The mermaid that it was read from, which says more than we keep.
    source: Option<String>,
}

impl Diagram {
    fn new(form: Form) -> Self {
        Self { form, source: None }
    }

    /// Reads a flowchart, a state diagram or a sequence diagram.
    pub fn from_mermaid(source: &str) -> Result<Self, Error> {
        limits::check_source(source)?;
        let source = mermaid::unfenced(source);
        Ok(Self { form: mermaid::parse(&source)?, source: Some(source) })
    }

    pub fn digraph(graph: Graph) -> Self {
        Self::new(Form::Flow(graph))
    }

    pub fn state(mut graph: Graph) -> Self {
        graph.nodes.iter_mut().for_each(|node| node.shape = Shape::Round);
        Self::new(Form::State(graph))
    }

    /// The graph's edges lead from parent to child.
    pub fn tree(root: &str, graph: Graph) -> Result<Self, Error> {
        Ok(Self::new(Form::Tree(Tree::new(root, graph)?)))
    }

    pub fn sequence(actors: &[&str], messages: &[Arrow]) -> Result<Self, Error> {
        Ok(Self::new(Form::Sequence(Sequence::new(actors, messages)?)))
    }

    /// `cells` are by row.
    pub fn matrix(
        row_keys: &[&str],
        column_keys: &[&str],
        cells: &[Vec<f64>],
        options: MatrixOptions,
    ) -> Result<Self, Error> {
        Ok(Self::new(Form::Matrix(Matrix::new(row_keys, column_keys, cells, options)?)))
    }

    /// Marks the node with this id as the active state. Forms that have no states are left as they are.
    pub fn activate(&mut self, id: &str) -> Result<(), Error> {
        if let Form::Flow(graph) | Form::State(graph) = &mut self.form {
            let index = graph.find("activeState", id)?;
            graph.nodes[index].active = true;
        }
        Ok(())
    }

    /// The nodes and edges, unless this is a sequence or a matrix.
    pub fn graph(&self) -> Option<&Graph> {
        match &self.form {
            Form::Flow(graph) | Form::State(graph) | Form::Tree(Tree { graph, .. }) => Some(graph),
            Form::Sequence(_) | Form::Matrix(_) => None,
        }
    }

    /// Lines joined by `\n`, with none at the end.
    pub fn draw(&self, page: Page) -> Result<String, Error> {
        let (least, most) = limits::WIDTHS.into_inner();
        if page.width < least {
            return Err(Error::Invalid(format!("`width` is {}; it must be at least {least}", page.width)));
        }
        let page = Page { width: page.width.min(most), ..page };
        let width = page.width as i32 - if page.frame { 4 } else { 0 };
        let (title, (body, verdict)) = match &self.form {
            Form::Flow(graph) | Form::State(graph) => (graph.title.as_str(), (layout::draw(graph, width)?, None)),
            Form::Sequence(sequence) => (sequence.title.as_str(), (sequence::draw(sequence, width)?, None)),
            Form::Tree(tree) => ("", (tree.draw(width)?, None)),
            Form::Matrix(matrix) => ("", matrix.draw(width)?),
        };
        let mut lines = label::hanging("", "", title, width);
        lines.extend((!lines.is_empty()).then(String::new));
        lines.extend(body);
        lines.iter_mut().for_each(|line| line.truncate(line.trim_end().len()));
        if page.frame {
            lines = framed(&lines);
        }
        if let Some(verdict) = verdict {
            lines.push(String::new());
            lines.append(&mut label::hanging("", "", &verdict, page.width as i32));
        }
        Ok(lines.join("\n"))
    }

    pub fn to_mermaid(&self) -> Result<String, Error> {
        match (&self.source, &self.form) {
            (Some(source), _) => Ok(backchannel_text::plain(source).trim_matches(['\u{feff}', '\n']).to_owned()),
            (None, Form::Flow(graph) | Form::Tree(Tree { graph, .. })) => Ok(mermaid::write::flowchart(graph)),
            (None, Form::State(graph)) => Ok(mermaid::write::state(graph)),
            (None, Form::Sequence(sequence)) => Ok(mermaid::write::sequence(sequence)),
            (None, Form::Matrix(_)) => {
                Err(Error::Invalid("mermaid has no form for a matrix; set `emit` to ascii".to_owned()))
            }
        }
    }
}

fn framed(lines: &[String]) -> Vec<String> {
    let width = lines.iter().map(|line| backchannel_text::width(line)).max().unwrap_or(0);
    let rule = "─".repeat(width + 2);
    let rows = lines.iter().map(|line| format!("│ {} │", backchannel_text::pad(line, width)));
    [format!("┌{rule}┐")].into_iter().chain(rows).chain([format!("└{rule}┘")]).collect()
}
