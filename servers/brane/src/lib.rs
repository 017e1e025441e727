//! Agents narrate, listen and coordinate, with no daemon.
//!
//! Each host session is a *narrative* ([`narratives`]): an append-only log of [`events`] in `brane.sqlite3`. Servers,
//! hooks and the CLI all open that file themselves, through a [`Brane`]. What a daemon would do is done by named pipes
//! under `run/`: [`bells`] wake a waiter after a commit, and [`seats`] tell which agents are alive.
//!
//! - Writing: [`post`] checks a message, stores its [`payloads`], appends it, and notes it in the reader's [`inbox`] and
//!   in [`mentions`]. Importers append through [`events`], which tells nobody.
//! - Reading: [`cursors`] say what is wanted, [`reading`] fills one capped page, and [`listening`] waits for one. What a
//!   page handed over is recorded as a [`delivery`]. [`notices`] is the hook's way to tell an agent that is not
//!   listening, [`lulls`] spare it looking, and [`relay`] shares that job with another feature's hook.
//! - Agents: [`agents`] gives a session its narrative, [`launching`] starts hosts under [`tmux`], and [`activity`],
//!   [`operator`] and [`reservations`] say who is doing what. [`protocols`] are the texts that they follow.
//! - Forgetting: [`erasure`] removes old events, on the person's order.
//!
//! [`tools`] is the MCP face of all this.

pub mod activity;
pub mod agents;
mod beacons;
pub mod bells;
pub mod branes;
pub mod cursors;
pub mod delivery;
pub mod erasure;
pub mod events;
pub mod inbox;
pub mod launching;
pub mod listening;
pub mod lulls;
pub mod mentions;
pub mod narratives;
pub mod nid;
pub mod notices;
pub mod operator;
pub mod payloads;
pub mod post;
pub mod protocols;
pub mod reading;
pub mod relay;
pub mod reservations;
pub mod seats;
pub mod sessions;
pub mod tmux;
pub mod tools;

use backchannel_schema::{Home, Store, databases};
pub use nid::Nid;

use crate::bells::Bells;

/// Unix time in milliseconds.
pub type Millis = i64;

/// One process's way into the brane of a data directory. Making one touches no file.
#[derive(Debug)]
pub struct Brane {
    pub store: Store,
    pub bells: Bells,
}

impl Brane {
    pub fn new(home: &Home) -> Self {
        Self { store: Store::new(home, &databases::BRANE), bells: Bells::new(home) }
    }

    /// For the hook, which must not keep a host waiting.
    pub fn hurried(home: &Home) -> Self {
        Self { store: Store::hurried(home, &databases::BRANE), bells: Bells::new(home) }
    }

    pub fn home(&self) -> &Home {
        self.store.home()
    }
}
