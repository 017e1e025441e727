//! The key registry, privacy and retention.

use backchannel_testkit::{Host, World};
use serde_json::json;

use super::{logged, signature};

#[test]
fn a_value_is_checked_stored_in_one_form_and_unset_again() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    ledger.call("configure", json!({ "op": "set", "key": "gate.signature", "value": " FALSE " })).ok();
    assert_eq!(world.cli(&["config", "get", "gate.signature"]), "false\n");
    assert!(world.cli_error(&["config", "set", "retention.days", "-1"]).contains("0 to 3650"));
    let refusal = ledger.call("configure", json!({ "op": "set", "key": "channels.enabled", "value": "need,gossip" }));
    assert!(refusal.refusal().contains("signature, need"));
    for (key, value) in [("time.hook", json!(false)), ("retention.days", json!(30))] {
        ledger.call("configure", json!({ "op": "set", "key": key, "value": value })).ok();
        assert_eq!(world.cli(&["config", "get", key]), format!("{value}\n"));
    }
    world.cli(&["config", "unset", "gate.signature"]);
    assert_eq!(world.cli(&["config", "get", "gate.signature"]), "true\n");
}

#[test]
fn a_channel_that_is_off_leaves_the_schema_and_is_refused_by_a_running_server() {
    let world = World::new();
    let mut ledger = world.server("ledger");
    world.configure("channels.enabled", "need,idea");
    assert_eq!(ledger.tools()[0]["inputSchema"]["properties"]["channel"]["enum"], json!(["need", "idea"]));
    assert!(ledger.call("express", json!({ "channel": "taste", "text": "x" })).refusal().contains("need, idea"));
    let mut agent = world.agent(Host::Claude, "s");
    agent.prompt("go");
    assert_eq!(agent.stop("unsigned").block, "");
}

#[test]
fn what_privacy_keys_forbid_is_in_no_file() {
    let world = World::new();
    for key in ["store_cwd", "store_prompt_len", "store_quotes"] {
        world.configure(&format!("privacy.{key}"), "false");
    }
    let project = world.add_project("secret-place");
    std::fs::write(project.join(".git/HEAD"), "ref: refs/heads/secret-branch\n").unwrap();
    let mut agent = backchannel_testkit::Agent::new(&world, Host::Claude, "s", &project);
    agent.start("startup");
    agent.prompt("secret-words");
    let entry = json!({ "channel": "dissent", "text": "x", "anchorKind": "prompt", "anchorQuote": "secret-words" });
    agent.call("ledger", "express", entry).ok();
    agent.stop(&signature("done"));
    assert_eq!(logged(&world, &["project", "anchor_quote"]), ["null null"; 2]);
    assert_ne!(logged(&world, &["anchor_hash"])[0], "null");
    assert_eq!(agent.call("ledger", "recall", json!({})).json()["context"].get("prompt_len"), None);
    assert_eq!(world.files_holding("secret-"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn retention_removes_old_entries_when_a_server_starts_and_only_if_asked() {
    let world = World::new();
    world.configure("retention.days", "0");
    let old = "INSERT INTO entries (uuid, ts_ms, utc_offset_minutes, source, session, channel, text, plugin_version)
               VALUES ('u', 1000, 0, 'tool', 's', 'idea', 'ancient', '0')";
    world.database("backchannel.sqlite3").execute(old, []).unwrap();
    let retraction = json!({ "channel": "divergence", "text": "new", "correctsId": 1, "correctsKind": "retracts" });
    world.server("ledger").call("express", retraction).ok();
    assert_eq!(logged(&world, &["text"]), ["ancient", "new"]);
    world.configure("retention.days", "30");
    assert_eq!(world.server("ledger").call("recall", json!({ "words": "ancient" })).json()["recent"], json!([]));
    assert_eq!(logged(&world, &["text"]), ["new"]);
}

#[test]
fn a_key_in_another_letter_case_is_the_same_key() {
    let world = World::new();
    world.configure("Privacy.Store_CWD", "false");
    assert_eq!(world.cli(&["config", "get", "privacy.store_cwd"]).trim(), "false");
    world.cli(&["config", "unset", "PRIVACY.store_cwd"]);
    assert_eq!(world.cli(&["config", "get", "privacy.store_cwd"]).trim(), "true");
}
