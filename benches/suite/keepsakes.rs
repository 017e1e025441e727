//! The dwelling and claudio.

use backchannel_schema::databases::AUDIO;
use backchannel_schema::{Stamp, Store};
use backchannel_testkit::{World, write};
use serde_json::json;

use crate::report::{Report, Target, private_megabytes, scaled};

pub fn run(report: &mut Report) {
    for (size, rows) in [("empty", 0), ("large", scaled(100_000) as i64)] {
        dwelling(report, size, rows);
        claudio(report, size, rows);
    }
}

fn dwelling(report: &mut Report, size: &str, rows: i64) {
    let world = World::new();
    world.configure("dwelling.path", world.home.to_str().unwrap());
    world.configure("dwelling.enabled", "true");
    world.cli(&["dwelling", "sign", "hello"]);
    let fill = format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 WHERE {rows} > 0 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
        INSERT INTO kept (uuid, added_utc, kind, title, body, pinned)
        SELECT hex(randomblob(18)), datetime(i, 'unixepoch'), 'phrase', 'keep ' || i, hex(zeroblob(200)), i % 1000 = 0 FROM n;
        INSERT INTO tag (name) VALUES ('old');
        INSERT INTO kept_tag SELECT id, 1 FROM kept;
        INSERT INTO link SELECT id, uuid, 'kept', id, 'kept', 1, 'echoes', added_utc FROM kept;"
    );
    rusqlite::Connection::open(world.home.join("dwelling.sqlite3")).unwrap().execute_batch(&fill).unwrap();

    let mut server = world.server("dwelling");
    for op in ["keep", "pin", "tag", "link", "guestbook", "visit", "unkeep"] {
        report.time(&format!("dwell {op}, {size}"), Target::AsEmpty, 100, |run| {
            let arguments = json!({
                "op": op, "id": (op != "visit").then_some(run + 1), "kind": "phrase", "title": "moss", "body": "soft",
                "tag": "green", "fromKind": "kept", "fromId": 1, "toKind": "kept", "toId": 2, "edge": "echoes",
                "author": "Ada", "text": "hello",
            });
            server.call("dwell", arguments).ok()
        });
    }
    report.time(&format!("backchannel dwelling visit, {size}"), Target::AsEmpty, 50, |_| {
        world.cli(&["dwelling", "visit"])
    });
    report.time(&format!("backchannel dwelling sign, {size}"), Target::AsEmpty, 50, |_| {
        world.cli(&["dwelling", "sign", "hello"])
    });
    report.time(&format!("dwelling start to tools/list, {size}"), Target::AsEmpty, 50, |_| {
        world.server("dwelling").tools()
    });
}

fn claudio(report: &mut Report, size: &str, rows: i64) {
    let mut world = World::new();
    // This device takes samples as fast as they come, so a call's time is all that it adds to the sound's own length.
    write(&world.home.join("alsa.conf"), "pcm.default { type null }");
    world.set_env("ALSA_CONFIG_PATH", world.home.join("alsa.conf"));
    world.configure("audio.enabled", "true");
    world.configure("audio.tts_local", "true");
    world.configure("audio.min_gap_seconds", "0");
    world.configure("audio.hourly_budget", "600");
    let fill = "WITH RECURSIVE n (i) AS (SELECT 1 WHERE ?1 > 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
        INSERT INTO strikes (uuid, ts_ms, kind, leitmotif, played_volume, ceiling, outcome, plugin_version)
        SELECT i, ?2 - (?1 - i) * 600000, 'strike', 'spark', 25, 50, iif(i % 2, 'played', 'refused'), '0' FROM n";
    Store::new(&world.data, &AUDIO).write(|audio| Ok(audio.execute(fill, (rows, Stamp::now()))?)).unwrap();

    let mut server = world.server("claudio");
    let arguments = json!({ "leitmotif": "need-blocked", "text": "The build has finished." });
    if cfg!(target_os = "linux") && !server.tools().is_empty() {
        for (tool, runs) in [("strike", 30), ("say", 30), ("audition", 1)] {
            report.time(&format!("{tool} into a null device, {size}"), Target::AsEmpty, runs, |_| {
                server.call(tool, arguments.clone()).ok()
            });
        }
        // The least gap between two auditions.
        std::thread::sleep(std::time::Duration::from_secs(5));
        report.time(&format!("backchannel audio audition, {size}"), Target::AsEmpty, 1, |_| {
            world.cli(&["audio", "audition", "spark"])
        });
    }
    world.configure("audio.hourly_budget", "0");
    report.time(&format!("strike refused, {size}"), Target::AsEmpty, 200, |_| {
        server.call("strike", arguments.clone()).refusal()
    });
    let memory = format!("{:.1} MB", private_megabytes(server.pid));
    report.figure(&format!("claudio's private memory, {size}"), &memory, "", true);
    report.time(&format!("backchannel audio log, {size}"), Target::AsEmpty, 50, |_| world.cli(&["audio", "log"]));
    report.time(&format!("claudio start to tools/list, {size}"), Target::AsEmpty, 50, |_| {
        world.server("claudio").tools()
    });
}
