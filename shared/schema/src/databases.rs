//! Each database file and its migrations. A migration is never edited once released: add the next one.

use crate::Database;

pub static ALL: [&Database; 4] = [&LEDGER, &BRANE, &AUDIO, &SEARCH];

/// The search index. It is derived from the others, and safe to delete.
pub static SEARCH: Database =
    Database { file: "search.sqlite3", migrations: &[include_str!("../migrations/search/001_index.sql")] };

/// Narratives and their events.
pub static BRANE: Database =
    Database { file: "brane.sqlite3", migrations: &[include_str!("../migrations/brane/001_narratives.sql")] };

/// Configuration, sessions, turns and the ledger's entries.
#[rustfmt::skip]
pub static LEDGER: Database = Database {
    file: "backchannel.sqlite3",
    migrations: &[
        include_str!("../migrations/ledger/001_ledger.sql"),
        include_str!("../migrations/ledger/002_messages.sql"),
        include_str!("../migrations/ledger/003_imports.sql"),
        include_str!("../migrations/ledger/004_desk.sql"),
        include_str!("../migrations/ledger/005_needs.sql"),
        include_str!("../migrations/ledger/006_word_batches.sql"),
    ],
};

/// Each attempt to make a sound.
pub static AUDIO: Database =
    Database { file: "audio.sqlite3", migrations: &[include_str!("../migrations/audio/001_strikes.sql")] };
