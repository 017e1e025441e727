//! The desk's kit of cards.
//!
//! A [`CardType`] turns JSON into HTML, or says what is wrong with it. [`TYPES`] lists them, each in a [`Category`]
//! that names the question it answers, and each family has its module in `kinds`. Most types share one of the few
//! shapes in `data`, whose numbers, labels and lists are bounded as they are parsed.
//!
//! What has axes or curves is a `plot`: plotters draws it on a `sheet` of SVG. What is mostly words is HTML from
//! `parts`, so that it wraps. Neither names a colour; [`STYLE`] does, for light and dark. The data is untrusted: all of
//! it is escaped, and the result has no script and loads nothing. There is no I/O.

mod axis;
mod catalogue;
mod data;
mod figures;
mod kinds;
mod parts;
mod plot;
mod sheet;

pub use catalogue::{CATEGORIES, CardType, Category, Example, TYPES};

/// The rules for all that this crate writes, but for markdown, which `backchannel_html` styles.
pub const STYLE: &str = include_str!("../assets/kit.css");

/// Why data cannot be drawn. It names the place in `data`, and what would be accepted.
pub type Fault = String;

type Drawn = Result<maud::Markup, Fault>;

/// A drawing under its title, as the `card.html` of the card `id`.
pub fn section(id: &str, title: &str, drawing: &str) -> String {
    maud::html! { section data-card=(id) { h2 { (title) } (maud::PreEscaped(drawing)) } "\n" }.into_string()
}
