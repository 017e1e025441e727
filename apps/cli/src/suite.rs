//! The list of servers, in the form that hosts' settings are planned from.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use backchannel_conventions::{CORE, references, skill};
use backchannel_hosts::registration::{Entry, Offer, Settings, Skill, Suite};
use backchannel_hosts::{Host, Project};
use backchannel_schema::Home;
use backchannel_serve::Effect;

use crate::servers;

/// The folder that this program is in, and its siblings with it.
pub fn folder() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.parent().context("this program is in no folder")?.into())
}

/// The suite with the servers for which `wanted` holds.
pub fn of(folder: PathBuf, home: Option<Home>, wanted: impl Fn(&str) -> bool) -> Suite {
    let offer = |server: backchannel_serve::Server| Offer {
        name: server.name,
        wanted: wanted(server.name),
        approved: server
            .tools
            .iter()
            .filter(|tool| tool.effect != Effect::NeedsConsent)
            .map(|tool| tool.name)
            .collect(),
        skills: server.skills.iter().copied().filter_map(files_of).collect(),
        variables: server.variables,
    };
    Suite { servers: servers().into_iter().map(offer).collect(), folder, home }
}

/// The suite beside this program: all of it, or the servers named, with or without their prefix.
pub fn chosen(only: &[String]) -> Result<Suite> {
    let is_called = |server: &str, word: &String| short_name(server).eq_ignore_ascii_case(short_name(word.trim()));
    let suite =
        of(folder()?, Home::chosen(), |server| only.is_empty() || only.iter().any(|word| is_called(server, word)));
    if let Some(word) = only.iter().find(|word| !suite.servers.iter().any(|server| is_called(server.name, word))) {
        let names: Vec<_> = suite.servers.iter().map(|server| short_name(server.name)).collect();
        bail!("--only: there is no server {word:?}; choose from {}", names.join(", "));
    }
    Ok(suite)
}

/// The suite that these entries of a host's settings amount to, if any of them is ours.
pub fn registered(entries: &[Entry]) -> Option<Suite> {
    let suite = of(PathBuf::new(), None, |server| entries.iter().any(|entry| entry.name == server));
    let entry = entries.iter().find(|entry| suite.wanted().any(|server| server.name == entry.name))?;
    let folder = PathBuf::from(&entry.command).parent()?.into();
    Some(Suite { folder, home: entry.home.clone(), ..suite })
}

/// Each place where a host might have Backchannel, as seen from this directory.
pub fn all_settings() -> Vec<Settings> {
    let root = Project::here().root;
    let is_home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == root);
    let in_project = Host::ALL.iter().filter(|_| !is_home).map(|host| Settings::of_project(*host, &root));
    Host::ALL.iter().map(|host| Settings::of_user(*host)).chain(in_project).collect()
}

pub fn short_name(server: &str) -> &str {
    server.trim_start_matches("backchannel-")
}

fn files_of(name: &'static str) -> Option<Skill> {
    let mut files = vec![("SKILL.md".to_owned(), skill(name)?.text)];
    if name == CORE {
        files.extend(references().map(|page| (format!("references/{}.md", page.id), page.text)));
    }
    Some(Skill { name, files })
}
