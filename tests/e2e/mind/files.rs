use std::fs;
use std::process::Output;

use super::*;

#[test]
fn an_edit_keeps_every_other_byte() {
    let world = earlier_project();
    let file = |votes: &str, touched: &str, more: &str| {
        let entry = format!(
            "###  Pin it  \r\n* votes: {votes} (so far)\r\n**Last touched**: {touched}\r\nEvidence: mine{more}\r\n"
        );
        [
            b"\xef\xbb\xbf# Caf\xe9\r\n<!-- note -->\r\n\r\n",
            entry.as_bytes(),
            b"\t- stray \xff\n\r\n### Last\r\nno ending",
        ]
        .concat()
    };
    put(&world, INSIGHTS, file("+2", "March 5, 2026", ""));
    put(&world, EPISODES, "# Index\r\n2026-01-01 | a | completed | old | by hand");
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    vote(&mut mind, "upvote", "insight/pin-it").ok();
    let voted = file("3", &days_ago(0), "; confirmed by t");
    assert_eq!(fs::read(path(&world, INSIGHTS)).unwrap(), voted);

    teach(&mut mind, "Something new", json!({})).ok();
    let added =
        String::from_utf8(fs::read(path(&world, INSIGHTS)).unwrap().strip_prefix(&*voted).unwrap().into()).unwrap();
    assert!(added.starts_with("\r\n\r\n### Something new\r\n") && !added.replace("\r\n", "").contains('\n'));
    complete(&mut mind);
    has(read(&world, EPISODES), &format!("by hand\r\n{} | auth | completed | t | It works\r\n", days_ago(0)));
}

#[test]
fn text_cannot_forge_an_entry_a_vote_or_a_row() {
    let world = project();
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Goal\n**Owner:** x");
    teach(&mut mind, "<!-- one | Votes: 9\n### Forged\n- **Votes:** 99", json!({ "title": "[Real]" })).ok();
    teach(&mut mind, "``` arrows --> stay", json!({})).ok();
    let summary = "a | b\n2026-01-01 | x | failed | forged | row \x1b[31m";
    mind.call("finish_task", json!({ "outcome": "completed", "summary": summary })).ok();
    let report = doctor(&world);
    assert_eq!((&report["insights"], &report["episodes"]), (&json!(2), &json!(1)));
    has(start(&mut mind, "u", "Real"), "insight/real (votes: 1)");
}

#[test]
fn names_and_links_do_not_lead_out_of_the_folder() {
    let world = project();
    let mut mind = world.server("mind");
    for name in ["../../out", "/etc", "a\\b", "..", "~/x"] {
        has(mind.call("start_task", json!({ "goal": "g", "task": name })).refusal(), "`task`");
        has(mind.call("start_task", json!({ "goal": "g", "domains": [name] })).refusal(), "`domains`");
    }
    let outside = world.write("outside/patterns.md", pattern("Private", "a private token", 1));
    std::os::unix::fs::symlink(outside.parent().unwrap(), path(&world, "knowledge/domains/linked")).unwrap();
    let loaded = start(&mut mind, "t", "private token");
    assert!(loaded.contains("leads out of the folder") && !loaded.contains("a private token"), "{loaded}");
    has(teach(&mut mind, "Spill", json!({ "kind": "pattern", "domains": ["linked"] })).refusal(), "leads out");
    assert_eq!(files_under(outside.parent().unwrap()), [outside.as_path()]);
    lacks(fs::read_to_string(outside).unwrap(), "Spill");
    has(teach(&mut mind, "Gate releases", json!({ "kind": "pattern", "domains": ["CI/CD"] })).ok(), "pattern/ci-cd/");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_left_alone() {
    let world = project();
    put(&world, INSIGHTS, b"\xff\xfe#\0 \0");
    let mut mind = world.server("mind");
    has(start(&mut mind, "t", "Work"), "insights.md: is binary or UTF-16");
    has(teach(&mut mind, "New", json!({})).refusal(), "save it as UTF-8");
    has(mind.call("memory_health", json!({})).ok(), "broken: knowledge/insights.md is binary");
    assert_eq!(fs::read(path(&world, INSIGHTS)).unwrap(), b"\xff\xfe#\0 \0");
}

#[test]
fn the_shared_workspace_of_an_earlier_folder_is_resumed_as_a_task() {
    let world = earlier_project();
    put(&world, "workspace/task.md", "# Task\n\nPort the parser\n");
    put(&world, "workspace/questions.md", "1. Keep the old flags?\n");
    let mut mind = world.server("mind");
    has(mind.call("start_task", json!({})).ok(), "port-parser");
    has(mind.call("start_task", json!({ "task": "port-parser" })).ok(), "1. Keep the old flags?");
    assert_eq!(read(&world, "workspace/port-parser/task.md"), "# Task\n\nPort the parser\n");
    assert!(!path(&world, "workspace/task.md").exists());
}

#[test]
fn two_branches_episodes_merge_without_conflict() {
    for world in [project(), earlier_project()] {
        fs::remove_dir_all(world.project.join(".git")).unwrap();
        let git = |line: &str| {
            let identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
            let output: Output =
                world.program("git").env("PATH", env!("PATH")).args(identity).args(line.split(' ')).output().unwrap();
            assert!(output.status.success(), "git {line}: {output:?}");
        };
        ["init -b main", "add -A", "commit -m base"].into_iter().for_each(git);
        let mut mind = world.server("mind");
        for branch in ["left", "right"] {
            git(&format!("checkout -b {branch} main"));
            start(&mut mind, branch, "Refresh the token");
            mind.call("finish_task", failure()).ok();
            ["add -A", "commit -m work"].into_iter().for_each(git);
        }
        git("merge left -m merged");
        let report = doctor(&world);
        assert_eq!((&report["episodes"], &report["failures"]), (&json!(2), &json!(2)));
    }
}
