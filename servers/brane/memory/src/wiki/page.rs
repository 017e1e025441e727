//! One markdown page, cut into sections that can be cited.

use std::ops::Range;

use backchannel_markdown::Anchors;
use backchannel_schema::digest;
use backchannel_text::{clip, one_line, plain};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// In bytes. A longer section is cut at blank lines, and a paragraph of twice that wherever it must be.
const CHUNK: usize = 1800;
const LONGEST_HEADING: usize = 400;

#[derive(Debug)]
pub struct Page {
    /// Its path under `wiki/`.
    pub slug: String,
    pub title: String,
    pub description: String,
    pub front_matter: Vec<(String, String)>,
    /// In Unix milliseconds. A packaged page has none.
    pub modified: Option<i64>,
    /// All after the front matter.
    pub body: String,
    pub sections: Vec<Section>,
    pub(crate) chunks: Vec<Chunk>,
}

/// From one heading to the next, of any level. What comes before the first has level 0 and an empty anchor.
#[derive(Debug)]
pub struct Section {
    pub anchor: String,
    pub heading: String,
    pub level: u8,
    pub range: Range<usize>,
}

/// A section, or a part of a long one: the unit of paging and of search.
#[derive(Debug)]
pub(crate) struct Chunk {
    pub section: usize,
    pub range: Range<usize>,
    /// Its text, under its heading if it doesn't start with that.
    pub indexed: String,
    pub digest: i64,
}

impl Page {
    pub fn parse(slug: &str, text: &str, modified: Option<i64>) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let text = plain(&text);
        let (front_matter, body) = backchannel_text::front_matter::split(&text);
        let (sections, first_prose) = outline(body);
        let declared = |wanted: &str| front_matter.iter().find(|(key, _)| key == wanted).map(|(_, value)| &**value);
        let stem = slug.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or(slug, |(stem, _)| stem);
        let mut chunks = Vec::new();
        for (number, section) in sections.iter().enumerate() {
            for range in cut(body, section.range.clone()) {
                let text = body[range.clone()].trim();
                let is_first = range.start == section.range.start;
                let indexed = if is_first { text.to_owned() } else { format!("{}\n\n{text}", section.heading) };
                chunks.push(Chunk { section: number, range, digest: digest(&indexed).cast_signed(), indexed });
            }
        }
        Self {
            slug: slug.to_owned(),
            title: brief(declared("title").unwrap_or(stem), 100),
            description: brief(declared("description").unwrap_or(first_prose), 160),
            modified,
            body: body.to_owned(),
            front_matter,
            sections,
            chunks,
        }
    }

    pub fn is_shared(&self) -> bool {
        self.slug.starts_with("shared/")
    }

    /// `slug#anchor`, or the slug alone.
    pub fn citation(&self, anchor: &str) -> String {
        if anchor.is_empty() { self.slug.clone() } else { format!("{}#{anchor}", self.slug) }
    }
}

pub(crate) fn brief(text: &str, length: usize) -> String {
    clip(&one_line(&text[..text.floor_char_boundary(4 * length)]), length).into_owned()
}

/// The sections, and the first paragraph.
fn outline(body: &str) -> (Vec<Section>, &str) {
    let mut sections = vec![Section { anchor: String::new(), heading: String::new(), level: 0, range: 0..body.len() }];
    let (mut anchors, mut heading, mut first_prose, mut depth) = (Anchors::default(), String::new(), None, 0);
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if depth == 0 {
                    heading.clear();
                    first_prose = first_prose.or((tag == Tag::Paragraph).then(|| &body[range]));
                }
                depth += 1;
            }
            Event::Text(text) | Event::Code(text) if heading.len() < LONGEST_HEADING => heading += &text,
            Event::SoftBreak if heading.len() < LONGEST_HEADING => heading.push(' '),
            // A heading inside a quotation or a list is not the page's own.
            Event::End(TagEnd::Heading(level)) if depth == 1 => {
                let heading = one_line(&heading[..heading.floor_char_boundary(LONGEST_HEADING)]);
                sections.last_mut().into_iter().for_each(|before| before.range.end = range.start);
                let (anchor, range) = (anchors.next(&heading), range.start..body.len());
                sections.push(Section { anchor, heading, level: level as u8, range });
                depth = 0;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    sections.retain(|section| !body[section.range.clone()].trim().is_empty());
    (sections, first_prose.unwrap_or_default())
}

/// Ranges that lie end to end and cover `rest`.
fn cut(body: &str, mut rest: Range<usize>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    while !rest.is_empty() {
        let text = &body[rest.clone()];
        let (near, far) = (&text[..text.floor_char_boundary(CHUNK)], &text[..text.floor_char_boundary(2 * CHUNK)]);
        // A heading alone would make a poor chunk.
        let gap = |at: usize| Some(at + 2).filter(|&end| end > CHUNK / 8);
        let length = Some(text.len())
            .filter(|_| text.trim_end().len() <= CHUNK && text.len() == far.len())
            .or_else(|| near.rfind("\n\n").and_then(gap))
            .or_else(|| far[near.len()..].find("\n\n").and_then(|at| gap(near.len() + at)))
            .or_else(|| (far.len() == text.len()).then_some(text.len()))
            .or_else(|| far.rfind('\n').or(far.rfind(' ')).map(|at| at + 1).filter(|&end| end > CHUNK))
            .unwrap_or(far.len());
        ranges.push(rest.start..rest.start + length);
        rest.start += length;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn anchors(text: &str) -> Vec<String> {
        Page::parse("a.md", text, None).sections.into_iter().map(|section| section.anchor).collect()
    }

    #[test]
    fn headings_in_any_script_get_anchors_of_their_own() {
        let text = "lead\n# 数据库 连接\n## Über `std::fs` -- *now*!\n# हिन्दी\n# 🎉\n# A\n# A\n# A-1\nSet-ext\n---\n";
        assert_eq!(
            anchors(text),
            ["", "数据库-连接", "über-stdfs-now", "हिन्दी", "section", "a", "a-1", "a-1-1", "set-ext"]
        );
        assert_eq!(anchors("# Cafe\u{301}"), ["café"]);
    }

    #[test]
    fn code_and_quotations_hold_no_headings() {
        assert_eq!(anchors("# A\n```sh\n# comment\n```\n> # quoted\n\n    # indented\n# B"), ["a", "b"]);
    }

    #[test]
    fn a_page_reads_the_same_however_it_was_saved() {
        let clean = "---\nTitle: \"Deploys: how\"\n---\n# Steps\n\nTag it\nfirst.\n";
        for text in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n")), format!("\n{clean}")] {
            let page = Page::parse("a.md", &text, None);
            assert_eq!((&*page.title, &*page.description), ("Deploys: how", "Tag it first."));
            assert_eq!(page.body, "# Steps\n\nTag it\nfirst.\n");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn chunks_are_small_and_cover_the_page(text in "((# |```|> |- |---)?[a-bé数 ]{0,900}\n{0,3}){0,12}") {
            let page = Page::parse("a.md", &text, None);
            let joined: String = page.chunks.iter().map(|chunk| &page.body[chunk.range.clone()]).collect();
            prop_assert_eq!(joined.trim(), page.body.trim());
            prop_assert!(page.chunks.iter().all(|chunk| chunk.range.len() <= 2 * CHUNK));
            let distinct: HashSet<_> = page.sections.iter().map(|section| &section.anchor).collect();
            prop_assert_eq!(distinct.len(), page.sections.len());
        }
    }
}
