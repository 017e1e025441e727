//! Starting, greeting and leaving.

use backchannel_testkit::{Mcp, World, write};
use serde_json::json;

#[test]
fn a_stateless_client_discovers_and_calls_without_initializing() {
    let world = World::new();
    let mut ledger = Mcp::spawn(world.command("ledger"));
    ledger.meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "stateless", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let found = ledger.request("server/discover", json!({ "_meta": ledger.meta }))["result"].take();
    assert!(found["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")), "{found}");
    assert!(found["instructions"].as_str().unwrap().contains("express"));
    ledger.call("express", json!({ "channel": "idea", "text": "x" })).ok();
    assert_eq!(super::logged(&world, &["host"]), ["stateless"]);
}

#[test]
fn the_instructions_point_at_the_practice_which_is_a_resource() {
    let world = World::new();
    let (mut ledger, uri) = (world.server("ledger"), "backchannel://conventions/self-expression");
    assert!(ledger.greeting["instructions"].as_str().unwrap().chars().take(240).collect::<String>().contains(uri));
    let listed = ledger.request("resources/list", json!({}))["result"]["resources"].take();
    assert!(listed.as_array().unwrap().iter().any(|resource| resource["uri"] == uri));
    let read = ledger.request("resources/read", json!({ "uri": uri }));
    assert!(read["result"]["contents"][0]["text"].as_str().unwrap().contains("# Self-expression"));
    assert!(ledger.request("resources/read", json!({ "uri": "backchannel://conventions/../x" }))["error"].is_object());
}

#[test]
fn a_server_leaves_at_the_end_of_input_and_on_either_signal() {
    let world = World::new();
    for signal in [None, Some("INT"), Some("TERM")] {
        let mut ledger = world.server("ledger");
        match signal {
            Some(name) => ledger.signal(name),
            None => ledger.close(),
        }
        assert_eq!(ledger.wait().code(), Some(0), "{signal:?}");
    }
}

#[test]
fn a_damaged_ledger_fails_calls_and_not_the_handshake() {
    let world = World::new();
    write(&world.data.join("backchannel.sqlite3"), "rubbish ".repeat(999));
    let mut ledger = world.server("ledger");
    assert!(ledger.tool_names().contains(&"express".into()));
    assert!(ledger.call("recall", json!({})).refusal().contains("backchannel.sqlite3: damaged"));
}
