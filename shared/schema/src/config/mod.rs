//! The person's choices: a row of the `config` table, else the default in the registry of [`keys`].
//!
//! Reading is forgiving, since a bad value must not stop a hook: what fails its key's check counts as unset. Writing,
//! in [`edit`], is strict.

pub mod edit;
pub mod keys;
mod kind;

use std::collections::BTreeMap;

pub use kind::Kind;
use rusqlite::Connection;

use crate::vocabulary::Channel;
use crate::{Result, Store};

/// One entry of the registry.
#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub default: Option<&'static str>,
    pub meaning: &'static str,
}

impl Key {
    /// In any letter case.
    pub fn named(name: &str) -> Option<&'static Key> {
        keys::ALL.iter().copied().find(|key| key.name.eq_ignore_ascii_case(name))
    }
}

/// The configuration at one moment. The default value has no overrides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    overrides: BTreeMap<String, String>,
    unreadable: bool,
}

impl Config {
    pub fn read(connection: &Connection) -> Result<Self> {
        let mut select = connection.prepare_cached("SELECT CAST(key AS TEXT), CAST(value AS TEXT) FROM config")?;
        let overrides = select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        Ok(Self { overrides, unreadable: false })
    }

    /// Never fails and creates nothing. If the table can't be read, all is at its default, and privacy keys say no.
    pub fn load(ledger: &Store) -> Self {
        match ledger.peek(|transaction| Self::read(transaction)) {
            Ok(config) => config.unwrap_or_default(),
            Err(_) => Self { unreadable: true, ..Self::default() },
        }
    }

    /// The stored text, valid or not.
    pub fn stored(&self, name: &str) -> Option<&str> {
        self.overrides.get(name).map(String::as_str)
    }

    /// The person's choice for `key`, if they made a valid one.
    pub fn chosen(&self, key: &Key) -> Option<&str> {
        self.stored(key.name).filter(|value| key.kind.holds(value))
    }

    /// The value in force.
    pub fn text(&self, key: &Key) -> Option<&str> {
        if self.unreadable && key.name.starts_with("privacy.") {
            Some("false")
        } else {
            self.chosen(key).or(key.default)
        }
    }

    pub fn flag(&self, key: &Key) -> bool {
        self.text(key) == Some("true")
    }

    pub fn number(&self, key: &Key) -> i64 {
        self.text(key).and_then(|value| value.parse().ok()).unwrap_or_default()
    }

    pub fn list(&self, key: &Key) -> impl Iterator<Item = &str> {
        kind::items(self.text(key).unwrap_or_default())
    }

    /// The channels that are switched on, in their usual order.
    pub fn channels(&self) -> Vec<Channel> {
        let listed = |channel: &Channel| self.list(&keys::CHANNELS).any(|item| item.parse() == Ok(*channel));
        Channel::ALL.iter().copied().filter(listed).collect()
    }

    /// The longest text that may be written on `channel`.
    pub fn max_chars(&self, channel: Channel) -> usize {
        Key::named(&format!("channels.{channel}.max_chars")).map_or(0, |key| self.number(key) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Config {
        Config { overrides: [(name.to_owned(), value.to_owned())].into(), unreadable: false }
    }

    #[test]
    fn every_default_is_valid_and_every_channel_has_a_limit() {
        for key in keys::ALL {
            assert!(key.default.is_none_or(|value| key.kind.holds(value)), "{}", key.name);
        }
        assert_eq!(Config::default().channels(), Channel::ALL);
        assert!(Channel::ALL.iter().all(|channel| Config::default().max_chars(*channel) == 200));
    }

    #[test]
    fn a_stored_value_that_is_not_valid_counts_as_unset() {
        assert!(!with("mailbox.enabled", "TRUE").flag(&keys::MAILBOX));
        assert!(with("privacy.store_cwd", "no").flag(&keys::STORE_CWD));
        assert_eq!(with("retention.days", "-4").number(&keys::RETENTION_DAYS), 0);
        assert_eq!(with("window.browser", "sure").text(&keys::WINDOW_BROWSER), Some("ask"));
    }

    #[test]
    fn an_unreadable_table_gives_no_consent_and_stores_nothing_private() {
        let config = Config { unreadable: true, ..Config::default() };
        assert!(!config.flag(&keys::STORE_QUOTES) && !config.flag(&keys::SHARE) && config.flag(&keys::GATE_SIGNATURE));
    }
}
