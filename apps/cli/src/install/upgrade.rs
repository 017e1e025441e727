//! What follows new programs being put in the place of old ones.

use anyhow::Result;
use backchannel_hosts::registration::Suite;
use backchannel_schema::{Store, databases};

use super::bring_about;
use crate::terminal::short_path;
use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(app: &mut App, Args {}: Args) -> Result<()> {
    for database in databases::ALL {
        if let Some(backup) = Store::new(&app.home, database).upgrade()? {
            app.terminal.line(format!("Migrated {}; it was saved first as {}", database.file, short_path(&backup)))?;
        }
    }
    let (mut wanted, here) = (Vec::new(), suite::folder()?);
    for settings in suite::all_settings() {
        // A registration of another copy, or by bare name, is not ours to move.
        let is_ours = |suite: &Suite| suite.folder == here;
        if let Some(mut suite) = suite::registered(&settings.entries()?).filter(is_ours) {
            // Whoever took the whole suite gets its new servers too.
            let took_all = settings.hook_commands()?.iter().all(|command| !command.contains(" --only="));
            suite.servers.iter_mut().for_each(|server| server.wanted |= took_all);
            wanted.push((settings, suite));
        }
    }
    bring_about(&mut app.terminal, &wanted, false)?;
    Ok(())
}
