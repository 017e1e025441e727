//! Each database file and its migrations. A migration is never edited once released: add the next one.

use crate::Database;

/// Configuration, sessions, turns and the ledger's entries.
#[rustfmt::skip]
pub static LEDGER: Database = Database {
    file: "backchannel.sqlite3",
    migrations: &[
        include_str!("../migrations/ledger/001_ledger.sql"),
        include_str!("../migrations/ledger/002_messages.sql"),
        include_str!("../migrations/ledger/003_imports.sql"),
    ],
};

/// Each attempt to make a sound.
pub static AUDIO: Database =
    Database { file: "audio.sqlite3", migrations: &[include_str!("../migrations/audio/001_strikes.sql")] };
