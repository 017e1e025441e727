//! Diagrams as text, within a given width.

mod error;
pub mod fsl;

pub use error::Error;
