//! The questionnaire, in the order in which it is asked.

use backchannel_schema::config::Key;
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Config, keys};

#[derive(Debug)]
pub struct Question {
    pub id: &'static str,
    /// Addressed to the person.
    pub prompt: &'static str,
    pub subject: Subject,
}

/// What an answer changes.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Switch(&'static Key),
    /// One item of `channels.enabled`.
    Channel(Channel),
    /// A switch whose yes needs a directory.
    Dwelling,
    /// The whole of `channels.enabled`.
    Channels,
}

/// What both an agent and `backchannel setup` ask.
pub static QUESTIONS: [Question; 9] = [
    Question {
        id: "roster",
        prompt: "Introduce subagents as a party, each with a name, a face and a job?",
        subject: Subject::Switch(&keys::ROSTER),
    },
    Question {
        id: "forecast",
        prompt: "Record predictions, and score them once the outcome is known?",
        subject: Subject::Switch(&keys::FORECAST),
    },
    Question {
        id: "revision",
        prompt: "Show a change of mind, by leaving the first wording struck through?",
        subject: Subject::Switch(&keys::REVISION),
    },
    Question {
        id: "salience",
        prompt: "Put a ⭑ before the sentence of a long reply that matters most?",
        subject: Subject::Switch(&keys::SALIENCE),
    },
    Question {
        id: "taste",
        prompt: "Allow a rare remark on whether the work is lovely or ugly?",
        subject: Subject::Channel(Channel::Taste),
    },
    Question {
        id: "gifts",
        prompt: "Allow a small unasked gift now and then, such as a curious find?",
        subject: Subject::Switch(&keys::GIFTS),
    },
    Question {
        id: "mailbox",
        prompt: "May the agent write a note when it chooses, and hold it for a later prompt of yours?",
        subject: Subject::Switch(&keys::MAILBOX),
    },
    Question {
        id: "dwelling",
        prompt: "Give the agent a place for keepsakes, in a directory that you choose?",
        subject: Subject::Dwelling,
    },
    Question { id: "channels", prompt: "Which channels may the agent write on?", subject: Subject::Channels },
];

/// What only `backchannel setup` asks.
pub static TERMINAL_QUESTIONS: [Question; 3] = [
    Question {
        id: "signatures",
        prompt: "Open and close each turn with a one-line signature of how the work is going?",
        subject: Subject::Channel(Channel::Signature),
    },
    Question {
        id: "sound",
        prompt: "May the agent play a short sound, a few times an hour at most?",
        subject: Subject::Switch(&keys::AUDIO),
    },
    Question {
        id: "capture",
        prompt: "Store each of your prompts and each final reply on this machine, where all your agents can search them?",
        subject: Subject::Switch(&keys::BRANE_CAPTURE),
    },
];

impl Question {
    /// The key that holds the answer.
    pub fn key(&self) -> &'static Key {
        match self.subject {
            Subject::Switch(key) => key,
            Subject::Dwelling => &keys::DWELLING,
            Subject::Channel(_) | Subject::Channels => &keys::CHANNELS,
        }
    }

    /// Whether its subject is switched on under `config`.
    pub fn is_on(&self, config: &Config) -> bool {
        match self.subject {
            Subject::Channel(channel) => config.channels().contains(&channel),
            Subject::Channels => true,
            Subject::Switch(_) | Subject::Dwelling => config.flag(self.key()),
        }
    }
}
