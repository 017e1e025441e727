//! The ways in which a stored value becomes an exported one. None lets a value through unchecked: whatever a column
//! is meant to hold, what does not fit comes out as null.

use backchannel_schema::{Stamp, fingerprint};
use chrono::{Datelike, Timelike};
use rusqlite::types::ValueRef;
use serde_json::{Value, json};
use unicode_properties::UnicodeEmoji;
use unicode_segmentation::UnicodeSegmentation;

use super::Granularity;

/// Counts above this are rare enough to point at somebody.
const CAP: i64 = 32;

/// An agent may give `model` as any text, so only these words of a model's name go out, with its version numbers.
const MODEL_FAMILIES: &[&str] = &[
    "claude", "opus", "sonnet", "haiku", "gemini", "gemma", "gpt", "codex", "o1", "o3", "o4", "llama", "mistral",
    "qwen", "qwen3", "deepseek", "grok", "kimi", "glm",
];
const MODEL_VARIANTS: &[&str] =
    &["pro", "flash", "lite", "mini", "nano", "max", "turbo", "4o", "oss", "coder", "preview", "exp", "latest"];

#[derive(Clone, Copy, Debug)]
pub enum Treatment {
    /// One of a closed list.
    Word(&'static [&'static str]),
    Flag,
    Percent,
    /// Up to three small numbers with dots between.
    Version,
    /// Cut to the hour or the day.
    Time,
    /// A count, or `33+`.
    Capped,
    /// The number of binary digits.
    Magnitude,
    /// A version's first number.
    Major,
    /// Equal values of one kind get equal digests, within one submission.
    Hashed(&'static str),
    /// The quarter of the local day.
    Period,
    /// Weekday or weekend.
    Weekday,
    /// Exactly one emoji.
    Emoji,
    /// As much of a name's start as is made of known words and numbers.
    Model,
}

/// What the treatments of one submission share.
pub struct Blind {
    /// Lives only in memory.
    salt: String,
    granularity: Granularity,
}

impl Blind {
    pub fn new(granularity: Granularity) -> Self {
        Self { salt: uuid::Uuid::new_v4().simple().to_string(), granularity }
    }

    pub fn coarsen(&self, at: Stamp) -> String {
        let form = match self.granularity {
            Granularity::Hour => "%Y-%m-%dT%H:00:00Z",
            Granularity::Day => "%Y-%m-%d",
        };
        at.utc().format(form).to_string()
    }

    pub fn apply(&self, treatment: Treatment, stored: ValueRef) -> Option<Value> {
        let text = || stored.as_str().ok();
        let number = || stored.as_i64().ok().filter(|number| *number >= 0);
        let moment = || number().map(|millis| Stamp(millis).utc());
        Some(match treatment {
            Treatment::Word(words) => json!(text().and_then(|text| words.iter().find(|word| **word == text))?),
            Treatment::Flag => json!(number()? != 0),
            Treatment::Percent => json!(number().filter(|percent| *percent <= 100)?),
            Treatment::Version => json!(text().filter(|text| is_version(text))?),
            Treatment::Time => json!(self.coarsen(Stamp(number()?))),
            Treatment::Capped if number()? > CAP => json!(format!("{}+", CAP + 1)),
            Treatment::Capped => json!(number()?),
            Treatment::Magnitude => json!(i64::BITS - number()?.leading_zeros()),
            Treatment::Major => json!(text()?.trim_start_matches('v').split('.').next().filter(|it| is_version(it))?),
            Treatment::Hashed(kind) => json!(fingerprint(&format!("{}{kind}:{}", self.salt, text()?))),
            Treatment::Period => json!(["night", "morning", "afternoon", "evening"][moment()?.hour() as usize / 6]),
            Treatment::Weekday if moment()?.weekday().number_from_monday() > 5 => json!("weekend"),
            Treatment::Weekday => json!("weekday"),
            Treatment::Emoji => json!(text().filter(|text| is_one_emoji(text))?),
            Treatment::Model => json!(known_start(text()?)?),
        })
    }
}

impl Treatment {
    /// Its heading in the table of treatments.
    pub fn class(self) -> &'static str {
        match self {
            Self::Word(_) | Self::Flag | Self::Percent | Self::Version => "verbatim",
            Self::Time | Self::Capped | Self::Magnitude | Self::Major => "coarsened",
            Self::Hashed(_) => "hashed",
            Self::Period | Self::Weekday | Self::Emoji | Self::Model => "derived",
        }
    }
}

fn is_digits(text: &str, most: usize) -> bool {
    (1..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_version(text: &str) -> bool {
    text.splitn(3, '.').all(|part| is_digits(part, 3))
}

/// A grapheme can trail any number of invisible tags and selectors, which can spell anything.
fn is_one_emoji(text: &str) -> bool {
    let is_picture = |c: char| c.is_emoji_char() && !c.is_ascii();
    text.starts_with(is_picture)
        && text.chars().take(11).count() <= 10
        && text.chars().all(|c| is_picture(c) || matches!(c, '\u{200d}' | '\u{fe0f}'))
        && text.graphemes(true).count() == 1
}

fn known_start(model: &str) -> Option<&str> {
    let mut parts = model.split(['-', '.', '[']);
    let family = parts.next().filter(|part| MODEL_FAMILIES.contains(part))?;
    let is_date = |part: &str| part.len() == 8 && part.starts_with("20") && is_digits(part, 8);
    let known = |part: &&str| {
        MODEL_FAMILIES.contains(part) || MODEL_VARIANTS.contains(part) || is_digits(part, 2) || is_date(part)
    };
    Some(&model[..parts.take_while(known).take(6).fold(family.len(), |end, part| end + 1 + part.len())])
}

#[cfg(test)]
mod tests {
    use super::Treatment::*;
    use super::*;

    fn treated(treatment: Treatment, stored: ValueRef) -> Value {
        Blind::new(Granularity::Hour).apply(treatment, stored).unwrap_or_default()
    }

    #[test]
    fn only_what_is_known_of_a_name_or_version_goes_out() {
        for (treatment, stored, exported) in [
            (Model, "claude-sonnet-4-5-20250929", Some("claude-sonnet-4-5-20250929")),
            (Model, "claude-opus-4-6[1m]", Some("claude-opus-4-6")),
            (Model, "gemini-2.5-flash-lite", Some("gemini-2.5-flash-lite")),
            (Model, "gpt-5-acme-payroll", Some("gpt-5")),
            (Model, "gpt-5551234567", Some("gpt")),
            (Model, "acme-gpt-5", None),
            (Major, "v2.1.40", Some("2")),
            (Major, "nightly", None),
            (Version, "0.1.0", Some("0.1.0")),
            (Version, "10.0.0.7", None),
            (Emoji, "😶‍🌫️", Some("😶‍🌫️")),
            (Emoji, "👍🏽", Some("👍🏽")),
            (Emoji, "🙂🙂", None),
            (Emoji, "🙂\u{e0068}\u{e0069}", None),
            (Emoji, "7", None),
            (Emoji, "林", None),
        ] {
            assert_eq!(treated(treatment, stored.into()), json!(exported), "{stored}");
        }
    }

    #[test]
    fn numbers_and_times_are_coarsened() {
        let saturday = Stamp::parse("", "2027-01-02T17:59:59Z").unwrap().0;
        for (treatment, stored, exported) in [
            (Capped, 32, json!(32)),
            (Capped, 33, json!("33+")),
            (Magnitude, 0, json!(0)),
            (Magnitude, 1023, json!(10)),
            (Magnitude, 1024, json!(11)),
            (Percent, 101, json!(null)),
            (Time, saturday, json!("2027-01-02T17:00:00Z")),
            (Period, saturday, json!("afternoon")),
            (Period, saturday + 1000, json!("evening")),
            (Weekday, saturday, json!("weekend")),
            (Weekday, saturday - 86_400_000, json!("weekday")),
        ] {
            assert_eq!(treated(treatment, ValueRef::Integer(stored)), exported, "{treatment:?} {stored}");
        }
    }
}
