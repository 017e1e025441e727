//! Who began a turn. A prompt hook also fires for timers, finished tasks and scripts, and each host hides that
//! somewhere else.

use backchannel_schema::fingerprint;
use backchannel_schema::sessions::Session;
use backchannel_schema::turns::Turn;
use backchannel_schema::vocabulary::{ByPerson, TurnKind};

use crate::event::Event;
use crate::{Host, Process, transcript};

/// Begins each prompt that Backchannel itself sends to a host, so that it is not taken for the person's.
pub const OWN_PROMPT: &str = "[backchannel]";

/// What can be told about a session's attendance, or a turn's origin, while its hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Person,
    /// Probably a person. The transcript will say by the first tool call or the stop.
    Unconfirmed,
    /// There is no telling, now or later.
    Unknown,
    /// A run with nobody watching.
    Headless,
    /// The host or Backchannel began it, in a session that somebody may be watching.
    Automatic(TurnKind),
}

impl Origin {
    /// Judges the session's host, whatever the prompt says.
    pub fn of_session(event: &Event, process: Option<Process>) -> Self {
        match event.host {
            Host::Claude => match claude_attended() {
                Some(false) => Self::Headless,
                _ if event.transcript().is_some() => Self::Unconfirmed,
                _ => Self::Unknown,
            },
            Host::Codex => event
                .transcript()
                .and_then(|path| transcript::latest_origin(event.host, &path, event.actor.prompt_id.as_deref()))
                .unwrap_or(Self::Unknown),
            Host::Gemini => {
                process.map_or(Self::Unknown, |process| gemini(&process.arguments(), process.is_on_terminal(), in_ci()))
            }
        }
    }

    /// Narrows a session's origin to one prompt's.
    pub fn of_prompt(self, event: &Event, session: &Session) -> Self {
        let prompt = event.prompt().trim_start();
        let scheduled = || !session.scheduled.is_empty() && session.scheduled.contains(&fingerprint(prompt.trim()));
        match self {
            Self::Headless => Self::Headless,
            _ if prompt.starts_with("<task-notification>") => Self::Automatic(TurnKind::Notification),
            _ if prompt.starts_with(OWN_PROMPT) || event.actor.agent_id.is_some() => Self::Automatic(TurnKind::Hook),
            _ if event.text("source").is_some_and(|source| source.ends_with("_wakeup")) || scheduled() => {
                Self::Automatic(TurnKind::Wakeup)
            }
            origin => origin,
        }
    }

    /// What the transcript says of a turn whose origin was [`Origin::Unconfirmed`].
    pub fn confirmed(event: &Event, turn: &Turn) -> Option<Self> {
        let offset = turn.circumstances.transcript_offset.filter(|_| event.host == Host::Claude)?;
        match transcript::origin_since(event.host, &event.transcript()?, offset as u64, &turn.prompt_id)? {
            // A front end built on the SDK: somebody is there, but we can't say who began this.
            Self::Headless if claude_attended() == Some(true) => None,
            origin => Some(origin),
        }
    }

    pub fn by_person(self) -> ByPerson {
        match self {
            Self::Person => ByPerson::Yes,
            Self::Unconfirmed | Self::Unknown => ByPerson::Unknown,
            Self::Headless | Self::Automatic(_) => ByPerson::No,
        }
    }

    pub fn turn_kind(self) -> TurnKind {
        if let Self::Automatic(kind) = self { kind } else { TurnKind::Reply }
    }
}

/// What [`Session::scheduled`] should hold after this stop.
pub fn scheduled_prompts(stop: &Event) -> String {
    stop.scheduled_prompts().map(|prompt| fingerprint(prompt.trim())).collect::<Vec<_>>().join(" ")
}

/// Whether the host that started this server is known to run headless. At the handshake no hook has said so yet.
pub fn host_is_headless() -> bool {
    let Some(process) = Process::host() else { return false };
    let arguments = process.arguments();
    let program = arguments.first().and_then(|path| std::path::Path::new(path).file_stem());
    if program.is_some_and(|name| name == "codex") {
        arguments.iter().any(|word| word == "exec" || word == "e")
    } else if runs_gemini(&arguments) {
        gemini(&arguments, process.is_on_terminal(), in_ci()) == Origin::Headless
    } else {
        // Claude Code gives its servers no `CLAUDE_CODE_SESSION_ATTENDED`, but this tells `-p` from the UI.
        std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry == "sdk-cli")
    }
}

fn in_ci() -> bool {
    ["CI", "GITHUB_ACTIONS"].iter().any(|name| std::env::var(name).is_ok_and(|set| set == "true"))
}

fn runs_gemini(arguments: &[String]) -> bool {
    arguments.iter().take(4).any(|word| {
        word.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("gemini")) || word.contains("gemini-cli")
    })
}

fn claude_attended() -> Option<bool> {
    std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").map(|value| value != "0")
}

/// Follows Gemini CLI's own rule for going headless. Under ACP an editor drives it, and we can't see who drives that.
fn gemini(arguments: &[String], on_terminal: Option<bool>, in_ci: bool) -> Origin {
    let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or(word)));
    if has(&["-p", "--prompt"]) {
        return Origin::Headless;
    }
    match on_terminal {
        _ if has(&["--acp", "--experimental-acp"]) => Origin::Unknown,
        Some(true) if !in_ci || has(&["-i", "--prompt-interactive"]) => Origin::Person,
        Some(_) if runs_gemini(arguments) => Origin::Headless,
        _ => Origin::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gemini_is_judged_by_its_arguments_and_terminal() {
        let judge =
            |line: &str, terminal, ci| gemini(&line.split(' ').map(Into::into).collect::<Vec<_>>(), terminal, ci);
        assert_eq!(judge("node /bin/gemini", Some(true), false), Origin::Person);
        assert_eq!(judge("node /bin/gemini -p hi", Some(true), false), Origin::Headless);
        assert_eq!(judge("node /bin/gemini --prompt=hi", None, false), Origin::Headless);
        assert_eq!(judge("node /bin/gemini", Some(false), false), Origin::Headless);
        assert_eq!(judge("node /bin/gemini", Some(true), true), Origin::Headless);
        assert_eq!(judge("node /bin/gemini --acp", Some(false), false), Origin::Unknown);
        assert_eq!(judge("some-wrapper", Some(false), false), Origin::Unknown);
    }
}
