//! The real binaries, end to end. One test program, so that it links once.

mod ledger;
mod dwelling;
mod claudio;
