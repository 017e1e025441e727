use backchannel_schema::Stamp;
use backchannel_testkit::{Agent, HookOutput, Host, World};
use serde_json::json;

use super::{need, working};
use crate::ledger::signature;

const THREAD: [&str; 5] = ["port 80", "a staging key", "next: the lexer", "src/lexer", "tabs-in-the-lexer"];

fn with_thread(world: &World, host: Host) -> Agent {
    world.cli(&["mind", "init"]);
    let mut agent = working(world, host, "s");
    agent.call("ledger", "express", json!({ "channel": "divergence", "text": "port 81", "verbatim": THREAD[0] })).ok();
    need(&mut agent, THREAD[1]);
    note(&mut agent, THREAD[2]);
    agent.call("brane", "reserve", json!({ "paths": [THREAD[3]] })).ok();
    agent.call("mind", "start_task", json!({ "task": THREAD[4], "goal": "accept tabs" })).ok();
    agent
}

fn note(agent: &mut Agent, text: &str) {
    agent.call("messages", "post_message", json!({ "audience": "self", "text": text })).ok();
}

/// All that the agent is told from a compaction to the start of its next turn, which the person did not begin.
fn compacted(agent: &mut Agent) -> String {
    let told = match agent.host {
        Host::Gemini => agent.hook("PreCompress", json!({ "trigger": "manual" })),
        _ => agent.start("compact"),
    };
    told.context + "\n" + &agent.prompt("[backchannel] go on").context
}

#[track_caller]
fn holds_the_thread_once_and_in_order(told: &str) {
    assert_eq!(THREAD.map(|part| told.matches(part).count()), [1; 5], "{told}");
    assert!(THREAD.map(|part| told.find(part)).is_sorted(), "{told}");
}

#[test]
fn each_compaction_and_each_resume_brings_the_whole_thread_once() {
    for &host in Host::ALL {
        let world = World::new();
        let mut agent = with_thread(&world, host);
        holds_the_thread_once_and_in_order(&compacted(&mut agent));
        holds_the_thread_once_and_in_order(&compacted(&mut agent));
        holds_the_thread_once_and_in_order(&(agent.start("resume").context + &agent.prompt("go").context));
        assert!(!agent.prompt("on").context.contains("recap"));
        assert_eq!(world.hook_failures(), "");
    }
}

#[test]
fn on_gemini_it_holds_the_needs_that_its_own_prompt_may_answer() {
    let world = World::new();
    let mut agent = with_thread(&world, Host::Gemini);
    for is_open in [true, false] {
        agent.hook("PreCompress", json!({ "trigger": "manual" }));
        let told = agent.prompt("typed").context;
        assert!(told.contains(THREAD[2]) && told.contains(THREAD[1]) == is_open, "{told}");
    }
}

#[test]
fn a_compaction_that_only_geminis_transcript_shows_brings_it_too() {
    let world = World::new();
    let mut agent = with_thread(&world, Host::Gemini);
    let row = json!({ "id": "x", "type": "user", "content": [{ "text": "<state_snapshot>so far</state_snapshot>" }] });
    std::fs::write(agent.transcript(), format!("{row}\n")).unwrap();
    agent.stop(&signature("flow; one"));
    holds_the_thread_once_and_in_order(&agent.prompt("on").context);
    agent.stop(&signature("flow; two"));
    assert!(!agent.prompt("on").context.contains("recap"));
}

#[test]
fn after_a_clear_it_is_only_told_of_and_recall_reads_it() {
    for &host in Host::ALL {
        let world = World::new();
        let mut agent = with_thread(&world, host);
        assert!(agent.call("ledger", "recall", json!({ "recap": true })).ok().starts_with("no recap"));
        if host != Host::Codex {
            agent.hook("SessionEnd", json!({ "reason": "clear" }));
        }
        agent.session = "cleared".into();
        let told = agent.start("clear").context + &agent.prompt("something else").context;
        assert!(told.contains("`recap` true") && THREAD[..4].iter().all(|part| !told.contains(part)), "{told}");
        holds_the_thread_once_and_in_order(&agent.call("ledger", "recall", json!({ "recap": true })).ok());
    }
}

#[test]
fn it_holds_nothing_of_another_session_or_project_and_nothing_expired() {
    let world = World::new();
    let _first = with_thread(&world, Host::Claude);
    let mut beside = working(&world, Host::Claude, "beside");
    let soon = Stamp(Stamp::now().0 + 1500);
    beside.call("messages", "post_message", json!({ "audience": "self", "text": "brief", "expiresUtc": soon })).ok();
    let mut elsewhere = Agent::new(&world, Host::Claude, "elsewhere", &world.add_project("site"));
    elsewhere.prompt("go");
    assert!(!compacted(&mut elsewhere).contains("recap") && !elsewhere.start("clear").context.contains("recap"));
    std::thread::sleep(std::time::Duration::from_millis((soon.0 - Stamp::now().0).max(0) as u64));
    let told = compacted(&mut beside);
    assert_eq!(THREAD.map(|part| told.contains(part)), [true, false, false, false, false], "{told}");
    assert!(!told.contains("] brief"));
}

#[test]
fn a_crowded_thread_is_cut_to_size_and_what_was_cut_stays_unread() {
    for &host in Host::ALL {
        let world = World::new();
        let mut agent = with_thread(&world, host);
        for n in 0..12 {
            let retraction =
                json!({ "channel": "divergence", "text": "正".repeat(200), "verbatim": format!("claim {n}") });
            agent.call("ledger", "express", retraction).ok();
            note(&mut agent, &format!("note {n} {}", "語".repeat(1900)));
        }
        let told = compacted(&mut agent);
        let recap = &told[told.find("Backchannel recap").unwrap()..told.find("\nThis project keeps").unwrap()];
        assert!(recap.encode_utf16().count() <= 4000, "{host}");
        assert!(
            ["claim 11", THREAD[1], "note 11", THREAD[3], THREAD[4]].iter().all(|part| recap.contains(part)),
            "{recap}"
        );
        assert!(told.contains("Mailbox: 13 unread"), "{told}");
    }
}

#[test]
fn a_headless_run_gets_none() {
    let world = World::new();
    let mut agent = world.agent(Host::Claude, "s").headless();
    agent.prompt("go");
    need(&mut agent, "a key");
    assert_eq!(["compact", "resume", "clear"].map(|source| agent.start(source)), <[HookOutput; 3]>::default());
}

#[test]
fn a_damaged_brane_costs_only_its_own_part() {
    let world = World::new();
    let mut agent = working(&world, Host::Claude, "s");
    need(&mut agent, THREAD[1]);
    world.database("brane.sqlite3").execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    std::fs::write(world.data.join("brane.sqlite3"), "rubbish ".repeat(999)).unwrap();
    assert!(agent.start("compact").context.contains(THREAD[1]));
    assert!(world.hook_failures().contains("brane.sqlite3"));
    let status = world.cli(&["status"]);
    assert!(status.contains(THREAD[1]) && status.contains("brane.sqlite3: damaged"), "{status}");
    world.cli(&["answer", "1", "under the mat"]);
    assert!(agent.prompt("on").context.contains("under the mat"));
}
