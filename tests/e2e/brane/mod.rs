mod command_line;
mod crowd;
mod hooks;
mod mentions;
mod narratives;
mod protocols;
mod reading;
mod reservations;
mod spawning;
mod waiting;
mod writing;

use backchannel_brane_server::Nid;
use backchannel_brane_server::bells::Bells;
use backchannel_testkit::{Agent, Host, Mcp, World, binary, eventually, run};
use serde_json::{Value, json};

/// A client with no hooks, and its narrative's id. Its `started` event has been read.
pub fn client(world: &World) -> (Mcp, String) {
    let mut server = world.server("brane");
    let nid = text(&server.call("whoami", json!({})).json()["narrative_id"]);
    server.call("listen", json!({ "wait": false })).ok();
    (server, nid)
}

/// A host's session in the middle of a turn, and its narrative's id.
fn seated(mut agent: Agent) -> (Agent, String) {
    agent.start("startup");
    agent.prompt("go");
    let nid = whoami(&mut agent);
    (agent, nid)
}

fn claude(world: &World, session: &str) -> (Agent, String) {
    seated(world.agent(Host::Claude, session))
}

fn whoami(agent: &mut Agent) -> String {
    text(&agent.call("brane", "whoami", json!({})).json()["narrative_id"])
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// One field of each item, joined with spaces. Items without it are left out.
#[track_caller]
fn each(items: &Value, field: &str) -> String {
    let values = items.as_array().unwrap().iter().filter_map(|item| item.get(field));
    values.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into)).collect::<Vec<_>>().join(" ")
}

/// A `listen` that does not wait.
#[track_caller]
fn read(server: &mut Mcp, mut arguments: Value) -> Value {
    arguments["wait"] = json!(false);
    server.call("listen", arguments).json()
}

#[track_caller]
fn say(server: &mut Mcp, text: &str) -> Value {
    server.call("narrate", json!({ "say": text })).json()
}

#[track_caller]
fn signal(server: &mut Mcp, nid: &str, text: &str) -> Value {
    server.call("narrate", json!({ "say": text, "nid": nid })).json()
}

fn is_watched(world: &World, nid: &str) -> bool {
    Bells::new(&world.data).is_watched(&Nid::parse(nid).unwrap())
}

/// Begins a call, and returns its id once it is waiting on `nid`.
#[track_caller]
pub fn begin_waiting(world: &World, server: &mut Mcp, nid: &str, tool: &str, arguments: Value) -> i64 {
    let id = server.begin(tool, arguments);
    eventually("the call waits", || is_watched(world, nid));
    id
}

/// Runs the command line on a terminal, as the person would, and returns what it printed.
pub fn at_terminal(world: &World, arguments: &str) -> String {
    let line = format!("'{}' {arguments}", binary("backchannel").display());
    let mut script = world.program("script");
    match cfg!(target_os = "linux") {
        true => script.args(["-qec", &line, "/dev/null"]),
        false => script.args(["-q", "/dev/null", "sh", "-c", &line]),
    };
    let output = run(script.env("NO_COLOR", "1"), b"");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}
