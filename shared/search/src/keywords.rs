//! BM25 over any index that can list where a word occurs.
//!
//! Two things are added to it. A turn borrows a share of its neighbours' words, since an answer seldom repeats the
//! question. And words that stand as they do in the query count for more, which finds a remembered sentence.

use std::ops::Range;

use crate::Corpus;
use crate::query::{Fit, Phrase, Query, Term};

const SATURATION: f32 = 1.0;
const LENGTH_WEIGHT: f32 = 0.6;
/// Against 1 for the word itself in any form.
const PREFIX_WEIGHT: f32 = 0.4;
const LENT_TO_NEXT: f32 = 0.35;
const LENT_TO_PREVIOUS: f32 = 0.25;
/// What having all the terms in the query's order adds, against 1 for the best BM25 score.
const ORDER_WEIGHT: f32 = 0.6;

/// An index of the words that [`crate::each_word`] gives.
pub trait Postings {
    type Error;

    /// Calls `visit` with the word, document and position of each occurrence of a word that starts with `prefix`, one
    /// word after another. With `whole`, longer words are not wanted.
    fn scan(&self, prefix: &str, whole: bool, visit: impl FnMut(&[u8], u32, u32)) -> Result<(), Self::Error>;

    /// The documents that hold `phrase`, each once.
    fn holding(&self, phrase: &Phrase) -> Result<Vec<u32>, Self::Error>;
}

/// How each document of a corpus answers the words of a query.
pub struct Matches<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) periods: &'a [Range<i64>],
    pub(crate) bm25: Vec<f32>,
    pub(crate) counts: Vec<Counts>,
    pub(crate) wanted: Counts,
    /// The documents that hold a term, in order.
    pub(crate) holders: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub terms: u8,
    pub phrases: u8,
    /// Pairs of terms that are as far apart as in the query.
    pub pairs: u8,
}

/// Sorts by document, then position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence(u64);

impl Occurrence {
    fn new(document: u32, position: u32, fit: Fit) -> Self {
        Self(u64::from(document) << 32 | u64::from(position << 1) | u64::from(fit == Fit::Form))
    }

    fn document(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn place(self) -> u64 {
        self.0 >> 1
    }

    fn weight(self) -> f32 {
        if self.0 & 1 == 1 { 1.0 } else { PREFIX_WEIGHT }
    }
}

impl<'a> Matches<'a> {
    pub fn find<P: Postings>(query: &'a Query, corpus: &'a Corpus, index: &P) -> Result<Self, P::Error> {
        let terms = query.terms.len() as u8;
        let mut matches = Matches {
            corpus,
            periods: &query.periods,
            bm25: vec![0.0; corpus.len()],
            counts: vec![Counts::default(); corpus.len()],
            wanted: Counts { terms, phrases: query.phrases.len() as u8, pairs: terms.saturating_sub(1) },
            holders: Vec::new(),
        };
        let mut frequencies = vec![0.0; corpus.len()];
        let (mut earlier, mut earlier_place) = (Vec::new(), 0);
        for term in &query.terms {
            let found = occurrences(term, index, corpus.len())?;
            let is_first = matches.holders.is_empty();
            matches.score(&found, &mut frequencies, is_first);
            matches.count_pairs(&earlier, &found, term.place - earlier_place);
            (earlier, earlier_place) = (found, term.place);
        }
        matches.holders.sort();
        for phrase in &query.phrases {
            for document in index.holding(phrase)? {
                if let Some(counts) = matches.counts.get_mut(document as usize) {
                    counts.phrases += 1;
                }
            }
        }
        Ok(matches)
    }

    /// `frequencies` is scratch space, all zeros before and after. The first scores are worked out in place, since
    /// memory that is never touched costs nothing.
    fn score(&mut self, found: &[Occurrence], frequencies: &mut Vec<f32>, is_first: bool) {
        let (corpus, usual) = (self.corpus, self.corpus.usual_length());
        let (mut touched, mut holders) = (Vec::new(), 0.0);
        for within in found.chunk_by(|a, b| a.document() == b.document()) {
            let document = within[0].document();
            let times: f32 = within.iter().map(|occurrence| occurrence.weight()).sum();
            holders += times.min(1.0);
            self.counts[document as usize].terms += 1;
            if self.counts[document as usize].terms == 1 {
                self.holders.push(document);
            }
            let size = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * corpus.lengths[document as usize] as f32 / usual;
            let mut lend = |to: Option<u32>, share: f32| {
                let Some(to) = to else { return };
                if frequencies[to as usize] == 0.0 {
                    touched.push(to);
                }
                frequencies[to as usize] += share * times / size;
            };
            lend(Some(document), 1.0);
            lend(corpus.after(document), LENT_TO_NEXT);
            lend(corpus.before(document), LENT_TO_PREVIOUS);
        }
        let rarity = (1.0 + (corpus.len() as f32 - holders + 0.5) / (holders + 0.5)).ln();
        for document in touched.into_iter().map(|document| document as usize) {
            let frequency = std::mem::take(&mut frequencies[document]);
            let scores = if is_first { &mut *frequencies } else { &mut self.bm25 };
            scores[document] += rarity * frequency / (frequency + SATURATION);
        }
        if is_first {
            std::mem::swap(&mut self.bm25, frequencies);
        }
    }

    fn count_pairs(&mut self, first: &[Occurrence], second: &[Occurrence], distance: u32) {
        let mut first = first.iter().map(|occurrence| occurrence.place() + u64::from(distance)).peekable();
        let mut counted = None;
        for occurrence in second {
            while first.next_if(|&place| place < occurrence.place()).is_some() {}
            if first.peek() == Some(&occurrence.place()) && counted != Some(occurrence.document()) {
                counted = Some(occurrence.document());
                self.counts[occurrence.document() as usize].pairs += 1;
            }
        }
    }

    /// About 1 for a document whose BM25 score is `best`.
    pub(crate) fn keyword_score(&self, document: u32, best: f32) -> f32 {
        let order = f32::from(self.counts[document as usize].pairs) / f32::from(self.wanted.pairs.max(1));
        self.bm25[document as usize] / best + ORDER_WEIGHT * order
    }
}

fn occurrences<P: Postings>(term: &Term, index: &P, documents: usize) -> Result<Vec<Occurrence>, P::Error> {
    let mut found = Vec::new();
    let (mut last, mut fit) = (Vec::new(), None);
    for opening in term.openings() {
        index.scan(&opening, term.is_letter(), |word, document, position| {
            if word != last {
                word.clone_into(&mut last);
                fit = term.fit(&String::from_utf8_lossy(word));
            }
            if let Some(fit) = fit.filter(|_| (document as usize) < documents) {
                found.push(Occurrence::new(document, position, fit));
            }
        })?;
    }
    // Each word's occurrences come in order, and this sort merges such runs.
    found.sort();
    Ok(found)
}
