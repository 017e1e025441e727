//! The kinds of digest, as data.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::markers::Marker;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Checklist,
    Findings,
    Options,
    Diff,
    Results,
}

/// One of a profile's three buckets, by its place in print order.
pub type Bucket = usize;

/// What a profile counts, and how.
#[derive(Debug)]
pub struct Rules {
    pub name: &'static str,
    /// The word after the counts, by which a reader tells the profile.
    pub noun: &'static str,
    /// Each bucket's id and the markers that fall in it.
    pub buckets: [(&'static str, &'static [&'static str]); 3],
    /// Where any other marker falls.
    pub fallback: Bucket,
    /// The markers that may lead a report, most pressing first.
    pub attention: &'static [&'static str],
    /// The order in which a bucket that has any units speaks for the whole.
    pub precedence: [Bucket; 3],
}

/// A deployment keeps its marker once it has finished, so in a checklist it may be a success or still active.
pub(crate) const DEPLOY: &str = "🛳️";

impl Profile {
    pub const ALL: [Self; 5] = [Self::Checklist, Self::Findings, Self::Options, Self::Diff, Self::Results];

    pub fn rules(self) -> &'static Rules {
        match self {
            Self::Checklist => &CHECKLIST,
            Self::Findings => &FINDINGS,
            Self::Options => &OPTIONS,
            Self::Diff => &DIFF,
            Self::Results => &RESULTS,
        }
    }

    /// The bucket with this id, if the profile has one.
    pub fn bucket_named(self, id: &str) -> Option<Bucket> {
        self.rules().buckets.iter().position(|(name, _)| *name == id)
    }

    pub fn bucket_name(self, bucket: Bucket) -> &'static str {
        self.rules().buckets[bucket].0
    }

    /// Where a marker falls when its unit names no bucket.
    pub fn bucket_of(self, marker: &Marker) -> Bucket {
        let rules = self.rules();
        rules.buckets.iter().position(|(_, glyphs)| marker.is_among(glyphs)).unwrap_or(rules.fallback)
    }

    /// The bucket that a reader can tell from the marker alone.
    pub(crate) fn evident_bucket(self, marker: &Marker) -> Option<Bucket> {
        match self {
            Self::Diff => None,
            Self::Checklist if marker.as_str() == DEPLOY => None,
            _ => Some(self.bucket_of(marker)),
        }
    }
}

const CHECKLIST: Rules = Rules {
    name: "checklist",
    noun: "items",
    buckets: [
        ("success", &["✅", "💯", "🏁", "👍", "😎", "⚠️"]),
        ("active", &[]),
        ("failure", &["❌", "🚫", "🦗", "💀", "🧟", "🦹", "🌋", "🤬", "🤡", "😕", "🤌", "🤥", "🥵", "😴", "🫨", "🌗"]),
    ],
    fallback: 1,
    attention: &["❌", "❗", "🚫", "🦗"],
    precedence: [2, 1, 0],
};

const FINDINGS: Rules = Rules {
    name: "findings",
    noun: "findings",
    buckets: [
        ("blocking", &["❗", "🦹", "🌋", "❌", "🚫"]),
        ("degraded", &["⚠️", "🌗", "🐛", "🤡", "😕"]),
        ("note", &[]),
    ],
    fallback: 2,
    attention: &["❗", "🦹", "🌋", "❌", "🚫"],
    precedence: [0, 1, 2],
};

const OPTIONS: Rules = Rules {
    name: "options",
    noun: "options",
    buckets: [("chosen", &["✅", "👍"]), ("open", &["🤔", "❓", "⏸️"]), ("rejected", &["❌", "👎", "✋"])],
    fallback: 1,
    attention: &["✅", "👍"],
    precedence: [1, 0, 2],
};

const DIFF: Rules = Rules {
    name: "diff",
    noun: "files",
    buckets: [("added", &[]), ("modified", &[]), ("removed", &[])],
    fallback: 1,
    attention: &[],
    precedence: [1, 0, 2],
};

const RESULTS: Rules = Rules {
    name: "results",
    noun: "hits",
    buckets: [("matched", &[]), ("partial", &["🌗"]), ("missed", &["🦗", "❌"])],
    fallback: 0,
    attention: &["❌", "🦗"],
    precedence: [2, 1, 0],
};
