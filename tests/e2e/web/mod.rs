mod chat;
mod files;
mod guards;
mod pages;
mod starting;

use backchannel_testkit::World;
use backchannel_testkit::console::Console;

use crate::brane::client as agent;

/// A console, and the id of a narrative in the world's project whose agent has gone.
fn with_narrative(world: &World) -> (Console, String) {
    let (_, nid) = agent(world);
    (Console::start(world), nid)
}
