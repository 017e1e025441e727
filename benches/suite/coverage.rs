//! Holds the benchmark to the programs' own lists of tools and commands.

use std::collections::BTreeSet;
use std::sync::Mutex;

use backchannel_testkit::{SERVERS, World, usage};

/// `web` and `attach` run until they are stopped, and `spawn` and `revive` take as long as the host that they start.
const EXEMPT: [&str; 5] = ["web", "attach", "spawn", "revive", "help"];

static TIMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn count_as_timed<T>(work: impl FnOnce() -> T) -> T {
    let (value, used) = usage::during(work);
    TIMED.lock().unwrap().extend(used);
    value
}

/// Each tool and command that was never called while a clock ran.
pub fn untimed() -> Vec<String> {
    let world = World::new();
    world.switch_all_on();
    world.configure("audio.enabled", "true");
    world.configure("audio.tts_local", "true");
    let tools = SERVERS.iter().flat_map(|name| world.server(name).tool_names()).map(|tool| format!("tool {tool}"));

    let help = world.cli(&["--help"]);
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next().filter(|name| !name.is_empty()));
    let commands = names.filter(|name| !EXEMPT.contains(name)).map(|name| format!("command {name}"));
    tools.chain(commands).filter(|name| !TIMED.lock().unwrap().contains(name)).collect()
}
