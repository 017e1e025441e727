use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use backchannel_hosts::event::sample_turn;
use backchannel_testkit::{Host, World, binary, run, write};
use serde_json::json;

use super::{files, read, read_json};

const ALL: [&str; 4] = ["install", "claude", "gemini", "codex"];

const THEIRS: [(&str, &str); 5] = [
    (
        ".claude.json",
        "{\n  \"zebra\": 1.50,\n  \"mcpServers\": {\n    \"mine\": { \"command\": \"x\" }\n  },\n  \"apple\": \"\\u00e9\"\n}\n",
    ),
    (
        ".claude/settings.json",
        "{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"Bash(ls)\"\n\t\t]\n\t},\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"log backchannel-hook\" }] }\n\t\t]\n\t}\n}",
    ),
    (
        ".gemini/settings.json",
        "// Mine.\n{\n  /* dark */\n  \"ui\": { \"theme\": \"night\" }, // really\n  \"hooks\": {\n    \"enabled\": true\n  }\n}\n",
    ),
    (
        ".codex/config.toml",
        "# Mine.\nmodel = 'x'  # really\n\n[mcp_servers.mine]\ncommand = \"x\"\n\n[tui]\nanimations = false\n",
    ),
    (
        ".codex/hooks.json",
        "{\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"type\": \"command\", \"command\": \"mine\" }] }\n    ]\n  }\n}\n",
    ),
];

#[test]
fn installing_twice_changes_nothing_and_uninstalling_gives_back_every_byte() {
    let styles: [fn(&str) -> String; 3] =
        [|text| text.into(), |text| text.replace('\n', "\r\n"), |text| format!("\u{feff}{text}")];
    for style in styles {
        let world = World::new();
        THEIRS.iter().for_each(|(path, text)| write(&world.home.join(path), style(text)));
        let before = files(&world);
        world.cli(&ALL);
        let installed = files(&world);
        for (path, text) in THEIRS {
            assert!(read(&world, path).contains("backchannel-"), "{path}");
            assert_eq!(read(&world, &format!("{path}.backchannel-backup")), style(text));
        }
        assert_eq!(world.cli(&ALL).matches("up to date").count(), 3);
        assert_eq!(files(&world), installed);
        assert!(world.cli(&["uninstall"]).contains("The programs remain in"));
        let text = |files: std::collections::BTreeMap<_, _>| -> Vec<_> {
            files.into_iter().map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect()
        };
        assert_eq!(text(files(&world)), text(before));
    }
}

#[test]
fn our_hooks_come_last_and_consent_tools_are_not_approved() {
    let world = World::new();
    THEIRS.iter().for_each(|(path, text)| write(&world.home.join(path), text));
    world.cli(&ALL);
    assert_eq!(read_json(&world, ".codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"], "mine");
    for (path, express) in
        [(".claude/settings.json", "ledger__express\""), (".gemini/policies/backchannel.toml", "\"express\"")]
    {
        let settings = read(&world, path);
        assert!(settings.contains(express) && !settings.contains("trust"));
        assert!(["configure", "onboard", "share", "revive"].iter().all(|tool| !settings.contains(tool)));
    }
    assert!(read(&world, ".codex/skills/self-expression/SKILL.md").starts_with("---\nname: self-expression"));
}

#[test]
fn one_file_that_cannot_be_parsed_stops_all() {
    for (path, text) in [
        (".codex/config.toml", "model = "),
        (".codex/config.toml", "mcp_servers = 1"),
        (".gemini/settings.json", "{ \"a\": 1 \"b\": 2 }"),
        (".claude/settings.json", "{ \"hooks\": [] }"),
        (".claude.json", "[]"),
    ] {
        let world = World::new();
        write(&world.home.join(path), text);
        let before = files(&world);
        assert!(world.cli_error(&ALL).contains(path), "{text}");
        assert_eq!(files(&world), before);
    }
}

#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    let world = World::new();
    let real = world.home.join("dotfiles/claude.json");
    write(&real, "{}");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("dotfiles/claude.json", world.home.join(".claude.json")).unwrap();
    for (command, is_there) in [("install", true), ("uninstall", false)] {
        world.cli(&[command, "claude"]);
        assert!(world.home.join(".claude.json").is_symlink());
        assert_eq!(read(&world, "dotfiles/claude.json").contains("backchannel"), is_there);
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_dry_run_and_a_run_with_no_host_change_nothing() {
    let world = World::new();
    write(&world.home.join(".codex/config.toml"), "");
    let before = files(&world);
    assert!(world.cli(&["install", "codex", "--dry-run"]).contains("+ [mcp_servers.backchannel-ledger]"));
    assert!(world.cli(&["install"]).contains("Found Codex"));
    assert_eq!(files(&world), before);
}

#[test]
fn what_the_person_added_to_our_entries_and_skills_stays() {
    let world = World::new();
    write(&world.home.join(".claude/skills/idle/SKILL.md"), "mine");
    let entry = json!({ "command": "/old/backchannel-claudio", "env": { "CLAUDIO_VOLUME_CEILING": "10" } });
    write(&world.home.join(".claude.json"), json!({ "mcpServers": { "backchannel-claudio": entry } }).to_string());
    assert!(world.cli(&["install", "claude"]).contains("skills/idle is not ours"));
    let entry = json!({ "command": binary("claudio"), "env": entry["env"] });
    assert_eq!(read_json(&world, ".claude.json")["mcpServers"]["backchannel-claudio"], entry);
    world.cli(&["uninstall"]);
    assert_eq!(read(&world, ".claude/skills/idle/SKILL.md"), "mine");
}

/// Runs the prompt hook of a settings file as a host would, and returns what it printed.
fn prompt_through(world: &World, settings: &str) -> String {
    let command = read_json(world, settings)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].take();
    let [prompt, _] = sample_turn(Host::Claude, "s", &world.project, "");
    let mut shell = world.program("/bin/sh");
    shell.env_remove("BACKCHANNEL_HOME").args(["-c", command.as_str().unwrap()]);
    let output = run(&mut shell, prompt.to_string().as_bytes());
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_chosen_data_directory_is_written_into_servers_and_hooks() {
    let mut world = World::new();
    let data = world.home.join("it's $HOME é");
    world.set_env("BACKCHANNEL_HOME", &data);
    world.cli(&ALL);
    assert_eq!(
        read_json(&world, ".claude.json")["mcpServers"]["backchannel-ledger"]["env"]["BACKCHANNEL_HOME"],
        json!(data)
    );
    assert!(read(&world, ".codex/config.toml").contains("it's $HOME é"));
    assert!(prompt_through(&world, ".claude/settings.json").contains("Turn starting"));
    assert!(data.join("backchannel.sqlite3").exists() && !world.data.path().exists());
    world.cli(&["uninstall"]);
    assert!(!world.home.join(".claude/settings.json").exists());
}

#[test]
fn a_removed_binary_lets_the_prompt_through() {
    let world = World::new();
    world.cli(&["install", "claude"]);
    let gone =
        read(&world, ".claude/settings.json").replace(binary("hook").to_str().unwrap(), "/gone/backchannel-hook");
    write(&world.home.join(".claude/settings.json"), gone);
    assert_eq!(prompt_through(&world, ".claude/settings.json"), "");
}

#[test]
fn only_the_chosen_servers_are_registered_and_speak_in_the_hook() {
    let world = World::new();
    world.cli(&["install", "claude"]);
    world.cli(&["install", "claude", "--only", "Charts"]);
    let servers = read_json(&world, ".claude.json")["mcpServers"].take();
    assert_eq!(servers.as_object().unwrap().keys().collect::<Vec<_>>(), ["backchannel-charts"]);
    assert_eq!(prompt_through(&world, ".claude/settings.json"), "");
    assert!(!world.home.join(".claude/skills/self-expression").exists());
    assert!(world.cli_error(&["install", "claude", "--only", "chart"]).contains("ledger, charts"));
}

#[test]
fn a_projects_hook_gives_way_to_the_users() {
    let world = World::new();
    world.cli(&["install", "claude", "--project"]);
    assert!(world.project.join(".mcp.json").exists() && !world.home.join(".claude").exists());
    assert_ne!(prompt_through(&world, "app/.claude/settings.json"), "");
    world.cli(&["install", "claude"]);
    assert_eq!(prompt_through(&world, "app/.claude/settings.json"), "");
}

#[test]
fn a_new_list_has_a_line_for_each_item() {
    let world = World::new();
    world.cli(&["install", "claude"]);
    assert!(read(&world, ".claude/settings.json").contains("\n      \"mcp__backchannel-ledger__express\",\n"));
}
