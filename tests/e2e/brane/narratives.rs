//! Each session is a narrative, active for as long as it runs.

use std::fs;

use backchannel_brane_server::events::{self, NewEvent};
use backchannel_brane_server::narratives::{self, NewNarrative};
use backchannel_brane_server::{Brane, Nid, branes};
use backchannel_schema::Stamp;
use backchannel_testkit::{Agent, Host, World, write};
use serde_json::json;

use super::{claude, client, each, eventually, read, say, seated, text, whoami};

const DAY: i64 = 86_400_000;

fn running(world: &World) -> String {
    each(&world.cli_json(&["list"]), "nid")
}

/// Adds an ended narrative with one event for each age, in days. With a `foreign` brane, it is an import.
fn add_history(world: &World, nid: &str, foreign: Option<&str>, ages: &[i64], payloads: &[String]) {
    let (nid, now) = (Nid::parse(nid).unwrap(), Stamp::now().0);
    let added = Brane::new(&world.data).store.write(|tx| {
        let brane = &foreign.map_or_else(|| branes::home(tx), |id| Ok(id.to_owned()))?;
        branes::create(tx, brane, now)?;
        let role = if foreign.is_some() { "absorbed" } else { "worker" };
        let new = NewNarrative { brane, agent_type: "claude", role, archived: foreign.is_some(), ..Default::default() };
        narratives::create(tx, &nid, &new, now - ages[0] * DAY)?;
        let event = NewEvent { kind: "narration", content: Some("Token REFRESH"), payloads, ..Default::default() };
        Ok(events::append_all(tx, &nid, ages.iter().map(|age| NewEvent { time: now - age * DAY, ..event }))?)
    });
    added.unwrap();
}

#[test]
fn two_terminals_in_one_directory_are_two_narratives_and_each_survives_resume() {
    for &host in Host::ALL {
        let world = World::new();
        let ((mut one, first), (two, second)) = (seated(world.agent(host, "one")), seated(world.agent(host, "two")));
        let suffix = first.strip_prefix(&format!("{host}-")).unwrap();
        assert!(suffix.len() == 8 && suffix.chars().all(|c| c.is_ascii_hexdigit()), "{first}");
        assert_eq!(each(&one.call("brane", "list_peers", json!({})).json()["peers"], "nid"), second);
        drop(two);
        assert_eq!(running(&world), first);

        let mut resumed = world.agent(host, "two");
        resumed.start("resume");
        assert_eq!(whoami(&mut resumed), second);
        assert_eq!(each(&world.cli_json(&["tail", &second]), "type"), "started restarted");
        assert_eq!(world.hook_failures(), "");
    }
}

#[test]
fn a_session_that_never_calls_brane_is_active_while_its_server_lives() {
    for &host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(host, "quiet");
        agent.server("brane");
        agent.start("startup");
        agent.prompt("go");
        assert!(running(&world).starts_with(host.as_str()), "{host}");
        agent.server("brane").signal("KILL");
        eventually("it reads as ended", || running(&world).is_empty());
    }
}

#[test]
fn clear_ends_the_old_narrative_though_the_server_lives() {
    for host in [Host::Claude, Host::Gemini] {
        let world = World::new();
        let (mut agent, old) = seated(world.agent(host, "old"));
        agent.session = "new".into();
        agent.start("clear");
        let new = running(&world);
        assert!(new != old && !new.contains(' '), "{new}");
        assert_eq!(whoami(&mut agent), new);
        agent.hook("SessionEnd", json!({}));
        assert_eq!(running(&world), "");
    }
}

#[test]
fn clients_without_hooks_get_a_narrative_each() {
    let world = World::new();
    let ((mut one, first), (_two, second)) = (client(&world), client(&world));
    assert!(first.starts_with("external-") && first != second);
    let me = one.call("whoami", json!({})).json();
    assert_eq!((&me["narrative_id"], &me["fold_dir"]), (&json!(first), &json!(world.project)));
}

#[test]
fn worktrees_are_peers_and_other_repositories_are_not_even_with_directories_unrecorded() {
    for store_cwd in ["true", "false"] {
        let world = World::new();
        world.configure("privacy.store_cwd", store_cwd);
        let tree = world.home.join("fix");
        world.write(".git/worktrees/fix/commondir", "../..\n");
        write(&tree.join(".git"), "gitdir: ../app/.git/worktrees/fix\n");
        let (_near, near) = seated(Agent::new(&world, Host::Codex, "near", &tree));
        let (_far, far) = seated(Agent::new(&world, Host::Gemini, "far", &world.add_project("site")));
        let peers = claude(&world, "me").0.call("brane", "list_peers", json!({})).json();
        assert_eq!((each(&peers["peers"], "nid"), each(&peers["other"], "nid")), (near, far));
        let stored = "SELECT group_concat(fold || coalesce(cwd, '')) FROM narratives";
        let stored: String = world.database("brane.sqlite3").query_row(stored, [], |row| row.get(0)).unwrap();
        assert_eq!(stored.contains('/'), store_cwd == "true", "{stored}");
    }
}

#[test]
fn narrative_info_filters_pages_and_details() {
    let world = World::new();
    add_history(&world, "claude-week", None, &[20, 5, 4], &[]);
    add_history(&world, "chatgpt-old", Some("brane-chatgpt"), &[2], &[]);
    let (mut me, own) = client(&world);
    me.call("narrate", json!({ "say": "hello", "meta": { "summary": "Login: half done" } })).ok();
    let mut info = |arguments| me.call("narrative_info", arguments).json();
    for (arguments, ids) in [
        (json!({}), own.as_str()),
        (json!({ "since": "1w" }), &format!("{own} claude-week")),
        (json!({ "since": "1w", "search": "token refresh" }), "claude-week"),
        (json!({ "since": "1w", "search": "LOGIN" }), &own),
        (json!({ "since": "1w", "status": "ended" }), "claude-week"),
        (json!({ "since": "1w", "status": "active" }), &own),
        (json!({ "since": "1w", "fold": "." }), &own),
        (json!({ "since": "1w", "fold": "~/app" }), &own),
        (json!({ "since": "1w", "limit": 1, "offset": 1 }), "claude-week"),
        (json!({ "since": "1w", "brane_ids": ["brane-chatgpt"] }), "chatgpt-old"),
        (json!({ "nid": ["claude-none", "chatgpt-old"] }), "chatgpt-old"),
    ] {
        assert_eq!(each(&info(arguments.clone())["narratives"], "id"), ids, "{arguments}");
    }
    let page = info(json!({ "since": "1w", "limit": 1 }));
    assert_eq!((&page["next_offset"], &page["narratives"][0]["summary"]), (&json!(1), &json!("Login: half done")));
    assert_eq!(each(&info(json!({ "since": "1w" }))["narratives"], "event_count"), "2 2");
    let details = &info(json!({ "nid": [own, "claude-week"] }))["narratives"];
    assert_eq!([each(details, "mcp_connected"), each(details, "event_count")], ["true false", "2 3"]);
    assert_eq!(details[1]["last_activity_ago"], "4d ago");
    assert!(me.call("narrative_info", json!({ "since": "soon" })).refusal().contains("since"));

    assert_eq!(each(&me.call("list_peers", json!({ "include_inactive": true })).json()["other"], "status"), "ended");
    let branes = me.call("list_branes", json!({})).json();
    let home = &branes[text(&branes["home"])];
    assert_eq!(
        [&home["narrative_count"], &home["active_count"], &branes["brane-chatgpt"]["absorbed_count"]],
        [2, 1, 1]
    );
}

#[test]
fn memory_log_shows_recent_work_in_every_brane() {
    let world = World::new();
    add_history(&world, "claude-week", None, &[5, 4], &[]);
    add_history(&world, "chatgpt-old", Some("brane-chatgpt"), &[2], &[]);
    let (mut me, own) = client(&world);
    me.call("narrate", json!({ "say": "hello", "meta": { "summary": "Login: half done" } })).ok();
    let shown = world.cli(&["memory", "log", "--since", "1w"]);
    assert!(shown.starts_with(&format!("● {own}")), "{shown}");
    assert!(shown.ends_with("  Summary: Login: half done\n○ claude-week  \"claude\"  4d ago  (2 events)\n"), "{shown}");
    for (flags, ids) in [
        ("--status active", own.as_str()),
        ("--fold .", &own),
        ("--limit 1", &own),
        ("--search refresh", "claude-week"),
        ("--search refresh --archived", "chatgpt-old claude-week"),
    ] {
        let line = format!("memory log --since 1w {flags}");
        assert_eq!(each(&world.cli_json(&line.split(' ').collect::<Vec<_>>()), "id"), ids, "{flags}");
    }
}

#[test]
fn retention_removes_old_events_their_files_and_emptied_narratives() {
    let world = World::new();
    let file = world.data.join("payloads/claude-gone/1_0.png");
    write(&file, "picture");
    add_history(&world, "claude-gone", None, &[50, 40], &["claude-gone/1_0.png".into()]);
    add_history(&world, "claude-kept", None, &[40, 2], &[]);
    let database = world.database("brane.sqlite3");
    for statement in ["DELETE FROM events", "UPDATE events SET content = ''"] {
        assert!(database.execute(statement, []).unwrap_err().to_string().contains("append-only"));
    }
    let left = || {
        let page = read(&mut client(&world).0, json!({ "after": { "claude-gone": 0, "claude-kept": 0 } }));
        (each(&page["events"]["claude-kept"], "seq"), page["unknown"].clone(), file.exists())
    };
    assert_eq!(left(), ("1 2".into(), json!(null), true));
    world.configure("retention.days", "30");
    assert_eq!(left(), ("2".into(), json!(["claude-gone"]), false));
}

#[test]
fn a_backlog_of_old_events_is_finished_in_the_background() {
    let world = World::new();
    add_history(&world, "claude-long", None, &[40; 2500], &[]);
    world.configure("retention.days", "30");
    let (mut me, _) = client(&world);
    eventually("all are pruned", || read(&mut me, json!({ "tail": { "claude-long": 1 } }))["unknown"].is_array());
}

#[test]
fn a_redacted_event_keeps_its_place_and_loses_its_text_and_files() {
    let world = World::new();
    let (mut me, own) = client(&world);
    let posted = me.call("narrate", json!({ "say": "secret", "payloads": [world.write("key.txt", "k")] })).json();
    say(&mut me, "after");
    world.cli(&["redact", &format!("{own}:2"), "--yes"]);
    let left = each(&read(&mut me, json!({ "after": 0 }))["events"]["self"], "content");
    assert!(left.starts_with("[redacted ") && left.ends_with("] after"), "{left}");
    assert!(fs::read_to_string(text(&posted["payloads"][0])).unwrap().starts_with("[redacted "));
}

#[test]
fn a_damaged_database_fails_calls_by_name_and_never_the_handshake() {
    let world = World::new();
    write(&world.data.join("brane.sqlite3"), "rubbish ".repeat(999));
    assert!(world.server("brane").call("whoami", json!({})).refusal().contains("brane.sqlite3: damaged"));
}
