//! A host's transcript as a conversation.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use backchannel_schema::{Result, Stamp};

use super::{Conversation, Item, Turn, Visit, file_name};
use crate::Host;
use crate::launch::SETTINGS_VARIABLES;
use crate::origin::{OWN_PROMPT, Origin};
use crate::transcript::{Message, Reader, Record, Role};

/// How much text is held before it is handed on. A later row can replace a message only while that is held.
const HELD: usize = 8 << 20;
/// An id this long is a UUID, and so the same only in a copy of the same turn.
const UNIQUE_ID: usize = 32;

pub fn usual_folder(host: Host) -> PathBuf {
    let moved = std::env::var_os(SETTINGS_VARIABLES[host as usize]).filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = std::env::home_dir().unwrap_or_default();
    match host {
        Host::Claude => moved.unwrap_or(home.join(".claude")).join("projects"),
        Host::Gemini => moved.unwrap_or(home).join(".gemini").join("tmp"),
        Host::Codex => moved.unwrap_or(home.join(".codex")).join("sessions"),
    }
}

pub fn is_transcript(path: &Path) -> bool {
    let name = file_name(path);
    (name.ends_with(".jsonl") && !name.starts_with("agent-") && !name.starts_with('.')) || is_one_record(path)
}

/// A chat as Gemini CLI 0.17 kept it: what is now a transcript's header, with all the messages in it.
fn is_one_record(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with("session-") && name.ends_with(".json")
}

pub fn read(host: Host, path: &Path, visit: Visit) -> Result<()> {
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) => return visit(Item::Damaged(format!("{}: {error}", path.display()))),
    };
    let mut session = Session::new(host, path);
    let open = if is_one_record(path) { Reader::of_one_record } else { Reader::new };
    let (mut reader, mut reported) = (open(host, BufReader::with_capacity(256 << 10, file)), 0);
    while let Some(record) = reader.next() {
        match record {
            Ok(Record::Subagent) => return visit(Item::Read(crate::transcript::end_of(path))),
            Ok(Record::Damaged { line, why }) => {
                visit(Item::Damaged(format!("{}, line {line}: {why}", path.display())))?
            }
            Ok(record) => session.take(record),
            Err(error) => {
                visit(Item::Damaged(format!("{}: {error}", path.display())))?;
                break;
            }
        }
        if session.held > HELD {
            visit(Item::Conversation(session.hand_on(true)))?;
        }
        if reader.bytes_read() - reported > 1 << 20 {
            visit(Item::Read(reader.bytes_read() - std::mem::replace(&mut reported, reader.bytes_read())))?;
        }
    }
    visit(Item::Conversation(session.hand_on(false)))?;
    visit(Item::Read(reader.bytes_read() - reported))
}

struct Session {
    host: Host,
    conversation: Conversation,
    /// Whether a row has given the id. Until then it is the file's name.
    is_named: bool,
    /// Where each id is among the turns, for the host that rewrites messages.
    places: HashMap<String, usize>,
    held: usize,
    count: usize,
    origin: Origin,
    /// Of each prompt, in a transcript whose turns do not give their own.
    usual_origin: Origin,
    /// For a message with no time of its own.
    latest: Stamp,
}

impl Session {
    fn new(host: Host, path: &Path) -> Self {
        let marker = path.ancestors().nth(2).filter(|_| host == Host::Gemini).map(|top| top.join(".project_root"));
        let cwd = marker.and_then(|marker| fs::read_to_string(marker).ok()).map(|root| root.trim().to_owned());
        let conversation = Conversation { id: file_name(&path.with_extension("")), cwd, ..Conversation::default() };
        let (places, origin) = (HashMap::new(), Origin::Unknown);
        Self {
            host,
            conversation,
            is_named: false,
            places,
            held: 0,
            count: 0,
            origin,
            usual_origin: origin,
            latest: Stamp(0),
        }
    }

    fn take(&mut self, record: Record) {
        match record {
            Record::Session { id, cwd } => {
                // Claude Code's fork starts with rows of its original. A forked Codex thread names itself first.
                if !self.is_named || (self.host == Host::Claude && self.count == self.conversation.turns.len()) {
                    (self.conversation.id, self.is_named) = (id, true);
                }
                self.conversation.cwd = self.conversation.cwd.take().or(cwd);
            }
            Record::Title(title) => self.conversation.title = Some(title),
            Record::Headless => (self.origin, self.usual_origin) = (Origin::Headless, Origin::Headless),
            Record::TurnBegan { origin, .. } => (self.origin, self.usual_origin) = (origin, Origin::Unknown),
            Record::Message(message) => self.add(message),
            Record::Restated { id, text } => self.replace(&id, text),
            Record::Subagent | Record::Compacted | Record::Damaged { .. } => {}
        }
    }

    fn add(&mut self, Message { id, role, text, at }: Message) {
        self.latest = at.unwrap_or(self.latest);
        if self.places.contains_key(&id) {
            return self.replace(&id, text);
        }
        let origin =
            if role == Role::User { std::mem::replace(&mut self.origin, self.usual_origin) } else { Origin::Unknown };
        let text = if role == Role::User { typed(text) } else { text };
        if text.trim().is_empty() || matches!(origin, Origin::Automatic(_)) {
            return;
        }
        if self.host == Host::Gemini && !id.is_empty() {
            self.places.insert(id.clone(), self.conversation.turns.len());
        }
        // Each turn costs memory besides its text.
        self.held += text.len() + 300;
        self.count += 1;
        let id = match id.len() {
            0 => format!("{}#{}", self.conversation.id, self.count),
            1..UNIQUE_ID => format!("{}/{id}", self.conversation.id),
            _ => id,
        };
        let by_script = origin == Origin::Headless;
        self.conversation.turns.push(Turn { id, role, text, at: self.latest, by_script, follows: None });
    }

    fn replace(&mut self, id: &str, text: String) {
        if let Some(turn) = self.places.get(id).map(|&place| &mut self.conversation.turns[place]) {
            self.held += text.len().saturating_sub(turn.text.len());
            turn.text = text;
        }
    }

    fn hand_on(&mut self, continues: bool) -> Conversation {
        (self.held, self.places) = (0, HashMap::new());
        let Conversation { id, title, cwd, turns, .. } = &mut self.conversation;
        Conversation { id: id.clone(), title: title.clone(), cwd: cwd.clone(), turns: std::mem::take(turns), continues }
    }
}

/// What the person typed, out of what a host recorded as theirs.
fn typed(mut text: String) -> String {
    const NOT_TYPED: [&str; 8] = [
        OWN_PROMPT,
        // Gemini records the reason for a blocked stop as a prompt.
        "Backchannel stop check:",
        "<task-notification>",
        "<local-command-",
        "<bash-stdout>",
        "<bash-stderr>",
        "<environment_context>",
        "[Request interrupted by user",
    ];
    if text.contains("<system-reminder>") {
        let mut pieces = text.split("<system-reminder>");
        let first = pieces.next().unwrap_or_default();
        let rest = pieces.map(|piece| piece.split_once("</system-reminder>").map_or(piece, |(_, after)| after));
        text = [first].into_iter().chain(rest).collect::<String>().trim().to_owned();
    }
    let inside = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    match text.trim_start() {
        start if NOT_TYPED.iter().any(|opening| start.starts_with(opening)) => String::new(),
        start
            if start.starts_with("<command-")
                && let Some(name) = inside("command-name") =>
        {
            format!("{name} {}", inside("command-args").unwrap_or_default()).trim().to_owned()
        }
        _ => text,
    }
}
