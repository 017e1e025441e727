//! Which events call the hook on each host, and with what command.

use backchannel_schema::Home;
use serde_json::Value;

use super::{Scope, Settings, Suite, json};
use crate::Host;
use crate::event::Event;

pub const HOOK: &str = "backchannel-hook";

/// Each event, with its matcher. Claude Code and Codex share a list, since one plugin serves both.
fn events(host: Host) -> &'static [(&'static str, Option<&'static str>)] {
    match host {
        Host::Claude | Host::Codex => &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            ("PreToolUse", Some("^(mcp__.*backchannel.*|Edit|MultiEdit|Write|NotebookEdit|apply_patch)$")),
            ("PermissionRequest", None),
            ("PostToolUse", None),
            ("Stop", None),
            ("SessionEnd", None),
        ],
        Host::Gemini => &[
            ("SessionStart", None),
            ("BeforeAgent", None),
            ("Notification", None),
            ("AfterTool", None),
            ("AfterAgent", None),
            // With the trigger `auto` it comes before every request to the model.
            ("PreCompress", Some("manual")),
            ("SessionEnd", None),
        ],
    }
}

/// What a registered command tells the hook, after the host's name.
#[derive(Debug)]
pub struct HookOptions {
    scope: Scope,
    /// The servers that were installed, if not all were.
    only: Option<Vec<String>>,
}

impl HookOptions {
    pub fn parse(words: impl Iterator<Item = String>) -> Self {
        let mut options = Self { scope: Scope::User, only: None };
        for word in words {
            match word.split_once('=') {
                Some(("--only", names)) => options.only = Some(names.split(',').map(Into::into).collect()),
                Some(("--from", "project")) => options.scope = Scope::Project,
                Some(("--from", "package")) => options.scope = Scope::Package,
                _ => {}
            }
        }
        options
    }

    /// Whether the server of this short name was installed.
    pub fn includes(&self, server: &str) -> bool {
        self.only.as_ref().is_none_or(|names| names.iter().any(|name| name == server))
    }

    /// Codex runs Claude Code's plugins as they are. Only Claude Code names the event's session in the environment.
    pub fn settle_host(&self, event: &mut Event) {
        let is_claude = || std::env::var("CLAUDE_CODE_SESSION_ID").is_ok_and(|session| session == event.actor.session);
        if self.scope == Scope::Package && event.host == Host::Claude && !is_claude() {
            event.host = Host::Codex;
        }
    }

    /// Whether a wider registration runs the hook for this event too. A host runs them all, and only one may act.
    pub fn is_redundant(&self, event: &Event) -> bool {
        let has_hook =
            |settings: Settings| std::fs::read_to_string(settings.hooks).is_ok_and(|text| text.contains(HOOK));
        match self.scope {
            Scope::User => false,
            Scope::Project => has_hook(Settings::of_user(event.host)),
            Scope::Package => {
                has_hook(Settings::of_user(event.host))
                    || has_hook(Settings::of_project(event.host, &event.project().root))
            }
        }
    }
}

/// A hook in a settings file, and where it stands.
pub struct Placed<'a> {
    pub event: &'a str,
    pub group: usize,
    pub index: usize,
    pub hook: &'a Value,
}

pub fn all(root: &Value) -> impl Iterator<Item = Placed<'_>> {
    fn numbered(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
        list.as_array().into_iter().flatten().enumerate()
    }
    root["hooks"].as_object().into_iter().flatten().flat_map(|(event, groups)| {
        numbered(groups).flat_map(move |(group, members)| {
            numbered(&members["hooks"]).map(move |(index, hook)| Placed { event, group, index, hook })
        })
    })
}

/// Whether the program that a hook runs is ours, as opposed to a script of the person's that mentions it.
pub fn is_ours(hook: &Value) -> bool {
    let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
    let program =
        words.iter().find(|word| *word != "&" && !word.trim_start_matches("$env:").starts_with(Home::VARIABLE));
    program.is_some_and(|path| path.trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some(HOOK))
}

impl Suite {
    /// Codex asks for a new review when this changes, so it holds nothing that an upgrade would.
    pub fn hook_command(&self, host: Host, scope: Scope) -> String {
        let mut arguments = host.to_string();
        match scope {
            Scope::User => {}
            Scope::Project => arguments += " --from=project",
            Scope::Package => arguments += " --from=package",
        }
        if self.wanted().count() < self.servers.len() {
            let names: Vec<_> = self.wanted().map(|server| server.name.trim_start_matches("backchannel-")).collect();
            arguments += &format!(" --only={}", names.join(","));
        }
        let (program, home) = (self.binary(HOOK), self.home.as_ref().map(|home| home.path().to_string_lossy()));
        // Gemini blocks the prompt on exit 127, which is what a removed binary gives.
        if cfg!(windows) && host != Host::Claude {
            let quote = |text: &str| format!("'{}'", text.replace('\'', "''"));
            let setting = home.map(|home| format!("$env:{}={}; ", Home::VARIABLE, quote(&home)));
            return format!("{}& {} {arguments}; exit 0", setting.unwrap_or_default(), quote(&program));
        }
        let quote = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
        let setting = home.map(|home| format!("{}={} ", Home::VARIABLE, quote(&home)));
        format!("{}{} {arguments} || true", setting.unwrap_or_default(), quote(&program))
    }

    /// Gives each event one hook of ours, where it already stood or else last, and takes out any other of ours.
    pub fn place_hooks(&self, host: Host, scope: Scope, root: &mut Value) -> json::Outcome {
        let command = json!(self.hook_command(host, scope));
        let wanted = if self.wanted().next().is_some() { events(host) } else { &[] };
        let mut names: Vec<String> = wanted.iter().map(|(event, _)| (*event).into()).collect();
        names.extend(all(root).filter(|placed| is_ours(placed.hook)).map(|placed| placed.event.into()));
        json::within(root, "hooks", json!({}), |hooks| {
            names.iter().try_for_each(|event| {
                let matcher = wanted.iter().find(|(name, _)| name == event).map(|(_, matcher)| *matcher);
                json::within(hooks, event, json!([]), |groups| {
                    groups.as_array_mut().into_iter().for_each(|groups| place(groups, &command, matcher));
                    Ok(())
                })
            })
        })
    }
}

/// `due` is the matcher of the hook that this event should have, if it should have one.
fn place(groups: &mut Vec<Value>, command: &Value, mut due: Option<Option<&str>>) {
    groups.retain_mut(|group| {
        let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
        let (count, mut kept) = (hooks.len(), None);
        hooks.retain_mut(|hook| {
            let stays = !is_ours(hook) || due.is_some();
            if is_ours(hook) && stays {
                (hook["command"], kept) = (command.clone(), due.take());
            }
            stays
        });
        let stays = count == 0 || !hooks.is_empty();
        match kept.filter(|_| count == 1) {
            Some(Some(matcher)) => group["matcher"] = json!(matcher),
            Some(None) => json::remove(group, "matcher"),
            None => {}
        }
        stays
    });
    let hooks = json!([{ "type": "command", "command": command }]);
    groups.extend(due.map(|matcher| match matcher {
        Some(matcher) => json!({ "matcher": matcher, "hooks": hooks }),
        None => json!({ "hooks": hooks }),
    }));
}
