//! The real binaries, end to end. One test program, so that it links once.

mod ledger;
mod consent;
mod messages;
mod dwelling;
mod claudio;
mod moving_in;
