//! What Backchannel stores, and how many processes share it.
//!
//! A [`Home`] is the data directory. Each file in it is described by a [`Database`] and reached through a [`Store`],
//! which opens it on first need, migrates it, and runs closures in transactions. [`config`] holds the key registry and
//! the person's choices. The queries that more than one server needs live here too: [`turns`], [`sessions`] and an
//! entry's [`standing`]. What is not a database is written as a [`WholeFile`].
//!
//! Every crate reports failure as an [`Error`]. Nothing here reads the clock: time is a [`Stamp`] passed in.

pub mod config;
pub mod databases;
mod error;
mod home;
pub mod retention;
pub mod series;
pub mod sessions;
pub mod snapshot;
pub mod standing;
mod store;
pub mod time;
pub mod turns;
pub mod vocabulary;
mod whole_file;

pub use config::{Config, keys};
pub use error::{Error, Problems, Result};
pub use home::Home;
pub use store::{BACKUPS, Database, Store};
pub use time::Stamp;
pub use whole_file::WholeFile;

/// The release, as stamped on each row and told to hosts.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Sixteen hex digits of SHA-256: enough to recognise a text without keeping it.
pub fn fingerprint(text: &str) -> String {
    format!("{:016x}", digest(text))
}

/// A [`fingerprint`] as a number.
pub fn digest(text: &str) -> u64 {
    use sha2::{Digest, Sha256};
    Sha256::digest(text)[..8].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

#[doc(hidden)]
pub mod reexport {
    pub use {rusqlite, schemars, serde};
}
