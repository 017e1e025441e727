//! Joining keywords, meaning and the shape of a conversation into one order.

use std::collections::HashMap;

use crate::Matches;

/// What a cosine of 1 adds, against 1 for the best keyword score.
const MEANING_WEIGHT: f32 = 2.0;
/// Below this cosine, meaning alone does not make a result.
const RELATED: f32 = 0.2;
/// From this cosine on, a result is worth offering unasked.
const CLOSE: f32 = 0.4;
/// The gain for being written in a period that the query names.
const IN_PERIOD: f32 = 2.0;

// The shares that a document takes of the scores around it. Two turns away is usually the same speaker.
const FROM_QUESTION: f32 = 0.2;
const FROM_TWO_BEFORE: f32 = 0.1;
const FROM_TWO_AFTER: f32 = 0.25;
const FROM_CONVERSATION: f32 = 0.4;

/// A question, or a few words, seldom hold the answer.
const QUESTION_WEIGHT: f32 = 0.9;
const SUBSTANCE_POWER: f32 = 0.08;
const SUBSTANTIAL_WORDS: u32 = 60;

/// How many documents keywords and meaning each put forward, and how many of the best bring their neighbours along.
const CANDIDATES: usize = 200;
const LEADERS: usize = 40;

/// A document that answers a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    /// Its place in the collection, from 0.
    pub document: usize,
    /// From 1 to 2 with every term, else from 0 to 1. It compares only with other scores of the same search.
    pub score: f32,
    /// Whether it holds every term.
    pub complete: bool,
    /// Whether it holds half of the terms or is close in meaning.
    pub strong: bool,
    /// Whether it is close in meaning.
    pub close: bool,
    /// Its passage that is closest in meaning, if that says more than the terms that it holds.
    pub passage: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub struct Likeness {
    pub cosine: f32,
    /// Which of the document's [`crate::passages`] has it.
    pub passage: usize,
}

/// The embeddings of a corpus, compared with that of one query.
pub trait Meaning {
    type Error;

    /// About the `count` closest documents among those admitted.
    fn nearest(&self, admits: impl Fn(u32) -> bool, count: usize) -> Vec<u32>;

    /// `None` for a document that is not embedded yet.
    fn likeness(&self, document: u32) -> Result<Option<Likeness>, Self::Error>;
}

/// A document's own score, before its neighbours have a say.
#[derive(Clone, Copy)]
struct Judged {
    score: f32,
    likeness: Option<Likeness>,
}

impl Matches<'_> {
    /// The best `limit` of the documents that `admits` lets in and that hold the query's phrases.
    pub fn rank<M: Meaning>(
        &self,
        admits: impl Fn(u32) -> bool,
        meaning: Option<&M>,
        limit: usize,
    ) -> Result<Vec<Hit>, M::Error> {
        let eligible = |document| self.has_phrases(document) && admits(document);
        let holders: Vec<u32> = self.documents().filter(|&found| eligible(found)).collect();
        let best = holders.iter().map(|&document| self.bm25[document as usize]).fold(1e-6, f32::max);
        let by_keyword = |document| self.keyword_score(document, best) * self.timeliness(document);
        let mut candidates = self.top(holders.into_iter().map(|found| (found, by_keyword(found))), CANDIDATES + limit);
        candidates.extend(meaning.into_iter().flat_map(|meaning| meaning.nearest(eligible, CANDIDATES + limit)));
        candidates.sort_unstable();
        candidates.dedup();

        let mut judged: HashMap<u32, Judged> = HashMap::new();
        let mut judge = |document: u32| -> Result<Judged, M::Error> {
            if let Some(known) = judged.get(&document) {
                return Ok(*known);
            }
            let keyword = self.keyword_score(document, best);
            let likeness = meaning.map_or(Ok(None), |meaning| meaning.likeness(document))?;
            // A document that is not embedded yet gets the cosine that usually goes with its keyword score.
            let guess = if meaning.is_some() { 0.15 + 0.3 * keyword.min(1.0) } else { 0.0 };
            let cosine = likeness.map_or(guess, |likeness| likeness.cosine.max(0.0));
            let score = (keyword + MEANING_WEIGHT * cosine) * self.timeliness(document);
            Ok(*judged.entry(document).or_insert(Judged { score, likeness }))
        };

        let corpus = self.corpus;
        let mut peaks: HashMap<u32, f32> = HashMap::new();
        let mut scored = Vec::with_capacity(candidates.len());
        for document in candidates {
            let score = judge(document)?.score;
            let peak = peaks.entry(corpus.conversations[document as usize]).or_default();
            *peak = peak.max(score);
            scored.push((document, score));
        }
        let two_before = |document| corpus.before(corpus.before(document)?);
        let two_after = |document| corpus.after(corpus.after(document)?);
        let around = |at| [two_before(at), corpus.before(at), Some(at), corpus.after(at), two_after(at)];
        let leaders = self.top(scored.into_iter(), LEADERS + limit);
        let mut finalists: Vec<u32> =
            leaders.into_iter().flat_map(around).flatten().filter(|&at| eligible(at)).collect();
        finalists.sort_unstable();
        finalists.dedup();

        let mut hits = Vec::new();
        for document in finalists {
            let own = judge(document)?;
            let cosine = own.likeness.map_or(0.0, |likeness| likeness.cosine);
            let question = corpus.before(document).filter(|&before| corpus.asks[before as usize]);
            if self.terms(document) == 0 && cosine < RELATED && question.is_none_or(|asked| !self.has_half(asked)) {
                continue;
            }
            let mut score = own.score + FROM_CONVERSATION * peaks[&corpus.conversations[document as usize]];
            let shares = [
                (question, FROM_QUESTION),
                (two_before(document), FROM_TWO_BEFORE),
                (two_after(document), FROM_TWO_AFTER),
            ];
            for (neighbour, share) in shares {
                score += share * neighbour.map(&mut judge).transpose()?.map_or(0.0, |judged| judged.score);
            }
            score *= self.substance(document);
            let complete = self.is_complete(document);
            hits.push(Hit {
                document: document as usize,
                score: f32::from(u8::from(complete)) + score / (score + 2.0),
                complete,
                strong: self.has_half(document) || cosine >= CLOSE,
                close: cosine >= CLOSE,
                passage: own.likeness.filter(|_| !self.has_half(document)).map(|likeness| likeness.passage),
            });
        }
        // Of equals, the later is more likely to be still true.
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.document.cmp(&a.document)));
        hits.truncate(limit);
        Ok(hits)
    }

    /// The admitted documents that a search would be sorry to miss, given that it found `hits` in other places: the
    /// strong ones, and those with as many terms as any hit. Meaning adds only the closest few.
    pub fn rivals<M: Meaning>(
        &self,
        admits: impl Fn(u32) -> bool,
        meaning: Option<&M>,
        hits: &[Hit],
    ) -> Result<Vec<u32>, M::Error> {
        let eligible = |document| self.has_phrases(document) && admits(document);
        let most = hits.iter().map(|hit| self.terms(hit.document as u32)).fold(1, u8::max);
        let by_keyword = |document| self.has_half(document) || self.terms(document) >= most;
        let mut rivals: Vec<u32> = self.documents().filter(|&found| by_keyword(found) && eligible(found)).collect();
        if let Some(meaning) = meaning {
            for document in meaning.nearest(|found| !by_keyword(found) && eligible(found), LEADERS) {
                if meaning.likeness(document)?.is_some_and(|likeness| likeness.cosine >= CLOSE) {
                    rivals.push(document);
                }
            }
        }
        Ok(rivals)
    }

    /// Every document that holds a term and the phrases, by keywords alone.
    pub(crate) fn all(&self) -> Vec<Hit> {
        let best = self.bm25.iter().copied().fold(1e-6, f32::max);
        let hit = |document: u32| {
            let (score, complete) = (self.keyword_score(document, best), self.is_complete(document));
            let score = f32::from(u8::from(complete)) + score / (score + 1.0);
            let strong = self.has_half(document);
            Hit { document: document as usize, score, complete, strong, close: false, passage: None }
        };
        let holders = self.documents().filter(|&found| self.has_phrases(found));
        let mut hits: Vec<Hit> = holders.map(hit).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits
    }

    /// The best `count`, in no order. Those with every term are never displaced by the rest.
    fn top(&self, scored: impl Iterator<Item = (u32, f32)>, count: usize) -> Vec<u32> {
        // The bits of a float that is not negative sort as it does.
        let key = |(document, score): (u32, f32)| {
            u64::from(self.is_complete(document)) << 63 | u64::from(score.to_bits()) << 32 | u64::from(document)
        };
        let mut keys: Vec<u64> = scored.map(key).collect();
        if keys.len() > count {
            keys.select_nth_unstable_by(count, |a, b| b.cmp(a));
        }
        keys.into_iter().take(count).map(|key| key as u32).collect()
    }

    fn documents(&self) -> impl Iterator<Item = u32> {
        self.holders.iter().copied()
    }

    fn terms(&self, document: u32) -> u8 {
        self.counts[document as usize].terms
    }

    fn is_complete(&self, document: u32) -> bool {
        self.terms(document) == self.wanted.terms.max(1)
    }

    fn has_half(&self, document: u32) -> bool {
        self.terms(document) >= self.wanted.terms.div_ceil(2).max(1)
    }

    fn has_phrases(&self, document: u32) -> bool {
        self.counts[document as usize].phrases == self.wanted.phrases
    }

    fn timeliness(&self, document: u32) -> f32 {
        if self.periods.iter().any(|period| period.contains(&self.corpus.time(document))) { IN_PERIOD } else { 1.0 }
    }

    fn substance(&self, document: u32) -> f32 {
        let words = self.corpus.lengths[document as usize].clamp(1, SUBSTANTIAL_WORDS);
        let size = (words as f32 / SUBSTANTIAL_WORDS as f32).powf(SUBSTANCE_POWER);
        if self.corpus.asks[document as usize] { size * QUESTION_WEIGHT } else { size }
    }
}
