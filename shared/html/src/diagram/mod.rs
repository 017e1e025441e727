//! Flowcharts as SVG. Labels are measured (`lettering`) and given outlines (`shapes`); `layout` places those and routes
//! the edges; `paint` writes it all out.

mod geometry;
mod layout;
mod lettering;
mod paint;
mod routes;
mod shapes;

use backchannel_markdown::flowchart::Flowchart;

use self::layout::Layout;
use self::lettering::Lettering;
use crate::links::Links;
use crate::memo::Memo;

/// All that depends on the source alone. Which ids are links does not.
struct Drawing {
    chart: Flowchart,
    labels: Labels,
    layout: Layout,
}

/// In the order of the chart's nodes and edges.
struct Labels {
    title: Lettering,
    nodes: Vec<Lettering>,
    edges: Vec<Lettering>,
}

pub(crate) fn draw(source: &str, links: &dyn Links) -> Option<String> {
    static DRAWINGS: Memo<Drawing> = Memo::new();
    let drawing = DRAWINGS.get(source, || Drawing::new(Flowchart::parse(source)?))?;
    Some(paint::figure(&drawing, links))
}

impl Drawing {
    fn new(chart: Flowchart) -> Option<Self> {
        let labels = Labels {
            title: Lettering::heading(&chart.title),
            nodes: chart.nodes.iter().map(Lettering::of_node).collect(),
            edges: chart.edges.iter().map(Lettering::of_edge).collect(),
        };
        let layout = layout::arrange(&chart, &labels).ok()?;
        Some(Self { chart, labels, layout })
    }
}
