use super::*;

#[test]
fn cards_go_by_ord_then_id_and_can_be_moved_past_a_tie() {
    let (world, desk) = with_desk();
    for (id, ord) in [("c", 10), ("b", 20), ("a", 20), ("Not-An-Id", 1), ("stuck", 1)] {
        by_hand(&desk, id, json!({ "ord": ord, "mine": id }));
    }
    write(&desk.join("cards/unfinished/card.html"), "<section>");
    write(&desk.join("desk-config.json"), r#"{"gone": ["stuck"]}"#);
    let console = Console::start(&world);
    assert_eq!(shown(&console, "card-"), ["c", "a", "b"]);
    act(&console, "b", "earlier");
    assert_eq!(shown(&console, "card-"), ["c", "b", "a"]);
    act(&console, "c", "later");
    act(&console, "a", "later");
    assert_eq!(shown(&console, "card-"), ["b", "c", "a"]);
    assert_eq!(read_json(desk.join("cards/b/card.json")), json!({ "ord": 10, "mine": "b" }));
}

#[test]
fn putting_away_can_be_undone_and_forgetting_leaves_nothing() {
    let (world, desk) = with_desk();
    write(&desk.join("desk-config.json"), r#"{"name": "Attic", "theme": 3}"#);
    let (id, console) = (render(&mut world.server("desk"), bullet("quince")), Console::start(&world));
    act(&console, &id, "put-away");
    assert_eq!((shown(&console, "card-").len(), shown(&console, "away-")), (0, vec![id.clone()]));
    assert_eq!(read_json(desk.join("desk-config.json")), json!({ "name": "Attic", "theme": 3, "hidden": [id] }));
    act(&console, &id, "bring-back");
    act(&console, &id, "pin");
    assert!(console.post(&format!("/desk/cards/{id}"), "act=forget").refusal().contains("pinned"));
    for step in ["unpin", "put-away", "forget"] {
        act(&console, &id, step);
    }
    assert!(world.files_holding("quince").is_empty() && !desk.join("cards").join(id).exists());
    assert!(console.post("/desk/cards/..%2F..", "act=forget").refusal().contains("no card"));
}

#[test]
fn retention_removes_old_questions_answers_and_unpinned_cards() {
    let (world, desk) = with_desk();
    let long_ago = "2001-01-01T00:00:00Z";
    by_hand(&desk, "old", json!({ "answer": { "at": long_ago } }));
    by_hand(&desk, "pinned", json!({ "answer": { "at": long_ago }, "fixed": true }));
    write(
        &desk.join("questions.json"),
        json!({ "questions": [{ "id": 1, "text": "stale?", "asked": long_ago }] }).to_string(),
    );
    let ledger = world.database("backchannel.sqlite3");
    ledger.execute("INSERT INTO desk_answers VALUES (1, 'w', 5, '1', 'stale?', 'answered', 'yes')", []).unwrap();
    let mut server = world.server("desk");
    let fresh = render(&mut server, bullet("fresh"));
    server.call("ask", json!({ "text": "fresh?" })).ok();
    let console = Console::start(&world);
    assert_eq!((shown(&console, "card-").len(), shown(&console, "question-").len()), (3, 2));

    world.configure("retention.days", "30");
    world.server("desk").tools();
    assert_eq!(shown(&console, "card-"), ["pinned", &fresh]);
    assert_eq!(read_json(desk.join("questions.json"))["questions"][0]["text"], "fresh?");
    assert!(!ledger.prepare("SELECT 1 FROM desk_answers").unwrap().exists([]).unwrap());
}

#[test]
fn no_project_is_named_when_directories_may_not_be_stored() {
    let (world, desk) = with_desk();
    world.configure("privacy.store_cwd", "false");
    let mut server = world.server("desk");
    let id = render(&mut server, bullet("a"));
    server.call("ask", json!({ "text": "b?" })).ok();
    assert!(read_json(desk.join("cards").join(id).join("card.json"))["answer"]["project"].is_null());
    let project =
        world.database("backchannel.sqlite3").query_row("SELECT project FROM desk_askers", [], |row| row.get(0));
    assert_eq!(project, Ok(None::<String>));
}
