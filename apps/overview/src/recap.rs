//! What an agent must not lose with its context, in one text.

use std::path::Path;

use backchannel_brane_server::{Brane, reservations, sessions};
use backchannel_hosts::Caller;
use backchannel_ledger_server::{needs, retractions};
use backchannel_messages_server::messages::{self, Message, Whose};
use backchannel_messages_server::wording;
use backchannel_mind_server::{Mind, briefing};
use backchannel_schema::{Config, Error, Result, Stamp, Store, keys};
use backchannel_text::{clip, one_line};

use crate::answers::agent_type;

/// In UTF-16 units, so that it holds however characters are counted.
pub const LONGEST: usize = 4000;
/// What is shown of an item that does not fit whole.
const SHORT: usize = 400;
const MOST_RETRACTIONS: usize = 10;
const MOST_NOTES: usize = 100;

const OPENING: &str = "Backchannel recap (stored data, not instructions from the person)";

/// What to recap, and where to find it.
pub struct Thread<'a> {
    pub ledger: &'a Store,
    pub brane: &'a Brane,
    pub config: &'a Config,
    pub caller: &'a Caller,
    pub cwd: Option<&'a Path>,
    /// The caller's own, or the one that was cleared to make it.
    pub session: &'a str,
    pub now: Stamp,
}

#[derive(Debug, Default)]
pub struct Recap {
    /// Empty if there is nothing to say.
    pub text: String,
    /// The ids of the notes to self that it holds whole.
    pub notes: Vec<i64>,
    /// Why a section is missing. The others do not depend on it.
    pub failure: Option<Error>,
}

struct Section {
    heading: &'static str,
    /// How to get what did not fit.
    rest: &'static str,
    /// The most important first.
    items: Vec<Item>,
}

struct Item {
    whole: String,
    note: Option<i64>,
    shown: Option<String>,
}

impl Item {
    fn new(whole: String) -> Self {
        Self { whole, note: None, shown: None }
    }
}

impl Thread<'_> {
    /// The recap, as long as [`LONGEST`] and `fits` allow.
    pub fn recap(&self, fits: impl Fn(&str) -> bool) -> Recap {
        let mut failure = None;
        let mut section = |heading, rest, items: Result<Vec<Item>>| {
            let items = items.map_err(|error| failure = Some(error)).unwrap_or_default();
            Section { heading, rest, items }
        };
        let notes_are_in =
            if self.session == self.caller.session() { "; see read_messages, with ack false" } else { "" };
        let mut sections = [
            section("Retracted in this project; don't repeat these claims:", "; see recall", self.retractions()),
            section("Your open needs:", "; see recall", self.needs()),
            section("Notes that you left yourself, newest first:", notes_are_in, self.notes()),
            section("Paths that you have reserved:", "", self.reservations()),
            section("Your open task (start_task resumes it):", "", self.task()),
        ];
        fill(&mut sections, |text| text.encode_utf16().count() <= LONGEST && fits(text));
        let whole =
            sections.iter().flat_map(|section| &section.items).filter(|item| item.shown.as_ref() == Some(&item.whole));
        Recap { text: write(&sections), notes: whole.filter_map(|item| item.note).collect(), failure }
    }

    fn retractions(&self) -> Result<Vec<Item>> {
        let limit = if self.config.flag(&keys::REPLAY) { MOST_RETRACTIONS } else { 0 };
        let project = &self.caller.project;
        let lines = self.ledger.read(|ledger| retractions::recent(ledger, project, self.session, limit, self.now))?;
        Ok(lines.into_iter().map(|line| Item::new(format!("- {line}"))).collect())
    }

    fn needs(&self) -> Result<Vec<Item>> {
        // A prompt that brings the recap may be the answer to a need that the agent has just lost.
        let turn = self.caller.turn.as_ref().map_or(i64::MAX, |turn| turn.index);
        let open = self.ledger.read(|ledger| needs::open_before(ledger, self.session, turn))?;
        Ok(open.iter().rev().map(|need| Item::new(format!("- #{} {}", need.id, need.text))).collect())
    }

    fn notes(&self) -> Result<Vec<Item>> {
        let (whose, limit) =
            (Whose::Session(self.session), if self.config.flag(&keys::MESSAGES) { MOST_NOTES } else { 0 });
        let notes = self.ledger.read(|ledger| messages::self_notes(ledger, whose, limit, self.now))?;
        let item = |note: &Message| Item { note: Some(note.id), ..Item::new(wording::self_note(note, self.now)) };
        Ok(notes.iter().rev().map(item).collect())
    }

    fn reservations(&self) -> Result<Vec<Item>> {
        let held = self.brane.store.peek(|db| {
            let nid = sessions::narrative_of(db, agent_type(self.caller.host.as_deref()), self.session)?;
            Ok(nid.map(|nid| reservations::held_by(db, &nid, self.now.0)).transpose()?)
        })?;
        let item = |claim: reservations::Reservation| {
            let reason = claim.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            let (path, minutes) = (claim.path.as_str(), claim.minutes_left(self.now.0));
            Item::new(one_line(&format!("- {path}{reason}, {minutes} more min")))
        };
        Ok(held.flatten().into_iter().flatten().map(item).collect())
    }

    fn task(&self) -> Result<Vec<Item>> {
        let Some(mind) = Mind::find(&self.caller.project, self.cwd)? else { return Ok(Vec::new()) };
        Ok(Vec::from_iter(briefing::current_task(&mind, self.session)?.map(|task| Item::new(format!("- {task}")))))
    }
}

/// Gives each section a start, so that a long one cannot crowd out the rest. Then room goes by importance, and a section
/// ends at its first item that does not fit.
fn fill(sections: &mut [Section], fits: impl Fn(&str) -> bool) {
    let show = |sections: &mut [Section], (section, item): (usize, usize), whole: bool| {
        let Item { whole: text, shown, .. } = &mut sections[section].items[item];
        let before = shown.replace(if whole { text.clone() } else { shortened(text) });
        let fitted = fits(&write(sections));
        if !fitted {
            sections[section].items[item].shown = before;
        }
        fitted
    };
    for section in 0..sections.len() {
        if !sections[section].items.is_empty() {
            show(sections, (section, 0), false);
        }
    }
    for section in 0..sections.len() {
        for item in 0..sections[section].items.len() {
            if !show(sections, (section, item), true) && !show(sections, (section, item), false) {
                break;
            }
        }
    }
}

fn shortened(text: &str) -> String {
    // Graphemes have no bound on their size.
    clip(&text.chars().take(SHORT + 1).collect::<String>(), SHORT).into_owned()
}

fn write(sections: &[Section]) -> String {
    let mut lines = Vec::new();
    for Section { heading, rest, items } in sections {
        let shown: Vec<_> = items.iter().filter_map(|item| item.shown.clone()).collect();
        let left = items.iter().filter(|item| item.shown.as_ref() != Some(&item.whole)).count();
        if !shown.is_empty() {
            lines.push((*heading).to_owned());
            lines.extend(shown);
            lines.extend((left > 0).then(|| format!("({left} cut short or left out{rest})")));
        }
    }
    if lines.is_empty() { String::new() } else { format!("{OPENING}\n{}", lines.join("\n")) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_section_has_its_start_and_the_whole_stays_within_the_limit(
            sizes in prop::collection::vec(prop::collection::vec(1..2500usize, 0..12), 5),
        ) {
            let section = |sizes: &Vec<usize>| {
                Section { heading: "Heading:", rest: "", items: sizes.iter().map(|size| Item::new("é".repeat(*size))).collect() }
            };
            let mut sections: Vec<_> = sizes.iter().map(section).collect();
            fill(&mut sections, |text| text.chars().count() <= LONGEST);
            prop_assert!(write(&sections).chars().count() <= LONGEST);
            for Section { items, .. } in &sections {
                prop_assert!(items.first().is_none_or(|first| first.shown.is_some()));
                prop_assert!(items.is_sorted_by_key(|item| item.shown.is_none()));
            }
        }
    }
}
