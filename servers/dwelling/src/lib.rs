//! The dwelling: things that an agent chooses to keep, in a file in a directory that the person offers.
//!
//! A [`Dwelling`] comes from the configuration, and opens its file for one read or write at a time. The file has
//! self-expression's `format`, so either program can open the other's. [`changes`] holds all that can be done to it, and
//! [`rooms`] all that can be seen of it: no other module reads a keep's words, and that one never reads a private keep's.
//! `tools` is the MCP face, and `reply` fits a visit into one answer.

pub mod changes;
mod file;
mod format;
mod reply;
pub mod rooms;
mod tools;

use backchannel_serve::Server;
pub use file::{Dwelling, FILE, check};
pub use format::Found;

pub fn server() -> Server {
    Server::new("backchannel-dwelling", tools::all()).skills(&["dwelling"])
}
