//! `memory index`.

use anyhow::Result;
use backchannel_brane_memory::upkeep::Stage;
use backchannel_brane_memory::wiki::Viewpoint;
use backchannel_brane_memory::{Index, Memory};
use backchannel_hosts::Project;
use backchannel_schema::Config;
use indicatif::ProgressBar;

use super::{counted, progress_bar};
use crate::App;
use crate::terminal::{YELLOW, paint};

#[derive(clap::Args)]
pub struct Args {
    /// Delete the index first, and make all of it again
    #[arg(long)]
    rebuild: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    if args.rebuild {
        Index::delete(&app.home)?;
    }
    let (config, project) = (Config::load(&app.ledger), Project::here());
    let mut shown: Option<(Stage, ProgressBar)> = None;
    let indexed = Memory::brief(&app.home).index_all(&config, Viewpoint::Project(&project), |progress| {
        shown.take_if(|(stage, _)| *stage != progress.stage);
        let label = match progress.stage {
            Stage::Keywords => "Indexing words",
            Stage::Download => "Downloading the model",
            Stage::Embedding => "Embedding",
        };
        let (_, bar) =
            shown.get_or_insert_with(|| (progress.stage, progress_bar(label, progress.stage == Stage::Download)));
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    })?;
    drop(shown);
    if args.json {
        return Ok(app.terminal.json(&indexed)?);
    }
    app.terminal.line(format!("The index holds {}.", counted(indexed.documents.into(), "text")))?;
    Ok(app.terminal.line(match &indexed.no_model {
        Some(reason) => paint(YELLOW, format!("Search is by keyword only: {reason}.")),
        None if indexed.embedded + indexed.sections_embedded == 0 => "All of it was embedded already.".to_owned(),
        None => {
            let sections = counted(indexed.sections_embedded, "wiki section");
            format!("Embedded {} and {sections}.", counted(indexed.embedded, "text"))
        }
    })?)
}
