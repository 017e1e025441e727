use std::fs;

use backchannel_schema::databases::LEDGER;
use backchannel_testkit::{Host, World, run, write};
use serde_json::json;

use super::{read, read_json};

fn doctor(world: &World) -> (bool, String) {
    let output = run(world.command("backchannel").arg("doctor"), b"");
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn doctor_passes_on_a_fresh_install_and_leaves_the_data_directory_alone() {
    let world = World::new();
    world.cli(&["install", "claude", "codex"]);
    let (passed, report) = doctor(&world);
    assert!(passed && report.contains("✓ a turn") && report.contains("trust the new hooks"), "{report}");
    assert!(!world.data.path().exists());
}

#[test]
fn doctor_names_each_fault_and_its_remedy() {
    let world = World::new();
    world.cli(&["install", "claude", "gemini"]);
    fs::remove_file(world.home.join(".claude/settings.json")).unwrap();
    write(&world.home.join(".gemini/settings.json"), "{");
    write(&world.data.join("backchannel.sqlite3"), "rubbish ".repeat(999));
    world.agent(Host::Claude, "s").prompt("go");
    let (passed, report) = doctor(&world);
    assert!(!passed);
    for words in
        ["Run `backchannel install claude`", ".gemini/settings.json: not JSON", "damaged", "failures this week"]
    {
        assert!(report.contains(words), "{words}: {report}");
    }
}

#[test]
fn the_originals_are_noticed_with_the_way_out() {
    let world = World::new();
    let plugins = json!({ "enabledPlugins": { "self-expression@market": true, "membrane@market": true } });
    write(&world.home.join(".claude/settings.json"), plugins.to_string());
    write(&world.home.join(".codex/config.toml"), "[mcp_servers.b]\ncommand = 'node'\nargs = ['/x/brane/mcp.js']\n");
    for report in [world.cli(&["install", "claude", "codex"]), doctor(&world).1] {
        assert_eq!(report.matches("is registered too").count(), 2, "{report}");
        for words in
            ["import self-expression", "claude plugin uninstall self-expression@market", "import brane", "server `b`"]
        {
            assert!(report.contains(words), "{words}: {report}");
        }
    }
}

#[test]
fn an_older_ledger_is_saved_and_migrated_by_upgrade_and_never_by_the_hook() {
    let world = World::new();
    world.data.create().unwrap();
    let old = world.database(LEDGER.file);
    old.execute_batch(LEDGER.migrations[0]).unwrap();
    old.execute_batch("PRAGMA user_version = 1; INSERT INTO config VALUES ('retention.days', '77', 0)").unwrap();
    let version =
        |db: &rusqlite::Connection| db.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0)).unwrap();
    world.agent(Host::Claude, "s").prompt("go");
    assert!(version(&old) == 1 && world.hook_failures().contains("backchannel upgrade"));

    assert!(world.cli(&["upgrade"]).contains("backups/format-1-backchannel.sqlite3"));
    assert_eq!(version(&old) as usize, LEDGER.migrations.len());
    assert_eq!(version(&world.database("backups/format-1-backchannel.sqlite3")), 1);
    assert_eq!(world.cli(&["config", "get", "retention.days"]), "77\n");
}

#[test]
fn upgrade_refreshes_skills_and_keeps_what_was_chosen() {
    let mut world = World::new();
    world.set_env("BACKCHANNEL_HOME", world.home.join("data"));
    world.cli(&["install", "codex", "--only", "ledger"]);
    world.env.pop();
    let before = super::files(&world);
    write(&world.home.join(".codex/skills/self-expression/SKILL.md"), "old");
    write(&world.home.join(".codex/skills/retired/.backchannel"), "SKILL.md\n");
    write(&world.home.join(".codex/skills/retired/SKILL.md"), "old");
    world.cli(&["upgrade"]);
    assert!(super::files(&world) == before);
    assert!(read_json(&world, ".codex/hooks.json").to_string().contains("--only=ledger"));
}

#[test]
fn purge_asks_first_and_spares_a_folder_that_holds_other_things() {
    let mut world = World::new();
    world.cli(&["install", "claude"]);
    world.configure("time.hook", "false");
    assert!(world.cli_error(&["uninstall", "--purge"]).contains("--yes"));
    assert!(world.data.path().exists() && read(&world, ".claude.json").contains("backchannel"));
    world.cli(&["uninstall", "--purge", "--yes"]);
    assert!(!world.data.path().exists());

    world.set_env("BACKCHANNEL_HOME", world.project.clone());
    assert!(world.cli_error(&["uninstall", "--purge", "--yes"]).contains("not Backchannel's"));
    assert!(world.project.join(".git").exists());
}

#[test]
fn doctor_tells_what_is_on_under_the_persons_settings_and_that_no_host_is_registered() {
    let world = World::new();
    let detail = |check: &str| {
        let findings = world.cli_json(&["doctor"]);
        findings.as_array().unwrap().iter().find(|finding| finding["check"] == check).unwrap()["detail"].to_string()
    };
    assert!(detail("mind").contains("off until `backchannel mind init`") && detail("hosts").contains("install"));
    world.cli(&["mind", "init", "--yes"]);
    assert!(detail("mind").contains("with 6 tools"));
}

#[test]
fn a_mistyped_key_is_pointed_out_when_set_and_by_doctor() {
    let world = World::new();
    for slip in ["privacy.store-cwd", "Privacy.StoreCwd", "store_cwd"] {
        assert!(world.cli_error(&["config", "get", slip]).contains("Did you mean privacy.store_cwd?"));
        assert!(world.cli(&["config", "set", slip, "false"]).contains("Did you mean privacy.store_cwd?"));
        assert!(doctor(&world).1.contains(&format!("{slip} does nothing")));
    }
    assert!(!world.cli(&["config", "set", "a.later.key", "1"]).contains("Did you mean"));
    assert!(!world.cli(&["config", "set", "privacy.store_cwd", "false"]).contains("Did you mean"));
}

#[test]
fn config_takes_a_path_as_typed_and_lists_by_a_word() {
    let world = World::new();
    world.write("keeps/x", "");
    let keeps = world.project.join("keeps");
    for (typed, path) in [("keeps", &keeps), ("../app/keeps", &keeps), ("~/app", &world.project)] {
        world.configure("dwelling.path", typed);
        assert_eq!(world.cli(&["config", "get", "dwelling.path"]).trim(), path.to_str().unwrap());
    }
    assert_eq!(world.cli(&["config", "list", "Privacy"]).lines().count(), 3);
}

#[test]
fn each_setting_that_brings_tools_says_that_a_host_may_need_a_restart() {
    let world = World::new();
    for (key, value) in [("mailbox.enabled", "true"), ("messages.enabled", "true"), ("desk.path", ".")] {
        assert!(world.cli(&["config", "set", key, value]).contains("Restart a host"), "{key}");
    }
}

#[test]
fn removed_skills_and_registrations_that_remain_are_named_as_such() {
    let world = World::new();
    assert!(world.cli(&["install", "claude"]).contains("skills  + audio-expression"));
    assert!(world.cli(&["install", "claude", "--only", "ledger"]).contains("skills  - audio-expression"));
    world.cli(&["install", "codex", "--project"]);
    let report = world.cli(&["uninstall"]);
    assert!(
        report.contains("backchannel uninstall codex --project") && !report.contains("uninstall claude"),
        "{report}"
    );
}
