//! A hook's payload and its answer: the hosts' wire formats on one side, what they mean on the other.

use std::path::{Path, PathBuf};

use backchannel_schema::sessions::Actor;
use backchannel_schema::{Result, refuse};
use serde_json::{Value, json};

use crate::{Host, Project};

/// Something that happened in a host.
#[derive(Debug)]
pub struct Event {
    pub host: Host,
    pub kind: Kind,
    pub actor: Actor,
    payload: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    SessionStart(Start),
    Prompt,
    BeforeTool,
    AfterTool,
    /// The host is asking the person to allow something.
    Permission,
    /// The agent has finished its reply. `retry` says that a hook has blocked this stop before.
    Stop {
        retry: bool,
    },
    /// The context is being compacted, and no session start will follow.
    Compacting,
    SessionEnd,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    New,
    Resume,
    Clear,
    Compact,
}

/// What a hook has to say. Each part is left out where the event can't carry it.
#[derive(Debug, Default)]
pub struct Answer {
    /// For the model.
    pub context: String,
    /// For the person.
    pub notice: String,
    /// Why the agent may not stop yet.
    pub block: String,
}

impl Event {
    pub fn parse(host: Host, input: &[u8]) -> Result<Self> {
        let payload: Value = match serde_json::from_slice(&crate::surrogates::mended(input)) {
            Ok(payload) => payload,
            Err(error) => refuse!("the payload is not JSON: {error}"),
        };
        let text = |pointer: &str| payload.pointer(pointer)?.as_str().filter(|text| (1..=200).contains(&text.len()));
        let owned = |pointer: &str| text(pointer).map(str::to_owned);
        let (Some(name), Some(session)) = (text("/hook_event_name"), owned("/session_id")) else {
            refuse!("the payload names no event or no session");
        };
        let kind = match name {
            "SessionStart" => Kind::SessionStart(match text("/source") {
                Some("resume") => Start::Resume,
                Some("clear") => Start::Clear,
                Some("compact") => Start::Compact,
                _ => Start::New,
            }),
            "UserPromptSubmit" | "BeforeAgent" => Kind::Prompt,
            "PreToolUse" | "BeforeTool" => Kind::BeforeTool,
            "PostToolUse" | "AfterTool" => Kind::AfterTool,
            "PermissionRequest" => Kind::Permission,
            "Notification" if text("/notification_type") == Some("ToolPermission") => Kind::Permission,
            "Stop" | "AfterAgent" => Kind::Stop { retry: payload["stop_hook_active"] == true },
            // With the trigger `auto`, Gemini sends this before every request to the model.
            "PreCompress" if text("/trigger") == Some("manual") => Kind::Compacting,
            "SessionEnd" => Kind::SessionEnd,
            _ => Kind::Other,
        };
        let actor = Actor {
            session,
            prompt_id: owned("/prompt_id").or_else(|| owned("/turn_id")),
            agent_id: owned("/agent_id"),
            agent_type: owned("/agent_type"),
            model: owned("/model"),
            effort: owned("/effort/level"),
        };
        Ok(Self { host, kind, actor, payload })
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.payload[key].as_str()
    }

    pub fn cwd(&self) -> Option<&str> {
        self.text("cwd").filter(|cwd| cwd.len() <= 4096)
    }

    /// The project that the host was opened in. The agent's `cd` moves it only to another worktree of the same one.
    pub fn project(&self) -> Project {
        let opened = match self.host {
            Host::Claude => std::env::var_os("CLAUDE_PROJECT_DIR"),
            Host::Gemini => std::env::var_os("GEMINI_PROJECT_DIR"),
            Host::Codex => None,
        };
        let current = self.cwd().map_or_else(Project::here, |cwd| Project::containing(Path::new(cwd)));
        let elsewhere =
            opened.filter(|opened| opened.to_str() != self.cwd()).map(|opened| Project::containing(Path::new(&opened)));
        elsewhere.filter(|opened| opened.repository != current.repository).unwrap_or(current)
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.text("transcript_path").map(Into::into)
    }

    pub fn permission_mode(&self) -> Option<&str> {
        self.text("permission_mode").filter(|mode| mode.len() <= 200)
    }

    /// The prompt, without the context that Gemini puts in front of it in a headless run.
    pub fn prompt(&self) -> &str {
        without_hook_context(self.text("prompt").unwrap_or_default())
    }

    /// The prompt's length in characters. Splitting a huge paste into graphemes would hold up the prompt for nothing.
    pub fn prompt_length(&self) -> u32 {
        let prompt = self.prompt();
        (if prompt.len() > 1 << 16 { prompt.chars().count() } else { backchannel_text::length(prompt) }) as u32
    }

    /// The reply that ends the turn. Gemini's holds the turn's earlier replies too.
    pub fn final_reply(&self) -> Option<&str> {
        self.text("last_assistant_message").or_else(|| self.text("prompt_response"))
    }

    pub fn tool_name(&self) -> Option<&str> {
        self.text("tool_name")
    }

    pub fn tool_input(&self) -> &Value {
        &self.payload["tool_input"]
    }

    /// The files that the tool is about to write, or has written, as the model named them.
    pub fn edited_paths(&self) -> Vec<&str> {
        let input = self.tool_input();
        match self.tool_name() {
            Some("Edit" | "MultiEdit" | "Write" | "write_file" | "replace") => {
                Vec::from_iter(input["file_path"].as_str())
            }
            Some("NotebookEdit") => Vec::from_iter(input["notebook_path"].as_str()),
            Some("apply_patch") => {
                let heads = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
                let lines = input["command"].as_str().unwrap_or_default().lines();
                lines.filter_map(|line| heads.iter().find_map(|head| line.strip_prefix(head))).map(str::trim).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What the host shows the person, in a notification.
    pub fn message(&self) -> Option<&str> {
        self.text("message")
    }

    /// The id by which an MCP server will know the coming call, on the host whose servers need that.
    pub fn call_id(&self) -> Option<&str> {
        let for_mcp = self.host == Host::Claude && self.tool_name().is_none_or(|name| name.starts_with("mcp__"));
        self.text("tool_use_id").filter(|id| for_mcp && id.len() <= 200)
    }

    /// The prompts that the host will send by itself later, as told at a stop.
    pub fn scheduled_prompts(&self) -> impl Iterator<Item = &str> {
        self.payload["session_crons"].as_array().into_iter().flatten().filter_map(|cron| cron["prompt"].as_str())
    }

    /// Whether the model would see context added now.
    pub fn takes_context(&self) -> bool {
        match self.kind {
            Kind::SessionStart(Start::Clear) => self.host != Host::Gemini,
            Kind::BeforeTool => self.host.hears_before_tools(),
            Kind::SessionStart(_) | Kind::Prompt | Kind::AfterTool => true,
            _ => false,
        }
    }

    /// The hook's output, if there is any. Codex discards all of it over one key that it doesn't know.
    pub fn output(&self, answer: &Answer) -> Option<String> {
        let mut output = serde_json::Map::new();
        if !answer.context.is_empty() && self.takes_context() {
            let specific =
                json!({ "hookEventName": self.payload["hook_event_name"], "additionalContext": answer.context });
            output.insert("hookSpecificOutput".into(), specific);
        }
        if !answer.notice.is_empty() && matches!(self.kind, Kind::SessionStart(_) | Kind::Prompt | Kind::Stop { .. }) {
            output.insert("systemMessage".into(), json!(answer.notice));
        }
        if !answer.block.is_empty() && matches!(self.kind, Kind::Stop { .. }) {
            output.extend([("decision".into(), json!("block")), ("reason".into(), json!(answer.block))]);
            // Gemini shows the notice in place of the reason, where it would read as the cause of the block.
            if self.host == Host::Gemini && !answer.notice.is_empty() {
                output.insert("systemMessage".into(), json!(format!("{}\n{}", answer.block, answer.notice)));
            }
        }
        (!output.is_empty()).then(|| Value::Object(output).to_string())
    }
}

pub(crate) fn without_hook_context(prompt: &str) -> &str {
    let after = prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    after.map_or(prompt, |(_, rest)| rest.trim_start())
}

/// The payloads of a prompt and of the stop that ends its turn, as `host` would send them, for trying the hook.
pub fn sample_turn(host: Host, session: &str, cwd: &Path, reply: &str) -> [Value; 2] {
    let (prompt, stop, reply_key) = match host {
        Host::Gemini => ("BeforeAgent", "AfterAgent", "prompt_response"),
        Host::Claude | Host::Codex => ("UserPromptSubmit", "Stop", "last_assistant_message"),
    };
    [
        json!({ "session_id": session, "cwd": cwd, "hook_event_name": prompt, "prompt": "hello" }),
        json!({ "session_id": session, "cwd": cwd, "hook_event_name": stop, reply_key: reply }),
    ]
}
