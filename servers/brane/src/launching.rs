//! Starting an agent under tmux: a new one, or one that carries a narrative on.
//!
//! The narrative exists before its host does, since the tmux session bears its id. The host's session joins it through
//! a one-time token in the first prompt, which works even where terminals share one process and its environment.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use backchannel_hosts::launch::{self, Launch, Session};
use backchannel_hosts::origin::OWN_PROMPT;
use backchannel_hosts::{Host, Project};
use backchannel_schema::{Config, Error, Home, Problems, Result, fingerprint, keys, refuse};
use rusqlite::{Connection, OptionalExtension, Transaction, params};
use serde::Serialize;
use serde_json::json;

use crate::agents::{self, KEEPER, Place, Start, TWIN, WORKER};
use crate::narratives::{self, Narrative};
use crate::post::Author;
use crate::seats::Active;
use crate::{Brane, Millis, Nid, events, protocols, sessions, tmux};

/// How long a host may take to show itself after it is started.
pub(crate) const START_UP_MS: Millis = 60_000;

/// tmux takes a command of about 16 KB.
const LONGEST_PROMPT_BYTES: usize = 8000;
const LONGEST_ROLE: usize = 40;

const TOKEN_LEAD: &str = " Launch token ";

/// The token in a prompt, if `spawn` or `revive` wrote it.
pub fn token_in(prompt: &str) -> Option<&str> {
    let first_line = prompt.trim_start().strip_prefix(OWN_PROMPT)?.lines().next()?;
    Some(first_line.rsplit_once(TOKEN_LEAD)?.1.split_once('.')?.0)
}

/// Uses up `token`, and returns the narrative that it was made for.
pub(crate) fn redeem(tx: &Transaction, token: &str, host: &str) -> rusqlite::Result<Option<Nid>> {
    let redeem = "UPDATE launches SET token = NULL, host = ? WHERE token = ? RETURNING narrative";
    tx.query_row(redeem, [host, &fingerprint(token.trim())], |row| row.get(0)).optional()
}

/// A host that joins a narrative just launched is the one that was launched, prompt or no prompt.
pub(crate) fn note_host(tx: &Transaction, nid: &Nid, host: &str, now: Millis) -> rusqlite::Result<()> {
    let note = "UPDATE launches SET host = ? WHERE narrative = ? AND host IS NULL AND time > ?";
    tx.execute(note, params![host, nid, now - START_UP_MS]).map(drop)
}

/// The host called `name`, or a refusal that lists them.
pub fn host_named(argument: &str, name: &str) -> Result<Host> {
    match name.trim().parse() {
        Ok(host) => Ok(host),
        Err(_) => refuse!("`{argument}`: {name:?} cannot be started; choose one of {}", Host::WORDS.join(", ")),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spawn<'a> {
    pub host: Host,
    pub role: Option<&'a str>,
    /// The narrative to carry on from, as its twin.
    pub re: Option<&'a Narrative>,
    pub folder: &'a Path,
    pub prompt: Option<&'a str>,
    /// Passed to the host, now and on each revival.
    pub extra: &'a [String],
}

pub fn spawn(brane: &Brane, spawn: &Spawn, config: &Config, now: Millis) -> Result<Nid> {
    let Spawn { host, role, re, folder, prompt, extra } = *spawn;
    let role = role.map_or(if re.is_some() { TWIN } else { WORKER }.to_owned(), |role| role.trim().to_lowercase());
    let mut problems = Problems::default();
    problems.check_text("role", &role, LONGEST_ROLE);
    problems.add_if(role.contains(char::is_control), "`role` must be one line");
    problems.into_result()?;
    tmux::check_installed()?;
    let ready = Ready::check(host, folder, prompt)?;
    let place = Place::new(&Project::containing(folder), Some(folder), config);
    let session = launch::takes_session_id(host).then(|| uuid::Uuid::new_v4().to_string());
    let fork = Vec::from_iter(re.map(|earlier| json!(format!("{}:{}", earlier.id, earlier.last_seq))));
    let nid = brane.store.write(|tx| {
        let start =
            Start { agent_type: host.as_str(), role: &role, session: session.as_deref(), place: &place, re: &fork };
        let nid = agents::start(tx, &start, now)?;
        if let Some(session) = &session {
            sessions::bind(tx, host.as_str(), session, &nid, now)?;
        }
        ready.record(tx, &nid, extra, now)?;
        Ok(nid)
    })?;
    brane.bells.ring([&nid]);
    let mut reading = vec!["LIVE_loop"];
    reading.extend(re.is_some().then_some(TWIN));
    reading
        .extend((!reading.contains(&&*role) && protocols::find(brane.home(), &role, None).is_ok()).then_some(&*role));
    let prompt = ready.prompt(&format!("You are {nid}, with the role {role}."), &reading, prompt);
    if let Err(error) = ready.start(&nid, Session::New(session.as_deref()), Some(&prompt), &role, extra) {
        brane.store.write(|tx| Ok(narratives::set_archived(tx, &nid, true)?))?;
        return Err(error);
    }
    Ok(nid)
}

/// Spawns a Keeper in `folder` if `keeper.auto_spawn` asks for one and none is running or starting.
pub fn ensure_keeper(brane: &Brane, folder: &Path, config: &Config, now: Millis) -> Result<Option<Nid>> {
    if !config.flag(&keys::KEEPER_AUTO_SPAWN) {
        return Ok(None);
    }
    // Agents spawned together would each find no Keeper.
    let lock = brane.home().folder("run")?.join("keeper.lock");
    let _held =
        std::fs::File::create(&lock).and_then(|file| file.lock().map(|()| file)).map_err(|e| Error::file(&lock, e))?;
    let running = tmux::sessions()?;
    let present = brane.store.read(|db| {
        for nid in Active::read(db, brane.home())?.iter().chain(&running) {
            if narratives::get(db, nid)?.is_some_and(|narrative| narrative.role == KEEPER) {
                return Ok(true);
            }
        }
        Ok(false)
    })?;
    if present {
        return Ok(None);
    }
    let key = &keys::KEEPER_AGENT_TYPE;
    let host = host_named(key.name, config.text(key).unwrap_or_default())?;
    spawn(brane, &Spawn { host, role: Some(KEEPER), re: None, folder, prompt: None, extra: &[] }, config, now).map(Some)
}

#[derive(Clone, Copy, Debug)]
pub struct Revive<'a> {
    pub narrative: &'a Narrative,
    /// Another host than the narrative's own.
    pub host: Option<Host>,
    pub prompt: Option<&'a str>,
    pub no_prompt: bool,
    /// Who asks. Nobody else's `prompt` may pass for the person's.
    pub by: Author<'a>,
    /// Where to run, if the narrative's own directory is unknown or gone.
    pub fallback_folder: &'a Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Revival {
    Revived,
    AlreadyRunning,
    /// Its session could not be resumed, so a twin was spawned.
    Continued,
}

#[derive(Debug, Serialize)]
pub struct Revived {
    pub status: Revival,
    pub nid: Nid,
    pub agent: String,
}

pub fn revive(brane: &Brane, revive: &Revive, config: &Config, now: Millis) -> Result<Revived> {
    let Narrative { id: nid, agent_type, role, cwd, fold, .. } = revive.narrative;
    let outcome = |status| Ok(Revived { status, nid: nid.clone(), agent: agent_type.clone() });
    if is_running(brane, nid)? {
        return outcome(Revival::AlreadyRunning);
    }
    let host = revive.host.map_or_else(|| host_named("agent", agent_type), Ok)?;
    let folder =
        [cwd, fold].into_iter().flatten().map(Path::new).find(|folder| folder.is_absolute() && folder.is_dir());
    let folder = folder.unwrap_or(revive.fallback_folder);
    let signed = revive
        .prompt
        .filter(|_| !revive.by.is_person())
        .map(|prompt| format!("From {}, not the operator: {}", revive.by.source(), json!(prompt)));
    let more = signed.as_deref().or(revive.prompt);
    let (session, extra) = brane.store.read(|db| Ok((sessions::latest(db, nid)?, extra_arguments(db, nid)?)))?;
    let Some(session) = session.filter(|session| host.as_str() == agent_type && !session.starts_with('-')) else {
        let twin = Spawn { host, role: None, re: Some(revive.narrative), folder, prompt: more, extra: &[] };
        let nid = spawn(brane, &twin, config, now)?;
        return Ok(Revived { status: Revival::Continued, nid, agent: host.as_str().to_owned() });
    };
    let ready = Ready::check(host, folder, more)?;
    brane.store.write(|tx| Ok(ready.record(tx, nid, &extra, now)?))?;
    let prompt = ready.prompt(&format!("You are {nid}, and have been revived."), &["LIVE_loop"], more);
    let (prompt, sign) = ((!revive.no_prompt).then_some(&*prompt), launch::resumed_input_sign(host));
    ready.start(nid, Session::Resume(&session), prompt.filter(|_| sign.is_none()), role, &extra)?;
    agents::resumed(brane, nid, now)?;
    if let Some((prompt, sign)) = prompt.zip(sign) {
        let longest = Duration::from_millis(START_UP_MS as u64);
        if !(await_start(brane, nid, longest)? && tmux::type_at(nid, sign, prompt, longest)?) {
            refuse!("{nid} was started, but its host takes no prompt yet. `backchannel attach {nid}` shows why");
        }
    }
    outcome(Revival::Revived)
}

/// A host that is starting, or has lost its server, is not active, but it still holds the tmux session.
fn is_running(brane: &Brane, nid: &Nid) -> Result<bool> {
    let (is_active, panes) = brane.store.read(|db| {
        let active = Active::read(db, brane.home())?;
        Ok((active.contains(nid), active.panes(db)?))
    })?;
    if is_active {
        return Ok(true);
    }
    if !tmux::sessions()?.contains(nid) {
        return Ok(false);
    }
    let Some((successor, _)) = panes.into_iter().find(|(_, pane)| pane == nid) else { return Ok(true) };
    // Its host has moved on to a new session, whose name the pane now takes.
    tmux::rename(nid, &successor)?;
    let copy = "INSERT OR REPLACE INTO launches SELECT ?, NULL, host, args, time FROM launches WHERE narrative = ?";
    brane.store.write(|tx| {
        tx.execute(copy, [&successor, nid])?;
        Ok(tx.execute("UPDATE launches SET host = NULL WHERE narrative = ?", [nid]).map(|_| false)?)
    })
}

fn extra_arguments(db: &Connection, nid: &Nid) -> rusqlite::Result<Vec<String>> {
    let found = db.query_row("SELECT args FROM launches WHERE narrative = ?", [nid], |row| events::json(row, 0));
    found.optional().map(Option::unwrap_or_default)
}

/// A launch that has passed its checks.
struct Ready<'a> {
    host: Host,
    program: PathBuf,
    folder: &'a Path,
    token: String,
}

impl<'a> Ready<'a> {
    fn check(host: Host, folder: &'a Path, prompt: Option<&str>) -> Result<Self> {
        if prompt.is_some_and(|prompt| prompt.len() > LONGEST_PROMPT_BYTES || prompt.contains('\0')) {
            refuse!("`prompt` must be text of at most {LONGEST_PROMPT_BYTES} bytes; send the rest as a signal");
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
        let Some(program) = folders.map(|folder| folder.join(host.as_str())).find(|program| program.is_file()) else {
            refuse!("{} is not installed, or not on PATH", host.as_str())
        };
        Ok(Self { host, program, folder, token: uuid::Uuid::new_v4().simple().to_string() })
    }

    fn record(&self, tx: &Transaction, nid: &Nid, extra: &[String], now: Millis) -> rusqlite::Result<()> {
        let record = "INSERT OR REPLACE INTO launches (narrative, token, args, time) VALUES (?, ?, ?, ?)";
        tx.execute(record, params![nid, fingerprint(&self.token), json!(extra).to_string(), now]).map(drop)
    }

    fn prompt(&self, who: &str, reading: &[&str], more: Option<&str>) -> String {
        format!(
            "{OWN_PROMPT} {who}{TOKEN_LEAD}{}. Using the backchannel-brane tools, call whoami with that token, then read_protocol for \
             {}, and follow what you read.{}",
            self.token,
            reading.join(" and for "),
            more.map_or_else(String::new, |more| format!("\n\n{more}")),
        )
    }

    fn start(&self, nid: &Nid, session: Session, prompt: Option<&str>, role: &str, extra: &[String]) -> Result<()> {
        let server = env::current_exe().unwrap_or_default().with_file_name("backchannel-brane");
        let launch = Launch { host: self.host, session, prompt, keeper: role == KEEPER, extra, server: &server };
        // Secrets are left to tmux's own environment, since any user can read a command line.
        let carried = ["PATH", "HOME", Home::VARIABLE].into_iter().chain(launch::SETTINGS_VARIABLES);
        let unset = carried.clone().chain(launch::SESSION_VARIABLES).flat_map(|name| ["-u", name]);
        let value = |name| match name {
            Home::VARIABLE => Home::chosen().map(|home| home.path().into()),
            _ => env::var_os(name),
        };
        let set = carried.filter_map(|name| Some((name, value(name)?)));
        let set = set.chain(launch.variables().into_iter().map(|(name, value)| (name, value.into())));
        let mut command: Vec<OsString> = ["env"].into_iter().chain(unset).map(Into::into).collect();
        command.extend(set.map(|(name, value)| [OsString::from(format!("{name}=")), value].into_iter().collect()));
        command.push(self.program.clone().into());
        command.extend(launch.arguments().into_iter().map(Into::into));
        tmux::start(nid, self.folder, &command, &launch::SESSION_VARIABLES)
    }
}

/// Waits a little for a launched agent to connect. False if it has not yet, as when its host is asking a question.
pub fn await_start(brane: &Brane, nid: &Nid, longest: Duration) -> Result<bool> {
    let started = Instant::now();
    loop {
        if brane.store.read(|db| Ok(Active::read(db, brane.home())?.contains(nid)))? {
            return Ok(true);
        } else if !tmux::sessions()?.contains(nid) {
            refuse!(
                "the host of {nid} exited as soon as it started. Run it by hand, with the same arguments, to see why"
            );
        } else if started.elapsed() >= longest {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
