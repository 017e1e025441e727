//! Finds the tokens of code. It looks no further ahead than the token that it is in, so any input takes linear time.

use std::ops::Range;

use super::languages::{Language, Trait};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Comment,
    /// A string.
    Text,
    Constant,
    Keyword,
    Type,
    /// Of a function, a key or an attribute.
    Name,
    Added,
    Removed,
}

/// How many bytes were read, and what they are.
type Read = (usize, Option<Token>);

pub(super) fn scan(code: &str, language: &Language, mut found: impl FnMut(Range<usize>, Token)) {
    let mut scanner = Scanner { language, before: "", rest: code, opens_line: true, in_tag: false };
    let mut at = 0;
    while let Some(first) = code[at..].chars().next() {
        let mut length = first.len_utf8();
        if first.is_whitespace() && !language.has(Trait::Patch) {
            scanner.opens_line |= first == '\n';
        } else {
            (scanner.before, scanner.rest) = code.split_at(at);
            let (read, token) = scanner.read(first).unwrap_or_default();
            length = length.max(read);
            token.into_iter().for_each(|token| found(at..at + length, token));
            // The dash of a list item leaves room for a key.
            scanner.opens_line &= first == '-';
        }
        at += length;
    }
}

struct Scanner<'a> {
    language: &'a Language,
    before: &'a str,
    rest: &'a str,
    opens_line: bool,
    in_tag: bool,
}

impl Scanner<'_> {
    fn has(&self, sought: Trait) -> bool {
        self.language.has(sought)
    }

    fn read(&mut self, first: char) -> Option<Read> {
        if self.has(Trait::Patch) {
            return Some(self.patch_line(first));
        }
        if first.is_alphabetic() || first == '_' {
            return if self.has(Trait::Prose) && !self.in_tag { None } else { Some(self.word()) };
        }
        self.comment().or_else(|| self.marked(first)).or_else(|| {
            if self.has(Trait::Prose) && !self.in_tag {
                None
            } else if first.is_ascii_digit() {
                Some(self.number())
            } else {
                self.string(first)
            }
        })
    }

    fn line(&self) -> usize {
        self.rest.find('\n').unwrap_or(self.rest.len())
    }

    fn patch_line(&self, first: char) -> Read {
        let token = match first {
            _ if ["+++ ", "--- ", "diff ", "index "].iter().any(|head| self.rest.starts_with(head)) => {
                Some(Token::Comment)
            }
            '+' => Some(Token::Added),
            '-' => Some(Token::Removed),
            '@' => Some(Token::Name),
            _ => None,
        };
        (self.line(), token)
    }

    fn comment(&self) -> Option<Read> {
        let block = self.language.block_comment.and_then(|(open, close)| {
            let inside = self.rest.strip_prefix(open)?;
            Some(inside.find(close).map_or(self.rest.len(), |end| open.len() + end + close.len()))
        });
        let line = || {
            let mark = self.language.line_comments.iter().find(|mark| self.rest.starts_with(**mark))?;
            // `$#`, `a#b` and `https://` open nothing.
            let touches =
                self.before.ends_with(|c: char| if *mark == "#" { !c.is_whitespace() } else { c == ':' || c == '\\' });
            (!touches).then(|| self.line())
        };
        Some((block.or_else(line)?, Some(Token::Comment)))
    }

    /// What a mark of punctuation introduces.
    fn marked(&mut self, first: char) -> Option<Read> {
        let after = &self.rest[first.len_utf8()..];
        let named = |token| Some(self.name(after)).filter(|&length| length > 0).map(|length| (1 + length, Some(token)));
        match first {
            '<' if self.has(Trait::Tags) => {
                let slash = usize::from(after.starts_with(['/', '!', '?']));
                let length = self.name(&after[slash..]);
                self.in_tag = length > 0;
                self.in_tag.then_some((1 + slash + length, Some(Token::Keyword)))
            }
            '>' if self.in_tag => {
                self.in_tag = false;
                Some((1, Some(Token::Keyword)))
            }
            '\\' if self.has(Trait::Commands) => named(Token::Keyword),
            '$' if self.has(Trait::Sigils) => named(Token::Type),
            '@' if !self.has(Trait::Prose) && !self.before.ends_with(char::is_alphanumeric) => named(Token::Type),
            '#' if self.opens_line && self.has(Trait::Headings) => Some((self.line(), Some(Token::Keyword))),
            '#' if self.opens_line && after.starts_with(['[', '!']) => Some((self.line(), Some(Token::Comment))),
            '#' if self.has(Trait::Dashes) => named(Token::Constant),
            '#' if self.opens_line => named(Token::Keyword),
            '[' if self.opens_line && self.has(Trait::Sections) => Some((self.line(), Some(Token::Keyword))),
            _ => None,
        }
    }

    /// The length of the name that `text` starts with.
    fn name(&self, text: &str) -> usize {
        let dashes = self.has(Trait::Dashes);
        let belongs = |c: char| c.is_alphanumeric() || (c == '_' && !self.has(Trait::Commands)) || (dashes && c == '-');
        text.find(|c| !belongs(c)).unwrap_or(text.len())
    }

    fn number(&self) -> Read {
        let whole = self.name(self.rest);
        let fraction =
            self.rest[whole..].strip_prefix('.').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        (whole + fraction.map_or(0, |fraction| 1 + self.name(fraction)), Some(Token::Constant))
    }

    fn is_key(&self, length: usize) -> bool {
        let after = self.rest[length..].trim_start_matches(' ');
        (self.has(Trait::Sections) && after.starts_with('='))
            || (self.has(Trait::Keys)
                && after.starts_with(':')
                && (self.rest.starts_with('"') || after[1..].starts_with([' ', '\n'])))
    }

    fn word(&self) -> Read {
        let length = self.name(self.rest);
        let (word, after) = self.rest.split_at(length);
        if self.has(Trait::Lifetimes) && matches!(word, "r" | "br") {
            let hashes = after.len() - after.trim_start_matches('#').len();
            if let Some(inside) = after[hashes..].strip_prefix('"') {
                let end = inside.find(&format!("\"{}", &after[..hashes]));
                return (end.map_or(self.rest.len(), |end| length + end + 2 * (hashes + 1)), Some(Token::Text));
            }
        }
        let is_member = self.before.ends_with(['.', '/', '-']) && !self.before.ends_with("..");
        let token = if self.in_tag || self.is_key(length) {
            Some(Token::Name)
        } else if let Some(token) = self.language.reserved(word).filter(|_| !is_member) {
            Some(token)
        } else if self.has(Trait::Capitals) && word.starts_with(char::is_uppercase) {
            Some(if word.len() > 1 && !word.contains(char::is_lowercase) { Token::Constant } else { Token::Type })
        } else {
            let runs = self.opens_line && self.has(Trait::Shell) && !after.starts_with('=');
            (runs || after.starts_with('(') || after.starts_with("!(") || after.starts_with("!["))
                .then_some(Token::Name)
        };
        (length, token)
    }

    fn string(&self, quote: char) -> Option<Read> {
        // An apostrophe in `don't`, or a prime in `x'`, but not the quote after a prefix, as in `f'…'`.
        let in_word = self.before.trim_end_matches(['b', 'f', 'r', 'u', 'L']).ends_with(char::is_alphabetic);
        if !self.language.quotes.contains(quote) || (quote == '\'' && in_word) {
            return None;
        }
        if let Some(triple) = ["\"\"\"", "'''", "```"].into_iter().find(|triple| self.rest.starts_with(triple)) {
            return Some((self.rest[3..].find(triple).map_or(self.rest.len(), |end| end + 6), Some(Token::Text)));
        }
        let inside = &self.rest[1..];
        if quote == '\''
            && self.has(Trait::Lifetimes)
            && !inside.starts_with('\\')
            && inside.chars().nth(1) != Some('\'')
        {
            return Some((1 + self.name(inside), Some(Token::Type)));
        }
        let spans_lines = quote == '`' || (quote == '"' && self.has(Trait::LongStrings));
        let escapes = quote != '\'' || !self.has(Trait::Shell);
        let mut escaped = false;
        let end = inside.find(|c| {
            let ends = !escaped && (c == quote || (c == '\n' && !spans_lines));
            escaped = escapes && !escaped && c == '\\';
            ends
        });
        Some(match end {
            Some(end) if inside[end..].starts_with(quote) => {
                (end + 2, Some(if self.is_key(end + 2) { Token::Name } else { Token::Text }))
            }
            _ => (1 + end.unwrap_or(inside.len()), None),
        })
    }
}
