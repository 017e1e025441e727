//! `import brane`.

use std::path::PathBuf;

use anyhow::Result;
use backchannel_brane_memory::import::{Imported, import, usual_folder};
use backchannel_schema::Config;

use super::{counted, print_damage, progress_bar};
use crate::App;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds brane.db, or a copy of that file [default: ~/.brane]
    dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (folder, bar) = (args.dir.unwrap_or_else(usual_folder), progress_bar("Importing", false));
    let imported = import(&app.home, &folder, &Config::load(&app.ledger), app.now, |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    })?;
    drop(bar);
    if args.json {
        return Ok(app.terminal.json(&imported)?);
    }
    let Imported { narratives, events, mentions, payloads, withheld, damage } = imported;
    let [narratives, events, mentions, payloads] =
        [(narratives, "narrative"), (events, "event"), (mentions, "mention"), (payloads, "payload")]
            .map(|(count, noun)| counted(count, noun));
    app.terminal.line(format!("Imported {narratives}, {events}, {mentions} and {payloads}."))?;
    if withheld > 0 {
        app.terminal.line(format!("Left out by retention.days: {}.", counted(withheld, "event")))?;
    }
    print_damage(app, &damage)
}
