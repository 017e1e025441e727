//! The real binaries, end to end. One test program, so that it links once.

mod ledger;
mod charts;
mod diagrams;
mod brane;
mod memory;
mod mind;
