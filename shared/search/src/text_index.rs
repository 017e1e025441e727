//! An index in memory, for collections that are read afresh: a wiki, a folder of notes.

use std::collections::HashMap;
use std::convert::Infallible;

use crate::{Corpus, Document, Hit, Matches, Phrase, Postings, Query, each_word};

pub struct TextIndex {
    /// Each word in order, with the documents and positions at which it occurs.
    words: Vec<(String, Vec<(u32, u32)>)>,
    corpus: Corpus,
}

impl TextIndex {
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> TextIndex {
        Self::keeping(texts, |_| true)
    }

    /// What [`TextIndex::search`] gives, for texts that are searched only once: it indexes just the words that matter.
    pub fn search_once(texts: impl IntoIterator<Item = impl AsRef<str>>, query: &Query) -> Vec<Hit> {
        let phrases = query.phrases.iter().flat_map(|phrase| phrase.words.clone());
        let mut by_first_byte = vec![Vec::new(); 256];
        for opening in query.terms.iter().flat_map(|term| term.openings()).chain(phrases) {
            by_first_byte[usize::from(opening.as_bytes()[0])].push(opening);
        }
        let matters =
            |word: &str| by_first_byte[usize::from(word.as_bytes()[0])].iter().any(|start| word.starts_with(start));
        Self::keeping(texts, matters).search(query)
    }

    fn keeping(texts: impl IntoIterator<Item = impl AsRef<str>>, matters: impl Fn(&str) -> bool) -> TextIndex {
        let mut words: HashMap<String, Vec<(u32, u32)>> = HashMap::new();
        let mut corpus = Corpus::default();
        for (document, text) in (0..).zip(texts) {
            let mut position = 0;
            each_word(text.as_ref(), |word, _| {
                if matters(word) {
                    match words.get_mut(word) {
                        Some(places) => places.push((document, position)),
                        None => drop(words.insert(word.to_owned(), vec![(document, position)])),
                    }
                }
                position += 1;
            });
            corpus.add(document, Document { conversation: document, length: position, ..Document::default() });
        }
        let mut words = Vec::from_iter(words);
        words.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        TextIndex { words, corpus }
    }

    /// Every document that holds a term and all the phrases, best first. Those with every term come before the rest.
    pub fn search(&self, query: &Query) -> Vec<Hit> {
        self.matches(query).all()
    }

    /// For a search that also weighs meaning.
    pub fn matches<'a>(&'a self, query: &'a Query) -> Matches<'a> {
        let Ok(matches) = Matches::find(query, &self.corpus, self);
        matches
    }

    fn starting_with<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a (String, Vec<(u32, u32)>)> {
        let first = self.words.partition_point(|(word, _)| word.as_str() < prefix);
        self.words[first..].iter().take_while(move |(word, _)| word.starts_with(prefix))
    }
}

impl Postings for TextIndex {
    type Error = Infallible;

    fn scan(&self, prefix: &str, whole: bool, mut visit: impl FnMut(&[u8], u32, u32)) -> Result<(), Infallible> {
        for (word, places) in self.starting_with(prefix).take_while(|(word, _)| !whole || word == prefix) {
            places.iter().for_each(|&(document, position)| visit(word.as_bytes(), document, position));
        }
        Ok(())
    }

    fn holding(&self, phrase: &Phrase) -> Result<Vec<u32>, Infallible> {
        let mut ends: Vec<(u32, u32)> = Vec::new();
        for (index, wanted) in phrase.words.iter().enumerate() {
            let open = phrase.open_ended && index + 1 == phrase.words.len();
            let places = self.starting_with(wanted).filter(|(word, _)| open || word == wanted).flat_map(|(_, at)| at);
            let follows = |&(document, at): &(u32, u32)| ends.binary_search(&(document, at.wrapping_sub(1))).is_ok();
            ends = places.copied().filter(|place| index == 0 || follows(place)).collect();
            ends.sort_unstable();
        }
        let mut documents: Vec<u32> = ends.into_iter().map(|(document, _)| document).collect();
        documents.dedup();
        Ok(documents)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(texts: &[&str], query: &str) -> Vec<usize> {
        let hits = TextIndex::new(texts).search(&Query::parse(query));
        assert_eq!(TextIndex::search_once(texts, &Query::parse(query)), hits);
        hits.iter().map(|hit| hit.document).collect()
    }

    #[test]
    fn a_term_finds_its_forms_and_the_words_it_starts() {
        let texts = ["the deployment", "she was hoping", "happy days", "we bought it", "lunch"];
        for (query, document) in [("deplo", 0), ("deploying", 0), ("hoped", 1), ("happiness", 2), ("buying", 3)] {
            assert_eq!(found(&texts, query), [document], "{query}");
        }
    }

    #[test]
    fn every_term_outranks_a_better_score_and_an_absent_word_empties_nothing() {
        let long = format!("daemon {} restart", "filler ".repeat(300));
        let texts = ["daemon daemon daemon", &long, "restart", "restart", "restart"];
        assert_eq!(found(&texts, "daemon restart")[..2], [1, 0]);
        assert_eq!(found(&texts, "daemon restart yesterday").len(), 5);
    }

    #[test]
    fn words_in_the_order_asked_come_first() {
        assert_eq!(found(&["ENG-17 took 4821 ms", "closed the old ticket ENG-4821 today"], "ENG-4821"), [1, 0]);
    }

    #[test]
    fn a_phrase_is_required_in_any_script() {
        let texts = ["context compaction", "compaction of context", "我们修复了数据库连接问题", "数据和据库"];
        assert_eq!(found(&texts, "\"context compaction\" recovery"), [0]);
        assert_eq!(found(&texts, "\"数据库\""), [2]);
        assert_eq!(found(&texts, "连接"), [2]);
        assert_eq!(found(&texts, "题"), [2]);
    }
}
