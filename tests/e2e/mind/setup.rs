use std::fs;

use backchannel_testkit::run;

use super::*;

#[test]
fn init_again_overwrites_nothing_and_restores_what_is_missing() {
    let world = project();
    let mut mind = world.server("mind");
    start(&mut mind, "t", "Work");
    teach(&mut mind, "Precious", json!({})).ok();
    complete(&mut mind);
    let before = snapshot(&world, "");
    fs::remove_file(path(&world, "BOOT.md")).unwrap();
    has(world.cli_error(&["mind", "doctor"]), "missing");
    assert!(run(world.command("backchannel").args(["mind", "init"]), b"y\ny\n").status.success());
    world.cli(&["mind", "init", "--yes", "--name", "other"]);
    assert_eq!(snapshot(&world, ""), before);
}

#[test]
fn upgrade_replaces_the_protocols_and_nothing_else_and_keeps_a_backup() {
    let world = earlier_project();
    let before = snapshot(&world, "");
    has(world.cli(&["mind", "doctor"]), "backchannel mind upgrade");
    assert_eq!(world.cli(&["mind", "upgrade"]).matches("Updated").count(), 6);
    let after = snapshot(&world, "");
    for (file, old) in &before {
        let is_replaced = file == "BOOT.md" || file.starts_with("protocols/");
        assert_eq!(&after[file] != old, is_replaced, "{file}");
        assert_eq!(after.get(&format!("_backups/{}/{file}", days_ago(0))), is_replaced.then_some(old));
    }
    assert_eq!(doctor(&world)["findings"], json!([]));
    has(world.cli(&["mind", "upgrade"]), "already");
    assert_eq!(snapshot(&world, ""), after);
}

#[test]
fn upgrade_does_not_downgrade() {
    let world = earlier_project();
    put(&world, "VERSION.md", "- **Installed version:** 9.0.0\n");
    has(world.cli_error(&["mind", "upgrade"]), "9.0.0, which is newer");
    assert_eq!(read(&world, "BOOT.md"), "# Old boot\n");
}

#[test]
fn a_blank_piped_answer_shifts_no_other() {
    let world = World::new();
    assert!(
        run(world.command("backchannel").args(["mind", "init"]), b"shop\n\nan editor\nauth, api\n").status.success()
    );
    let config = read(&world, "config.md");
    for part in ["**Name:** shop\n", "**Description:** \n", "**Primary agent:** an editor\n", "- auth\n- api\n"] {
        has(&config, part);
    }
}

#[test]
fn a_cursor_rules_folder_gets_a_rule_and_a_failure_is_not_called_success() {
    let world = World::new();
    world.write(".cursor/rules/theirs.mdc", "theirs");
    world.cli(&["mind", "init", "--yes"]);
    has(fs::read_to_string(world.project.join(".cursor/rules/agent-mind.mdc")).unwrap(), "alwaysApply: true");
    world.cli(&["mind", "adapters", "remove"]);
    assert_eq!(files_under(&world.project.join(".cursor")).len(), 1);
    fs::create_dir(world.project.join("CLAUDE.md")).unwrap();
    has(world.cli_error(&["mind", "init", "--adapters", "claude"]), "CLAUDE.md: is not a file");
}

#[test]
fn answers_are_kept_to_the_letter_and_help_and_version_do_nothing_else() {
    let world = World::new();
    has(world.cli(&["mind", "init", "--help"]), "--domains");
    has(world.cli(&["mind", "--version"]), backchannel_schema::VERSION);
    assert!(!path(&world, "").exists());
    world.cli(&["mind", "init", "--name", "a$&b $1 {description} {{DATE}}"]);
    has(read(&world, "config.md"), "**Name:** a$&b $1 {description} {{DATE}}\n");
}

#[test]
fn each_named_domain_gets_a_folder() {
    let world = World::new();
    has(world.cli_error(&["mind", "init", "--domains", "../out"]), "`domains`");
    assert!(!path(&world, "").exists());
    world.cli(&["mind", "init", "--domains", "Data Science, api"]);
    has(read(&world, "knowledge/domains/data-science/patterns.md"), "# data-science");
    has(read(&world, "knowledge/domains/api/failures/_index.md"), "# api");
}

#[test]
fn doctor_counts_entries_and_never_boilerplate() {
    let counts = |world: &World| ["insights", "episodes", "unverified"].map(|key| doctor(world)[key].as_i64().unwrap());
    let (new, earlier) = (project(), earlier_project());
    assert_eq!((counts(&new), counts(&earlier)), ([0, 0, 0], [1, 0, 0]));
    let rows = "\n- old-script | completed | no date\n| 2026/01/02 | a | Failed | table-row | s |\n";
    put(&earlier, EPISODES, read(&earlier, EPISODES) + rows);
    assert_eq!(counts(&earlier), [1, 2, 0]);
}

#[test]
fn doctor_passes_what_init_makes_and_finds_a_long_patterns_file() {
    let world = project();
    assert_eq!((&doctor(&world)["status"], &doctor(&world)["findings"]), (&json!("healthy"), &json!([])));
    put(&world, PATTERNS, "line\n".repeat(500));
    has(world.cli(&["mind", "doctor"]), "knowledge/domains/auth/patterns.md has 500 lines, over the limit of 200");
}

#[test]
fn removing_an_adapter_restores_the_file_exactly() {
    let world = project();
    for original in
        ["# Mine\n", "no ending", "# Mine\r\n\r\nText\r\n\r\n", "a\r\nb", "a\r\nb\n", "a\nb\r\n", "\u{feff}x\n"]
    {
        let file = world.write("AGENTS.md", original);
        world.cli(&["mind", "adapters", "add", "codex", "agents"]);
        assert_eq!(fs::read_to_string(&file).unwrap().matches("agent-mind:begin").count(), 1);
        assert_eq!(world.cli_json(&["mind", "adapters"])[1]["installed"], true);
        world.cli(&["mind", "adapters", "remove", "agents"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), original);
    }
    let file =
        world.write("GEMINI.md", "Top\n\n## Agent Mind Memory System\nRead `.agent-mind/BOOT.md`, then.\nMine\n");
    world.cli(&["mind", "adapters", "add", "gemini"]);
    let converted = fs::read_to_string(file).unwrap();
    assert!(converted.ends_with("<!-- agent-mind:end -->\nMine\n") && !converted.contains("then."), "{converted}");
}
