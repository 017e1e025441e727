use backchannel_testkit::console::{Console, attributes};
use backchannel_testkit::{World, files_under};
use serde_json::json;

use super::{agent, with_narrative};

#[test]
fn a_message_wakes_listen_as_the_persons_own_with_its_files() {
    let world = World::new();
    let ((mut server, nid), console) = (agent(&world), Console::start(&world));
    let listening = server.begin("listen", json!({}));
    console.say(&nid, "first\r\nsecond", &[("../../shot.png", b"pixels"), ("", b"")]).ok();
    let heard = server.finish(listening).unwrap().json()["events"]["self"][0].clone();
    assert_eq!([&heard["type"], &heard["source"], &heard["content"]], ["human_signal", "web", "first\nsecond"]);
    let stored = files_under(&world.data.join("payloads"));
    assert_eq!(heard["payloads"], json!(stored));
    assert_eq!(std::fs::read(&stored[0]).unwrap(), b"pixels");
    let page = console.get(&format!("/n/{nid}")).ok();
    let picture = attributes(&page, "src").into_iter().find(|source| source.ends_with(".png")).unwrap();
    assert!(console.get(&picture).head.contains("content-type: image/png"));
}

#[test]
fn a_message_past_a_limit_is_refused_whole() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    let small = ("a.txt", &b"a"[..]);
    assert!(
        console.say(&nid, "hi", &[small, ("big.bin", &vec![0; 26 << 20])]).refusal().contains("big.bin: too large")
    );
    assert!(console.say(&nid, "hi", &[small; 21]).refusal().contains("At most 20 files"));
    for length in [100_001, 10 << 20] {
        assert!(console.say(&nid, &"a".repeat(length), &[small]).refusal().contains("at most 100000 characters"));
    }
    assert!(console.say(&nid, " ", &[]).refusal().contains("blank"));
    assert!(console.say("claude-nobody", "hi", &[]).refusal().contains("There is no narrative"));
    assert_eq!(attributes(&console.get(&format!("/n/{nid}")).ok(), "data-seq"), ["1"]);
    assert_eq!([files_under(&world.data.join("payloads")).len(), files_under(&world.temp).len()], [0, 0]);
}

#[test]
fn the_window_is_the_last_50_or_centred_on_a_seq() {
    let world = World::new();
    let ((mut server, nid), console) = (agent(&world), Console::start(&world));
    for seq in 2..=130 {
        server.call("narrate", json!({ "say": format!("event {seq}") })).ok();
    }
    let window = |query: &str| {
        let page = console.get(&format!("/n/{nid}?{query}")).ok();
        let seqs = attributes(&page, "data-seq");
        let ends = attributes(&page, "id").into_iter().filter(|id| id == "earlier" || id == "later");
        [seqs.first(), seqs.last()].into_iter().flatten().cloned().chain(ends).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(window(""), "81 130 earlier");
    assert_eq!(window("at=60"), "36 85 earlier later");
    assert_eq!(window("before=51"), "1 50 later");
    assert_eq!(window("after=79"), "80 129 earlier later");
    assert_eq!(window("after=130"), "");
    assert_eq!(window(&format!("at={}", i64::MAX)), "106 130 earlier");
    assert_eq!(window(&format!("before={}", i64::MIN)), "");
    assert!(console.get(&format!("/n/{nid}?at=soon")).refusal().contains("not valid"));
}

#[test]
fn the_list_says_who_is_waiting_on_the_person() {
    let world = World::new();
    let ((mut server, nid), console) = (agent(&world), Console::start(&world));
    server.call("narrate", json!({ "say": "Which one?", "meta": { "summary": "Choosing <a> parser" } })).ok();
    let list = console.get("/narratives").ok();
    assert!(list.contains("Choosing &lt;a&gt; parser") && !list.contains("Waiting for you"));
    let listening = server.begin("listen", json!({}));
    backchannel_testkit::eventually("it waits", || console.get("/narratives").ok().contains("Waiting for you"));
    console.say(&nid, "The second", &[]).ok();
    server.finish(listening).unwrap().ok();
    assert!(!console.get("/narratives").ok().contains("Waiting for you"));
}

#[test]
fn an_archived_narrative_leaves_the_list() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    backchannel_testkit::eventually("it is listed", || console.get("/narratives").ok().contains(&nid));
    console.post(&format!("/n/{nid}/archive"), "archived=true").ok();
    assert!(!console.get("/narratives").ok().contains(&nid));
    assert!(console.get("/narratives?archived=true").ok().contains(&nid));
}
