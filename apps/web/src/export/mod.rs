//! Narratives as HTML files that stand alone: no script, and no request for anything.

mod page;
mod selection;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use backchannel_brane_server::events::{self, Event, Order};
use backchannel_brane_server::narratives::{self, Narrative};
use backchannel_brane_server::{Brane, Nid};
use backchannel_html::Links;
use backchannel_schema::{Home, WholeFile, fingerprint};
use rusqlite::Connection;

use self::selection::Selection;

/// As `backchannel export` hands them over.
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    nids: Vec<String>,
    #[arg(long)]
    seqs: Option<String>,
    #[arg(long)]
    except: Option<String>,
    #[arg(long, default_value = ".")]
    out: PathBuf,
}

/// What one file holds.
struct Excerpt {
    narrative: Narrative,
    /// Each event, after the number that were left out just before it.
    events: Vec<(usize, Event)>,
    /// How many events the narrative has.
    total: usize,
    file_name: String,
}

pub fn run(args: Args) -> Result<()> {
    let selection = Selection::parse(args.seqs.as_deref(), args.except.as_deref())?;
    let brane = Brane::new(&Home::from_env());
    // One snapshot, so that the files agree with each other.
    brane.store.read(|db| Ok(export(db, brane.home(), &args, &selection)))?
}

fn export(db: &Connection, home: &Home, args: &Args, selection: &Selection) -> Result<()> {
    let mut excerpts = BTreeMap::new();
    for name in &args.nids {
        let excerpt = Excerpt::read(db, narratives::named(db, "NID", name)?, selection)?;
        excerpts.insert(excerpt.narrative.id.clone(), excerpt);
    }
    let folder = &args.out;
    std::fs::create_dir_all(folder).with_context(|| format!("--out: cannot make the folder {}", folder.display()))?;
    let others = RefCell::default();
    for (own, excerpt) in &excerpts {
        let html = page::write(excerpt, home, &Siblings { db, own, excerpts: &excerpts, others: &others });
        let path = folder.join(&excerpt.file_name);
        WholeFile::replacing(&path).write(&html).with_context(|| format!("cannot write {}", path.display()))?;
        // A reader that has gone, such as `head`, is no reason to stop exporting.
        let _ = writeln!(std::io::stdout(), "{}", path.strip_prefix(".").unwrap_or(&path).display());
    }
    let others = others.into_inner();
    let absent: Vec<_> = others.iter().filter(|nid| !folder.join(whole_name(nid)).exists()).map(Nid::as_str).collect();
    if !absent.is_empty() {
        eprintln!("For every citation to lead somewhere, also export to this folder: {}", absent.join(" "));
    }
    Ok(())
}

fn whole_name(nid: &Nid) -> String {
    format!("{nid}.html")
}

impl Excerpt {
    fn read(db: &Connection, narrative: Narrative, selection: &Selection) -> Result<Self> {
        let nid = &narrative.id;
        let (mut events, mut total, mut skipped) = (Vec::new(), 0, 0);
        events::scan(db, nid, (i64::MIN, i64::MAX), Order::OldestFirst, |event| {
            total += 1;
            if selection.holds(event.seq) {
                events.push((std::mem::take(&mut skipped), event));
            } else {
                skipped += 1;
            }
            ControlFlow::Continue(())
        })?;
        let last = narrative.last_seq;
        ensure!(total == 0 || !events.is_empty(), "--seqs and --except leave no event of {nid}, whose last is {last}");
        // An excerpt never takes the place of the whole, or of a different excerpt.
        let file_name = if events.len() == total {
            whole_name(nid)
        } else {
            let seqs: Vec<_> = events.iter().map(|(_, event)| event.seq).collect();
            format!("{nid}.{}-of-{total}.{}.html", seqs.len(), &fingerprint(&format!("{seqs:?}"))[..6])
        };
        Ok(Self { narrative, events, total, file_name })
    }

    fn is_whole(&self) -> bool {
        self.events.len() == self.total
    }
}

/// Citations lead to the files beside this one. Nothing else of the console is there to link to.
struct Siblings<'a> {
    db: &'a Connection,
    own: &'a Nid,
    excerpts: &'a BTreeMap<Nid, Excerpt>,
    /// The narratives that were cited, and are not among the excerpts.
    others: &'a RefCell<BTreeSet<Nid>>,
}

impl Links for Siblings<'_> {
    fn narrative(&self, nid: &str, seq: Option<i64>) -> Option<String> {
        let nid = Nid::parse(nid)?;
        let anchor = seq.map_or_else(|| "#top".to_owned(), |seq| format!("#seq-{seq}"));
        let Some(excerpt) = self.excerpts.get(&nid) else {
            let address = narratives::exists(self.db, &nid).ok()?.then(|| whole_name(&nid) + &anchor)?;
            self.others.borrow_mut().insert(nid);
            return Some(address);
        };
        let is_there = seq.is_none_or(|seq| excerpt.events.binary_search_by_key(&seq, |(_, event)| event.seq).is_ok());
        is_there.then(|| if nid == *self.own { anchor } else { format!("{}{anchor}", excerpt.file_name) })
    }
}
