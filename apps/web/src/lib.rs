//! The person's web console: one local page to see their agents, talk to them and read what they left.
//!
//! A request first meets the `guard`, which decides who gets in; `access` holds the secret that it checks, and signs
//! the addresses of pictures and sandboxed frames. Then `routing` hands it to a plain function of the `Console`, which
//! calls the same libraries as the tools and the CLI, and answers with a `Page` (set in the `layout`) or a `Done`.
//!
//! Pages are rendered here. The script in `assets` only fetches them with the secret, posts forms, and fetches again
//! when `live` says that something has changed. Each part of the console is a module of `pages`, but for the `desk`.
//! `export` writes narratives as files, and needs no server.

pub mod access;
pub mod addresses;
pub mod assets;
pub mod console;
mod desk;
mod export;
mod fold;
mod guard;
pub mod layout;
pub mod live;
mod markdown;
mod pages;
pub mod routing;
mod server;
pub mod widgets;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Backchannel's web console. Start it with `backchannel web`.
#[derive(Parser)]
#[command(name = "backchannel-web", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(flatten)]
    serve: server::Args,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Write narratives as static HTML
    Export(export::Args),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        Some(Command::Export(args)) => export::run(args),
        None => server::run(cli.serve),
    };
    if let Err(error) = outcome {
        eprintln!("backchannel: {}", backchannel_text::plain(&format!("{error:#}")));
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
