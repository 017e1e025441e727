use backchannel_testkit::Host;

use super::*;

#[test]
fn nothing_is_captured_without_consent() {
    let world = World::new();
    let mut agent = world.agent(Host::Claude, "s");
    agent.prompt("Hello");
    agent.stop("Hi");
    assert_eq!(stored(&world), [""; 0]);
}

#[test]
fn each_host_s_prompts_and_final_replies_are_captured_masked_and_not_absorbed_again() {
    for &host in Host::ALL {
        let world = World::new();
        world.configure("brane.capture", "true");
        world.configure("gate.signature", "false");
        let mut agent = world.agent(host, "s");
        agent.start("startup");
        agent.prompt(&format!("Try {}", token()));
        agent.say("Looking.");
        agent.stop("The okapi works.");
        agent.prompt("Again");
        agent.stop("The okapi works.");
        let captured = [
            "2 human_signal Try [masked]",
            "3 narration The okapi works.",
            "4 human_signal Again",
            "5 narration The okapi works.",
        ];
        assert_eq!(
            (stored(&world), world.hook_failures()),
            (captured.map(String::from).into(), String::new()),
            "{host}"
        );
        assert!(!holds(&world, BRANE, &token()));
        assert_eq!(found(agent.server("brane"), json!({ "query": "okapi" })).len(), 2);

        for added in [1, 0] {
            let report = world.cli_json(&["absorb", host.as_str(), agent.transcript().to_str().unwrap()]);
            assert_eq!(report["turns"], added, "{host}");
        }
        assert_eq!(stored(&world)[4..], ["1 narration Looking."]);
    }
}

#[test]
fn a_captured_prompt_is_not_handed_back_as_a_message() {
    let world = World::new();
    world.configure("brane.capture", "true");
    let mut agent = world.agent(Host::Claude, "s");
    agent.prompt("Mind the okapi");
    assert!(!agent.call("brane", "listen", json!({ "wait": false })).ok().contains("okapi"));
}

#[test]
fn only_what_a_person_may_be_quoted_on_is_captured() {
    let world = World::new();
    world.configure("brane.capture", "true");
    let mut agent = world.agent(Host::Gemini, "s");
    agent.prompt("[backchannel] a launch");
    agent.prompt("Mine");
    let blocked = agent.stop("Unsigned");
    assert_ne!(blocked.block, "");
    agent.retry(&blocked, "Signed");
    world.configure("privacy.store_quotes", "false");
    agent.prompt("Private");
    assert_eq!(stored(&world), ["2 human_signal Mine", "3 narration Unsigned", "4 narration Signed"]);

    world.configure("privacy.store_quotes", "true");
    let echo = world.write("echo.jsonl", json!({ "id": "1", "type": "user", "content": blocked.block }).to_string());
    assert_eq!(world.cli_json(&["absorb", "gemini", echo.to_str().unwrap()])["turns"], 0);
}
