//! `cargo bench --bench suite -- memory [locomo.json]`. Given that file, it also measures how much evidence a search
//! finds, and takes its turns and questions as the text. Without it the text is the packaged conventions.

#[path = "../../tests/e2e/memory/fixtures.rs"]
mod fixtures;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Stdio;

use backchannel_schema::databases::{BRANE, SEARCH};
use backchannel_testkit::{Host, World};
use serde_json::{Value, json};

use self::fixtures::{absorb_into, conversation, count, use_model};
use crate::report::{Report, Target, millis, private_megabytes, scaled};

/// How many texts are really embedded. Larger stores repeat them, and their vectors.
const DISTINCT: usize = 1000;
const TURNS_EACH: usize = 25;

const QUESTIONS: [&str; 8] = [
    "have we ever decided what the keeper may approve?",
    "why does listen time out while the operator is away",
    "how should an agent cite a narrative",
    "\"tool call\" refused",
    "what happens to a mention that nobody reads?",
    "payloads",
    "when is a signature not needed at the end of a turn",
    "retract a wrong claim",
];

pub fn run(report: &mut Report) {
    let path = std::env::args().find(|argument| argument.ends_with(".json"));
    let locomo: Option<Value> = path.map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap());
    let (texts, questions) = match &locomo {
        Some(locomo) => {
            evidence(report, locomo);
            let turns =
                each(locomo, "conversations").flat_map(|it| each(it, "sessions")).flat_map(|it| each(it, "turns"));
            let asked = each(locomo, "conversations").flat_map(|it| each(it, "questions")).take(100);
            (turns.map(spoken).collect(), asked.map(|it| it["q"].as_str().unwrap().to_owned()).collect())
        }
        None => (sentences(), Vec::from(QUESTIONS.map(String::from))),
    };
    let texts: Vec<String> = texts.into_iter().take(DISTINCT).collect();
    searching(report, &texts[..texts.len() / TURNS_EACH * TURNS_EACH], &questions);
    absorbing(report, &texts, "a tenth of it said", 9);
    absorbing(report, &texts, "all of it said", 0);
    importing(report, &texts[0]);

    let world = World::new();
    world.configure("brane.capture", "true");
    let transcript = world.temp.join("transcript.jsonl");
    crate::ledger::turns(report, &world, Host::Claude, &transcript, "with capture", 500, Target::NodeOver(4.0));
}

fn each<'a>(parent: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    parent[list].as_array().unwrap().iter()
}

fn spoken(turn: &Value) -> String {
    format!("{}: {}", turn["speaker"].as_str().unwrap(), turn["text"].as_str().unwrap())
}

fn sentences() -> Vec<String> {
    let mut server = World::new().server("brane");
    let pages = server.call("list_wiki", json!({})).json();
    let mut read = |page: &Value| server.call("read_wiki", json!({ "slug": page["slug"] })).json()["content"].take();
    let text: String = each(&pages, "pages").map(|page| read(page).as_str().unwrap().to_owned()).collect();
    text.lines().filter(|line| line.len() > 60).map(String::from).collect()
}

/// Each conversation is absorbed into a data directory of its own, as a Claude.ai export of its sessions.
fn evidence(report: &mut Report, locomo: &Value) {
    let (mut found, mut marked, mut shares) = (0, 0, Vec::new());
    for whole in each(locomo, "conversations") {
        let world = World::new();
        use_model(&world);
        let exported = |session: &Value| {
            let turns: Vec<String> = each(session, "turns").map(spoken).collect();
            conversation(session["id"].as_str().unwrap(), session["date"].as_str().unwrap(), &turns)
        };
        absorb_into(&world, "self", &each(whole, "sessions").map(exported).collect::<Vec<_>>());
        world.cli(&["memory", "index"]);
        let mut server = world.server("brane");
        for question in each(whole, "questions") {
            let reply = server.call("narrative_search", json!({ "query": question["q"] })).json();
            let turn = |hit: &Value| {
                let session = each(whole, "sessions").find(|session| session["id"] == hit["title"]).unwrap();
                &session["turns"][hit["seq"].as_u64().unwrap() as usize - 1]["id"]
            };
            let turns: Vec<&Value> = each(&reply, "results").map(turn).collect();
            let (here, all) = (
                each(question, "evidence").filter(|id| turns.contains(id)).count(),
                each(question, "evidence").count(),
            );
            (found, marked) = (found + here, marked + all);
            shares.push(here as f64 / all as f64);
        }
    }
    let mean = 100.0 * shares.iter().sum::<f64>() / shares.len() as f64;
    report.figure("LoCoMo evidence in the top 10, mean over questions", &format!("{mean:.1}%"), "76%", mean >= 76.0);
    report.figure(
        "the same, over all evidence turns",
        &format!("{:.1}%", 100.0 * found as f64 / marked as f64),
        "",
        true,
    );
}

fn searching(report: &mut Report, texts: &[String], questions: &[String]) {
    let world = World::new();
    use_model(&world);
    let exported = |(number, turns): (usize, &[String])| conversation(&number.to_string(), "2025-01-01", turns);
    let export: Vec<Value> = texts.chunks(TURNS_EACH).enumerate().map(exported).collect();
    absorb_into(&world, "self", &export);
    for (number, turns) in texts.chunks(TURNS_EACH).take(4).enumerate() {
        world.write(format!("wiki/{number}.md"), format!("# Part\n\n{}", turns.join("\n\n# Part\n\n")));
    }
    let mut indexed = Value::Null;
    let seconds = millis(|| indexed = world.cli_json(&["memory", "index"])) / 1000.0;
    let embedded = indexed["embedded"].as_f64().unwrap() + indexed["sections_embedded"].as_f64().unwrap();
    report.figure("memory index, embedding", &format!("{:.0} texts/s", embedded / seconds), "", true);

    for (events, target) in [(0, Target::None), (100_000, Target::Millis(35.0)), (1_000_000, Target::Millis(300.0))] {
        let events = scaled(events).next_multiple_of(TURNS_EACH).max(texts.len());
        grow(&world, texts.len(), events);
        let mut server = world.server("brane");
        let mut ask = |tool: &str, run: usize, since: Option<&str>| {
            let reply = server.call(tool, json!({ "query": questions[run % questions.len()], "since": since })).json();
            assert_eq!(reply.get("note"), None, "the query must be hybrid");
        };
        report.time(&format!("first narrative_search, {events} events"), Target::None, 1, |run| {
            ask("narrative_search", run, None)
        });
        report
            .time(&format!("narrative_search, {events} events"), target, 100, |run| ask("narrative_search", run, None));
        report.time(&format!("narrative_search since a date, {events} events"), target, 20, |run| {
            ask("narrative_search", run, Some("2025-01-02"))
        });
        if events == texts.len() {
            report.time("search_wiki", Target::None, 100, |run| ask("search_wiki", run, None));
            report.time("list_wiki", Target::None, 100, |_| server.call("list_wiki", json!({})).ok());
            report.time("read_wiki", Target::None, 100, |_| server.call("read_wiki", json!({ "slug": "0" })).ok());
        }
        let (held, limit) = (private_megabytes(server.pid), if events == 100_000 { "100 MB" } else { "" });
        let case = format!("searching server's private memory, {events} events");
        report.figure(&case, &format!("{held:.0} MB"), limit, limit.is_empty() || held <= 100.0);
        report.time(&format!("backchannel absorb, nothing new, {events} events"), Target::None, 5, |_| {
            assert_eq!(absorb_into(&world, "self", &export)["turns"], 0)
        });
        report.time(&format!("backchannel memory search, {events} events"), Target::None, 3, |run| {
            world.cli(&["memory", "search", &questions[run]])
        });
    }
}

/// Repeats the first `distinct` events, in new narratives, until there are `events`. The product indexes their words.
fn grow(world: &World, distinct: usize, events: usize) {
    let have = count(world, BRANE.file, "events");
    let numbers = format!(
        "WITH RECURSIVE n (i) AS (SELECT {have} WHERE {have} < {events} UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {events})"
    );
    let (nid, time) = (format!("'bench-' || (i / {TURNS_EACH})"), "1735689600000 + i * 30000");
    let fill = format!(
        "BEGIN;
         {numbers} INSERT INTO narratives (id, brane, agent_type, role, created_at, last_activity, last_seq)
         SELECT {nid}, (SELECT id FROM branes), 'bench', 'worker', {time}, {time}, {TURNS_EACH} FROM n WHERE i % {TURNS_EACH} = 0;
         {numbers} INSERT INTO events (narrative, seq, time, type, content)
         SELECT {nid}, i % {TURNS_EACH} + 1, {time}, type, content FROM n CROSS JOIN events ON id = i % {distinct} + 1;
         COMMIT"
    );
    world.database(BRANE.file).execute_batch(&fill).unwrap();
    world.configure("memory.model_path", world.temp.to_str().unwrap());
    world.cli(&["memory", "index"]);
    use_model(world);
    let reuse = format!(
        "BEGIN;
         INSERT INTO vectors SELECT u.document + 1, u.document, bytes FROM unembedded u CROSS JOIN vectors v ON v.document = u.document % {distinct};
         INSERT INTO signs SELECT u.document + 1, u.document, bits FROM unembedded u
             CROSS JOIN vectors v ON v.document = u.document % {distinct} CROSS JOIN signs s ON s.id = v.id;
         DELETE FROM unembedded;
         COMMIT"
    );
    world.database(SEARCH.file).execute_batch(&reuse).unwrap();
    assert_eq!(count(world, SEARCH.file, "signs"), events as i64);
}

/// 500 MB of Claude Code's transcripts, with `tool_rows` of tool output after each turn. The time includes indexing words.
fn absorbing(report: &mut Report, texts: &[String], case: &str, tool_rows: usize) {
    const FILES: usize = 100;
    let megabytes = scaled(500);
    let world = World::new();
    let (folder, mut row) = (world.temp.join("projects"), 0);
    fs::create_dir(&folder).unwrap();
    for session in 0..FILES {
        let (mut file, mut bytes) = (BufWriter::new(File::create(folder.join(format!("{session}.jsonl"))).unwrap()), 0);
        while bytes < megabytes * 1_000_000 / FILES {
            row += 1;
            let text: String =
                (0..8).map(|part| format!("{} w{row:x}\n", texts[(row * 7 + part * 131) % texts.len()])).collect();
            let (kind, block) = match row % (tool_rows + 1) {
                0 => (["user", "assistant"][row / (tool_rows + 1) % 2], json!({ "type": "text", "text": text })),
                _ => ("user", json!({ "type": "tool_result", "content": text })),
            };
            let time = backchannel_schema::Stamp(1_735_689_600_000 + row as i64 * 1000);
            let line = json!({ "type": kind, "uuid": format!("{row:036}"), "sessionId": session.to_string(), "timestamp": time, "message": { "content": [block] } });
            let line = format!("{line}\n");
            file.write_all(line.as_bytes()).unwrap();
            bytes += line.len();
        }
    }
    let mut peak = 0.0;
    let seconds = millis(|| {
        let mut child =
            world.command("backchannel").args(["absorb", "claude"]).arg(&folder).stdout(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            peak = private_megabytes(child.id()).max(peak);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(child.wait().unwrap().success());
    }) / 1000.0;
    assert_eq!(count(&world, SEARCH.file, "documents") as usize, row / (tool_rows + 1));
    let rate = megabytes as f64 / seconds;
    report.figure(&format!("absorb {megabytes} MB, {case}"), &format!("{:.0} MB/s", rate), "20 MB/s", rate >= 20.0);
    report.figure(&format!("its peak private memory, {case}"), &format!("{peak:.0} MB"), "200 MB", peak <= 200.0);
}

fn importing(report: &mut Report, text: &str) {
    const EVENTS: u32 = 50_000;
    let world = World::new();
    let old = rusqlite::Connection::open(world.project.join("brane.db")).unwrap();
    let events =
        "CREATE TABLE events AS WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)
        SELECT 'claude-' || (i / 100) narrative_id, i % 100 + 1 seq, i time, 'narration' type, ? content FROM n";
    old.execute(events, (EVENTS, text)).unwrap();
    old.execute("CREATE TABLE narratives AS SELECT DISTINCT narrative_id id FROM events", []).unwrap();
    for case in ["new", "known"] {
        report.samples(
            &format!("backchannel import brane, {EVENTS} {case} events"),
            Target::None,
            vec![millis(|| world.cli(&["import", "brane", "."]))],
        );
    }
    assert_eq!(count(&world, BRANE.file, "events"), i64::from(EVENTS));
}
