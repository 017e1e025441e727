//! Pieces that several pages share. `assets/widgets.css` styles them.

use backchannel_schema::Stamp;
use maud::{Markup, html};

/// The top of a page: its name, a line about it, and what can be done there.
pub fn heading(title: &str, lede: &str, actions: Markup) -> Markup {
    html! {
        header.heading {
            div { h1 { (title) } @if !lede.is_empty() { p { (lede) } } }
            div.actions { (actions) }
        }
    }
}

/// What stands in place of a list with nothing in it.
pub fn empty(title: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } } }
}

/// A line drawing from an SVG path on a grid of 24.
pub fn icon(shape: &str) -> Markup {
    html! { svg.icon viewBox="0 0 24 24" aria-hidden="true" { path d=(shape) {} } }
}

/// How long ago `at` was, with the exact time on hovering.
pub fn ago(at: Stamp, now: Stamp) -> Markup {
    let words = match now.0.saturating_sub(at.0) / 60_000 {
        0 => "just now".into(),
        minutes @ 1..60 => format!("{minutes} min ago"),
        minutes @ 60..1440 => format!("{} h ago", minutes / 60),
        minutes @ 1440..10_080 => format!("{} d ago", minutes / 1440),
        _ => at.local().format("%-d %b %Y").to_string(),
    };
    html! { time datetime=(at) title=(at.local().format("%a %-d %b %Y, %H:%M:%S")) { (words) } }
}
