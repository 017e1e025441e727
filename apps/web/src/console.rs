//! What every page works with.

use std::sync::Arc;

use backchannel_brane_memory::Memory;
use backchannel_brane_server::narratives::{self, Narrative};
use backchannel_brane_server::{Brane, Nid};
use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Config, Error, Home, Result, Store};
use backchannel_text::clip;

use crate::access::Access;
use crate::live::Live;

pub struct Console {
    pub home: Home,
    pub ledger: Store,
    pub brane: Brane,
    pub memory: Arc<Memory>,
    pub access: Access,
    pub(crate) live: Live,
}

impl Console {
    pub(crate) fn new(home: Home, access: Access) -> Self {
        Self {
            ledger: Store::new(&home, &LEDGER),
            brane: Brane::new(&home),
            memory: Memory::new(&home).into(),
            home,
            access,
            live: Live::default(),
        }
    }

    /// The narrative that an address names.
    pub fn narrative(&self, nid: &str) -> Result<Narrative> {
        let read = |nid| self.brane.store.peek(|db| Ok(narratives::get(db, &nid)?));
        let found = Nid::parse(nid).map(read).transpose()?.flatten().flatten();
        found.ok_or_else(|| Error::Refused(format!("There is no narrative {:?}.", clip(nid, 70))))
    }

    pub fn config(&self) -> Config {
        Config::load(&self.ledger)
    }
}
