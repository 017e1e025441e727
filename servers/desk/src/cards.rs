//! The cards on a desk, and what the person can do with them.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use backchannel_cards::CardType;
use backchannel_schema::{Error, Result, Stamp, fingerprint, refuse};
use backchannel_text::{clip, one_line};
use serde_json::{Value, json};

use crate::Desk;
use crate::directory::{self, Object, SETTINGS, array_in, read, read_object, write_object};

pub const MANIFEST: &str = "card.json";
pub const MARKUP: &str = "card.html";
pub const STYLE: &str = "card.css";
pub const SCRIPT: &str = "card.js";
pub(crate) const FILES: [&str; 4] = [MANIFEST, MARKUP, STYLE, SCRIPT];
pub(crate) const LONGEST_ID: usize = 40;

pub struct Card {
    pub id: String,
    pub folder: PathBuf,
    /// Its `card.json`, with any fields that we don't know.
    pub(crate) manifest: Value,
    pub is_put_away: bool,
    /// Why its `card.json` could not be read.
    pub damage: Option<Error>,
}

/// All that is on a desk.
pub struct Deck {
    pub name: Option<String>,
    /// By `ord`, then by id.
    pub cards: Vec<Card>,
    /// The ids that are put away, or were forgotten and could not be deleted.
    pub(crate) spoken_for: Vec<String>,
}

impl Card {
    pub fn ord(&self) -> f64 {
        self.manifest["ord"].as_f64().unwrap_or_default()
    }

    pub fn is_pinned(&self) -> bool {
        self.manifest["fixed"] == true
    }

    pub fn title(&self) -> String {
        let given = self.manifest["spec"]["title"].as_str().or(self.manifest["title"].as_str());
        one_line(&clip(given.unwrap_or(&self.id), 120))
    }

    /// When it was drawn, if it is an answer card.
    pub fn answered(&self) -> Option<Stamp> {
        Stamp::parse("at", self.manifest["answer"]["at"].as_str()?).ok()
    }

    /// The project of the agent that drew it.
    pub fn project(&self) -> Option<&str> {
        self.manifest["answer"]["project"].as_str()
    }

    /// A number that changes with any of the card's four files.
    pub fn edition(&self) -> u64 {
        directory::signature(FILES.map(|name| self.folder.join(name)))
    }

    /// A number that changes with what its frame shows.
    pub fn look(&self) -> u64 {
        directory::signature([MARKUP, STYLE, SCRIPT].map(|name| self.folder.join(name)))
    }

    /// One of its files, which are an agent's and may hold anything.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        read(&self.folder.join(name))
    }

    pub fn file(&self, path: &str) -> Result<PathBuf> {
        directory::inside(&self.folder, path)
    }

    /// HTML that is safe on the person's page, drawn afresh from the card's `spec`. `None` for a card with markup or
    /// a script of its own, which must be shown in a sandbox.
    pub fn drawing(&self) -> Result<Option<String>> {
        let spec = &self.manifest["spec"];
        let Some(kind) = spec["type"].as_str().and_then(CardType::named) else { return Ok(None) };
        let is_edited = self.text(MARKUP)?.is_some_and(|markup| self.manifest["drawn"] != fingerprint(&markup));
        if is_edited || self.folder.join(SCRIPT).exists() {
            return Ok(None);
        }
        kind.draw(&spec["data"]).map(Some).map_err(|fault| Error::file(self.folder.join(MANIFEST), fault))
    }

    pub(crate) fn set(&self, field: &str, value: Value) -> Result<()> {
        let path = self.folder.join(MANIFEST);
        let mut manifest = read_object(&path)?;
        manifest.insert(field.into(), value);
        write_object(&path, manifest)
    }
}

fn is_id(name: &str) -> bool {
    let allowed = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    allowed && (1..=LONGEST_ID).contains(&name.len()) && !name.starts_with('-')
}

pub(crate) fn shelf(desk: &Desk) -> Result<PathBuf> {
    let shelf = desk.root.join("cards");
    if shelf.is_symlink() { Err(Error::file(shelf, "is a link, and is not followed")) } else { Ok(shelf) }
}

pub(crate) fn folders(desk: &Desk) -> Result<Vec<(String, PathBuf)>> {
    let shelf = shelf(desk)?;
    let entries = match fs::read_dir(&shelf) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| Error::file(&shelf, error))?,
    };
    let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    Ok(folders
        .filter_map(|entry| Some((entry.file_name().into_string().ok().filter(|id| is_id(id))?, entry.path())))
        .collect())
}

fn ids(settings: &Object, key: &str) -> Vec<String> {
    settings
        .get(key)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(Into::into)
        .collect()
}

pub fn deck(desk: &Desk) -> Result<Deck> {
    some_of_deck(desk, |_| true)
}

fn some_of_deck(desk: &Desk, is_wanted: impl Fn(&str) -> bool) -> Result<Deck> {
    let settings = read_object(&desk.root.join(SETTINGS))?;
    let (hidden, gone) = (ids(&settings, "hidden"), ids(&settings, "gone"));
    let mut cards = Vec::new();
    for (id, folder) in folders(desk)? {
        // A folder with no manifest is still being written.
        if is_wanted(&id) && !gone.contains(&id) && folder.join(MANIFEST).exists() {
            let (manifest, damage) = match read_object(&folder.join(MANIFEST)) {
                Ok(fields) => (fields.into(), None),
                Err(error) => (Value::Null, Some(error)),
            };
            cards.push(Card { is_put_away: hidden.contains(&id), id, folder, manifest, damage });
        }
    }
    cards.sort_by(|one, other| one.ord().total_cmp(&other.ord()).then_with(|| one.id.cmp(&other.id)));
    let name = settings.get("name").and_then(Value::as_str).map(|name| one_line(&clip(name, 80)));
    Ok(Deck { name: name.filter(|name| !name.is_empty()), cards, spoken_for: [hidden, gone].concat() })
}

pub fn find(desk: &Desk, id: &str) -> Result<Card> {
    some_of_deck(desk, |other| other == id)?.cards.pop().ok_or_else(|| missing(id))
}

fn missing(id: &str) -> Error {
    Error::Refused(format!("There is no card {:?} on the desk.", clip(id, LONGEST_ID)))
}

/// A pinned card neither ages out nor can be forgotten.
pub fn pin(desk: &Desk, id: &str, pinned: bool) -> Result<()> {
    let _lock = desk.lock()?;
    find(desk, id)?.set("fixed", pinned.into())
}

pub fn put_away(desk: &Desk, id: &str, away: bool) -> Result<()> {
    let _lock = desk.lock()?;
    enlist(desk, "hidden", &find(desk, id)?.id, away)
}

/// Deletes a card's folder.
pub fn forget(desk: &Desk, id: &str) -> Result<()> {
    let _lock = desk.lock()?;
    let card = find(desk, id)?;
    if card.is_pinned() {
        refuse!("“{}” is pinned. Unpin it first.", card.title());
    }
    delete(desk, &card)
}

/// The manifest goes first, so that whatever may be left is no card. If even that fails, the id is listed as `gone`.
pub(crate) fn delete(desk: &Desk, card: &Card) -> Result<()> {
    if fs::remove_file(card.folder.join(MANIFEST)).and_then(|()| fs::remove_dir_all(&card.folder)).is_err() {
        enlist(desk, "gone", &card.id, true)?;
    }
    if card.is_put_away { enlist(desk, "hidden", &card.id, false) } else { Ok(()) }
}

fn enlist(desk: &Desk, list: &str, id: &str, listed: bool) -> Result<()> {
    let path = desk.root.join(SETTINGS);
    let mut settings = read_object(&path)?;
    let ids = array_in(&mut settings, list, &path)?;
    ids.retain(|other| other != id);
    ids.extend(listed.then(|| json!(id)));
    write_object(&path, settings)
}

/// Changes a card's place with the one before it on view, or after it.
pub fn shift(desk: &Desk, id: &str, earlier: bool) -> Result<()> {
    let _lock = desk.lock()?;
    let mut cards = deck(desk)?.cards;
    cards.retain(|card| !card.is_put_away && card.damage.is_none());
    let from = cards.iter().position(|card| card.id == id).ok_or_else(|| missing(id))?;
    let to = if earlier { from.saturating_sub(1) } else { (from + 1).min(cards.len() - 1) };
    let places: Vec<_> = cards.iter().map(|card| card.ord().clamp(-1e15, 1e15).ceil() as i64).collect();
    cards.swap(from, to);
    // The places stay, but for those that two cards shared.
    let mut least = i64::MIN;
    for (card, place) in cards.iter().zip(places) {
        let ord = place.max(least);
        if ord as f64 != card.ord() {
            card.set("ord", ord.into())?;
        }
        least = ord + 1;
    }
    Ok(())
}
