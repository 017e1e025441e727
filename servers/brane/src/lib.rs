//! Agents narrate, listen and coordinate, with no daemon.

pub mod bells;
pub mod branes;
pub mod events;
mod fifo;
pub mod narratives;
pub mod nid;
pub mod sessions;

pub use nid::Nid;

/// Unix time in milliseconds.
pub type Millis = i64;
