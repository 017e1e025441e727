use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write them
    folder: PathBuf,
}

pub fn run(app: &mut App, Args { folder }: Args) -> Result<()> {
    let files = suite::of(PathBuf::new(), None, |_| true).package_files();
    let differs =
        |(name, text): &&(String, String)| fs::read_to_string(folder.join(name)).is_ok_and(|old| old != *text);
    if let Some((name, _)) = files.iter().find(differs) {
        anyhow::bail!("{} is in the way; choose a new folder", folder.join(name).display());
    }
    for (name, text) in files {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(&folder)).and_then(|()| fs::write(&path, text));
        written.with_context(|| path.display().to_string())?;
    }
    Ok(app.terminal.line(format!("Wrote the plugin, the extension and their catalogue in {}", folder.display()))?)
}
