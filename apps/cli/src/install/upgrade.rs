//! What follows new programs being put in the place of old ones.

use anyhow::Result;
use backchannel_brane_server::Brane;
use backchannel_hosts::registration::Suite;
use backchannel_schema::{Stamp, Store, databases};

use super::bring_about;
use crate::terminal::short_path;
use crate::{App, status, suite};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(app: &mut App, Args {}: Args) -> Result<()> {
    let mut replaced = installed_at();
    for database in databases::ALL {
        if let Some(backup) = Store::new(&app.home, database).upgrade()? {
            app.terminal.line(format!("Migrated {}; it was saved first as {}", database.file, short_path(&backup)))?;
            replaced = None;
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
    name_outdated_sessions(app, replaced)
}

/// When this program was put in its place. An archive keeps the time of modification, so that would not tell.
fn installed_at() -> Option<Stamp> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let file = std::env::current_exe().and_then(std::fs::metadata).ok()?;
        Some(Stamp(file.ctime() * 1000 + file.ctime_nsec() / 1_000_000))
    }
    #[cfg(not(unix))]
    None
}

/// A host keeps the servers that it started with. With no time at which they were `replaced`, all are taken to be old.
fn name_outdated_sessions(app: &mut App, replaced: Option<Stamp>) -> Result<()> {
    let mut sessions = backchannel_overview::status::read(&app.ledger, &Brane::new(&app.home), app.now)?.sessions;
    sessions.retain(|session| replaced.is_none_or(|replaced| session.opened <= replaced));
    if !sessions.is_empty() {
        app.terminal.line("These sessions still run the old servers. Restart each; resuming keeps its thread:")?;
    }
    for session in &sessions {
        app.terminal.line(format!("  {}  {}  {}", status::place(session), status::name(session), session.state))?;
    }
    Ok(())
}
