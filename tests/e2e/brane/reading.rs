//! Cursors, caps and paging.

use backchannel_testkit::World;
use serde_json::{Value, json};

use super::{claude, client, each, read, say, signal, text};

#[test]
fn with_no_cursor_each_event_is_handed_once_even_across_a_restart() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (claude(&world, "me"), client(&world));
    signal(&mut peer, &own, "one");
    assert_eq!(each(&say(me.server("brane"), "mine")["events"]["self"], "type"), "started agent_signal");
    assert_eq!(read(me.server("brane"), json!({}))["events"], json!({ "self": [] }));
    signal(&mut peer, &own, "two");
    drop(me);
    let page = read(claude(&world, "me").0.server("brane"), json!({}));
    assert_eq!((each(&page["events"]["self"], "content"), &page["next"]), ("two".into(), &json!({ "self": 4 })));
}

#[test]
fn after_before_tail_and_limit_select_what_they_say() {
    let world = World::new();
    let ((mut me, _), (mut peer, other)) = (client(&world), client(&world));
    for n in 2..=8 {
        say(&mut me, &format!("mine {n}"));
        say(&mut peer, &format!("theirs {n}"));
    }
    for (arguments, own, theirs) in [
        (json!({ "after": 6 }), "7 8", ""),
        (json!({ "heard": "6" }), "7 8", ""),
        (json!({ "after": 2, "before": 5 }), "3 4", ""),
        (json!({ "tail": 2 }), "7 8", ""),
        (json!({ "tail": 2, "before": 7 }), "5 6", ""),
        (json!({ "tail": 0 }), "", ""),
        (json!({ "after": 0, "limit": 2 }), "1 2", ""),
        (json!({ "after": { "self": 7, &other: 6 } }), "8", "7 8"),
        (json!({ "after": { &other: 0 }, "tail": 3 }), "", "6 7 8"),
        (json!({ "before": { &other: 3 }, "tail": { "self": 1 } }), "8", "1 2"),
        (json!({ "after": 1e300 }), "", ""),
    ] {
        let page = read(&mut me, arguments.clone());
        let seqs = |key: &str| page["events"].get(key).map_or(String::new(), |events| each(events, "seq"));
        assert_eq!([seqs("self"), seqs(&other)], [own, theirs], "{arguments}");
    }
    assert_eq!(read(&mut me, json!({ "after": { "claude-none": 0 } }))["unknown"], json!(["claude-none"]));
    assert!(me.call("listen", json!({ "after": [1] })).refusal().contains("`after`"));
}

#[test]
fn following_next_gives_each_event_once_in_replies_that_fit() {
    let world = World::new();
    let ((mut me, _), (mut one, first), (mut two, second)) = (client(&world), client(&world), client(&world));
    let content = |n: usize| format!("{n} {}", "\"é\n".repeat(n * n * 37 % 3000));
    for n in 0..30 {
        say(if n % 3 == 0 { &mut one } else { &mut two }, &content(n));
    }
    let (mut after, mut seen, mut pages) = (json!({ &first: 1, &second: 1 }), Vec::new(), 0);
    loop {
        let reply = me.call("listen", json!({ "after": after, "wait": false })).ok();
        assert!(reply.len() < 30_000);
        let page: Value = serde_json::from_str(&reply).unwrap();
        let events = page["events"].as_object().unwrap().values().flat_map(|events| events.as_array().unwrap());
        seen.extend(events.map(|event| text(&event["content"])));
        (after, pages) = (page["next"].clone(), pages + 1);
        if page["more"] != true {
            break;
        }
    }
    let mut all: Vec<_> = (0..30).map(content).collect();
    all.sort();
    seen.sort();
    assert!(seen == all && pages > 5, "{} events in {pages} pages", seen.len());
}

#[test]
fn an_event_too_long_for_one_reply_can_be_read_to_its_end() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (client(&world), client(&world));
    let long: String = (0..12_000).map(|n| format!("{n}語\n")).collect();
    signal(&mut peer, &own, &long);
    let (mut arguments, mut whole) = (json!({}), String::new());
    while arguments.is_object() {
        let reply = me.call("listen", arguments).ok();
        assert!(reply.len() < 30_000);
        let page: Value = serde_json::from_str(&reply).unwrap();
        let event = &page["events"].as_object().unwrap().values().next().unwrap()[0];
        whole += &text(&event["content"]);
        arguments = event["rest"].clone();
    }
    assert!(whole == long);
}

#[test]
fn a_subagent_uses_up_nothing_that_was_sent_to_its_parent() {
    let world = World::new();
    let ((mut me, own), (mut peer, _)) = (claude(&world, "me"), client(&world));
    signal(&mut peer, &own, "for the parent");
    me.subagent = Some("helper".into());
    read(me.server("brane"), json!({}));
    signal(me.server("brane"), &own, "findings");
    me.subagent = None;
    assert_eq!(each(&read(me.server("brane"), json!({}))["events"]["self"], "content"), "for the parent findings");
}
