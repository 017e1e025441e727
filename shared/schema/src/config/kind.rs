use std::path::Path;

use chrono::NaiveTime;

use crate::vocabulary::{Channel, position};

/// The values that a key takes.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Flag,
    /// A whole number in a closed range.
    Number(i64, i64),
    Choice(&'static [&'static str]),
    Channels,
    /// Any words, separated by commas.
    List,
    /// Text up to a length.
    Text(usize),
    /// The absolute path of a directory.
    Directory,
    /// The absolute path of a local `.wav` file.
    Wav,
    /// A span of local time, like `22:00-07:00`.
    Hours,
    /// Written by Backchannel alone.
    Kept,
}

impl Kind {
    /// What is accepted, to finish the sentence "expected …".
    pub fn accepts(self) -> String {
        match self {
            Self::Flag => "true or false".into(),
            Self::Number(least, most) => format!("a whole number from {least} to {most}"),
            Self::Choice(words) => format!("one of {}", words.join(", ")),
            Self::Channels => format!("a comma-separated list from {}", Channel::WORDS.join(", ")),
            Self::List => "a comma-separated list".into(),
            Self::Text(limit) => format!("1 to {limit} characters"),
            Self::Directory => "the absolute path of an existing directory".into(),
            Self::Wav => "the absolute path of a local .wav file".into(),
            Self::Hours => "local hours like 22:00-07:00".into(),
            Self::Kept => "nothing: Backchannel keeps this key itself".into(),
        }
    }

    /// The form in which `value` is stored, if it is of this kind.
    pub fn canonical(self, value: &str) -> Option<String> {
        let value = value.trim();
        let word = |words: &[&str], word: &str| position(words, word).ok().map(|at| words[at].to_owned());
        let path = Some(value).filter(|path| path.len() <= 1024 && Path::new(path).is_absolute());
        match self {
            _ if value.len() > 4096 || value.contains(char::is_control) => None,
            Self::Flag => word(&["true", "false"], value),
            Self::Number(least, most) => {
                value.parse().ok().filter(|n| (least..=most).contains(n)).map(|n: i64| n.to_string())
            }
            Self::Choice(words) => word(words, value),
            Self::Channels => {
                let channels: Vec<_> = items(value).map(|item| word(Channel::WORDS, item)).collect::<Option<_>>()?;
                Self::List.canonical(&channels.join(",")).filter(|list| !list.is_empty())
            }
            Self::List => {
                let mut seen = std::collections::HashSet::new();
                Some(items(value).filter(|item| seen.insert(*item)).collect::<Vec<_>>().join(","))
            }
            Self::Text(limit) => (!value.is_empty() && !backchannel_text::exceeds(value, limit)).then(|| value.into()),
            Self::Directory => path.map(Into::into),
            Self::Wav => path
                .filter(|path| {
                    path.to_lowercase().ends_with(".wav") && !path.starts_with("//") && !path.starts_with(r"\\")
                })
                .map(Into::into),
            Self::Hours => {
                let (from, to) = value.split_once(['-', '–'])?;
                let [from, to] = [from, to].map(|time| NaiveTime::parse_from_str(time.trim(), "%H:%M").ok());
                (from != to).then_some(format!("{}-{}", from?.format("%H:%M"), to?.format("%H:%M")))
            }
            Self::Kept => Some(value.into()),
        }
    }

    /// Whether a stored value can be used. Switches and choices count only when spelled exactly.
    pub(super) fn holds(self, value: &str) -> bool {
        self.canonical(value).is_some_and(|canonical| canonical == value || matches!(self, Self::Channels | Self::List))
    }
}

pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
