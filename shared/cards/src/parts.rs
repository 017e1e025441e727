//! Pieces of HTML that several cards have.

use maud::{Markup, Render, html};

use crate::sheet::Tone;

/// Names the series. One with no name needs none.
pub fn legend<'a>(names: impl IntoIterator<Item = &'a str>) -> Markup {
    let names: Vec<_> = names.into_iter().enumerate().filter(|(_, name)| !name.is_empty()).collect();
    html! { @if !names.is_empty() {
        p.kit-legend { @for (at, name) in names { span { (swatch(Tone::series(at))) (name) } } }
    } }
}

pub fn swatch(tone: Tone) -> Markup {
    html! { i.kit-swatch.(tone.class()) {} }
}

/// A line of `div.kit-rows`: a name, a track with marks on it, and a figure.
pub fn row(label: impl Render, marks: Markup, figure: impl Render) -> Markup {
    html! { span.kit-label { (label) } span.kit-track { (marks) } span.kit-figure { (figure) } }
}

/// The style of a mark between two shares of its track.
pub fn between(one: f64, other: f64) -> String {
    format!("left:{:.2}%;width:{:.2}%", one.min(other) * 100.0, (one - other).abs() * 100.0)
}

pub fn at(share: f64) -> String {
    format!("left:{:.2}%", share * 100.0)
}

/// The style of a cell that is filled to `share`.
pub fn shade(share: f64) -> String {
    format!("--shade:{:.0}%", share * 100.0)
}
