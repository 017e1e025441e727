use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use backchannel_hosts::Host;
use backchannel_mind_server::adapters::Adapter;
use serde_json::json;

use crate::App;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the block, creating the file if need be
    Add {
        /// claude, agents (or codex), gemini or cursor
        #[arg(required = true, value_delimiter = ',', value_parser = named)]
        adapters: Vec<Adapter>,
    },
    /// Take the block out, and leave the rest of the file as it is
    Remove {
        /// claude, agents (or codex), gemini or cursor [default: all]
        #[arg(value_delimiter = ',', value_parser = named)]
        adapters: Vec<Adapter>,
    },
}

/// Every other command knows Codex by its own name, and `AGENTS.md` is its file.
pub fn named(word: &str) -> Result<Adapter, <Adapter as FromStr>::Err> {
    if word.trim().eq_ignore_ascii_case(Host::Codex.as_str()) { "agents" } else { word }.parse()
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let directory = &super::directory()?;
    match args.action {
        Some(Action::Add { adapters }) => super::mind().and_then(|_| add(app, directory, &adapters)),
        Some(Action::Remove { adapters }) => {
            let mut changed = Vec::new();
            for adapter in if adapters.is_empty() { Adapter::ALL } else { &adapters } {
                changed.extend(adapter.remove(directory)?);
            }
            let files = if changed.is_empty() { "no file, since none has it".into() } else { changed.join(", ") };
            Ok(app.terminal.line(format!("Removed the block from {files}."))?)
        }
        None => {
            let mut rows = Vec::new();
            for adapter in Adapter::ALL {
                let (file, installed) = (adapter.file(directory), adapter.is_installed(directory)?);
                rows.push(json!({ "adapter": adapter, "file": file, "installed": installed }));
                if !args.json {
                    app.terminal.line(format!("{adapter:8}{file:30}{}", if installed { "installed" } else { "-" }))?;
                }
            }
            if args.json { Ok(app.terminal.json(&rows)?) } else { Ok(()) }
        }
    }
}

pub fn add(app: &mut App, directory: &Path, adapters: &[Adapter]) -> Result<()> {
    for adapter in adapters {
        let done = if adapter.install(directory)? { "now points" } else { "already points" };
        app.terminal.line(format!("{} {done} agents to the memory.", adapter.file(directory)))?;
    }
    Ok(())
}
