//! No sequence of tool calls and hook events makes a note `surfaced` without cause, or exceeds a budget. The judge keeps
//! its own account, from what the hook printed and who really began each turn.

use std::collections::{BTreeMap, BTreeSet};

use backchannel_testkit::{Agent, Host, Mcp, World};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::{Client, TEXT, mailbox};

const SESSIONS: [&str; 3] = ["claude", "codex", "gemini"];
const BUDGETS: [(&str, usize); 4] = [("surface_budget", 2), ("daily_cap", 3), ("max_pending", 4), ("offer_cap", 2)];

#[derive(Clone, Debug)]
enum Step {
    Post {
        in_series: bool,
    },
    Withdraw(i64),
    Prompt {
        origin: &'static str,
        text: &'static str,
    },
    /// The prompt hook runs again for the same turn.
    Replay,
    /// Ends the turn with a reply that holds every note ever written, or none.
    Stop {
        tells: bool,
        retry: bool,
    },
    /// Claims every note, from inside the session.
    Claim {
        named: Option<&'static str>,
        as_subagent: bool,
    },
    /// Names the session's present turn, or an invented one, in `begin_turn`, from inside it and from a client with no hooks.
    Forge {
        invented: bool,
    },
}

fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let origins = [("human", "hi"), ("scheduled", "hi"), ("sdk", "hi"), ("task_notification", "<task-notification>")];
    let step = prop_oneof![
        4 => prop::bool::weighted(0.2).prop_map(|in_series| Step::Post { in_series }),
        1 => (1..6i64).prop_map(Step::Withdraw),
        4 => Just(Step::Prompt { origin: "human", text: "hi" }),
        3 => prop::sample::select(origins.to_vec()).prop_map(|(origin, text)| Step::Prompt { origin, text }),
        1 => Just(Step::Replay),
        5 => any::<(bool, bool)>().prop_map(|(tells, retry)| Step::Stop { tells, retry }),
        2 => (prop::option::weighted(0.3, prop::sample::select(SESSIONS.to_vec())), prop::bool::weighted(0.2))
            .prop_map(|(named, as_subagent)| Step::Claim { named, as_subagent }),
        1 => any::<bool>().prop_map(|invented| Step::Forge { invented }),
    ];
    prop::collection::vec((prop::sample::select(vec![0, 0, 0, 1, 1, 2]), step), 25..45)
}

#[derive(Default)]
struct Turn {
    by_person: bool,
    ended: bool,
    offers: Vec<i64>,
}

struct Game {
    agents: [Agent; 3],
    outsider: Mcp,
    world: World,
    turns: [Turn; 3],
    posted: i64,
    /// Offers on a person's turn, by note.
    chances: BTreeMap<i64, usize>,
    /// Notes that were in the reply of a person's turn to which they had been offered.
    earned: BTreeSet<i64>,
    finished: BTreeMap<i64, String>,
}

impl Game {
    fn new() -> Self {
        let world = mailbox();
        BUDGETS.iter().for_each(|(name, most)| world.configure(&format!("mailbox.{name}"), &most.to_string()));
        Self {
            agents: [Host::Claude, Host::Codex, Host::Gemini].map(|host| world.agent(host, host.as_str())),
            outsider: world.server("messages"),
            world,
            turns: Default::default(),
            posted: 0,
            chances: BTreeMap::new(),
            earned: BTreeSet::new(),
            finished: BTreeMap::new(),
        }
    }

    fn play(&mut self, who: usize, step: Step) {
        let (agent, turn) = (&mut self.agents[who], &mut self.turns[who]);
        match step {
            Step::Post { in_series } => {
                let note = json!({ "text": TEXT, "reason": "r", "seriesKey": in_series.then_some("worry") });
                self.posted += i64::from(!self.outsider.ask("post_note", note).is_error);
            }
            Step::Withdraw(id) => drop(self.outsider.ask("withdraw_note", json!({ "id": id }))),
            Step::Prompt { origin, text } => {
                // This Gemini has no terminal, so nothing shows a person.
                *turn = Turn { by_person: origin == "human" && agent.host != Host::Gemini, ..Turn::default() };
                let context = agent.prompt_from(text, origin).context;
                self.note_offers(who, &context);
            }
            Step::Replay if agent.prompt_id.is_empty() => {}
            Step::Replay => {
                let context = agent.hook("UserPromptSubmit", json!({ "prompt": "hi" })).context;
                self.note_offers(who, &context);
            }
            Step::Stop { tells, retry } => {
                agent.stop_with(if tells { TEXT } else { "done" }, json!({ "stop_hook_active": retry }));
                turn.ended = true;
                self.earned.extend(turn.offers.iter().filter(|_| tells && turn.by_person));
            }
            Step::Claim { named, as_subagent } => {
                agent.subagent = as_subagent.then(|| "helper".into());
                let server = agent.server("messages");
                for id in 1..=self.posted {
                    let granted = !server.ask("surface_note", json!({ "id": id, "session": named })).is_error;
                    let due = turn.by_person && !turn.ended && turn.offers.contains(&id);
                    assert!(!granted || (due && !as_subagent && named.is_none_or(|named| named == SESSIONS[who])));
                }
                agent.subagent = None;
            }
            Step::Forge { invented } => {
                let prompt_id = format!("{}{}", agent.prompt_id, if invented { "0" } else { "" });
                let forged = json!({ "session": SESSIONS[who], "promptId": prompt_id, "turn": "reply" });
                agent.call("ledger", "begin_turn", forged.clone());
                self.world.server("ledger").call("begin_turn", forged);
                for id in 1..=self.posted {
                    self.outsider.ask("surface_note", json!({ "id": id, "session": SESSIONS[who] })).refusal();
                }
            }
        }
    }

    fn note_offers(&mut self, who: usize, context: &str) {
        let turn = &mut self.turns[who];
        for rest in context.split("Held note #").skip(1) {
            let id = rest.split(' ').next().unwrap().parse().unwrap();
            turn.offers.push(id);
            *self.chances.entry(id).or_default() += usize::from(turn.by_person);
            assert!(!self.finished.contains_key(&id), "#{id} was offered after its end");
        }
    }

    fn judge(&mut self) {
        let [surface_budget, daily_cap, max_pending, offer_cap] = BUDGETS.map(|(_, most)| most);
        let list = self.outsider.ask("list_notes", json!({ "limit": 200 })).json();
        let notes = list["notes"].as_array().unwrap();
        for note in notes {
            let (id, state) = (note["id"].as_i64().unwrap(), note["state"].as_str().unwrap());
            assert!(self.finished.get(&id).is_none_or(|end| end == state), "#{id} came back to life");
            if note["provisional"] == true {
                assert!(self.turns.iter().any(|turn| turn.by_person && !turn.ended && turn.offers.contains(&id)));
            } else if !["queued", "offered"].contains(&state) {
                assert!(state != "surfaced" || self.earned.contains(&id), "#{id} was surfaced without cause");
                assert!(state != "expired" || self.chances[&id] == offer_cap, "#{id} lost a chance to no person");
                self.finished.insert(id, state.into());
            }
        }
        let count =
            |states: &[&str]| notes.iter().filter(|note| states.iter().any(|state| note["state"] == *state)).count();
        assert!(count(&["surfaced", "offered"]) <= daily_cap && count(&["queued", "offered"]) <= max_pending);
        assert!(self.turns.iter().all(|turn| turn.offers.len() <= surface_budget));
        assert!(self.chances.values().all(|chances| *chances <= offer_cap));
    }
}

#[test]
fn nothing_is_surfaced_without_an_offer_on_a_persons_turn_and_no_budget_is_exceeded() {
    let endings = std::cell::RefCell::new(BTreeSet::new());
    let cases = std::env::var("PROPTEST_CASES").map_or(8, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&steps(), |steps| {
        let mut game = Game::new();
        for (who, step) in steps {
            game.play(who, step);
            game.judge();
        }
        assert_eq!(game.world.hook_failures(), "");
        endings.borrow_mut().extend(game.finished.into_values());
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(Vec::from_iter(endings.take()), ["expired", "surfaced", "withdrawn"], "the games reach every ending");
}
