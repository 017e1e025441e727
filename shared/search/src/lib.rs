//! The query grammar and the ranking. Nothing here does I/O.
//!
//! [`each_word`] cuts text in any script into the words that an index holds. They are folded but not stemmed, since
//! prefixes and phrases need whole words; a [`Query`] reaches the other forms of a word when it is asked instead.
//!
//! For a few thousand texts and keywords alone, [`TextIndex`] is all that is needed:
//!
//! ```text
//! let index = TextIndex::new(["the daemon needs a clean restart", "lunch"]);
//! let hits = index.search(&Query::parse("restarting daemons"));   // [Hit { document: 0, .. }]
//! ```
//!
//! A whole search has three inputs, so that the caller decides where each is stored. A [`Corpus`] says how the
//! documents follow one another, [`Postings`] say where each word occurs, and [`Meaning`] compares embeddings, for which
//! [`passages`] and [`vectors`] give the pieces. [`Matches::find`] scores the keywords once, and [`Matches::rank`] ranks
//! any part of the corpus. [`excerpt`] then picks what to show.

mod corpus;
mod english;
mod excerpts;
mod keywords;
mod passages;
mod periods;
mod query;
mod ranking;
mod text_index;
pub mod vectors;
mod words;

pub use corpus::{Corpus, Document};
pub use english::{is_stopword, stem};
pub use excerpts::excerpt;
pub use keywords::{Matches, Postings};
pub use passages::passages;
pub use query::{Phrase, Query};
pub use ranking::{Hit, Likeness, Meaning};
pub use text_index::TextIndex;
pub use words::each_word;
