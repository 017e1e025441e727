//! The SVG of a drawing. It has no ids, so any number can share a page.

use backchannel_markdown::flowchart::{Block, Edge, Head, Shape, Span, Stroke, Style};
use backchannel_markdown::{Reference, references};

use super::geometry::{Frame, Point, point, tenths};
use super::lettering::Lettering;
use super::{Drawing, shapes};
use crate::escape::{Escaped, put};
use crate::links::{Link, Links, NoLinks};

/// A drawing shrinks this far to fit a narrow page, and then scrolls.
const SMALLEST_SCALE: f64 = 0.68;

pub(super) fn figure(Drawing { chart, labels, layout }: &Drawing, links: &dyn Links) -> String {
    let lift = if labels.title.lines.is_empty() { 0.0 } else { 12.0 + labels.title.size.y / 2.0 };
    let title = Frame { centre: point(layout.bounds.centre.x, layout.bounds.low().y - lift), size: labels.title.size };
    let view = layout.bounds.joined(title).grown(4.0);
    let (width, height) = (view.size.x.ceil(), view.size.y.ceil());
    let mut painter = Painter { out: String::new(), links };
    put!(
        painter.out,
        r#"<figure class="md-diagram" tabindex="0"><svg role="group" aria-label="Flowchart" viewBox="{} {width} {height}" width="{width}" height="{height}" style="min-width:{}px">"#,
        view.low(),
        (width * SMALLEST_SCALE).ceil(),
    );
    painter.lettering(&labels.title, title.centre, None);

    let (mut groups, nodes): (Vec<_>, Vec<_>) =
        (0..chart.nodes.len()).partition(|&node| matches!(chart.nodes[node].shape, Shape::Group(_)));
    groups.sort_by_key(|&group| chart.ancestors(group).count());
    for &group in &groups {
        let node = &chart.nodes[group];
        painter.out.push_str(r#"<g class="md-group">"#);
        shapes::paint(
            &mut painter.out,
            node.shape,
            layout.frames[group],
            &outline_style(&node.style, &node.style.fill),
        );
        painter.out.push_str("</g>");
    }
    chart.edges.iter().zip(&layout.routes).for_each(|(edge, route)| painter.edge(edge, &route.points));
    for ((edge, route), text) in chart.edges.iter().zip(&layout.routes).zip(&labels.edges) {
        if !text.lines.is_empty() {
            put!(painter.out, r#"<g class="md-edge-label"><rect {} rx="4"/>"#, route.label.attributes());
            painter.lettering(text, route.label.centre, legible(&edge.style));
            painter.out.push_str("</g>");
        }
    }
    for group in groups {
        let (centre, is_crossed) = layout.title_place(group, labels.nodes[group].size);
        put!(painter.out, r#"<g class="md-group-title{}">"#, if is_crossed { " md-crossed" } else { "" });
        painter.lettering(&labels.nodes[group], centre, legible(&chart.nodes[group].style));
        painter.out.push_str("</g>");
    }
    for index in nodes {
        let (node, frame) = (&chart.nodes[index], layout.frames[index]);
        // A node that says nothing but an id is a link all over.
        let link = match &node.label[..] {
            [Block::Line(line)] if line.len() == 1 => Link::naming(&line[0].text, links),
            _ => None,
        };
        painter.links = if link.is_some() { &NoLinks } else { links };
        link.iter().for_each(|link| put!(painter.out, "<a{}>", link.attributes()));
        painter.out.push_str(r#"<g class="md-node">"#);
        shapes::paint(&mut painter.out, node.shape, frame, &outline_style(&node.style, &node.style.fill));
        let drop = if node.shape == Shape::Cylinder { shapes::LID - 1.0 } else { 0.0 };
        painter.lettering(&labels.nodes[index], frame.centre + point(0.0, drop), ink_on_fill(&node.style));
        painter.out.push_str(if link.is_some() { "</g></a>" } else { "</g>" });
    }
    painter.out + "</svg></figure>"
}

fn outline_style(style: &Style, fill: &Option<String>) -> String {
    let properties = [
        ("fill", fill),
        ("stroke", &style.stroke),
        ("stroke-width", &style.stroke_width),
        ("stroke-dasharray", &style.stroke_dasharray),
    ];
    let declared: String =
        properties.into_iter().filter_map(|(name, value)| Some(format!("{name}:{};", value.as_ref()?))).collect();
    if declared.is_empty() { declared } else { format!(r#" style="{declared}""#) }
}

/// The writer's colour for text on the page itself, which they chose without knowing if the page is light or dark.
fn legible(style: &Style) -> Option<String> {
    let color = style.color.as_ref()?;
    Some(format!("light-dark(oklch(from {color} min(l,.52) c h),oklch(from {color} max(l,.76) c h))"))
}

/// On a fill of the writer's, the text is of their colour, or else black or white.
fn ink_on_fill(style: &Style) -> Option<String> {
    match style.fill.as_deref() {
        None | Some("none" | "transparent") => legible(style),
        Some(fill) => {
            style.color.clone().or_else(|| Some(format!("oklch(from {fill} clamp(.2,(.62 - l)*1000,1) 0 0/1)")))
        }
    }
}

struct Painter<'a> {
    out: String,
    links: &'a dyn Links,
}

impl Painter<'_> {
    fn lettering(&mut self, lettering: &Lettering, centre: Point, ink: Option<String>) {
        if lettering.lines.is_empty() {
            return;
        }
        let corner = centre - lettering.size * 0.5;
        let ink = ink.map(|ink| format!(r#" class="md-inked" style="color:{ink}""#)).unwrap_or_default();
        put!(self.out, r#"<g font-size="{}"{ink}>"#, lettering.font_size);
        for cell in &lettering.cells {
            put!(
                self.out,
                r#"<rect class="md-cell" {}/>"#,
                Frame { centre: corner + cell.centre, ..*cell }.attributes()
            );
        }
        for (middle, line) in &lettering.lines {
            let baseline = corner + *middle + point(0.0, lettering.font_size * 0.35);
            put!(self.out, r#"<text x="{}" y="{}">"#, tenths(baseline.x), tenths(baseline.y));
            line.iter().for_each(|span| self.span(span));
            self.out.push_str("</text>");
        }
        self.out.push_str("</g>");
    }

    fn span(&mut self, Span { text, face }: &Span) {
        let faces = [
            (face.bold, "md-b"),
            (face.italic, "md-i"),
            (face.code, "md-c"),
            (face.underline, "md-u"),
            (face.struck, "md-s"),
        ];
        let classes: Vec<_> = faces.into_iter().filter_map(|(is_on, class)| is_on.then_some(class)).collect();
        if !classes.is_empty() {
            put!(self.out, r#"<tspan class="{}">"#, classes.join(" "));
        }
        let cited = |found| Link::of(found, self.links).filter(|_| matches!(found, Reference::Citation { .. }));
        Link::weave(
            &mut self.out,
            text,
            references(text, None).filter_map(|(range, found)| Some((range, cited(found)?))),
        );
        if !classes.is_empty() {
            self.out.push_str("</tspan>");
        }
    }

    fn edge(&mut self, edge: &Edge, route: &[Point]) {
        let class = match edge.stroke {
            _ if route.len() < 2 => return,
            None => return,
            Some(Stroke::Normal) => "",
            Some(Stroke::Dotted) => " md-dotted",
            Some(Stroke::Thick) => " md-thick",
        };
        let ink = edge.style.stroke.as_ref().map(|stroke| format!(r#" style="color:{}""#, Escaped(stroke)));
        put!(self.out, r#"<g class="md-edge{class}"{}>"#, ink.unwrap_or_default());
        let mut route = route.to_vec();
        for head in [edge.tail, edge.head] {
            route[0] = self.head(head, route[0], route[1]);
            route.reverse();
        }
        put!(self.out, r#"<path class="md-line" d="{}"{}/></g>"#, spline(&route), outline_style(&edge.style, &None));
    }

    /// Draws the head of a line that comes to `tip` from `from`, and returns where the line should stop.
    fn head(&mut self, head: Head, tip: Point, from: Point) -> Point {
        let back = (from - tip) * (1.0 / (from - tip).length().max(0.01));
        let at = |along: f64, across: f64| tip + back * along + point(-back.y, back.x) * across;
        match head {
            Head::None => return tip,
            Head::Point => put!(self.out, r#"<path d="M{}L{}L{}z"/>"#, at(1.5, 0.0), at(9.0, 3.6), at(9.0, -3.6)),
            Head::Circle => put!(
                self.out,
                r#"<rect {} rx="4"/>"#,
                Frame { centre: at(5.0, 0.0), size: point(7.0, 7.0) }.attributes()
            ),
            Head::Cross => put!(
                self.out,
                r#"<path d="M{}L{}M{}L{}"/>"#,
                at(3.0, 4.0),
                at(11.0, -4.0),
                at(3.0, -4.0),
                at(11.0, 4.0)
            ),
        }
        at(7.0, 0.0)
    }
}

/// A curve that leaves and arrives as the route does, and rounds each bend from the middle of one leg to the next.
fn spline(route: &[Point]) -> String {
    let mut data = format!("M{}", route[0]);
    for bend in route.windows(3) {
        put!(data, "L{}Q{} {}", bend[0].towards(bend[1], 0.5), bend[1], bend[1].towards(bend[2], 0.5));
    }
    put!(data, "L{}", route[route.len() - 1]);
    data
}
