//! The query grammar: bare terms and quoted phrases. Every string is a query.

use std::ops::Range;

use crate::words::{is_unspaced, words};
use crate::{english, periods};

/// Terms and phrases past this many are left out of the keyword ranking.
pub(crate) const MOST_TERMS: usize = 64;

/// What was asked for.
#[derive(Debug, Clone)]
pub struct Query {
    pub(crate) terms: Vec<Term>,
    pub(crate) phrases: Vec<Phrase>,
    pub(crate) periods: Vec<Range<i64>>,
}

/// Words that a result must hold side by side and in order.
#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    pub words: Vec<String>,
    /// The last word only has to start one, because the phrase ends inside a run of an unspaced script.
    pub open_ended: bool,
}

/// One word of the query, which finds its other forms and the words that it starts.
#[derive(Debug, Clone)]
pub(crate) struct Term {
    word: String,
    stems: Vec<String>,
    /// Its place among all the words of the query.
    pub place: u32,
}

/// How a word of a document answers a term.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    Form,
    Prefix,
}

impl Term {
    pub fn fit(&self, word: &str) -> Option<Fit> {
        let extends = word.starts_with(&self.word);
        if word == self.word || (extends && is_unspaced(word)) {
            Some(Fit::Form)
        } else if self.word.chars().nth(1).is_none() {
            None
        } else if self.stems.contains(&english::stem(word)) {
            Some(Fit::Form)
        } else {
            extends.then_some(Fit::Prefix)
        }
    }

    /// One letter or digit, as in `C++` or `utf-8`, finds only itself.
    pub fn is_letter(&self) -> bool {
        self.word.chars().nth(1).is_none() && !is_unspaced(&self.word)
    }

    /// Prefixes that between them cover each word that fits, once.
    pub fn openings(&self) -> Vec<String> {
        let mut all: Vec<String> = self.stems.iter().flat_map(|stem| english::openings(stem)).collect();
        all.push(self.word.clone());
        all.sort();
        all.dedup_by(|later, earlier| later.starts_with(earlier.as_str()));
        all
    }
}

impl Query {
    pub fn parse(text: &str) -> Query {
        let mut found = Found::default();
        let mut phrases = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (bare, quoted, after) = next_quote(rest);
            bare.split_whitespace().for_each(|run| found.add(run, false));
            quoted.split_whitespace().for_each(|run| found.add(run, true));
            let words = words(quoted);
            if let Some(last) = words.last().filter(|_| phrases.len() < MOST_TERMS) {
                phrases.push(Phrase { open_ended: is_unspaced(last), words });
            }
            rest = after;
        }
        // A query of nothing but stopwords means them.
        let chosen = if found.telling.is_empty() { found.stopwords } else { found.telling };
        let mut terms: Vec<Term> = Vec::new();
        for (word, place) in chosen {
            if terms.len() < MOST_TERMS && !terms.iter().any(|term| term.word == word) {
                terms.push(Term { stems: english::stems(&word), word, place });
            }
        }
        Query { terms, phrases, periods: Vec::new() }
    }

    /// Also favours what was written at the times that `text` names. `now` is in Unix milliseconds.
    pub fn parse_at(text: &str, now: i64) -> Query {
        Query { periods: periods::named(&words(text), now), ..Query::parse(text) }
    }

    /// Whether there is no word to look for.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }
}

/// The text before the first phrase, the phrase, and the text after it. A phrase that is never closed runs to the end.
fn next_quote(text: &str) -> (&str, &str, &str) {
    let closer = |opener| [('"', '"'), ('“', '”'), ('‘', '’')].into_iter().find(|pair| pair.0 == opener);
    let Some((at, (opener, closer))) = text.char_indices().find_map(|(at, c)| Some((at, closer(c)?))) else {
        return (text, "", "");
    };
    let inside = &text[at + opener.len_utf8()..];
    let (quoted, after) = inside.split_once(closer).unwrap_or((inside, ""));
    (&text[..at], quoted, after)
}

#[derive(Default)]
struct Found {
    telling: Vec<(String, u32)>,
    stopwords: Vec<(String, u32)>,
    place: u32,
}

impl Found {
    fn add(&mut self, run: &str, quoted: bool) {
        let words = words(run);
        let lone_character = !quoted && run.chars().nth(1).is_none();
        let contracted = run.contains(['\'', '’']);
        let negation = contracted && words.len() == 2 && words[1] == "t";
        for (index, word) in words.iter().enumerate() {
            self.place += 1;
            let noise = match is_unspaced(word) {
                // The last character of a run is already in the pair before it.
                true => word.chars().count() == 1 && index > 0 && words[index - 1].ends_with(word.as_str()),
                false => lone_character,
            };
            let ending = contracted && index > 0 && matches!(word.as_str(), "s" | "t" | "d" | "m" | "ll" | "re" | "ve");
            if !noise {
                let stopword = negation || ending || english::is_stopword(word);
                (if stopword { &mut self.stopwords } else { &mut self.telling }).push((word.clone(), self.place));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> (String, Vec<String>) {
        let query = Query::parse(text);
        let terms: Vec<_> = query.terms.iter().map(|term| term.word.as_str()).collect();
        (terms.join(" "), query.phrases.iter().map(|phrase| phrase.words.join(" ")).collect())
    }

    #[test]
    fn each_quote_pair_makes_a_phrase_and_an_open_one_runs_to_the_end() {
        for text in ["fix \"x ray\"", "fix “x ray”", "fix ‘x ray’", "fix \"x ray"] {
            assert_eq!(parsed(text), ("fix x ray".into(), vec!["x ray".into()]), "{text}");
        }
    }

    #[test]
    fn apostrophes_quote_nothing() {
        assert_eq!(parsed("the agent's 'log' isn’t kept"), ("agent log kept".into(), vec![]));
    }

    #[test]
    fn single_characters_are_dropped_unless_they_are_part_of_something() {
        assert_eq!(parsed("x utf-8 C++ 猫 数据库").0, "utf 8 c 猫 数据 据库");
    }

    #[test]
    fn stopwords_count_only_when_there_is_nothing_else() {
        assert_eq!(parsed("why did it fail?").0, "fail");
        assert_eq!(parsed("don't").0, "don t");
    }
}
