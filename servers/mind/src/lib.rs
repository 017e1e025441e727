//! Project memory: the markdown in a project's `.agent-mind/`, with its mechanical rules kept in code.
//!
//! The files are the only state. People read, edit and commit them, so each call reads them afresh, and an edit splices
//! the bytes that it means to change. A [`Mind`] reads; only [`Mind::lock`] gives something that can write.
//!
//! A task goes from [`starting`], which ranks the [`entries`] that bear on it, through a [`workspace`] of its own, to
//! [`finishing`], which records it in [`history`]. On the way it may add knowledge through the [`gate`], and cast
//! [`votes`]. [`health`] finds what has gone stale, and [`maintenance`] mends it with the person's approval.
//! [`scaffold`] and [`adapters`] set a project up, and [`briefing`] is what a new session is told.

pub mod adapters;
pub mod briefing;
pub mod entries;
pub mod facts;
pub mod finishing;
mod folder;
pub mod gate;
pub mod health;
pub mod history;
mod likeness;
pub mod maintenance;
mod names;
mod owners;
mod page;
pub mod questions;
pub mod scaffold;
pub mod search;
pub mod starting;
mod tools;
pub mod votes;
pub mod workspace;

use backchannel_serve::Server;
pub use folder::{FOLDER, Mind};
pub use owners::Owner;

pub fn server() -> Server {
    Server::new("backchannel-mind", tools::all()).instructions(tools::instructions)
}
