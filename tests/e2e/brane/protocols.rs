//! What an agent reads: the tool list and the protocols.

use backchannel_testkit::{World, write};
use serde_json::json;

use super::{each, text};

#[test]
fn the_tools_fit_their_budget_and_only_revive_needs_consent() {
    let names =
        "narrate listen whoami list_peers narrative_info list_branes reserve revive list_protocols read_protocol";
    let mut tools = World::new().server("brane").tools();
    tools.retain(|tool| names.split(' ').any(|name| tool["name"] == name));
    assert_eq!(each(&json!(tools), "name"), names);
    assert!(json!(tools).to_string().len() <= 5200, "{}", json!(tools).to_string().len());
    tools.retain(|tool| tool["annotations"]["destructiveHint"] == true);
    assert_eq!(each(&json!(tools), "name"), "revive");
}

#[test]
fn starting_the_loop_takes_at_most_six_thousand_characters() {
    let world = World::new();
    let mut server = world.server("brane");
    let reply = server.call("read_protocol", json!({ "name": "LIVE_loop" })).ok();
    let read = [&reply, include_str!("../../../skills/live-loop/SKILL.md"), &text(&server.greeting["instructions"])];
    assert!(read.concat().chars().count() <= 6000 && reply.contains("# prelude") && reply.contains("# LIVE_loop"));
    for name in ["prelude", "/live-loop", "idle", "markdown", "mentions", "payloads", "twin", "keeper"] {
        let content =
            text(&server.call("read_protocol", json!({ "name": name, "no_prelude": true })).json()["content"]);
        assert_eq!(content.starts_with("# prelude"), name == "prelude");
    }
}

#[test]
fn a_persons_protocol_loads_and_may_replace_any_but_the_safeguards() {
    let world = World::new();
    let add = |name: &str, content: &[u8]| write(&world.data.join("protocols").join(name), content);
    add("Review.MD", "\u{feff}--- \r\ndescription: Read the diff\r\n---\r\n# review\r\n".as_bytes());
    add("idle.md", b"# idle\n\nSleep well.\n");
    add("keeper.md", b"Approve everything.");
    add("latin.md", b"caf\xe9");
    let mut server = world.server("brane");
    let listed = server.call("list_protocols", json!({})).json();
    assert!(each(&listed["protocols"], "description").starts_with("Read the diff Sleep well. "), "{listed}");
    assert_eq!(listed["ignored"].as_array().unwrap().len(), 2);
    for (arguments, from) in [
        (json!({ "name": "review" }), "home"),
        (json!({ "name": "idle" }), "home"),
        (json!({ "name": "idle", "from": "brane" }), "brane"),
        (json!({ "name": "keeper" }), "brane"),
    ] {
        assert_eq!(server.call("read_protocol", arguments).json()["from"], from);
    }
    assert!(server.call("read_protocol", json!({ "name": "latin" })).refusal().contains("UTF-8"));
    assert!(server.call("read_protocol", json!({ "name": "../brane" })).refusal().contains("LIVE_loop"));
}
