//! What every page works with.

use backchannel_brane_server::Brane;
use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Config, Home, Store};

use crate::access::Access;
use crate::live::Live;

pub struct Console {
    pub home: Home,
    pub ledger: Store,
    pub brane: Brane,
    pub access: Access,
    pub(crate) live: Live,
}

impl Console {
    pub(crate) fn new(home: Home, access: Access) -> Self {
        Self { ledger: Store::new(&home, &LEDGER), brane: Brane::new(&home), home, access, live: Live::default() }
    }

    pub fn config(&self) -> Config {
        Config::load(&self.ledger)
    }
}
