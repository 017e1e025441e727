//! Reading wikis from the disk, and keeping each until one of its files changes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use backchannel_schema::digest;
use backchannel_search::TextIndex;

use super::page::{Chunk, Page};

pub const MOST_PAGES: usize = 2000;
pub const MOST_PAGE_BYTES: u64 = 2 << 20;
/// File times are coarse, so a file this young could change again and look the same.
const SETTLING: Duration = Duration::from_secs(2);

/// The pages of one wiki, by slug.
pub(crate) struct Wiki {
    /// What the index knows it by. The packaged wiki's is 0.
    pub key: i64,
    pub pages: Vec<Page>,
    /// The slugs that are left out, and why.
    pub ignored: Vec<(String, String)>,
    words: OnceLock<TextIndex>,
}

impl Wiki {
    pub fn is_packaged(&self) -> bool {
        self.key == 0
    }

    pub fn chunks(&self) -> impl Iterator<Item = (&Page, &Chunk)> {
        self.pages.iter().flat_map(|page| page.chunks.iter().map(move |chunk| (page, chunk)))
    }

    /// Its documents are [`Wiki::chunks`]. A page's title counts as part of each.
    pub fn words(&self) -> &TextIndex {
        self.words.get_or_init(|| {
            TextIndex::new(self.chunks().map(|(page, chunk)| format!("{}\n{}", page.title, chunk.indexed)))
        })
    }
}

/// A slug, and the file behind it or what is wrong with that.
type Listing = Vec<(String, Result<PageFile, String>)>;

#[derive(PartialEq)]
struct PageFile {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

#[derive(Default)]
pub(crate) struct Shelf {
    packaged: OnceLock<Arc<Wiki>>,
    folds: Mutex<HashMap<PathBuf, (Listing, Arc<Wiki>)>>,
}

impl Shelf {
    pub fn packaged(&self) -> Arc<Wiki> {
        let read = || {
            let core = backchannel_conventions::skill(backchannel_conventions::CORE);
            let documents =
                backchannel_conventions::protocols().chain(backchannel_conventions::references()).chain(core);
            let mut pages: Vec<_> = documents.map(|it| Page::parse(&format!("{}.md", it.id), it.text, None)).collect();
            pages.sort_by(|a, b| a.slug.cmp(&b.slug));
            Arc::new(Wiki { key: 0, pages, ignored: Vec::new(), words: OnceLock::new() })
        };
        self.packaged.get_or_init(read).clone()
    }

    /// The wiki of `fold`, or only what it shares. A fold without one has an empty one.
    pub fn of(&self, fold: &Path, shared_only: bool) -> Arc<Wiki> {
        let listing = list(fold, shared_only);
        let folder = fold.join(if shared_only { "wiki/shared" } else { "wiki" });
        let mut folds = self.folds.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, wiki)) = folds.get(&folder).filter(|(known, _)| *known == listing) {
            return wiki.clone();
        }
        let is_young = |file: &PageFile| file.modified.elapsed().is_ok_and(|age| age < SETTLING);
        let is_settled = !listing.iter().any(|(_, file)| file.as_ref().is_ok_and(is_young));
        let key = digest(&folder.to_string_lossy()).cast_signed();
        let mut wiki = Wiki { key, pages: Vec::new(), ignored: Vec::new(), words: OnceLock::new() };
        for (slug, file) in &listing {
            match file.as_ref().map_err(String::clone).and_then(|file| read(slug, file)) {
                Ok(page) => wiki.pages.push(page),
                Err(reason) => wiki.ignored.push((slug.clone(), reason)),
            }
        }
        let wiki = Arc::new(wiki);
        if is_settled {
            folds.insert(folder, (listing, wiki.clone()));
        }
        wiki
    }
}

fn read(slug: &str, file: &PageFile) -> Result<Page, String> {
    let bytes = fs::read(&file.path).map_err(|error| error.to_string())?;
    let text = String::from_utf8(bytes).map_err(|_| "not UTF-8 text; save it as UTF-8")?;
    let modified = file.modified.duration_since(SystemTime::UNIX_EPOCH).map(|since| since.as_millis() as i64);
    Ok(Page::parse(slug, &text, modified.ok()))
}

/// A page is only ever found in this list, so no slug can name another file. Links are followed only while they stay
/// inside what may be seen.
fn list(fold: &Path, shared_only: bool) -> Listing {
    let inside =
        |path: PathBuf, outer: &Path| path.canonicalize().ok().filter(|real| real.starts_with(outer) && real != outer);
    let Some(top) = fold.canonicalize().ok().and_then(|fold| inside(fold.join("wiki"), &fold)) else {
        return Vec::new();
    };
    let shared = inside(top.join("shared"), &top);
    let mut listing = Listing::new();
    for (prefix, folder) in [("", Some(&top).filter(|_| !shared_only)), ("shared/", shared.as_ref())] {
        let Some(folder) = folder else { continue };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let slug = backchannel_text::plain(&format!("{prefix}{name}")).into_owned();
            if name.starts_with('.') || !is_page(&name) {
                listing.extend(stray(&entry).filter(|_| slug != "shared").map(|why| (slug, Err(why.into()))));
                continue;
            }
            let is_link = !entry.file_type().is_ok_and(|kind| !kind.is_symlink());
            let real = if is_link { inside(path, if shared_only { folder } else { &top }) } else { Some(path) };
            let file = real.ok_or_else(|| "a link that leads outside the wiki".to_owned()).and_then(describe);
            listing.push((slug, file));
        }
    }
    listing.sort_by(|a, b| a.0.cmp(&b.0));
    for (_, file) in listing.iter_mut().skip(MOST_PAGES) {
        *file = Err(format!("a wiki has at most {MOST_PAGES} pages"));
    }
    listing
}

fn is_page(name: &str) -> bool {
    name.to_lowercase().ends_with(".md")
}

/// Why something that a person may take for part of the wiki is not.
fn stray(entry: &fs::DirEntry) -> Option<&'static str> {
    let name = Some(entry.file_name().to_string_lossy().to_lowercase()).filter(|name| !name.starts_with('.'))?;
    if !entry.file_type().ok()?.is_dir() {
        return (name.ends_with(".markdown") || name.ends_with(".mdx")).then_some("a page's name ends in .md");
    }
    let mut inner = fs::read_dir(entry.path()).ok()?.flatten();
    inner.any(|file| is_page(&file.file_name().to_string_lossy())).then_some("only wiki/ and wiki/shared/ hold pages")
}

fn describe(path: PathBuf) -> Result<PageFile, String> {
    match fs::metadata(&path).map_err(|error| error.to_string())? {
        found if !found.is_file() => Err("not a regular file".into()),
        found if found.len() > MOST_PAGE_BYTES => Err(format!("larger than {} MB; split it", MOST_PAGE_BYTES >> 20)),
        found => {
            Ok(PageFile { bytes: found.len(), modified: found.modified().unwrap_or(SystemTime::UNIX_EPOCH), path })
        }
    }
}
