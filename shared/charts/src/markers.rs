//! The marker vocabulary. The renderer, the checker and the published reference all come from [`VOCABULARY`].

use std::fmt;

use crate::profile::Profile;

/// Asks for a character's emoji form. Keyboards and models add and drop it freely, so it carries no meaning here.
const EMOJI_FORM: char = '\u{fe0f}';

/// What leads an item. Two spellings that differ only in U+FE0F are the same marker.
#[derive(Debug, Clone)]
pub struct Marker(Spelling);

#[derive(Debug, Clone)]
enum Spelling {
    Known { rank: usize, glyph: &'static str },
    Other(String),
}

impl Marker {
    pub fn new(text: &str) -> Self {
        let mut letters = text.chars().filter(|&c| c != EMOJI_FORM);
        let known = match (letters.next(), letters.next()) {
            (Some(letter), None) => glyphs().enumerate().find(|(_, glyph)| glyph.starts_with(letter)),
            _ => None,
        };
        Self(known.map_or_else(|| Spelling::Other(text.to_owned()), |(rank, glyph)| Spelling::Known { rank, glyph }))
    }

    /// The vocabulary's spelling of a known marker; any other as it was given.
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Spelling::Known { glyph, .. } => glyph,
            Spelling::Other(text) => text,
        }
    }

    pub fn is_known(&self) -> bool {
        matches!(self.0, Spelling::Known { .. })
    }

    /// Its place in the canonical order. Unknown markers share the last.
    pub fn rank(&self) -> usize {
        match self.0 {
            Spelling::Known { rank, .. } => rank,
            Spelling::Other(_) => usize::MAX,
        }
    }

    /// Whether it is one of `glyphs`, which are spelled as in the vocabulary.
    pub(crate) fn is_among(&self, glyphs: &[&str]) -> bool {
        glyphs.contains(&self.as_str())
    }

    fn letters(&self) -> impl Iterator<Item = char> {
        self.as_str().chars().filter(|&c| c != EMOJI_FORM)
    }
}

impl PartialEq for Marker {
    fn eq(&self, other: &Self) -> bool {
        self.letters().eq(other.letters())
    }
}

impl Eq for Marker {}

impl std::hash::Hash for Marker {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.letters().for_each(|letter| letter.hash(state));
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Every marker, in canonical order.
pub fn glyphs() -> impl Iterator<Item = &'static str> {
    VOCABULARY.iter().flat_map(|(_, markers)| markers.iter().map(|(glyph, _)| *glyph))
}

/// The vocabulary and each profile's buckets, as the Markdown tables of the `checklist-markers` convention.
pub fn reference() -> String {
    let mut page = String::from("| Group | Markers, in canonical order |\n|---|---|\n");
    for (group, markers) in VOCABULARY {
        let markers: Vec<_> = markers.iter().map(|(glyph, meaning)| format!("{glyph} {meaning}")).collect();
        page += &format!("| {group} | {} |\n", markers.join(" · "));
    }
    page += "\n| Profile | Counts | Bucket | Markers |\n|---|---|---|---|\n";
    for profile in Profile::ALL {
        let rules = profile.rules();
        for (index, (bucket, glyphs)) in rules.buckets.iter().enumerate() {
            let mut markers = glyphs.to_vec();
            if index == rules.fallback {
                markers.push("any other");
            } else if markers.is_empty() {
                markers.push("only by `bucket`");
            }
            page += &format!("| {} | {} | {bucket} | {} |\n", rules.name, rules.noun, markers.join(" "));
        }
    }
    page
}

/// Groups of (marker, meaning). The order decides ties in every icon list ever written, so add only at the end.
/// Each marker is one character, with U+FE0F after it where it needs that to show as an emoji.
#[rustfmt::skip]
pub const VOCABULARY: &[(&str, &[(&str, &str)])] = &[
    ("Status", &[
        ("✅", "finished"),
        ("💯", "finished without a flaw"),
        ("🤖", "a subagent is on it"),
        ("⏳", "in progress"),
        ("🌐", "out on the web"),
        ("🔬", "under review"),
        ("🔁", "applying review fixes"),
        ("🛠️", "handed to a skill"),
        ("🛰️", "waiting on something else"),
        ("🔜", "next in line"),
        ("🦥", "a wait of over 30 seconds"),
        ("🌗", "partly done"),
        ("🫨", "passes only sometimes"),
        ("🦡", "trying again"),
        ("❌", "failed"),
        ("🚫", "blocked"),
        ("🦗", "nothing came back"),
        ("⏭️", "skipped"),
        ("⏸️", "paused"),
        ("❗", "urgent"),
        ("⚠️", "finished, with a caveat"),
        ("⏰", "set for a later time"),
        ("😴", "dormant"),
        ("🧠", "for the person to review"),
        ("❓", "an open question"),
        ("🤔", "needs a judgment call"),
    ]),
    ("Work", &[
        ("📋", "planning"),
        ("🐙", "coordinating"),
        ("📅", "calendar work"),
        ("📩", "sending a message"),
        ("👔", "presenting"),
        ("📝", "taking notes"),
        ("📖", "documentation"),
        ("📎", "attaching a file"),
        ("📺", "video"),
        ("🎙️", "speech"),
        ("🖨️", "printing or other physical output"),
        ("🧪", "tests"),
        ("🦆", "a stub or mock"),
        ("🔍", "research"),
        ("🔗", "integration"),
        ("🎫", "tickets"),
        ("🏁", "a major goal"),
    ]),
    ("Code", &[
        ("🪚", "refactoring"),
        ("🐀", "tangled code"),
        ("⚡", "performance"),
        ("🐛", "a defect"),
        ("🧹", "tidying"),
        ("🗑️", "a large removal"),
        ("🦤", "deprecating"),
        ("🧐", "close inspection"),
    ]),
    ("Approval", &[
        ("⚖️", "compliance"),
        ("👑", "sign-off from outside"),
        ("👍", "accepted"),
        ("👎", "declined"),
        ("✋", "prevented"),
    ]),
    ("Deploy", &[
        ("🛳️", "deploying"),
        ("♾️", "devops"),
        ("↩️", "rolling back"),
        ("🏗️", "provisioning"),
        ("📦", "an artifact"),
        ("⚙️", "configuration"),
        ("🔑", "secrets"),
        ("🩹", "a patch"),
        ("🩺", "a health check"),
    ]),
    ("Servers", &[
        ("☸️", "orchestration"),
        ("⬆️", "starting a service"),
        ("⬇️", "stopping a service"),
        ("⏫", "scaling out"),
        ("⏬", "scaling in"),
        ("🔌", "hardware"),
    ]),
    ("Data", &[
        ("💽", "a database"),
        ("🧬", "a migration"),
        ("🌱", "seeding data"),
        ("💾", "a backup"),
        ("🪵", "logs"),
        ("🧮", "computing"),
        ("📊", "analysis"),
        ("🔮", "an estimate"),
    ]),
    ("Incidents", &[
        ("🔥", "an outage"),
        ("🚨", "an alert"),
        ("🧯", "containment"),
        ("🤕", "recovery"),
        ("🗿", "a task taken up again"),
        ("🪦", "a post-mortem"),
        ("🕵️", "debugging"),
        ("🦓", "a rare cause"),
    ]),
    ("Release", &[
        ("🏷️", "tagging"),
        ("🔀", "merging"),
        ("🚀", "pushing"),
        ("🔨", "building"),
        ("🆙", "upgrading"),
        ("🤮", "generating in bulk"),
    ]),
    ("Design", &[
        ("🎨", "visual work"),
        ("♿", "accessibility"),
        ("📐", "measuring"),
        ("🗺️", "localisation"),
    ]),
    ("Security", &[
        ("🎣", "phishing"),
        ("🪓", "brute force"),
        ("🦹", "a vulnerability"),
        ("🪪", "identity and access"),
        ("🩻", "forensics"),
        ("🔒", "encryption"),
        ("🕳️", "a trap"),
        ("🐒", "red-teaming"),
        ("🧌", "abuse"),
        ("🤬", "under attack"),
        ("🛡️", "hardening"),
        ("👁️", "monitoring"),
        ("💰", "money"),
    ]),
    ("Situations", &[
        ("🌪️", "the scope changed"),
        ("🧊", "frozen"),
        ("👻", "vanished"),
        ("💀", "dead"),
        ("🧟", "hung"),
        ("🌋", "something serious"),
        ("🤡", "an absurd failure"),
        ("😕", "cause unknown"),
        ("🤌", "refused with no reason"),
        ("🤥", "suspect"),
        ("🥵", "overloaded"),
        ("😎", "went nicely"),
    ]),
    ("Tone", &[
        ("🦙", "drama"),
        ("💅", "sass"),
        ("🤓", "pedantry"),
    ]),
];
