use std::time::{Duration, Instant};

use backchannel_brane_server::{Brane, Nid};
use backchannel_schema::Stamp;
use backchannel_testkit::{Host, Mcp, World, run as run_to_end};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis, percentile, private_megabytes, scaled};
use crate::sizes::{SIZES, Size};

const PEERS: usize = 8;
const IDLE: Duration = Duration::from_secs(5);

const RICH: &str = "## Plan\n\nThe cost is $O(n \\log n)$, not $10k–$500k.\n\n| step | ms |\n|---|--:|\n| parse | 3 |\n\n\
    $$\\sum_{i=1}^n \\frac{1}{i^2}$$\n\n```mermaid\nflowchart LR\nA[Report] --> B{Reproduced?}\nB -->|yes| C[Fix]\n```\n";

pub fn run(report: &mut Report) {
    for size in SIZES {
        let world = size.world();
        let mut peers: Vec<_> = (0..PEERS).map(|_| client(&world)).collect();
        let (mut me, own) = client(&world);
        wake(report, &world, size, &mut peers[0].0, (&mut me, &own));
        tools(report, size, &mut me, &own);
        hooks(report, &world, size, &mut peers[0].0);
        for line in ["list", "tail", "memory log", "away", &format!("send {own} hello")] {
            let arguments: Vec<_> = line.split(' ').collect();
            let case = format!("backchannel {}, {size}", line.replace(&format!(" {own} hello"), ""));
            report.time(&case, Target::AsEmpty, 30, |_| world.cli(&arguments));
        }
        let start = |_| world.server("brane").tools();
        report.time(&format!("server start to tools/list, {size}"), Target::AsEmpty, 50, start);
        if size == Size::Large {
            report.figure("server's private memory, large", &format!("{:.1} MB", private_megabytes(me.pid)), "", true);
            idle(report, &world);
        }
    }
}

fn client(world: &World) -> (Mcp, String) {
    let mut server = world.server("brane");
    let nid = server.call("whoami", json!({})).json()["narrative_id"].as_str().unwrap().to_owned();
    (server, nid)
}

/// Begins a `listen`, and returns its id once the server is asleep in it.
fn begin_listening(world: &World, server: &mut Mcp, nid: &str) -> i64 {
    let (id, brane) = (server.begin("listen", json!({})), Brane::new(&world.data));
    loop {
        let is_waiting = brane.bells.is_watched(&Nid::parse(nid).unwrap());
        std::thread::sleep(Duration::from_millis(2));
        if is_waiting {
            return id;
        }
    }
}

/// From the start of one process's `narrate` to the return of another's `listen`.
fn wake(report: &mut Report, world: &World, size: Size, speaker: &mut Mcp, (listener, nid): (&mut Mcp, &str)) {
    let once = |run| {
        let say = format!("signal {run}.");
        let listening = begin_listening(world, listener, nid);
        let started = Instant::now();
        let narrating = speaker.begin("narrate", json!({ "say": say, "nid": nid }));
        let heard = listener.finish(listening);
        let taken = started.elapsed().as_secs_f64() * 1000.0;
        assert!(heard.unwrap().ok().contains(&say));
        speaker.finish(narrating).unwrap().ok();
        taken
    };
    let mut samples: Vec<_> = (0..scaled(1000)).map(once).collect();
    let (case, p99) = (format!("narrate to another's listen, {size}"), percentile(&mut samples, 0.99));
    report.samples(&case, Target::Millis(3.0), samples);
    report.figure(&format!("{case}, p99"), &format!("{p99:.2}"), "20 ms", p99 <= 20.0);
}

fn tools(report: &mut Report, size: Size, me: &mut Mcp, own: &str) {
    let (quick, flat) = (Target::Millis(5.0), Target::AsEmpty);
    let twenty: Value = (0..20).map(|n| (seeded(n * 250 + 1), json!(195))).collect();
    for (tool, what, target, runs, arguments) in [
        ("listen", "nothing new", quick, 500, json!({ "wait": false })),
        ("listen", "100 old events", quick, 200, json!({ "after": { seeded(2500): 50 }, "wait": false })),
        ("listen", "20 narratives", quick, 200, json!({ "after": twenty, "wait": false })),
        ("listen", "tail", quick, 200, json!({ "tail": 20, "wait": false })),
        ("list_peers", "running", quick, 200, json!({})),
        ("list_peers", "with ended", quick, 200, json!({ "include_inactive": true })),
        ("narrative_info", "the last day", quick, 200, json!({})),
        ("narrative_info", "a year of one fold", quick, 200, json!({ "since": "52w", "fold": "/projects/7" })),
        ("narrative_info", "details", quick, 200, json!({ "nid": [seeded(2500), own] })),
        ("narrative_info", "a day's text, no match", quick, 50, json!({ "search": "zebra" })),
        ("narrative_info", "a year's text, no match", Target::None, 3, json!({ "search": "zebra", "since": "52w" })),
        ("narrate", "prose", flat, 300, json!({ "say": "The parser is done, and its tests pass." })),
        ("narrate", "math and a diagram", flat, 100, json!({ "say": RICH, "strict": true })),
        ("whoami", "", flat, 200, json!({})),
        ("list_branes", "", flat, 50, json!({})),
        ("reserve", "", flat, 100, json!({ "paths": ["src/auth"] })),
        ("revive", "already running", flat, 50, json!({ "session": own })),
        ("list_protocols", "", flat, 50, json!({})),
        ("read_protocol", "", flat, 50, json!({ "name": "LIVE_loop" })),
    ] {
        let case = [tool, &size.to_string(), what].join(", ");
        report.time(case.trim_end_matches(", "), target, runs, |_| me.call(tool, arguments.clone()).ok());
    }
}

/// Whole hook processes, for an agent whose fold has a claim.
fn hooks(report: &mut Report, world: &World, size: Size, peer: &mut Mcp) {
    let hook = |event: &str, file: &str| {
        let payload = json!({ "hook_event_name": event, "session_id": "busy", "cwd": world.project,
            "tool_name": "apply_patch", "tool_input": { "command": format!("*** Update File: {file}") } });
        // Another host's hook would give its session to each server here, since they have the same parent.
        let output = run_to_end(world.command("hook").arg(Host::Codex.as_str()), payload.to_string().as_bytes());
        String::from_utf8(output.stdout).unwrap()
    };
    hook("UserPromptSubmit", "");
    let busy = world.cli_json(&["tail", "-n1"])[0]["nid"].take();
    let target = Target::NodeOver(6.0);
    report.time(&format!("edit hook, {size}"), target, 200, |_| assert_eq!(hook("PreToolUse", "free.rs"), ""));
    report.time(&format!("edit hook, {size}, reserved"), target, 100, |_| {
        assert!(hook("PreToolUse", "src/auth/a.rs").contains("is reserved"));
    });
    let with_news = |_| {
        peer.call("narrate", json!({ "say": "news", "nid": busy })).ok();
        millis(|| assert!(hook("PreToolUse", "free.rs").contains("news")))
    };
    report.samples(&format!("edit hook, {size}, with a signal"), target, (0..scaled(100)).map(with_news).collect());
    report.time(&format!("hook after any tool, {size}"), target, 200, |_| assert_eq!(hook("PostToolUse", ""), ""));
    report.time(&format!("permission hook, {size}"), target, 100, |_| hook("PermissionRequest", ""));
    assert_eq!(world.hook_failures(), "");
}

fn idle(report: &mut Report, world: &World) {
    // A new server has no spare thread that would end meanwhile, and take its time out of the sum.
    let (mut server, nid) = client(world);
    begin_listening(world, &mut server, &nid);
    let before = cpu_seconds(server.pid);
    std::thread::sleep(IDLE);
    let share = 100.0 * (cpu_seconds(server.pid) - before) / IDLE.as_secs_f64();
    report.figure(
        "a waiting server's share of a core",
        &format!("{share:.3}%"),
        "under 0.1%",
        (0.0..0.1).contains(&share),
    );
}

/// The time that all of a process's live threads have run (Linux).
fn cpu_seconds(pid: u32) -> f64 {
    let Ok(threads) = std::fs::read_dir(format!("/proc/{pid}/task")) else { return f64::NAN };
    let stats = threads.flatten().filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.filter_map(|stat| stat.split(' ').next()?.parse::<f64>().ok()).reduce(|a, b| a + b).unwrap_or(f64::NAN) / 1e9
}

/// The id of the `n`th narrative that [`seed`] makes, counting from 1.
pub fn seeded(n: i64) -> String {
    format!("claude-{:08x}", n * 2_654_435_761 % (1 << 32))
}

/// Fills the home brane with a year of ended narratives that reach up to now, each with `events_each` events.
///
/// Ten run at a time, so their events interleave on disk. One in twenty is in the world's project, and the rest are in
/// `/projects/1` to `/projects/19`. Each text has one of 20,011 rare words, such as `w4321`, and one in seven has `parser`.
pub fn seed(world: &World, narratives: i64, events_each: i64) {
    let id = "printf('claude-%08x', n * 2654435761 % 4294967296)";
    let time = |event: &str| format!("?3 - (?1 * ?2 - ({event})) * (31536000000 / (?1 * ?2))");
    let (first, last, each) =
        (time("(n - 1) / 10 * 10 * ?2"), time("min(?1, ((n - 1) / 10 + 1) * 10) * ?2"), time("i"));
    let add_narratives = format!(
        "WITH RECURSIVE counted (n) AS (SELECT 1 WHERE ?1 > 0 UNION ALL SELECT n + 1 FROM counted WHERE n < ?1)
         INSERT INTO narratives (id, brane, fold, agent_type, role, summary, created_at, last_seq, last_activity)
         SELECT {id}, (SELECT id FROM branes WHERE home), iif(n % 20, '/projects/' || (n % 20), ?4), 'claude', 'worker',
             'Task ' || n || ': tests pass, awaiting review', {first}, ?2, {last} FROM counted"
    );
    let add_events = format!(
        "WITH RECURSIVE counted (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM counted WHERE i + 1 < (?1 + 9) / 10 * 10 * ?2),
             placed AS (SELECT i, i / (10 * ?2) * 10 + i % 10 + 1 AS n, i / 10 % ?2 + 1 AS seq FROM counted)
         INSERT INTO events (narrative, seq, time, type, source, content)
         SELECT {id}, seq, min(?3, {each}), iif(seq % 10, 'narration', 'human_signal'), iif(seq % 10, {id}, 'local'),
             'Ran the ' || iif(i % 7, 'build', 'parser') || ' again after changing w' || (i * 7919 % 20011)
                 || '; two cases still fail, so I am reading how the cache is filled before I go on.'
         FROM placed WHERE n <= ?1"
    );
    let now = Stamp::now();
    let filled = Brane::new(&world.data).store.write(|tx| {
        tx.execute(&add_narratives, (narratives, events_each, now, world.project.to_str()))?;
        Ok(tx.execute(&add_events, (narratives, events_each, now))?)
    });
    assert_eq!(filled.unwrap() as i64, narratives * events_each);
}
