use std::io::Read;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use backchannel_brane_server::activity::Status;
use backchannel_brane_server::inbox::{self, Progress};
use backchannel_brane_server::post::{self, Author, LONGEST_TEXT, Message, Posted};
use backchannel_brane_server::seats::Active;
use backchannel_brane_server::{Brane, payloads};
use backchannel_schema::{Config, keys};
use serde_json::json;

use super::naming;
use crate::App;
use crate::terminal::{DIM, PLAIN, YELLOW, paint};

/// How long to give an agent that is waiting to take the message.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = naming::HELP)]
    nid: String,
    /// Markdown, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
    /// Attach a file
    #[arg(long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Who is running this command.
pub fn author(app: &App) -> Author<'static> {
    match app.terminal.is_person() {
        true => Author::PersonAtTerminal,
        false if backchannel_hosts::in_agent_shell() => Author::AgentShell,
        false => Author::Script,
    }
}

pub fn run(app: &mut App, brane: &Brane, args: Args) -> Result<()> {
    let (nid, author) = (naming::narrative(brane, &args.nid)?.id, author(app));
    let mut text = args.text.join(" ");
    if text == "-" {
        // Enough to be sure that a longer text is refused, not cut.
        let input = std::io::stdin().take(64 * LONGEST_TEXT as u64);
        text = std::io::read_to_string(input).context("standard input is not UTF-8 text")?;
        text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end().to_owned();
    }
    let message = Message {
        to: Some(&nid),
        text: &text,
        payloads: payloads::open(&args.file, |path| Ok(path.to_owned()))?,
        ignore_mentions: !Config::load(&app.ledger).flag(&keys::MENTIONS),
        ..Message::default()
    };
    let deadline = Instant::now() + if brane.bells.is_watched(&nid) { PATIENCE } else { Duration::ZERO };
    let Posted { seq, warnings, .. } = post::post(brane, author, message, app.now.0)?;
    let progress = loop {
        let progress = brane.store.read(|db| Ok(inbox::progress(db, &nid, seq)?))?;
        if progress != Progress::Waiting || Instant::now() >= deadline {
            break progress;
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    let status = brane.store.read(|db| Ok(Status::of(&nid, &Active::read(db, &app.home)?)))?;
    if args.json {
        let source = author.source();
        let sent = json!({ "nid": nid, "seq": seq, "source": source, "delivery": progress, "status": status, "warnings": warnings });
        return Ok(app.terminal.json(&sent)?);
    }
    let outcome = match (progress, status) {
        (Progress::Handed, _) => "The agent has it.".to_owned(),
        (Progress::Noticed, _) => "The agent has been told of it.".to_owned(),
        (_, Status::Active) => {
            "The agent does not have it yet, and will at its next listen, tool call or prompt.".to_owned()
        }
        (_, Status::Ended) => format!("The agent is not running. It will get this after `backchannel revive {nid}`."),
    };
    app.terminal.hanging("", PLAIN, &format!("Sent {nid}:{seq}. {outcome}"))?;
    if !author.is_person() {
        let stamp = format!("It is stamped `{}`, so the agent will not take it as the person's word.", author.source());
        app.terminal.hanging("", DIM, &stamp)?;
    }
    for warning in warnings {
        app.terminal.line(paint(YELLOW, format!("Line {}: {}", warning.line, warning.message)))?;
    }
    Ok(())
}
