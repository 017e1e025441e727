//! Searching, indexing and filling memory.

pub mod absorb;
pub mod import;

use crate::App;
use crate::brane::log;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what has been worked on lately
    Log(log::Args),
}

pub fn run(app: &mut App, args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Log(args) => log::run(app, args),
    }
}
