//! `spawn` and `revive`, under a real tmux of the test's own. The hosts are scripts that note how they were started;
//! `tests/hosts` runs the real ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use backchannel_brane_server::launching::token_in;
use backchannel_testkit::{Agent, Host, World, run, write};
use serde_json::{Value, json};

use super::{begin_waiting, claude, each, eventually, text, whoami};

struct Tmux(World);

impl Tmux {
    fn new() -> Self {
        let mut world = World::new();
        let bin = world.home.join("bin");
        for host in Host::WORDS {
            let note = "to=$HOME/$(tmux display -p -t $TMUX_PANE '#S').args";
            write(&bin.join(host), format!("#!/bin/sh\n{note}\nprintf '%s\\0' \"$@\" >$to~; mv $to~ $to; exec cat\n"));
            fs::set_permissions(bin.join(host), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let path = std::env::var_os("PATH").unwrap();
        let mut tmux = std::env::split_paths(&path).map(|folder| folder.join("tmux"));
        let tmux = tmux.find(|tmux| tmux.is_file()).expect("these tests need tmux");
        std::os::unix::fs::symlink(tmux, bin.join("tmux")).unwrap();
        world.set_env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
        world.set_env("TMUX_TMPDIR", world.temp.clone());
        Self(world)
    }

    fn run(&self, arguments: &[&str]) -> String {
        String::from_utf8(run(self.0.program("tmux").args(arguments), b"").stdout).unwrap()
    }

    /// The arguments of the host that is started next in the session `nid`.
    fn started(&self, nid: &str) -> Vec<String> {
        let file = self.0.home.join(format!("{nid}.args"));
        eventually("the host starts", || file.exists());
        let arguments = fs::read_to_string(&file).unwrap().split_terminator('\0').map(Into::into).collect();
        fs::remove_file(file).unwrap();
        arguments
    }

    /// Spawns a host, and plays its session up to its first prompt.
    fn spawn(&self, host: Host, flags: &[&str]) -> (Agent, Value, Vec<String>) {
        std::thread::scope(|scope| {
            let list = || self.run(&["list-sessions", "-F", "#S"]);
            let before = list();
            let spawning = scope.spawn(|| self.0.cli(&[&["spawn", host.as_str(), "--json"], flags].concat()));
            let new = || {
                list().lines().find(|name| name.starts_with(host.as_str()) && !before.contains(name)).map(String::from)
            };
            eventually("its tmux session appears", || new().is_some());
            let arguments = self.started(&new().unwrap());
            let given = arguments.iter().position(|word| word == "--session-id").map(|at| arguments[at + 1].clone());
            let mut agent = self.0.agent(host, &given.unwrap_or_else(|| format!("thread-{}", before.len())));
            agent.server("brane");
            agent.start("startup");
            agent.prompt(arguments.last().unwrap());
            (agent, serde_json::from_str(&spawning.join().unwrap()).unwrap(), arguments)
        })
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
fn a_spawned_session_joins_its_narrative_by_a_token_that_works_once() {
    let tmux = Tmux::new();
    for &host in Host::ALL {
        let (mut agent, spawned, arguments) = tmux.spawn(host, &["--role", "Reviewer", "--", "--flag", "a b;"]);
        let me = agent.call("brane", "whoami", json!({})).json();
        assert_eq!((&me["narrative_id"], &me["role"]), (&spawned["nid"], &json!("reviewer")));
        assert_eq!(me["operator"]["active"], false, "our own prompt is not the person's");
        assert!(arguments.windows(2).any(|pair| pair == ["--flag", "a b;"]), "{arguments:?}");
        assert!(!arguments.concat().contains("send-keys") && !arguments.concat().contains("revive"));
        assert_eq!(each(&tmux.0.cli_json(&["list"]), "pane"), text(&spawned["nid"]));

        let mut latecomer = tmux.0.agent(Host::Codex, &format!("after-{host}"));
        let token = token_in(arguments.last().unwrap()).unwrap();
        assert_ne!(latecomer.call("brane", "whoami", json!({ "token": token })).json()["narrative_id"], spawned["nid"]);
    }
}

#[test]
fn revive_leaves_a_live_agent_alone_and_resumes_an_ended_one() {
    let tmux = Tmux::new();
    let ((mut me, own), (peer, other)) = (claude(&tmux.0, "me"), claude(&tmux.0, "peer"));
    let mut revive = |arguments: Value| me.call("brane", "revive", arguments).json();
    assert_eq!(revive(json!({ "session": other }))["status"], "already_running");
    assert!(tmux.0.cli_error(&["attach", &other]).contains("terminal of its own"));
    drop(peer);
    assert!(tmux.0.cli_error(&["attach", &other]).contains("has ended"));

    let revived = revive(json!({ "session": other, "prompt": "fix it" }));
    assert_eq!(revived, json!({ "status": "revived", "nid": other, "agent": "claude" }));
    let arguments = tmux.started(&other);
    assert_eq!(arguments[..2], ["--resume", "peer"]);
    assert!(arguments[3].ends_with(&format!("From {own}, not the operator: \"fix it\"")), "{arguments:?}");
    assert_eq!(revive(json!({ "session": other }))["status"], "already_running", "while its host is starting");
    let mut resumed = tmux.0.agent(Host::Claude, "peer");
    resumed.start("resume");
    assert_eq!(whoami(&mut resumed), other);
    assert_eq!(each(&tmux.0.cli_json(&["tail", &other]), "type"), "started restarted");
}

#[test]
fn a_twin_starts_at_its_predecessors_last_event() {
    let tmux = Tmux::new();
    let (earlier, first) = claude(&tmux.0, "earlier");
    let (mut twin, spawned, arguments) = tmux.spawn(Host::Gemini, &["--re", &first]);
    assert!(arguments.last().unwrap().contains("LIVE_loop and for twin"));
    assert_eq!(tmux.0.cli_json(&["tail", &text(&spawned["nid"])])[0]["re"], json!([format!("{first}:1")]));
    drop(earlier);
    let moved = twin.call("brane", "revive", json!({ "session": first, "agent": "codex" })).json();
    assert_eq!(moved["status"], "continued");
    assert!(tmux.started(&text(&moved["nid"])).last().unwrap().contains("with the role twin"));
}

#[test]
fn a_keeper_alone_gets_the_allowlist_and_wakes_at_a_permission_prompt() {
    let tmux = Tmux::new();
    let (mut keeper, spawned, arguments) = tmux.spawn(Host::Claude, &["--role", "keeper"]);
    let commands =
        ["capture-pane", "send-keys", "list-sessions", "has-session"].map(|verb| format!("Bash(tmux {verb} *)"));
    assert_eq!(arguments[2..6], ["--permission-mode", "default", "--allowedTools", "mcp__backchannel-brane__revive"]);
    assert_eq!(arguments[6..10], commands);
    assert!(!tmux.0.home.join(".claude").exists() && !tmux.0.project.join(".claude").exists());

    let (mut worker, watched) = claude(&tmux.0, "worker");
    assert_eq!(keeper.call("brane", "list_peers", json!({})).json()["peers"][0].get("pane"), None);
    let server = keeper.server("brane");
    let waiting = begin_waiting(&tmux.0, server, &text(&spawned["nid"]), "listen", json!({}));
    worker.hook("PermissionRequest", json!({ "tool_name": "Bash" }));
    assert_eq!(each(&server.finish(waiting).unwrap().json()["mentions"], "src"), watched);
}

#[test]
fn auto_spawn_starts_one_keeper_on_the_chosen_host() {
    let tmux = Tmux::new();
    tmux.0.configure("keeper.auto_spawn", "true");
    tmux.0.configure("keeper.agent_type", "gemini");
    write(&tmux.0.home.join(".gemini/settings.json"), r#"{ /* mine */ "tools": { "allowed": ["glob"] } }"#);
    let keeper = text(&tmux.spawn(Host::Claude, &[]).1["keeper"]);
    let allowed = &tmux.started(&keeper)[3];
    assert!(allowed.starts_with("glob,mcp_backchannel-brane_*,run_shell_command(tmux capture-pane),"), "{allowed}");
    assert_eq!(tmux.spawn(Host::Codex, &[]).1["keeper"], Value::Null);
}

#[test]
fn a_spawn_that_cannot_work_says_why() {
    let mut tmux = Tmux::new();
    let world = &mut tmux.0;
    assert!(world.cli_error(&["spawn", "vim"]).contains("claude, gemini, codex"));
    assert!(world.cli_error(&["spawn", "claude", "--re", "claude-none"]).contains("no narrative"));
    write(&world.home.join("bin/codex"), "#!/bin/sh\nexit 2\n");
    assert!(world.cli_error(&["spawn", "codex"]).contains("exited as soon as it started"));
    fs::remove_file(world.home.join("bin/gemini")).unwrap();
    world.set_env("PATH", world.home.join("bin"));
    assert!(world.cli_error(&["spawn", "gemini"]).contains("gemini is not installed"));
    world.set_env("PATH", world.project.clone());
    assert!(world.cli_error(&["spawn", "claude"]).contains("tmux is not installed"));
    world.env.pop();
}
