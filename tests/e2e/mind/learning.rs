use super::*;

#[test]
fn the_gate_follows_its_decision_table() {
    let world = project();
    let mut mind = world.server("mind");
    has(teach(&mut mind, "Anything", json!({})).refusal(), "start_task");
    start(&mut mind, "first", "Work");
    let as_pattern = json!({ "kind": "pattern", "title": "Skew", "when": "checking a JWT", "why": "clocks drift" });
    has(teach(&mut mind, "Allow thirty seconds on expiry", as_pattern).ok(), "Added pattern/auth/skew.");
    let written =
        "### Skew\n**When:** checking a JWT\n**What:** Allow thirty seconds on expiry\n**Why:** clocks drift\n";
    has(read(&world, PATTERNS), &format!("{written}**Added:** {} | From: first\n", days_ago(0)));
    teach(&mut mind, "Cache the signing keys", json!({ "verified": false })).ok();
    has(read(&world, INSIGHTS), "### Cache the signing keys [UNVERIFIED]");

    let before = snapshot(&world, "");
    for (text, more) in [
        ("The table is called users", json!({ "general": false })),
        ("allow THIRTY seconds on expiry!", json!({ "unlike": ["pattern/auth/skew"] })),
        ("Allow a minute", json!({ "action": "correct", "id": "pattern/auth/skew", "verified": false })),
        ("Allow a minute", json!({ "action": "extend", "id": "pattern/auth/skew", "general": false })),
    ] {
        has(teach(&mut mind, text, more).ok(), "Not written");
    }
    assert_eq!(snapshot(&world, ""), before);

    teach(&mut mind, "Allow a minute", json!({ "action": "correct", "id": "pattern/auth/skew" })).ok();
    teach(&mut mind, "Also on nbf", json!({ "action": "extend", "id": "Skew" })).ok();
    let today = days_ago(0);
    has(
        read(&world, PATTERNS),
        &format!("**What:** Allow a minute (corrected {today} by first) Also on nbf (extended {today} by first)\n"),
    );
    has(read(&world, "knowledge/domains/auth/_archive.md"), written);
    let report = doctor(&world);
    assert_eq!(["patterns", "insights", "unverified"].map(|key| report[key].as_i64().unwrap()), [1, 1, 1]);
}

#[test]
fn near_duplicates_are_shown_before_anything_is_added() {
    let world = earlier_project();
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    let lesson = "Allowing some seconds past a token's expiry is wise";
    has(teach(&mut mind, lesson, json!({})).ok(), "Not written yet: these are close.\n- pattern/auth/clock-skew");
    assert_eq!(doctor(&world)["insights"], 1);
    has(teach(&mut mind, lesson, json!({ "unlike": ["pattern/auth/clock-skew"] })).ok(), "Added");
    has(teach(&mut mind, "Never write a token to the logs", json!({})).ok(), "Added");
}

#[test]
fn a_task_votes_once_and_not_on_its_own_insight() {
    let world = earlier_project();
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    has(vote(&mut mind, "downvote", "insight/pin-versions").ok(), "has 1 votes");
    has(vote(&mut mind, "upvote", "insight/pin-versions").refusal(), "its one vote");
    teach(&mut mind, "Mine", json!({})).ok();
    has(vote(&mut mind, "upvote", "insight/mine").refusal(), "its one vote");
    has(vote(&mut mind, "upvote", "pattern/auth/clock-skew").refusal(), "takes no votes");
    complete(&mut mind);
    start(&mut mind, "t", "The same name again");
    has(vote(&mut mind, "upvote", "insight/pin-versions").ok(), "has 2 votes");
}

#[test]
fn removal_is_proposed_below_minus_two_only_after_ten_tasks() {
    let world = project();
    let mut mind = world.server("mind");
    for number in 0..=10 {
        start(&mut mind, &format!("t{number}"), "Work");
        match number {
            0 => drop(teach(&mut mind, "Skip tests", json!({})).ok()),
            1..=4 => lacks(vote(&mut mind, "downvote", "insight/skip-tests").ok(), "removal"),
            _ => {}
        }
        complete(&mut mind);
        let report = mind.call("memory_health", json!({})).ok();
        assert_eq!(report.contains("has -3 votes after ten tasks; remove it"), number == 10, "{report}");
    }
    has(read(&world, INSIGHTS), "Skip tests");
}

#[test]
fn an_abandoned_task_leaves_no_lesson_vote_rewrite_or_promotion() {
    let world = earlier_project();
    put(&world, INSIGHTS, insight("Pin versions", 2, 0) + insight("Nearly proven", 5, 0).trim_end() + "\n");
    put(&world, PATTERNS, pattern("Clock skew", "Allow thirty seconds", 1).trim_end().to_owned() + "\n");
    put(&world, "knowledge/stack/rust.md", "# Rust\n- Build with nightly\n");
    let before = snapshot(&world, "knowledge");
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    teach(&mut mind, "Half an idea", json!({})).ok();
    teach(&mut mind, "Guess wildly", json!({ "kind": "pattern" })).ok();
    teach(&mut mind, "Try cranelift", json!({ "kind": "stack", "domains": ["Rust"] })).ok();
    teach(&mut mind, "Allow an hour", json!({ "action": "correct", "id": "clock-skew", "when": "never" })).ok();
    teach(&mut mind, "Or beta", json!({ "action": "extend", "id": "stack/rust/build-with-nightly" })).ok();
    vote(&mut mind, "downvote", "insight/pin-versions").ok();
    has(vote(&mut mind, "upvote", "insight/nearly-proven").ok(), "promoted");
    mind.call("finish_task", json!({ "outcome": "abandoned", "summary": "Not wanted", "insight": "A hunch" })).ok();

    for (file, bytes) in before {
        assert_eq!(read(&world, &format!("knowledge/{file}")), String::from_utf8(bytes).unwrap());
    }
    has(episode(&world, "t"), "**Key insight:** none");
    has(read(&world, "knowledge/_archive.md"), "Half an idea");
}

#[test]
fn whatever_is_learned_is_shown_again_whole_and_once() {
    let world = project();
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    let long = "How to use this cache safely: write the failing test first whenever a bug involves concurrency";
    teach(&mut mind, long, json!({ "kind": "pattern" })).ok();
    teach(&mut mind, "Builds need nightly", json!({ "kind": "stack", "domains": ["rust"] })).ok();
    teach(&mut mind, "And miri", json!({ "action": "extend", "id": "stack/rust/builds-need-nightly" })).ok();
    let loaded = start(&mut mind, "u", "Nightly cache");
    has(&loaded, &format!(": What: {long}\n"));
    has(loaded, "stack/rust/builds-need-nightly: Builds need nightly And miri (extended");
}
