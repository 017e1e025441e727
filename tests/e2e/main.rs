//! The real binaries, end to end. One test program, so that it links once.

// The stand-in hosts are shells, and many tests make links.
#![cfg(unix)]

mod brane;
mod charts;
mod claudio;
mod consent;
mod custody;
mod desk;
mod diagrams;
mod dwelling;
mod export;
mod faults;
mod install;
mod ledger;
mod memory;
mod messages;
mod mind;
mod moving_in;
mod overview;
mod suite;
mod web;
