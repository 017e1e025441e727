//! The names by which headings are cited.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A heading in lower case, with hyphens for its spaces, and only its letters, digits and underscores, in any script.
pub fn anchor_of(heading: &str) -> String {
    let is_kept = |c: &char| {
        c.is_alphanumeric() || *c == '_' || (is_combining_mark(*c) && !('\u{fe00}'..='\u{fe0f}').contains(c))
    };
    let lowered = heading.to_lowercase();
    let words = lowered.split(|c: char| c.is_whitespace() || c == '-').map(|word| word.nfc().filter(is_kept).collect());
    words.filter(|word: &String| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// Gives each heading of one document an anchor of its own.
#[derive(Default)]
pub struct Anchors {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Anchors {
    pub fn next(&mut self, heading: &str) -> String {
        let base = Some(anchor_of(heading)).filter(|base| !base.is_empty()).unwrap_or_else(|| "section".into());
        let mut anchor = base.clone();
        let repeats = self.repeats.entry(base.clone()).or_default();
        while !self.taken.insert(anchor.clone()) {
            *repeats += 1;
            anchor = format!("{base}-{repeats}");
        }
        anchor
    }
}
