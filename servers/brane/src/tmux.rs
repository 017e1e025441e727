//! The tmux sessions that spawned agents run in, each named for its narrative.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use backchannel_schema::{Error, Result, refuse};

use crate::Nid;

/// A bare name would also match any session that starts with it.
fn exactly(nid: &Nid) -> String {
    format!("={nid}")
}

/// Says that tmux is missing, if that is why it did not start.
pub fn explain(error: io::Error) -> Error {
    Error::Refused(match error.kind() {
        io::ErrorKind::NotFound => "tmux is not installed, or not on PATH. Spawned agents run in it: install it with \
                                    `apt install tmux` or `brew install tmux`. Agents that you start yourself need none"
            .to_owned(),
        _ => format!("tmux could not be run: {error}"),
    })
}

fn run(command: &mut Command) -> Result<Output> {
    command.stdin(Stdio::null()).output().map_err(explain)
}

fn insist(command: &mut Command) -> Result<()> {
    match run(command)? {
        output if output.status.success() => Ok(()),
        output => refuse!("tmux failed: {}", String::from_utf8_lossy(&output.stderr).trim()),
    }
}

pub(crate) fn check_installed() -> Result<()> {
    insist(Command::new("tmux").arg("-V"))
}

/// The sessions whose names could be a narrative's. With no tmux server there are none.
pub fn sessions() -> Result<Vec<Nid>> {
    let listed = run(Command::new("tmux").args(["list-sessions", "-F", "#{session_name}"]))?;
    Ok(String::from_utf8_lossy(&listed.stdout).lines().filter_map(Nid::parse).collect())
}

/// Starts `command` in `folder`, with no shell. `hidden` are variables that a new tmux server is not to inherit.
pub(crate) fn start(nid: &Nid, folder: &Path, command: &[OsString], hidden: &[&str]) -> Result<()> {
    let mut tmux = Command::new("tmux");
    // The folder is not given with -c, where tmux would expand `#(…)` in its name.
    tmux.current_dir(folder).env("PWD", folder);
    tmux.args(["new-session", "-d", "-x", "160", "-y", "50", "-s", nid.as_str(), "--"]);
    for word in command {
        // To tmux, a word that ends in a semicolon ends the command.
        match word.to_str().and_then(|word| word.strip_suffix(';')) {
            Some(start) => tmux.arg(format!("{start}\\;")),
            None => tmux.arg(word),
        };
    }
    for name in hidden {
        tmux.env_remove(name);
    }
    insist(&mut tmux)
}

pub(crate) fn rename(from: &Nid, to: &Nid) -> Result<()> {
    insist(Command::new("tmux").args(["rename-session", "-t", &exactly(from), to.as_str()]))
}

/// The command that takes the person's terminal to the session.
pub fn attach(pane: &Nid) -> Command {
    let mut tmux = Command::new("tmux");
    tmux.args([
        if std::env::var_os("TMUX").is_some() { "switch-client" } else { "attach-session" },
        "-t",
        &exactly(pane),
    ]);
    tmux
}
