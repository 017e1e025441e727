//! The Node tools that Backchannel replaces. Beside it they would mean two gates and two sets of tools.

use anyhow::Result;
use backchannel_hosts::registration::{HOOK, Settings};

use crate::terminal::short_path;

const NAMES: [&str; 2] = ["self-expression", "brane"];

/// How to move on from each one that these settings still run.
pub fn advice(settings: &Settings) -> Result<Vec<String>> {
    let (entries, plugins, hooks) = (settings.entries()?, settings.plugins()?, settings.hook_commands()?);
    let mut advice = Vec::new();
    for original in NAMES {
        let names_it = |text: &String| {
            text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| word.eq_ignore_ascii_case(original))
        };
        let servers = entries.iter().filter(|entry| !entry.name.starts_with("backchannel-"));
        let servers =
            servers.filter(|entry| [&entry.name, &entry.command].into_iter().chain(&entry.arguments).any(names_it));
        let mut steps: Vec<_> = servers
            .map(|entry| format!("remove the server `{}` from {}", entry.name, short_path(settings.servers_file())))
            .collect();
        steps.extend(
            plugins.iter().filter(|name| names_it(name)).map(|name| format!("run `{}`", settings.plugin_removal(name))),
        );
        if hooks.iter().any(|command| names_it(command) && !command.contains(HOOK)) {
            steps.push(format!("remove its hooks from {}", short_path(settings.hooks_file())));
        }
        if !steps.is_empty() {
            advice.push(format!(
                "{original} is registered too, so agents would get both. Bring its data over with `backchannel import \
                 {original}`, then switch it off: {}",
                steps.join("; ")
            ));
        }
    }
    Ok(advice)
}
