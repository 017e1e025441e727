//! What a code block is to become.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event};

use crate::document::Located;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Listing,
    Math,
    Diagram,
    /// Shown as a listing, whatever its language.
    Unclosed,
}

#[derive(Debug)]
pub struct Fence {
    pub treatment: Treatment,
    /// In lower case, and empty if none is named.
    pub language: String,
    pub code: String,
}

impl Fence {
    /// `following` are the events after the one that opens the block.
    pub fn read(source: &str, range: &Range<usize>, kind: &CodeBlockKind, following: &[Located]) -> Self {
        let mut code = String::new();
        let mut code_end = source[range.clone()].find('\n').map_or(range.end, |newline| range.start + newline);
        for (event, range) in following {
            let Event::Text(text) = event else { break };
            code.push_str(text);
            code_end = range.end;
        }
        let CodeBlockKind::Fenced(info) = kind else {
            return Self { treatment: Treatment::Listing, language: String::new(), code };
        };
        let language = info.split([' ', '\t', ',', '{', ':']).next().unwrap_or_default().to_ascii_lowercase();
        let treatment = match language.as_str() {
            _ if !source[code_end.min(range.end)..range.end].contains(['`', '~']) => Treatment::Unclosed,
            "math" => Treatment::Math,
            "mermaid" => Treatment::Diagram,
            _ => Treatment::Listing,
        };
        Self { treatment, language, code }
    }
}
