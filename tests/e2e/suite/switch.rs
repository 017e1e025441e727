//! `backchannel off` and `on`.

use backchannel_testkit::{Agent, HookOutput, Host, World};
use serde_json::json;

use crate::ledger::logged;

#[test]
fn off_silences_one_project_at_once_and_leaves_the_others() {
    let world = World::new();
    let mut here = world.agent(Host::Claude, "here");
    let mut there = Agent::new(&world, Host::Claude, "there", &world.add_project("site"));
    let idea = json!({ "channel": "idea", "text": "x" });
    assert!(!here.server("ledger").tools().is_empty());
    assert!(world.cli(&["off"]).contains("off in ~/app"));

    here.server("ledger").await_message(|message| message["method"] == "notifications/tools/list_changed").unwrap();
    assert!(here.server("ledger").tools().is_empty() && world.server("charts").tools().is_empty());
    assert_eq!(world.server("ledger").greeting.get("instructions"), None);
    for output in [here.start("startup"), here.prompt("go"), here.stop("unsigned")] {
        assert_eq!(output, HookOutput::default());
    }
    assert!(here.call("ledger", "express", idea.clone()).refusal().contains("switched Backchannel off"));
    assert_ne!(there.prompt("go").context, "");
    there.call("ledger", "express", idea.clone()).ok();

    world.cli(&["on"]);
    assert_ne!(here.prompt("go").context, "");
    here.call("ledger", "express", idea).ok();
    assert_eq!(logged(&world, &["session"]), ["there", "here"]);
}

#[test]
fn off_everywhere_holds_until_it_is_lifted_everywhere() {
    let world = World::new();
    let mut there = Agent::new(&world, Host::Codex, "there", &world.add_project("site"));
    world.cli(&["off", "--all"]);
    assert!(world.cli(&["on"]).contains("still off everywhere"));
    assert_eq!(there.prompt("go"), HookOutput::default());
    world.cli(&["on", "--all"]);
    assert_ne!(there.prompt("go").context, "");
}
