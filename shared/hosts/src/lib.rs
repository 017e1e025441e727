//! All that differs between Claude Code, Gemini CLI and Codex. No other crate knows a host's name.
//!
//! A hook's payload becomes an [`event::Event`], and [`origin`] judges who began its turn. A tool call's metadata
//! becomes a [`Caller`]: the session, turn and subagent behind it, found afresh on each call. [`transcript`] reads what
//! the hosts write, and [`registration`] edits their settings.

pub mod archive;
mod caller;
pub mod event;
pub mod launch;
pub mod origin;
mod process;
mod project;
pub mod pulse;
pub mod registration;
mod surrogates;
pub mod transcript;

pub use caller::{Caller, Client, Evidence, NO_SESSION};
pub use process::Process;
pub use project::Project;

backchannel_schema::vocabulary! {
    /// A program that runs an agent. Its word is also its command.
    Host { Claude = "claude", Gemini = "gemini", Codex = "codex" }
}

impl Host {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Gemini => "Gemini CLI",
            Self::Codex => "Codex",
        }
    }

    /// How much a hook may add to the context before the host cuts it, in UTF-16 units (and, for Codex, bytes).
    pub fn context_cap(self) -> usize {
        match self {
            Self::Claude | Self::Codex => 9_500,
            Self::Gemini => 30_000,
        }
    }

    /// How much of [`Host::context_cap`] a text uses.
    pub fn context_cost(self, text: &str) -> usize {
        if self == Self::Codex { text.len() } else { text.encode_utf16().count() }
    }

    /// Whether a session's start is announced again after each compaction.
    pub fn announces_compaction(self) -> bool {
        self != Self::Gemini
    }

    /// Whether a hook that runs before a tool can tell its model anything.
    pub fn hears_before_tools(self) -> bool {
        self != Self::Gemini
    }

    /// Whether its hooks are told a turn's id. If not, we number the turns ourselves.
    pub fn names_turns(self) -> bool {
        self != Self::Gemini
    }

    /// Whether one process of this host runs one session at a time. Codex's terminals share a daemon.
    pub fn has_process_per_session(self) -> bool {
        self != Self::Codex
    }
}

/// Whether this process runs in an agent's shell, going by what the hosts put in its environment.
pub fn in_agent_shell() -> bool {
    ["CLAUDECODE", "GEMINI_CLI", "CODEX_THREAD_ID", "CODEX_SANDBOX"].iter().any(|name| std::env::var_os(name).is_some())
}
