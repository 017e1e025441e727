//! The questions that a new person is asked once, under whichever host comes first.
//!
//! A question is settled when `onboarding.answered` lists its id, or when the person has set its key by hand. There is
//! no mark for "finished", so a question that a later release adds is the only one asked then.

mod questions;
mod tools;

use std::path::Path;

use backchannel_conventions::{references, skills};
use backchannel_schema::config::{Key, Kind, edit};
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Config, Result, Stamp, keys, refuse};
use backchannel_text::clip;
pub use questions::{QUESTIONS, Question, Subject, TERMINAL_QUESTIONS};
use rusqlite::Connection;
pub use tools::tools;

/// The skill that is installed for `roster.enabled`.
pub const ROSTER_SKILL: &str = "party-roster";

/// Each optional convention's switch and document.
static HABITS: [(&Key, &str); 4] = [
    (&keys::SALIENCE, "salience"),
    (&keys::REVISION, "revision"),
    (&keys::GIFTS, "gifts"),
    (&keys::ROSTER, ROSTER_SKILL),
];

/// In `onboarding.answered`, before the id of a question that is open although its key has a value: onboarding wrote
/// that value, so it must not be taken for one set by hand.
const OPEN: &str = "open:";

/// The questions still to ask, in order.
pub fn pending(config: &Config) -> Vec<&'static Question> {
    let progress = Progress::of(config);
    QUESTIONS.iter().filter(|question| !progress.has_settled(question, config)).collect()
}

/// Whether questions are for asking in a run like this one.
fn may_ask(config: &Config, headless: bool) -> bool {
    !headless || config.flag(&keys::GATE_UNATTENDED)
}

/// What the handshake adds while questions are pending.
pub fn notice(config: &Config) -> String {
    let due = !pending(config).is_empty() && may_ask(config, backchannel_hosts::origin::host_is_headless());
    if due { " Onboarding is pending: offer `onboard` once, at a pause, never mid-task." } else { "" }.into()
}

/// The gist of each convention that is switched on, each after a line break.
pub fn habits(config: &Config) -> String {
    HABITS.iter().filter_map(|(key, _)| habit(config, key)).map(|gist| format!("\n{gist}")).collect()
}

/// The gist of the convention behind `switch`, if there is one and it is on.
fn habit(config: &Config, switch: &Key) -> Option<&'static str> {
    let (_, id) = HABITS.iter().find(|(key, _)| key.name == switch.name && config.flag(key))?;
    references().chain(skills()).find(|document| document.id == *id).map(|document| document.lead())
}

/// Stores the person's answer, and settles its question. Returns a line for each setting written.
pub fn answer(
    ledger: &Connection,
    question: &Question,
    value: &str,
    path: Option<&str>,
    now: Stamp,
) -> Result<Vec<String>> {
    let config = Config::read(ledger)?;
    let was_pending = pending(&config);
    let settings = settings_for(question, value, path, &config)?;
    let said = settings.iter().map(|(key, value)| edit::set(ledger, key.name, value, now)).collect::<Result<_>>()?;

    let mut progress = Progress::of(&config);
    progress.settle(question);
    // One channel's answer gives the whole list a value, and says nothing of the other channels.
    if matches!(question.subject, Subject::Channel(_)) && !settings.is_empty() {
        let shares_key = |other: &&Question| other.key().name == question.key().name && other.id != question.id;
        was_pending.into_iter().filter(shares_key).for_each(|other| progress.reopen(other));
    }
    progress.save(ledger, now)?;
    Ok(said)
}

/// Settles questions without storing a choice, so that a later release's defaults still apply.
pub fn skip(ledger: &Connection, questions: &[&Question], now: Stamp) -> Result<()> {
    let config = Config::read(ledger)?;
    let mut progress = Progress::of(&config);
    let open = |question: &&Question| questions.iter().any(|skipped| skipped.id == question.id);
    pending(&config).into_iter().filter(open).for_each(|question| progress.settle(question));
    progress.save(ledger, now)
}

/// Opens again each question that onboarding settled. No other setting changes.
pub fn reset(ledger: &Connection, now: Stamp) -> Result<()> {
    let config = Config::read(ledger)?;
    let (before, mut after) = (Progress::of(&config), Progress::default());
    let mentioned = |question: &&Question| before.0.iter().any(|item| item.trim_start_matches(OPEN) == question.id);
    for question in QUESTIONS.iter().filter(mentioned).filter(|question| config.chosen(question.key()).is_some()) {
        after.reopen(question);
    }
    after.save(ledger, now)
}

fn settings_for(
    question: &Question,
    value: &str,
    path: Option<&str>,
    config: &Config,
) -> Result<Vec<(&'static Key, String)>> {
    let key = question.key();
    let yes = || match clip(value.trim(), 40).to_lowercase().as_str() {
        "true" | "yes" => Ok(true),
        "false" | "no" => Ok(false),
        other => refuse!("`value`: {other:?} does not answer {}; expected true or false", question.id),
    };
    Ok(match question.subject {
        Subject::Channels if value.trim().eq_ignore_ascii_case("all") => vec![(key, Channel::WORDS.join(","))],
        Subject::Channels => vec![(key, value.to_owned())],
        // Writing the list unchanged would shut out the channels of later releases.
        Subject::Channel(_) if yes()? == question.is_on(config) => Vec::new(),
        Subject::Channel(toggled) => {
            let before = config.channels();
            let after = Channel::ALL.iter().filter(|channel| before.contains(channel) != (**channel == toggled));
            let list: Vec<_> = after.map(|channel| channel.as_str()).collect();
            if list.is_empty() {
                refuse!("`value`: {toggled} is the only channel that is on, and one must stay");
            }
            vec![(key, list.join(","))]
        }
        Subject::Dwelling if yes()? => {
            let accepted = Kind::Directory.accepts();
            let Some(path) = path.or(config.chosen(&keys::DWELLING_PATH)) else {
                refuse!("`path` is needed for a yes: {accepted}, of the person's choosing. There is no default");
            };
            match Kind::Directory.canonical(path).filter(|path| Path::new(path).is_dir()) {
                Some(path) => vec![(&keys::DWELLING_PATH, path), (key, "true".into())],
                None => refuse!("`path`: {:?} is not {accepted}", clip(path, 200)),
            }
        }
        Subject::Switch(_) | Subject::Dwelling => vec![(key, yes()?.to_string())],
    })
}

/// The items of `onboarding.answered`. Those that this version does not know are a newer one's, and are kept.
#[derive(Default)]
struct Progress(Vec<String>);

impl Progress {
    fn of(config: &Config) -> Self {
        Self(config.list(&keys::ONBOARDING_ANSWERED).map(Into::into).collect())
    }

    fn has_settled(&self, question: &Question, config: &Config) -> bool {
        let is_reopened = self.0.iter().any(|item| item.strip_prefix(OPEN) == Some(question.id));
        self.0.iter().any(|item| item == question.id) || (!is_reopened && config.chosen(question.key()).is_some())
    }

    fn settle(&mut self, question: &Question) {
        self.0.retain(|item| item.strip_prefix(OPEN) != Some(question.id));
        self.0.push(question.id.into());
    }

    fn reopen(&mut self, question: &Question) {
        self.0.push(format!("{OPEN}{}", question.id));
    }

    fn save(self, ledger: &Connection, now: Stamp) -> Result<()> {
        let name = keys::ONBOARDING_ANSWERED.name;
        if self.0.is_empty() { edit::unset(ledger, name) } else { edit::set(ledger, name, &self.0.join(","), now) }
            .map(drop)
    }
}
