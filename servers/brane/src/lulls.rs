//! Remembering that a session had no news, so that its next hook need not open the database to learn the same.
//!
//! A lull is a digest of the session and the database's edition. It says something about one past state, which stays
//! true, so the file of them needs no lock and no cleaning: a digest that is stale, torn or overwritten only fails to match.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use backchannel_schema::digest;

use crate::Brane;
use crate::seats::Sitter;

const FILE: &str = "run/lulls";
const SLOTS: u64 = 512;

/// The claim that a session is seated and has been told everything, in the database as it is now.
pub struct Lull<'a> {
    brane: &'a Brane,
    offset: u64,
    digest: [u8; 8],
}

impl<'a> Lull<'a> {
    /// To be made before the database is read.
    pub fn now(brane: &'a Brane, agent_type: &str, session: &str, sitter: Sitter) -> Option<Self> {
        let who = format!("{agent_type} {} {session}", sitter.host());
        let state = digest(&format!("{} {who}", brane.store.edition()?));
        Some(Self { brane, offset: digest(&who) % SLOTS * 8, digest: state.to_le_bytes() })
    }

    pub fn is_known(&self) -> bool {
        let mut found = [0; 8];
        self.slot(File::options().read(true)).and_then(|mut file| file.read_exact(&mut found)).is_ok()
            && found == self.digest
    }

    /// If this fails, the next hook reads the database.
    pub fn remember(&self) {
        let _ = self.brane.home().folder("run");
        let _ = self.slot(File::options().write(true).create(true)).and_then(|mut file| file.write_all(&self.digest));
    }

    fn slot(&self, options: &std::fs::OpenOptions) -> std::io::Result<File> {
        let mut file = options.open(self.brane.home().join(FILE))?;
        file.seek(SeekFrom::Start(self.offset)).map(|_| file)
    }
}
