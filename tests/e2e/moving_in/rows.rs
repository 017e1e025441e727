//! What arrives means here what it meant there.

use backchannel_testkit::{Agent, Host, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{IMPORT, directory, import, original, select, with_original};
use crate::consent::overrides;
use crate::ledger::logged;

/// So that no imported entry keeps its id.
fn use_the_ledger(world: &World) {
    world.server("ledger").call("express", json!({ "channel": "need", "text": "ours" })).ok();
}

/// In which of two projects a new session's first turn is handed `text`.
fn places_told(world: &World, text: &str) -> Vec<&'static str> {
    let is_told = |name: &&str| {
        let mut agent = Agent::new(world, Host::Codex, name, &world.add_project(name));
        agent.start("startup");
        agent.prompt("go").context.contains(text)
    };
    ["other", "app"].into_iter().filter(is_told).collect()
}

#[test]
fn every_schema_arrives_with_each_entrys_standing() {
    for schema in 1..=9 {
        let (world, log) = with_original(
            schema,
            "INSERT INTO entries (id, text, corrects_id) VALUES (2, 'wrong', NULL), (3, 'strike', 2),
                (4, 'restored', NULL), (5, 'hasty', 4), (6, 'unstrike', 5), (7, 'orphan', 1);
             INSERT INTO turn_context (prompt_id, turn_index) VALUES ('p', 1), (NULL, NULL), (NULL, NULL)",
        );
        let mut expected = vec![
            "wrong retracted",
            "strike stands",
            "restored stands",
            "hasty retracted",
            "unstrike stands",
            "orphan stands",
        ];
        if schema >= 2 {
            log.execute_batch(
                "INSERT INTO entries (id, text, confidence, corrects_id, outcome)
                 VALUES (8, 'forecast', 'predicted', NULL, NULL), (9, 'resolution', NULL, 8, 'hit')",
            )
            .unwrap();
            expected.extend(["forecast stands", "resolution stands"]);
        }
        if schema >= 6 {
            log.execute_batch("INSERT INTO entries (text, corrects_id, corrects_kind) VALUES ('detail', 4, 'amends')")
                .unwrap();
            expected[2] = "restored amended";
            expected.push("detail stands");
        }
        use_the_ledger(&world);
        assert_eq!(import(&world), [format!("{} entries", expected.len()), "3 turns".into()], "schema {schema}");
        expected.push("ours stands");
        assert_eq!(logged(&world, &["text", "status"]), expected, "schema {schema}");
        let forecasts = world.server("ledger").call("recall", json!({ "forecasts": true })).json();
        assert_eq!(forecasts["forecasts"]["calibration"]["hits"], u8::from(schema >= 2));
    }
}

/// The original's rule. Each link is a target and a kind, at the place of the entry that makes it.
fn standing(links: &[Option<(usize, &str)>], of: usize) -> &'static str {
    let has = |kind| (of..links.len()).any(|by| links[by] == Some((of, kind)) && standing(links, by) != "retracted");
    match (has("retracts"), has("amends")) {
        (true, _) => "retracted",
        (_, true) => "amended",
        _ => "stands",
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_chain_of_links_survives_being_imported_in_instalments(
        picks in prop::collection::vec((1..5usize, 0..4usize, prop::bool::weighted(0.1)), 30),
    ) {
        let (world, log) = with_original(9, "");
        let mut links = Vec::new();
        for (at, (back, kind, pause)) in picks.into_iter().enumerate() {
            let link = at.checked_sub(back).zip(["retracts", "amends", "resolves"].get(kind).copied());
            let row = (at as i64 + 1, link.map(|(target, _)| target as i64 + 1), link.map(|(_, kind)| kind));
            log.execute("INSERT INTO entries (id, text, corrects_id, corrects_kind) VALUES (?, 'x', ?, ?)", row).unwrap();
            links.push(link);
            if pause {
                import(&world);
                use_the_ledger(&world);
            }
        }
        import(&world);
        let expected: Vec<_> = (0..links.len()).map(|at| format!("x {}", standing(&links, at))).collect();
        let mut found = logged(&world, &["text", "status"]);
        found.retain(|line| line != "ours stands");
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn an_entry_keeps_its_fields_its_local_time_and_its_project() {
    let (world, log) = with_original(7, "");
    world.write("src/lib.rs", "");
    log.execute(
        "INSERT INTO entries (channel, text, host, cwd, position, stem, face, uncertain, anchor_kind, anchor_target,
            anchor_quote, series_key, percent)
         VALUES ('signature', 'naïve parser', 'claude-code', ?, 'close', 'fog', '😐', 1, 'prompt', 'p', 'ship it', 'k', 40)",
        [world.project.join("src").to_str()],
    )
    .unwrap();
    import(&world);
    let fields =
        ["ts_local", "session", "host", "project", "position", "stem", "face", "uncertain", "anchor_quote", "percent"];
    assert_eq!(logged(&world, &fields), ["2026-01-02T04:04:05+01:00 old claude app close fog 😐 true ship it 40"]);
    assert!(world.server("ledger").call("recall", json!({ "words": "naive" })).ok().contains("naïve parser"));
}

#[test]
fn a_recent_retraction_is_replayed_in_its_own_project_alone() {
    let (world, log) = with_original(7, "");
    log.execute(
        "INSERT INTO entries (ts_utc, channel, text, verbatim, cwd)
         VALUES (strftime('%FT%TZ'), 'divergence', 'it does not', 'lint is skipped', ?)",
        [world.project.to_str()],
    )
    .unwrap();
    import(&world);
    assert_eq!(places_told(&world, "lint is skipped"), ["app"]);
}

#[test]
fn a_session_that_went_on_here_keeps_its_present_turn() {
    let (world, _log) = with_original(7, "INSERT INTO turn_context (prompt_id, turn_index) VALUES ('a', 1), ('b', 2)");
    let mut agent = world.agent(Host::Gemini, "old");
    agent.start("resume");
    agent.prompt("import my old ledger");
    assert_eq!(import(&world), ["2 turns"]);
    let context = agent.call("ledger", "recall", json!({})).json()["context"].take();
    assert_eq!(context["host"], "gemini", "{context}");
}

#[test]
fn mail_keeps_its_threads_receipts_and_notes() {
    let (world, log) = with_original(
        7,
        "INSERT INTO messages (id, audience, text, reply_to, expires_utc) VALUES (11, 'user', 'read', NULL, NULL),
            (12, 'user', 'unread', 11, NULL), (13, 'user', 'shown', NULL, '2099-01-01T00:00:00.000Z'),
            (14, 'user', 'waiting', NULL, '2099-01-01T00:00:00.000Z');
         INSERT INTO message_reads (message_id, reader) VALUES (11, 'user');
         INSERT INTO notes (id, message_id, reason) VALUES (5, 13, 'why'), (6, 14, 'why');
         INSERT INTO note_events (note_id, event) VALUES (5, 'composed'), (6, 'composed'), (5, 'offered'), (5, 'surfaced')",
    );
    assert_eq!(import(&world), ["4 messages", "1 receipts", "2 notes", "4 note_events"]);
    let waiting = || select(&world, "SELECT text || ' ' || tray FROM undelivered JOIN messages ON id = message_id");
    assert_eq!(waiting(), ["unread user", "waiting held"]);
    assert_eq!(select(&world, "SELECT a.text FROM messages a JOIN messages b ON b.reply_to = a.id"), ["read"]);
    assert!(import(&world).is_empty());

    log.execute_batch(
        "INSERT INTO message_reads (message_id, reader) VALUES (12, 'user');
         INSERT INTO note_events (note_id, event) VALUES (6, 'withdrawn')",
    )
    .unwrap();
    assert_eq!(import(&world), ["1 receipts", "1 note_events"]);
    assert!(waiting().is_empty());
}

#[test]
fn a_waiting_note_is_offered_in_the_project_where_it_was_written() {
    for (store_cwd, last_event) in [("true", "composed"), ("false", "composed"), ("true", "offered")] {
        let (world, log) = with_original(
            7,
            "INSERT INTO config (key, value) VALUES ('mailbox.enabled', 'true');
             INSERT INTO messages (audience, text, expires_utc) VALUES ('user', 'reconcile first', '2099-01-01T00:00:00Z');
             INSERT INTO notes (message_id, reason) VALUES (1, 'why')",
        );
        log.execute("INSERT INTO note_events (note_id, event) VALUES (1, ?)", [last_event]).unwrap();
        log.execute("INSERT INTO turn_context (cwd) VALUES (?)", [world.project.to_str()]).unwrap();
        world.configure("privacy.store_cwd", store_cwd);
        import(&world);
        let offered = places_told(&world, "reconcile first");
        assert_eq!(offered, ["app"], "{store_cwd} {last_event}");
    }
}

#[test]
fn the_audio_log_arrives_once() {
    let (world, _log) = with_original(7, "");
    let strike =
        "INSERT INTO strikes (kind, played_volume, ceiling, outcome, text) VALUES ('say', 25, 50, 'played', 'hello')";
    original::audio(&directory(&world)).execute_batch(strike).unwrap();
    assert_eq!((import(&world), import(&world).len()), (vec!["1 sounds".into()], 0));
    let sql = "SELECT concat_ws(' ', ts_ms, kind, played_volume, ceiling, outcome, text) FROM strikes";
    let row: String = world.database("audio.sqlite3").query_row(sql, [], |row| row.get(0)).unwrap();
    assert_eq!(row, "1767323045678 say 25 50 played hello");
    assert!(world.cli(&["audio", "log"]).contains("hello"));
}

#[test]
fn settings_arrive_unless_they_delete_publish_or_are_already_chosen() {
    let (world, log) = with_original(
        7,
        "INSERT INTO config (key, value) VALUES ('retention.days', '30'), ('share.enabled', 'true'),
            ('share.opted_in_utc', '2020-01-01T00:00:00.000Z'), ('gifts.enabled', 'true'), ('roster.enabled', 'true'),
            ('audio.enabled', 'TRUE'), ('image.api_key_env', 'secret'), ('dwelling.enabled', 'true'),
            ('desk.path', '/no/such/place'), ('onboarding.answered', 'taste')",
    );
    log.execute("INSERT INTO config (key, value) VALUES ('dwelling.path', ?)", [world.home.to_str()]).unwrap();
    world.configure("roster.enabled", "false");
    world.configure("onboarding.answered", "mailbox");
    let printed = world.cli(&IMPORT);
    for name in ["retention.days", "share.enabled", "roster.enabled", "audio.enabled", "image.api_key_env", "desk.path"]
    {
        assert!(printed.contains(&format!("- {name}")), "{printed}");
    }
    assert!(printed.contains("settings          4") && !printed.contains("secret"), "{printed}");
    let dwelling = format!("dwelling.path={}", world.home.display());
    assert_eq!(overrides(&world), ["gifts.enabled=true", "roster.enabled=false", "dwelling.enabled=true", &dwelling]);
    assert_eq!(world.cli(&["config", "get", "onboarding.answered"]), "mailbox,taste\n");

    world.cli(&["config", "unset", "gifts.enabled"]);
    assert!(import(&world).is_empty());
}
