//! Cards that the kit draws in answer to a question. The desk keeps only the latest few, and those that are pinned.

use std::fs;
use std::ops::RangeInclusive;

use backchannel_cards::{CardType, TYPES};
use backchannel_schema::{Error, Problems, Result, Stamp, fingerprint, refuse};
use backchannel_text::{clip, one_line};
use serde_json::{Value, json};

use crate::Desk;
use crate::cards::{self, Card, Deck, LONGEST_ID, MANIFEST, MARKUP, STYLE};
use crate::directory::{Object, write, write_object};

/// The places of answer cards, after those that are made by hand.
const BAND: RangeInclusive<i64> = 1000..=1999;
const LONGEST_TITLE: usize = 120;
const LARGEST_DATA: usize = 500_000;

pub struct Request<'a> {
    pub kind: &'a str,
    pub title: &'a str,
    pub data: Value,
    pub ord: Option<i64>,
    /// The answer card to draw again, in its place.
    pub renews: Option<&'a str>,
    pub project: Option<String>,
}

pub struct Placed {
    pub card: Card,
    pub kind: &'static str,
    pub aged_out: Vec<String>,
}

/// Puts a card on the desk, and deletes the oldest answer cards beyond `keep`.
pub fn render(desk: &Desk, request: Request, keep: usize, now: Stamp) -> Result<Placed> {
    let (kind, drawing) = draw(&request)?;
    let (title, _lock) = (one_line(request.title), desk.lock()?);
    let deck = cards::deck(desk)?;
    let renewed = request.renews.map(|id| renewable(&deck, id)).transpose()?;
    let id = renewed.map_or_else(|| new_id(desk, &deck, kind.name, &title, now), |card| Ok(card.id.clone()))?;
    let ord = match (request.ord, renewed) {
        (Some(ord), _) => ord,
        (None, Some(card)) => card.ord() as i64,
        (None, None) => next_place(&deck)?,
    };
    // Later than every other, so that cards of one millisecond still age in order.
    let latest = deck.cards.iter().filter_map(Card::answered).filter(|at| (now.0..now.0 + 1000).contains(&at.0)).max();
    let at = latest.map_or(now, |latest| Stamp(latest.0 + 1));

    let folder = cards::shelf(desk)?.join(&id);
    let markup = backchannel_cards::section(&id, &title, &drawing);
    let mut manifest = Object::from_iter([
        ("ord".into(), json!(ord)),
        ("answer".into(), json!({ "at": at })),
        ("drawn".into(), json!(fingerprint(&markup))),
        ("spec".into(), json!({ "type": kind.name, "title": title, "data": request.data })),
    ]);
    if let Some(project) = request.project {
        manifest["answer"]["project"] = project.into();
    }
    fs::create_dir_all(&folder).map_err(|error| Error::file(&folder, error))?;
    write(&folder.join(STYLE), backchannel_cards::STYLE)?;
    write(&folder.join(MARKUP), &markup)?;
    write_object(&folder.join(MANIFEST), manifest.clone())?;

    let mut older: Vec<_> = ageing(&deck).filter(|card| card.id != id).collect();
    older.sort_by_cached_key(|card| card.answered());
    older.truncate((older.len() + 1).saturating_sub(keep));
    older.iter().try_for_each(|card| cards::delete(desk, card))?;
    let is_put_away = renewed.is_some_and(|card| card.is_put_away);
    let card = Card { id, folder, manifest: manifest.into(), is_put_away, damage: None };
    Ok(Placed { card, kind: kind.name, aged_out: older.iter().map(|card| card.id.clone()).collect() })
}

fn draw(request: &Request) -> Result<(&'static CardType, String)> {
    let Some(kind) = CardType::named(request.kind) else {
        let names: Vec<_> = TYPES.iter().map(|kind| kind.name).collect();
        refuse!("unknown card type: {:?}; `type` is one of {}", clip(request.kind, 40), names.join(", "))
    };
    let mut problems = Problems::default();
    problems.check_text("title", request.title, LONGEST_TITLE);
    problems.add_if(request.ord.is_some_and(|ord| !BAND.contains(&ord)), "`ord` is out of range; give 1000 to 1999");
    let drawing = match request.data.to_string().len() {
        ..=LARGEST_DATA => {
            kind.draw(&request.data).map_err(|fault| format!("{fault}\n{} takes {}", kind.name, kind.shape))
        }
        _ => Err(format!("`data` is too large; give at most {LARGEST_DATA} bytes of JSON")),
    };
    let drawing = drawing.map_err(|fault| problems.add(fault)).unwrap_or_default();
    problems.into_result().map_err(|why| Error::Refused(format!("not rendered: {why}")))?;
    Ok((kind, drawing))
}

fn ageing(deck: &Deck) -> impl Iterator<Item = &Card> {
    deck.cards.iter().filter(|card| card.answered().is_some() && !card.is_pinned())
}

fn renewable<'a>(deck: &'a Deck, id: &str) -> Result<&'a Card> {
    ageing(deck).find(|card| card.id == id).ok_or_else(|| {
        let id = clip(id, LONGEST_ID);
        Error::Refused(format!(
            "not rendered: `id` {id:?} is gone, pinned or no answer card; leave it out for a new card"
        ))
    })
}

/// After the last answer card. When the band is used up, they all close ranks.
fn next_place(deck: &Deck) -> Result<i64> {
    let banded: Vec<_> =
        deck.cards.iter().filter(|card| card.answered().is_some() && BAND.contains(&(card.ord() as i64))).collect();
    let next = banded.last().map_or(*BAND.start(), |last| last.ord() as i64 + 1);
    if BAND.contains(&next) {
        return Ok(next);
    }
    banded.iter().zip(BAND).try_for_each(|(card, ord)| card.set("ord", ord.into()))?;
    Ok((BAND.start() + banded.len() as i64).min(*BAND.end()))
}

fn new_id(desk: &Desk, deck: &Deck, kind: &str, title: &str, now: Stamp) -> Result<String> {
    let title = title.to_ascii_lowercase();
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let (stem, shelf) = (Vec::from_iter([kind].into_iter().chain(words)).join("-"), cards::shelf(desk)?);
    let numbered = |attempt: u32| {
        let ending = format!(
            "-{}{}",
            now.utc().format("%y%m%d%H%M"),
            if attempt > 1 { format!("-{attempt}") } else { String::new() }
        );
        stem[..stem.len().min(LONGEST_ID - ending.len())].trim_end_matches('-').to_owned() + &ending
    };
    let is_free = |id: &String| shelf.join(id).symlink_metadata().is_err() && !deck.spoken_for.contains(id);
    Ok((1..).map(numbered).find(is_free).unwrap_or_default())
}

/// Deletes the answer cards from before `cutoff` that are not pinned.
pub(crate) fn prune(desk: &Desk, cutoff: Stamp) -> Result<()> {
    let _lock = desk.lock()?;
    ageing(&cards::deck(desk)?)
        .filter(|card| card.answered() < Some(cutoff))
        .try_for_each(|card| cards::delete(desk, card))
}
