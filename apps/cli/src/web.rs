//! `backchannel web`. The console is a program of its own, so that every other command stays small.

use std::process::Command;

use anyhow::{Context, Result};
use backchannel_schema::{Config, keys};

use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; by default, any that is free
    #[arg(long)]
    port: Option<u16>,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let browser = match Config::load(&app.ledger).text(&keys::WINDOW_BROWSER) {
        Some("always") => Some("--open".into()),
        Some("ask") if app.terminal.can_ask() => Some("--offer".into()),
        _ => None,
    };
    let port = args.port.map(|port| format!("--port={port}").into());
    hand_over(port.into_iter().chain(browser))
}

/// Goes on as `backchannel-web`, which then gets this command's signals and gives its exit status.
pub fn hand_over(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> Result<()> {
    let program = suite::folder()?.join(format!("backchannel-web{}", std::env::consts::EXE_SUFFIX));
    let mut command = Command::new(&program);
    command.args(arguments);
    #[cfg(unix)]
    let outcome = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let outcome = command.status().map(|status| std::process::exit(status.code().unwrap_or(1)));
    outcome.with_context(|| format!("cannot start {}; install Backchannel again", program.display()))
}
