//! A clock that steps back, under running processes. These tests need faketime.

use std::fs;
use std::process::Command;

use backchannel_testkit::{Host, World};
use serde_json::json;

use super::{EVERYWHERE, Receipts, Writer, all_on, write_everywhere};

/// Each program that starts from now on reads the clock's offset from a file, each time that it asks the time.
fn with_clock(ahead: &str) -> World {
    let found = Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
    let library = String::from_utf8(found.expect("these tests need faketime").stdout).unwrap();
    let mut world = World::new();
    set_clock(&world, ahead);
    world.set_env("LD_PRELOAD", library.trim());
    world.set_env("FAKETIME_TIMESTAMP_FILE", world.temp.join("clock"));
    for name in ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"] {
        world.set_env(name, "1");
    }
    all_on(world)
}

fn set_clock(world: &World, ahead: &str) {
    fs::write(world.temp.join("next"), ahead).unwrap();
    fs::rename(world.temp.join("next"), world.temp.join("clock")).unwrap();
}

#[test]
#[ignore = "needs faketime"]
fn writes_after_the_step_are_kept_delivered_and_found() {
    for ahead in ["+10m", "+400d"] {
        let (world, receipts) = (with_clock(ahead), Receipts::default());
        world.configure("retention.days", "30");
        write_everywhere(&world, &receipts);
        let mut writers = Writer::each(&world);
        writers.iter_mut().for_each(|writer| drop(writer.write(&receipts).ok()));
        let (mut listener, mut mail) = (world.server("brane"), world.server("messages"));
        let nid = listener.call("whoami", json!({})).json()["narrative_id"].take();
        let mut exchange = |word: &str| {
            let waiting = listener.begin("listen", json!({ "timeout_ms": 20_000 }));
            world.cli(&["send", nid.as_str().unwrap(), word]);
            assert!(listener.finish(waiting).unwrap().ok().contains(word));
            assert!(world.cli(&["memory", "search", word]).contains(nid.as_str().unwrap()));
            mail.call("post_message", json!({ "audience": "self", "text": word, "session": "s" })).ok();
            assert!(mail.call("read_messages", json!({ "session": "s" })).ok().contains(word));
        };
        exchange("aardvark");

        set_clock(&world, "+0");
        exchange("zebra");
        writers.iter_mut().for_each(|writer| drop(writer.write(&receipts).ok()));
        write_everywhere(&world, &receipts);
        let newest = "entries WHERE id = (SELECT max(id) FROM entries) AND id =";
        let shown = &world.cli_json(&["log", "-n", "1"])[0]["id"];
        assert_eq!(super::count(&world, "backchannel.sqlite3", &format!("{newest} {shown}")), 1);
        let stepped = "entries a, entries b WHERE a.id < b.id AND a.ts_ms > b.ts_ms + 300000";
        assert!(super::count(&world, "backchannel.sqlite3", stepped) > 0, "the clock must really have stepped");
        assert_eq!(receipts.assert_honoured(&world), 2 * (EVERYWHERE + writers.len()));
    }
}

#[test]
#[ignore = "needs faketime"]
fn a_turn_across_the_step_is_still_one_turn_and_a_series_keeps_its_order() {
    let (world, receipts) = (with_clock("+2h"), Receipts::default());
    write_everywhere(&world, &receipts);
    let mut agent = world.agent(Host::Claude, "one");
    let log = |agent: &mut backchannel_testkit::Agent, block: &str| {
        agent.call("ledger", "log_checklist", json!({ "block": block, "title": "Plan", "seriesKey": "plan" })).ok()
    };
    agent.prompt("begin");
    log(&mut agent, "- ✅ a\n- ⏳ b\n\n1/1/0 items (50%) █████░░░░░  ✅ 1  ⏳ 1");

    set_clock(&world, "+0");
    assert_eq!(agent.stop("`[3:09 pm UTC]` 🙂 🧩 - fix `»` flow; across").block, "");
    agent.prompt("go on");
    let logged = log(&mut agent, "- ✅ a\n- ✅ b\n\n2/0/0 items (100%) ██████████  ✅ 2");
    assert!(logged.contains("50, 100") || logged.contains("50 100"), "{logged}");
    assert_ne!(agent.stop("Unsigned.").block, "", "the earlier turn's signature does not count for this one");
    assert_eq!((receipts.assert_honoured(&world), world.hook_failures().as_str()), (EVERYWHERE, ""));
}
