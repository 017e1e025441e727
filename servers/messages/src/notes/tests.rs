//! The rules that turn on time.

use backchannel_hosts::origin::Origin;
use backchannel_hosts::{Caller, Client, Evidence};
use backchannel_schema::databases::LEDGER;
use backchannel_schema::turns::{self, NewTurn, Turn};
use backchannel_schema::vocabulary::{ByPerson, Source};

use super::offers::Replies;
use super::*;
use crate::messages::Whose;

const TEXT: &str = "the deploy window opens at nine";

struct Rig {
    ledger: Connection,
    config: Config,
}

fn hour(hour: i64) -> Stamp {
    Stamp(1_800_000_000_000 + hour * 3_600_000)
}

fn caller(session: &str) -> Caller {
    let mut caller = Caller::resolve(&Client::default(), None, None).unwrap();
    (caller.actor.session, caller.evidence) = (session.into(), Evidence::Observed);
    caller
}

impl Rig {
    fn new() -> Self {
        let ledger = Connection::open_in_memory().unwrap();
        LEDGER.migrations.iter().for_each(|migration| ledger.execute_batch(migration).unwrap());
        ledger.execute("INSERT INTO config VALUES ('mailbox.enabled', 'true', 0)", []).unwrap();
        Self { config: Config::read(&ledger).unwrap(), ledger }
    }

    fn at(&self, time: i64) -> Mailbox<'_> {
        Mailbox { ledger: &self.ledger, config: &self.config, now: hour(time) }
    }

    fn hold(&self, from: i64, until: i64) {
        let (not_before, expires) = (Some(hour(from)), Some(hour(until)));
        let draft = Draft { text: TEXT, reason: "r", not_before, expires, series_key: None };
        self.at(0).post(&caller("author"), draft, Problems::default()).unwrap();
    }

    /// Begins a person's turn, and returns its caller and the notes offered.
    fn prompt(&self, session: &str, time: i64) -> (Caller, Vec<i64>) {
        let (source, by_person, circumstances) = (Source::Hook, ByPerson::Yes, Default::default());
        let new = NewTurn { session, prompt_id: None, source, by_person, circumstances };
        turns::begin(&self.ledger, &self.config, new, hour(time)).unwrap();
        let (mut caller, mut offered) = (caller(session), Vec::new());
        caller.find_turn(&self.ledger).unwrap();
        let take = |note: &Note| {
            offered.push(note.id);
            true
        };
        self.at(time).offer(&caller, Origin::Person, take).unwrap();
        (caller, offered)
    }

    fn tell(&self, turn: &Option<Turn>, time: i64) {
        self.at(time).settle(turn.as_ref().unwrap(), Replies::Seen(&[TEXT.into()])).unwrap();
    }

    fn state(&self, time: i64) -> State {
        self.at(time).find(1).unwrap().state
    }
}

#[test]
fn a_note_is_offered_only_between_its_two_times() {
    let rig = Rig::new();
    rig.hold(5, 9);
    assert!(rig.prompt("s", 4).1.is_empty());
    let (caller, offered) = rig.prompt("s", 5);
    rig.tell(&caller.turn, 9);
    assert_eq!((offered, rig.state(9), rig.at(9).pending().unwrap()), (vec![1], State::Expired, 0));
    assert!(rig.prompt("s", 9).1.is_empty() && !rig.at(9).has_unfinished().unwrap());
}

#[test]
fn a_turn_that_the_model_named_first_is_offered_nothing() {
    let rig = Rig::new();
    rig.hold(0, 9);
    let (source, by_person, circumstances) = (Source::Tool, ByPerson::Yes, Default::default());
    let new = NewTurn { session: "s", prompt_id: Some("next"), source, by_person, circumstances };
    let turn = turns::begin(&rig.ledger, &rig.config, new, hour(1)).unwrap().0;
    rig.at(1).offer(&Caller { turn: Some(turn), ..caller("s") }, Origin::Person, |_| true).unwrap();
    assert_eq!(rig.state(1), State::Queued);
}

#[test]
fn the_daily_cap_rolls() {
    let rig = Rig::new();
    (0..6).for_each(|_| rig.hold(0, 999));
    let offers = [0, 10, 11, 12, 23, 24, 25, 34].map(|time| {
        let (caller, offered) = rig.prompt("s", time);
        rig.tell(&caller.turn, time);
        offered.len()
    });
    assert_eq!(offers, [1, 1, 1, 0, 0, 1, 0, 1]);
}

#[test]
fn a_killed_terminal_gives_up_its_note_and_its_claim_after_an_hour() {
    let rig = Rig::new();
    rig.hold(0, 99);
    let (killed, _) = rig.prompt("killed", 0);
    rig.at(0).claim(1, &killed).unwrap();
    assert_eq!([rig.prompt("other", 0).1, rig.prompt("other", 1).1], [vec![], vec![1]]);
    assert!(rig.at(1).claim(1, &killed).is_err());
    rig.tell(&killed.turn, 1);
    assert_eq!(rig.state(1), State::Offered);
}

#[test]
fn a_claim_stands_where_no_reply_can_be_seen_and_falls_even_after_expiry() {
    for (replies, end) in [(Replies::Hidden, State::Surfaced), (Replies::Seen(&[]), State::Expired)] {
        let rig = Rig::new();
        rig.hold(0, 2);
        let (caller, _) = rig.prompt("s", 1);
        rig.at(1).claim(1, &caller).unwrap();
        rig.at(3).settle(&caller.turn.unwrap(), replies).unwrap();
        assert_eq!(rig.state(3), end);
    }
}

#[test]
fn a_recap_gets_the_unexpired_self_notes_and_the_person_can_acknowledge_one_message() {
    let Rig { ledger, config } = &Rig::new();
    let post = |session, audience, text, expires| {
        let draft = messages::Draft { audience, text, box_name: None, reply_to: None, expires };
        messages::post(ledger, config, &caller(session), draft, Problems::default(), hour(0)).unwrap().id
    };
    let own = post("a", Audience::Own, "kept", None);
    post("a", Audience::Own, "stale", Some(hour(1)));
    post("b", Audience::Own, "sibling's", None);
    let mail = post("a", Audience::User, "mail", None);
    let texts = |whose| {
        Vec::from_iter(messages::self_notes(ledger, whose, 9, hour(2)).unwrap().into_iter().map(|note| note.text))
    };
    assert_eq!(texts(Whose::Session("a")), ["kept"]);
    assert_eq!(texts(Whose::Repository(caller("c").project.repository.to_str().unwrap())), ["kept", "sibling's"]);
    assert_eq!(
        [own, mail, mail].map(|id| crate::receipts::acknowledge(ledger, id, hour(2)).unwrap()),
        [false, true, false]
    );
}
