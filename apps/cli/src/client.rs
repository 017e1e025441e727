//! Just enough of an MCP client to try one of our own servers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client {
    server: Child,
    lines: Receiver<std::io::Result<String>>,
    last_id: u32,
}

impl Client {
    /// Starts a server and shakes hands.
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context(program)?;
        let (output, (sender, lines)) = (server.stdout.take().context("no output")?, channel());
        std::thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line)));
        let mut client = Self { server, lines, last_id: 0 };
        let us = json!({ "name": "backchannel", "version": backchannel_schema::VERSION });
        client
            .request("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": us }))?;
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(client)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
        loop {
            let line = self.lines.recv_timeout(PATIENCE).map_err(|_| anyhow!("no answer to {method}"))??;
            let mut message: Value = serde_json::from_str(&line)?;
            match message["error"]["message"].as_str() {
                _ if message["id"] != self.last_id => {}
                Some(error) => bail!("{method}: {error}"),
                None => return Ok(message["result"].take()),
            }
        }
    }

    /// The text of a tool's reply. A refusal is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        let text = reply["content"][0]["text"].as_str().unwrap_or_default().to_owned();
        if reply["isError"] == true { Err(anyhow!(text)) } else { Ok(text) }
    }

    fn send(&mut self, message: Value) -> Result<()> {
        let input = self.server.stdin.as_mut().context("no input")?;
        // Not an `io::Error`, which `main` would take for its own reader having left.
        input.write_all(format!("{message}\n").as_bytes()).map_err(|_| anyhow!("the server has exited"))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        while self.lines.recv_timeout(Duration::from_secs(2)).is_ok() {}
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
