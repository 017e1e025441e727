//! Writing a message, and telling those whom it concerns.

use std::fs::File;
use std::path::PathBuf;

use backchannel_markdown::{Document, Warning};
use backchannel_schema::{Problems, Result, refuse};
use rusqlite::Transaction;
use serde_json::{Value, json};

use crate::events::{self, NewEvent, kind};
use crate::seats::Active;
use crate::{Brane, Millis, Nid, agents, inbox, mentions, narratives, operator, payloads};

pub const LONGEST_TEXT: usize = 100_000;
pub const LONGEST_SUMMARY: usize = 500;
pub const MOST_REFERENCES: usize = 50;
pub const MOST_MENTIONS: usize = 50;

/// Who is writing. This alone decides an event's `type` and `source`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author<'a> {
    Agent(&'a Nid),
    /// It writes as its parent, but what it addresses to its parent is a signal.
    Subagent(&'a Nid),
    PersonAtTerminal,
    PersonInConsole,
    /// The CLI, run with no terminal.
    Script,
    /// The CLI, run by some agent.
    AgentShell,
}

impl Author<'_> {
    pub fn source(&self) -> &str {
        match self {
            Self::Agent(nid) | Self::Subagent(nid) => nid.as_str(),
            Self::PersonAtTerminal => "local",
            Self::PersonInConsole => "web",
            Self::Script => "script",
            Self::AgentShell => "agent-shell",
        }
    }

    pub fn is_person(&self) -> bool {
        matches!(self, Self::PersonAtTerminal | Self::PersonInConsole)
    }

    fn narrative(&self) -> Option<&Nid> {
        if let Self::Agent(nid) | Self::Subagent(nid) = self { Some(nid) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct Message<'a> {
    /// The narrative to write in, if not the author's own.
    pub to: Option<&'a Nid>,
    pub text: &'a str,
    pub re: &'a [Value],
    /// The author's own new summary.
    pub summary: Option<&'a str>,
    /// Opened by [`payloads::open`].
    pub payloads: Vec<(PathBuf, File)>,
    /// Post nothing if there would be a warning.
    pub strict: bool,
    pub ignore_mentions: bool,
    /// See [`relay`](crate::relay).
    pub relayed: bool,
}

#[derive(Debug)]
pub struct Posted {
    pub nid: Nid,
    pub seq: i64,
    pub warnings: Vec<Warning>,
    /// Absolute paths of the stored copies.
    pub payloads: Vec<PathBuf>,
}

/// All or nothing. When this returns the event is on disk, and its readers have been woken.
pub fn post(brane: &Brane, author: Author, message: Message, now: Millis) -> Result<Posted> {
    let Some(into) = message.to.or(author.narrative()) else {
        refuse!("`nid` is missing; name the narrative to write in")
    };
    check(&message)?;
    let document = Document::parse(message.text);
    let warnings = document.warnings();
    if message.strict && !warnings.is_empty() {
        refuse!(
            "`say` would not render as written, and `strict` is set, so nothing was posted: {}",
            json!({"warnings": warnings})
        );
    }
    let handles = if message.ignore_mentions { Vec::new() } else { document.mentions() };
    let kind = match author {
        _ if author.is_person() => kind::HUMAN_SIGNAL,
        Author::Agent(own) if own == into => kind::NARRATION,
        Author::Subagent(_) if message.to.is_none() => kind::NARRATION,
        _ => kind::AGENT_SIGNAL,
    };
    let meta = matches!(author, Author::Subagent(_)).then(|| json!({"subagent": true}));
    let copies = payloads::Copies::make(brane.home(), into, message.payloads, now)?;
    let (seq, mentioned) = brane.store.write(|tx| {
        let mut mentioned = Vec::new();
        for nid in handles.iter().filter_map(|handle| Nid::parse(handle)) {
            if nid != *into && Some(&nid) != author.narrative() && narratives::exists(tx, &nid)? {
                mentioned.push(nid);
            }
        }
        if mentioned.len() > MOST_MENTIONS {
            refuse!("`say` mentions {} narratives; at most {MOST_MENTIONS} are accepted", mentioned.len());
        }
        let event = NewEvent {
            time: now,
            kind,
            source: Some(author.source()),
            content: Some(message.text),
            re: message.re,
            payloads: copies.names(),
            meta: meta.as_ref(),
            ..NewEvent::default()
        };
        let seq = append_mentioning(tx, into, event, &mentioned)?;
        if kind != kind::NARRATION {
            inbox::put(tx, into, seq)?;
        }
        if message.relayed {
            inbox::notice(tx, into, seq, now)?;
        }
        if author.is_person() {
            operator::note_signal(tx, now)?;
            narratives::set_archived(tx, into, false)?;
        }
        if let (Some(summary), Author::Agent(own)) = (message.summary, author) {
            narratives::set_summary(tx, own, &backchannel_text::one_line(summary))?;
        }
        Ok((seq, mentioned))
    })?;
    brane.bells.ring(mentioned.iter().chain([into]));
    Ok(Posted { nid: into.clone(), seq, warnings, payloads: copies.keep() })
}

fn check(message: &Message) -> Result<()> {
    let mut problems = Problems::default();
    // A file may be sent without a word.
    if message.payloads.is_empty() || !message.text.trim().is_empty() {
        problems.check_text("say", message.text, LONGEST_TEXT);
    }
    if let Some(summary) = message.summary.filter(|summary| !summary.trim().is_empty()) {
        problems.check_text("meta.summary", summary, LONGEST_SUMMARY);
    }
    let is_reference = |item: &Value| {
        item.is_u64() || item.as_str().is_some_and(|text| text.len() <= 100 && !text.contains(char::is_control))
    };
    if message.re.len() > MOST_REFERENCES || !message.re.iter().all(is_reference) {
        problems
            .add(format!("`re` takes up to {MOST_REFERENCES} items, each a seq like 42, or \"nid:seq\", or \"nid\""));
    }
    problems.into_result()
}

fn append_mentioning(tx: &Transaction, into: &Nid, event: NewEvent, mentioned: &[Nid]) -> Result<i64> {
    let names: Vec<_> = mentioned.iter().map(Nid::to_string).collect();
    let seq = events::append(tx, into, NewEvent { mentions: &names, ..event })?;
    for name in &names {
        mentions::add(tx, name, (into, seq), event.source.unwrap_or_default(), event.time)?;
    }
    Ok(seq)
}

/// Records that `nid`'s host is asking the person's leave to use `tool`, and mentions each Keeper, so that it wakes
/// whatever it is listening to. The tool's arguments are left out, since a command line may hold a secret.
pub fn permission_request(brane: &Brane, nid: &Nid, tool: Option<&str>, now: Millis) -> Result<()> {
    let tool = tool.map_or("a tool".into(), |tool| format!("`{}`", backchannel_text::clip(tool, 120)));
    let content = format!("Waiting for permission to use {tool}.");
    let keepers = brane.store.write(|tx| {
        let mut keepers = Vec::new();
        for other in Active::read(tx, brane.home())?.iter().filter(|other| *other != nid) {
            keepers
                .extend(narratives::get(tx, other)?.filter(|found| found.role == agents::KEEPER).map(|found| found.id));
        }
        let (kind, source) = (kind::PERMISSION_REQUEST, Some(nid.as_str()));
        let event = NewEvent { time: now, kind, source, content: Some(&content), ..NewEvent::default() };
        append_mentioning(tx, nid, event, &keepers)?;
        Ok(keepers)
    })?;
    brane.bells.ring(keepers.iter().chain([nid]));
    Ok(())
}
