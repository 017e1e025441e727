//! Wikis: the packaged conventions, and the markdown in each fold's `wiki/`. Nothing here writes a page.
//!
//! A [`Viewpoint`] decides which are seen. [`Memory::list_wiki`], [`Memory::read_wiki`] and [`Memory::search_wiki`] are
//! what the tools of those names do, and [`Memory::wiki_page`] gives a page whole.

mod page;
mod reading;
mod searching;
mod shelf;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use backchannel_hosts::Project;
use backchannel_schema::{Result, refuse};
use backchannel_text::clip;
pub(crate) use page::brief;
pub use page::{Page, Section};
pub use reading::{Excerpt, Heading, Part, Reading, Selection};
pub use searching::{PageHits, SectionHit, WikiFound};
use serde::Serialize;
pub(crate) use shelf::{Shelf, Wiki};

use crate::Memory;

/// The name of the packaged wiki, and another that it answers to.
pub const PACKAGED: &str = "brane";
const PACKAGED_ALIAS: &str = "protocols";

/// Who is looking.
#[derive(Clone, Copy, Debug, Default)]
pub enum Viewpoint<'a> {
    /// An agent sees the wiki of its own project, and on request the `wiki/shared/` of other folds.
    Project(&'a Project),
    /// The person's console sees all of every fold's wiki.
    #[default]
    Person,
}

/// One wiki, as it is seen.
#[derive(Clone, Serialize)]
pub struct Source {
    /// The fold's directory name, made unique.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_path: Option<PathBuf>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared_only: bool,
    #[serde(skip)]
    pub(crate) wiki: Arc<Wiki>,
}

backchannel_schema::vocabulary! {
    Order { Slug = "slug", Title = "title", Mtime = "mtime" }
}

#[derive(Serialize)]
pub struct Catalogue {
    pub sources: Vec<Source>,
    pub pages: Vec<Listed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<Ignored>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub slug: String,
    pub title: String,
    pub description: String,
    pub source: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtime: Option<i64>,
}

/// A file that is not served.
#[derive(Debug, Serialize)]
pub struct Ignored {
    pub source: String,
    pub slug: String,
    pub reason: String,
}

/// Which wikis a call is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach<'a> {
    pub viewpoint: Viewpoint<'a>,
    /// One source's name, or `all`.
    pub source: Option<&'a str>,
    /// Other folds too.
    pub all: bool,
}

impl Memory {
    /// The pages whose slug, title or description holds `filter`, in any letter case.
    pub fn list_wiki(&self, reach: Reach, filter: Option<&str>, order: Order) -> Result<Catalogue> {
        let sources = self.reached(reach)?;
        let filter = filter.unwrap_or_default().trim().to_lowercase();
        let (mut pages, mut ignored) = (Vec::new(), Vec::new());
        for Source { source, wiki, .. } in &sources {
            let fits = |page: &&Page| {
                [&page.slug, &page.title, &page.description].iter().any(|text| text.to_lowercase().contains(&filter))
            };
            pages.extend(wiki.pages.iter().filter(fits).map(|page| Listed {
                slug: page.slug.clone(),
                title: page.title.clone(),
                description: page.description.clone(),
                source: source.clone(),
                shared: page.is_shared(),
                mtime: page.modified,
            }));
            let named = |(slug, reason)| Ignored { source: source.clone(), slug, reason };
            ignored.extend(wiki.ignored.iter().cloned().map(named));
        }
        match order {
            Order::Slug => pages.sort_by_cached_key(|page| page.slug.to_lowercase()),
            Order::Title => pages.sort_by_cached_key(|page| page.title.to_lowercase()),
            Order::Mtime => pages.sort_by_key(|page| std::cmp::Reverse(page.mtime)),
        }
        Ok(Catalogue { sources, pages, ignored })
    }

    fn reached(&self, reach: Reach) -> Result<Vec<Source>> {
        let wanted = reach.source.map(str::trim).filter(|name| !name.is_empty());
        let mut sources = self.wikis(reach.viewpoint, reach.all || wanted.is_some())?;
        if let Some(wanted) = wanted.filter(|name| *name != "all") {
            let wanted = if wanted == PACKAGED_ALIAS { PACKAGED } else { wanted };
            let names = sources.iter().map(|source| source.source.as_str()).collect::<Vec<_>>().join(", ");
            sources.retain(|source| source.source == wanted);
            if sources.is_empty() {
                refuse!("`source`: there is no wiki {:?}. There are: {}", clip(wanted, 70), clip(&names, 2000));
            }
        }
        Ok(sources)
    }

    /// The viewer's own wiki, then those of other folds, then the packaged one.
    pub(crate) fn wikis(&self, viewpoint: Viewpoint, all: bool) -> Result<Vec<Source>> {
        let own = if let Viewpoint::Project(project) = viewpoint { Some(project) } else { None };
        let mut folds = Vec::from_iter(own.map(|project| (project.name(), project.root.clone(), false)));
        if all || own.is_none() {
            for fold in self.folds()?.into_iter().filter(|fold| own.is_none_or(|own| own.repository != *fold)) {
                let name = fold.file_name().unwrap_or_default().to_string_lossy().into_owned();
                folds.push((name, fold, own.is_some()));
            }
        }
        let mut sources: Vec<Source> = Vec::new();
        for (name, fold, shared_only) in folds.into_iter().filter(|(_, fold, _)| fold.join("wiki").is_dir()) {
            let is_free = |label: &String| {
                ![PACKAGED, PACKAGED_ALIAS, "all"].contains(&label.as_str())
                    && !sources.iter().any(|it| it.source == *label)
            };
            let name = crate::search::label(&name);
            let source =
                [name.clone()].into_iter().chain((2..).map(|n| format!("{name}~{n}"))).find(is_free).unwrap_or(name);
            sources.push(Source {
                source,
                wiki: self.shelf.of(&fold, shared_only),
                fold_path: Some(fold),
                shared_only,
            });
        }
        sources.push(Source {
            source: PACKAGED.into(),
            fold_path: None,
            shared_only: false,
            wiki: self.shelf.packaged(),
        });
        Ok(sources)
    }

    /// Where the home brane's agents have worked, oldest first, so that a new fold takes no other's name.
    fn folds(&self) -> Result<Vec<PathBuf>> {
        let folds: Option<Vec<String>> = self.index.brane.peek(|db| {
            let mut select = db.prepare_cached(
                "SELECT fold FROM narratives WHERE fold IS NOT NULL AND +brane = (SELECT id FROM branes WHERE home)
                 GROUP BY fold ORDER BY min(created_at), fold",
            )?;
            Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        Ok(folds.into_iter().flatten().filter(|fold| Path::new(fold).is_absolute()).map(Into::into).collect())
    }
}
