use std::path::Path;

use anyhow::{Context, Result, bail};
use backchannel_hook::failures;
use backchannel_hosts::registration::Scope;
use backchannel_schema::{BACKUPS, Config, databases, keys};

use super::{Target, bring_about, title};
use crate::terminal::short_path;
use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Also delete the data directory
    #[arg(long)]
    purge: bool,
    /// Don't ask before deleting it
    #[arg(long, requires = "purge")]
    yes: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (data, dry_run) = (short_path(app.home.path()), args.target.dry_run);
    let purge = args.purge && app.home.path().exists();
    if purge && !is_data_directory(app.home.path())? {
        bail!(
            "--purge: {data} holds files that are not Backchannel's, or is your home; remove what you mean to by hand"
        );
    }
    if purge && !dry_run && !app.terminal.approve(&format!("Delete {data} and all the history in it?"), args.yes)? {
        bail!("nothing was changed");
    }
    let nothing = suite::of(suite::folder()?, None, |_| false);
    let wanted: Vec<_> = args.target.settings()?.into_iter().map(|settings| (settings, nothing.clone())).collect();
    bring_about(&mut app.terminal, &wanted, dry_run)?;
    for settings in suite::all_settings().iter().filter(|_| !dry_run) {
        // A file that can't be parsed is not this command's concern, unless it was named.
        let ours = suite::registered(&settings.entries().unwrap_or_default());
        if ours.is_some_and(|suite| !suite.folder.as_os_str().is_empty()) {
            let flag = if settings.scope == Scope::Project { " --project" } else { "" };
            let (place, host) = (title(settings), settings.host);
            app.terminal.line(format!("Still registered in {place}: backchannel uninstall {host}{flag}"))?;
        }
    }

    let config = Config::load(&app.ledger);
    let fate = match (purge, dry_run) {
        (true, true) => format!("{data} would be deleted."),
        (true, false) => {
            std::fs::remove_dir_all(app.home.path()).with_context(|| data.clone())?;
            format!("Deleted {data}. A host that is still running may start it afresh.")
        }
        _ if app.home.path().exists() => format!("Your data remains in {data}; `uninstall --purge` deletes it."),
        _ => format!("There is no data in {data}."),
    };
    app.terminal.line(fate)?;
    for (name, key) in [("dwelling", &keys::DWELLING_PATH), ("desk", &keys::DESK_PATH)] {
        if let Some(path) = config.text(key).map(Path::new).filter(|path| path.exists()) {
            app.terminal.line(format!("The {name} remains in {}.", short_path(path)))?;
        }
    }
    Ok(app.terminal.line(format!("The programs remain in {}, as backchannel*.", short_path(&nothing.folder)))?)
}

/// `BACKCHANNEL_HOME` can name any folder, and a person's other files must not go with ours.
fn is_data_directory(path: &Path) -> Result<bool> {
    let others =
        ["renders", "payloads", "models", "protocols", "run", "dwelling", "desk", BACKUPS, failures::FILE, ".DS_Store"];
    let ours = || databases::ALL.iter().map(|database| database.file).chain(others);
    for entry in std::fs::read_dir(path)? {
        let name = entry?.file_name();
        if !path.ends_with(".backchannel") && !ours().any(|ours| name.to_string_lossy().starts_with(ours)) {
            return Ok(false);
        }
    }
    Ok(true)
}
