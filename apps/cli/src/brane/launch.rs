//! `spawn`, `revive` and `attach`.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use backchannel_brane_server::agents::KEEPER;
use backchannel_brane_server::launching::{self, Revival, Revive, Spawn};
use backchannel_brane_server::seats::Active;
use backchannel_brane_server::{Brane, Nid, tmux};
use backchannel_hosts::launch::can_grant_commands;
use backchannel_schema::{Config, Stamp};
use serde_json::json;

use super::naming::{self, narrative};
use crate::App;
use crate::terminal::{BOLD, DIM, YELLOW, paint};

/// Long enough to catch a host that rejects its arguments.
const WATCH_START: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct SpawnArgs {
    /// claude, gemini or codex
    host: String,
    /// Its role, such as keeper. It reads the protocol of that name, if there is one
    #[arg(long)]
    role: Option<String>,
    /// Carry on from this narrative, as its twin
    #[arg(long, value_name = "NID")]
    re: Option<String>,
    /// The model for the host to use
    #[arg(long)]
    model: Option<String>,
    /// Join its terminal at once
    #[arg(long, conflicts_with = "json")]
    attach: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Passed to the host
    #[arg(last = true, value_name = "ARGS")]
    extra: Vec<String>,
}

pub fn spawn(app: &mut App, brane: &Brane, args: SpawnArgs) -> Result<()> {
    let (config, folder) = (Config::load(&app.ledger), std::env::current_dir()?);
    let host = launching::host_named("HOST", &args.host)?;
    let re = args.re.map(|nid| narrative(brane, &nid)).transpose()?;
    let extra: Vec<_> =
        args.model.into_iter().flat_map(|model| ["--model".to_owned(), model]).chain(args.extra).collect();
    let spawn =
        Spawn { host, role: args.role.as_deref(), re: re.as_ref(), folder: &folder, prompt: None, extra: &extra };
    let nid = launching::spawn(brane, &spawn, &config, app.now.0)?;
    let connected = !args.attach && launching::await_start(brane, &nid, WATCH_START)?;
    // The agent is running, so a Keeper that fails to start must not read as its failure.
    let keeper = launching::ensure_keeper(brane, &folder, &config, Stamp::now().0).unwrap_or_else(|error| {
        eprintln!("backchannel: no Keeper was started: {error}");
        None
    });
    if args.json {
        return Ok(app.terminal.json(&json!({ "nid": nid, "connected": connected, "keeper": keeper }))?);
    }
    announce(app, "Spawned", &nid, connected)?;
    if let Some(keeper) = keeper {
        app.terminal.line(format!("Spawned the Keeper {keeper} too, since keeper.auto_spawn is on."))?;
    }
    if narrative(brane, nid.as_str())?.role == KEEPER && !can_grant_commands(host) {
        let limit =
            format!("{} cannot grant tmux to one session, so this Keeper can only watch and revive.", host.title());
        app.terminal.line(paint(YELLOW, limit))?;
    }
    if args.attach { enter(app, &nid) } else { Ok(()) }
}

fn announce(app: &mut App, verb: &str, nid: &Nid, connected: bool) -> Result<()> {
    app.terminal.line(format!("{verb} {} in tmux.", paint(BOLD, nid.as_str())))?;
    if !connected {
        app.terminal.line("It has not connected yet. If its host is asking something, attach to answer.")?;
    }
    for hint in [format!("send {nid} \"…\""), format!("tail {nid} --follow"), format!("attach {nid}")] {
        app.terminal.line(paint(DIM, format!("  backchannel {hint}")))?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct ReviveArgs {
    #[arg(help = naming::HELP)]
    nid: String,
    /// Add this to its first prompt
    #[arg(long)]
    prompt: Option<String>,
    /// Resume it without starting a turn
    #[arg(long, conflicts_with = "prompt")]
    no_prompt: bool,
    /// Carry on in another host, as a twin
    #[arg(long, value_name = "HOST")]
    agent: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn revive(app: &mut App, brane: &Brane, args: ReviveArgs) -> Result<()> {
    let revive = Revive {
        narrative: &narrative(brane, &args.nid)?,
        host: args.agent.map(|name| launching::host_named("--agent", &name)).transpose()?,
        prompt: args.prompt.as_deref(),
        no_prompt: args.no_prompt,
        by: super::send::author(app),
        fallback_folder: &std::env::current_dir()?,
    };
    let revived = launching::revive(brane, &revive, &Config::load(&app.ledger), app.now.0)?;
    let nid = &revived.nid;
    let connected = revived.status == Revival::AlreadyRunning || launching::await_start(brane, nid, WATCH_START)?;
    match revived.status {
        _ if args.json => Ok(app.terminal.json(&revived)?),
        Revival::AlreadyRunning => Ok(app.terminal.line(format!("{nid} is already running, and was left alone."))?),
        Revival::Revived => announce(app, "Revived", nid, connected),
        Revival::Continued => {
            announce(app, "There is no session for that host to resume. Spawned its twin", nid, connected)
        }
    }
}

#[derive(clap::Args)]
pub struct AttachArgs {
    #[arg(help = naming::HELP)]
    nid: String,
}

pub fn attach(app: &mut App, brane: &Brane, args: AttachArgs) -> Result<()> {
    let nid = narrative(brane, &args.nid)?.id;
    let (is_active, pane) = brane.store.read(|db| {
        let active = Active::read(db, brane.home())?;
        Ok((active.contains(&nid), active.panes(db)?.remove(&nid)))
    })?;
    let pane = pane.unwrap_or(nid.clone());
    match tmux::sessions()?.contains(&pane) {
        true => enter(app, &pane),
        false if is_active => bail!("{nid} runs in a terminal of its own. `backchannel tail {nid} --follow` shows it"),
        false => bail!("{nid} has ended. `backchannel revive {nid}` starts it again"),
    }
}

fn enter(app: &mut App, pane: &Nid) -> Result<()> {
    app.terminal.flush()?;
    ensure!(tmux::attach(pane).status().map_err(tmux::explain)?.success(), "tmux could not attach to {pane}");
    Ok(())
}
