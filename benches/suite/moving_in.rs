//! Onboarding, sharing, and the import from self-expression.

#[path = "../../tests/e2e/moving_in/original.rs"]
mod original;

use backchannel_testkit::World;
use serde_json::json;

use crate::report::{Report, Target, private_megabytes, scaled};
use crate::sizes::{SIZES, Size};

pub fn run(report: &mut Report) {
    for size in SIZES {
        consent(report, size);
    }
    for (size, entries) in [("1,000 entries", 1000), ("100,000 entries", 100_000)] {
        import(report, size, scaled(entries));
    }
}

fn consent(report: &mut Report, size: Size) {
    let world = size.world();
    world.configure("share.enabled", "true");
    let backdate = "UPDATE config SET value = '2000-01-01T00:00:00.000Z' WHERE key = 'share.opted_in_utc'";
    world.database("backchannel.sqlite3").execute(backdate, []).unwrap();
    let mut ledger = world.server("ledger");
    for (tool, op) in [("onboard", "status"), ("onboard", "answer"), ("share", "status"), ("share", "preview")] {
        // `share` counts every row that it would export.
        let target = if tool == "share" { Target::None } else { Target::AsEmpty };
        report.time(&format!("{tool} {op}, {size}"), target, 200, |run| {
            ledger.call(tool, json!({ "op": op, "id": "gifts", "value": run % 2 == 0 })).ok()
        });
    }
    report.time(&format!("share export, {size}"), Target::None, 1, |run| {
        let reply = ledger.call("share", json!({ "op": "export", "path": format!("{run}.json") })).ok();
        assert!(reply.starts_with(&format!("exported {} rows", size.entries())));
    });
    let memory = format!("{:.1} MB", private_megabytes(ledger.pid));
    report.figure(&format!("server's private memory after the export, {size}"), &memory, "", true);
    report.time(&format!("backchannel setup --defaults, {size}"), Target::AsEmpty, 30, |_| {
        world.cli(&["setup", "--defaults"])
    });
}

/// With a turn for every three entries, a message for every twenty and a sound for every hundred.
fn import(report: &mut Report, size: &str, entries: usize) {
    let world = World::new();
    let directory = world.home.join("original");
    let numbers = |every: i64| {
        format!(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {entries}),
             rows AS (SELECT i, strftime('%FT%TZ', 1750000000 + i * 300, 'unixepoch') AS at FROM n WHERE i % {every} = 0)"
        )
    };
    let fill = format!(
        "{} INSERT INTO entries (ts_utc, session, prompt_id, channel, text, position, stem, face, cwd, host, corrects_id)
         SELECT at, 'session-' || (i / 200), i / 3, 'signature', 'flow; the parser and w' || (i * 7919 % 20011) || ' are well',
            'close', 'flow', '🙂', '/code/' || (i / 200 % 20), 'claude-code', iif(i % 100 = 0, i - 1, NULL) FROM rows;
         {} INSERT INTO turn_context (ts_utc, session, prompt_id, turn_index) SELECT at, 'session-' || (i / 200), i / 3, i FROM rows;
         {} INSERT INTO messages (ts_utc, audience, text) SELECT at, 'user', 'the build is green' FROM rows",
        numbers(1),
        numbers(3),
        numbers(20)
    );
    original::log(&directory, 7).execute_batch(&fill).unwrap();
    let sounds = "INSERT INTO strikes (struck_utc, kind, played_volume, ceiling, outcome) SELECT at, 'strike', 25, 50, 'played' FROM rows";
    original::audio(&directory).execute_batch(&format!("{} {sounds}", numbers(100))).unwrap();
    for (case, added) in [("import self-expression", entries), ("the same import again", 0)] {
        report.time(&format!("{case}, {size}"), Target::None, 1, |_| {
            let printed = world.cli_json(&["import", "self-expression", directory.to_str().unwrap()]);
            assert_eq!(printed["counts"]["entries"]["added"], added);
        });
    }
}
