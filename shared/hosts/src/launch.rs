//! How to start each host in its terminal UI, for `spawn` and `revive`.
//!
//! All that a spawned agent gets beyond the person's settings is on its command line, so no file is edited and no
//! other session is affected.

use std::path::Path;
use std::time::Duration;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::json;

use crate::Host;
use crate::registration::Settings;

const SERVER: &str = "backchannel-brane";

/// Sets how long a waiting call may last, in milliseconds.
pub const WAIT_VARIABLE: &str = "BACKCHANNEL_LISTEN_MS";

/// What a Keeper may run unasked.
const KEEPER_COMMANDS: [&str; 4] = ["tmux capture-pane", "tmux send-keys", "tmux list-sessions", "tmux has-session"];

/// Where the hosts keep their settings. A tmux server that is already running may have other values.
pub const SETTINGS_VARIABLES: [&str; 3] = ["CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "CODEX_HOME"];

/// What a host sets for its own children. A new host that inherited them would take itself for one.
pub const SESSION_VARIABLES: [&str; 13] = [
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "GEMINI_CLI",
    "GEMINI_PROJECT_DIR",
    "GEMINI_SESSION_ID",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
];

/// The longest that a call may wait before `host` would give up on it or move it to the background.
pub fn longest_wait(host: Option<Host>) -> Duration {
    let chosen = std::env::var(WAIT_VARIABLE).ok().and_then(|millis| millis.parse().ok()).map(Duration::from_millis);
    match (host, chosen) {
        (Some(host), Some(chosen)) => chosen.min(spawned_wait(host)),
        (None, Some(chosen)) => chosen,
        // Claude Code backgrounds a call at 120 s.
        (Some(_), None) => Duration::from_secs(110),
        // The MCP SDKs give up at 60 s.
        (None, None) => Duration::from_secs(50),
    }
}

fn spawned_wait(host: Host) -> Duration {
    match host {
        Host::Claude | Host::Codex => Duration::from_secs(3400),
        // Its limit is 600 s, and only a settings file can raise it.
        Host::Gemini => Duration::from_secs(570),
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Session<'a> {
    /// With the id to give it, on a host that [takes one](takes_session_id).
    New(Option<&'a str>),
    Resume(&'a str),
}

pub fn takes_session_id(host: Host) -> bool {
    host != Host::Codex
}

/// What `host` shows once it takes input, if a resumed session's first prompt has to be typed. Gemini sends a prompt
/// from its command line before it has loaded the history, and that whole turn then runs without it.
pub fn resumed_input_sign(host: Host) -> Option<&'static str> {
    (host == Host::Gemini).then_some("Type your message")
}

/// Whether `host` can let one session alone run a Keeper's tmux commands. Codex reads such rules only from files.
pub fn can_grant_commands(host: Host) -> bool {
    host != Host::Codex
}

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub host: Host,
    pub session: Session<'a>,
    pub prompt: Option<&'a str>,
    /// Grants a Keeper's commands, and `revive`.
    pub keeper: bool,
    /// The person's own arguments for the host.
    pub extra: &'a [String],
    /// The brane server's binary.
    pub server: &'a Path,
}

impl Launch<'_> {
    /// Variables to set for the host.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let mut variables = vec![(WAIT_VARIABLE, spawned_wait(self.host).as_millis().to_string())];
        if self.host == Host::Claude {
            variables.push(("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "0".to_owned()));
        }
        variables
    }

    /// The arguments of the program that bears the host's name.
    pub fn arguments(&self) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |more: &[&str]| words.extend(more.iter().map(|word| (*word).to_owned()));
        match (self.host, self.session) {
            (Host::Codex, Session::Resume(id)) => add(&["resume", id]),
            (_, Session::Resume(id)) => add(&["--resume", id]),
            (_, Session::New(Some(id))) => add(&["--session-id", id]),
            (_, Session::New(None)) => {}
        }
        match self.host {
            Host::Claude if self.keeper => {
                // Auto mode, which is the default, sets rules like these aside and may stop to ask.
                add(&["--permission-mode", "default"]);
                add(&["--allowedTools", &format!("mcp__{SERVER}__revive")]);
                KEEPER_COMMANDS.iter().for_each(|command| add(&[&format!("Bash({command} *)")]));
            }
            Host::Gemini if self.keeper => {
                // The flag replaces the person's own list, so that is given again.
                let mut allowed = allowed_in_gemini().unwrap_or_default();
                allowed.push(format!("mcp_{SERVER}_*"));
                allowed.extend(KEEPER_COMMANDS.map(|command| format!("run_shell_command({command})")));
                add(&["--allowed-tools", &allowed.join(",")]);
            }
            Host::Claude | Host::Gemini => {}
            Host::Codex => {
                // In the shared daemon the agent would outlive its tmux session, and have another terminal's variables.
                add(&["--no-daemon"]);
                let wait = spawned_wait(self.host);
                let settings = [
                    // Codex refuses settings for a server whose command its own file does not give.
                    Some(format!("command={}", json!(self.server.to_string_lossy()))),
                    Some(format!("tool_timeout_sec={}", wait.as_secs() + 200)),
                    Some(format!("env.{WAIT_VARIABLE}=\"{}\"", wait.as_millis())),
                    // Called from JavaScript, a wait hands control back to the model every 30 s.
                    Some(r#"omit_tools_from=["deferred","code_mode"]"#.to_owned()),
                    self.keeper.then(|| r#"tools.revive.approval_mode="approve""#.to_owned()),
                ];
                settings.iter().flatten().for_each(|setting| add(&["-c", &format!("mcp_servers.{SERVER}.{setting}")]));
            }
        }
        self.extra.iter().for_each(|word| add(&[word]));
        if let Some(prompt) = self.prompt {
            // An option that takes a list would otherwise swallow the prompt.
            add(&[if self.host == Host::Gemini { "--prompt-interactive" } else { "--" }, prompt]);
        }
        words
    }
}

/// The person's `tools.allowed`, without any rule that a list joined by commas would split.
fn allowed_in_gemini() -> Option<Vec<String>> {
    let text = std::fs::read_to_string(Settings::of_user(Host::Gemini).hooks_file()).ok()?;
    let settings = CstRootNode::parse(&text, &ParseOptions::default()).ok()?.to_serde_value()?;
    let rules = settings["tools"]["allowed"].as_array()?.iter().filter_map(|rule| rule.as_str());
    Some(rules.filter(|rule| !rule.contains(',')).map(Into::into).collect())
}
