//! Markdown in the console. `backchannel_html` renders it, and this says where its links lead.

use std::cell::RefCell;
use std::collections::HashMap;

use backchannel_brane_server::{Nid, narratives, protocols};
use backchannel_html::{Links, Relative};
use maud::{Markup, PreEscaped, html};

use crate::access::segment;
use crate::console::Console;
use crate::{addresses, fold};

/// What the ids of a document's headings begin with, so that they cannot be taken for the page's own.
const HEADING: &str = "at-";

/// Looking a protocol up reads a folder, so a text may try only this many names.
const MOST_PROTOCOLS: usize = 100;

/// Where a text stands, which decides what its relative links mean.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Chat {
        nid: &'a Nid,
        seq: i64,
    },
    File {
        nid: &'a Nid,
        path: &'a str,
    },
    /// `nid` is any narrative of the wiki's fold.
    Wiki {
        source: &'a str,
        slug: &'a str,
        nid: Option<&'a Nid>,
    },
    Protocol,
    /// A message or a keep, which belongs to no fold.
    Loose {
        id: i64,
    },
}

pub fn render(console: &Console, place: Place, text: &str) -> Markup {
    let links = Addresses { console, place, protocols: RefCell::default() };
    PreEscaped(match place {
        Place::Chat { seq: number, .. } | Place::Loose { id: number } => {
            backchannel_html::render(text, &format!("{HEADING}{number}-"), &links)
        }
        Place::File { .. } => backchannel_html::render_file(text, HEADING, &links),
        Place::Wiki { .. } | Place::Protocol => backchannel_html::render(text, HEADING, &links),
    })
}

/// The fragment that leads to a heading of a document.
pub fn fragment(anchor: &str) -> String {
    if anchor.is_empty() { String::new() } else { format!("#{HEADING}{}", segment(anchor)) }
}

/// Numbered lines of a file, highlighted by its name.
pub fn code(path: &str, text: &str, first: usize, is_marked: impl Fn(usize) -> bool) -> Markup {
    html! {
        div.panel.code {
            @for (number, line) in (first..).zip(backchannel_html::highlight_lines(text, path)) {
                div.marked[is_marked(number)] id={ "L" (number) } {
                    a href={ "#L" (number) } tabindex="-1" { (number) }
                    code { (PreEscaped(line)) }
                }
            }
        }
    }
}

struct Addresses<'a> {
    console: &'a Console,
    place: Place<'a>,
    protocols: RefCell<HashMap<String, Option<String>>>,
}

impl Addresses<'_> {
    /// The path in the fold that `link` means from here.
    fn resolve(&self, link: &str) -> Option<String> {
        match self.place {
            Place::Chat { .. } => fold::join("", link),
            Place::File { path, .. } => fold::join(fold::parent(path), link),
            Place::Wiki { slug, .. } => fold::join(&format!("wiki/{}", fold::parent(slug)), link),
            Place::Protocol | Place::Loose { .. } => None,
        }
    }

    fn nid(&self) -> Option<&Nid> {
        match self.place {
            Place::Chat { nid, .. } | Place::File { nid, .. } => Some(nid),
            Place::Wiki { nid, .. } => nid,
            Place::Protocol | Place::Loose { .. } => None,
        }
    }
}

impl Links for Addresses<'_> {
    fn narrative(&self, nid: &str, seq: Option<i64>) -> Option<String> {
        let parsed = Nid::parse(nid)?;
        self.console
            .brane
            .store
            .peek(|db| Ok(narratives::exists(db, &parsed)?))
            .ok()??
            .then(|| addresses::chat(nid, seq))
    }

    fn mention(&self, handle: &str) -> Option<String> {
        self.narrative(handle, None)
    }

    fn protocol(&self, name: &str) -> Option<String> {
        let mut known = self.protocols.borrow_mut();
        if !known.contains_key(name) && known.len() < MOST_PROTOCOLS {
            let found = protocols::find(&self.console.home, name, None).ok();
            known.insert(name.to_owned(), found.map(|protocol| addresses::protocol(&protocol.name)));
        }
        known.get(name)?.clone()
    }

    fn file(&self, target: &Relative) -> Option<String> {
        let section = target.anchor.as_deref().map(fragment).unwrap_or_default();
        if let Place::Protocol = self.place {
            return Some(self.protocol(&target.path)? + &section);
        }
        let path = self.resolve(&target.path)?;
        // A wiki's page may be named without its extension.
        let is_page = |slug: &&str| !slug.contains('.') || fold::is_markdown(slug);
        if let (Place::Wiki { source, .. }, Some(slug)) = (self.place, path.strip_prefix("wiki/").filter(is_page)) {
            return Some(addresses::wiki(source, slug) + &section);
        }
        let lines = target.lines.as_ref().map(|lines| format!("{}-{}", lines.start(), lines.end()));
        Some(addresses::with_query(&addresses::file(self.nid()?, &path), [("line", lines)]) + &section)
    }

    /// A narration brings its pictures as payloads, which cannot change afterwards.
    fn image(&self, link: &str) -> Option<String> {
        let nid = self.nid().filter(|_| !matches!(self.place, Place::Chat { .. }))?;
        Some(addresses::raw_file(&self.console.access, nid, &self.resolve(link)?))
    }
}
