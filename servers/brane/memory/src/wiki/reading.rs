//! Finding a page by its slug, and the part of it that was asked for.

use backchannel_markdown::anchor_of;
use backchannel_schema::{Result, refuse};
use backchannel_text::clip;
use serde::Serialize;
use serde_json::{Map, Value};

use super::page::{Page, Section, brief};
use super::{Reach, Source};
use crate::Memory;

pub const WIDEST_WINDOW: usize = 10;
/// In bytes of JSON. With the front matter they fit one reply.
const CONTENT_ROOM: usize = 16_000;
const TOC_ROOM: usize = 4000;
const PREVIEW: usize = 120;

/// The part of a page to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    pub anchor: Option<&'a str>,
    /// The section, or the first one, and the headings of this many on each side.
    pub window: Option<usize>,
    /// In chunks.
    pub offset: usize,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Reading {
    pub source: String,
    pub slug: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_path: Option<std::path::PathBuf>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub frontmatter: Map<String, Value>,
    pub toc: Vec<Heading>,
    /// How many headings there was no room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toc_omitted: Option<usize>,
    pub citation: String,
    #[serde(flatten)]
    pub part: Part,
}

#[derive(Debug, Serialize)]
pub struct Heading {
    pub anchor: String,
    pub heading: String,
    pub level: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Part {
    Paged(Excerpt),
    /// `prev` and `next` have the nearest first.
    Window {
        current: Heading,
        prev: Vec<Heading>,
        next: Vec<Heading>,
        position: Position,
        /// If the section is too long for one reply: the `offset` at which to read on, with no window.
        #[serde(skip_serializing_if = "Option::is_none")]
        next_offset: Option<usize>,
    },
}

#[derive(Debug, Serialize)]
pub struct Position {
    pub index: usize,
    pub total: usize,
}

#[derive(Debug, Serialize)]
pub struct Excerpt {
    pub content: String,
    pub total_chunks: usize,
    pub offset: usize,
    pub returned: usize,
    pub has_more: bool,
}

impl Memory {
    /// Calls `read` with the whole page.
    pub fn wiki_page<T>(&self, reach: Reach, slug: &str, read: impl FnOnce(&Source, &Page) -> T) -> Result<T> {
        let sources = self.reached(reach)?;
        let found: Vec<_> = sources.iter().filter_map(|source| Some((source, find(source, slug)?))).collect();
        match found[..] {
            [(source, page)] => Ok(read(source, page)),
            [] => refuse!("`slug`: {}", self.why_not(reach, &sources, slug)?),
            _ => refuse!(
                "`slug`: {:?} is in several wikis; give one as `source`: {}",
                clip(slug, 100),
                found.iter().map(|(source, _)| source.source.as_str()).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// As much as one reply holds. `slug` may be a citation, with its anchor.
    pub fn read_wiki(&self, reach: Reach, slug: &str, selection: Selection) -> Result<Reading> {
        if selection.window.is_some_and(|window| window > WIDEST_WINDOW) {
            refuse!("`window` is too wide; give 0 to {WIDEST_WINDOW}");
        }
        // A `#` may be part of a file's name.
        let is_page = slug.contains('#') && self.wiki_page(reach, slug, |_, _| ()).is_ok();
        let (slug, cited) =
            slug.rsplit_once('#').filter(|_| !is_page).map_or((slug, None), |(slug, at)| (slug, Some(at)));
        self.wiki_page(reach, slug, |source, page| {
            let anchor = selection.anchor.or(cited).map(|anchor| anchor.trim().trim_start_matches('#'));
            let is_named = |anchor: &&str| !anchor.is_empty() || page.sections.first().is_some_and(|it| it.level == 0);
            let section = anchor.filter(is_named).map(|anchor| section_at(page, anchor)).transpose()?;
            let (part, section) = match selection.window.filter(|_| !page.sections.is_empty()) {
                Some(width) => (window(page, section.unwrap_or(0), width), section.or(Some(0))),
                None => (Part::Paged(paged(page, section, selection.offset, selection.limit)), section),
            };
            let headings = page.sections.iter().filter(|section| section.level > 0);
            let toc = fitting(headings.clone().map(heading), TOC_ROOM);
            Ok(Reading {
                source: source.source.clone(),
                slug: page.slug.clone(),
                fold_path: source.fold_path.clone(),
                frontmatter: page
                    .front_matter
                    .iter()
                    .map(|(key, value)| (key.clone(), value.as_str().into()))
                    .collect(),
                toc_omitted: Some(headings.count() - toc.len()).filter(|omitted| *omitted > 0),
                toc,
                citation: page.citation(section.map_or("", |at| &page.sections[at].anchor)),
                part,
            })
        })?
    }

    fn why_not(&self, reach: Reach, sources: &[Source], slug: &str) -> Result<String> {
        let (shown, key) = (clip(slug, 100), key(slug));
        if let Some((_, reason)) =
            sources.iter().flat_map(|it| &it.wiki.ignored).find(|(name, _)| self::key(name) == key)
        {
            return Ok(format!("{shown:?} is left out: {reason}"));
        }
        let others = self.wikis(reach.viewpoint, true)?;
        if let Some(other) = others.iter().find(|source| find(source, slug).is_some()) {
            return Ok(format!("{shown:?} is in the wiki {:?}; give that as `source`", other.source));
        }
        let is_name = key.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        let keeps =
            |it: &&Source| it.fold_path.as_ref().is_some_and(|fold| fold.join(format!("wiki/{key}.md")).is_file());
        Ok(match others.iter().filter(|source| source.shared_only && is_name).find(keeps) {
            Some(owner) => {
                format!("{shown:?} is an unshared page of {:?}; only its wiki/shared/ is open to you", owner.source)
            }
            None => format!("there is no page {shown:?}. `list_wiki` names them"),
        })
    }
}

/// What the spellings of one slug have in common.
fn key(slug: &str) -> String {
    let slug = slug.trim().trim_start_matches("./").to_lowercase();
    let slug = slug.strip_prefix("wiki/").unwrap_or(&slug);
    slug.strip_suffix(".md").unwrap_or(slug).to_owned()
}

fn find<'a>(source: &'a Source, slug: &str) -> Option<&'a Page> {
    let (pages, wanted) = (&source.wiki.pages, key(slug));
    let keyed = |wanted: &str| pages.iter().find(|page| key(&page.slug) == wanted);
    pages
        .iter()
        .find(|page| page.slug == slug)
        .or_else(|| keyed(&wanted))
        .or_else(|| keyed(&format!("shared/{wanted}")))
}

/// The section with this anchor, or with this heading.
fn section_at(page: &Page, anchor: &str) -> Result<usize> {
    let at = |anchor: &str| page.sections.iter().position(|section| section.anchor == anchor);
    match at(anchor).or_else(|| Some(anchor_of(anchor)).filter(|made| !made.is_empty()).and_then(|made| at(&made))) {
        Some(at) => Ok(at),
        None => {
            let anchors: Vec<_> = page.sections.iter().filter(|it| it.level > 0).map(|it| it.anchor.as_str()).collect();
            refuse!(
                "`anchor`: {} has no {:?}. It has: {}",
                page.slug,
                clip(anchor, 100),
                clip(&anchors.join(", "), 3000)
            )
        }
    }
}

fn heading(section: &Section) -> Heading {
    let (anchor, level) = (section.anchor.clone(), section.level);
    Heading { anchor, heading: brief(&section.heading, 100), level, preview: None, content: None }
}

/// The first of `items`, and as many more as fit `room` bytes of JSON.
fn fitting<T: Serialize>(items: impl Iterator<Item = T>, room: usize) -> Vec<T> {
    let mut used = 0;
    let fits = |item: &T| {
        let is_first = used == 0;
        used += serde_json::to_string(item).map_or(0, |text| text.len()) + 1;
        is_first || used <= room
    };
    items.take_while(fits).collect()
}

fn paged(page: &Page, section: Option<usize>, offset: usize, limit: Option<usize>) -> Excerpt {
    let chunks = page.chunks.iter().filter(|chunk| section.is_none_or(|section| section == chunk.section));
    let total_chunks = chunks.clone().count();
    let wanted = chunks.skip(offset).take(limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX));
    let texts = fitting(wanted.map(|chunk| &page.body[chunk.range.clone()]), CONTENT_ROOM);
    let returned = texts.len();
    Excerpt {
        content: texts.concat(),
        total_chunks,
        offset,
        returned,
        has_more: offset.saturating_add(returned) < total_chunks,
    }
}

fn window(page: &Page, index: usize, width: usize) -> Part {
    let Excerpt { content, returned, has_more, .. } = paged(page, Some(index), 0, None);
    let previewed = |section: &Section| {
        let text = &page.body[section.range.clone()];
        let prose = if section.level == 0 { text } else { text.split_once('\n').map_or("", |(_, rest)| rest) };
        Heading { preview: Some(brief(prose.trim_start(), PREVIEW)), ..heading(section) }
    };
    Part::Window {
        current: Heading { content: Some(content), ..heading(&page.sections[index]) },
        prev: fitting(page.sections[..index].iter().rev().take(width).map(previewed), TOC_ROOM),
        next: fitting(page.sections[index + 1..].iter().take(width).map(previewed), TOC_ROOM),
        position: Position { index, total: page.sections.len() },
        next_offset: has_more.then_some(returned),
    }
}
