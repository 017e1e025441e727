//! The commands with which the person starts, watches and talks to agents.

mod away;
mod launch;
mod list;
pub mod log;
pub mod naming;
mod send;
mod tail;

pub use send::author;

use anstyle::Style;
use anyhow::Result;
use backchannel_brane_server::Brane;
use backchannel_brane_server::activity::Status;

use crate::App;
use crate::terminal::{DIM, GREEN, paint};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start an agent in tmux, listening for your messages
    Spawn(launch::SpawnArgs),
    /// Show the running agents
    List(list::Args),
    /// Join a spawned agent's terminal
    Attach(launch::AttachArgs),
    /// Restart an agent that has ended
    Revive(launch::ReviveArgs),
    /// Send an agent a message
    Send(send::Args),
    /// Read what agents narrate
    Tail(tail::Args),
    /// Tell Keepers that you are away, or back
    Away(away::Args),
}

pub fn run(app: &mut App, command: Command) -> Result<()> {
    let brane = &Brane::new(&app.home);
    match command {
        Command::Spawn(args) => launch::spawn(app, brane, args),
        Command::List(args) => list::run(app, brane, args),
        Command::Attach(args) => launch::attach(app, brane, args),
        Command::Revive(args) => launch::revive(app, brane, args),
        Command::Send(args) => send::run(app, brane, args),
        Command::Tail(args) => tail::run(app, brane, args),
        Command::Away(args) => away::run(app, brane, args),
    }
}

fn dot(status: Status) -> String {
    let (style, dot): (Style, _) = if status == Status::Active { (GREEN, "●") } else { (DIM, "○") };
    paint(style, dot)
}
