//! `absorb`.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;
use backchannel_brane_memory::Index;
use backchannel_brane_memory::absorb::{Absorbed, Options, absorb};
use backchannel_brane_server::Brane;
use backchannel_hosts::archive::{Archive, Provider};
use backchannel_schema::{Config, Stamp};

use super::{counted, print_damage, progress_bar};
use crate::App;

#[derive(clap::Args)]
pub struct Args {
    /// claude, gemini or codex for a host's transcripts; chatgpt or claude-ai for an export
    #[arg(value_name = "SOURCE")]
    provider: Provider,
    /// A transcript or a folder of them, by default the host's own; or an export's zip, folder or conversations.json
    path: Option<PathBuf>,
    /// The brane to fill, or self for the home brane [default: brane-SOURCE]
    #[arg(long, value_name = "ID")]
    brane: Option<String>,
    /// Only conversations active since this age, like 30d, or date
    #[arg(long)]
    since: Option<String>,
    /// Count what would be added, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let since = args.since.map(|text| Stamp::parse_since("--since", &text, app.now)).transpose()?;
    let options = Options { provider: args.provider, brane: args.brane.as_deref(), since, dry_run: args.dry_run };
    let (archive, config) = (Archive::open(args.provider, args.path.as_deref())?, Config::load(&app.ledger));
    let (bar, home) = (progress_bar("Absorbing", true), &app.home);
    bar.set_length(archive.bytes);
    let (absorbed, indexed) = std::thread::scope(|scope| {
        // The words are indexed alongside, so that the first search doesn't have to.
        let (ring, rings) = mpsc::sync_channel(1);
        let indexing =
            scope.spawn(|| rings.into_iter().try_for_each(|()| Index::new(home).catch_up(|_| true).map(drop)));
        let stored = move || {
            if !options.dry_run {
                let _ = ring.try_send(());
            }
        };
        let absorbed = absorb(&Brane::new(home), &archive, (options, &config, app.now), |bytes| bar.inc(bytes), stored);
        bar.set_message("Indexing words");
        (absorbed, indexing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    drop(bar);
    let absorbed = absorbed?;
    if !args.dry_run {
        // Indexing may have kept the last commit from emptying the log, which each hook would then have to read.
        Brane::new(home).store.jot(|_| Ok(()))?;
    }
    if args.json {
        app.terminal.json(&absorbed)?
    } else {
        print(app, &absorbed, args.dry_run)?
    }
    if absorbed.turns + absorbed.known + absorbed.withheld == 0 && since.is_none() {
        let path = backchannel_text::one_line(&archive.path.to_string_lossy());
        let doubt = format!("nothing in {path} reads as a conversation of {}; is that its source?", args.provider);
        anyhow::ensure!(absorbed.damage.damaged == 0, doubt);
        eprintln!("backchannel: {doubt}");
    }
    Ok(indexed?)
}

fn print(app: &mut App, absorbed: &Absorbed, dry_run: bool) -> Result<()> {
    let Absorbed { brane, conversations, turns, known, masked, withheld, damage } = absorbed;
    let (verb, from) = (if dry_run { "Would add" } else { "Added" }, counted(*conversations, "conversation"));
    app.terminal.line(format!("{verb} {} from {from} to {brane}.", counted(*turns, "turn")))?;
    for (count, remark) in [
        (known, "Already in memory"),
        (masked, "With credentials masked"),
        (withheld, "Left out by privacy.store_quotes or retention.days"),
    ] {
        if *count > 0 {
            app.terminal.line(format!("{remark}: {}.", counted(*count, "turn")))?;
        }
    }
    print_damage(app, damage)?;
    if *turns > 0 && !dry_run {
        app.terminal.line("They can be found by keyword now. `backchannel memory index` adds search by meaning.")?;
    }
    Ok(())
}
