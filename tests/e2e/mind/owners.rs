use backchannel_testkit::{Agent, Host};

use super::*;

fn working(world: &World, host: Host, session: &str) -> Agent {
    let mut agent = world.agent(host, session);
    agent.start("startup");
    agent.prompt("go");
    agent.call("mind", "start_task", json!({ "task": format!("task-{session}"), "goal": "Some work" })).ok();
    agent
}

/// Our part of what a hook told the model.
fn told(context: String) -> String {
    context.find("This project keeps its memory").map(|at| context[at..].into()).unwrap_or_default()
}

#[test]
fn a_task_is_offered_to_its_owner_and_to_others_only_once_the_owner_has_gone() {
    for &host in Host::ALL {
        let world = project();
        let (mut first, mut second) = (working(&world, host, "one"), working(&world, host, "two"));
        first.call("mind", "note_task", json!({ "kind": "question", "text": "Which port?" })).ok();
        let own = first.start("resume").context;
        assert!(own.contains("task-one") && own.contains("Which port?") && !own.contains("task-two"), "{own}");
        has(second.call("mind", "start_task", json!({ "task": "task-one" })).refusal(), "still working");
        complete(second.server("mind"));
        has(read(&world, "workspace/task-one/questions.md"), "Which port?");

        first.hook("SessionEnd", json!({}));
        has(
            told(second.start("resume").context),
            "Left open by an agent that has gone (start_task resumes it): task-one",
        );
        has(second.call("mind", "start_task", json!({ "task": "task-one" })).ok(), "Which port?");
        has(first.call("mind", "start_task", json!({ "task": "task-one" })).refusal(), "still working");
        assert_eq!(world.hook_failures(), "");
    }
}

#[test]
fn a_dead_host_frees_its_task_and_resuming_the_session_takes_it_back() {
    let world = project();
    drop(working(&world, Host::Claude, "one"));
    has(told(world.agent(Host::Gemini, "two").start("startup").context), "task-one");
    let mut resumed = world.agent(Host::Claude, "one");
    has(resumed.start("resume").context, "Your open task");
    lacks(told(world.agent(Host::Gemini, "two").start("startup").context), "task-one");
    resumed.session = "cleared".into();
    has(told(resumed.start("clear").context), "task-one");
}

#[test]
fn subagents_and_clients_without_hooks_each_have_their_own_task() {
    let world = project();
    let mut agent = working(&world, Host::Claude, "main");
    agent.subagent = Some("sub".into());
    start(agent.server("mind"), "part", "A part");
    has(complete(agent.server("mind")), "Finished part");

    let (mut first, mut second) = (world.server("mind"), world.server("mind"));
    start(&mut first, "a", "One");
    lacks(start(&mut second, "b", "Two"), "One");
    start(&mut first, "c", "Three");
    has(first.call("note_task", json!({ "kind": "progress", "text": "x" })).refusal(), "name one of a, c");
    drop(first);
    has(second.call("start_task", json!({ "task": "a" })).ok(), "Resumed task a");

    put(&world, "workspace/by-hand/task.md", "**Goal:** Without tools\n**Owner:** an editor's agent\n");
    has(second.call("start_task", json!({ "task": "by-hand" })).refusal(), "still working");
}

#[test]
fn a_headless_turn_gets_the_facts_and_no_task_to_resume() {
    let world = project();
    drop(working(&world, Host::Claude, "one"));
    let mut script = world.agent(Host::Claude, "script").headless();
    let context = told(script.start("startup").context);
    assert!(context.contains("A shop") && !context.contains("task"), "{context}");
    script.prompt("run");
    lacks(script.call("mind", "start_task", json!({ "goal": "Lint" })).ok(), "task-one");
}

#[test]
fn a_session_starts_with_at_most_1500_characters_and_with_none_where_there_is_no_folder() {
    assert_eq!(told(World::new().agent(Host::Claude, "s").start("startup").context), "");
    let world = project();
    lacks(told(world.agent(Host::Claude, "s").start("startup").context), "maintenance");
    put(&world, "config.md", read(&world, "config.md") + &"A long fact 🦀 about it.\n".repeat(500));
    put(&world, EPISODES, "2026-01-01 | a | completed | t | s\n".repeat(5));
    for number in 0..20 {
        put(&world, &format!("workspace/left-{number}/task.md"), "word ".repeat(500));
    }
    let context = told(world.agent(Host::Claude, "s").start("startup").context);
    assert!(context.encode_utf16().count() <= 1500, "{context}");
    for part in
        ["app: A shop", "Domains: auth, billing", "A long fact", "left-0", "more in workspace/", "maintenance is due"]
    {
        has(&context, part);
    }
    put(&world, "history/maintenance-log.md", format!("{} | Actions: none | Triggered by: me\n", days_ago(14)));
    lacks(told(world.agent(Host::Claude, "s").start("startup").context), "maintenance");
}

#[test]
fn a_server_started_elsewhere_works_in_its_callers_project() {
    let world = project();
    world.agent(Host::Codex, "s").start("startup");
    let mut command = world.command("mind");
    command.current_dir("/");
    let mut mind = Mcp::spawn(command).initialized("codex-mcp-client");
    mind.meta = json!({ "sessionId": "s" });
    assert_eq!(mind.tools().len(), 6);
    start(&mut mind, "here", "Work");
    has(read(&world, "workspace/here/task.md"), "Work");
}

#[test]
fn a_recap_can_have_a_sessions_task_in_two_lines() {
    let world = project();
    let mut agent = working(&world, Host::Codex, "one");
    for (kind, text) in [("progress", "Read it"), ("progress", "Wrote it"), ("question", "Ship it?")] {
        agent.call("mind", "note_task", json!({ "kind": kind, "text": text })).ok();
    }
    let mind = backchannel_mind_server::Mind::find(&backchannel_hosts::Project::containing(&world.project), None);
    let current = |session| {
        backchannel_mind_server::briefing::current_task(mind.as_ref().unwrap().as_ref().unwrap(), session).unwrap()
    };
    let expected = "task-one: \"Some work\"; latest: \"Wrote it\"\n  Blocked on the question \"Ship it?\"";
    assert_eq!((current("one").as_deref(), current("two")), (Some(expected), None));
}
