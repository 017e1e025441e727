use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::{Host, Mcp, Reply, World, binary};

/// A stand-in for one terminal running a host. Its process is a shell, which starts each hook and server.
pub struct Agent {
    pub host: Host,
    pub session: String,
    pub prompt_id: String,
    /// While set, calls come from this subagent.
    pub subagent: Option<String>,
    project: PathBuf,
    folder: tempfile::TempDir,
    servers: HashMap<String, Mcp>,
    shell: Child,
    shell_output: BufReader<ChildStdout>,
    headless: bool,
    counter: u32,
    said: Vec<String>,
}

/// What a hook printed. Each field is empty if absent.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HookOutput {
    pub context: String,
    pub notice: String,
    pub block: String,
}

impl Agent {
    pub fn new(world: &World, host: Host, session: &str, project: &Path) -> Self {
        let mut shell = world.program("/bin/sh");
        if host == Host::Claude {
            shell.env("CLAUDE_CODE_SESSION_ID", session).env("CLAUDE_CODE_SESSION_ATTENDED", "1");
        }
        let mut shell = shell.current_dir(project).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self {
            host,
            session: session.into(),
            prompt_id: String::new(),
            subagent: None,
            project: project.into(),
            folder: tempfile::tempdir_in(&world.temp).unwrap(),
            servers: HashMap::new(),
            shell_output: BufReader::new(shell.stdout.take().unwrap()),
            shell,
            headless: false,
            counter: 0,
            said: Vec::new(),
        }
    }

    /// Makes this a headless run of Claude Code or Codex.
    pub fn headless(mut self) -> Self {
        self.headless = true;
        self.shell_line("export CLAUDE_CODE_SESSION_ATTENDED=0; echo");
        self
    }

    /// Sends `SessionStart` with this source. For `clear`, change [`Agent::session`] first.
    pub fn start(&mut self, source: &str) -> HookOutput {
        self.codex_task_started(if self.headless { "exec" } else { "user" });
        self.hook("SessionStart", json!({ "source": source }))
    }

    /// A prompt that the person typed, or that a script gave to a headless run.
    pub fn prompt(&mut self, text: &str) -> HookOutput {
        self.prompt_from(text, if self.headless { "sdk" } else { "human" })
    }

    /// A prompt whose origin is given in Claude Code's words: human, sdk, scheduled or task_notification.
    pub fn prompt_from(&mut self, text: &str, origin: &str) -> HookOutput {
        self.counter += 1;
        self.prompt_id = format!("{}-p{}", self.session, self.counter);
        self.said.clear();
        self.codex_task_started(match origin {
            "human" => "user",
            "sdk" => "exec",
            _ => "goal",
        });
        let output = self.hook(
            if self.host == Host::Gemini { "BeforeAgent" } else { "UserPromptSubmit" },
            json!({ "prompt": text }),
        );
        if self.host == Host::Claude {
            self.transcribe(json!({ "type": "user", "message": { "content": text }, "turnOrigin": origin, "turnPromptId": self.prompt_id }));
        }
        output
    }

    /// A reply in the middle of the turn, which only the transcript shows.
    pub fn say(&mut self, text: &str) {
        self.counter += 1;
        let (id, content) = (self.counter.to_string(), json!([{ "type": "text", "text": text }]));
        self.said.push(text.into());
        self.transcribe(match self.host {
            Host::Claude => json!({ "type": "assistant", "uuid": id, "message": { "content": content } }),
            Host::Gemini => json!({ "type": "gemini", "id": id, "content": text }),
            Host::Codex => json!({
                "type": "event_msg",
                "payload": { "type": "item_completed", "item": { "type": "AgentMessage", "id": id, "content": content } },
            }),
        });
    }

    /// Ends the turn with this reply.
    pub fn stop(&mut self, reply: &str) -> HookOutput {
        self.stop_with(reply, json!({ "stop_hook_active": false }))
    }

    /// Answers a blocked stop with this reply.
    pub fn retry(&mut self, blocked: &HookOutput, reply: &str) -> HookOutput {
        if self.host == Host::Gemini {
            self.hook("BeforeAgent", json!({ "prompt": blocked.block }));
        }
        self.stop_with(reply, json!({ "stop_hook_active": true }))
    }

    /// Ends the turn, with more fields in the payload.
    pub fn stop_with(&mut self, reply: &str, mut fields: Value) -> HookOutput {
        self.say(reply);
        if self.host == Host::Gemini {
            fields["prompt_response"] = json!(self.said.join("\n"));
            return self.hook("AfterAgent", fields);
        }
        fields["last_assistant_message"] = json!(reply);
        self.hook("Stop", fields)
    }

    /// Runs the hook on any event, with the fields that all of this host's payloads have added to `fields`.
    pub fn hook(&mut self, event: &str, mut fields: Value) -> HookOutput {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.session);
        fields["cwd"] = json!(self.project);
        fields["transcript_path"] = json!(self.transcript());
        if self.host != Host::Gemini && event != "SessionStart" {
            fields[if self.host == Host::Claude { "prompt_id" } else { "turn_id" }] = json!(self.prompt_id);
            fields["agent_id"] = json!(self.subagent);
        }
        let payload = self.folder.path().join("payload");
        fs::write(&payload, fields.to_string()).unwrap();
        let command = format!(
            "out=$({} {} <{}); printf '%s %s\\n' $? \"$out\"",
            quote(&binary("hook")),
            self.host,
            quote(&payload)
        );
        let line = self.shell_line(&command);
        let printed = line.strip_prefix("0 ").expect("the hook exits 0").trim();
        let output: Value = if printed.is_empty() { Value::Null } else { serde_json::from_str(printed).unwrap() };
        let text = |pointer| output.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        HookOutput {
            context: text("/hookSpecificOutput/additionalContext"),
            notice: text("/systemMessage"),
            block: text("/reason"),
        }
    }

    /// This host's process of a server, started if need be, and ready for one call as the host would make it.
    pub fn server(&mut self, name: &str) -> &mut Mcp {
        if !self.servers.contains_key(name) {
            let [input, output] = ["in", "out"].map(|end| self.folder.path().join(format!("{name}.{end}")));
            let (to, from) = (quote(&input), quote(&output));
            let pid = self.shell_line(&format!(
                "rm -f {to} {from}; mkfifo {to} {from}; {} <{to} >{from} & echo $!",
                quote(&binary(name))
            ));
            let input = File::options().write(true).open(input).unwrap();
            let client = ["claude-code", "gemini-cli-mcp-client", "codex-mcp-client"][self.host as usize];
            let server = Mcp::over(input, File::open(output).unwrap(), pid.trim().parse().unwrap()).initialized(client);
            self.servers.insert(name.into(), server);
        }
        self.counter += 1;
        let meta = match self.host {
            Host::Claude => {
                let id = format!("toolu_{}_{}", self.shell.id(), self.counter);
                self.hook(
                    "PreToolUse",
                    json!({ "tool_name": format!("mcp__backchannel-{name}__tool"), "tool_use_id": id }),
                );
                json!({ "claudecode/toolUseId": id })
            }
            Host::Gemini => json!({}),
            Host::Codex => json!({
                "sessionId": self.session,
                "threadId": self.subagent.as_ref().unwrap_or(&self.session),
                "x-codex-turn-metadata": { "turn_id": Some(&self.prompt_id).filter(|id| !id.is_empty()) },
            }),
        };
        let server = self.servers.get_mut(name).unwrap();
        server.meta = meta;
        server
    }

    pub fn call(&mut self, server: &str, tool: &str, arguments: Value) -> Reply {
        self.server(server).call(tool, arguments)
    }

    pub fn transcript(&self) -> PathBuf {
        self.folder.path().join(format!("{}.jsonl", self.session))
    }

    fn codex_task_started(&self, trigger: &str) {
        if self.host == Host::Codex {
            let payload = json!({ "type": "task_started", "turn_id": self.prompt_id, "turn_attribution": { "turn_trigger": trigger } });
            self.transcribe(json!({ "type": "event_msg", "payload": payload }));
        }
    }

    fn transcribe(&self, row: Value) {
        let mut file = File::options().create(true).append(true).open(self.transcript()).unwrap();
        file.write_all(format!("{row}\n").as_bytes()).unwrap();
    }

    /// Runs a command that prints one line.
    fn shell_line(&mut self, command: &str) -> String {
        writeln!(self.shell.stdin.as_mut().unwrap(), "{command}").unwrap();
        let mut line = String::new();
        self.shell_output.read_line(&mut line).unwrap();
        line
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.servers.clear();
        drop(self.shell.stdin.take());
        let _ = self.shell.wait();
    }
}

fn quote(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into()
}
