//! HTML that a writer put in their markdown, read only far enough to know which tag was meant.

/// The tags that render. None is a `div`, so that no closing tag can end one of the page's own.
const INLINE: &str = "a b br code del em i img ins kbd mark s span strong sub sup";
const BLOCKS: &str =
    "blockquote dd details dl dt h1 h2 h3 h4 h5 h6 hr li ol p pre summary table tbody td th thead tr ul";

pub(crate) fn is_block(element: &str) -> bool {
    !INLINE.split(' ').any(|inline| inline == element)
}

pub(crate) enum Piece<'a> {
    Text(&'a str),
    Tag(RawTag<'a>),
}

pub(crate) struct RawTag<'a> {
    pub element: &'static str,
    pub closes: bool,
    pub source: &'a str,
}

/// Comments are left out, and a tag that is not known is text: `Vec<String>` is far commoner than markup.
pub(crate) fn pieces(mut html: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        while let Some(comment) = html.strip_prefix("<!--") {
            html = comment.split_once("-->").map_or("", |(_, rest)| rest);
        }
        let first = html.chars().next()?.len_utf8();
        let (piece, length) = match RawTag::at(html) {
            Some(tag) => {
                let length = tag.source.len();
                (Piece::Tag(tag), length)
            }
            None => {
                let length = html[first..].find('<').map_or(html.len(), |at| first + at);
                (Piece::Text(&html[..length]), length)
            }
        };
        html = &html[length..];
        Some(piece)
    })
}

impl<'a> RawTag<'a> {
    fn at(html: &'a str) -> Option<Self> {
        let rest = html.strip_prefix('<')?;
        let end = rest.find(['<', '>']).filter(|&end| rest[end..].starts_with('>'))?;
        let name = rest[..end].trim_start_matches('/').split([' ', '\n', '\t', '/']).next()?;
        let mut known = INLINE.split(' ').chain(BLOCKS.split(' '));
        let element = match name {
            "div" | "center" => "figure",
            "u" => "ins",
            // `Box<B>` is a type, and `<BR>` a tag.
            _ if name.len() == 1 => known.find(|known| *known == name)?,
            _ => known.find(|known| *known == name || name == known.to_ascii_uppercase())?,
        };
        Some(Self { element, closes: rest.starts_with('/'), source: &html[..end + 2] })
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let sought = format!("{name}=");
        let mut places = self.source.match_indices(&sought).map(|(at, _)| at);
        let value = &self.source[places.find(|&at| self.source[..at].ends_with(char::is_whitespace))? + sought.len()..];
        match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].split(quote).next(),
            _ => value.split([' ', '\n', '>']).next(),
        }
    }
}

/// The elements that this one may be a child of, if not just any. Elsewhere a browser would close others to make room.
pub(crate) fn parents(element: &str) -> Option<&'static [&'static str]> {
    match element {
        "li" => Some(&["ul", "ol"]),
        "dd" | "dt" => Some(&["dl"]),
        "summary" => Some(&["details"]),
        "thead" | "tbody" => Some(&["table"]),
        "tr" => Some(&["table", "thead", "tbody"]),
        "td" | "th" => Some(&["tr"]),
        _ => None,
    }
}
