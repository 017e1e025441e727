//! `backchannel render`

use std::path::PathBuf;

use anyhow::Result;
use backchannel_ledger_server::history::{self, Chart, DEFAULT_DAYS, Destination, Request, Scale};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::App;

#[derive(clap::Args)]
pub struct Args {
    /// How many days back to draw
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DAYS)]
    days: u32,
    /// One panel, or the dashboard of all six
    #[arg(long, default_value = "dashboard", value_parser = chart_parser())]
    chart: Chart,
    /// The .png file to write [default: a dated name in the data directory's renders/]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// Draw only this project's signatures
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Draw this checklist, and not the five busiest
    #[arg(long, value_name = "KEY")]
    series_key: Option<String>,
    /// 1 for 960x720, 2 for 1920x1440
    #[arg(long, default_value = "2", value_parser = clap::value_parser!(u32).try_map(Scale::try_from))]
    scale: Scale,
    /// Print the path and the counts as JSON
    #[arg(long)]
    json: bool,
}

fn chart_parser() -> impl TypedValueParser<Value = Chart> {
    let named = |word: String| Chart::NAMED.iter().find(|(name, _)| *name == word).map(|(_, chart)| *chart);
    PossibleValuesParser::new(Chart::NAMED.iter().map(|(name, _)| *name))
        .try_map(move |word| named(word).ok_or("no such chart"))
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let Args { days, chart, out, overwrite, project, series_key, scale, json } = args;
    let destination = out.map_or(Ok(Destination::dated()), |path| Destination::path(&path, overwrite))?;
    let request = Request { days, chart, scale, project, series_key };
    let rendered = history::draw(&app.ledger, &request, &destination, app.now)?;
    if json {
        app.terminal.json(&rendered)?;
    } else {
        app.terminal.line(backchannel_text::plain(&rendered.path.to_string_lossy()))?;
    }
    Ok(())
}
