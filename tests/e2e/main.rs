//! The real binaries, end to end. One test program, so that it links once.

mod brane;
mod charts;
mod claudio;
mod consent;
mod diagrams;
mod dwelling;
mod install;
mod ledger;
mod memory;
mod messages;
mod mind;
mod moving_in;
