//! Small charts drawn in text, for use inside a reply.
//!
//! Every renderer is a function from data to an exact string, or to a [`ChartError`] that names the argument at fault.
//! People keep these strings in their logs, so the arithmetic is part of the format: it is `f64`, in the order written,
//! and halves round up. Nothing here reads or writes anything.
//!
//! [`series`], [`bar`], [`rows`], [`timeline`] and [`glyph`] hold the charts. A [`digest`] sums up a list of units in
//! one line: each unit has one of the [`markers`], and a [`profile`] sorts markers into three buckets. [`check`] goes
//! the other way, reading a written list and telling whether its [`summary`] is the one that the list implies.
//!
//! [`limits`] bounds every width and count.

pub mod bar;
pub mod check;
pub mod digest;
pub mod glyph;
pub mod limits;
pub mod markers;
pub mod profile;
pub mod rows;
mod scale;
pub mod series;
pub mod summary;
pub mod timeline;

/// Why nothing was drawn.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{argument}` {problem}")]
pub struct ChartError {
    /// The argument at fault, by the name that the tools give it.
    pub argument: &'static str,
    /// What would be accepted, and what was given. It continues a sentence that starts with the argument.
    pub problem: String,
}

impl ChartError {
    pub fn new(argument: &'static str, problem: impl Into<String>) -> Self {
        Self { argument, problem: problem.into() }
    }
}

pub type Result<T, E = ChartError> = std::result::Result<T, E>;
