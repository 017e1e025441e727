//! The tmux sessions that spawned agents run in, each named for its narrative.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use backchannel_schema::{Error, Result, refuse};

use crate::Nid;

/// Time for a host to redraw. An Enter that follows a paste sooner is taken for part of it.
const SETTLE: Duration = Duration::from_millis(800);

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

/// Enters `text` in the session once its screen shows `sign`, so that no key answers a dialog. False if it never does.
pub(crate) fn type_at(nid: &Nid, sign: &str, text: &str, longest: Duration) -> Result<bool> {
    let (pane, started) = (format!("{}:", exactly(nid)), Instant::now());
    let shows_sign = || {
        let screen = run(Command::new("tmux").args(["capture-pane", "-p", "-t", &pane]))?;
        Ok::<_, Error>(String::from_utf8_lossy(&screen.stdout).contains(sign))
    };
    // Twice, since a host may show its input for a moment while it is still starting.
    let mut sightings = 0;
    while sightings < 2 {
        if started.elapsed() > longest {
            return Ok(false);
        }
        std::thread::sleep(SETTLE);
        sightings = if shows_sign()? { sightings + 1 } else { 0 };
    }
    // The space keeps tmux from taking a final semicolon for its own.
    let text = format!("{} ", backchannel_text::plain(text));
    insist(Command::new("tmux").args(["set-buffer", "-b", nid.as_str(), "--", &text]))?;
    insist(Command::new("tmux").args(["paste-buffer", "-d", "-p", "-b", nid.as_str(), "-t", &pane]))?;
    std::thread::sleep(SETTLE);
    insist(Command::new("tmux").args(["send-keys", "-t", &pane, "Enter"])).map(|()| true)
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
