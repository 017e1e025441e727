//! What the hook says, records and survives.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use backchannel_hosts::event::sample_turn;
use backchannel_testkit::{Agent, HookOutput, Host, World, run};
use serde_json::json;

use super::{logged, signature};

#[test]
fn a_session_start_and_a_turn_stay_within_their_sizes() {
    for host in Host::ALL {
        let world = World::new();
        for key in ["revision", "gifts", "roster"] {
            world.configure(&format!("{key}.enabled"), "true");
        }
        let mut agent = world.agent(*host, "s");
        let start = agent.start("startup").context;
        assert!(start.contains("signature") && start.chars().count() <= 2500, "{}", start.chars().count());
        let turn = agent.prompt("go").context;
        assert!(turn.starts_with("Turn starting") && turn.chars().count() <= 400, "{turn}");
    }
}

#[test]
fn the_practice_comes_again_after_a_compaction() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(*host, "s");
        let practice = agent.start("startup").context;
        agent.prompt("go");
        let again = if *host == Host::Gemini {
            agent.hook("PreCompress", json!({ "trigger": "auto" }));
            assert!(!agent.prompt("on").context.contains(&practice));
            agent.hook("PreCompress", json!({ "trigger": "manual" }));
            agent.prompt("on")
        } else {
            agent.start("compact")
        };
        assert!(again.context.contains(&practice), "{host}");
    }
}

#[test]
fn the_practice_comes_once_after_a_clear_at_an_event_that_the_host_heeds() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(*host, "old");
        let practice = agent.start("startup").context;
        agent.session = "new".into();
        let told =
            [agent.start("clear"), agent.prompt("go"), agent.prompt("on")].map(|told| told.context.contains(&practice));
        assert_eq!(told, [*host != Host::Gemini, *host == Host::Gemini, false], "{host}");
    }
}

#[test]
fn both_signatures_are_recorded_from_the_replies_and_never_doubled() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(*host, "s");
        agent.prompt("one");
        agent.say(&format!("{}\nLooking.", signature("fog; a")));
        assert_eq!(agent.stop(&format!("Done.\n{}", signature("flow; b"))).block, "");
        agent.prompt("two");
        agent.call("ledger", "express", json!({ "channel": "signature", "position": "close", "text": "c" })).ok();
        assert_eq!(agent.stop(&format!("Done.\n{}", signature("still; c"))).block, "");
        assert_eq!(logged(&world, &["position", "text"]), ["open fog; a", "close flow; b", "close c"], "{host}");
    }
}

#[test]
fn an_unsigned_turn_is_blocked_once_even_if_the_host_forgets_its_flag() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = world.agent(*host, "s");
        agent.prompt("one");
        let blocked = agent.stop("unsigned");
        assert!(blocked.block.contains("closing signature"));
        assert_eq!(agent.retry(&blocked, "still unsigned").block, "");
        assert_eq!(agent.stop("and again").block, "");
        agent.prompt("two");
        let blocked = agent.stop("unsigned");
        assert_eq!(agent.retry(&blocked, &signature("late")).block, "");
        assert_eq!(logged(&world, &["position", "text"]), ["close late"], "{host}");
    }
}

#[test]
fn retractions_are_replayed_once_and_in_their_own_project() {
    let world = World::new();
    let mut first = world.agent(Host::Claude, "first");
    first.prompt("go");
    first.call("ledger", "express", json!({ "channel": "divergence", "text": "port 81", "verbatim": "port 80" })).ok();
    for host in Host::ALL {
        let mut next = world.agent(*host, host.as_str());
        for source in ["startup", "resume"] {
            let told = next.start(source).context + &next.prompt("go").context;
            assert_eq!(told.matches("⊘ \"port 80\" → port 81").count(), 1, "{host} {source}: {told}");
            assert!(!next.prompt("on").context.contains("port 80"));
        }
    }
    let mut elsewhere = Agent::new(&world, Host::Claude, "elsewhere", &world.add_project("site"));
    assert!(!(elsewhere.start("startup").context + &elsewhere.prompt("go").context).contains("port 80"));
}

#[test]
fn a_headless_run_is_recorded_and_asked_for_nothing_unless_the_person_wants_it() {
    for host in [Host::Claude, Host::Codex] {
        let world = World::new();
        let mut agent = world.agent(host, "s").headless();
        for output in [agent.start("startup"), agent.prompt("go"), agent.stop("unsigned")] {
            assert_eq!(output, HookOutput::default(), "{host}");
        }
        assert_eq!(agent.call("ledger", "recall", json!({})).json()["context"]["turn_index"], 1);
        world.configure("gate.unattended", "true");
        assert_ne!(agent.prompt("go").context, "");
        assert_ne!(agent.stop("unsigned").block, "");
    }
}

#[test]
fn switched_off_by_its_variable_it_says_and_writes_nothing() {
    let mut world = World::new();
    world.set_env("BACKCHANNEL", "off");
    let mut agent = world.agent(Host::Claude, "s");
    for output in [agent.start("startup"), agent.prompt("go"), agent.stop("unsigned")] {
        assert_eq!(output, HookOutput::default());
    }
    assert!(!world.data.path().exists());
}

#[test]
fn bad_input_exits_zero_in_silence_and_is_logged() {
    let world = World::new();
    let (huge, deep) = ("x".repeat(10 << 20), "[".repeat(100_000));
    let inputs: [&[u8]; 7] =
        [b"", b"{", b"null", b"\xff\0", b"{\"hook_event_name\":7}", huge.as_bytes(), deep.as_bytes()];
    for (arguments, input) in inputs.map(|input| (&["claude"][..], input)).into_iter().chain([(&[][..], &b"{}"[..])]) {
        let output = run(world.command("hook").args(arguments), input);
        assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(0), &b""[..], &b""[..]));
    }
    assert_eq!(world.hook_failures().lines().count(), 8);
    assert!(world.agent(Host::Claude, "s").prompt(&huge).context.starts_with("Turn starting"));
}

#[test]
fn with_an_unusable_ledger_it_exits_zero_and_never_blocks() {
    for fault in ["locked", "read-only", "damaged"] {
        let world = World::new();
        world.configure("time.hook", "true");
        let (lock, file) = (world.database("backchannel.sqlite3"), world.data.join("backchannel.sqlite3"));
        match fault {
            "locked" => lock.execute_batch("BEGIN IMMEDIATE").unwrap(),
            // Permissions do not bind root, but SQLite also honours this byte of the header.
            "read-only" => {
                lock.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
                let mut bytes = fs::read(&file).unwrap();
                bytes[18] = 3;
                fs::write(&file, bytes).unwrap();
                fs::set_permissions(&file, PermissionsExt::from_mode(0o400)).unwrap();
            }
            _ => {
                lock.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
                fs::write(&file, "rubbish ".repeat(999)).unwrap();
            }
        }
        for payload in sample_turn(Host::Claude, "s", &world.project, "unsigned") {
            let output = run(world.command("hook").arg("claude"), payload.to_string().as_bytes());
            assert!(output.status.success() && !String::from_utf8(output.stdout).unwrap().contains("\"decision\""));
        }
        assert!(world.hook_failures().contains("backchannel.sqlite3"), "{fault}: {}", world.hook_failures());
    }
}

#[test]
fn a_hook_that_is_stuck_ends_itself_and_says_so() {
    let world = World::new();
    world.data.create().unwrap();
    let mut hook = world.command("hook").arg("claude").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _never_closed = hook.stdin.take();
    assert_eq!(hook.wait().unwrap().code(), Some(0));
    assert!(world.hook_failures().ends_with(" hook: ran out of time\n"));
}

#[test]
fn a_reply_that_the_host_cut_in_the_middle_of_an_emoji_is_still_read() {
    let world = World::new();
    for payload in
        sample_turn(Host::Gemini, "s", &world.project, "Cut HALF\n\n`[3:09 pm UTC]` 🙂 🧩 - fix `»` flow; kept")
    {
        run(world.command("hook").arg("gemini"), payload.to_string().replace("HALF", "\\ud83d").as_bytes());
    }
    assert_eq!((logged(&world, &["position"]), world.hook_failures()), (vec!["close".to_owned()], String::new()));
}
