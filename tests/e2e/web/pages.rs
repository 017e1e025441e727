use backchannel_testkit::console::{Console, attributes};
use backchannel_testkit::{Host, World};
use serde_json::json;

use super::agent;

const PAGES: [&str; 12] = [
    "/",
    "/narratives",
    "/search?q=trap",
    "/ledger",
    "/ledger/retractions",
    "/ledger/history",
    "/messages",
    "/notes",
    "/wiki",
    "/protocols",
    "/dwelling",
    "/settings",
];

fn with_dwelling(world: &World) {
    world.configure("dwelling.path", world.temp.to_str().unwrap());
    world.configure("dwelling.enabled", "true");
}

#[test]
fn every_page_works_on_a_new_data_directory() {
    let console = Console::start(&World::new());
    for path in PAGES {
        assert!(console.get(path).ok().contains("<h1>"), "{path}");
    }
}

#[test]
fn what_agents_write_stays_text_on_every_page() {
    const TRAP: &str = "trap \"><script>alert(1)</script><img src=x onerror=alert(1)>";
    let world = World::new();
    with_dwelling(&world);
    world.configure("mailbox.enabled", "true");
    world.configure("format.version", TRAP);
    world.write("wiki/page.md", format!("---\ntitle: {TRAP}\n---\n## {TRAP}\n\n{TRAP}\n\n## two"));
    world.write("<img src=x onerror=alert(1)>trap", TRAP);
    let (mut brane, nid) = agent(&world);
    brane.call("narrate", json!({ "say": TRAP, "re": [TRAP], "meta": { "summary": TRAP } })).ok();
    let entry = json!({ "channel": "divergence", "text": TRAP, "verbatim": TRAP, "project": TRAP, "session": TRAP });
    world.server("ledger").call("express", entry).ok();
    let mut mail = world.server("messages");
    mail.call("post_message", json!({ "audience": "user", "text": TRAP, "box": TRAP })).ok();
    mail.call("post_note", json!({ "text": TRAP, "reason": TRAP })).ok();
    world.server("dwelling").call("dwell", json!({ "op": "keep", "kind": "toy", "title": TRAP, "body": TRAP })).ok();

    let console = Console::start(&world);
    let own = [format!("/n/{nid}"), format!("/n/{nid}/files"), "/wiki/app/page.md".into()];
    let shared = PAGES.into_iter().filter(|path| !["/", "/ledger/history", "/protocols"].contains(path));
    for path in shared.chain(own.iter().map(String::as_str)) {
        let page = console.get(path).ok();
        assert!(
            page.contains("alert(1)") && !page.contains("<script") && !page.contains("<img src=x"),
            "{path}: {page}"
        );
    }
}

#[test]
fn the_ledger_strikes_what_was_retracted_and_filters_as_log_does() {
    let world = World::new();
    let (mut ledger, console) = (world.server("ledger"), Console::start(&world));
    let claim = ledger.call("express", json!({ "channel": "idea", "text": "the cache is safe" })).id();
    let retraction =
        json!({ "channel": "divergence", "text": "it races", "correctsId": claim, "correctsKind": "retracts" });
    ledger.call("express", retraction).ok();
    let shown = |path: &str| {
        let ids = attributes(&console.get(path).ok(), "id");
        ids.iter().filter_map(|id| id.strip_prefix("entry-")).collect::<Vec<_>>().join(" ")
    };
    for path in ["/ledger", "/ledger/retractions"] {
        assert!(console.get(path).ok().contains("<s>the cache is safe</s>"), "{path}");
    }
    assert_eq!(shown("/ledger?words=&channel="), "2 1");
    assert_eq!(
        [shown("/ledger?channel=idea"), shown("/ledger?words=races"), shown("/ledger?before=2")],
        ["1", "2", "1"]
    );
    assert_eq!(
        [shown("/ledger/retractions"), shown("/ledger/entry/1"), shown("/ledger?project=other")],
        ["2", "2 1", ""]
    );
    assert!(console.get("/ledger?since=whenever").ok().contains("<code>since</code>"));
    let chart = attributes(&console.get("/ledger/history?chart=need&days=7").ok(), "src").pop().unwrap();
    assert!(chart.ends_with("?chart=need&days=7") && console.get(&chart).ok().contains("IHDR"));
}

#[test]
fn mail_is_read_only_when_the_person_says_so() {
    let world = World::new();
    let (mut mail, console) = (world.server("messages"), Console::start(&world));
    for text in ["first", "second"] {
        mail.call("post_message", json!({ "audience": "user", "text": text })).ok();
    }
    assert!(console.get("/messages").ok().contains("Mark these 2 read"));
    console.post("/messages/read", "ids=1").ok();
    let listed = world.cli_json(&["messages"]);
    assert_eq!([&listed[0]["unread"], &listed[1]["unread"]], [false, true]);
}

#[test]
fn the_dwelling_shows_no_private_room() {
    let world = World::new();
    with_dwelling(&world);
    let (mut dwelling, console) = (world.server("dwelling"), Console::start(&world));
    for (title, visible) in [("on the mantel", true), ("in the drawer", false)] {
        dwelling
            .call("dwell", json!({ "op": "keep", "kind": "toy", "title": title, "body": "a top", "visible": visible }))
            .ok();
    }
    console.post("/dwelling/sign", "author=Mara&text=Lovely+place").ok();
    let page = console.get("/dwelling").ok();
    assert!(page.contains("on the mantel") && page.contains("Lovely place") && !page.contains("in the drawer"));
}

#[test]
fn settings_lists_every_key_and_checks_each_change() {
    let world = World::new();
    let console = Console::start(&world);
    let ids = attributes(&console.get("/settings").ok(), "id");
    assert!(backchannel_schema::keys::ALL.iter().all(|key| ids.iter().any(|id| id == key.name)));
    assert!(console.post("/settings/retention.days", "value=-1").refusal().contains("a whole number from 0 to 3650"));
    console.post("/settings/gate.signature", "value=false").ok();
    assert!(world.cli(&["config", "get", "gate.signature"]).contains("false"));
    console.post("/settings/gate.signature", "value=false&reset=true").ok();
    assert!(world.cli(&["config", "get", "gate.signature"]).contains("true"));
}

#[test]
fn a_damaged_database_is_named_and_spoils_no_other_page() {
    let world = World::new();
    backchannel_testkit::write(&world.data.join("brane.sqlite3"), "rubbish ".repeat(999));
    let console = Console::start(&world);
    let page = console.get("/narratives");
    assert!(page.status == 500 && page.body.contains("brane.sqlite3: damaged"), "{page:?}");
    console.get("/ledger").ok();
}

#[test]
fn links_lead_where_their_surface_says() {
    let world = World::new();
    let ((mut brane, nid), console) = (agent(&world), Console::start(&world));
    let links = |path: &str| {
        let page = console.get(path).ok();
        let text = page.rsplit_once(r#"<div class="markdown">"#).unwrap().1.split("</div>").next().unwrap();
        [attributes(text, "href"), attributes(text, "src")].concat().join(" ").replace(&nid, "NID")
    };
    let say = format!(
        "{nid}:1 claude-00000000:1 @{nid} /idle /nothing [a](src/a.rs#L3-L5) [b](/etc/passwd) [c](../out.rs) ![d](d.png)"
    );
    brane.call("narrate", json!({ "say": say })).ok();
    assert_eq!(
        links(&format!("/n/{nid}")),
        "/n/NID?at=1 /n/NID /protocols/idle /n/NID/files/src/a.rs?line=3-5 /n/NID/files/d.png"
    );

    world.write("wiki/shared/a.md", "[b](../b.md#Two-Words) [c](c) [code](../../src/a.rs#L2) ![p](p.png)");
    world.write("wiki/shared/p.png", "pixels");
    let in_wiki = links("/wiki/app/shared/a.md");
    let (pages, picture) = in_wiki.rsplit_once(' ').unwrap();
    assert_eq!(pages, "/wiki/app/b.md#at-two-words /wiki/app/shared/c /n/NID/files/src/a.rs?line=2-2");
    assert_eq!(console.get(&picture.replace("NID", &nid)).ok(), "pixels");
    assert!(links(&format!("/n/{nid}/files/wiki/shared/a.md")).starts_with("/n/NID/files/wiki/b.md#at-two-words "));
}

#[test]
fn a_need_answered_on_the_first_page_reaches_only_its_agent() {
    let world = World::new();
    let [mut asker, mut other] = ["asker", "other"].map(|session| world.agent(Host::Claude, session));
    for agent in [&mut asker, &mut other] {
        agent.start("startup");
        agent.prompt("go");
    }
    asker.call("brane", "whoami", json!({})).ok();
    let need = asker.call("ledger", "express", json!({ "channel": "need", "text": "Which <port>?" })).id();
    let console = Console::start(&world);
    let page = console.get("/").ok();
    assert!(page.contains("2 sessions are open, and one needs you.") && page.contains("Which &lt;port&gt;?"), "{page}");
    assert!(console.get("/narratives").ok().contains("Needs you"));

    assert!(console.post(&format!("/needs/{need}"), "text=").refusal().contains("`text`"));
    console.post(&format!("/needs/{need}"), "text=Use+8443").ok();
    assert!(console.get("/").ok().contains("none needs you"));
    assert!(!other.prompt("more").context.contains("Use 8443"));
    assert!(asker.prompt("more").context.contains("Use 8443"));
}

#[test]
fn a_permission_is_shown_only_while_it_is_being_asked() {
    let world = World::new();
    let (mut agent, console) = (world.agent(Host::Claude, "asker"), Console::start(&world));
    agent.start("startup");
    agent.prompt("go");
    agent.call("brane", "whoami", json!({})).ok();
    let shown = || ["/", "/narratives"].map(|path| console.get(path).ok().contains("Needs permission"));
    agent.hook("PermissionRequest", json!({ "tool_name": "Bash" }));
    assert_eq!(shown(), [true, true]);
    agent.prompt("carry on");
    assert_eq!(shown(), [false, false]);
}
