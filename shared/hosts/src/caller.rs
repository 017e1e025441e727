use std::path::Path;

use backchannel_schema::Result;
use backchannel_schema::sessions::{self, Actor, Session};
use backchannel_schema::turns::{self, Turn};
use backchannel_schema::vocabulary::Source;
use rusqlite::Connection;
use serde_json::{Map, Value};

use crate::event::Event;
use crate::{Host, Process, Project};

/// The session of a caller that nothing identifies.
pub const NO_SESSION: &str = "no-hook";

/// The MCP client, and the `_meta` of its call.
#[derive(Clone, Debug, Default)]
pub struct Client {
    pub name: Option<String>,
    pub version: Option<String>,
    pub meta: Map<String, Value>,
}

/// How the caller's session is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// From the host. Nothing that the model says changes it.
    Observed,
    /// From the model, in `begin_turn` or an argument.
    Claimed,
    /// Not at all: the session is [`NO_SESSION`].
    Missing,
}

/// Who is behind one tool call or hook event.
#[derive(Clone, Debug)]
pub struct Caller {
    /// A [`Host`]'s word, or another client's own name.
    pub host: Option<String>,
    pub host_version: Option<String>,
    pub actor: Actor,
    pub evidence: Evidence,
    /// The turn in progress, if one was recorded. For a subagent, that may be none.
    pub turn: Option<Turn>,
    /// The host's process. Codex's sessions may share one.
    pub process: Option<Process>,
    /// Always from the host or the server's working directory, never from an argument.
    pub project: Project,
}

impl Caller {
    /// Finds the caller of a tool. `ledger` is `None` when that database is missing or unusable.
    pub fn resolve(client: &Client, process: Option<Process>, ledger: Option<&Connection>) -> Result<Self> {
        let host = client.host();
        let (actor, evidence) = identify(client, process, ledger)?;
        let session = match ledger {
            Some(ledger) if evidence == Evidence::Observed => Session::find(ledger, &actor.session)?,
            _ => None,
        };
        let root = session.as_ref().and_then(|session| session.root.as_deref());
        let mut caller = Self {
            project: root.map_or_else(Project::here, |root| Project::containing(Path::new(root))),
            host: host.map(|host| host.to_string()).or(session.map(|session| session.host)).or(client.name.clone()),
            host_version: client.version.clone(),
            actor,
            evidence,
            turn: None,
            process,
        };
        if let Some(ledger) = ledger {
            caller.find_turn(ledger)?;
        }
        Ok(caller)
    }

    /// The caller behind a hook's event. Its turn is found by [`Caller::find_turn`].
    pub fn of_event(event: &Event) -> Self {
        Self {
            host: Some(event.host.to_string()),
            host_version: None,
            actor: event.actor.clone(),
            evidence: Evidence::Observed,
            turn: None,
            process: Process::host(),
            project: event.project(),
        }
    }

    /// Takes the model's word for the session and turn, as far as the host has not told us.
    pub fn claiming(mut self, ledger: &Connection, session: Option<&str>, prompt_id: Option<&str>) -> Result<Self> {
        let given = |name: &&str| !name.trim().is_empty();
        let (session, prompt_id) = (session.filter(given), prompt_id.filter(given));
        if [session, prompt_id].iter().flatten().any(|name| name.len() > 200) {
            backchannel_schema::refuse!("`session` and `promptId` take at most 200 characters");
        }
        let session = session.filter(|name| self.evidence != Evidence::Observed && *name != self.actor.session);
        if let Some(session) = session {
            self.actor = Actor { session: session.to_owned(), ..Actor::default() };
            (self.evidence, self.turn) = (Evidence::Claimed, None);
        }
        let prompt_id = prompt_id.filter(|_| !self.turn_is_observed());
        if let Some(prompt_id) = prompt_id {
            self.actor.prompt_id = Some(prompt_id.to_owned());
        }
        if session.or(prompt_id).is_some() {
            self.find_turn(ledger)?;
        }
        Ok(self)
    }

    pub fn session(&self) -> &str {
        &self.actor.session
    }

    pub fn known_host(&self) -> Option<Host> {
        self.host.as_deref()?.parse().ok()
    }

    /// Whether the host named the turn, to a hook or in the call.
    pub fn turn_is_observed(&self) -> bool {
        self.evidence == Evidence::Observed
            && self.turn.as_ref().map_or(self.actor.prompt_id.is_some(), |turn| turn.source == Source::Hook)
    }

    /// Looks up the turn that the actor names, else the session's newest.
    pub fn find_turn(&mut self, ledger: &Connection) -> Result<()> {
        let actor = &mut self.actor;
        let [first, second] = match self.evidence {
            Evidence::Missing => return Ok(()),
            Evidence::Observed => [Source::Hook, Source::Tool],
            Evidence::Claimed => [Source::Tool, Source::Hook],
        };
        self.turn = match &actor.prompt_id {
            Some(prompt_id) => turns::find(ledger, &actor.session, prompt_id)?,
            None => match turns::latest(ledger, &actor.session, first)? {
                None => turns::latest(ledger, &actor.session, second)?,
                found => found,
            },
        };
        if let Some(Turn { prompt_id, circumstances: known, .. }) = &self.turn {
            actor.prompt_id = Some(prompt_id.clone());
            for (field, value) in [
                (&mut actor.agent_id, &known.agent_id),
                (&mut actor.agent_type, &known.agent_type),
                (&mut actor.model, &known.model),
                (&mut actor.effort, &known.effort),
            ] {
                *field = field.take().or_else(|| value.clone());
            }
        }
        Ok(())
    }
}

/// Tries each route to the session, the most exact first.
fn identify(client: &Client, process: Option<Process>, ledger: Option<&Connection>) -> Result<(Actor, Evidence)> {
    let only = |session: String| Actor { session, ..Actor::default() };
    if let Some(actor) = client.codex_actor() {
        return Ok((actor, Evidence::Observed));
    }
    let mut bound = None;
    if let Some(ledger) = ledger {
        if let Some(call_id) = client.meta.get("claudecode/toolUseId").and_then(Value::as_str)
            && let Some(actor) = Actor::behind(ledger, call_id)?
        {
            return Ok((actor, Evidence::Observed));
        }
        if let Some(process) = process.filter(|_| client.host().is_none_or(Host::has_process_per_session)) {
            bound = sessions::bound(ledger, process.key())?;
        }
    }
    // Any program started from Claude Code's shell inherits this, and it goes stale on `/clear`.
    let inherited = std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|_| client.host() == Some(Host::Claude));
    Ok(match (bound, inherited) {
        (Some((session, Source::Hook)), _) | (_, Some(session)) => (only(session), Evidence::Observed),
        (Some((session, Source::Tool)), _) => (only(session), Evidence::Claimed),
        (None, None) => (only(NO_SESSION.into()), Evidence::Missing),
    })
}

impl Client {
    /// The host that calls itself by this name.
    pub fn host(&self) -> Option<Host> {
        match self.name.as_deref()? {
            "claude-code" => Some(Host::Claude),
            "gemini-cli-mcp-client" => Some(Host::Gemini),
            "codex-mcp-client" => Some(Host::Codex),
            _ => None,
        }
    }

    fn codex_actor(&self) -> Option<Actor> {
        let top = |key: &str| Some(self.meta.get(key)?.as_str()?.to_owned());
        let turn = |key: &str| Some(self.meta.get("x-codex-turn-metadata")?.get(key)?.as_str()?.to_owned());
        let thread = top("threadId").or_else(|| turn("thread_id"));
        let session = top("sessionId").or_else(|| turn("session_id")).or_else(|| thread.clone())?;
        Some(Actor {
            agent_id: thread.filter(|thread| *thread != session),
            session,
            prompt_id: turn("turn_id"),
            agent_type: None,
            model: turn("model"),
            effort: turn("reasoning_effort"),
        })
    }
}
