//! Waiting for a page with news on it.

use std::time::{Duration, Instant};

use backchannel_schema::Result;
use serde::Serialize;

use crate::bells::Bells;
use crate::cursors::Span;
use crate::reading::{self, Page, Request};
use crate::{Brane, Nid};

/// How a wait is called off.
pub trait Interrupt {
    fn is_cancelled(&self) -> bool;
    /// Rings `bells` for `reader` on cancellation.
    fn wake(&self, bells: &Bells, reader: &Nid);
}

#[derive(Debug, Serialize)]
pub struct Waited {
    pub waited_ms: u64,
    pub timed_out: bool,
}

/// Returns at once if there is news, and otherwise when there is, on cancellation, or after `longest`.
pub fn wait(brane: &Brane, request: &Request, longest: Duration, interrupt: &dyn Interrupt) -> Result<(Page, Waited)> {
    let started = Instant::now();
    let read = || brane.store.read(|db| reading::read(db, brane.home(), request));
    let done = |page, timed_out| Ok((page, Waited { waited_ms: started.elapsed().as_millis() as u64, timed_out }));
    let mut page = read()?;
    if page.has_news {
        return done(page, false);
    }
    let watched = request.cursors.iter().map(|cursor| &cursor.nid).chain([&request.reader]);
    let bell = brane.bells.hang(watched)?;
    interrupt.wake(&brane.bells, &request.reader);
    loop {
        page = read()?;
        if page.has_news {
            return done(page, false);
        }
        let left = longest.saturating_sub(started.elapsed());
        if left.is_zero() || interrupt.is_cancelled() {
            return done(emptied(page, request), true);
        }
        bell.wait(left);
    }
}

/// What ended no wait, such as the reader's own narrations, is kept for a page that has news.
fn emptied(mut page: Page, request: &Request) -> Page {
    for ((cursor, (_, shown)), (_, next)) in request.cursors.iter().zip(&mut page.events).zip(&mut page.next) {
        if let (Span::Range(range), false) = (cursor.span, shown.is_empty()) {
            *next = range.after;
        }
        shown.clear();
    }
    page.delivery.handed.clear();
    page.delivery.settled.clear();
    page
}
