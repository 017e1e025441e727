//! Entries land under the session that made them.

use backchannel_testkit::{Host, Mcp, World};
use serde_json::json;

use super::{logged, signature};

#[test]
fn two_terminals_in_one_directory_keep_their_own_entries_and_blocks() {
    for host in Host::ALL {
        let world = World::new();
        let (mut one, mut two) = (world.agent(*host, "one"), world.agent(*host, "two"));
        for agent in [&mut one, &mut two] {
            agent.start("startup");
            agent.prompt("go");
        }
        one.call("ledger", "express", json!({ "channel": "need", "text": "a" })).ok();
        two.call("ledger", "express", json!({ "channel": "need", "text": "b" })).ok();
        one.call("ledger", "express", json!({ "channel": "signature", "position": "close", "text": "c" })).ok();
        assert_eq!(one.call("ledger", "turn_signed", json!({})).ok(), "true");
        assert_eq!(two.call("ledger", "turn_signed", json!({})).ok(), "false");
        assert_ne!(two.stop("done").block, "", "{host}");
        assert_eq!(one.stop("done").block, "", "{host}");
        assert_eq!(logged(&world, &["session", "text"]), ["one a", "two b", "one c"], "{host}");
        assert_eq!(world.hook_failures(), "");
    }
}

#[test]
fn after_clear_the_same_server_files_under_the_new_session() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(*host, "old");
        agent.start("startup");
        agent.prompt("go");
        agent.call("ledger", "express", json!({ "channel": "idea", "text": "a" })).ok();
        agent.stop(&format!("done\n{}", signature("b")));
        agent.session = "new".into();
        agent.start("clear");
        agent.prompt("go");
        agent.call("ledger", "express", json!({ "channel": "idea", "text": "c" })).ok();
        assert_ne!(agent.stop("done").block, "", "{host}");
        assert_eq!(logged(&world, &["session", "text"]), ["old a", "old b", "new c"], "{host}");
    }
}

#[test]
fn what_the_host_observed_beats_what_the_model_says() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(*host, "real");
        agent.prompt("go");
        let begun = agent.call("ledger", "begin_turn", json!({ "session": "made-up", "promptId": "x" })).ok();
        assert!(begun.starts_with("turn 1 was already recorded for session real (source: hook)"), "{begun}");
        agent.call("ledger", "express", json!({ "channel": "idea", "text": "a", "session": "made-up" })).ok();
        assert_eq!(logged(&world, &["session"]), ["real"]);
    }
}

#[test]
fn a_subagent_is_named_and_does_not_sign_for_its_parent() {
    for host in [Host::Claude, Host::Codex] {
        let world = World::new();
        let mut agent = world.agent(host, "s");
        agent.prompt("go");
        agent.subagent = Some("child".into());
        agent.call("ledger", "express", json!({ "channel": "signature", "position": "close", "text": "a" })).ok();
        agent.subagent = None;
        assert_ne!(agent.stop("done").block, "");
        assert_eq!(logged(&world, &["session", "agent_id"]), ["s child"]);
    }
}

#[test]
fn a_client_with_no_hooks_is_never_taken_for_another_session() {
    let mut world = World::new();
    let mut other = world.agent(Host::Gemini, "other");
    other.prompt("go");
    world.set_env("CLAUDE_CODE_SESSION_ID", "inherited");
    let mut ledger = world.server("ledger");
    assert!(ledger.call("express", json!({ "channel": "idea", "text": "a" })).ok().contains("begin_turn"));
    assert_eq!(ledger.call("turn_signed", json!({})).ok(), "unknown");
    let recalled = ledger.call("recall", json!({})).json();
    assert!(["context", "previous"].iter().all(|key| recalled[key].as_str().unwrap().starts_with("unknown — ")));
    assert_eq!(logged(&world, &["session"]), ["no-hook"]);
}

#[test]
fn begin_turn_is_idempotent_and_binds_sibling_servers() {
    let world = World::new();
    let (mut first, mut sibling) = (world.server("ledger"), world.server("ledger"));
    let turn = |id| json!({ "session": "mine", "promptId": id });
    assert_eq!(first.call("begin_turn", turn("a")).ok(), "turn 1 recorded for session mine (source: tool)");
    assert_eq!(first.call("begin_turn", turn("a")).ok(), "turn 1 was already recorded for session mine (source: tool)");
    assert_eq!(first.call("begin_turn", turn("b")).ok(), "turn 2 recorded for session mine (source: tool)");
    let recalled = sibling.call("recall", json!({})).json();
    assert_eq!((&recalled["context"]["prompt_id"], &recalled["previous"]), (&json!("b"), &json!(null)));
    sibling.call("express", json!({ "channel": "idea", "text": "a" })).ok();
    assert_eq!(logged(&world, &["session"]), ["mine"]);
}

#[test]
fn eight_servers_racing_into_a_new_directory_store_every_entry() {
    let world = World::new();
    let servers: Vec<Mcp> = (0..8).map(|_| world.server("ledger")).collect();
    std::thread::scope(|scope| {
        for (writer, mut server) in servers.into_iter().enumerate() {
            scope.spawn(move || {
                for n in 0..100 {
                    server.call("express", json!({ "channel": "idea", "text": format!("{writer}/{n}") })).ok();
                }
            });
        }
    });
    assert_eq!(logged(&world, &["text"]).into_iter().collect::<std::collections::HashSet<_>>().len(), 800);
}
