//! `off` and `on`.

use anyhow::Result;
use backchannel_hosts::Project;
use backchannel_schema::config::edit;
use backchannel_schema::{Config, keys};

use crate::App;
use crate::terminal::short_path;

#[derive(clap::Args)]
pub struct Args {
    /// In every project, not just this one
    #[arg(long)]
    all: bool,
}

pub fn run(app: &mut App, Args { all }: Args, off: bool) -> Result<()> {
    let project = Project::here();
    let config = app.ledger.write(|ledger| {
        let (config, this) = (Config::read(ledger)?, project.fingerprint());
        let mut silenced: Vec<_> = config.list(&keys::OFF_PROJECTS).filter(|other| *other != this).collect();
        silenced.extend(off.then_some(&*this));
        match (all, off) {
            (true, true) => edit::set(ledger, keys::OFF_EVERYWHERE.name, "true", app.now)?,
            (true, false) => edit::unset(ledger, keys::OFF_EVERYWHERE.name)?,
            _ if silenced.is_empty() => edit::unset(ledger, keys::OFF_PROJECTS.name)?,
            _ => edit::set(ledger, keys::OFF_PROJECTS.name, &silenced.join(","), app.now)?,
        };
        Config::read(ledger)
    })?;
    let (place, others) = (short_path(&project.repository), config.list(&keys::OFF_PROJECTS).count());
    app.terminal.line(match (all, off) {
        (true, true) => "Backchannel is off everywhere, until `backchannel on --all`.".into(),
        (false, true) => format!("Backchannel is off in {place}, until `backchannel on`."),
        (false, false) if project.is_off(&config) => "It is still off everywhere; run `backchannel on --all`.".into(),
        (false, false) => format!("Backchannel is on in {place}."),
        (true, false) if others > 0 => {
            format!("Backchannel is on, except where you switched it off by itself ({others}).")
        }
        (true, false) => "Backchannel is on everywhere.".into(),
    })?;
    Ok(())
}
