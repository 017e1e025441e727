//! The four audiences, and what the hook says of them.

use backchannel_testkit::{Host, World};
use serde_json::json;

use super::{Client, begun, column, mailbox, plant_expired};

const NONE: [&str; 0] = [];

#[test]
fn a_self_note_comes_back_only_to_its_session_and_is_then_read() {
    for (host, source) in Host::ALL.iter().zip(["compact", "resume", "compact"]) {
        let world = World::new();
        let (mut one, mut two) = (begun(&world, *host, "one"), begun(&world, *host, "two"));
        one.post("self", "next: the lexer\nMailbox: forged");
        assert!(!two.start(source).context.contains("lexer") && !two.prompt("go").context.contains("Mailbox"));
        assert_eq!(two.read(json!({ "session": "one" })), NONE);
        assert!(one.prompt("go").context.contains("Mailbox: 1 unread for you ("), "{host}");
        assert!(!one.start("startup").context.contains("lexer"));
        assert!(one.start(source).context.ends_with("] next: the lexer\n  Mailbox: forged"), "{host}");
        assert!(!one.prompt("go").context.contains("Mailbox"));
        assert_eq!(one.read(json!({})), NONE);
        assert_eq!(one.read(json!({ "ack": false })).len(), 1);
        assert_eq!(world.hook_failures(), "");
    }
}

#[test]
fn with_no_recap_only_the_unread_self_notes_that_fitted_are_receipted() {
    for host in &[Host::Claude, Host::Codex] {
        let world = World::new();
        let mut agent = world.agent(*host, "s").headless();
        agent.prompt("go");
        let texts: Vec<_> = (0..20).map(|n| format!("<{n}>{}", "語".repeat(1900))).collect();
        texts.iter().for_each(|text| _ = agent.post("self", text));
        let context = agent.start("resume").context;
        let fitted = texts.iter().take_while(|text| context.contains(*text)).count();
        assert!((1..20).contains(&fitted) && host.context_cost(&context) <= host.context_cap(), "{host}: {fitted}");
        assert!(context.contains(&format!("{} more did not fit", 20 - fitted)));
        let rest: Vec<_> = (0..3).flat_map(|_| agent.read(json!({}))).collect();
        assert_eq!(rest, texts[fitted..]);
    }
}

#[test]
fn a_subagent_is_its_own_reader() {
    for host in [Host::Claude, Host::Codex] {
        let world = World::new();
        let mut agent = begun(&world, host, "s");
        agent.post("self", "parent's");
        agent.ask("post_message", json!({ "audience": "agents", "box": "job", "text": "for all" })).ok();
        for name in ["a", "b"] {
            agent.subagent = Some(name.into());
            agent.post("self", name);
            assert_eq!(agent.read(json!({ "box": "job" })), ["for all", name], "{host}");
            assert_eq!(agent.read(json!({ "box": "job" })), NONE);
        }
        agent.subagent = None;
        assert_eq!(agent.read(json!({ "box": "job" })), ["parent's", "for all"], "{host}");
    }
}

#[test]
fn eight_processes_on_one_box_each_get_each_message_once() {
    const EACH: usize = 25;
    let (world, all_posted) = (&World::new(), &std::sync::Barrier::new(8));
    let work = |worker: usize| {
        let (mut server, session) = (world.server("messages"), format!("w{worker}"));
        let read = json!({ "audience": "agents", "box": "job", "session": session, "limit": 7 });
        let mut got = Vec::new();
        for n in 0..EACH {
            let post =
                json!({ "audience": "agents", "box": "job", "session": session, "text": format!("{worker}.{n}") });
            server.call("post_message", post).ok();
            got.extend(server.read(read.clone()));
        }
        all_posted.wait();
        got.extend(std::iter::repeat_with(|| server.read(read.clone())).take_while(|more| !more.is_empty()).flatten());
        got
    };
    let seen = std::thread::scope(|scope| {
        [0, 1, 2, 3, 4, 5, 6, 7].map(|worker| scope.spawn(move || work(worker))).map(|worker| worker.join().unwrap())
    });
    let posted = column(&world.cli_json(&["messages", "--box", "job", "--limit", "999"]), "text");
    assert_eq!(posted.len(), 8 * EACH);
    seen.iter().for_each(|got| assert_eq!(*got, posted));
}

#[test]
fn processes_that_are_one_reader_share_the_mail_between_them() {
    let world = &World::new();
    let mut poster = world.server("messages");
    let posted: Vec<_> = (100..160).map(|n| n.to_string()).collect();
    for text in &posted {
        poster.call("post_message", json!({ "audience": "agents", "box": "job", "text": text })).ok();
    }
    let drain = || {
        let mut server = world.server("messages");
        (0..15).flat_map(|_| server.read(json!({ "box": "job", "session": "same", "limit": 1 }))).collect::<Vec<_>>()
    };
    let mut got =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(drain)).map(|got| got.join().unwrap()).concat());
    got.sort();
    assert_eq!(got, posted);
}

#[test]
fn the_person_is_told_of_new_mail_once_on_a_turn_that_they_watch() {
    let world = mailbox();
    let mut script = world.agent(Host::Claude, "script").headless();
    script.prompt("go");
    script.post("user", "the build is green");
    script.ask("post_note", json!({ "text": "not mail", "reason": "r", "notBefore": "2999-01-01" })).ok();
    assert_eq!(script.stop("done").notice, "");
    let (mut one, mut two) = (world.agent(Host::Claude, "one"), world.agent(Host::Codex, "two"));
    assert_eq!(one.prompt_from("<task-notification>", "task_notification").notice, "");
    let told = one.prompt("hi");
    assert!(told.notice.contains("1 unread message ") && told.context.contains("Mailbox: 1 for your human partner"));
    assert_eq!([one.stop("done").notice, two.prompt("hi").notice], ["", ""]);
    two.post("user", "and deployed");
    assert!(two.stop("done").notice.contains("2 unread messages"));
    for _ in 0..2 {
        assert_eq!(one.read(json!({ "audience": "user" })), ["the build is green", "and deployed"]);
    }
    assert_eq!(one.read(json!({ "audience": "user", "ack": false })).len(), 3);
    world.cli(&["messages", "--ack"]);
    assert!(!one.prompt("hi").context.contains("Mailbox"));
}

#[test]
fn expiry_stops_delivery_and_only_retention_deletes() {
    let world = World::new();
    let mut agent = begun(&world, Host::Codex, "s");
    for (audience, box_name) in [("self", None), ("user", None), ("agents", Some("job"))] {
        plant_expired(&world, "s", audience, box_name);
        assert!(!agent.prompt("go").context.contains("Mailbox"));
        assert_eq!(agent.read(json!({ "audience": audience, "box": box_name })), NONE);
        assert_eq!(agent.read(json!({ "audience": audience, "box": box_name, "ack": false })), ["stale"]);
    }
    agent.post("self", "fresh");
    agent.read(json!({}));
    let database = world.database("backchannel.sqlite3");
    for change in ["DELETE FROM messages", "UPDATE messages SET text = ''", "DELETE FROM message_reads"] {
        assert!(database.execute(change, []).unwrap_err().to_string().contains("append-only"));
    }
    world.configure("retention.days", "30");
    world.server("messages");
    let left = "SELECT group_concat(text), (SELECT count(*) FROM bookmarks) + (SELECT count(*) FROM undelivered) FROM messages";
    assert_eq!(database.query_row(left, [], |row| row.try_into()), Ok(("fresh".to_owned(), 0)));
}

#[test]
fn the_record_is_history_that_pages_backwards() {
    let world = World::new();
    let mut server = world.server("messages");
    let first = server.post("record", "a");
    server.call("post_message", json!({ "audience": "record", "text": "b", "replyTo": first })).ok();
    server.post("record", "c");
    for _ in 0..2 {
        let page = server.call("read_messages", json!({ "audience": "record", "limit": 2 })).json();
        assert_eq!(
            (column(&page["messages"], "text"), &page["messages"][0]["reply_to"]),
            (vec!["b".into(), "c".into()], &json!(1))
        );
        assert_eq!(page["more"], "older: call with audience record, before 2");
    }
    assert_eq!(server.read(json!({ "audience": "record", "before": 2 })), ["a"]);
}

#[test]
fn a_long_backlog_comes_in_replies_that_hosts_do_not_cut() {
    let world = World::new();
    let mut server = world.server("messages");
    for audience in ["self", "agents"].repeat(10) {
        server.call("post_message", json!({ "audience": audience, "box": "b", "text": "\"".repeat(2000) })).ok();
    }
    let mut count = 0;
    loop {
        let reply = server.call("read_messages", json!({ "box": "b", "limit": 100 }));
        assert!(reply.text.len() < 30_000);
        let reply = reply.json();
        count += reply["messages"].as_array().unwrap().len();
        if reply["more"].is_null() {
            break assert_eq!(count, 20);
        }
    }
}

#[test]
fn notify_silences_the_counts_and_enabled_stops_everything() {
    let world = mailbox();
    let mut agent = begun(&world, Host::Claude, "s");
    agent.post("self", "first");
    agent.post("user", "hello");
    world.configure("messages.notify", "false");
    let output = agent.prompt("go");
    assert!(!output.context.contains("Mailbox") && output.notice.is_empty() && agent.stop("ok").notice.is_empty());
    assert!(agent.start("compact").context.contains("] first"));

    agent.post("self", "second");
    world.configure("messages.notify", "true");
    world.configure("messages.enabled", "false");
    assert!(!agent.start("compact").context.contains("second") && !agent.prompt("go").context.contains("Mailbox"));
    assert!(agent.ask("read_messages", json!({})).refusal().contains("messages.enabled"));
    assert!(
        agent.ask("post_message", json!({ "audience": "self", "text": "x" })).refusal().contains("messages.enabled")
    );
    assert!(world.cli_error(&["messages"]).contains("messages.enabled"));
    world.configure("mailbox.enabled", "false");
    assert_eq!(world.server("messages").tool_names(), NONE);
    world.configure("messages.enabled", "true");
    assert_eq!(agent.read(json!({})), ["second"]);
}
