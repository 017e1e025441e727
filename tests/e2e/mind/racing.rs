use std::fs;

use super::*;

#[test]
fn eight_processes_lose_no_line_and_no_vote() {
    let world = project();
    put(&world, INSIGHTS, insight("Rising", 1, 0) + &insight("Sinking", 1, 0));
    std::thread::scope(|scope| {
        for process in 0..8 {
            let mut mind = world.server("mind");
            scope.spawn(move || {
                for round in 0..3 {
                    mind.call("start_task", json!({ "goal": "The same goal", "domains": ["auth"] })).ok();
                    vote(&mut mind, "upvote", "insight/rising").ok();
                    vote(&mut mind, "downvote", "insight/sinking").ok();
                    teach(&mut mind, &format!("lesson{process}x{round}"), json!({})).ok();
                    mind.call("finish_task", failure()).ok();
                }
            });
        }
    });
    let report = doctor(&world);
    let counts =
        ["episodes", "failures", "insights", "patterns", "open_tasks"].map(|key| report[key].as_i64().unwrap());
    assert_eq!(counts, [24, 24, 25, 1, 0]);
    has(read(&world, PATTERNS), "**Votes:** 25\n");
    has(read(&world, INSIGHTS), "**Votes:** -23\n");
    assert_eq!(read(&world, "history/reflections/_index.md").matches("Two tabs").count(), 24);
}

/// A task that is about to fail with a pattern loaded, which is the finish that writes the most files.
fn about_to_fail() -> (World, Mcp) {
    let world = earlier_project();
    let mut mind = world.server("mind");
    start(&mut mind, "tabs", "Refresh the token");
    mind.call("note_task", json!({ "kind": "decision", "text": "Only in the workspace" })).ok();
    (world, mind)
}

fn finished_undisturbed() -> BTreeMap<String, Vec<u8>> {
    let (world, mut mind) = about_to_fail();
    mind.call("finish_task", failure()).ok();
    snapshot(&world, "")
}

/// Finishes again from a new process, as an agent would that never saw a reply.
fn finish_again(world: &World, expected: &BTreeMap<String, Vec<u8>>) {
    let mut arguments = failure();
    arguments["task"] = json!("tabs");
    world.server("mind").call("finish_task", arguments).ok();
    assert_eq!(&snapshot(world, ""), expected);
}

#[test]
fn a_kill_while_finishing_loses_nothing_and_finishing_again_completes_it() {
    let expected = finished_undisturbed();
    // Each file that finishing creates is the cue for one kill, so the kills are spread over all its steps.
    let before = snapshot(&earlier_project(), "");
    let created = expected.keys().filter(|file| !before.contains_key(*file)).cloned();
    for cue in created.chain(["workspace/tabs/.finishing".into(), "BOOT.md".into()]) {
        let (world, mut mind) = about_to_fail();
        let mut killer = world.program("sh");
        let watch = r#"echo; until [ -e "$1" ] || [ ! -e "$2" ]; do :; done; kill -9 $3"#;
        killer
            .args(["-c", watch, "sh"])
            .args([path(&world, &cue), path(&world, "workspace/tabs")])
            .arg(mind.pid.to_string());
        let mut killer = killer.stdout(std::process::Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(killer.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        mind.begin("finish_task", failure());
        assert!(killer.wait().unwrap().success() && !mind.wait().success());
        finish_again(&world, &expected);
    }
}

#[test]
fn the_workspace_stays_until_every_write_has_succeeded() {
    let expected = finished_undisturbed();
    let month = format!("history/episodes/{}", &days_ago(0)[..7]);
    for folder in ["", &month, "history/reflections", "knowledge/domains/auth/failures", "history/episodes", "history"]
    {
        let (world, mut mind) = about_to_fail();
        let obstacle = path(&world, folder).join(".mind.tmp");
        fs::create_dir_all(&obstacle).unwrap();
        mind.call("finish_task", failure()).refusal();
        has(read(&world, "workspace/tabs/decisions.md"), "Only in the workspace");
        has(teach(&mut mind, "Too late", json!({})).refusal(), "finish_task");
        fs::remove_dir(obstacle).unwrap();
        drop(mind);
        has(world.server("mind").call("finish_task", failure()).ok(), "cut short");
        finish_again(&world, &expected);
    }
}
