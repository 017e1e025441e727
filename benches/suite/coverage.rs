//! Holds the benchmark to the programs' own lists of tools, commands, hook events and pages.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Mutex;

use backchannel_testkit::{Host, SERVERS, World, files_under, repository, usage};

/// `web` and `attach` run until they are stopped, `spawn` and `revive` take as long as the host that they start, and
/// `mind maintain` waits for the person.
const EXEMPT: [&str; 5] = ["web", "attach", "spawn", "revive", "mind maintain"];

static TIMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn count_as_timed<T>(work: impl FnOnce() -> T) -> T {
    let (value, used) = usage::during(work);
    TIMED.lock().unwrap().extend(used);
    value
}

/// All that was never called while a clock ran.
pub fn untimed() -> Vec<String> {
    let world = World::new();
    world.switch_all_on();
    world.configure("audio.enabled", "true");
    world.configure("audio.tts_local", "true");
    let tools = SERVERS.iter().flat_map(|name| world.server(name).tool_names()).map(|tool| format!("tool {tool}"));
    let commands = commands(&world, &[]).into_iter().filter(|name| !EXEMPT.contains(&name.as_str()));
    let mut wanted: Vec<_> = tools.chain(commands.map(|name| format!("command {name}"))).collect();
    wanted.extend(hook_events(&world));

    let timed = TIMED.lock().unwrap();
    wanted.retain(|name| !timed.contains(name));
    let visited = Vec::from_iter(timed.iter().filter_map(|name| name.strip_prefix("page ")?.split('?').next()));
    let unvisited = pages().into_iter().filter(|route| !visited.iter().any(|path| leads_to(path, route)));
    wanted.into_iter().chain(unvisited.map(|route| format!("page {route}"))).collect()
}

/// The commands that `--help` lists under `parent`, and those under them.
fn commands(world: &World, parent: &[&str]) -> Vec<String> {
    let help = world.cli(&[parent, &["--help"]].concat());
    let listed =
        help.split_once("Commands:\n").map_or("", |(_, rest)| rest).lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let paths = names.filter(|name| !["", "help"].contains(name)).map(|name| [parent, &[name]].concat());
    paths.flat_map(|path| [vec![path.join(" ")], commands(world, &path)].concat()).collect()
}

/// What the installer registers.
fn hook_events(world: &World) -> Vec<String> {
    let mut events = Vec::new();
    for (host, file) in Host::ALL.iter().zip([".claude/settings.json", ".gemini/settings.json", ".codex/hooks.json"]) {
        world.cli(&["install", host.as_str()]);
        let settings: serde_json::Value = serde_json::from_slice(&fs::read(world.home.join(file)).unwrap()).unwrap();
        events.extend(settings["hooks"].as_object().unwrap().keys().map(|name| format!("hook event {name} of {host}")));
    }
    events
}

/// The console's routes that read. A router can't be asked for them, so they come from its source.
fn pages() -> Vec<String> {
    let sources = files_under(&repository().join("apps/web/src"));
    let source: String = sources.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let route = |after: &str| {
        let (path, handler) = after.trim_start().strip_prefix('"')?.split_once("\",")?;
        handler.split('(').next()?.ends_with("get").then(|| path.to_owned())
    };
    let routes: Vec<_> = source.split(".route(").skip(1).filter_map(route).collect();
    assert!(routes.iter().any(|route| route == "/"), "the routes are no longer written as this expects");
    routes
}

/// `{name}` stands for one segment of a path, and `{*name}` for all the rest.
fn leads_to(path: &str, route: &str) -> bool {
    let mut segments = path.split('/');
    let fits = |part: &str| segments.next().is_some_and(|segment| segment == part || part.starts_with('{'));
    route.split('/').all(fits) && (route.contains("{*") || segments.next().is_none())
}
