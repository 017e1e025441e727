use super::*;

#[test]
fn six_small_tools_are_listed_only_where_there_is_a_folder() {
    let world = World::new();
    let mut mind = world.server("mind");
    assert_eq!(mind.tools(), [] as [Value; 0]);
    has(mind.call("start_task", json!({ "goal": "x" })).refusal(), "backchannel mind init");
    assert!(!path(&world, "").exists() && !world.data.path().exists());

    world.cli(&["mind", "init", "--yes"]);
    let tools = json!(mind.tools());
    assert_eq!(tools.as_array().unwrap().len(), 6);
    assert!(tools.to_string().len() <= 3600, "{}", tools.to_string().len());
    insta::assert_snapshot!("tools", format!("{tools:#}"));
}

#[test]
fn over_a_dozen_tasks_a_failure_is_recalled_and_an_insight_becomes_a_pattern() {
    let world = project();
    let mut mind = world.server("mind");
    has(start(&mut mind, "tabs", "Refresh the login token in each tab"), "Nothing in memory");
    teach(&mut mind, "Serialise writes to shared credentials", json!({ "title": "One writer" })).ok();
    mind.call("finish_task", failure()).ok();

    for number in 2..=6 {
        let unrelated = mind.call("start_task", json!({ "goal": format!("Restyle invoice footer {number}") })).ok();
        lacks(unrelated, "Two tabs");
        complete(&mut mind);
    }
    let similar = mind.call("start_task", json!({ "goal": "Make token refreshes work with many open tabs" })).ok();
    has(&similar, "failure/auth/tabs: Two tabs logged each other out");
    has(&similar, "Cause: both spent one refresh token Instead: refresh under a lock");
    has(&similar, "| failed | tabs |");
    complete(&mut mind);

    for number in 8..=12 {
        let loaded = start(&mut mind, &format!("store-{number}"), "Store the credentials");
        has(loaded, &format!("insight/one-writer (votes: {})", number - 7));
        let said = vote(&mut mind, "upvote", "insight/one-writer").ok();
        assert_eq!(said.contains("promoted to pattern/auth/one-writer"), number == 12, "{said}");
        complete(&mut mind);
    }
    has(read(&world, PATTERNS), "**What:** Serialise writes to shared credentials");
    lacks(read(&world, INSIGHTS), "One writer");
    let report = doctor(&world);
    assert_eq!(
        ["episodes", "insights", "patterns", "failures"].map(|key| report[key].as_i64().unwrap()),
        [12, 0, 1, 1]
    );
    assert_eq!(report["growth"], json!({ "added": 1, "completed": 11, "failed": 1, "promoted": 1, "upvoted": 5 }));
}

#[test]
fn a_failure_flags_the_patterns_that_were_loaded_and_no_others() {
    let world = earlier_project();
    put(&world, "knowledge/domains/print/patterns.md", pattern("Margins", "Leave room for staples", 1));
    let mut mind = world.server("mind");
    let loaded = start(&mut mind, "tabs", "Refresh the token");
    has(&loaded, "We deploy on Fridays.");
    lacks(loaded, "Sample");
    has(read(&world, "workspace/tabs/context.md"), "`pattern/auth/clock-skew`");
    mind.call("finish_task", failure()).ok();

    let reflection = read(&world, &format!("history/reflections/{}-tabs.md", days_ago(0)));
    has(reflection, "**Patterns loaded:** pattern/auth/clock-skew\n");
    has(start(&mut mind, "again", "Check token expiry"), "Flagged: it was loaded when tabs failed");
    let report = mind.call("memory_health", json!({})).ok();
    has(&report, "suspect: pattern/auth/clock-skew");
    lacks(report, "margins");
}

#[test]
fn a_failure_that_recurs_widens_its_trigger() {
    let (world, mut again) = (project(), failure());
    let mut mind = world.server("mind");
    start(&mut mind, "tabs", "Refresh");
    mind.call("finish_task", failure()).ok();
    start(&mut mind, "workers", "Refresh");
    (again["repeats"], again["trigger"]) = (json!("failure/auth/tabs"), json!("background daemons"));
    mind.call("finish_task", again).ok();
    assert_eq!(doctor(&world)["failures"], 1);
    has(mind.call("start_task", json!({ "goal": "Add a daemon" })).ok(), "failure/auth/tabs");
}

#[test]
fn the_warm_tier_keeps_to_its_budget_best_first_and_records_only_what_it_showed() {
    let world = project();
    let many: String = (0..200).map(|n| pattern(&format!("Rule {n}"), "Some advice on a session", 1)).collect();
    put(&world, PATTERNS, many + &pattern("Cookies", "Mark the session cookie as secure", 1));
    let loaded = world
        .server("mind")
        .call("start_task", json!({ "task": "t", "goal": "Secure the session cookie in auth", "budget": 600 }))
        .ok();
    let warm = loaded.split_once("## Patterns\n").unwrap().1.split_once("\n(").unwrap().0;
    assert!(warm.starts_with("- pattern/auth/cookies") && (400..=600).contains(&warm.len()), "{warm}");
    assert_eq!(read(&world, "workspace/t/context.md").lines().count(), warm.lines().count());
}

#[test]
fn a_blocking_question_is_shown_until_it_is_answered() {
    let world = project();
    let mut mind = world.server("mind");
    start(&mut mind, "sso", "Add single sign-on");
    for question in ["Which provider?", "Which domain?"] {
        mind.call("note_task", json!({ "kind": "question", "text": question })).ok();
    }
    has(mind.call("start_task", json!({})).ok(), "1. Which provider?");
    has(teach(&mut mind, "Ask early", json!({})).ok(), "2. Which domain?");
    has(mind.call("finish_task", json!({ "outcome": "completed", "summary": "s" })).refusal(), "Which provider?");
    has(mind.call("note_task", json!({ "kind": "answer", "text": "Okta" })).refusal(), "[1, 2]");
    let said = mind.call("note_task", json!({ "kind": "answer", "text": "Okta", "question": 1 })).ok();
    assert!(said.contains("Which domain?") && !said.contains("Which provider?"));
    put(&world, "workspace/sso/questions.md", read(&world, "workspace/sso/questions.md").replace("[ ]", "[x]"));
    complete(&mut mind);
    has(episode(&world, "sso"), "Okta");
}

#[test]
fn finishing_writes_the_documented_formats_and_overwrites_no_episode() {
    let (world, today) = (project(), days_ago(0));
    let mut mind = world.server("mind");
    start(&mut mind, "tabs", "First try");
    mind.call("note_task", json!({ "kind": "assumption", "text": "one origin" })).ok();
    mind.call("finish_task", failure()).ok();
    has(start(&mut mind, "tabs", "Second try"), "Started task tabs-2");
    complete(&mut mind);

    let first = format!(
        "# tabs\n**Date:** {today}\n**Domain(s):** auth\n**Outcome:** failed\n**Summary:** Two tabs logged each other out\n\
         **Key insight:** none\n**Assumptions made:** one origin\n**Goal:** First try\n"
    );
    assert_eq!(episode(&world, "tabs"), first);
    has(
        read(&world, EPISODES),
        &format!(
            "\n{today} | auth | failed | tabs | Two tabs logged each other out\n{today} | auth | completed | tabs-2 | It works\n"
        ),
    );
    let reflections = snapshot(&world, "history/reflections");
    assert_eq!(Vec::from_iter(reflections.keys()), [&format!("{today}-tabs.md"), "_index.md"]);
    assert_eq!(Vec::from_iter(snapshot(&world, "workspace").keys()), [".gitkeep"]);
}

#[test]
fn a_refusal_names_the_argument_and_writes_nothing() {
    let world = project();
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Something");
    let (before, huge) = (snapshot(&world, ""), "x".repeat(1 << 20));
    for (tool, arguments, named) in [
        ("start_task", json!({ "goal": huge }), "`goal`"),
        ("start_task", json!({ "goal": "g", "budget": 1e12 }), "`budget`"),
        ("start_task", json!({ "goal": "g", "domains": vec!["a"; 21] }), "`domains`"),
        ("start_task", json!({ "task": "missing" }), "`task`"),
        ("note_task", json!({ "kind": "progress", "text": "\0" }), "`text`"),
        ("learn", json!({ "action": "add", "text": "t" }), "`verified`"),
        ("learn", json!({ "action": "upvote" }), "`id`"),
        ("learn", json!({ "action": "upvote", "id": huge }), "`id`"),
        ("finish_task", json!({ "outcome": "done", "summary": "s" }), "`outcome`"),
        ("finish_task", json!({ "outcome": "failed", "summary": "s" }), "`nextTime`"),
        ("search_memory", json!({ "query": " " }), "`query`"),
    ] {
        let refusal = mind.call(tool, arguments).refusal();
        assert!(refusal.contains(named) && refusal.len() < 500, "{refusal}");
    }
    assert_eq!(snapshot(&world, ""), before);
}

#[test]
fn search_reaches_details_rows_without_files_and_further_pages() {
    let world = project();
    put(
        &world,
        EPISODES,
        (0..12).map(|n| format!("2026-01-02 | db | completed | old-{n} | Vacuumed\n")).collect::<String>(),
    );
    let mut mind = world.server("mind");
    start(&mut mind, "keys", "Rotate keys");
    mind.call("note_task", json!({ "kind": "decision", "text": "Use ed25519 for its size" })).ok();
    complete(&mut mind);
    has(mind.call("search_memory", json!({ "query": "ed25519" })).ok(), "/keys.md: ");
    has(mind.call("search_memory", json!({ "query": "vacuuming" })).ok(), "2 more: give offset 10");
    assert_eq!(mind.call("search_memory", json!({ "query": "vacuuming", "offset": 10 })).ok().lines().count(), 3);
}

#[test]
fn a_task_that_was_given_a_number_still_answers_to_the_name_asked_for() {
    let world = project();
    let mut mind = world.server("mind");
    let report = |summary| json!({ "task": "login", "outcome": "completed", "summary": summary });
    for (summary, slug) in [("Once", "login"), ("Twice", "login-2")] {
        start(&mut mind, "login", "Fix it");
        has(mind.call("finish_task", report(summary)).ok(), &format!("Finished {slug} as"));
        has(mind.call("finish_task", report(summary)).ok(), "Already finished");
    }
    has(mind.call("finish_task", report("Thrice")).refusal(), "was not recorded");
    assert_eq!(doctor(&world)["episodes"], 2);
}
