//! Codex's `config.toml`: its servers, and its record of which hooks the person has reviewed.

use backchannel_schema::{Home, Result};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::hooks::{self, Placed};
use super::json::Outcome;
use super::{Change, Entry, Settings, Suite};
use crate::Host;

/// The changes to `settings`' servers, and to the reviews that follow from this change of its hooks.
pub fn changes(settings: &Settings, suite: &Suite, hooks_before: &Value, hooks_after: &Value) -> Result<Vec<Change>> {
    let mut files = vec![Change::of(&settings.servers)?];
    edit(&mut files[0], |root| place_servers(root, suite))?;
    let reviews = Settings::of_user(Host::Codex).servers;
    if reviews != settings.servers {
        files.insert(0, Change::of(&reviews)?);
    }
    edit(&mut files[0], |root| {
        within(root, "hooks", |hooks| {
            within(hooks, "state", |state| {
                carry_reviews(state, settings, hooks_before, hooks_after);
                Ok(())
            })
        })
    })?;
    Ok(files)
}

pub fn entries(file: &Change) -> Result<Vec<Entry>> {
    let root = parse(file)?;
    let entry = |(name, entry): (&str, &Item)| Entry {
        name: name.into(),
        command: entry.get("command").and_then(Item::as_str).unwrap_or_default().into(),
        arguments: (entry.get("args").and_then(Item::as_array).into_iter().flatten())
            .filter_map(|word| word.as_str().map(Into::into))
            .collect(),
        home: entry.get("env").and_then(|env| env.get(Home::VARIABLE)?.as_str()).map(Home::at),
    };
    Ok(root.get("mcp_servers").and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter).map(entry).collect())
}

pub fn plugins(file: &Change) -> Result<Vec<String>> {
    let root = parse(file)?;
    let plugins = root.get("plugins").and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter);
    let is_on = |plugin: &Item| plugin.get("enabled").and_then(Item::as_bool) != Some(false);
    Ok(plugins.filter(|(_, plugin)| is_on(plugin)).map(|(name, _)| name.into()).collect())
}

pub fn unreviewed(settings: &Settings, hooks: &Value) -> Result<usize> {
    let root = parse(&Change::of(&Settings::of_user(Host::Codex).servers)?)?;
    let review = |placed: &Placed| root.get("hooks")?.get("state")?.get(key(settings, placed))?.get("trusted_hash");
    Ok(hooks::all(hooks).filter(|placed| hooks::is_ours(placed.hook) && review(placed).is_none()).count())
}

/// A review is filed under the hook's position.
fn key(settings: &Settings, placed: &Placed) -> String {
    let words = placed.event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    let event: String = words.skip(1).collect();
    format!("{}:{event}:{}:{}", settings.hooks.display(), placed.group, placed.index)
}

/// Drops the reviews of hooks that went or changed, and moves those of the person's hooks that moved up in their place.
fn carry_reviews(state: &mut dyn TableLike, settings: &Settings, before: &Value, after: &Value) {
    let mut unclaimed: Vec<_> = hooks::all(after).collect();
    for old in hooks::all(before) {
        let same = unclaimed.iter().position(|new| new.event == old.event && new.hook == old.hook);
        let (from, to) = (key(settings, &old), same.map(|at| key(settings, &unclaimed.remove(at))));
        if to.as_ref() != Some(&from)
            && let Some((review, to)) = state.remove(&from).zip(to)
        {
            state.insert(&to, review);
        }
    }
}

fn place_servers(root: &mut dyn TableLike, suite: &Suite) -> Outcome {
    within(root, "mcp_servers", |entries| {
        suite.servers.iter().try_for_each(|server| {
            if !server.wanted {
                entries.remove(server.name);
                return Ok(());
            }
            within(entries, server.name, |entry| {
                set(entry, "command", Some(&suite.binary(server.name)));
                for variable in &server.variables {
                    let passed = entry.entry("env_vars").or_insert(toml_edit::value(toml_edit::Array::new()));
                    let passed = passed.as_array_mut().ok_or("`env_vars` should be a list")?;
                    if !passed.iter().any(|name| name.as_str() == Some(variable)) {
                        passed.push(*variable);
                    }
                }
                within(entry, "env", |env| {
                    set(env, Home::VARIABLE, suite.home.as_ref().map(|home| home.path().to_string_lossy()).as_deref());
                    Ok(())
                })
            })
        })
    })
}

fn set(table: &mut dyn TableLike, key: &str, text: Option<&str>) {
    match text {
        _ if table.get(key).and_then(Item::as_str) == text => None,
        Some(text) => table.insert(key, toml_edit::value(text)),
        None => table.remove(key),
    };
}

/// Edits the table at `key`, which is made if it is missing, and removed if the edit is what empties it.
fn within(parent: &mut dyn TableLike, key: &str, change: impl FnOnce(&mut dyn TableLike) -> Outcome) -> Outcome {
    let was_there = parent.contains_key(key);
    if !was_there {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or(format!("`{key}` should be a table"))?;
    let was_empty = table.is_empty();
    change(table)?;
    if table.is_empty() && !(was_there && was_empty) {
        parent.remove(key);
    }
    Ok(())
}

fn parse(file: &Change) -> Result<DocumentMut> {
    file.text().parse().map_err(|why| file.unparsable(why))
}

fn edit(file: &mut Change, change: impl FnOnce(&mut dyn TableLike) -> Outcome) -> Result<()> {
    let mut root = parse(file)?;
    let untouched = root.to_string();
    change(root.as_table_mut()).map_err(|why| file.unparsable(why))?;
    if root.to_string() != untouched {
        file.set_text(root.to_string());
    }
    Ok(())
}
