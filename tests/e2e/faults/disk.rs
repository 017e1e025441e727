//! A disk that is full, a directory that can't be written, and a home path that is awkward.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use backchannel_testkit::{Host, Mcp, SERVERS, World, binary, files_under, run};
use serde_json::json;

use super::{EVERYWHERE, Receipts, Writer, all_on, let_through, write_everywhere};

const INSIDE: &str = "BACKCHANNEL_TEST_INSIDE";

/// Whether this is the run under `wrapper`. If it is not, that run of the calling test has been made, and has passed.
fn is_under(wrapper: &[&str]) -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let mut again = Command::new(wrapper[0]);
    again.args(&wrapper[1..]).arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
    let output = run(again.args(["--exact", std::thread::current().name().unwrap()]), b"");
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("1 passed"), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    false
}

/// Writes until a refusal comes, which must say where the trouble is and what it is.
#[track_caller]
fn assert_runs_into(writer: &mut Writer, receipts: &Receipts, world: &World, cause: &str) {
    let refusal = (0..2000).map(|_| writer.write(receipts)).find(|reply| reply.is_error).expect(writer.name).text;
    let names_file = refusal.contains(world.home.to_str().unwrap()) || refusal.contains(".agent-mind");
    assert!(names_file && refusal.to_lowercase().contains(cause), "{}: {refusal}", writer.name);
}

#[test]
fn a_full_disk_refuses_writes_by_name_and_the_same_servers_go_on_when_there_is_room() {
    let namespace = ["unshare", "--map-root-user", "--mount"];
    if !Command::new("unshare").args(&namespace[1..]).arg("true").status().is_ok_and(|status| status.success()) {
        return eprintln!("no mount namespace is allowed here; the test of a file size limit stands in");
    }
    if !is_under(&namespace) {
        return;
    }
    let disk = tempfile::tempdir().unwrap();
    assert!(
        Command::new("mount").args(["-t", "tmpfs", "-o", "size=8m", "x"]).arg(disk.path()).status().unwrap().success()
    );
    let (world, receipts) = (all_on(World::within(tempfile::tempdir_in(&disk).unwrap())), Receipts::default());
    write_everywhere(&world, &receipts);
    world.cli(&["install", "claude"]);
    let settings = fs::read(world.home.join(".claude/settings.json")).unwrap();
    let mut writers = Writer::each(&world);
    writers.iter_mut().for_each(|writer| drop(writer.write(&receipts).ok()));

    let mut ballast = File::create(disk.path().join("ballast")).unwrap();
    let mut fill = || io::copy(&mut io::repeat(0), &mut ballast).unwrap_err();
    for writer in &mut writers {
        fill();
        assert_runs_into(writer, &receipts, &world, "space");
    }
    fill();
    let_through(&world, "unkept");
    assert!(SERVERS[..7].iter().all(|name| world.server(name).greeting.is_object()));
    assert!(world.cli(&["log"]).contains("mark"), "what is there can still be read");
    assert!(world.cli_error(&["uninstall", "claude"]).contains("space"));
    assert_eq!(fs::read(world.home.join(".claude/settings.json")).unwrap(), settings);

    ballast.set_len(0).unwrap();
    writers.iter_mut().for_each(|writer| drop(writer.write(&receipts).ok()));
    write_everywhere(&world, &receipts);
    assert!(receipts.assert_honoured(&world) >= 2 * (EVERYWHERE + writers.len()));
    drop((writers, ballast, world));
    Command::new("umount").arg("--lazy").arg(disk.path()).status().unwrap();
}

#[test]
fn a_file_that_may_not_grow_refuses_writes_and_keeps_the_earlier_ones() {
    let (world, receipts) = (all_on(World::new()), Receipts::default());
    write_everywhere(&world, &receipts);
    for name in ["ledger", "messages", "brane"] {
        let mut shell = world.program("/bin/sh");
        // 100 kB, in blocks of 512 bytes.
        shell.args(["-c", "trap '' XFSZ; ulimit -f 200; exec \"$0\""]).arg(binary(name));
        let mut writer = Writer { name, server: Mcp::spawn(shell).initialized("test-client"), task: None };
        assert_runs_into(&mut writer, &receipts, &world, "space");
    }
    write_everywhere(&world, &receipts);
    assert!(receipts.assert_honoured(&world) >= 2 * EVERYWHERE);
}

#[test]
fn a_read_only_home_refuses_writes_by_name_and_can_still_be_read() {
    let is_root = fs::metadata("/proc/self").unwrap().uid() == 0;
    if is_root && !is_under(&["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]) {
        return;
    }
    let (world, receipts) = (all_on(World::new()), Receipts::default());
    let chmod = |mode| assert!(Command::new("chmod").args(["-R", mode]).arg(&world.home).status().unwrap().success());
    write_everywhere(&world, &receipts);

    chmod("a-w");
    let before = files_under(&world.home).len();
    for mut writer in Writer::each(&world) {
        assert_runs_into(&mut writer, &receipts, &world, "permission");
    }
    let_through(&world, "unkept");
    assert!(world.cli(&["log"]).contains("mark") && world.cli(&["log", "mark0x"]).contains("mark0x"));
    assert!(world.cli_error(&["config", "set", "time.hook", "false"]).contains("backchannel.sqlite3"));
    world.server("charts").call("render_glyph", json!({ "form": "stars", "score": 3 })).ok();
    let mut early = Writer::each(&world);
    early.iter_mut().for_each(|writer| drop(writer.write(&receipts).refusal()));
    assert_eq!(files_under(&world.home).len(), before);

    chmod("u+w");
    early.iter_mut().for_each(|writer| drop(writer.write(&receipts).ok()));
    write_everywhere(&world, &receipts);
    assert_eq!(receipts.assert_honoured(&world), 2 * EVERYWHERE + early.len());
}

#[test]
fn a_home_with_spaces_quotes_and_other_alphabets_works_throughout() {
    let folder = tempfile::Builder::new().prefix("Zoë's 家 \"a\" $HOME 100% #?").tempdir().unwrap();
    let (mut world, receipts) = (World::within(folder), Receipts::default());
    world.set_env("BACKCHANNEL_HOME", world.data.path().to_owned());
    world.switch_all_on();
    write_everywhere(&world, &receipts);
    assert!(world.cli(&["memory", "search", "mark2x"]).contains("mark2x"));
    world.cli(&["render"]);

    for (host, file) in Host::ALL.iter().zip([".claude/settings.json", ".gemini/settings.json", ".codex/hooks.json"]) {
        world.cli(&["install", host.as_str()]);
        let settings: serde_json::Value = serde_json::from_slice(&fs::read(world.home.join(file)).unwrap()).unwrap();
        let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
        let payload = json!({ "hook_event_name": "SessionStart", "session_id": host.as_str(), "cwd": world.project });
        let mut shell = world.program("/bin/sh");
        shell.env_remove("BACKCHANNEL_HOME").env("HOME", &world.temp).args(["-c", command]);
        run(&mut shell, payload.to_string().as_bytes());
        let started = format!("sessions WHERE session = '{host}'");
        assert_eq!(super::count(&world, "backchannel.sqlite3", &started), 1, "{command}");
    }
    world.cli(&["doctor"]);
    assert_eq!(receipts.assert_honoured(&world), EVERYWHERE);
}
