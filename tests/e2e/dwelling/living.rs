//! Keeping, arranging and visiting.

use backchannel_testkit::{Host, World};
use serde_json::json;

use super::{dwell, each, invited, keep, link, visit};

#[test]
fn the_tool_exists_only_while_the_person_offers_a_directory() {
    let world = World::new();
    let mut server = world.server("dwelling");
    assert!(server.tools().is_empty());
    assert!(keep(&mut server, "a").refusal().contains("dwelling is off"));
    assert!(world.cli_error(&["dwelling"]).contains("dwelling is off"));
    assert!(!world.data.path().exists());

    let (world, file) = invited();
    let mut server = world.server("dwelling");
    assert_eq!(server.tool_names(), ["dwell"]);
    assert_eq!(visit(&mut server)["recent"], json!([]));
    dwell(&mut server, "unkeep", json!({ "id": 1 })).refusal();
    std::fs::remove_dir(file.parent().unwrap()).expect("a visit or a refusal creates nothing");
    assert!(server.tools().is_empty());
    assert!(keep(&mut server, "a").refusal().contains("existing directory"));
    assert!(!file.parent().unwrap().exists());
}

#[test]
fn a_visit_shows_the_arrangement() {
    let (world, _) = invited();
    let server = &mut world.server("dwelling");
    let uuid = keep(server, "moss").ok().strip_prefix("kept #1 ").unwrap().to_owned();
    keep(server, "rain").ok();
    keep(server, "slate").ok();
    assert_eq!(dwell(server, "pin", json!({ "uuid": uuid })).ok(), "#1 pinned = true");
    assert_eq!(dwell(server, "pin", json!({ "id": 1, "pinned": true })).ok(), "#1 pinned = true");
    assert_eq!(dwell(server, "pin", json!({ "id": 2 })).ok(), "#2 pinned = true");
    assert_eq!(dwell(server, "pin", json!({ "id": 2 })).ok(), "#2 pinned = false");
    for tag in ["green", "soft", "green", "wet"] {
        assert_eq!(dwell(server, "tag", json!({ "id": 1, "tag": tag })).ok(), format!("#1 tag '{tag}' attached"));
    }
    assert_eq!(dwell(server, "tag", json!({ "id": 1, "tag": "wet", "detach": true })).ok(), "#1 tag 'wet' detached");
    assert!(dwell(server, "guestbook", json!({ "author": "Ada", "text": "lovely" })).ok().starts_with("guestbook #1 "));
    assert!(link(server, ("guestbook", 1), ("kept", 1), "admires").ok().starts_with("linked #1 "));

    let seen = visit(server);
    assert_eq!(each(&seen["pinned"], "tags"), json!([["green", "soft"]]));
    assert_eq!(each(&seen["recent"], "title"), json!(["slate", "rain"]));
    assert_eq!(each(&seen["guestbook"], "text"), json!(["lovely"]));
    assert_eq!(["from_title", "edge", "to_title"].map(|field| &seen["links"][0][field]), ["Ada", "admires", "moss"]);
    assert_eq!((&seen["readOnly"], &seen["sizeWarning"]), (&json!(false), &json!(null)));
    assert!(world.cli(&["dwelling"]).contains("guestbook #1 (Ada) ─ admires → “moss”"));
    world.configure("dwelling.size_warn_gb", "0");
    assert!(visit(server)["sizeWarning"].as_str().unwrap().contains("0 GB"));
}

#[test]
fn a_removed_keep_stays_in_the_file_with_its_tags_and_links() {
    let (world, file) = invited();
    let server = &mut world.server("dwelling");
    keep(server, "moss").ok();
    keep(server, "rain").ok();
    dwell(server, "tag", json!({ "id": 1, "tag": "green" })).ok();
    link(server, ("kept", 2), ("kept", 1), "feeds").ok();
    let removed = dwell(server, "unkeep", json!({ "id": 1 })).ok();
    assert_eq!(dwell(server, "unkeep", json!({ "id": 1 })).ok(), format!("{removed} (already)"));
    let seen = visit(server);
    assert!(!seen.to_string().contains("moss"));
    assert_eq!(each(&seen["links"], "to_id"), json!([1]));
    let select = "SELECT title FROM kept JOIN kept_tag ON kept_id = id WHERE removed_utc NOT NULL";
    assert_eq!(
        rusqlite::Connection::open(file).unwrap().query_row(select, [], |row| row.get(0)),
        Ok("moss".to_owned())
    );
}

#[test]
fn a_private_room_shows_on_no_surface() {
    let (world, _) = invited();
    let server = &mut world.server("dwelling");
    keep(server, "moss").ok();
    let hidden = json!({ "kind": "SECRET", "title": "SECRET", "body": "SECRET", "source": "SECRET", "visible": false });
    let uuid = dwell(server, "keep", hidden).ok().strip_prefix("kept #2 ").unwrap().to_owned();
    dwell(server, "tag", json!({ "id": 2, "tag": "SECRET" })).ok();
    link(server, ("kept", 1), ("kept", 2), "SECRET").ok();
    link(server, ("kept", 2), ("kept", 1), "SECRET").ok();
    for pinned in [false, true] {
        dwell(server, "pin", json!({ "id": 2, "pinned": pinned })).ok();
        for seen in [visit(server).to_string(), world.cli(&["dwelling"]), world.cli(&["dwelling", "--json"])] {
            assert!(seen.contains("moss") && !seen.contains("SECRET") && !seen.contains(&uuid), "{seen}");
        }
    }
    let [private, absent] = [2, 3].map(|id| dwell(server, "visit", json!({ "id": id })).refusal());
    assert_eq!(private, absent.replace('3', "2"));
    dwell(server, "visit", json!({ "uuid": uuid })).refusal();
}

#[test]
fn a_full_dwelling_is_paged_and_a_long_keep_can_be_read_whole() {
    let (world, _) = invited();
    let server = &mut world.server("dwelling");
    let body = "line\n".repeat(4000);
    for nth in 1..=21 {
        dwell(server, "keep", json!({ "kind": "poem", "title": nth.to_string(), "body": body })).ok();
    }
    assert!(dwell(server, "visit", json!({})).ok().len() < 30_000);
    let first = visit(server);
    assert_eq!((first["recent"].as_array().unwrap().len(), &first["nextPage"]), (20, &json!(2)));
    assert!(first["shortened"].is_string());
    assert_eq!(each(&dwell(server, "visit", json!({ "page": 2 })).json()["recent"], "title"), json!(["1"]));
    let parts = [1, 2].map(|page| dwell(server, "visit", json!({ "id": 7, "page": page })).json());
    assert_eq!(parts.iter().map(|part| part["body"].as_str().unwrap()).collect::<String>(), body);
    assert_eq!(world.cli_json(&["dwelling", "--page", "2"])["recent"][0]["body"], body);
    assert_eq!(dwell(server, "visit", json!({ "page": u32::MAX })).json()["recent"], json!([]));
}

#[test]
fn a_refusal_names_the_argument_and_writes_nothing() {
    let (world, file) = invited();
    let server = &mut world.server("dwelling");
    keep(server, "moss").ok();
    let before = std::fs::read(&file).unwrap();
    for (op, arguments, named) in [
        ("keep", json!({ "kind": "a", "body": "b" }), "`title`"),
        ("keep", json!({ "kind": "a", "title": "\0", "body": "b" }), "`title`"),
        ("keep", json!({ "kind": "a", "title": "b", "body": "x".repeat(5_000_000) }), "`body`"),
        ("unkeep", json!({}), "`id` or `uuid`"),
        ("pin", json!({ "id": i64::MAX }), "`id`"),
        ("tag", json!({ "uuid": "nope", "tag": "a" }), "`uuid`"),
        ("tag", json!({ "id": 1 }), "`tag`"),
        ("link", json!({ "fromKind": "kept", "fromId": 1, "toKind": "guestbook", "toId": 1, "edge": "a" }), "`toId`"),
        ("link", json!({ "fromKind": "meta", "fromId": 1 }), "`fromKind`"),
        ("guestbook", json!({ "text": "hello" }), "`author`"),
        ("visit", json!({ "page": 0 }), "`page`"),
        ("burn", json!({}), "`op`"),
    ] {
        let refusal = dwell(server, op, arguments).refusal();
        assert!(refusal.contains(named), "{op}: {refusal}");
    }
    assert!(std::fs::read(&file).unwrap() == before);
}

#[test]
fn the_guestbook_says_when_it_was_not_signed_at_a_terminal() {
    let (mut world, _) = invited();
    world.set_env("USER", "ada");
    world.cli(&["dwelling", "sign", "what", "a \x1b[2Jview"]);
    world.set_env("CLAUDECODE", "1");
    world.cli(&["dwelling", "sign", "--author", "Ada", "so true"]);
    let guestbook = &visit(&mut world.server("dwelling"))["guestbook"];
    assert_eq!(each(guestbook, "author"), json!(["Ada (from an agent's shell)", "ada (from a script)"]));
    assert_eq!(each(guestbook, "text"), json!(["so true", "what a view"]));
}

#[test]
fn a_keep_is_credited_to_the_model_that_the_host_names() {
    let (world, _) = invited();
    let mut agent = world.agent(Host::Codex, "one");
    let server = agent.server("dwelling");
    server.meta["x-codex-turn-metadata"]["model"] = json!("a-model");
    keep(server, "moss").ok();
    assert_eq!(visit(server)["recent"][0]["model"], "a-model");
}
