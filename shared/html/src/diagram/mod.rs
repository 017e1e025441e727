//! Flowcharts as SVG. Labels are measured (`lettering`) and given outlines (`shapes`); `layout` places those and routes
//! the edges; `paint` writes it all out.

mod geometry;
mod layout;
mod lettering;
mod paint;
mod routes;
mod shapes;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use backchannel_markdown::flowchart::Flowchart;

use self::layout::Layout;
use self::lettering::Lettering;
use crate::links::Links;

/// A live page is rendered again at each change, and the layout is most of its cost.
static DRAWINGS: LazyLock<Mutex<HashMap<String, Arc<Drawing>>>> = LazyLock::new(Mutex::default);
const MOST_KEPT: usize = 200;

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
    let drawings = || DRAWINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = drawings().get(source).cloned();
    let drawing = kept.or_else(|| {
        let drawing = Arc::new(Drawing::new(Flowchart::parse(source)?)?);
        let mut drawings = drawings();
        if drawings.len() >= MOST_KEPT {
            drawings.clear();
        }
        drawings.insert(source.to_owned(), Arc::clone(&drawing));
        Some(drawing)
    })?;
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
