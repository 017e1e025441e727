use std::path::{Path, PathBuf};

use backchannel_custody::{Holdings, backup};

use crate::App;
use crate::terminal::{DIM, short_path};

#[derive(clap::Args)]
pub struct Args {
    /// The zip file to create
    file: PathBuf,
}

pub fn run(app: &mut App, Args { file }: Args) -> anyhow::Result<()> {
    let names = backup::take(&Holdings::of(&app.home), &file, app.now)?;
    let mut parts: Vec<_> =
        names.iter().filter_map(|name| Path::new(name).iter().find(|part| *part != "data")?.to_str()).collect();
    parts.dedup();
    let megabytes = file.metadata()?.len() as f64 / 1e6;
    Ok(app.terminal.hanging(&format!("Wrote {} ({megabytes:.1} MB): ", short_path(&file)), DIM, &parts.join(", "))?)
}
