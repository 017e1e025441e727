//! Markdown in the console: where its links lead.

use backchannel_brane_server::Nid;
use maud::{Markup, html};

use crate::console::Console;

/// Where a text stands, which decides what its relative links mean.
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub enum Place<'a> {
    Chat(&'a Nid),
    File {
        nid: &'a Nid,
        path: &'a str,
    },
    Wiki {
        source: &'a str,
        slug: &'a str,
    },
    Protocol,
    /// A message or a keep, which belongs to no fold.
    Loose,
}

pub fn render(_: &Console, _: Place, text: &str) -> Markup {
    let _ = (crate::fold::join, crate::fold::parent);
    html! { div.prose { p { (text) } } }
}

/// The lines of a file, highlighted by its name.
pub fn code_lines(_: &str, text: &str) -> Vec<Markup> {
    text.lines().map(|line| html! { (line) }).collect()
}
