//! Where links lead.

use std::ops::{Range, RangeInclusive};

use backchannel_markdown::{Reference, anchor_of};
use percent_encoding::percent_decode_str;

use crate::escape::{Escaped, put};

/// The addresses of one surface. Each method gives an `href` or a `src`, or `None` to leave the words as text.
pub trait Links {
    /// A citation. This is asked of every hyphenated word, so it must check that the narrative exists.
    fn narrative(&self, _nid: &str, _seq: Option<i64>) -> Option<String> {
        None
    }

    /// `@handle`.
    fn mention(&self, _handle: &str) -> Option<String> {
        None
    }

    /// `/name`, in prose or as the target of a link.
    fn protocol(&self, _name: &str) -> Option<String> {
        None
    }

    fn file(&self, _target: &Relative) -> Option<String> {
        None
    }

    /// Only ever asked about a relative path. An image that is not shown becomes a link, or its description.
    fn image(&self, _path: &str) -> Option<String> {
        None
    }
}

/// Leaves all as text but addresses on the web.
pub struct NoLinks;

impl Links for NoLinks {}

/// A link with no scheme and no leading `/`.
#[derive(Debug, PartialEq, Eq)]
pub struct Relative {
    /// Percent-decoded. It may hold `..`.
    pub path: String,
    /// From `#L10`, `#L10-L20` or `?line=10-20`.
    pub lines: Option<RangeInclusive<usize>>,
    /// Any other fragment, in the form of a heading's anchor and with no prefix.
    pub anchor: Option<String>,
}

impl Relative {
    pub(crate) fn parse(target: &str) -> Option<Self> {
        let (rest, fragment) = target.split_once('#').unwrap_or((target, ""));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let path = decoded(path);
        if path.is_empty() || path.starts_with(['/', '\\']) || path.split('/').next()?.contains(':') {
            return None;
        }
        let asked = fragment.strip_prefix('L').or_else(|| query.split('&').find_map(|pair| pair.strip_prefix("line=")));
        let lines = asked.and_then(|asked| {
            let (first, last) = asked.split_once('-').unwrap_or((asked, asked));
            let (first, last): (usize, usize) = (first.parse().ok()?, last.trim_start_matches('L').parse().ok()?);
            Some(first.min(last)..=first.max(last))
        });
        let anchor = (lines.is_none() && !fragment.is_empty()).then(|| anchor_of(&decoded(fragment)));
        Some(Self { path, lines, anchor })
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A link that leads somewhere.
pub(crate) struct Link {
    href: String,
    class: &'static str,
}

const OUTSIDE: &str = "outside";

impl Link {
    /// The target of `[words](target)`.
    pub fn to(target: &str, id_prefix: &str, links: &dyn Links) -> Option<Self> {
        if let Some(fragment) = target.strip_prefix('#') {
            return Some(Self { href: format!("#{id_prefix}{}", anchor_of(&decoded(fragment))), class: "section" });
        }
        Self::outside(target)
            .or_else(|| Self::naming(target, links))
            .or_else(|| Some(Self { href: links.file(&Relative::parse(target)?)?, class: "file" }))
    }

    pub fn outside(url: &str) -> Option<Self> {
        let starts = |scheme: &str| url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
        ["https://", "http://", "mailto:"]
            .into_iter()
            .any(starts)
            .then(|| Self { href: url.to_owned(), class: OUTSIDE })
    }

    /// For text that is a narrative's id or a protocol's name, and nothing else.
    pub fn naming(text: &str, links: &dyn Links) -> Option<Self> {
        match backchannel_markdown::references(text, None).next()? {
            (range, found @ (Reference::Citation { .. } | Reference::Protocol(_))) if range.len() == text.len() => {
                Self::of(found, links)
            }
            _ => None,
        }
    }

    pub fn of(reference: Reference, links: &dyn Links) -> Option<Self> {
        match reference {
            Reference::Url(url) if url.starts_with("www.") => Self::outside(&format!("http://{url}")),
            Reference::Url(url) => Self::outside(url),
            Reference::Email(address) => Self::outside(&format!("mailto:{address}")),
            Reference::Mention(handle) => Some(Self { href: links.mention(handle)?, class: "mention" }),
            Reference::Citation { nid, seq } => Some(Self { href: links.narrative(nid, seq)?, class: "citation" }),
            Reference::Protocol(name) => Some(Self { href: links.protocol(name)?, class: "protocol" }),
        }
    }

    /// Writes `text` with these parts of it as links.
    pub fn weave(out: &mut String, text: &str, parts: impl Iterator<Item = (Range<usize>, Self)>) {
        let mut done = 0;
        for (range, link) in parts {
            let (lead, words) = (Escaped(&text[done..range.start]), Escaped(&text[range.clone()]));
            put!(out, "{lead}<a{}>{words}</a>", link.attributes());
            done = range.end;
        }
        put!(out, "{}", Escaped(&text[done..]));
    }

    /// For an `<a>`, each after a space.
    pub fn attributes(&self) -> String {
        let apart = if self.class == OUTSIDE { r#" target="_blank" rel="noopener noreferrer""# } else { "" };
        format!(r#" class="md-{}" href="{}"{apart}"#, self.class, Escaped(&self.href))
    }
}
