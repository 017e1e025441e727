//! A held note's ladder, on each host.

use backchannel_testkit::{Agent, Host, World};
use serde_json::json;

use super::{Client, TEXT, begun, mailbox, offered};

/// Each note's state and the chances that it has used, oldest first.
fn ladder(world: &World) -> Vec<String> {
    let notes = world.cli_json(&["notes"]);
    let rung = |note: &serde_json::Value| format!("{} {}", note["state"].as_str().unwrap(), note["offerCount"]);
    assert_eq!(world.hook_failures(), "");
    notes.as_array().unwrap().iter().rev().map(rung).collect()
}

fn holding_one() -> World {
    let world = mailbox();
    world.server("messages").hold(TEXT);
    world
}

/// A person's turn in which the model shows what it is offered. Returns that.
fn obliging_turn(agent: &mut Agent) -> String {
    let shown = offered(&agent.prompt("hi").context);
    agent.stop(&format!("Hello.\n{shown}"));
    shown
}

#[test]
fn a_note_in_the_reply_is_surfaced_with_no_tool_call() {
    for host in [Host::Claude, Host::Codex] {
        let world = holding_one();
        let mut agent = world.agent(host, "s");
        let shown = offered(&agent.prompt("hi").context);
        assert!(
            shown.starts_with("> 📬 Held note #1 — written ")
                && shown.ends_with(&format!("reason: it can wait\n> {TEXT}"))
        );
        assert_eq!(ladder(&world), ["offered 1"]);
        agent.say(&shown);
        assert_eq!(agent.stop("And now it is done.").notice, "");
        assert_eq!(ladder(&world), ["surfaced 1"], "{host}");
        assert_eq!(obliging_turn(&mut agent), "");
    }
}

#[test]
fn the_hook_supplies_a_provenance_that_the_reply_left_out() {
    let world = holding_one();
    assert!(begun(&world, Host::Claude, "s").stop(TEXT).notice.starts_with("📬 Held note #1 — written"));
    assert_eq!(ladder(&world), ["surfaced 1"]);
}

#[test]
fn a_claim_that_the_reply_does_not_bear_out_does_not_stand() {
    for host in [Host::Claude, Host::Codex] {
        let world = holding_one();
        let mut agent = begun(&world, host, "s");
        assert!(agent.ask("surface_note", json!({ "id": 1, "session": "other" })).refusal().contains("`session`"));
        agent.subagent = Some("helper".into());
        assert!(agent.ask("surface_note", json!({ "id": 1 })).refusal().contains("not offered to you"));
        agent.subagent = None;
        assert!(agent.ask("surface_note", json!({ "id": 1 })).ok().starts_with("surfaced note #1 into turn s-p1"));
        assert_eq!(world.cli_json(&["notes"])[0]["provisional"], true);
        agent.stop("I told you about held note #1.");
        assert_eq!(ladder(&world), ["queued 1"]);
        assert!(agent.ask("surface_note", json!({ "id": 1 })).refusal().contains("is queued"));

        agent.prompt("hi");
        agent.ask("surface_note", json!({ "id": 1 })).ok();
        agent.stop(TEXT);
        assert_eq!(ladder(&world), ["surfaced 2"]);
        assert!(world.cli_json(&["notes"])[0]["provisional"].is_null());
    }
}

#[test]
fn a_claimed_note_keeps_its_place_in_the_queue_until_the_reply_is_seen() {
    let world = holding_one();
    world.configure("mailbox.max_pending", "1");
    let mut agent = begun(&world, Host::Codex, "s");
    agent.ask("surface_note", json!({ "id": 1 })).ok();
    assert!(agent.ask("post_note", json!({ "text": "t", "reason": "r" })).refusal().contains("queue is full"));
    agent.stop(TEXT);
    assert_eq!(agent.hold("next"), 2);
}

#[test]
fn an_interrupted_turn_is_judged_by_its_transcript() {
    let world = holding_one();
    let mut agent = begun(&world, Host::Claude, "s");
    agent.ask("surface_note", json!({ "id": 1 })).ok();
    agent.call("ledger", "begin_turn", json!({ "session": "s", "promptId": "invented" }));
    assert_ne!(offered(&agent.prompt("no, wait").context), "");
    agent.say(TEXT);
    agent.hook("SessionEnd", json!({}));
    assert_eq!(ladder(&world), ["surfaced 2"]);
}

#[test]
fn a_note_said_after_a_blocked_stop_counts() {
    let world = holding_one();
    world.configure("gate.signature", "true");
    let mut agent = begun(&world, Host::Claude, "s");
    let blocked = agent.stop("unsigned");
    assert_ne!(blocked.block, "");
    agent.retry(&blocked, TEXT);
    assert_eq!(ladder(&world), ["surfaced 1"]);
}

#[test]
fn a_turn_that_no_person_is_known_to_begin_is_offered_nothing() {
    let world = mailbox();
    let mut agent = begun(&world, Host::Claude, "s");
    agent.hold(TEXT);
    agent.stop_with("ok", json!({ "session_crons": [{ "prompt": "check CI" }] }));
    let contexts = [
        agent.prompt_from("check CI", "scheduled"),
        agent.prompt_from("<task-notification>done", "task_notification"),
        agent.prompt("[backchannel] you were spawned"),
        world.agent(Host::Claude, "p").headless().prompt("hi"),
        world.agent(Host::Codex, "exec").headless().prompt("hi"),
        // With no terminal, and no arguments of Gemini's, nothing will ever say.
        world.agent(Host::Gemini, "unknown").prompt("hi"),
    ];
    assert_eq!(contexts.map(|output| offered(&output.context)), [""; 6]);
    agent.stop(TEXT);
    assert_eq!(ladder(&world), ["queued 0"]);
}

#[test]
fn an_offer_found_too_late_to_be_unattended_costs_no_chance() {
    let world = holding_one();
    let mut agent = world.agent(Host::Claude, "s");
    for _ in 0..5 {
        let shown = offered(&agent.prompt_from("check CI", "scheduled").context);
        assert_ne!(shown, "");
        assert!(agent.ask("surface_note", json!({ "id": 1 })).refusal().contains("no person began"));
        agent.stop(&shown);
        assert_eq!(ladder(&world), ["queued 0"]);
    }
    obliging_turn(&mut agent);
    assert_eq!(ladder(&world), ["surfaced 1"]);
}

#[test]
fn a_host_that_never_confirms_stops_being_offered_until_it_does() {
    let world = holding_one();
    let mut agent = world.agent(Host::Claude, "s");
    let offers = [(); 5].map(|()| {
        let shown = offered(&agent.prompt_from("hi", "sdk").context);
        agent.stop(&shown);
        !shown.is_empty()
    });
    assert_eq!((offers, ladder(&world)), ([true, true, true, false, false], vec!["queued 0".into()]));
    assert_eq!([(); 2].map(|()| obliging_turn(&mut agent).is_empty()), [true, false]);
}

#[test]
fn a_note_expires_after_its_last_chance_and_stays_expired() {
    let world = holding_one();
    let mut agent = world.agent(Host::Codex, "s");
    for expected in ["queued 1", "queued 2", "expired 3"] {
        agent.prompt("hi");
        agent.stop("no");
        assert_eq!(ladder(&world), [expected]);
    }
    world.configure("mailbox.offer_cap", "9");
    assert_eq!((obliging_turn(&mut agent), ladder(&world)), (String::new(), vec!["expired 3".into()]));
}

#[test]
fn two_terminals_share_the_daily_cap_and_never_a_note() {
    let world = mailbox();
    world.configure("mailbox.surface_budget", "2");
    let mut server = world.server("messages");
    (0..5).for_each(|n| _ = server.hold(&format!("{TEXT} {n}")));
    let (mut one, mut two) = (world.agent(Host::Claude, "one"), world.agent(Host::Codex, "two"));
    let shown = [&mut one, &mut two].map(|agent| offered(&agent.prompt("hi").context));
    assert_eq!(shown.each_ref().map(|shown| shown.matches('📬').count()), [2, 1]);
    one.stop(&shown[0]);
    two.stop(&shown[1]);
    assert_eq!(obliging_turn(&mut one), "");
    assert_eq!(ladder(&world), ["surfaced 1", "surfaced 1", "surfaced 1", "queued 0", "queued 0"]);
}

#[test]
fn a_note_stays_in_its_project_whether_or_not_paths_are_stored() {
    for stored in ["true", "false"] {
        let world = mailbox();
        world.configure("privacy.store_cwd", stored);
        begun(&world, Host::Codex, "author").hold(TEXT);
        assert_eq!(obliging_turn(&mut Agent::new(&world, Host::Codex, "far", &world.add_project("other"))), "");
        assert_ne!(obliging_turn(&mut world.agent(Host::Codex, "near")), "");
        let named = "SELECT project IS NOT NULL OR repository LIKE '%app' FROM messages";
        assert_eq!(world.database("backchannel.sqlite3").query_row(named, [], |row| row.get(0)), Ok(stored == "true"));
    }
}

#[test]
fn a_note_that_does_not_fit_is_not_offered_and_holds_up_no_other() {
    let world = mailbox();
    let mut server = world.server("messages");
    assert!(server.ask("post_note", json!({ "text": "🇳🇴".repeat(2000), "reason": "r" })).ok().contains("shorten it"));
    server.hold(TEXT);
    obliging_turn(&mut world.agent(Host::Codex, "s"));
    assert_eq!(ladder(&world), ["queued 0", "surfaced 1"]);
}

#[test]
fn a_series_replaces_itself_even_in_a_full_queue() {
    let world = mailbox();
    world.configure("mailbox.max_pending", "2");
    let mut server = world.server("messages");
    let worry = json!({ "text": TEXT, "reason": "r", "seriesKey": "ci" });
    server.hold("other");
    server.ask("post_note", worry.clone()).ok();
    assert!(server.ask("post_note", json!({ "text": "t", "reason": "r" })).refusal().contains("queue is full"));
    assert!(server.ask("post_note", worry).ok().contains("replaces note #2. 2 of 2 pending"));
    assert_eq!(server.ask("withdraw_note", json!({ "id": 1 })).ok(), "withdrew note #1 (was 'queued')");
    assert!(server.ask("withdraw_note", json!({ "id": 1 })).refusal().contains("already withdrawn"));
    assert_eq!(ladder(&world), ["withdrawn 0", "withdrawn 0", "queued 0"]);
    let list = server.ask("list_notes", json!({ "state": "withdrawn", "limit": 1 })).json();
    assert_eq!(json!([list["pending"], list["budgets"]["maxPending"], list["notes"][0]["id"]]), json!([1, 2, 2]));
    assert_eq!(list["more"], "older: call with before 2");
}

#[test]
fn only_the_exact_word_true_turns_notes_on() {
    let world = holding_one();
    let set = "UPDATE config SET value = 'TRUE' WHERE key = 'mailbox.enabled'";
    world.database("backchannel.sqlite3").execute(set, []).unwrap();
    let mut agent = world.agent(Host::Claude, "s");
    assert_eq!(obliging_turn(&mut agent), "");
    assert_eq!(agent.server("messages").tool_names(), ["post_message", "read_messages"]);
    for tool in ["post_note", "withdraw_note", "surface_note", "list_notes"] {
        assert!(agent.ask(tool, json!({ "id": 1, "text": "t", "reason": "r" })).refusal().contains("mailbox.enabled"));
    }
}
