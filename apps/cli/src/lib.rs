//! `backchannel`, the person's command line.
//!
//! Each subcommand is a module with an `Args` and a `run`, which calls the same functions as the MCP tools and prints
//! through [`Terminal`]. `servers` is the one list of servers, from which `install` and `doctor` work.

mod answer;
mod audio;
mod backup;
mod brane;
mod client;
mod config;
mod draw;
mod dwelling;
mod export;
mod import;
mod install;
mod log;
mod memory;
mod messages;
mod mind;
mod moving_in;
mod notes;
mod redact;
mod render;
mod restore;
mod servers;
mod setup;
mod status;
mod suite;
mod switch;
pub mod terminal;
mod web;

use std::process::ExitCode;

use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Home, Stamp, Store};
use clap::{CommandFactory, Parser, Subcommand};
pub use servers::servers;
use terminal::Terminal;

/// Read what your coding agents say beside their replies.
#[derive(Parser)]
#[command(name = "backchannel", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show each live session, and what needs you
    Status(status::Args),
    /// Answer an agent's need
    Answer(answer::Args),
    /// Open the web console
    Web(web::Args),
    /// Write narratives as static HTML
    Export(export::Args),
    /// Read the ledger: signatures, needs, doubts and retractions
    Log(log::Args),
    /// Draw the ledger's history as a PNG
    Render(render::Args),
    /// Draw mermaid source, or the mermaid in a markdown file, as text
    Draw(draw::Args),
    #[command(flatten)]
    Brane(brane::Command),
    /// Search and index all that your agents have said
    Memory(memory::Args),
    /// Add past conversations to memory
    Absorb(memory::absorb::Args),
    /// Set up and look after a project's memory in .agent-mind/
    Mind(mind::Args),
    /// Choose, by a few questions, what your agents may do
    Setup(setup::Args),
    /// Read the messagebox
    Messages(messages::Args),
    /// List held notes, and what became of each
    Notes(notes::Args),
    /// Visit the dwelling, or sign its guestbook
    Dwelling(dwelling::Args),
    /// See what made a sound, or try the leitmotifs
    Audio(audio::Args),
    /// Bring in the data of self-expression or brane
    Import(import::Args),
    /// Show or change settings
    Config(config::Args),
    /// Silence the hook and the servers in this project
    Off(switch::Args),
    /// Undo `off`
    On(switch::Args),
    /// Remove a secret that was recorded by mistake
    Redact(redact::Args),
    /// Copy all your data into one file
    Backup(backup::Args),
    /// Bring back a backup
    Restore(restore::Args),
    /// Register the servers, hooks and skills in a host
    Install(install::Args),
    /// Remove Backchannel from a host
    Uninstall(install::uninstall::Args),
    /// After new programs were installed: back up, migrate, and refresh the hosts
    Upgrade(install::upgrade::Args),
    /// Check that all works, and say how to mend what doesn't
    Doctor(install::doctor::Args),
    /// Write the Claude Code plugin and the Gemini extension
    Package(install::package::Args),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// What every subcommand works with.
pub struct App {
    pub home: Home,
    pub ledger: Store,
    pub now: Stamp,
    pub terminal: Terminal,
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let home = Home::from_env();
    let app = &mut App { ledger: Store::new(&home, &LEDGER), home, now: Stamp::now(), terminal: Terminal::new() };
    let outcome = match command {
        Command::Status(args) => status::run(app, args),
        Command::Answer(args) => answer::run(app, args),
        Command::Web(args) => web::run(app, args),
        Command::Export(args) => export::run(app, args),
        Command::Log(args) => log::run(app, args),
        Command::Render(args) => render::run(app, args),
        Command::Draw(args) => draw::run(app, args),
        Command::Brane(command) => brane::run(app, command),
        Command::Memory(args) => memory::run(app, args),
        Command::Absorb(args) => memory::absorb::run(app, args),
        Command::Mind(args) => mind::run(app, args),
        Command::Setup(args) => setup::run(app, args),
        Command::Messages(args) => messages::run(app, args),
        Command::Notes(args) => notes::run(app, args),
        Command::Dwelling(args) => dwelling::run(app, args),
        Command::Audio(args) => audio::run(app, args),
        Command::Import(args) => import::run(app, args),
        Command::Config(args) => config::run(app, args),
        Command::Redact(args) => redact::run(app, args),
        Command::Backup(args) => backup::run(app, args),
        Command::Restore(args) => restore::run(app, args),
        Command::Off(args) => switch::run(app, args, true),
        Command::On(args) => switch::run(app, args, false),
        Command::Package(args) => install::package::run(app, args),
        Command::Completions { shell } => completions(app, shell),
        Command::Install(args) => install::run(app, args),
        Command::Uninstall(args) => install::uninstall::run(app, args),
        Command::Upgrade(args) => install::upgrade::run(app, args),
        Command::Doctor(args) => install::doctor::run(app, args),
    };
    match outcome.and(app.terminal.flush().map_err(Into::into)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has seen enough.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("backchannel: {}", backchannel_text::plain(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn completions(app: &mut App, shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "backchannel", &mut script);
    Ok(app.terminal.line(String::from_utf8(script)?.trim_end())?)
}
