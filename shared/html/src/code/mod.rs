//! Highlighting. One scanner reads every language from a short description, in a single pass and with nothing to
//! compile first: a page has 50 ms, and a grammar of regular expressions takes longer than that to load.

mod languages;
mod scanner;

use self::languages::Language;
use self::scanner::{Token, scan};
use crate::escape::{Escaped, put};

/// The HTML of each line of a file, with no element around it. The language is known by the file's name.
pub fn highlight_lines(code: &str, path: &str) -> Vec<String> {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
    let language = std::iter::once(name.as_str()).chain(name.rsplit('.')).find(|part| Language::named(part).is_some());
    let mut html = String::with_capacity(code.len() * 2);
    let code = backchannel_text::plain(code.trim_start_matches('\u{feff}'));
    highlight(&mut html, &code, language.unwrap_or_default());
    html.lines().map(str::to_owned).collect()
}

/// No element crosses the end of a line.
pub(crate) fn highlight(out: &mut String, code: &str, language: &str) {
    let mut done = 0;
    if let Some(language) = Language::named(language) {
        scan(code, language, |range, token| {
            put!(out, "{}", Escaped(&code[done..range.start]));
            done = range.end;
            for line in code[range].split_inclusive('\n') {
                let text = line.trim_end_matches('\n');
                put!(out, r#"<span class="{}">{}</span>{}"#, class(token), Escaped(text), &line[text.len()..]);
            }
        });
    }
    put!(out, "{}", Escaped(&code[done..]));
}

fn class(token: Token) -> &'static str {
    match token {
        Token::Comment => "hl-c",
        Token::Text => "hl-s",
        Token::Constant => "hl-n",
        Token::Keyword => "hl-k",
        Token::Type => "hl-t",
        Token::Name => "hl-f",
        Token::Added => "hl-a",
        Token::Removed => "hl-r",
    }
}
