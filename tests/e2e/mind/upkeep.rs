use backchannel_testkit::{binary, run};

use super::*;

/// One of each thing that maintenance can mend, and beside it one that is a day too young.
fn neglected() -> World {
    let world = project();
    let insights = [
        ("Forgotten", 0, 30),
        ("Quiet", 0, 29),
        ("Doubtful [UNVERIFIED]", 1, 15),
        ("Fresh [UNVERIFIED]", 1, 14),
        ("Proven", 6, 1),
    ];
    put(&world, INSIGHTS, insights.map(|(title, votes, age)| insight(title, votes, age)).concat());
    let patterns = [
        ("Retry", "Always retry failed logins", 59),
        ("No retry", "Never retry a failed login", 1),
        ("Dusty", "Use MD5", 60),
    ];
    put(&world, PATTERNS, patterns.map(|(title, what, age)| pattern(title, what, age)).concat());
    put(&world, "knowledge/stack/rust.md", "- Use clippy\n");
    put(&world, "knowledge/stack/perl.md", "- Use strict\n");
    put(
        &world,
        EPISODES,
        [91, 90].map(|age| format!("{} | auth | completed | aged-{age} | Done\n", days_ago(age))).concat(),
    );
    world
}

fn maintain(world: &World, answers: &str) -> String {
    let mut script = world.program("script");
    script.args(["-qec", "\"$PROGRAM\" mind maintain", "/dev/null"]).env("PROGRAM", binary("backchannel"));
    let output = run(&mut script, (answers.replace(' ', "\n") + "\n").as_bytes());
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_report_finds_what_is_due_and_changes_nothing() {
    let world = neglected();
    let before = snapshot(&world, "");
    let report =
        world.cli(&["mind", "doctor"]).replace(&days_ago(15), "[15 days ago]").replace(&days_ago(60), "[60 days ago]");
    insta::assert_snapshot!("report", report);
    has(world.server("mind").call("memory_health", json!({})).ok(), "may contradict pattern/auth/retry");
    assert_eq!(snapshot(&world, ""), before);
}

#[test]
fn only_a_person_at_a_terminal_can_maintain() {
    let world = neglected();
    let before = snapshot(&world, "");
    let output = run(world.command("backchannel").args(["mind", "maintain"]), "y\n".repeat(20).as_bytes());
    has(String::from_utf8(output.stderr).unwrap(), "a terminal of your own");
    assert_eq!(snapshot(&world, ""), before);
}

#[test]
fn what_is_declined_stays() {
    let world = neglected();
    let before = snapshot(&world, "knowledge");
    has(maintain(&world, &["n"; 11].join(" ")), "Changes made: 0");
    assert_eq!(snapshot(&world, "knowledge"), before);
    assert_eq!(doctor(&world)["last_maintenance"], days_ago(0));
}

#[test]
fn what_is_approved_is_archived_and_logged() {
    let world = neglected();
    // Archive the second of the contradicting pair, perl and Forgotten; verify; keep Dusty; archive rows; promote.
    has(maintain(&world, "n y y y y n y y y"), "Changes made: 7");
    let report = doctor(&world);
    assert_eq!((&report["findings"], &report["episodes"], &report["unverified"]), (&json!([]), &json!(2), &json!(1)));
    has(read(&world, "knowledge/_archive.md"), insight("Forgotten", 0, 30).trim_end());
    has(read(&world, "knowledge/domains/auth/_archive.md"), "Always retry");
    has(read(&world, "history/episodes/_archive.md"), "aged-91");
    has(read(&world, PATTERNS), "Use MD5");
    assert_eq!(read(&world, "history/maintenance-log.md").matches("| Triggered by: human request").count(), 7);
    has(world.server("mind").call("search_memory", json!({ "query": "strict" })).ok(), "knowledge/stack/_archive.md");
}

#[test]
fn a_full_file_is_brought_under_its_limit_weakest_first() {
    let world = project();
    put(
        &world,
        INSIGHTS,
        (0..101).map(|n| insight(&format!("Number {n}"), if n == 50 { 0 } else { 2 }, 1)).collect::<String>(),
    );
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    has(teach(&mut mind, "One more", json!({})).ok(), "102 entries, over the limit of 100");
    maintain(&world, "y y");
    let archive = read(&world, "knowledge/_archive.md");
    assert!(archive.contains("Number 50") && archive.contains("One more") && doctor(&world)["insights"] == 100);
}
