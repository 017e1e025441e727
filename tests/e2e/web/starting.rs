//! Starting the console, and starting agents from it. The browser and the host are scripts that note their arguments.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use backchannel_testkit::console::Console;
use backchannel_testkit::{World, eventually, write};

/// A world where each of `programs` writes its arguments to `~/called`, and then does `rest`.
fn with_stand_ins(programs: &[&str], rest: &str) -> World {
    let mut world = World::new();
    let bin = world.home.join("bin");
    for program in programs {
        write(
            &bin.join(program),
            format!("#!/bin/sh\necho \"$@\" >$HOME/calling; mv $HOME/calling $HOME/called; {rest}\n"),
        );
        fs::set_permissions(bin.join(program), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = std::env::var("PATH").unwrap();
    world.set_env("PATH", format!("{}:{path}", bin.display()));
    world.set_env("TMUX_TMPDIR", world.temp.clone());
    world
}

fn called(world: &World) -> String {
    let file = world.home.join("called");
    eventually("it is called", || file.exists());
    let arguments = fs::read_to_string(&file).unwrap();
    fs::remove_file(file).unwrap();
    arguments
}

#[test]
#[cfg(target_os = "linux")]
fn a_browser_opens_only_when_allowed_and_with_a_link_that_works_once() {
    let world = with_stand_ins(&["xdg-open"], "");
    for posture in ["never", "ask"] {
        world.configure("window.browser", posture);
        Console::start(&world).get("/settings").ok();
    }
    assert!(!world.home.join("called").exists());
    world.configure("window.browser", "always");
    let console = Console::start(&world);
    let link = called(&world);
    let ticket = link.trim().strip_prefix(&format!("http://127.0.0.1:{}/#ticket=", console.port)).unwrap();
    assert_ne!(ticket, console.secret);
    let redeem =
        |ticket: &str| console.send("POST", "/changes", &[("Authorization", &format!("Ticket {ticket}"))], b"");
    assert_eq!(redeem("wrong").status, 401);
    assert_eq!(redeem(ticket).ok(), console.secret);
    assert_eq!(redeem(ticket).status, 401);
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_the_link_comes_first_and_works_before_the_browser_is_accepted() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let world = with_stand_ins(&["xdg-open"], "");
    let mut script = world.program("script");
    script.args(["-qec", "exec \"$PROGRAM\" web", "/dev/null"]);
    script.env("PROGRAM", backchannel_testkit::binary("backchannel"));
    let mut process = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keyboard = process.stdin.take().unwrap();
    let mut screen = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
    let link = screen.next().unwrap();
    let (port, secret) = link.strip_prefix("http://127.0.0.1:").unwrap().split_once("/#key=").unwrap();
    let console = Console { port: port.parse().unwrap(), secret: secret.into(), process };
    assert_eq!(screen.nth(1).unwrap(), "Press Enter to open it in your browser.");
    console.get("/settings").ok();
    assert!(!world.home.join("called").exists());
    writeln!(keyboard).unwrap();
    assert!(called(&world).contains("/#ticket="));
}

#[test]
fn a_port_that_is_taken_is_named() {
    let world = World::new();
    let first = Console::start(&world);
    let complaint = world.cli_error(&["web", "--port", &first.port.to_string()]);
    assert!(complaint.contains(&format!("--port: cannot listen on {}", first.port)), "{complaint}");
}

#[test]
fn an_agent_is_spawned_and_revived_under_tmux() {
    let world = with_stand_ins(&["claude"], "exec sleep 20");
    let console = Console::start(&world);
    let end_tmux = || world.program("tmux").arg("kill-server").output().unwrap();
    assert!(console.post("/spawn", "host=claude&folder=nowhere").refusal().contains("`folder`"));
    assert!(console.post("/spawn", "host=sh&folder=~/app").refusal().contains("`host`"));

    let done = console.post("/spawn", "host=claude&folder=~/app&role=reviewer&prompt=Read+the+diff").ok();
    let chat = serde_json::from_str::<serde_json::Value>(&done).unwrap()["go"].as_str().unwrap().to_owned();
    let arguments = called(&world);
    assert!(arguments.contains("with the role reviewer") && arguments.contains("Read the diff"), "{arguments}");
    assert!(console.post(&format!("{chat}/revive"), "").ok().contains("already running"));
    end_tmux();
    eventually("it is revived", || console.post(&format!("{chat}/revive"), "").body.contains("Revived"));
    assert!(called(&world).contains("--resume"));
    end_tmux();
}
