//! What the ranking knows of documents apart from their words: their size, their time and their neighbours.

const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, Default)]
pub struct Document {
    /// A small number shared by the documents of one conversation or page, which are added in order.
    pub conversation: u32,
    /// In words.
    pub length: u32,
    /// Unix milliseconds.
    pub time: i64,
    /// See [`Document::is_question`].
    pub asks: bool,
}

impl Document {
    pub fn is_question(text: &str) -> bool {
        text.trim_end().ends_with(['?', '？', '؟'])
    }
}

/// Documents, numbered from 0. Each trait has an array of its own, since a search walks only some of them.
#[derive(Debug, Default)]
pub struct Corpus {
    pub(crate) lengths: Vec<u32>,
    pub(crate) conversations: Vec<u32>,
    pub(crate) asks: Vec<bool>,
    times: Vec<i64>,
    /// The documents before and after each.
    links: Vec<[u32; 2]>,
    /// The last document of each conversation.
    ends: Vec<u32>,
    words: u64,
}

impl Corpus {
    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    /// Adds the document `number`, which must be the highest so far. Numbers passed over stay empty.
    pub fn add(&mut self, number: u32, document: Document) {
        let (index, conversation) = (number as usize, document.conversation as usize);
        self.ends.resize(self.ends.len().max(conversation + 1), NONE);
        let previous = std::mem::replace(&mut self.ends[conversation], number);
        put(&mut self.lengths, index, 0, document.length);
        put(&mut self.conversations, index, NONE, document.conversation);
        put(&mut self.asks, index, false, document.asks);
        put(&mut self.times, index, 0, document.time);
        put(&mut self.links, index, [NONE; 2], [previous, NONE]);
        if let Some(link) = self.links.get_mut(previous as usize) {
            link[1] = number;
        }
        self.words += u64::from(document.length);
    }

    pub fn time(&self, document: u32) -> i64 {
        self.times[document as usize]
    }

    pub(crate) fn usual_length(&self) -> f32 {
        (self.words as f32 / self.len().max(1) as f32).max(1.0)
    }

    pub(crate) fn before(&self, document: u32) -> Option<u32> {
        Some(self.links[document as usize][0]).filter(|&found| found != NONE)
    }

    pub(crate) fn after(&self, document: u32) -> Option<u32> {
        Some(self.links[document as usize][1]).filter(|&found| found != NONE)
    }
}

fn put<T: Clone>(column: &mut Vec<T>, index: usize, empty: T, value: T) {
    column.resize(index, empty);
    column.push(value);
}
