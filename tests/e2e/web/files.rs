use std::os::unix::fs::symlink;

use backchannel_testkit::console::{Console, attributes};
use backchannel_testkit::{Mcp, World, write};
use serde_json::json;

use super::with_narrative;

fn pass_in(page: &str) -> String {
    attributes(page, "href").into_iter().find(|href| href.starts_with("/open/")).unwrap()
}

#[test]
fn nothing_outside_the_fold_is_served_or_listed() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    let outside = world.home.join("app-private/key.txt");
    write(&outside, "hidden words");
    symlink(&outside, world.project.join("out.txt")).unwrap();
    symlink(outside.parent().unwrap(), world.project.join("door")).unwrap();
    symlink(world.write("src/real.txt", "plain words"), world.project.join("in.txt")).unwrap();
    assert!(world.program("mkfifo").arg("pipe").status().unwrap().success());

    let absolute = outside.to_str().unwrap();
    for path in [
        "out.txt",
        "door",
        "door/key.txt",
        "../app-private/key.txt",
        "..%2Fapp-private%2Fkey.txt",
        absolute,
        "pipe",
        "a%00b",
    ] {
        let refusal = console.get(&format!("/n/{nid}/files/{path}")).refusal();
        assert!(refusal.contains("There is no file") && !refusal.contains("hidden words"), "{path}");
    }
    let listed = attributes(&console.get(&format!("/n/{nid}/files")).ok(), "href");
    let listed: Vec<_> = listed.iter().filter_map(|href| href.strip_prefix(&format!("/n/{nid}/files/"))).collect();
    assert_eq!(listed, ["src", "in.txt"]);

    let pass = pass_in(&console.get(&format!("/n/{nid}/files/in.txt")).ok());
    assert_eq!(console.get(&pass).ok(), "plain words");
    std::fs::remove_file(world.project.join("in.txt")).unwrap();
    symlink(&outside, world.project.join("in.txt")).unwrap();
    console.get(&pass).refusal();
}

#[test]
fn a_payload_that_was_replaced_by_a_link_is_not_served() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    console.say(&nid, "", &[("notes.txt", b"mine")]).ok();
    let pass = pass_in(&console.get(&format!("/n/{nid}")).ok());
    assert_eq!(console.get(&pass).ok(), "mine");
    let stored = backchannel_testkit::files_under(&world.data.join("payloads")).remove(0);
    std::fs::remove_file(&stored).unwrap();
    symlink(world.write("other.txt", "not a payload"), stored).unwrap();
    console.get(&pass).refusal();
}

#[test]
fn text_is_shown_up_to_2_mb_and_downloaded_beyond() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    let at_limit = format!("{}\n", "x".repeat(63)).repeat(32_768);
    world.write("fits.log", &at_limit);
    world.write("over.log", format!("{at_limit}y"));
    let end = console.get(&format!("/n/{nid}/files/fits.log?line=32768")).ok();
    assert!(end.contains(r#"class="marked" id="L32768""#) && end.contains("Earlier lines"));
    let over = console.get(&format!("/n/{nid}/files/over.log")).ok();
    assert!(over.contains("Too large to show") && !over.contains("xxx"));
    assert_eq!(console.get(&pass_in(&over)).ok().len(), (2 << 20) + 1);
}

#[test]
fn a_range_marks_its_lines_however_the_file_was_saved() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    let shown = |bytes: &[u8], range: &str| {
        world.write("a b#.txt", bytes);
        let page = console.get(&format!("/n/{nid}/files/a%20b%23.txt?line={range}")).ok();
        page.split_once("panel code").unwrap().1.to_owned()
    };
    let clean = shown(b"one\n<two>\nthree\nfour\n", "2-3");
    assert_eq!(attributes(&clean.replace(r#"class="marked" id"#, "marked"), "marked"), ["L2", "L3"]);
    assert!(clean.contains("&lt;two&gt;"));
    assert_eq!(shown(b"\xef\xbb\xbfone\r\n<two>\r\nthree\r\nfour", "L3-L2"), clean);
    let wide: Vec<_> = "\u{feff}one\n<two>\nthree\nfour\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(shown(&wide, "2-3"), clean);
    assert!(!shown(b"one", "0-99999999999999999999999").contains("marked"));
}

#[test]
fn an_agent_in_a_worktree_shows_that_worktree() {
    let world = World::new();
    let tree = world.home.join("fix");
    world.write(".git/worktrees/fix/commondir", "../..\n");
    write(&tree.join(".git"), "gitdir: ../app/.git/worktrees/fix\n");
    world.write("state.txt", "on main");
    write(&tree.join("state.txt"), "on the branch");
    let mut command = world.command("brane");
    command.current_dir(&tree);
    let me = Mcp::spawn(command).initialized("test-client").call("whoami", json!({})).json();
    let page = Console::start(&world).get(&format!("/n/{}/files/state.txt", me["narrative_id"].as_str().unwrap()));
    assert!(page.ok().contains("on the branch"));
}

#[test]
fn with_directories_unrecorded_there_are_no_files() {
    let world = World::new();
    world.configure("privacy.store_cwd", "false");
    let (console, nid) = with_narrative(&world);
    assert!(console.get(&format!("/n/{nid}/files")).refusal().contains("No directory was recorded"));
}
