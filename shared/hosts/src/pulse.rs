//! What a host's own files say of a turn that no hook has reported the end of.
//!
//! No hook fires when the person interrupts a turn, or answers a request for permission.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use backchannel_schema::Stamp;
use serde_json::Value;

use crate::{Host, Process, transcript};

/// How much of a transcript's end is searched. Little is written after an interruption.
const TAIL: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pulse {
    Working,
    Idle,
}

/// The host's latest word on the session with this transcript, and its time.
pub fn latest(host: Host, session: &str, process: Option<Process>, transcript: &Path) -> Option<(Pulse, Stamp)> {
    let (needle, is_interruption): (_, fn(&Value) -> bool) = match host {
        Host::Claude => return claude(session, process?, transcript),
        Host::Gemini => ("Request cancelled.", |row| row["type"] == "info" && row["content"] == "Request cancelled."),
        Host::Codex => ("turn_aborted", |row| row["payload"]["type"] == "turn_aborted"),
    };
    let tail = tail(transcript)?;
    let rows = tail.lines().rev().filter(|line| line.contains(needle));
    let row = rows.filter_map(|line| serde_json::from_str(line).ok()).find(is_interruption)?;
    Some((Pulse::Idle, Stamp::parse("timestamp", row["timestamp"].as_str()?).ok()?))
}

/// Claude Code keeps each process's state in `sessions/`, beside the `projects/` that holds its transcripts.
fn claude(session: &str, process: Process, transcript: &Path) -> Option<(Pulse, Stamp)> {
    let path = transcript.ancestors().nth(3)?.join(format!("sessions/{}.json", process.pid));
    let state = serde_json::from_str(&tail(&path)?).ok().filter(|state: &Value| state["sessionId"] == session)?;
    let pulse = match state["status"].as_str()? {
        "busy" => Pulse::Working,
        "idle" => Pulse::Idle,
        _ => return None,
    };
    Some((pulse, Stamp(state["statusUpdatedAt"].as_i64()?)))
}

fn tail(path: &Path) -> Option<String> {
    let (mut file, mut bytes) = (File::open(Some(path).filter(|path| path.is_file())?).ok()?, Vec::new());
    file.seek(SeekFrom::Start(transcript::end_of(path).saturating_sub(TAIL))).ok()?;
    file.take(TAIL).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
