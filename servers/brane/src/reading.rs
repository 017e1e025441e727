//! One capped page of events, from one snapshot.

use std::ops::ControlFlow;

use backchannel_schema::{Home, Result};
use rusqlite::Connection;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::cursors::{Cursor, Range, Span};
use crate::delivery::Delivery;
use crate::events::{self, Event, Order};
use crate::mentions::{self, Listing, Receipt};
use crate::{Nid, inbox, narratives, relay};

pub const USUAL_LIMIT: usize = 100;
pub const MOST_EVENTS: usize = 1000;

/// The bytes of JSON that a page may take, which keeps a whole reply under 30,000 characters.
pub const ROOM: usize = 29_000;

/// The most that one listed mention takes.
const MENTION_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub struct Request {
    pub reader: Nid,
    pub cursors: Vec<Cursor>,
    pub limit: usize,
    pub room: usize,
    /// Characters to skip in the first event, to read on in one that was cut.
    pub offset: usize,
    /// The event that this same call posted, which is not given back.
    pub posted: Option<(Nid, i64)>,
    /// `None` for a subagent, which is not to use up what was sent to its parent.
    pub listing: Option<Listing>,
    pub receipt_limit: usize,
}

#[derive(Debug, Serialize)]
pub struct Page {
    #[serde(serialize_with = "as_map")]
    pub events: Vec<(String, Vec<Shown>)>,
    /// The `after` with which to go on.
    #[serde(serialize_with = "as_map")]
    pub next: Vec<(String, i64)>,
    /// Whether a cap held back some of what was asked for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
    /// Keys that name no narrative.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    #[serde(flatten)]
    pub receipt: Receipt,
    /// Whether it holds something that ends a wait.
    #[serde(skip)]
    pub has_news: bool,
    #[serde(skip)]
    pub delivery: Delivery,
}

#[derive(Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub event: Event,
    /// If its content was cut, the arguments with which `listen` gives the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<Value>,
}

fn as_map<S: Serializer>(pairs: &[(String, impl Serialize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

pub fn read(db: &Connection, home: &Home, request: &Request) -> Result<Page> {
    let reader = &request.reader;
    let keys: usize = request.cursors.iter().map(|cursor| 3 * cursor.key.len() + 30).sum();
    let room = request.room.saturating_sub(keys + request.receipt_limit * MENTION_BYTES);
    let mut filling = Filling { home, request, count: 0, room, more: false };
    let mut page = Page {
        events: Vec::new(),
        next: Vec::new(),
        more: false,
        unknown: Vec::new(),
        receipt: Receipt::default(),
        has_news: false,
        delivery: Delivery { reader: reader.clone(), handed: Vec::new(), sent: Vec::new(), settled: Vec::new() },
    };
    for Cursor { key, nid, span } in &request.cursors {
        let (shown, next) = match span {
            Span::Unread => filling.unread(db)?,
            Span::Range(range) => filling.range(db, nid, range)?,
        };
        if shown.is_empty() && nid != reader && !narratives::exists(db, nid)? {
            page.unknown.push(key.clone());
        }
        page.has_news |= shown.iter().any(|Shown { event, .. }| match span {
            Span::Unread => event.is_signal(),
            // Asking for a tail is asking for history, whoever wrote it.
            Span::Range(Range { tail: Some(_), after: 0, .. }) => true,
            // A signal from the reader to itself is from one of its subagents.
            Span::Range(_) => event.source.as_deref() != Some(reader.as_str()) || (nid == reader && event.is_signal()),
        });
        if let (Some(first), Some(last), Some(_)) = (shown.first(), shown.last(), request.listing) {
            let seqs = (first.event.seq, last.event.seq);
            if nid == reader {
                let waiting = inbox::waiting(db, reader, seqs.0, shown.len())?;
                page.delivery
                    .handed
                    .extend(waiting.into_iter().filter(|seq| shown.iter().any(|s| s.event.seq == *seq)));
            } else if shown.iter().any(|shown| shown.event.mentions.iter().any(|name| name == reader.as_str())) {
                page.delivery.settled.extend(mentions::within(db, reader, nid, seqs)?);
            }
        }
        page.events.push((key.clone(), shown));
        page.next.push((key.clone(), next));
    }
    if let Some(listing) = request.listing {
        page.receipt = mentions::receipt(db, reader, listing, request.receipt_limit, &page.delivery.settled)?;
        let new = page.receipt.mentions.iter().filter(|mention| !mention.sent && !mention.settled);
        page.delivery.sent = new.map(|mention| mention.id).collect();
    }
    page.more = filling.more;
    page.has_news |= page.more || !page.delivery.sent.is_empty();
    Ok(page)
}

/// A page's caps, as they are used up.
struct Filling<'a> {
    home: &'a Home,
    request: &'a Request,
    count: usize,
    room: usize,
    more: bool,
}

impl Filling<'_> {
    /// The events, and the seq up to which the reader has now had everything.
    fn unread(&mut self, db: &Connection) -> Result<(Vec<Shown>, i64)> {
        let reader = &self.request.reader;
        let mut shown = Vec::new();
        for seq in inbox::waiting(db, reader, 0, self.request.limit + 2)? {
            if let Some(event) = events::get(db, reader, seq)?
                && self.admit(reader, event, &mut shown).is_break()
            {
                return Ok((shown, seq - 1));
            }
        }
        Ok((shown, events::last_seq(db, reader)?))
    }

    fn range(&mut self, db: &Connection, nid: &Nid, range: &Range) -> Result<(Vec<Shown>, i64)> {
        let order = if range.tail.is_some() { Order::NewestFirst } else { Order::OldestFirst };
        let (mut shown, mut next) = (Vec::new(), range.after);
        let follows_own =
            *nid == self.request.reader && range.after > 0 && range.before.is_none() && range.tail.is_none();
        let told = if follows_own { relay::claimed(db, nid, range.after)? } else { Vec::new() };
        events::scan(db, nid, (range.after, range.before.unwrap_or(i64::MAX)), order, |event| {
            let seq = event.seq;
            let tail_is_full = range.tail == Some(shown.len());
            if !tail_is_full && !told.contains(&seq) {
                self.admit(nid, event, &mut shown)?;
            }
            next = next.max(seq);
            if tail_is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        shown.sort_by_key(|shown| shown.event.seq);
        Ok((shown, next))
    }

    /// Adds `event` if it fits. The first event of a page always does, since it can be cut.
    fn admit(&mut self, nid: &Nid, event: Event, shown: &mut Vec<Shown>) -> ControlFlow<()> {
        if self.request.posted.as_ref().is_some_and(|(into, seq)| into == nid && *seq == event.seq) {
            return ControlFlow::Continue(());
        }
        let mut event = event.shown(self.home);
        let offset = if self.count == 0 { self.request.offset } else { 0 };
        let content = event.content.take();
        let text = content.as_deref().map(|text| text.char_indices().nth(offset).map_or("", |(at, _)| &text[at..]));
        let frame = serde_json::to_string(&event).map_or(0, |frame| frame.len()) + 16;
        let (fitting, bytes) = fit(text.unwrap_or_default(), self.room.saturating_sub(frame).max(self.least_text()));
        let is_cut = text.is_some_and(|text| fitting.len() < text.len());
        if self.more || self.count == self.request.limit || (self.count > 0 && (is_cut || frame > self.room)) {
            self.more = true;
            return ControlFlow::Break(());
        }
        let rest = is_cut.then(|| {
            let offset = offset + fitting.chars().count();
            json!({"after": {nid.as_str(): event.seq - 1}, "offset": offset, "limit": 1, "wait": false})
        });
        event.content = text.map(|_| fitting.to_owned());
        self.room = self.room.saturating_sub(frame + bytes);
        self.count += 1;
        shown.push(Shown { event, rest });
        ControlFlow::Continue(())
    }

    /// However crowded the reply, reading must move forward.
    fn least_text(&self) -> usize {
        if self.count == 0 { 1000 } else { 0 }
    }
}

/// The longest start of `text` that takes at most `room` bytes as a JSON string, and those bytes.
fn fit(text: &str, room: usize) -> (&str, usize) {
    let mut bytes = 0;
    for (at, c) in text.char_indices() {
        let size = c.len_utf8() + usize::from(matches!(c, '"' | '\\' | '\n' | '\t'));
        if bytes + size > room {
            return (&text[..at], bytes);
        }
        bytes += size;
    }
    (text, bytes)
}
