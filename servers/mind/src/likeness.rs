//! Whether two entries say nearly the same thing, or the opposite, going by their words alone.

use std::collections::{BTreeSet, HashMap};

use backchannel_search::{each_word, is_stopword, stem};

/// From this share of common words on, two texts are taken to be about one thing.
pub const NEAR: f32 = 0.5;

/// `t` is what is left of `n't`.
const NEGATIONS: &[&str] = &["never", "not", "no", "avoid", "t", "cannot"];
const MODALS: &[&str] = &["always", "must", "don", "doesn", "shouldn"];

/// The stems that carry a text's meaning.
pub struct Gist {
    stems: BTreeSet<usize>,
    pub is_negated: bool,
}

/// Numbers stems, so that each word is stemmed once.
#[derive(Default)]
pub struct Lexicon {
    words: HashMap<String, Option<usize>>,
    stems: HashMap<String, usize>,
}

impl Lexicon {
    pub fn gist(&mut self, text: &str) -> Gist {
        let mut gist = Gist { stems: BTreeSet::new(), is_negated: false };
        each_word(text, |word, _| {
            if NEGATIONS.contains(&word) {
                gist.is_negated = true;
                return;
            }
            let number = self.words.entry(word.to_owned()).or_insert_with(|| {
                let next = self.stems.len();
                (!is_stopword(word) && !MODALS.contains(&word)).then(|| *self.stems.entry(stem(word)).or_insert(next))
            });
            gist.stems.extend(*number);
        });
        gist
    }
}

impl Gist {
    /// From 0 to 1. A short text that a longer one mostly holds counts as near it.
    pub fn likeness(&self, other: &Self) -> f32 {
        let (shared, sizes) = (self.stems.intersection(&other.stems).count(), [self.stems.len(), other.stems.len()]);
        let overall = 2.0 * shared as f32 / (sizes[0] + sizes[1]).max(1) as f32;
        let held = if shared >= 4 { 0.75 * shared as f32 / sizes[0].min(sizes[1]) as f32 } else { 0.0 };
        overall.max(held)
    }
}

/// Whether two texts differ only in case, accents, spacing and the punctuation around words.
pub fn is_same(one: &str, other: &str) -> bool {
    let words = |text| {
        let mut all = Vec::new();
        each_word(text, |word, _| all.push(word.to_owned()));
        all
    };
    // `a < b` and `a > b` are different advice.
    let symbols = |text: &str| text.matches(|c| "<>=+#&|".contains(c)).collect::<String>();
    words(one) == words(other) && symbols(one) == symbols(other)
}
