//! `gate.checklist`, on each host.

use backchannel_testkit::{Host, World};

use super::{RIGHT, in_a_turn};
use crate::ledger::signature;

const CORRECTED: &str = "1/1/0 items (50%) █████░░░░░  ✅ 1  ⏳ 1";

fn wrong() -> String {
    RIGHT.replace("1/1/0", "2/0/0")
}

fn signed(reply: &str) -> String {
    format!("{reply}\n\n{}", signature("flow; done"))
}

#[test]
fn a_wrong_summary_is_blocked_once_a_turn_with_the_right_line() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = in_a_turn(world.agent(*host, "s"));
        let blocked = agent.stop(&signed(&wrong()));
        assert!(blocked.block.contains("the success count is 2, but the items give 1"), "{host}: {blocked:?}");
        assert!(blocked.block.ends_with(CORRECTED), "{host}: {blocked:?}");
        assert_eq!(agent.retry(&blocked, &signed(&wrong())).block, "", "{host}");

        agent.prompt("again");
        assert_eq!(agent.stop(&signed("No list this time.")).block, "", "{host}");
        agent.prompt("and again");
        assert_ne!(agent.stop(&signed(&wrong())).block, "", "{host}");
        assert_eq!(world.hook_failures(), "");
    }
}

#[test]
fn a_missing_signature_and_a_wrong_summary_share_the_one_block() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = in_a_turn(world.agent(*host, "s"));
        let blocked = agent.stop(&wrong());
        assert!(blocked.block.contains("signature") && blocked.block.contains(CORRECTED), "{host}: {blocked:?}");
        assert_eq!(agent.retry(&blocked, &wrong()).block, "", "{host}");
    }
}

#[test]
fn the_last_showing_of_a_turn_is_the_one_that_counts() {
    for host in Host::ALL {
        let world = World::new();
        let mut agent = in_a_turn(world.agent(*host, "s"));
        agent.say(&wrong());
        assert_eq!(agent.stop(&signed(RIGHT)).block, "", "{host}");

        agent.prompt("again");
        agent.say(&wrong());
        assert!(agent.stop(&signed("That is all.")).block.ends_with(CORRECTED), "{host}");
    }
}

#[test]
fn the_two_gates_are_switched_apart() {
    for host in Host::ALL {
        let world = World::new();
        world.configure("gate.signature", "false");
        let mut agent = in_a_turn(world.agent(*host, "s"));
        assert!(agent.stop(&wrong()).block.ends_with(CORRECTED), "{host}");
        world.configure("gate.checklist", "false");
        agent.prompt("again");
        assert_eq!(agent.stop(&wrong()).block, "", "{host}");
    }
}

#[test]
fn a_headless_turn_is_not_blocked() {
    for host in [Host::Claude, Host::Codex] {
        let world = World::new();
        assert_eq!(in_a_turn(world.agent(host, "s").headless()).stop(&wrong()).block, "", "{host}");
    }
}
