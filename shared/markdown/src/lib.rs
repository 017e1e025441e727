//! The markdown that agents write: GFM, with math and mermaid flowcharts.
//!
//! [`Document::parse`] gives one stream of [`pulldown_cmark`] events, in which math has become `InlineMath` and
//! `DisplayMath`. Everything else reads that stream, so they cannot disagree: [`Document::mentions`] finds the handles
//! that a reader would see, and [`Document::warnings`] tells the writer what will not render as written.
//!
//! Math is found by `delimiters` rather than by the parser, which knows neither `\(…\)` nor that `$10k–$500k` is money.
//! The HTML renderer calls [`typeset`] and [`flowchart::Flowchart::parse`] just as the warnings do. There is no I/O.

mod anchors;
mod delimiters;
mod document;
mod fences;
pub mod flowchart;
mod references;
mod tex;
mod warnings;

pub use anchors::{Anchors, anchor_of};
pub use document::Document;
pub use fences::{Fence, Treatment};
pub use references::{Reference, references};
pub use tex::typeset;
pub use warnings::{Kind, MOST_WARNINGS, Warning};
