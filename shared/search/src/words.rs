//! Cutting text into the words of an index.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs are hashes and encoded data, which their start identifies.
const LONGEST_WORD: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gap,
    Letter,
    /// A script that does not put spaces between its words.
    Unspaced,
}

fn class(c: char) -> Class {
    match c {
        _ if c.is_ascii_alphanumeric() => Class::Letter,
        // Variation selectors are marks, but belong to the emoji before them.
        '\0'..='\x7f' | '\u{fe00}'..='\u{fe0f}' => Class::Gap,
        _ if !c.is_alphanumeric() && !is_combining_mark(c) => Class::Gap,
        '\u{e00}'..='\u{eff}' // Thai, Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1100}'..='\u{11ff}' // Hangul letters
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{9fff}' // kana, Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ => Class::Letter,
    }
}

pub(crate) fn is_unspaced(word: &str) -> bool {
    word.chars().next().is_some_and(|c| class(c) == Class::Unspaced)
}

/// Calls `visit` with each word of `text`, in lower case and without accents, and the byte at which it starts.
///
/// Where a script has no spaces, each character starts a word that also holds the next one: `数据库` gives `数据`, `据库`
/// and `库`. Any run of characters can then be found, with no dictionary.
pub fn each_word(text: &str, mut visit: impl FnMut(&str, usize)) {
    let mut word = String::new();
    let (mut start, mut current) = (0, Class::Gap);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let next = class(c);
        if next == current {
            continue;
        }
        if current != Class::Gap {
            fold(&text[start..at], &mut word);
        }
        match current {
            Class::Letter if !word.is_empty() => visit(&word[..word.floor_char_boundary(LONGEST_WORD)], start),
            Class::Unspaced => {
                for (offset, _) in word.char_indices() {
                    let pair: usize = word[offset..].chars().take(2).map(char::len_utf8).sum();
                    visit(&word[offset..offset + pair], text.floor_char_boundary((start + offset).min(at)));
                }
            }
            _ => {}
        }
        (start, current) = (at, next);
    }
}

fn fold(run: &str, word: &mut String) {
    word.clear();
    if run.is_ascii() {
        word.push_str(run);
        word.make_ascii_lowercase();
        return;
    }
    let is_accent = |c: char| ('\u{300}'..='\u{36f}').contains(&c);
    // Going through upper case makes `ß` equal `ss`, and both sigmas one.
    let letters = run.nfkd().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    word.extend(letters.filter(|&c| !is_accent(c) && class(c) != Class::Gap).nfc());
}

pub(crate) fn words(text: &str) -> Vec<String> {
    let mut all = Vec::new();
    each_word(text, |word, _| all.push(word.to_owned()));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_width_do_not_matter() {
        assert_eq!(
            words("Café CAFE\u{301} ＣＡＦＥ Straße ΟΔΌΣ οδος"),
            ["cafe", "cafe", "cafe", "strasse", "οδοσ", "οδοσ"]
        );
    }

    #[test]
    fn punctuation_parts_words_and_marks_do_not() {
        assert_eq!(
            words("std::fs ENG-4821 snake_case हिन्दी ✔️"),
            ["std", "fs", "eng", "4821", "snake", "case", "हिन्दी"]
        );
    }

    #[test]
    fn unspaced_scripts_give_overlapping_pairs() {
        assert_eq!(words("用SQL数据库。"), ["用", "sql", "数据", "据库", "库"]);
    }
}
