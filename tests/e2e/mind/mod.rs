mod files;
mod learning;
mod owners;
mod racing;
mod setup;
mod tasks;
mod upkeep;

use std::collections::BTreeMap;
use std::path::PathBuf;

use backchannel_schema::Stamp;
use backchannel_testkit::{Mcp, Reply, World, files_under};
use serde_json::{Value, json};

const INSIGHTS: &str = "knowledge/insights.md";
const PATTERNS: &str = "knowledge/domains/auth/patterns.md";
const EPISODES: &str = "history/episodes/_index.md";

/// A project whose memory is new, with the domains auth and billing.
fn project() -> World {
    let world = World::new();
    world.cli(&["mind", "init", "--description", "A shop", "--domains", "auth,billing", "--stack", "Rust"]);
    world
}

/// A project as agent-mind 1.0.2 lays one out, with examples in comments and code blocks, and a little learned.
fn earlier_project() -> World {
    let world = World::new();
    for protocol in ["workflow", "memory-ops", "compaction", "quality-gate", "maintenance"] {
        put(&world, &format!("protocols/{protocol}.md"), "# Old\nTag doubts `[UNVERIFIED]`. Empty the workspace.\n");
    }
    put(&world, "BOOT.md", "# Old boot\n");
    put(&world, "VERSION.md", "- **Installed version:** 1.0.2\n");
    put(
        &world,
        "config.md",
        "# C\n\n## Project\n- **Name:** shop\n\n## Stack\n- Rust 1.95\n\n## Project Context\nWe deploy on Fridays.\n",
    );
    put(&world, "workspace/.gitkeep", "");
    put(
        &world,
        EPISODES,
        "# Index\n\n**Format:** `YYYY-MM-DD | domain(s) | outcome | slug | summary`\n\n**Outcomes:** completed | failed | abandoned\n\n---\n\n<!-- e.g.\n2026-01-01 | a | failed | b | c -->",
    );
    put(&world, "knowledge/domains/_template/patterns.md", "# T\n### Sample\n**What:** token\n");
    put(
        &world,
        PATTERNS,
        format!(
            "# Auth\n\n## How to Use This File\n- Read it for token work\n\n<!-- Like:\n### Sample token\n-->\n\n{}",
            pattern("Clock skew", "Allow thirty seconds on token expiry", 1)
        ),
    );
    put(
        &world,
        INSIGHTS,
        format!("# Insights\n```\n### Sample\n- **Votes:** 9\n```\n\n---\n\n{}", insight("Pin versions", 2, 1)),
    );
    world
}

fn days_ago(days: i64) -> String {
    Stamp::now().days_before(days).utc().date_naive().to_string()
}

fn pattern(title: &str, what: &str, age: i64) -> String {
    format!("### {title}\n**When:** always\n**What:** {what}\n**Added:** {} | From: origin\n\n", days_ago(age))
}

fn insight(title: &str, votes: i64, age: i64) -> String {
    let date = days_ago(age);
    format!(
        "### {title}\n- **Insight:** {title} matters\n- **Domains:** auth\n- **Votes:** {votes}\n\
         - **Added:** {date} | **Last touched:** {date}\n- **Evidence:** seen once\n\n"
    )
}

fn path(world: &World, file: &str) -> PathBuf {
    world.project.join(".agent-mind").join(file)
}

fn put(world: &World, file: &str, content: impl AsRef<[u8]>) {
    world.write(path(world, file), content);
}

fn read(world: &World, file: &str) -> String {
    std::fs::read_to_string(path(world, file)).unwrap_or_else(|error| panic!("{file}: {error}"))
}

fn episode(world: &World, slug: &str) -> String {
    read(world, &format!("history/episodes/{}/{slug}.md", &days_ago(0)[..7]))
}

/// Each file under a folder of the memory, with its bytes.
fn snapshot(world: &World, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let top = path(world, folder);
    let named = |file: PathBuf| (file.strip_prefix(&top).unwrap().display().to_string(), std::fs::read(file).unwrap());
    files_under(&top).into_iter().map(named).collect()
}

fn doctor(world: &World) -> Value {
    world.cli_json(&["mind", "doctor"])
}

fn start(mind: &mut Mcp, task: &str, goal: &str) -> String {
    mind.call("start_task", json!({ "task": task, "goal": goal, "domains": ["auth"] })).ok()
}

fn complete(mind: &mut Mcp) -> String {
    mind.call("finish_task", json!({ "outcome": "completed", "summary": "It works" })).ok()
}

fn failure() -> Value {
    json!({
        "outcome": "failed", "summary": "Two tabs logged each other out", "cause": "both spent one refresh token",
        "nextTime": "refresh under a lock", "trigger": "refreshing tokens from several tabs",
    })
}

/// Offers a general, verified insight, unless `more` says otherwise.
fn teach(mind: &mut Mcp, text: &str, more: Value) -> Reply {
    let mut arguments = json!({ "action": "add", "text": text, "general": true, "verified": true });
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    mind.call("learn", arguments)
}

fn vote(mind: &mut Mcp, action: &str, id: &str) -> Reply {
    mind.call("learn", json!({ "action": action, "id": id }))
}

#[track_caller]
fn has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}

#[track_caller]
fn lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "{part:?} is in:\n{}", text.as_ref());
}
