//! The `render_diagram` tool.

use backchannel_diagrams::{self as diagrams, Arrow, Diagram, Graph, MatrixOptions, Page};
use backchannel_schema::{Error, Result, refuse, vocabulary};
use backchannel_serve::{Call, Effect, REPLY_LIMIT, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::given;

pub fn tools() -> Vec<Tool> {
    let about = "Draw structure (branches, cycles, hierarchy, message order, a two-way table) as text that fits the \
        width. Give `mermaid`, or a `form` and its lists. Paste the result in a ```text fence.";
    vec![Tool::new("render_diagram", Effect::Reads, about, render)]
}

vocabulary! {
    Form { State = "state", Digraph = "digraph", Tree = "tree", Sequence = "sequence", Matrix = "matrix" }
}

vocabulary! {
    Emit { Ascii = "ascii", Mermaid = "mermaid", Both = "both" }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Source of a flowchart, stateDiagram-v2 or sequenceDiagram; needs no form
    mermaid: Option<String>,
    /// state: edges or fsl. digraph: edges. tree: root, edges. sequence: actors, messages. matrix: rowKeys, colKeys,
    /// cells
    form: Option<Form>,
    /// In a tree, parent to child
    edges: Option<Vec<Link>>,
    /// Optional labels; if given, list every node
    nodes: Option<Vec<Node>>,
    /// Like: off 'flip' -> on -> off;
    fsl: Option<String>,
    /// Id of the state to mark
    active_state: Option<String>,
    root: Option<String>,
    actors: Option<Vec<String>>,
    messages: Option<Vec<Link>>,
    row_keys: Option<Vec<String>>,
    col_keys: Option<Vec<String>>,
    /// By row, 0 or more
    cells: Option<Vec<Vec<f64>>>,
    /// Reorder the axes to show clusters; default true
    seriate: Option<bool>,
    /// Keep the rows in the order given
    pin_rows: Option<bool>,
    pin_cols: Option<bool>,
    /// Default true
    totals: Option<bool>,
    /// Default true
    frame: Option<bool>,
    /// Columns, at least 12; default 78
    width: Option<usize>,
    /// Default ascii; mermaid is source for places that render it
    emit: Option<Emit>,
}

#[derive(Deserialize, JsonSchema)]
struct Link {
    from: String,
    to: String,
    label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Node {
    id: String,
    label: Option<String>,
}

fn render(_: &Call, args: Args) -> Result<String> {
    let reply = reply(&args).map_err(|error| Error::Refused(error.to_string()))?;
    let length = reply.chars().count();
    if length > REPLY_LIMIT {
        refuse!(
            "the result has {length} characters, and the most is {REPLY_LIMIT}. Instead: draw it in parts, set `frame` \
             to false, or save it as mermaid and run `backchannel draw FILE`"
        );
    }
    Ok(reply)
}

fn reply(args: &Args) -> Result<String, diagrams::Error> {
    let mut diagram = diagram(args)?;
    if let Some(id) = given(&args.active_state) {
        diagram.activate(id)?;
    }
    let page = Page { width: args.width.unwrap_or(Page::default().width), frame: args.frame.unwrap_or(true) };
    match args.emit.unwrap_or(Emit::Ascii) {
        Emit::Ascii => diagram.draw(page),
        Emit::Mermaid => diagram.to_mermaid(),
        Emit::Both => Ok(format!("{}\n\n{}", diagram.draw(page)?, diagram.to_mermaid()?)),
    }
}

fn diagram(args: &Args) -> Result<Diagram, diagrams::Error> {
    let wrong = |message: &str| diagrams::Error::Invalid(message.to_owned());
    let (edges, messages, fsl) = (arrows(&args.edges), arrows(&args.messages), given(&args.fsl));
    if let Some(source) = given(&args.mermaid) {
        if !edges.is_empty() || !messages.is_empty() || fsl.is_some() || !list(&args.cells).is_empty() {
            return Err(wrong("`mermaid` is a whole diagram; leave out `edges`, `fsl`, `messages` and `cells`"));
        }
        return Diagram::from_mermaid(source).map_err(|error| error.within("mermaid"));
    }
    let nodes: Vec<_> =
        list(&args.nodes).iter().map(|node| (node.id.as_str(), node.label.as_deref().unwrap_or(""))).collect();
    let graph = || match fsl {
        Some(source) => Graph::from_fsl(&nodes, source).map_err(|error| error.within("fsl")),
        None => Graph::new(&nodes, &edges),
    };
    let no_form = || wrong("give `mermaid`, or a `form`: state, digraph, tree, sequence or matrix");
    match args.form.ok_or_else(no_form)? {
        Form::State => Ok(Diagram::state(graph()?)),
        Form::Digraph => Ok(Diagram::digraph(graph()?)),
        Form::Tree => {
            Diagram::tree(given(&args.root).ok_or_else(|| wrong("a tree needs `root`, its top node's id"))?, graph()?)
        }
        Form::Sequence => Diagram::sequence(&names(&args.actors), &messages),
        Form::Matrix => {
            let options = MatrixOptions {
                seriate: args.seriate.unwrap_or(true),
                pin_rows: args.pin_rows.unwrap_or(false),
                pin_columns: args.pin_cols.unwrap_or(false),
                totals: args.totals.unwrap_or(true),
            };
            Diagram::matrix(&names(&args.row_keys), &names(&args.col_keys), list(&args.cells), options)
        }
    }
}

fn list<T>(items: &Option<Vec<T>>) -> &[T] {
    items.as_deref().unwrap_or_default()
}

fn names(names: &Option<Vec<String>>) -> Vec<&str> {
    list(names).iter().map(String::as_str).collect()
}

fn arrows(links: &Option<Vec<Link>>) -> Vec<Arrow<'_>> {
    let arrows = list(links).iter();
    arrows.map(|link| Arrow { from: &link.from, to: &link.to, label: link.label.as_deref().unwrap_or("") }).collect()
}
