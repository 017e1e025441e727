use backchannel_testkit::{Host, Mcp, Reply, World};
use serde_json::json;

use super::{is_offered, overrides};

const ALL: &str = "roster forecast revision salience taste gifts mailbox dwelling channels";

fn pending(ledger: &mut Mcp) -> String {
    let status = ledger.call("onboard", json!({ "op": "status" })).json();
    let ids: Vec<_> = status["pending"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
    assert_eq!(status["complete"], ids.is_empty());
    ids.join(" ")
}

fn answer(ledger: &mut Mcp, id: &str, value: &str) -> Reply {
    ledger.call("onboard", json!({ "op": "answer", "id": id, "value": value }))
}

#[test]
fn a_new_person_has_nine_questions_and_looking_at_them_writes_nothing() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    assert_eq!(pending(&mut ledger), ALL);
    let status = ledger.call("onboard", json!({ "op": "status" })).json();
    let defaults: Vec<_> = (0..8).map(|at| status["pending"][at]["default"].as_bool().unwrap()).collect();
    assert_eq!(defaults, [false, true, false, true, true, false, false, false]);
    assert_eq!(status["pending"][7]["kind"], "path-gated boolean");
    assert_eq!(status["pending"][8]["kind"], "channel-list");
    assert!(is_offered(&world) && !world.data.path().exists());
}

#[test]
fn defaults_ends_it_for_every_host_and_stores_no_choice() {
    let world = World::new();
    world.agent(Host::Claude, "a").call("ledger", "onboard", json!({ "op": "skip" })).ok();
    assert_eq!(pending(world.agent(Host::Codex, "b").server("ledger")), "");
    assert!(!is_offered(&world) && overrides(&world).is_empty());
}

#[test]
fn an_answer_is_stored_even_when_it_is_the_default() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    assert!(answer(&mut ledger, "roster", "false").ok().contains("8 remaining"));
    ledger.call("onboard", json!({ "op": "answer", "id": "mailbox", "value": true })).ok();
    ledger.call("onboard", json!({ "op": "skip", "id": "gifts" })).ok();
    answer(&mut ledger, "taste", "true").ok();
    assert_eq!(overrides(&world), ["roster.enabled=false", "mailbox.enabled=true"]);
    assert_eq!(pending(&mut ledger), "forecast revision salience dwelling channels");
}

#[test]
fn refusing_taste_leaves_the_other_channels_on_and_their_question_open() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    answer(&mut ledger, "taste", "false").ok();
    assert!(world.cli(&["config", "get", "channels.enabled"]).ends_with("pattern,checklist,load\n"));
    assert!(pending(&mut ledger).ends_with("channels"));
    answer(&mut ledger, "channels", "Need, idea").ok();
    answer(&mut ledger, "taste", "true").ok();
    assert_eq!(overrides(&world), ["channels.enabled=need,idea,taste"]);
    assert!(pending(&mut ledger).ends_with("dwelling"));
}

#[test]
fn a_refused_answer_names_its_argument_and_settles_nothing() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let missing = world.home.join("missing");
    for (mut arguments, named) in [
        (json!({ "value": "true" }), "`id`"),
        (json!({ "id": "sound", "value": "true" }), "`id`"),
        (json!({ "id": "gifts" }), "`value`"),
        (json!({ "id": "mailbox", "value": "maybe" }), "`value`"),
        (json!({ "id": "mailbox", "value": "x".repeat(1_000_000) }), "`value`"),
        (json!({ "id": "channels", "value": "need,gossip" }), "`value`"),
        (json!({ "id": "channels", "value": "" }), "`value`"),
        (json!({ "id": "dwelling", "value": "true" }), "`path`"),
        (json!({ "id": "dwelling", "value": "true", "path": "." }), "`path`"),
        (json!({ "id": "dwelling", "value": "true", "path": missing }), "`path`"),
    ] {
        arguments["op"] = json!("answer");
        let refusal = ledger.call("onboard", arguments).refusal();
        assert!(refusal.starts_with(named) && refusal.len() < 400, "{refusal}");
    }
    assert_eq!(pending(&mut ledger), ALL);
    assert!(overrides(&world).is_empty() && !missing.exists());
}

#[test]
fn a_key_set_by_hand_counts_as_answered_and_reset_asks_the_rest_again() {
    let world = World::new();
    world.configure("roster.enabled", "true");
    let mut ledger = world.server("ledger");
    answer(&mut ledger, "gifts", "true").ok();
    ledger.call("onboard", json!({ "op": "skip" })).ok();
    for _ in 0..2 {
        assert!(ledger.call("onboard", json!({ "op": "reset" })).ok().ends_with("not asked: roster"));
        assert_eq!(pending(&mut ledger), ALL.trim_start_matches("roster "));
    }
    assert_eq!(overrides(&world), ["gifts.enabled=true", "roster.enabled=true"]);
    ledger.call("onboard", json!({ "op": "skip" })).ok();
    assert!(!is_offered(&world));
}

#[test]
fn a_new_question_is_asked_alone_and_a_newer_versions_answers_are_kept() {
    let world = World::new();
    world.configure("onboarding.answered", &ALL.replace("mailbox", "telepathy").replace(' ', ","));
    let mut ledger = world.server("ledger");
    assert_eq!(pending(&mut ledger), "mailbox");
    answer(&mut ledger, "mailbox", "false").ok();
    assert!(world.cli(&["config", "get", "onboarding.answered"]).contains("telepathy"));
}

#[test]
fn hosts_are_told_when_an_answer_changes_the_tools() {
    let world = World::new();
    let (mut ledger, mut other) = (world.server("ledger"), world.server("ledger"));
    assert!(json!(other.tools()).to_string().contains("\"taste\""));
    answer(&mut ledger, "taste", "false").ok();
    for server in [&mut ledger, &mut other] {
        server.await_message(|message| message["method"] == "notifications/tools/list_changed").unwrap();
        assert!(!json!(server.tools()).to_string().contains("\"taste\""));
    }
}

#[test]
fn a_yes_to_the_dwelling_brings_its_tool_to_a_server_that_is_running() {
    let world = World::new();
    let mut dwelling = world.server("dwelling");
    assert!(dwelling.tools().is_empty());
    let yes = json!({ "op": "answer", "id": "dwelling", "value": "true", "path": world.home });
    world.server("ledger").call("onboard", yes).ok();
    dwelling.await_message(|message| message["method"] == "notifications/tools/list_changed").unwrap();
    assert_eq!(dwelling.tool_names(), ["dwell"]);
}

#[test]
fn a_headless_turn_is_told_to_ask_nothing() {
    let world = World::new();
    let mut agent = world.agent(Host::Claude, "script").headless();
    agent.start("startup");
    agent.prompt("go");
    let mut how = || agent.call("ledger", "onboard", json!({ "op": "status" })).json()["how"].to_string();
    assert!(how().contains("ask nothing"));
    world.configure("gate.unattended", "true");
    assert!(how().contains("Ask in one message"));
}

#[test]
fn a_headless_host_is_not_told_of_onboarding() {
    let mut world = World::new();
    world.set_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    assert!(!is_offered(&world));
    world.configure("gate.unattended", "true");
    assert!(is_offered(&world));
}

#[test]
fn a_convention_reaches_the_agent_exactly_while_it_is_on() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    let briefing = || world.agent(Host::Claude, "new").start("startup").context;
    answer(&mut ledger, "salience", "false").ok();
    for (id, document, gist) in [
        ("salience", "salience", "⭑"),
        ("revision", "revision", "~~"),
        ("gifts", "gifts", "🎁"),
        ("roster", "party-roster", "skill party-roster"),
    ] {
        assert!(!briefing().contains(gist), "{id}");
        assert!(answer(&mut ledger, id, "true").ok().contains(gist) && briefing().contains(gist), "{id}");
        let page = ledger.request("resources/read", json!({ "uri": format!("backchannel://conventions/{document}") }));
        assert!(page["result"]["contents"][0]["text"].as_str().unwrap().contains(&format!("`{id}:on`")));
    }
    answer(&mut ledger, "forecast", "false").ok();
    answer(&mut ledger, "channels", "signature").ok();
    let longest = briefing().chars().count();
    assert!(longest <= 2500, "{longest}");
}
