//! Starting an agent under tmux, and reviving one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backchannel_brane_server::Nid;
use backchannel_brane_server::launching::{self, Revival, Revive, Spawn};
use backchannel_brane_server::post::Author;
use backchannel_hosts::Host;
use backchannel_schema::{Result, Stamp, refuse};
use backchannel_text::clip;
use maud::{Markup, html};
use serde::Deserialize;

use crate::addresses;
use crate::console::Console;
use crate::routing::{Done, Routes, post};

/// Long enough to catch a host that rejects its arguments.
const WATCH_START: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    Routes::new().route("/spawn", post(spawn)).route("/n/{nid}/revive", post(revive))
}

/// A button, and the form that it opens. `folds` are offered as places to work.
pub fn form<'a>(folds: impl Iterator<Item = &'a str>) -> Markup {
    let folds: BTreeSet<_> = folds.filter(|fold| Path::new(fold).is_absolute()).collect();
    html! {
        button.primary popovertarget="spawn" { "Start an agent" }
        form #spawn .panel.sheet popover method="post" action="/spawn" {
            h2 { "Start an agent" }
            label { "Host" select name="host" { @for host in Host::ALL { option value=(host) { (host.title()) } } } }
            label { "Directory" input name="folder" list="folds" required value=(here().display()) spellcheck="false"; }
            datalist #folds { @for fold in folds { option value=(fold) {} } }
            label { "Role" input name="role" placeholder="worker"; }
            label { "First words" textarea name="prompt" rows="3" placeholder="Optional" {} }
            div.actions {
                button.quiet type="button" popovertarget="spawn" { "Cancel" }
                button.primary { "Start in tmux" }
            }
        }
    }
}

fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

#[derive(Deserialize)]
struct Spawning {
    host: String,
    folder: String,
    role: Option<String>,
    prompt: Option<String>,
}

fn spawn(console: &Console, asked: Spawning) -> Result<Done> {
    let (config, folder) = (console.config(), Path::new(asked.folder.trim()));
    let under_home = folder.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let folder = under_home.as_deref().unwrap_or(folder);
    if !folder.is_absolute() || !folder.is_dir() {
        refuse!("`folder`: {:?} is not the absolute path of a directory", clip(&asked.folder, 200));
    }
    let (role, prompt) = (asked.role.as_deref(), asked.prompt.as_deref());
    let spawn = Spawn { host: launching::host_named("host", &asked.host)?, role, re: None, folder, prompt, extra: &[] };
    let nid = launching::spawn(&console.brane, &spawn, &config, Stamp::now().0)?;
    let keeper = match launching::ensure_keeper(&console.brane, folder, &config, Stamp::now().0) {
        Ok(keeper) => keeper.map(|keeper| format!(" The Keeper {keeper} was started too.")).unwrap_or_default(),
        Err(error) => format!(" No Keeper was started: {error}."),
    };
    started(console, &nid, &format!("Started {nid}.{keeper}"))
}

#[derive(Deserialize)]
struct Reviving {
    nid: String,
}

fn revive(console: &Console, Reviving { nid }: Reviving) -> Result<Done> {
    let (narrative, by) = (&console.narrative(&nid)?, Author::PersonInConsole);
    let revive = Revive { narrative, host: None, prompt: None, no_prompt: false, by, fallback_folder: &here() };
    let revived = launching::revive(&console.brane, &revive, &console.config(), Stamp::now().0)?;
    match revived.status {
        Revival::AlreadyRunning => Ok(Done::say(format!("{nid} is already running."))),
        Revival::Revived => started(console, &revived.nid, &format!("Revived {nid}.")),
        Revival::Continued => started(console, &revived.nid, "Its session cannot be resumed, so a twin carries on."),
    }
}

fn started(console: &Console, nid: &Nid, news: &str) -> Result<Done> {
    let advice = match launching::await_start(&console.brane, nid, WATCH_START)? {
        true => String::new(),
        false => format!("\nIf its host is asking something, run: backchannel attach {nid}"),
    };
    Ok(Done::say(format!("{news}{advice}")).then_go(addresses::chat(nid, None)))
}
