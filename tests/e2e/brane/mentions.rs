//! A mention wakes once, and is listed until its event is read.

use backchannel_testkit::World;
use serde_json::json;

use super::{begin_waiting, client, each, read, say, signal};

#[test]
fn a_mention_wakes_once_and_is_listed_until_its_event_is_read() {
    let world = World::new();
    let ((mut me, own), (mut peer, other)) = (client(&world), client(&world));
    let waiting = begin_waiting(&world, &mut me, &own, "listen", json!({}));
    say(&mut peer, &format!("@{own}, look"));
    let woken = me.finish(waiting).unwrap().json();
    let mention = &woken["mentions"][0];
    assert_eq!([&mention["src"], &mention["seq"], &mention["author"]], [&json!(other), &json!(2), &json!(other)]);
    assert_eq!(woken["events"]["self"], json!([]));

    let again = me.call("listen", json!({ "timeout_ms": 20 })).json();
    assert_eq!((&again["timed_out"], &again["mentions"]), (&json!(true), &woken["mentions"]));
    assert_eq!(me.call("whoami", json!({})).json()["mentions"], woken["mentions"]);
    assert_eq!(say(&mut me, "busy")["mentions"], woken["mentions"]);

    say(&mut peer, "later");
    assert_eq!(read(&mut me, json!({ "tail": { &other: 1 } }))["mentions"], woken["mentions"]);
    assert_eq!(read(&mut me, json!({ "after": { &other: 1 } }))["events"][&other][0]["mentions"], json!([own]));
    assert_eq!(read(&mut me, json!({})).get("mentions"), None);
    for recent in [me.call("whoami", json!({})), me.call("listen", json!({ "mentions": "all" }))] {
        assert_eq!(each(&recent.json()["mentions"], "settled"), "true");
    }
}

#[test]
fn only_a_real_handle_in_prose_for_a_third_narrative_notifies() {
    let world = World::new();
    let ((mut me, own), (mut peer, other), (_third, third)) = (client(&world), client(&world), client(&world));
    let upper = own.to_uppercase();
    say(&mut peer, &format!("{own} `@{own}` ben@{own} [@{own}](x) https://x.dev/@{own} @{upper} @{own}0 @{other}"));
    signal(&mut peer, &own, &format!("@{own} is already here"));
    signal(&mut me, &other, &format!("@{own} is the author"));
    assert_eq!(me.call("whoami", json!({})).json().get("mentions"), None);
    assert_eq!(each(&world.cli_json(&["tail"]), "mentions"), "");

    signal(&mut peer, &third, &format!("ask @{own}, yes @{own}"));
    let mentions = &read(&mut me, json!({}))["mentions"];
    assert_eq!([each(mentions, "src"), each(mentions, "author")], [third, other]);
}

#[test]
fn a_receipt_is_capped_and_dismissing_settles_the_rest() {
    let world = World::new();
    world.configure("mentions.receipt_limit", "2");
    let ((mut me, own), (mut peer, _)) = (client(&world), client(&world));
    for _ in 0..5 {
        say(&mut peer, &format!("@{own}"));
    }
    let page = read(&mut me, json!({}));
    assert_eq!((each(&page["mentions"], "seq"), &page["mentions_pending"]), ("2 3".into(), &json!(3)));
    let dismissed = me.call("listen", json!({ "mentions": "dismiss" })).json();
    assert_eq!((&dismissed["dismissed"], dismissed.get("mentions")), (&json!(5), None));

    world.configure("mentions.enabled", "false");
    say(&mut peer, &format!("@{own}"));
    assert_eq!(read(&mut me, json!({})).get("mentions"), None);
}
