//! Showing and changing the configuration, the same for the `configure` tool and the command line.

use std::path::Path;

use backchannel_text::{clip, exceeds, one_line};
use rusqlite::Connection;
use serde::Serialize;

use super::{Config, Key, Kind, keys};
use crate::{Result, Stamp, refuse};

/// Keys that change a server's list of tools, or their schemas.
const CHANGES_TOOLS: [&Key; 9] = [
    &keys::CHANNELS,
    &keys::FORECAST,
    &keys::AUDIO,
    &keys::AUDIO_TTS,
    &keys::DWELLING,
    &keys::DWELLING_PATH,
    &keys::MAILBOX,
    &keys::MESSAGES,
    &keys::DESK_PATH,
];

/// A key and the value in force.
#[derive(Debug, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: Option<String>,
    pub source: Origin,
    #[serde(skip)]
    pub meaning: &'static str,
}

crate::vocabulary! {
    /// Where a [`Setting`] comes from.
    Origin {
        Override = "override",
        Default = "default",
        /// Stored under a key that this version does not know.
        Unknown = "unknown",
    }
}

impl Setting {
    pub fn of(config: &Config, name: &str) -> Self {
        let (value, source, meaning) = match Key::named(name) {
            Some(key) if config.chosen(key).is_some() => (config.text(key), Origin::Override, key.meaning),
            Some(key) => (config.text(key), Origin::Default, key.meaning),
            None => (config.stored(name), Origin::Unknown, ""),
        };
        Self { key: name.to_owned(), value: value.map(Into::into), source, meaning }
    }
}

/// Every known key, then any other that is stored.
pub fn list(config: &Config) -> Vec<Setting> {
    let unknown = config.overrides.keys().map(String::as_str).filter(|name| Key::named(name).is_none());
    keys::ALL.iter().map(|key| key.name).chain(unknown).map(|name| Setting::of(config, name)).collect()
}

/// Checks and stores one value. Returns what to tell the one who asked.
pub fn set(connection: &Connection, name: &str, value: &str, now: Stamp) -> Result<String> {
    let Some(key) = editable(name)? else {
        if exceeds(value, 2000) {
            refuse!("`value` is too long; at most 2000 characters are accepted");
        }
        store(connection, name, value, now)?;
        return Ok(format!(
            "{name} = {}\nwarning: unknown key; stored as given, and not used by this version",
            one_line(value)
        ));
    };
    let name = key.name;
    let exists = |value: &String| !matches!(key.kind, Kind::Directory) || Path::new(value).is_dir();
    let Some(value) = key.kind.canonical(value).filter(exists) else {
        refuse!("`value`: {:?} is not valid for {name}; expected {}", clip(value, 60), key.kind.accepts());
    };
    let before = Config::read(connection)?;
    let enabling = value == "true";
    if name == keys::DWELLING.name
        && enabling
        && !before.text(&keys::DWELLING_PATH).is_some_and(|path| Path::new(path).is_dir())
    {
        refuse!("set dwelling.path to {} before enabling the dwelling", Kind::Directory.accepts());
    }
    if name == keys::SHARE.name && !enabling {
        remove(connection, keys::SHARE_OPTED_IN.name)?;
    } else if name == keys::SHARE.name && !(before.flag(key) && before.text(&keys::SHARE_OPTED_IN).is_some()) {
        store(connection, keys::SHARE_OPTED_IN.name, &now.to_string(), now)?;
    }
    store(connection, name, &value, now)?;
    Ok(format!("{name} = {value}{}", restart_note(name)))
}

/// Removes an override. Returns what to tell the one who asked.
pub fn unset(connection: &Connection, name: &str) -> Result<String> {
    let key = editable(name)?;
    let name = key.map_or(name, |key| key.name);
    remove(connection, name)?;
    if name == keys::SHARE.name {
        remove(connection, keys::SHARE_OPTED_IN.name)?;
    }
    Ok(format!("{name} unset; {}{}", describe_default(key), restart_note(name)))
}

/// What applies when a key has no override.
pub fn describe_default(key: Option<&Key>) -> String {
    match key.map(|key| key.default) {
        Some(Some(default)) => format!("the default is {default}"),
        Some(None) => "it has no default".into(),
        None => "it is not a known key".into(),
    }
}

fn editable(name: &str) -> Result<Option<&'static Key>> {
    if name.is_empty() || name.len() > 128 || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
        refuse!("`key` must be 1 to 128 characters with no spaces, like gate.signature");
    }
    match Key::named(name) {
        Some(Key { kind: Kind::Kept, .. }) => {
            refuse!("`key`: {name} is kept by Backchannel itself; change share.enabled")
        }
        key => Ok(key),
    }
}

fn restart_note(name: &str) -> &'static str {
    let changes_tools = CHANGES_TOOLS.iter().any(|key| key.name == name);
    if changes_tools { "\nThis changes the tools on offer. Restart a host that does not pick that up." } else { "" }
}

fn store(connection: &Connection, name: &str, value: &str, now: Stamp) -> Result<()> {
    connection.execute("REPLACE INTO config VALUES (?, ?, ?)", (name, value, now))?;
    Ok(())
}

fn remove(connection: &Connection, name: &str) -> Result<()> {
    connection.execute("DELETE FROM config WHERE key = ?", [name])?;
    Ok(())
}
