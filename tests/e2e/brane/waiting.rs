//! What ends a wait, and what does not.

use backchannel_brane_server::events::{self, NewEvent};
use backchannel_brane_server::{Brane, Nid};
use backchannel_testkit::World;
use serde_json::json;

use super::{begin_waiting, claude, client, each, eventually, is_watched, read, say, signal};

#[test]
fn a_wait_blocks_no_other_call_and_ends_only_on_another_writer() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (client(&world), client(&world));
    let waiting = begin_waiting(&world, &mut me, &own, "listen", json!({ "after": 1 }));
    say(&mut me, "mine");
    me.call("list_peers", json!({})).ok();
    signal(&mut peer, &own, "theirs");
    let page = me.finish(waiting).unwrap().json();
    assert_eq!((each(&page["events"]["self"], "content"), &page["timed_out"]), ("mine theirs".into(), &json!(false)));
}

#[test]
fn a_wait_times_out_empty_with_its_cursor_unmoved() {
    let mut world = World::new();
    world.set_env("BACKCHANNEL_LISTEN_MS", "30");
    let (mut me, _) = client(&world);
    say(&mut me, "mine");
    let mut page = me.call("listen", json!({ "after": 1, "timeout_ms": u64::MAX })).json();
    assert!(page["waited_ms"].take().as_u64().unwrap() >= 30);
    assert_eq!(page, json!({ "events": { "self": [] }, "next": { "self": 1 }, "waited_ms": null, "timed_out": true }));
}

#[test]
fn narrate_can_wait_for_the_answer_where_it_asked() {
    let world = World::new();
    let ((mut me, _), (mut peer, other)) = (client(&world), client(&world));
    let asking =
        begin_waiting(&world, &mut me, &other, "narrate", json!({ "say": "ready?", "nid": other, "wait": true }));
    say(&mut peer, "yes");
    assert_eq!(each(&me.finish(asking).unwrap().json()["events"][&other], "content"), "yes");
    assert!(me.call("narrate", json!({ "say": "x", "wait": true, "tail": 1 })).json()["wait_ignored"].is_string());
}

#[test]
fn the_sweep_finds_an_event_whose_writer_never_rang() {
    let world = World::new();
    let (mut me, own) = client(&world);
    let waiting = begin_waiting(&world, &mut me, &own, "listen", json!({ "after": 1, "timeout_ms": 30_000 }));
    let event =
        NewEvent { kind: "agent_signal", source: Some("script"), content: Some("unrung"), ..Default::default() };
    std::thread::sleep(std::time::Duration::from_millis(100));
    Brane::new(&world.data).store.write(|tx| Ok(events::append(tx, &Nid::parse(&own).unwrap(), event)?)).unwrap();
    let page = me.finish(waiting).unwrap().json();
    assert_eq!(each(&page["events"]["self"], "content"), "unrung");
    assert!(page["waited_ms"].as_u64().unwrap() < 30_000);
}

#[test]
fn a_cancelled_wait_stops_and_loses_nothing() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (client(&world), client(&world));
    let waiting = begin_waiting(&world, &mut me, &own, "listen", json!({}));
    me.notify("notifications/cancelled", json!({ "requestId": waiting }));
    eventually("the wait stops", || !is_watched(&world, &own));
    signal(&mut peer, &own, "kept");
    assert_eq!(each(&read(&mut me, json!({}))["events"]["self"], "content"), "kept");
}

#[test]
fn a_reply_that_crossed_its_cancellation_is_handed_again() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (client(&world), client(&world));
    signal(&mut peer, &own, "crossed");
    let call = me.begin("listen", json!({}));
    me.finish(call).unwrap().ok();
    me.notify("notifications/cancelled", json!({ "requestId": call }));
    assert_eq!(each(&read(&mut me, json!({}))["events"]["self"], "content"), "crossed");
}

#[test]
fn a_wait_that_outlasts_its_session_uses_up_nothing() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (claude(&world, "me"), client(&world));
    let waiting = begin_waiting(&world, me.server("brane"), &own, "listen", json!({}));
    me.session = "next".into();
    me.start("clear");
    signal(&mut peer, &own, "kept");
    me.server("brane").finish(waiting);
    drop(me);
    assert_eq!(each(&read(claude(&world, "me").0.server("brane"), json!({}))["events"]["self"], "content"), "kept");
}

#[test]
fn a_waiting_server_leaves_with_its_host_and_leaves_no_pipe() {
    let world = World::new();
    for ending in ["input", "INT", "TERM"] {
        let (mut me, own) = client(&world);
        begin_waiting(&world, &mut me, &own, "listen", json!({}));
        if ending == "input" {
            me.close()
        } else {
            me.signal(ending)
        }
        assert!(me.wait().success());
        for folder in ["run/bells", "run/servers"] {
            assert_eq!(std::fs::read_dir(world.data.join(folder)).unwrap().count(), 0, "{ending} {folder}");
        }
    }
}
