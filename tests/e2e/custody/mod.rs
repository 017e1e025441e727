//! `redact`, `backup` and `restore`.

mod backups;
mod redaction;
