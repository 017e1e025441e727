use backchannel_schema::Stamp;
use backchannel_testkit::{World, run as run_to_end};
use serde_json::{Value, json};

use crate::report::{Report, Target, millis};

const RUNS: usize = 60;
const HOOK_RUNS: usize = 200;

pub fn run(report: &mut Report) {
    let bare = World::new();
    report.time("session-start hook, no folder", Target::NodeOver(4.0), HOOK_RUNS, |_| hook(&bare, "SessionStart"));
    for (size, episodes, domains) in [("empty", 0, 0), ("large", 5000, 50)] {
        let world = World::new();
        report.time(&format!("mind init, {size}"), Target::None, 1, |_| world.cli(&["mind", "init", "--yes"]));
        seed(&world, episodes, domains);
        assert_eq!(world.cli_json(&["mind", "doctor"])["episodes"], episodes);
        for (case, event) in [("session-start", "SessionStart"), ("session-end", "SessionEnd")] {
            report.time(&format!("{case} hook, {size}"), Target::NodeOver(4.0), HOOK_RUNS, |_| hook(&world, event));
        }
        let mut mind = world.server("mind");
        let mut times: [Vec<f64>; 5] = Default::default();
        for run in 0..RUNS {
            let goal = format!("Fix the retry of {} in the cache", sentence(run, 6));
            let lesson = json!({ "action": "add", "text": format!("lesson{run} a{run} b{run}"), "general": true, "verified": true });
            let calls = [
                ("start_task", json!({ "goal": goal, "domains": [format!("domain-{}", run % 50)] })),
                ("note_task", json!({ "kind": "progress", "text": "half done" })),
                ("learn", lesson),
                (
                    "learn",
                    json!({ "action": if run % 2 == 0 { "upvote" } else { "downvote" }, "id": "insight/insight-0" }),
                ),
                ("finish_task", json!({ "outcome": "completed", "summary": sentence(run, 12) })),
            ];
            for (samples, (tool, arguments)) in times.iter_mut().zip(calls) {
                samples.push(millis(|| mind.call(tool, arguments).ok()));
            }
        }
        for (case, samples) in
            ["start_task", "note_task", "learn", "learn, a vote", "finish_task"].into_iter().zip(times)
        {
            let target = match case {
                "start_task" => Target::Millis(50.0),
                // A new lesson is compared with every other.
                "learn" => Target::None,
                _ => Target::AsEmpty,
            };
            report.samples(&format!("{case}, {size}"), target, samples);
        }
        for (tool, arguments) in [("search_memory", json!({ "query": "retry cache" })), ("memory_health", json!({}))] {
            report.time(&format!("{tool}, {size}"), Target::None, 15, |_| mind.call(tool, arguments.clone()).ok());
        }
        for command in ["doctor", "upgrade", "adapters", "adapters add claude", "adapters remove claude"] {
            let target = if command == "doctor" { Target::None } else { Target::AsEmpty };
            let arguments = Vec::from_iter(["mind"].into_iter().chain(command.split(' ')));
            // Only the first run would change the file.
            let runs = if command.ends_with("claude") { 1 } else { 15 };
            report.time(&format!("mind {command}, {size}"), target, runs, |_| world.cli(&arguments));
        }
    }
}

fn hook(world: &World, event: &str) {
    let payload: Value = json!({ "hook_event_name": event, "session_id": "bench", "cwd": world.project });
    run_to_end(world.command("hook").arg("claude"), payload.to_string().as_bytes());
    assert_eq!(world.hook_failures(), "");
}

/// Words of a skewed vocabulary: a third are common to many entries, and the rest are among 3,000.
fn sentence(seed: usize, words: usize) -> String {
    let common = ["the", "retry", "cache", "token", "request", "before", "timeout", "of", "migration", "test", "queue"];
    let word = |place: usize| {
        let pick = (seed * 31 + place).wrapping_mul(2_654_435_761) >> 7;
        let syllable = |n: usize| format!("{}{}", &"bcdfglmprstvw"[n % 13..][..1], &"aeiou"[n % 5..][..1]);
        let rare = pick % 3000;
        if place.is_multiple_of(3) {
            common[pick % common.len()].into()
        } else {
            syllable(rare) + &syllable(rare / 65) + "n"
        }
    };
    (0..words).map(word).collect::<Vec<_>>().join(" ")
}

/// Fills every domain's files, and the insights, to their size limits.
fn seed(world: &World, episodes: usize, domains: usize) {
    let today = Stamp::now().utc().date_naive();
    let write = |file: &str, rows: usize, row: &dyn Fn(usize) -> String| {
        world.write(format!(".agent-mind/{file}"), (0..rows).map(row).collect::<String>());
    };
    for domain in 0..domains {
        write(&format!("knowledge/domains/domain-{domain}/patterns.md"), 33, &|n| {
            let [title, when, what, why] = [4, 10, 20, 12].map(|words| sentence(domain * 997 + n * 23 + words, words));
            format!(
                "### {title}\n**When:** {when}\n**What:** {what}\n**Why:** {why}\n**Added:** {today} | From: task-{n}\n\n"
            )
        });
        write(&format!("knowledge/domains/domain-{domain}/failures/_index.md"), 100, &|n| {
            format!("{today} | failure-{n} | {} | {}\n", sentence(domain * 100 + n, 8), sentence(domain * 700 + n, 12))
        });
    }
    write("knowledge/insights.md", 1.max(domains * 2), &|n| {
        format!(
            "### Insight {n}\n- **Insight:** {}\n- **Domains:** domain-{}\n- **Votes:** 1\n\n",
            sentence(n, 20),
            n % 50
        )
    });
    write("history/episodes/_index.md", episodes, &|n| {
        let episode = format!("# task-{n}\n**Date:** {today}\n**Summary:** {}\n", sentence(n, 40));
        world.write(format!(".agent-mind/history/episodes/{}/task-{n}.md", today.format("%Y-%m")), episode);
        format!("{today} | domain-{} | completed | task-{n} | {}\n", n % 50, sentence(n, 14))
    });
    write("history/knowledge-log.md", episodes, &|n| {
        format!("{today} | upvoted | insight/insight-{} | task-{n}\n", n % 100)
    });
    write("history/load-log.md", episodes, &|n| {
        let ids: Vec<_> =
            (0..6).map(|id| format!("pattern/domain-{}/{}", n % 50, sentence(id, 4).replace(' ', "-"))).collect();
        format!("{today} | task-{n} | {}\n", ids.join(", "))
    });
}
