//! Reading a summary line, as written by a model or a person and so perhaps wrongly.

use crate::profile::Profile;
use crate::series::BLOCKS;

/// What a summary line claims.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary<'a> {
    pub profile: Profile,
    pub counts: [usize; 3],
    pub percent: Option<usize>,
    pub(crate) bar: &'a str,
    pub(crate) lines: Option<[u64; 2]>,
    pub(crate) trend: Option<&'a str>,
    /// What is left of the line, split as an icon list.
    pub(crate) entries: Vec<&'a str>,
}

impl<'a> Summary<'a> {
    /// Reads a line that starts with three counts and a profile's noun.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (first, rest) = number(line)?;
        let (second, rest) = number(rest.strip_prefix('/')?)?;
        let (third, rest) = number(rest.strip_prefix('/')?)?;
        let rest = rest.strip_prefix(' ')?;
        let (noun, rest) = split_while(rest, char::is_alphabetic);
        let profile = Profile::ALL.into_iter().find(|profile| profile.rules().noun == noun)?;

        let (percent, rest) = optional(rest, |rest| {
            let (percent, rest) = number(rest.strip_prefix(" (")?)?;
            Some((percent, rest.strip_prefix("%)")?))
        });
        let (bar, rest) = optional(rest, |rest| {
            Some(split_while(rest.strip_prefix(' ')?, |c| "█▓▒░".contains(c))).filter(|(bar, _)| !bar.is_empty())
        });
        let (lines, rest) = optional(rest, |rest| {
            let (plus, rest) = number(rest.strip_prefix(" +")?)?;
            let (minus, rest) = number(rest.strip_prefix(' ')?.strip_prefix(['−', '-'])?)?;
            Some(([plus, minus], rest))
        });
        let sparkline =
            |entry: &'a str| entry.strip_prefix("trend ").filter(|s| s.chars().all(|c| BLOCKS.contains(&c)));
        let trend = entries(rest).find_map(sparkline);
        let entries = entries(rest).filter(|entry| sparkline(entry).is_none()).collect();
        Some(Self { profile, counts: [first, second, third], percent, bar: bar.unwrap_or(""), lines, trend, entries })
    }

    /// The first line of `block` that starts `S/A/F items (P%)`.
    pub fn of_checklist(block: &'a str) -> Option<Self> {
        lines(block).filter_map(Self::parse).find(|line| line.profile == Profile::Checklist && line.percent.is_some())
    }
}

/// The lines of `text`, without what an editor may have added unseen.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().map(str::trim_end)
}

/// The parts of an icon list, which two or more spaces divide.
pub(crate) fn entries(line: &str) -> impl Iterator<Item = &str> {
    line.split("  ").map(str::trim).filter(|entry| !entry.is_empty())
}

fn number<T: std::str::FromStr>(text: &str) -> Option<(T, &str)> {
    let (digits, rest) = split_while(text, |c| c.is_ascii_digit());
    Some((digits.parse().ok()?, rest))
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

fn optional<'a, T>(text: &'a str, read: impl FnOnce(&'a str) -> Option<(T, &'a str)>) -> (Option<T>, &'a str) {
    read(text).map_or((None, text), |(value, rest)| (Some(value), rest))
}
