use backchannel_brane_memory::Index;
use backchannel_brane_server::Nid;
use backchannel_testkit::Host;

use super::fixtures::{absorb_into, conversation, count};
use super::*;

#[test]
fn identifiers_are_found_and_no_query_is_a_syntax_error() {
    let world = World::new();
    remember(&world, &["closed ticket ENG-4821 today", "ENG-17 took 4821 ms", "use std::fs here", "I don't know"]);
    let server = &mut world.server("brane");
    assert_eq!(found(server, json!({ "query": "ENG-4821" }))[0], "closed ticket ENG-4821 today");
    assert_eq!(found(server, json!({ "query": "std::fs" })), ["use std::fs here"]);
    assert_eq!(found(server, json!({ "query": "don't" })), ["I don't know"]);
    for query in ["why did it fail?", "NEAR(a b)", "a AND", "\"", "\"*\"", "text:x ^y -z", "“a\0b", "🎉", "'; --"] {
        assert!(search(server, query)["results"].is_array(), "{query}");
    }
}

#[test]
fn every_term_ranks_first_and_an_absent_word_empties_nothing() {
    let (world, wanted) = (World::new(), "the daemon needs a clean restart");
    remember(&world, &["daemon daemon daemon", wanted, "restart", "the deployment went well", "lunch"]);
    let server = &mut world.server("brane");
    for query in ["daemon restart", "daemon restart yesterday", "restarting daemons"] {
        assert_eq!(found(server, json!({ "query": query }))[0], wanted, "{query}");
    }
    assert_eq!(found(server, json!({ "query": "deplo" })), ["the deployment went well"]);
    assert_eq!(found(server, json!({ "query": "“clean restart” daemon" })), [wanted]);
    assert_eq!(found(server, json!({ "query": "\"restart clean\" daemon" })), [""; 0]);
}

#[test]
fn each_occurrence_of_a_common_word_counts_and_so_do_the_words_after_it() {
    let world = World::new();
    let turns: Vec<_> =
        [("cache", 450), ("cache1", 200), ("cached", 1)].iter().flat_map(|&(word, n)| vec![word; n]).collect();
    absorb_into(&world, "brane-work", &[conversation("t", LONG_AGO, &turns)]);
    assert_eq!(search(&mut world.server("brane"), "cache")["other_branes"]["brane-work"], 651);
}

#[test]
fn words_are_found_in_a_script_without_spaces() {
    let world = World::new();
    remember(&world, &["我们修复了数据库连接问题", "今天天气很好"]);
    let server = &mut world.server("brane");
    for query in ["数据库", "连接", "\"库连接\"", "题"] {
        assert_eq!(found(server, json!({ "query": query })), ["我们修复了数据库连接问题"], "{query}");
    }
}

#[test]
fn filters_apply_before_the_cut() {
    let world = World::new();
    absorb_into(&world, "self", &[conversation("old", LONG_AGO, &["the cache broke"; 5000])]);
    let new = "after a long afternoon it turned out that the cache broke";
    let mut agent = backchannel_testkit::Agent::new(&world, Host::Codex, "s", &world.add_project("other"));
    let nid = agent.call("brane", "narrate", json!({ "say": new })).json()["nid"].take();
    let server = &mut world.server("brane");
    assert!(!found(server, json!({ "query": "cache broke" })).contains(&new.to_owned()));
    for (filter, value) in
        [("since", json!("yesterday")), ("fold", json!("../other")), ("author", nid), ("author", json!("codex"))]
    {
        assert_eq!(found(server, json!({ "query": "cache broke", filter: value })), [new], "{filter}");
    }
    assert_eq!(found(server, json!({ "query": "afternoon", "until": "2024-03-01" })), [""; 0]);
    let people = server.call("narrative_search", json!({ "query": "cache", "author": "human" })).json();
    assert_eq!(column(&people["results"], "author"), ["human"; 10]);
}

#[test]
fn a_result_is_a_citation_and_the_reply_names_other_branes_and_the_wiki() {
    let world = World::new();
    absorb_into(
        &world,
        "brane-work",
        &[conversation("Queues", LONG_AGO, &["Which one?", "We chose the zebra queue."])],
    );
    world.write("wiki/queues.md", "# Queues\n\n## Choice\n\nThe zebra queue, since it is simple.\n");
    let server = &mut world.server("brane");
    let reply = search(server, "zebra queue");
    assert_eq!((&reply["results"], &reply["other_branes"]), (&json!([]), &json!({ "brane-work": 1 })));
    assert_eq!(reply["wiki"][0]["citation"], "queues.md#choice");
    assert_eq!(reply["wiki"][0]["content"], "## Choice\n\nThe zebra queue, since it is simple.");
    assert!(reply["note"].as_str().unwrap().starts_with("Keyword results only"));

    let hit =
        &server.call("narrative_search", json!({ "query": "zebra", "brane_ids": "brane-work" })).json()["results"][0];
    assert_eq!((&hit["seq"], &hit["title"], &hit["brane_id"]), (&json!(2), &json!("Queues"), &json!("brane-work")));
    let nid = hit["narrative_id"].as_str().unwrap();
    let read = server.call("listen", json!({ "after": { nid: 1 }, "wait": false })).json();
    assert_eq!(read["events"][nid][0]["content"], "We chose the zebra queue.");
    assert!(world.cli(&["memory", "search", "zebra"]).starts_with(&format!("{nid}:2  Queues")));
}

#[test]
fn ledger_entries_are_found_and_a_retraction_shows_at_once() {
    let world = World::new();
    let (mut ledger, server) = (world.server("ledger"), &mut world.server("brane"));
    let id = ledger.call("express", json!({ "channel": "idea", "text": "the walrus cache is safe" })).id();
    assert_eq!(search(server, "walrus")["ledger"][0].get("status"), None);
    let retraction =
        json!({ "channel": "divergence", "text": "it is not", "correctsId": id, "correctsKind": "retracts" });
    let by = ledger.call("express", retraction).id();
    let entry = &search(server, "walrus")["ledger"][0];
    assert_eq!((&entry["id"], &entry["status"], &entry["by"]), (&json!(id), &json!("retracted"), &json!(by)));
}

#[test]
fn a_writer_loses_nothing_while_another_process_indexes_a_backlog() {
    let world = World::new();
    absorb_into(&world, "self", &[conversation("backlog", LONG_AGO, &["some words of a long backlog"; 10_000])]);
    let mut indexing = world
        .command("backchannel")
        .args(["memory", "index", "--rebuild"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let server = &mut world.server("brane");
    (0..100).for_each(|number| drop(server.call("narrate", json!({ "say": format!("fresh {number}") })).ok()));
    assert!(indexing.wait().unwrap().success());
    assert_eq!(found(server, json!({ "query": "fresh", "limit": 100 })).len(), 100);
}

#[test]
fn what_is_erased_leaves_no_bytes_in_the_index() {
    let world = World::new();
    remember(&world, &["the password is xylophonist", "the rest stays"]);
    let entry = world.server("ledger").call("express", json!({ "channel": "idea", "text": "quixotically so" })).id();
    let server = &mut world.server("brane");
    let nid = Nid::parse(search(server, "xylophonist")["results"][0]["narrative_id"].as_str().unwrap()).unwrap();
    assert!(holds(&world, INDEX, "ylophonist") && holds(&world, INDEX, "uixotically"));

    for id in [format!("{nid}:1"), entry.to_string()] {
        world.cli(&["redact", &id, "--yes"]);
    }
    assert!(!holds(&world, INDEX, "ylophonist") && !holds(&world, INDEX, "uixotically"));
    let reply = search(server, "xylophonist quixotically stays");
    assert_eq!((column(&reply["results"], "content"), reply.get("ledger")), (vec!["the rest stays".to_owned()], None));
}

#[test]
fn what_retention_prunes_leaves_the_index_with_nobody_asking() {
    let world = World::new();
    remember(&world, &["an old xylophonist"]);
    world.configure("retention.days", "30");
    assert!(holds(&world, INDEX, "ylophonist"));
    let _server = world.server("brane");
    eventually("the word leaves the index", || !holds(&world, INDEX, "ylophonist"));
}

#[test]
fn the_index_follows_when_it_or_its_source_is_replaced() {
    let world = World::new();
    remember(&world, &["first apple", "second apple"]);
    let server = &mut world.server("brane");
    assert_eq!(found(server, json!({ "query": "apple" })).len(), 2);
    Index::delete(&world.data).unwrap();
    assert_eq!(found(server, json!({ "query": "apple" })).len(), 2);

    ["", "-wal", "-shm"]
        .iter()
        .for_each(|ending| drop(std::fs::remove_file(world.data.join(format!("{BRANE}{ending}")))));
    absorb_into(&world, "self", &[conversation("new", "2025-01-01", &["a pear", "a plum", "an apple"])]);
    assert_eq!(found(server, json!({ "query": "apple" })), ["an apple"]);

    Index::delete(&world.data).unwrap();
    std::fs::write(world.data.join(INDEX), "rubbish ".repeat(999)).unwrap();
    assert!(world.cli_error(&["memory", "search", "apple"]).contains("search.sqlite3: damaged"));
    assert_eq!(world.cli_json(&["memory", "index", "--rebuild"])["documents"], 3);
}

#[test]
fn bad_arguments_are_named_and_a_reply_always_fits() {
    let world = World::new();
    let text = format!("needle {}", "\"é\u{301}\u{301}\u{301} ".repeat(300));
    absorb_into(&world, "self", &[conversation("t", LONG_AGO, &[&text; 150])]);
    let server = &mut world.server("brane");
    let long = "a ".repeat(1 << 20);
    for (name, value) in
        [("query", " "), ("query", &long), ("since", "soon"), ("brane_ids", "nope"), ("limit", "0"), ("limit", "-1")]
    {
        let mut arguments = json!({ "query": "needle" });
        arguments[name] = json!(value);
        assert!(server.call("narrative_search", arguments).refusal().contains(&format!("`{name}`")), "{name}");
    }
    let reply = server.call("narrative_search", json!({ "query": "needle", "limit": u64::MAX })).ok();
    assert!(reply.len() < 30_000 && reply.contains("did not fit"));
    assert_eq!(count(&world, INDEX, "documents"), 150);
}

#[test]
fn the_four_tools_cost_little_context() {
    let tools = World::new().server("brane").tools();
    let ours: Vec<_> = tools
        .iter()
        .filter(|tool| tool["name"] == "narrative_search" || tool["name"].as_str().unwrap().ends_with("_wiki"))
        .collect();
    assert_eq!(ours.len(), 4);
    assert!(json!(ours).to_string().len() <= 2000, "{}: {}", json!(ours).to_string().len(), json!(ours));
}

#[test]
fn a_claim_that_was_taken_back_is_found_by_its_own_words() {
    let world = World::new();
    let retraction = json!({ "channel": "divergence", "text": "it is a zebra", "verbatim": "the okapi is a horse" });
    world.server("ledger").call("express", retraction).ok();
    let entries = column(&search(&mut world.server("brane"), "okapi")["ledger"], "content");
    assert_eq!(entries, ["it is a zebra (retracts: the okapi is a horse)"]);
}
