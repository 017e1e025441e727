use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};

use serde_json::{Value, json};

/// A client of one server process.
pub struct Mcp {
    input: Option<Box<dyn Write + Send>>,
    output: BufReader<Box<dyn Read + Send>>,
    child: Option<Child>,
    last_id: i64,
    /// Messages that arrived while another was awaited.
    pub unclaimed: Vec<Value>,
    /// Sent as `_meta` with each call.
    pub meta: Value,
    /// The answer to the handshake.
    pub greeting: Value,
    pub pid: u32,
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub is_error: bool,
}

impl Reply {
    /// The text of a call that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "refused: {}", self.text);
        self.text
    }

    /// The text of a call that must have been refused.
    #[track_caller]
    pub fn refusal(self) -> String {
        assert!(self.is_error, "not refused: {}", self.text);
        self.text
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// The first `#id` in the text.
    #[track_caller]
    pub fn id(self) -> i64 {
        let text = self.ok();
        text.split('#').nth(1).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()).unwrap()
    }
}

impl Mcp {
    /// Starts a server, with no handshake yet.
    pub fn spawn(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self::over(child.stdin.take().unwrap(), child.stdout.take().unwrap(), child.id());
        client.child = Some(child);
        client
    }

    pub(crate) fn over(input: impl Write + Send + 'static, output: impl Read + Send + 'static, pid: u32) -> Self {
        let (input, output) = (Some(Box::new(input) as _), BufReader::new(Box::new(output) as _));
        Self {
            input,
            output,
            child: None,
            last_id: 0,
            unclaimed: Vec::new(),
            meta: json!({}),
            greeting: Value::Null,
            pid,
        }
    }

    pub fn initialized(mut self, client: &str) -> Self {
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": client, "version": "1.0" } });
        self.greeting = self.request("initialize", hello)["result"].take();
        self.notify("notifications/initialized", json!({}));
        self
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> i64 {
        self.last_id += 1;
        self.write(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// The first message for which `wanted` holds, or `None` if the server's output ends first.
    pub fn await_message(&mut self, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        if let Some(at) = self.unclaimed.iter().position(&wanted) {
            return Some(self.unclaimed.remove(at));
        }
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).ok().filter(|_| line.ends_with('\n'))?;
            let message = serde_json::from_str(&line).expect("only protocol goes to stdout");
            if wanted(&message) {
                return Some(message);
            }
            self.unclaimed.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.await_message(|message| message["id"] == id).expect("the server answers")
    }

    /// Calls a tool without waiting. [`Mcp::finish`] takes the id that this returns.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> i64 {
        crate::usage::note("tool", tool);
        self.send("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": self.meta }))
    }

    /// The reply to a call, or `None` if the server has gone.
    pub fn finish(&mut self, id: i64) -> Option<Reply> {
        let message = self.await_message(|message| message["id"] == id)?;
        let text = message["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {message}"));
        Some(Reply { text: text.to_owned(), is_error: message["result"]["isError"] == true })
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.finish(id).expect("the server answers")
    }

    pub fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({}))["result"]["tools"].take()).unwrap()
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Sends the server a signal, by name.
    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.pid)]).status().unwrap().success());
    }

    /// Kills a spawned server, sooner than [`Mcp::signal`] could.
    pub fn kill(&mut self) {
        self.child.as_mut().unwrap().kill().unwrap();
    }

    /// Waits for a spawned server to exit, with its input still open.
    pub fn wait(&mut self) -> ExitStatus {
        self.child.as_mut().unwrap().wait().unwrap()
    }

    /// Ends the server's input.
    pub fn close(&mut self) {
        self.input = None;
    }

    fn write(&mut self, message: &Value) {
        self.write_line(&message.to_string());
    }

    /// Sends a line as it is.
    pub fn write_line(&mut self, message: &str) {
        // A server that has gone shows as the end of its output.
        let _ = self.input.as_mut().unwrap().write_all(format!("{message}\n").as_bytes());
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.close();
        let _ = std::io::copy(&mut self.output, &mut std::io::sink());
        self.child.iter_mut().for_each(|child| drop(child.wait()));
    }
}
