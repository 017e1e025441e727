//! Pieces that several pages share. `assets/widgets.css` styles them.

use std::fmt::Display;

use backchannel_schema::Stamp;
use maud::{Markup, Render, html};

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

/// One of our own messages, which put names and commands between backticks.
pub fn with_code(message: impl Display) -> Markup {
    html! {
        @for (at, piece) in message.to_string().split('`').enumerate() {
            @if at % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// What stands in place of a part of a page that has failed.
pub fn trouble(error: impl Display) -> Markup {
    html! { p.callout.bad { (with_code(error)) } }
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

/// A row of links, of which one may be current.
pub fn chips<S: Render>(label: &str, links: impl IntoIterator<Item = (S, String, bool)>) -> Markup {
    choices("chips", label, links)
}

/// The same, for the views of one section.
pub fn tabs<S: Render>(links: impl IntoIterator<Item = (S, String, bool)>) -> Markup {
    choices("tabs", "Views", links)
}

fn choices<S: Render>(class: &str, label: &str, links: impl IntoIterator<Item = (S, String, bool)>) -> Markup {
    html! {
        nav class=(class) aria-label=(label) {
            @for (name, address, is_current) in links {
                a href=(address) aria-current=[is_current.then_some("page")] { (name) }
            }
        }
    }
}

/// A choice among `words`, or of none.
pub fn select(name: &str, none: &str, words: &[&str], chosen: Option<&str>) -> Markup {
    html! {
        select id=(name) name=(name) aria-label=(name) {
            option value="" { (none) }
            @for word in words { option selected[Some(*word) == chosen] { (word) } }
        }
    }
}

/// The way to the next page of a list, if it has one.
pub fn older(address: Option<String>) -> Markup {
    html! { @if let Some(address) = address { p.more { a.button href=(address) { "Older" } } } }
}

/// A mark for an agent, in a colour that its id decides.
pub fn avatar(id: &str) -> Markup {
    let tone = ["accent", "info", "plum", "good"][(backchannel_schema::digest(id) % 4) as usize];
    html! { span.avatar.(tone) aria-hidden="true" { (id.chars().take(2).collect::<String>()) } }
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(path)
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{} KB", bytes >> 10),
        _ => format!("{:.1} MB", bytes as f64 / 1_048_576.0),
    }
}

/// A picture, sound or film in place, if `name` is one.
pub fn media(name: &str, address: &str) -> Option<Markup> {
    let kind = mime_guess::from_path(name).first()?;
    match kind.type_().as_str() {
        "image" => Some(html! { a.media href=(address) target="_blank" { img src=(address) alt=(base_name(name)); } }),
        // Source code has taken many of the other extensions, such as `.ts` and `.mod`.
        "audio" if matches!(kind.subtype().as_str(), "wav" | "mpeg" | "ogg" | "flac" | "m4a") => {
            Some(html! { audio.media controls preload="none" src=(address) {} })
        }
        "video" if matches!(kind.subtype().as_str(), "mp4" | "webm" | "quicktime") => {
            Some(html! { video.media controls preload="metadata" src=(address) {} })
        }
        _ => None,
    }
}

/// A link that saves the file, and for a web page another that runs it in the sandbox.
pub fn download(name: &str, address: &str) -> Markup {
    html! {
        @if mime_guess::from_path(name).first_raw() == Some("text/html") {
            a.button.small href=(address) target="_blank" { "Open in a sandbox" }
        }
        a.button.small href=(address) download=(base_name(name)) { (icon("M12 4v11M7 11l5 5 5-5M5 20h14")) "Download" }
    }
}
