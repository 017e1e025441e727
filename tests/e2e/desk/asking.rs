use backchannel_testkit::{Agent, Host};

use super::*;

fn working(world: &World, host: Host, session: &str) -> Agent {
    let mut agent = world.agent(host, session);
    agent.start("startup");
    agent.prompt("go");
    agent
}

/// Returns the question's id.
fn ask(agent: &mut Agent, arguments: Value) -> String {
    agent.call("desk", "ask", arguments).ok().split(' ').next().unwrap().to_owned()
}

fn after_tool(agent: &mut Agent) -> String {
    let event = if agent.host == Host::Gemini { "AfterTool" } else { "PostToolUse" };
    agent.hook(event, json!({ "tool_name": "Read" })).context
}

fn edit_first(desk: &Path, field: &str, value: &str) {
    let mut file = read_json(desk.join("questions.json"));
    file["questions"][0][field] = value.into();
    write(&desk.join("questions.json"), file.to_string());
}

#[test]
fn the_hook_tells_an_answer_once_and_only_to_the_session_that_asked() {
    let (world, desk) = with_desk();
    let console = Console::start(&world);
    for (index, host) in [Host::Claude, Host::Gemini, Host::Codex].into_iter().enumerate() {
        let [mut asker, mut other] = ["a", "b"].map(|name| working(&world, host, &format!("{host}-{name}")));
        let id = ask(&mut asker, json!({ "text": "Which day?", "options": ["Monday", "Friday"] }));
        answer(&console, "text=Friday");
        assert_eq!(after_tool(&mut other), "");
        assert_eq!(
            after_tool(&mut asker),
            format!(r#"[desk] The person answered {id} ("Which day?") on the desk: "Friday""#)
        );
        assert_eq!(after_tool(&mut asker), "");
        assert!(!asker.call("brane", "listen", json!({ "wait": false })).ok().contains("Friday"));
        assert_eq!(read_json(desk.join("questions.json"))["questions"][index]["answer"], "Friday");
    }
    assert_eq!(world.hook_failures(), "");
}

#[test]
fn an_answer_wakes_listen_as_the_persons_and_the_hook_does_not_repeat_it() {
    let (world, _) = with_desk();
    let (mut agent, console) = (working(&world, Host::Claude, "s"), Console::start(&world));
    ask(&mut agent, json!({ "text": "Ship it?" }));
    let brane = agent.server("brane");
    brane.call("listen", json!({ "wait": false })).ok();
    let listening = brane.begin("listen", json!({}));
    answer(&console, "text=After+the+audit");
    let heard = brane.finish(listening).unwrap().ok();
    assert!(heard.contains("human_signal") && heard.contains("After the audit"), "{heard}");
    brane.call("whoami", json!({})).ok();
    assert!(!agent.prompt("next").context.contains("audit"));
}

#[test]
fn a_client_with_no_hooks_gets_its_answer_by_listen_or_by_id() {
    let (world, _) = with_desk();
    let (mut server, (mut brane, _), console) =
        (world.server("desk"), crate::brane::client(&world), Console::start(&world));
    let reply = server.call("ask", json!({ "text": "Ship it?" })).ok();
    let by_id = json!({ "id": reply.split(' ').next() });
    assert!(server.call("ask", by_id.clone()).ok().contains("is open"));
    answer(&console, "text=Gladly");
    assert!(brane.call("listen", json!({ "wait": false })).ok().contains("Gladly"));
    assert!(server.call("ask", by_id).ok().ends_with("\"Gladly\""));
}

#[test]
fn an_answer_holds_a_stop_or_comes_with_the_next_prompt_and_never_to_a_subagent() {
    let (world, _) = with_desk();
    let (mut agent, console) = (working(&world, Host::Claude, "s"), Console::start(&world));
    ask(&mut agent, json!({ "text": "Tidy the tests", "kind": "task" }));
    ask(&mut agent, json!({ "text": "No access", "kind": "stuck" }));
    answer(&console, "verdict=dismissed");
    agent.subagent = Some("child".into());
    assert_eq!(after_tool(&mut agent), "");
    agent.subagent = None;
    let stopped = agent.stop("done");
    assert!(stopped.block.contains(r#"("No access") on the desk, with no answer"#), "{stopped:?}");
    answer(&console, "verdict=next");
    assert_eq!(agent.retry(&stopped, "done").block, "");
    assert!(agent.prompt("hello").context.contains(r#"("Tidy the tests") on the desk: do it next."#));
}

#[test]
fn an_answer_written_into_the_file_is_nobodys() {
    let (world, desk) = with_desk();
    let (mut agent, console) = (working(&world, Host::Claude, "s"), Console::start(&world));
    let id = ask(&mut agent, json!({ "text": "Drop the table?" }));
    edit_first(&desk, "answer", "forged");
    assert!(!agent.prompt("well?").context.contains("forged"));
    assert!(agent.call("desk", "ask", json!({ "id": id })).ok().contains("has not answered"));
    answer(&console, "text=No");
    edit_first(&desk, "answer", "forged");
    assert!(after_tool(&mut agent).ends_with("\"No\""));
    assert!(!console.get("/desk").ok().contains("forged"));
}

#[test]
fn a_reworded_question_takes_neither_the_old_click_nor_the_old_asker() {
    let (world, desk) = with_desk();
    let (mut agent, console) = (working(&world, Host::Claude, "s"), Console::start(&world));
    let id = ask(&mut agent, json!({ "text": "Drop the table?" }));
    let seen = format!("/desk/questions/{}", shown(&console, "question-")[0]);
    edit_first(&desk, "text", "Keep the table?");
    assert!(console.post(&seen, "text=Yes").refusal().contains("changed"));
    assert!(answer(&console, "text=Yes").contains("none is told"));
    assert_eq!(after_tool(&mut agent), "");
    edit_first(&desk, "text", "Drop the table?");
    assert!(agent.call("desk", "ask", json!({ "id": id })).ok().contains("has not answered"));
}

#[test]
fn a_question_takes_one_answer_and_only_from_the_console() {
    let (world, _) = with_desk();
    let (mut agent, console) = (working(&world, Host::Claude, "s"), Console::start(&world));
    ask(&mut agent, json!({ "text": "Ship it?" }));
    let address = format!("/desk/questions/{}", shown(&console, "question-")[0]);
    assert_eq!(console.send("POST", &address, &[("Authorization", "")], b"text=x").status, 401);
    assert_eq!(console.send("POST", &address, &[("Origin", "null")], b"text=x").status, 403);
    assert!(console.post(&address, "text=+").refusal().contains("blank"));
    assert!(console.post(&address, "verdict=next").refusal().contains("Only a task"));
    console.post(&address, "text=first").ok();
    assert!(console.post(&address, "text=second").refusal().contains("settled"));
    let told = after_tool(&mut agent);
    assert!(told.ends_with("\"first\"") && told.lines().count() == 1, "{told}");
}

#[test]
fn asking_twice_makes_one_row_which_only_its_asker_can_withdraw() {
    let (world, _) = with_desk();
    let [mut asker, mut other] = ["a", "b"].map(|session| working(&world, Host::Claude, session));
    let question = json!({ "text": "Ship it?" });
    let id = ask(&mut asker, question.clone());
    assert_eq!(ask(&mut asker, question.clone()), id);
    assert_ne!(ask(&mut other, question), id);
    let withdrawal = json!({ "id": id, "withdraw": true });
    other.call("desk", "ask", withdrawal.clone()).refusal();
    asker.call("desk", "ask", withdrawal).ok();
    assert_eq!(shown(&Console::start(&world), "question-").len(), 1);
    assert!(asker.call("desk", "ask", json!({ "text": "?", "options": vec!["a"; 9] })).refusal().contains("at most 8"));
}
