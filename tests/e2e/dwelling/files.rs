//! Files that other programs wrote, and many servers on one file.

use std::fs;
use std::path::Path;

use backchannel_schema::Stamp;
use backchannel_testkit::{Host, Mcp, World};
use rusqlite::Connection;
use serde_json::json;

use super::{dwell, each, invited, keep, visit};

const PROTOTYPE: &str = "
    CREATE TABLE kept (id INTEGER PRIMARY KEY, added_utc TEXT, kind TEXT, Title TEXT, body TEXT, mood TEXT);
    INSERT INTO kept VALUES (1, '2025-03-01 10:00:00', 'poem', 'moss', 'soft', 'calm'), (2, '2025-04-01', 'sum', 'six', NULL, NULL);
    CREATE TABLE guestbook (id INTEGER PRIMARY KEY, ts_utc TEXT, author TEXT, text TEXT);
    INSERT INTO guestbook VALUES (1, '2025-03-02', 'Ada', 'hello');
    CREATE TABLE meta (key TEXT, value TEXT);
    INSERT INTO meta VALUES ('house_rules', 'shoes off');";

/// A dwelling as self-expression leaves it.
const SCHEMA_1: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE kept (id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL UNIQUE, added_utc TEXT NOT NULL,
        kind TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL, source TEXT, model TEXT,
        pinned INTEGER NOT NULL DEFAULT 0, visible INTEGER NOT NULL DEFAULT 1, removed_utc TEXT);
    CREATE TABLE guestbook (id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL, ts_utc TEXT NOT NULL,
        author TEXT NOT NULL, text TEXT NOT NULL);
    CREATE TABLE tag (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
    CREATE TABLE kept_tag (kept_id INTEGER NOT NULL, tag_id INTEGER NOT NULL, PRIMARY KEY (kept_id, tag_id));
    CREATE TABLE link (id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL, from_kind TEXT NOT NULL,
        from_id INTEGER NOT NULL, to_kind TEXT NOT NULL, to_id INTEGER NOT NULL, edge TEXT NOT NULL, added_utc TEXT NOT NULL);
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL, updated_utc TEXT NOT NULL);
    INSERT INTO meta VALUES ('schema_version', '1', ''), ('house_rules', 'shoes off', '');
    INSERT INTO kept (uuid, added_utc, kind, title, body) VALUES ('u1', '2026-01-02T03:04:05.678Z', 'poem', 'moss', 'soft');";

fn make(file: &Path, sql: &str) -> Connection {
    let connection = Connection::open(file).unwrap();
    connection.execute_batch(sql).unwrap();
    connection
}

fn ask(file: &Path, select: &str) -> String {
    Connection::open(file).unwrap().query_row(select, [], |row| row.get(0)).unwrap()
}

/// The name and bytes of each file beside the dwelling, its own included.
fn directory(file: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(file.parent().unwrap()).unwrap().map(Result::unwrap);
    let mut files: Vec<_> =
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect();
    files.sort();
    files
}

fn eight_keep_at_once(world: &World) {
    let mut servers: Vec<Mcp> = (0..8).map(|_| world.server("dwelling")).collect();
    std::thread::scope(|scope| {
        for server in &mut servers {
            scope.spawn(|| keep(server, "rain").ok());
        }
    });
}

#[test]
fn an_existing_dwelling_opens_in_place() {
    let (world, file) = invited();
    make(&file, SCHEMA_1);
    let (before, shape) = (directory(&file), ask(&file, "SELECT group_concat(sql) FROM sqlite_schema"));
    let server = &mut world.server("dwelling");
    assert_eq!(each(&visit(server)["recent"], "uuid"), json!(["u1"]));
    assert!(directory(&file) == before);
    assert_eq!(keep(server, "rain").id(), 2);
    assert_eq!(directory(&file).len(), 1);
    assert_eq!(ask(&file, "SELECT group_concat(sql) FROM sqlite_schema"), shape);
}

#[test]
fn a_new_dwelling_has_the_same_columns_even_when_first_writes_race() {
    let (world, file) = invited();
    eight_keep_at_once(&world);
    let original = world.temp.join("original");
    make(&original, SCHEMA_1);
    let columns = "SELECT group_concat(t.name || c.name || c.type || c.\"notnull\" || c.pk ORDER BY t.name, cid)
        FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'";
    assert_eq!(ask(&file, columns), ask(&original, columns));
    assert_eq!(ask(&file, "SELECT group_concat(id ORDER BY id) FROM kept"), "1,2,3,4,5,6,7,8");
    assert_eq!(directory(&file).len(), 1);
}

#[test]
fn a_prototype_is_backed_up_once_with_its_log_and_only_added_to() {
    let (world, file) = invited();
    // While this is open, the rows are in the log alone, and a copy of the file would miss them.
    let _writer = make(&file, &format!("PRAGMA journal_mode = WAL; {PROTOTYPE}"));
    let taken = format!("{}.pre-adopt-{}", file.display(), Stamp::now().utc().date_naive());
    fs::write(&taken, "an earlier backup").unwrap();
    eight_keep_at_once(&world);

    let backup = format!("{taken}-2");
    assert_eq!(fs::read_to_string(&taken).unwrap(), "an earlier backup");
    assert!(!Path::new(&format!("{taken}-3")).exists());
    assert_eq!(ask(backup.as_ref(), "SELECT group_concat(name) FROM sqlite_schema"), "kept,guestbook,meta");
    let old_rows = "SELECT json_group_array(json_array(id, added_utc, kind, title, body, mood)) FROM kept WHERE id < 3";
    assert!(ask(&file, old_rows).contains("calm") && ask(&file, old_rows) == ask(backup.as_ref(), old_rows));
    assert_eq!(ask(&file, "SELECT count(DISTINCT uuid) || '' FROM kept WHERE length(uuid) = 36"), "10");
    assert_eq!(ask(&file, "SELECT value FROM meta WHERE key = 'created_utc'"), "2025-03-01 10:00:00");
    assert_eq!(ask(&file, "SELECT group_concat(value) FROM meta WHERE key = 'house_rules'"), "shoes off");
}

#[test]
fn a_visit_adopts_a_prototype() {
    let (world, file) = invited();
    make(&file, PROTOTYPE);
    let seen = world.cli_json(&["dwelling"]);
    assert_eq!((each(&seen["recent"], "title"), &seen["houseRules"]), (json!(["six", "moss"]), &json!("shoes off")));
    let entry = json!({ "uuid": seen["guestbook"][0]["uuid"] });
    assert_eq!(dwell(&mut world.server("dwelling"), "visit", entry).json()["text"], "hello");
    assert_eq!(directory(&file).len(), 2);
}

#[test]
fn a_newer_file_is_read_only_even_for_a_server_that_was_running() {
    let (world, file) = invited();
    let server = &mut world.server("dwelling");
    keep(server, "moss").ok();
    make(&file, "UPDATE meta SET value = '2' WHERE key = 'schema_version'; ALTER TABLE kept ADD COLUMN scent");
    let before = directory(&file);
    let seen = visit(server);
    assert_eq!((each(&seen["recent"], "title"), &seen["readOnly"]), (json!(["moss"]), &json!(true)));
    assert!(keep(server, "rain").refusal().contains("read-only"));
    assert!(world.cli_error(&["dwelling", "sign", "hello"]).contains("read-only"));
    assert!(directory(&file) == before);
}

#[test]
fn a_file_that_is_no_dwelling_is_refused_untouched() {
    for (sql, reason) in [
        ("PRAGMA journal_mode = WAL; CREATE TABLE recipes (name)".to_owned(), "no table `kept`"),
        ("CREATE TABLE kept (id, added_utc, kind, title)".into(), "no column `body`"),
        (format!("{PROTOTYPE} CREATE TABLE link (id, url)"), "no column `from_kind`"),
        (format!("{PROTOTYPE} INSERT INTO meta VALUES ('schema_version', 'blue')"), "\"blue\""),
        (format!("{PROTOTYPE} ALTER TABLE kept ADD COLUMN uuid DEFAULT 'same'"), "UNIQUE"),
        (format!("{SCHEMA_1} DROP TABLE kept"), "no table `kept`"),
    ] {
        let (world, file) = invited();
        make(&file, &sql);
        let (before, server) = (directory(&file), &mut world.server("dwelling"));
        for refusal in [keep(server, "rain").refusal(), dwell(server, "visit", json!({})).refusal()] {
            assert!(refusal.contains("dwelling.sqlite3: ") && refusal.contains(reason), "{refusal}");
        }
        assert!(directory(&file) == before, "{sql}");
    }
}

#[test]
fn a_damaged_dwelling_or_audio_log_harms_nothing_else() {
    let observe = |damaged: bool| {
        let (world, file) = invited();
        world.configure("audio.enabled", "true");
        world.configure("retention.days", "30");
        let files = [file, world.data.join("audio.sqlite3")];
        let rubbish = "rubbish ".repeat(999);
        files.iter().filter(|_| damaged).for_each(|file| fs::write(file, &rubbish).unwrap());

        let mut agent = world.agent(Host::Claude, "one");
        let briefed = [agent.start("startup"), agent.prompt("go")].map(|output| output.context.lines().count());
        let servers = backchannel_cli::servers();
        let listings: Vec<_> = servers.iter().map(|server| world.server(server.name).tool_names()).collect();
        let replies = [
            agent.call("ledger", "express", json!({ "channel": "need", "text": "a key" })).id().to_string(),
            agent.call("charts", "render_series", json!({ "form": "sparkline", "data": [1, 2, 3, 4] })).ok(),
            agent.call("messages", "post_message", json!({ "audience": "user", "text": "hello" })).id().to_string(),
            agent.call("brane", "list_peers", json!({})).json()["peers"].to_string(),
            agent.stop("unsigned").block.is_empty().to_string(),
        ];
        assert_eq!(world.hook_failures(), "");
        if damaged {
            assert!(keep(agent.server("dwelling"), "moss").refusal().contains("dwelling.sqlite3: damaged"));
            let struck = agent.call("claudio", "strike", json!({ "leitmotif": "spark" }));
            assert!(struck.refusal().contains("audio.sqlite3: damaged"));
            assert!(world.cli_error(&["audio", "log"]).contains("audio.sqlite3: damaged"));
            files.iter().for_each(|file| assert_eq!(fs::read_to_string(file).unwrap(), rubbish));
        }
        (briefed, listings, replies)
    };
    assert_eq!(observe(true), observe(false));
}
