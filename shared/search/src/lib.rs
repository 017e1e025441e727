//! The query grammar and the ranking. Nothing here does I/O.
//!
//! [`each_word`] cuts text in any script into the words that an index holds. They are folded but not stemmed, since
//! prefixes and phrases need whole words; a [`Query`] reaches the other forms of a word when it is asked instead.
//!
//! An index is anything that has [`Postings`]. [`TextIndex`] is the one in memory:
//!
//! ```text
//! let index = TextIndex::new(["the daemon needs a clean restart", "lunch"]);
//! let hits = index.search(&Query::parse("restarting daemons"));   // [Hit { document: 0, .. }]
//! ```

mod english;
mod keywords;
mod query;
mod text_index;
mod words;

pub use keywords::Postings;
pub use query::{Phrase, Query};
pub use text_index::{Hit, TextIndex};
pub use words::each_word;
