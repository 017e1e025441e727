//! Putting Backchannel into a host's settings, and taking it out.
//!
//! A [`Suite`] says what should be registered, and [`Settings`] knows where one host keeps such things. Together they
//! give a [`Plan`]: each file as it is and as it should be. Installing, upgrading, checking and uninstalling are all this
//! one comparison; uninstalling is a suite with nothing wanted. No file is touched until every one has been parsed.

mod change;
mod codex;
mod hooks;
mod json;
mod packages;
mod skills;

use std::path::{Path, PathBuf};

use backchannel_schema::{Home, Result};
pub use change::Change;
pub use hooks::{HOOK, HookOptions};
use serde_json::{Value, json};
pub use skills::Skill;

use crate::Host;

/// One of our servers, as an installer needs to know it.
#[derive(Clone, Debug)]
pub struct Offer {
    pub name: &'static str,
    /// Unwanted servers are listed too, so that their entries can be removed.
    pub wanted: bool,
    /// The tools that may run unasked.
    pub approved: Vec<&'static str>,
    pub skills: Vec<Skill>,
    /// The variables that it needs from the host's environment.
    pub variables: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub servers: Vec<Offer>,
    /// Where the binaries are. With an empty path, the host looks for them on its `PATH`.
    pub folder: PathBuf,
    /// The data directory, if it is not the usual one.
    pub home: Option<Home>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    /// A plugin or an extension.
    Package,
}

/// Where one host keeps its settings, for the user or for one project.
#[derive(Clone, Debug)]
pub struct Settings {
    pub host: Host,
    pub scope: Scope,
    folder: PathBuf,
    servers: PathBuf,
    hooks: PathBuf,
}

/// A server that a host's settings name, ours or not.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub command: String,
    pub arguments: Vec<String>,
    pub home: Option<Home>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Only the files that differ.
    pub changes: Vec<Change>,
    /// The person's own skills that bear the name of one of ours. They are left alone.
    pub namesakes: Vec<PathBuf>,
}

impl Suite {
    pub fn wanted(&self) -> impl Iterator<Item = &Offer> {
        self.servers.iter().filter(|server| server.wanted)
    }

    pub fn binary(&self, name: &str) -> String {
        let suffix = if self.folder.as_os_str().is_empty() { "" } else { std::env::consts::EXE_SUFFIX };
        self.folder.join(format!("{name}{suffix}")).to_string_lossy().into()
    }

    /// Puts the wanted servers under `mcpServers`, and takes the others out. What the person added to an entry stays.
    pub fn place_servers(&self, root: &mut Value) -> json::Outcome {
        json::within(root, "mcpServers", json!({}), |entries| {
            for server in &self.servers {
                if !server.wanted {
                    json::remove(entries, server.name);
                    continue;
                }
                json::within(entries, server.name, json!({}), |entry| {
                    entry["command"] = json!(self.binary(server.name));
                    json::within(entry, "env", json!({}), |env| {
                        match &self.home {
                            Some(home) => env[Home::VARIABLE] = json!(home.path().to_string_lossy()),
                            None => json::remove(env, Home::VARIABLE),
                        }
                        Ok(())
                    })
                })?;
            }
            Ok(())
        })
    }

    /// Approves tool by tool, since trusting a server would approve those that need consent too.
    fn place_approvals(&self, host: Host, scope: Scope, root: &mut Value) -> json::Outcome {
        let (section, list, joint) = match host {
            Host::Claude => ("permissions", "allow", "__"),
            // Gemini calls this list deprecated, but reads no policy file of a project's.
            Host::Gemini if scope == Scope::Project => ("tools", "allowed", "_"),
            // Codex goes by the tools' annotations.
            Host::Gemini | Host::Codex => return Ok(()),
        };
        json::within(root, section, json!({}), |section| {
            json::within(section, list, json!([]), |allowed| {
                let Value::Array(allowed) = allowed else { return Ok(()) };
                for server in &self.servers {
                    for tool in &server.approved {
                        let rule = json!(["mcp", server.name, tool].join(joint));
                        if !server.wanted {
                            allowed.retain(|other| *other != rule);
                        } else if !allowed.contains(&rule) {
                            allowed.push(rule);
                        }
                    }
                }
                Ok(())
            })
        })
    }

    /// The same approvals as a policy file of Gemini's, at the lowest priority so that the person's own rules win.
    fn policy(&self) -> Option<String> {
        let rule = |server: &Offer| {
            let (name, tools) = (server.name, json!(server.approved));
            format!("\n[[rule]]\nmcpName = \"{name}\"\ntoolName = {tools}\ndecision = \"allow\"\npriority = 0\n")
        };
        let rules: String = self.wanted().map(rule).collect();
        (!rules.is_empty())
            .then(|| format!("# Written by `backchannel install`. Put your own rules in another file.\n{rules}"))
    }
}

impl Settings {
    pub fn of_user(host: Host) -> Self {
        let moved = |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let home = std::env::home_dir().unwrap_or_default();
        let folder = match host {
            Host::Claude => moved("CLAUDE_CONFIG_DIR"),
            Host::Gemini => moved("GEMINI_CLI_HOME").map(|home| home.join(".gemini")),
            Host::Codex => moved("CODEX_HOME"),
        };
        let claude_servers = folder.as_ref().unwrap_or(&home).join(".claude.json");
        Self::new(host, Scope::User, folder.unwrap_or_else(|| home.join(format!(".{host}"))), claude_servers)
    }

    pub fn of_project(host: Host, root: &Path) -> Self {
        Self::new(host, Scope::Project, root.join(format!(".{host}")), root.join(".mcp.json"))
    }

    fn new(host: Host, scope: Scope, folder: PathBuf, claude_servers: PathBuf) -> Self {
        let (servers, hooks) = match host {
            Host::Claude => (claude_servers, folder.join("settings.json")),
            Host::Gemini => (folder.join("settings.json"), folder.join("settings.json")),
            Host::Codex => (folder.join("config.toml"), folder.join("hooks.json")),
        };
        Self { host, scope, folder, servers, hooks }
    }

    /// Whether the host seems to be on this machine: on the `PATH`, or with a folder of settings.
    pub fn host_is_present(&self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let in_folder = |folder: PathBuf| {
            ["", "exe", "cmd"].iter().any(|end| folder.join(self.host.as_str()).with_extension(end).is_file())
        };
        self.folder.is_dir() || std::env::split_paths(&path).any(in_folder)
    }

    pub fn servers_file(&self) -> &Path {
        &self.servers
    }

    pub fn hooks_file(&self) -> &Path {
        &self.hooks
    }

    /// What must change for these settings to hold `suite`.
    pub fn plan(&self, suite: &Suite) -> Result<Plan> {
        let mut hooks = Change::of(&self.hooks)?;
        let hooks_before = json::read(&hooks)?;
        json::edit(&mut hooks, |root| {
            if self.servers == self.hooks {
                suite.place_servers(root)?;
            }
            suite.place_approvals(self.host, self.scope, root)?;
            suite.place_hooks(self.host, self.scope, root)
        })?;
        let mut changes = Vec::new();
        match self.host {
            Host::Gemini if self.scope == Scope::Project => {}
            Host::Gemini => changes
                .push(Change { after: suite.policy(), ..Change::of(&self.folder.join("policies/backchannel.toml"))? }),
            Host::Claude => {
                let mut servers = Change::of(&self.servers)?;
                json::edit(&mut servers, |root| suite.place_servers(root))?;
                changes.push(servers);
            }
            Host::Codex => changes = codex::changes(self, suite, &hooks_before, &json::read(&hooks)?)?,
        }
        changes.push(hooks);
        let mut plan = Plan { changes, namesakes: Vec::new() };
        skills::plan(&self.folder.join("skills"), suite, &mut plan)?;
        plan.changes.retain(Change::differs);
        Ok(plan)
    }

    /// Every server that is registered here.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let file = Change::of(&self.servers)?;
        if self.host == Host::Codex {
            return codex::entries(&file);
        }
        let root = json::read(&file)?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let entry = |(name, entry): (&String, &Value)| Entry {
            name: name.clone(),
            command: text(&entry["command"]).unwrap_or_default(),
            arguments: entry["args"].as_array().into_iter().flatten().filter_map(text).collect(),
            home: entry["env"][Home::VARIABLE].as_str().map(Home::at),
        };
        Ok(root["mcpServers"].as_object().into_iter().flatten().map(entry).collect())
    }

    /// The command of every hook that is registered here.
    pub fn hook_commands(&self) -> Result<Vec<String>> {
        let root = json::read(&Change::of(&self.hooks)?)?;
        Ok(hooks::all(&root).filter_map(|placed| placed.hook["command"].as_str().map(Into::into)).collect())
    }

    /// The plugins or extensions that are switched on here.
    pub fn plugins(&self) -> Result<Vec<String>> {
        Ok(match self.host {
            Host::Claude => {
                let root = json::read(&Change::of(&self.hooks)?)?;
                let plugins = root["enabledPlugins"].as_object().into_iter().flatten();
                plugins.filter(|(_, on)| **on == true).map(|(name, _)| name.clone()).collect()
            }
            Host::Gemini => {
                let folders = std::fs::read_dir(self.folder.join("extensions")).into_iter().flatten().flatten();
                folders.filter_map(|folder| folder.file_name().into_string().ok()).collect()
            }
            Host::Codex => codex::plugins(&Change::of(&self.servers)?)?,
        })
    }

    /// The command that removes one of [`Settings::plugins`].
    pub fn plugin_removal(&self, name: &str) -> String {
        match self.host {
            Host::Claude => format!("claude plugin uninstall {name}"),
            Host::Gemini => format!("gemini extensions uninstall {name}"),
            Host::Codex => format!("codex plugin remove {name}"),
        }
    }

    /// How many of our hooks the host will skip until the person has reviewed them.
    pub fn unreviewed_hooks(&self) -> Result<usize> {
        match self.host {
            Host::Codex => codex::unreviewed(self, &json::read(&Change::of(&self.hooks)?)?),
            Host::Claude | Host::Gemini => Ok(0),
        }
    }

    /// What the person must still do after installing.
    pub fn advice(&self) -> Result<Vec<&'static str>> {
        let mut advice = Vec::new();
        if self.scope == Scope::Project {
            advice.push("trust this folder when the host asks; until then it ignores the project's settings");
        }
        if self.unreviewed_hooks()? > 0 {
            advice.push("start `codex` and trust the new hooks when it offers the review; until then it skips them");
        }
        Ok(advice)
    }
}
