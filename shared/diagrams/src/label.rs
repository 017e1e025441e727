//! Wrapping a label: at spaces first, then at the punctuation inside a long word, and through a word only if it is
//! wider than the page.

use unicode_segmentation::UnicodeSegmentation;

/// Words up to this wide, such as `created_at`, are kept whole while there is any other way to make room.
const WHOLE_WORD: i32 = 24;

/// How wide a label's lines may be.
#[derive(Clone, Copy, Debug)]
pub struct Wrap {
    columns: i32,
    whole_word: i32,
}

impl Wrap {
    /// Aim for `columns`, but let a word of ordinary length stick out.
    pub fn loose(columns: i32) -> Self {
        Self { columns, whole_word: columns.max(WHOLE_WORD) }
    }

    /// Use every break that there is to stay within `columns`.
    pub fn strict(columns: i32) -> Self {
        Self { columns, whole_word: columns }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

/// What comes before a piece.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    Line,
    Space,
    /// Between wide characters, whose scripts break anywhere.
    Free,
    Punctuation,
}

/// A stretch of text that is never broken.
struct Piece {
    joint: Joint,
    start: usize,
    end: usize,
    width: i32,
    word_width: i32,
}

/// Text that is safe for a terminal, with the places where it may break.
pub struct Label {
    text: String,
    pieces: Vec<Piece>,
}

pub fn columns(text: &str) -> i32 {
    (if text.is_ascii() { text.len() } else { backchannel_text::width(text) }) as i32
}

impl Label {
    /// No piece is wider than `widest_piece`: a longer run of letters is cut.
    pub fn new(source: &str, widest_piece: i32) -> Self {
        let mut label = Self { text: String::with_capacity(source.len()), pieces: Vec::new() };
        for line in backchannel_text::plain(source).lines() {
            let mut joint = Joint::Line;
            for word in line.split_whitespace().filter(|word| columns(word) > 0) {
                label.text.push(' ');
                if word.is_ascii() {
                    label.push_word(word, (0..word.len()).map(|at| &word[at..=at]), joint, widest_piece);
                } else {
                    label.push_word(word, word.graphemes(true), joint, widest_piece);
                }
                joint = Joint::Space;
            }
        }
        label
    }

    fn push_word<'a>(&mut self, word: &str, graphemes: impl Iterator<Item = &'a str>, first: Joint, widest: i32) {
        let word_width = columns(word);
        let mut previous: Option<(char, i32)> = None;
        for grapheme in graphemes {
            let (c, width) = (grapheme.chars().next().unwrap_or(' '), columns(grapheme));
            let so_far = self.pieces.last().map_or(0, |piece| piece.width);
            let joint = match previous {
                None => Some(first),
                Some(_) if so_far + width > widest => Some(Joint::Punctuation),
                Some(_) if !c.is_ascii_alphanumeric() && "、。，．：；！？）」』】ー,.:;!?)]".contains(c) => {
                    None
                }
                Some((before, wide)) if wide == 2 || width == 2 => {
                    (!"（「『【([".contains(before)).then_some(Joint::Free)
                }
                Some((before, _)) if before.is_ascii_punctuation() && c.is_alphanumeric() && so_far > 1 => {
                    (before != '\'').then_some(Joint::Punctuation)
                }
                Some(_) => None,
            };
            let start = self.text.len();
            self.text.push_str(grapheme);
            match (joint, self.pieces.last_mut()) {
                (Some(joint), _) => self.pieces.push(Piece { joint, start, end: self.text.len(), width, word_width }),
                (None, Some(piece)) => (piece.end, piece.width) = (self.text.len(), piece.width + width),
                (None, None) => {}
            }
            previous = Some((c, width));
        }
    }

    /// The size with no breaks but the author's.
    pub fn natural(&self) -> Size {
        self.measure(Wrap::strict(i32::MAX))
    }

    pub fn size(&self, wrap: Wrap) -> Size {
        self.balance(wrap).1
    }

    /// Each line with its width.
    pub fn lines(&self, wrap: Wrap) -> Vec<(&str, i32)> {
        let mut lines = Vec::new();
        self.fill(self.balance(wrap).0, |line, width| lines.push((line, width)));
        lines
    }

    /// The narrowest wrap that takes no more lines, so that no word is left alone under a long line.
    fn balance(&self, mut wrap: Wrap) -> (Wrap, Size) {
        let mut size = self.measure(wrap);
        if size.height as usize == self.pieces.iter().filter(|piece| piece.joint == Joint::Line).count() {
            return (wrap, size);
        }
        // If one word sticks out, the other lines may as well be that wide.
        wrap.columns = size.width;
        size = self.measure(wrap);
        loop {
            let narrower = Wrap { columns: size.width - 1, ..wrap };
            let next = self.measure(narrower);
            if next.height > size.height || next.width >= size.width {
                return (wrap, size);
            }
            (wrap, size) = (narrower, next);
        }
    }

    fn measure(&self, wrap: Wrap) -> Size {
        let mut size = Size::default();
        self.fill(wrap, |_, width| size = Size { width: size.width.max(width), height: size.height + 1 });
        size
    }

    fn fill<'a>(&'a self, wrap: Wrap, mut emit: impl FnMut(&'a str, i32)) {
        let sticks = |piece: &Piece| match piece.joint {
            Joint::Line | Joint::Space => false,
            Joint::Free => piece.word_width <= wrap.columns,
            Joint::Punctuation => piece.word_width <= wrap.whole_word,
        };
        let mut line: Option<(usize, usize, i32)> = None;
        for unit in self.pieces.chunk_by(|_, next| sticks(next)) {
            let (first, end) = (&unit[0], unit[unit.len() - 1].end);
            let width: i32 = unit.iter().map(|piece| piece.width).sum();
            let added = width + i32::from(first.joint == Joint::Space);
            line = Some(match line {
                Some((start, _, used)) if first.joint != Joint::Line && used + added <= wrap.columns => {
                    (start, end, used + added)
                }
                Some((start, stop, used)) => {
                    emit(&self.text[start..stop], used);
                    (first.start, end, width)
                }
                None => (first.start, end, width),
            });
        }
        if let Some((start, end, used)) = line {
            emit(&self.text[start..end], used);
        }
    }
}

/// `text` within `width` columns, after `first` on its first line and after `rest`, which is as wide, on the others.
pub fn hanging(first: &str, rest: &str, text: &str, width: i32) -> Vec<String> {
    let room = (width - columns(first)).max(2);
    let mut lines = Vec::new();
    Label::new(text, room).fill(Wrap::strict(room), |line, _| {
        lines.push(format!("{}{line}", if lines.is_empty() { first } else { rest }));
    });
    lines
}

/// One line of a legend, or more if it wraps.
pub fn legend_entry(key: &str, text: &str, width: i32) -> Vec<String> {
    hanging(&format!("{key} "), &" ".repeat(columns(key) as usize + 1), text, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, wrap: Wrap) -> Vec<String> {
        Label::new(text, 30).lines(wrap).into_iter().map(|(line, _)| line.to_owned()).collect()
    }

    #[test]
    fn lines_come_out_even() {
        assert_eq!(wrapped("check the cache for a hit", Wrap::loose(22)), ["check the cache", "for a hit"]);
    }

    #[test]
    fn an_identifier_breaks_only_when_it_must_and_then_at_punctuation() {
        assert_eq!(wrapped("max_retry_count", Wrap::loose(10)), ["max_retry_count"]);
        assert_eq!(wrapped("max_retry_count", Wrap::strict(10)), ["max_retry_", "count"]);
    }

    #[test]
    fn japanese_breaks_anywhere_but_before_a_full_stop() {
        assert_eq!(wrapped("注文受付。出荷", Wrap::loose(8)), ["注文受", "付。出荷"]);
    }
}
