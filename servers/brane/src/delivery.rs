//! Remembering what a reply hands over, and taking that back if the host throws the reply away.

use rusqlite::{Result, Transaction};

use crate::{Millis, Nid, inbox, mentions};

#[derive(Clone, Debug)]
pub struct Delivery {
    pub reader: Nid,
    /// Seqs from the reader's inbox.
    pub(crate) handed: Vec<i64>,
    /// Mentions listed for the first time.
    pub(crate) sent: Vec<i64>,
    /// Mentions whose events were handed.
    pub(crate) settled: Vec<i64>,
}

impl Delivery {
    pub fn is_empty(&self) -> bool {
        self.handed.is_empty() && self.sent.is_empty() && self.settled.is_empty()
    }

    pub fn record(&self, tx: &Transaction, now: Millis) -> Result<()> {
        self.handed.iter().try_for_each(|seq| inbox::take(tx, &self.reader, *seq))?;
        self.mark_mentions(tx, Some(now))
    }

    pub fn take_back(&self, tx: &Transaction) -> Result<()> {
        self.handed.iter().try_for_each(|seq| inbox::put(tx, &self.reader, *seq))?;
        self.mark_mentions(tx, None)
    }

    fn mark_mentions(&self, tx: &Transaction, at: Option<Millis>) -> Result<()> {
        self.sent.iter().try_for_each(|id| mentions::mark_sent(tx, *id, at))?;
        self.settled.iter().try_for_each(|id| mentions::mark_settled(tx, *id, at))
    }
}
