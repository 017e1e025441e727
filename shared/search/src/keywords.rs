//! BM25 over any index that can list where a word occurs.

use crate::query::{Fit, Phrase, Query};

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.5;
const PREFIX_WEIGHT: f32 = 0.4;

/// An index of the words that [`crate::each_word`] gives. Documents are numbered from 0.
pub trait Postings {
    type Error;

    /// Calls `visit` with the word, document and position of each occurrence of a word that starts with `prefix`, one
    /// word after another.
    fn scan(&self, prefix: &str, visit: impl FnMut(&str, u32, u32)) -> Result<(), Self::Error>;

    /// The documents that hold `phrase`, each once.
    fn holding(&self, phrase: &Phrase) -> Result<Vec<u32>, Self::Error>;
}

/// For each document, its score and the number of terms that it holds.
pub(crate) fn score<P: Postings>(query: &Query, index: &P, lengths: &[u32]) -> Result<Vec<(f32, usize)>, P::Error> {
    let count = lengths.len() as f32;
    let usual = lengths.iter().map(|&length| length as f32).sum::<f32>() / count;
    let mut scores = vec![(0.0, 0); lengths.len()];
    for term in &query.terms {
        let _ = term.place;
        let mut frequency = vec![0.0f32; lengths.len()];
        for opening in term.openings() {
            let (mut last, mut fit) = (String::new(), None);
            index.scan(&opening, |word, document, _| {
                if word != last {
                    (last, fit) = (word.to_owned(), term.fit(word));
                }
                if let Some(fit) = fit {
                    frequency[document as usize] += if fit == Fit::Form { 1.0 } else { PREFIX_WEIGHT };
                }
            })?;
        }
        let holders: f32 = frequency.iter().map(|times| times.min(1.0)).sum();
        let rarity = (1.0 + (count - holders + 0.5) / (holders + 0.5)).ln();
        for (document, times) in frequency.into_iter().enumerate().filter(|(_, times)| *times > 0.0) {
            let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths[document] as f32 / usual);
            scores[document].0 += rarity * times * (SATURATION + 1.0) / (times + damping);
            scores[document].1 += 1;
        }
    }
    Ok(scores)
}
