//! Ranking the sections of wikis.

use backchannel_schema::{Config, Error, Result, Stamp};
use backchannel_search::vectors::Probe;
use backchannel_search::{Hit, Likeness, Meaning, excerpt};
use serde::Serialize;

use super::page::{Chunk, Page};
use super::{Reach, Source};
use crate::search::{MOST_RESULTS, one_note, rounded};
use crate::{Asked, Memory};

/// How many sections come with the results of a search of narratives.
const OFFERED: usize = 3;
/// A chunk of up to this many bytes is shown whole. The packaged wiki is seldom what is wanted, so it gets less room.
const WHOLE: usize = 900;
const WHOLE_PACKAGED: usize = 300;
/// So few sections are embedded on the spot, so that an edit is found by its meaning at once.
const FEW: usize = 8;

#[derive(Debug, Serialize)]
pub struct SectionHit {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    #[serde(skip)]
    pub slug: String,
    pub anchor: String,
    pub citation: String,
    pub score: f64,
    pub content: String,
}

#[derive(Debug, Serialize)]
pub struct PageHits {
    pub source: String,
    pub slug: String,
    pub score: f64,
    pub hits: Vec<SectionHit>,
}

#[derive(Debug, Serialize)]
pub struct WikiFound {
    /// The page with the best section first.
    pub results: Vec<PageHits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Memory {
    /// `limit` counts sections.
    pub fn search_wiki(
        &self,
        reach: Reach,
        query: &str,
        limit: usize,
        config: &Config,
        now: Stamp,
    ) -> Result<WikiFound> {
        let sources = self.reached(reach)?;
        let asked = self.ask(query, config, now.0)?;
        let (hits, unembedded) = self.rank_sections(&asked, &sources, limit.min(MOST_RESULTS), false)?;
        let mut results: Vec<PageHits> = Vec::new();
        for mut hit in hits {
            let source = std::mem::take(&mut hit.source);
            match results.iter_mut().find(|page| page.source == source && page.slug == hit.slug) {
                Some(page) => page.hits.push(hit),
                None => results.push(PageHits { source, slug: hit.slug.clone(), score: hit.score, hits: vec![hit] }),
            }
        }
        let waiting =
            (unembedded > 0).then(|| format!("Sections not embedded yet, so found by keyword only: {unembedded}."));
        let ignored: usize = sources.iter().map(|source| source.wiki.ignored.len()).sum();
        let ignored = (ignored > 0).then(|| format!("Files left out, which list_wiki names: {ignored}."));
        Ok(WikiFound { results, note: one_note([self.follow_up(&asked, &sources, unembedded > 0), waiting, ignored]) })
    }

    /// The sections that are worth offering unasked, and whether any section lacks its vectors.
    pub(crate) fn best_sections(&self, asked: &Asked, sources: &[Source]) -> Result<(Vec<SectionHit>, bool)> {
        self.rank_sections(asked, sources, OFFERED, true).map(|(hits, unembedded)| (hits, unembedded > 0))
    }

    fn rank_sections(
        &self,
        asked: &Asked,
        sources: &[Source],
        limit: usize,
        strong_only: bool,
    ) -> Result<(Vec<SectionHit>, usize)> {
        let (mut found, mut unembedded) = (Vec::new(), 0);
        for source in sources {
            let chunks: Vec<(&Page, &Chunk)> = source.wiki.chunks().collect();
            let meaning = self.compare(asked, source)?;
            unembedded += meaning.iter().flat_map(|all| &all.0).filter(|likeness| likeness.is_none()).count();
            let hits = source.wiki.words().matches(&asked.query).rank(|_| true, meaning.as_ref(), 3 * limit)?;
            for mut hit in hits {
                // The conventions share some words with nearly any query about agents' work.
                hit.strong &= !source.wiki.is_packaged() || hit.complete || hit.close;
                found.push((source, chunks[hit.document], hit));
            }
        }
        let is_noise = |(source, _, hit): &(&Source, _, Hit)| !hit.strong && (strong_only || source.wiki.is_packaged());
        if strong_only || !found.iter().all(is_noise) {
            found.retain(|hit| !is_noise(hit));
        }
        // Of sections that answer about as well, the person's own come first.
        let rank = |(source, _, hit): &(&Source, _, Hit)| (hit.complete, hit.strong, !source.wiki.is_packaged());
        found.sort_by(|a, b| rank(b).cmp(&rank(a)).then(b.2.score.total_cmp(&a.2.score)));
        let mut hits: Vec<SectionHit> = Vec::new();
        for (source, (page, chunk), hit) in found {
            let anchor = &page.sections[chunk.section].anchor;
            let citation = page.citation(anchor);
            if hits.len() == limit || hits.iter().any(|hit| hit.citation == citation && hit.source == source.source) {
                continue;
            }
            let room = if source.wiki.is_packaged() { WHOLE_PACKAGED } else { WHOLE };
            let content = match &chunk.indexed {
                text if text.len() <= room => text.clone(),
                text => excerpt(text, &asked.query, hit.passage, room * 2 / 3),
            };
            // Each wiki's scores are on a scale of their own, so a score is held to the order.
            let score = hits.last().map_or(f64::MAX, |before| before.score).min(rounded(hit.score));
            let (source, slug, anchor) = (source.source.clone(), page.slug.clone(), anchor.clone());
            hits.push(SectionHit { source, slug, anchor, citation, score, content });
        }
        Ok((hits, unembedded))
    }

    fn compare(&self, asked: &Asked, source: &Source) -> Result<Option<Likenesses>> {
        let Ok((embedder, probe)) = &asked.meaning else { return Ok(None) };
        let wiki = &source.wiki;
        let measure = |probe: &Probe| {
            let vectors = self.index.section_vectors(wiki)?;
            let likeness = |(_, chunk): (_, &Chunk)| {
                vectors
                    .get(&chunk.digest)
                    .map(|bytes| probe.likeness(bytes).unwrap_or(Likeness { cosine: 0.0, passage: 0 }))
            };
            Result::<_>::Ok(wiki.chunks().map(likeness).collect::<Vec<_>>())
        };
        let mut all = measure(probe)?;
        if (1..=FEW).contains(&all.iter().filter(|likeness| likeness.is_none()).count()) {
            self.index.embed_sections(embedder, wiki, &mut self.index.unembedded_sections(wiki)?)?;
            all = measure(probe)?;
        }
        Ok(Some(Likenesses(all)))
    }
}

/// How close each chunk of a wiki is. There are few enough to compare them all.
struct Likenesses(Vec<Option<Likeness>>);

impl Meaning for Likenesses {
    type Error = Error;

    fn nearest(&self, admits: impl Fn(u32) -> bool, count: usize) -> Vec<u32> {
        let cosine = |(chunk, likeness): (u32, &Option<Likeness>)| Some((chunk, (*likeness)?.cosine));
        let mut all: Vec<_> = (0..).zip(&self.0).filter(|(chunk, _)| admits(*chunk)).filter_map(cosine).collect();
        all.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        all.into_iter().take(count).map(|(chunk, _)| chunk).collect()
    }

    fn likeness(&self, document: u32) -> Result<Option<Likeness>> {
        Ok(self.0[document as usize])
    }
}
