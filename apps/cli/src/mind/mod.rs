//! `backchannel mind`: setting up and looking after a project's `.agent-mind/`.

mod adapters;
mod doctor;
mod init;
mod maintain;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use backchannel_hosts::Project;
use backchannel_mind_server::{FOLDER, Mind, scaffold};

use crate::App;

#[derive(clap::Args)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create the folder, or whatever is missing from it. Nothing is overwritten
    Init(init::Args),
    /// Report sizes, stale entries, contradictions and growth. Nothing is changed
    Doctor(doctor::Args),
    /// Go through the report, and approve or decline each change
    Maintain,
    /// Replace an earlier version's BOOT.md and protocols, keeping a backup
    Upgrade,
    /// List, add or remove the blocks in CLAUDE.md, AGENTS.md, GEMINI.md and Cursor's rules
    Adapters(adapters::Args),
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    match args.command {
        Command::Init(args) => init::run(app, args),
        Command::Doctor(args) => doctor::run(app, args),
        Command::Maintain => maintain::run(app),
        Command::Upgrade => upgrade(app),
        Command::Adapters(args) => adapters::run(app, args),
    }
}

fn mind() -> Result<Mind> {
    Mind::here()?
        .with_context(|| format!("{} has no {FOLDER}/; run `backchannel mind init`", Project::here().root.display()))
}

/// The directory that holds the folder, or would.
fn directory() -> Result<PathBuf> {
    let (root, mind) = (Project::here().root, Mind::here()?);
    let holder = mind.as_ref().map(Mind::path).filter(|path| path.ends_with(FOLDER)).and_then(Path::parent);
    Ok(holder.filter(|holder| holder.starts_with(&root)).unwrap_or(&root).to_owned())
}

fn upgrade(app: &mut App) -> Result<()> {
    let (files, backup) = scaffold::upgrade(&mind()?, app.now)?;
    if files.is_empty() {
        app.terminal.line(format!("BOOT.md and the protocols are at version {} already.", scaffold::VERSION))?;
    }
    for file in files {
        app.terminal.line(format!("Updated {file}"))?;
    }
    if let Some(backup) = backup {
        app.terminal.line(format!("The old files are in {FOLDER}/{backup}/."))?;
    }
    Ok(())
}
