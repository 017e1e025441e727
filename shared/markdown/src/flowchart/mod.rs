//! A mermaid flowchart, as it is to be drawn. What the drawing cannot show is noted while it is read.

mod labels;
mod parsing;

pub use merman_model::families::flowchart::{FlowEdgeMarker as Head, FlowEdgeStroke as Stroke};

pub use self::labels::{Block, Face, Label, Line, Span};
pub(crate) use self::parsing::check;

#[derive(Debug)]
pub struct Flowchart {
    pub title: Label,
    pub direction: Direction,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Down,
    Up,
    Right,
    Left,
}

#[derive(Debug)]
pub struct Node {
    pub label: Label,
    pub shape: Shape,
    pub style: Style,
    /// The subgraph that holds it.
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Box,
    Rounded,
    Stadium,
    Subroutine,
    Cylinder,
    Circle,
    DoubleCircle,
    Diamond,
    Hexagon,
    Flag,
    LeanRight,
    LeanLeft,
    Trapezoid,
    InvertedTrapezoid,
    /// A subgraph, and the direction that it asks for.
    Group(Option<Direction>),
}

#[derive(Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Label,
    /// `None` for a link that only places its ends.
    pub stroke: Option<Stroke>,
    pub tail: Head,
    pub head: Head,
    /// The fewest ranks that it spans.
    pub length: usize,
    pub style: Style,
}

/// From `classDef`, `style` and `linkStyle`. A value has no bracket, quote or `;`, so it can neither load anything nor
/// end its declaration.
#[derive(Clone, Debug, Default)]
pub struct Style {
    pub fill: Option<String>,
    pub stroke: Option<String>,
    pub stroke_width: Option<String>,
    pub stroke_dasharray: Option<String>,
    pub color: Option<String>,
    pub bold: bool,
    pub italic: bool,
}

impl Flowchart {
    /// `None` exactly when the writer is warned that it will not be drawn.
    pub fn parse(source: &str) -> Option<Self> {
        parsing::read(source).ok().map(|(chart, _)| chart)
    }

    /// The subgraphs around a node, innermost first.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |&group| self.nodes[group].parent)
    }
}

impl Direction {
    fn named(keyword: &str) -> Self {
        match keyword {
            "BT" | "^" => Self::Up,
            "LR" | ">" => Self::Right,
            "RL" | "<" => Self::Left,
            _ => Self::Down,
        }
    }
}

impl Shape {
    fn named(name: &str) -> Self {
        match name {
            "round" | "rounded" | "event" => Self::Rounded,
            "stadium" | "pill" | "terminal" | "ellipse" => Self::Stadium,
            "subroutine" | "subproc" | "subprocess" | "fr-rect" => Self::Subroutine,
            "cylinder" | "cyl" | "db" | "database" => Self::Cylinder,
            "circle" | "circ" => Self::Circle,
            "doublecircle" | "dbl-circ" | "double-circle" => Self::DoubleCircle,
            "diamond" | "diam" | "decision" | "question" => Self::Diamond,
            "hexagon" | "hex" | "prepare" => Self::Hexagon,
            "odd" | "rect_left_inv_arrow" => Self::Flag,
            "lean_right" | "lean-r" | "lean-right" | "in-out" => Self::LeanRight,
            "lean_left" | "lean-l" | "lean-left" | "out-in" => Self::LeanLeft,
            "trapezoid" | "trap-b" | "priority" => Self::Trapezoid,
            "inv_trapezoid" | "inv-trapezoid" | "trap-t" | "manual" => Self::InvertedTrapezoid,
            _ => Self::Box,
        }
    }
}

impl Style {
    /// A later declaration wins.
    fn of<'a>(declarations: impl Iterator<Item = &'a String>) -> Self {
        let mut style = Self::default();
        for (key, value) in declarations.filter_map(|declaration| declaration.split_once(':')) {
            let value = value.trim_end_matches(';').trim_end_matches("!important").trim();
            let is_inert = value.len() <= 40 && value.chars().all(|c| c.is_ascii_alphanumeric() || " #.%".contains(c));
            let kept = is_inert.then(|| value.to_owned());
            match key.trim() {
                "fill" => style.fill = kept,
                "stroke" => style.stroke = kept,
                "stroke-width" => style.stroke_width = kept,
                "stroke-dasharray" => style.stroke_dasharray = kept,
                "color" => style.color = kept,
                "font-weight" => style.bold = matches!(value, "bold" | "bolder" | "600" | "700" | "800" | "900"),
                "font-style" => style.italic = matches!(value, "italic" | "oblique"),
                _ => {}
            }
        }
        style
    }
}
