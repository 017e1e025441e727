//! Whose task a workspace holds, and whether they are still there.

use backchannel_hosts::{Caller, Evidence, Host, Process};
use backchannel_schema::sessions::ProcessKey;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// `None` where nothing names the session: then the process stands for it.
    session: Option<String>,
    subagent: Option<String>,
    /// A process that lives as long as the session does. `None` once the session has ended.
    process: Option<ProcessKey>,
    /// Whether that process runs one session at a time.
    alone: bool,
}

impl Owner {
    /// The caller of a tool.
    pub fn calling(caller: &Caller) -> Self {
        let owner = Self::hooked(caller);
        // Where a host's process is shared or unknown, this server is what comes and goes with the session.
        if owner.alone { owner } else { Self { process: Process::current().map(Process::key), ..owner } }
    }

    /// The session behind a hook's event.
    pub fn hooked(caller: &Caller) -> Self {
        let is_observed = caller.evidence == Evidence::Observed && caller.process.is_some();
        Self {
            session: (caller.evidence != Evidence::Missing).then(|| caller.session().to_owned()),
            subagent: caller.actor.agent_id.clone(),
            process: caller.process.map(Process::key),
            alone: is_observed && caller.known_host().is_some_and(Host::has_process_per_session),
        }
    }

    /// Whether `self` is the main agent of the session with this id.
    pub(crate) fn leads(&self, session: &str) -> bool {
        self.session.as_deref() == Some(session) && self.subagent.is_none()
    }

    pub(crate) fn shares_session_with(&self, other: &Self) -> bool {
        self.session == other.session && (self.session.is_some() || self.process == other.process)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.shares_session_with(other) && self.subagent == other.subagent
    }

    pub(crate) fn has_gone(&self, asker: &Self) -> bool {
        // After `/clear` the same process runs a new session.
        let is_replaced = self.alone && self.process == asker.process && self.session != asker.session;
        is_replaced || !self.process.is_some_and(|process| Process::from(process).is_alive())
    }

    pub(crate) fn departed(&self) -> Self {
        Self { process: None, ..self.clone() }
    }
}
