//! The outline of each shape: how large it must be, what lies inside it, and its SVG.

use backchannel_markdown::flowchart::Shape;

use super::geometry::{Frame, Point, point, tenths};
use crate::escape::put;

/// Half the height of a cylinder's lid.
pub(super) const LID: f64 = 6.0;
const SLANT: f64 = 14.0;

/// The size of the shape that holds text of this size.
pub(super) fn size(shape: Shape, text: Point) -> Point {
    let padded = point((text.x + 28.0).max(48.0), text.y.max(18.0) + 18.0);
    match shape {
        Shape::Box | Shape::Rounded | Shape::Group(_) => padded,
        Shape::Stadium => padded + point(padded.y * 0.3, 0.0),
        Shape::Cylinder => padded + point(0.0, 2.0 * LID),
        Shape::Circle => point(1.0, 1.0) * (text.length() + 18.0),
        Shape::DoubleCircle => point(1.0, 1.0) * (text.length() + 26.0),
        // Its sides touch the corners of the text, with a little room, at a slope of one in two.
        Shape::Diamond => point(2.0, 1.0) * (text.x / 2.0 + text.y + 14.0),
        Shape::Subroutine | Shape::Hexagon | Shape::Flag => padded + point(SLANT, 0.0),
        Shape::LeanRight | Shape::LeanLeft | Shape::Trapezoid | Shape::InvertedTrapezoid => padded + point(SLANT, 0.0),
    }
}

enum Outline {
    Polygon(Vec<Point>),
    /// A box with corners of this radius.
    Rounded(f64),
}

fn outline(shape: Shape, frame: Frame) -> Outline {
    let Point { x, y } = frame.size * 0.5;
    let inner = x - SLANT;
    let polygon =
        |corners: &[(f64, f64)]| Outline::Polygon(corners.iter().map(|&(x, y)| frame.centre + point(x, y)).collect());
    match shape {
        Shape::Box | Shape::Subroutine => Outline::Rounded(3.0),
        Shape::Rounded | Shape::Cylinder | Shape::Group(_) => Outline::Rounded(10.0),
        Shape::Stadium | Shape::Circle | Shape::DoubleCircle => Outline::Rounded(x.min(y)),
        Shape::Diamond => polygon(&[(0.0, -y), (x, 0.0), (0.0, y), (-x, 0.0)]),
        Shape::Hexagon => polygon(&[(-inner, -y), (inner, -y), (x, 0.0), (inner, y), (-inner, y), (-x, 0.0)]),
        Shape::Flag => polygon(&[(-x, -y), (x, -y), (x, y), (-x, y), (-inner, 0.0)]),
        Shape::LeanRight => polygon(&[(-inner, -y), (x, -y), (inner, y), (-x, y)]),
        Shape::LeanLeft => polygon(&[(-x, -y), (inner, -y), (x, y), (-inner, y)]),
        Shape::Trapezoid => polygon(&[(-inner, -y), (inner, -y), (x, y), (-x, y)]),
        Shape::InvertedTrapezoid => polygon(&[(-x, -y), (x, -y), (inner, y), (-inner, y)]),
    }
}

/// Cuts off the start of a route, up to where it leaves the shape. A route that never leaves it stays whole.
pub(super) fn trim_start(route: &mut Vec<Point>, shape: Shape, frame: Frame) {
    let outline = outline(shape, frame);
    let holds = |at: Point| match &outline {
        Outline::Rounded(radius) => {
            let (from_centre, core) = (at - frame.centre, frame.grown(-radius).size * 0.5);
            point((from_centre.x.abs() - core.x).max(0.0), (from_centre.y.abs() - core.y).max(0.0)).length() < *radius
        }
        Outline::Polygon(corners) => {
            let sides = corners.iter().zip(corners.iter().cycle().skip(1));
            let level = sides.filter(|(a, b)| (a.y > at.y) != (b.y > at.y));
            level.filter(|(a, b)| at.x < a.towards(**b, (at.y - a.y) / (b.y - a.y)).x).count() % 2 == 1
        }
    };
    let Some(out) = route.iter().position(|&at| !holds(at)).filter(|&out| out > 0) else { return };
    let (mut inside, mut outside) = (route[out - 1], route[out]);
    while (outside - inside).length() > 0.1 {
        let middle = inside.towards(outside, 0.5);
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    route.splice(..out, [inside]);
}

pub(super) fn paint(out: &mut String, shape: Shape, frame: Frame, style: &str) {
    let (low, high, half) = (frame.low(), frame.high(), frame.size * 0.5);
    let mut path = |data: String| put!(out, r#"<path class="md-shape" d="{data}"{style}/>"#);
    match (shape, outline(shape, frame)) {
        (Shape::Cylinder, _) => {
            let (radii, width, side) = (point(half.x, LID), tenths(frame.size.x), tenths(frame.size.y - 2.0 * LID));
            let start = low + point(0.0, LID);
            path(format!("M{start}v{side}a{radii} 0 0 0 {width} 0v-{side}z"));
            path(format!("M{start}a{radii} 0 0 0 {width} 0a{radii} 0 0 0-{width} 0"));
        }
        (Shape::Subroutine, _) => {
            let [left, right, bottom, top] = [low.x, high.x, high.y, low.y].map(tenths);
            path(format!(
                "M{low}V{bottom}H{right}V{top}zM{}V{bottom}M{}V{bottom}",
                point(left + 7.0, top),
                point(right - 7.0, top)
            ));
        }
        (_, Outline::Polygon(corners)) => {
            path(format!("M{}z", corners.iter().map(Point::to_string).collect::<Vec<_>>().join("L")));
        }
        (_, Outline::Rounded(radius)) => {
            let inner = (shape == Shape::DoubleCircle).then(|| frame.grown(-4.0));
            for frame in std::iter::once(frame).chain(inner) {
                put!(out, r#"<rect class="md-shape" {} rx="{}"{style}/>"#, frame.attributes(), tenths(radius));
            }
        }
    }
}
