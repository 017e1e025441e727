//! What goes wrong around the programs: kills, the disk, damaged files and the clock.
//!
//! Each test writes through [`Writer`]s, which note what they were told in [`Receipts`], and ends by holding the files
//! to those receipts.

#[cfg(target_os = "linux")]
mod clock;
mod damage;
#[cfg(target_os = "linux")]
mod disk;
mod kills;
mod parsers;

use std::collections::HashMap;
use std::fs;
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use backchannel_hosts::event::sample_turn;
use backchannel_schema::databases::{BRANE, LEDGER};
use backchannel_testkit::{Host, Mcp, Reply, World, files_under, run};
use serde_json::json;

/// Each server that keeps what an agent tells it.
const KEEPERS: [&str; 6] = ["ledger", "messages", "brane", "dwelling", "desk", "mind"];

fn all_on(world: World) -> World {
    world.switch_all_on();
    world
}

/// Of each text that was sent, whether it was acknowledged or refused. One that got no answer is not listed.
#[derive(Default)]
struct Receipts {
    sent: AtomicUsize,
    answered: Mutex<Vec<(String, bool)>>,
}

impl Receipts {
    fn new_text(&self) -> String {
        format!("mark{}x", self.sent.fetch_add(1, Ordering::Relaxed))
    }

    fn note(&self, text: String, is_acknowledged: bool) {
        self.answered.lock().unwrap().push((text, is_acknowledged));
    }

    /// Every database is sound, each acknowledged text is stored once, and no refused one is. Returns how many are.
    #[track_caller]
    fn assert_honoured(&self, world: &World) -> usize {
        world.assert_sound();
        let (stored, answered) = (stored_texts(world), self.answered.lock().unwrap());
        for (text, is_acknowledged) in answered.iter() {
            assert_eq!(stored.get(text).copied().unwrap_or(0), usize::from(*is_acknowledged), "copies of {text}");
        }
        answered.iter().filter(|(_, is_acknowledged)| *is_acknowledged).count()
    }
}

/// How often each text of [`Receipts::new_text`] is stored.
fn stored_texts(world: &World) -> HashMap<String, usize> {
    let mut all: Vec<String> = Vec::new();
    for (path, select) in [
        (world.data.join(LEDGER.file), "SELECT text FROM entries UNION ALL SELECT text FROM messages"),
        (world.data.join(BRANE.file), "SELECT content FROM events WHERE content LIKE 'mark%'"),
        (world.home.join("dwelling/dwelling.sqlite3"), "SELECT title FROM kept"),
    ] {
        let database = rusqlite::Connection::open(path).unwrap();
        let mut select = database.prepare(select).unwrap();
        all.extend(select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap));
    }
    let pages = files_under(&world.project.join(".agent-mind")).into_iter();
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    all.extend(pages.map(|path| fs::read_to_string(path).unwrap()));
    all.extend(questions(world));
    let mut counts = HashMap::new();
    for word in all.iter().flat_map(|text| text.split_whitespace()).filter(|word| word.starts_with("mark")) {
        *counts.entry(word.to_owned()).or_default() += 1;
    }
    counts
}

fn questions(world: &World) -> Vec<String> {
    let Ok(file) = fs::read(world.home.join("desk/questions.json")) else { return Vec::new() };
    let file: serde_json::Value = serde_json::from_slice(&file).unwrap();
    file["questions"].as_array().unwrap().iter().map(|row| row["text"].as_str().unwrap().into()).collect()
}

/// A process of one of the [`KEEPERS`].
struct Writer {
    name: &'static str,
    server: Mcp,
    /// What the project memory's notes are filed under, once it has been started.
    task: Option<String>,
}

impl Writer {
    fn start(world: &World, name: &'static str) -> Self {
        Self { name, server: world.server(name), task: None }
    }

    fn each(world: &World) -> [Self; KEEPERS.len()] {
        KEEPERS.map(|name| Self::start(world, name))
    }

    /// Sends one new text, and runs `meanwhile` before reading the answer, which is `None` if the server has gone.
    fn write_while(&mut self, receipts: &Receipts, meanwhile: impl FnOnce(&mut Mcp)) -> Option<Reply> {
        if self.name == "mind" && self.task.is_none() {
            let task = format!("task-{}", self.server.pid);
            let started = self.server.call("start_task", json!({ "goal": "Take notes", "task": task }));
            if started.is_error {
                return Some(started);
            }
            self.task = Some(task);
        }
        let text = receipts.new_text();
        let (tool, arguments) = match self.name {
            "ledger" => ("express", json!({ "channel": "idea", "text": text })),
            "messages" => ("post_message", json!({ "audience": "user", "text": text })),
            "brane" => ("narrate", json!({ "say": text })),
            "dwelling" => ("dwell", json!({ "op": "keep", "kind": "phrase", "title": text, "body": "moss" })),
            "desk" => ("ask", json!({ "text": text })),
            _ => ("note_task", json!({ "kind": "progress", "text": text, "task": self.task })),
        };
        let id = self.server.begin(tool, arguments);
        meanwhile(&mut self.server);
        self.server.finish(id).inspect(|reply| receipts.note(text, !reply.is_error))
    }

    fn write(&mut self, receipts: &Receipts) -> Reply {
        self.write_while(receipts, |_| {}).expect("the server answers")
    }
}

/// One write through a new process of each keeper, and one turn, all of which must succeed.
#[track_caller]
fn write_everywhere(world: &World, receipts: &Receipts) {
    for mut writer in Writer::each(world) {
        writer.write(receipts).ok();
    }
    assert!(take_turn(world, receipts), "{}", world.hook_failures());
}

/// How many texts [`write_everywhere`] stores.
const EVERYWHERE: usize = KEEPERS.len() + 1;

/// The payloads of a session of one turn, whose signature holds `text`.
fn turn_of(world: &World, text: &str) -> [String; 2] {
    let reply = format!("Done.\n\n`[3:09 pm UTC]` 🙂 🧩 - fix `»` flow; {text}");
    // Another host's hook would give its session to each server here, since they have the same parent.
    sample_turn(Host::Codex, text, &world.project, &reply).map(|mut payload| {
        payload["turn_id"] = json!("first");
        payload.to_string()
    })
}

/// Runs a turn's hooks, which must let it through. The hook acknowledges by logging no failure, and refuses nothing.
fn take_turn(world: &World, receipts: &Receipts) -> bool {
    let (text, failures) = (receipts.new_text(), world.hook_failures());
    let_through(world, &text);
    let is_acknowledged = world.hook_failures() == failures;
    if is_acknowledged {
        receipts.note(text, true);
    }
    is_acknowledged
}

fn let_through(world: &World, text: &str) {
    for payload in turn_of(world, text) {
        let output = run(world.command("hook").arg("codex"), payload.as_bytes());
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && output.stderr.is_empty() && !printed.contains("\"block\""), "{output:?}");
    }
}

fn spawn_cli(world: &World, arguments: &[&str]) -> Child {
    world.command("backchannel").args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap()
}

fn count(world: &World, file: &str, from: &str) -> usize {
    world.database(file).query_row(&format!("SELECT count(*) FROM {from}"), [], |row| row.get::<_, u32>(0)).unwrap()
        as _
}
