//! Searching, indexing and filling memory.

pub mod absorb;
pub mod import;
mod index;
mod search;

use backchannel_brane_memory::absorb::Damage;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::App;
use crate::brane::log;
use crate::terminal::{PLAIN, YELLOW, paint};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Search narratives, the ledger and the wiki
    Search(search::Args),
    /// Fetch the model if need be, and finish indexing
    Index(index::Args),
    /// Show what has been worked on lately
    Log(log::Args),
}

pub fn run(app: &mut App, args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Search(args) => search::run(app, args),
        Command::Index(args) => index::run(app, args),
        Command::Log(args) => log::run(app, args),
    }
}

/// A bar on standard error, if that is a terminal. It clears itself when dropped.
fn progress_bar(label: &'static str, in_bytes: bool) -> ProgressBar {
    let amount = if in_bytes { "{decimal_bytes}/{decimal_total_bytes}" } else { "{human_pos}/{human_len}" };
    let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {amount}, {{eta}} left"));
    let bar = ProgressBar::new(0).with_message(label).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Such as `1 turn` or `3 turns`.
fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

fn print_damage(app: &mut App, damage: &Damage) -> anyhow::Result<()> {
    const SHOWN: usize = 20;
    if damage.damaged > 0 {
        app.terminal.line(paint(YELLOW, format!("{}:", counted(damage.damaged, "damaged record"))))?;
    }
    for record in damage.damaged_records.iter().take(SHOWN) {
        app.terminal.line(paint(PLAIN, format!("  {record}")))?;
    }
    if damage.damaged > SHOWN as u64 {
        app.terminal.line("  --json names more.")?;
    }
    Ok(())
}
