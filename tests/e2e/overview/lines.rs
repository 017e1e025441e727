use backchannel_testkit::{Host, World, repository};

use super::{need, open_needs, showing, working};
use crate::ledger::{logged, signature};

/// All but the signatures.
fn lines(world: &World, fields: &[&str]) -> Vec<String> {
    logged(world, &[&["channel"], fields].concat()).into_iter().filter(|row| !row.starts_with("signature")).collect()
}

#[test]
fn the_documented_reply_records_what_its_calls_would_and_with_them_nothing_twice() {
    let page = std::fs::read_to_string(repository().join("conventions/channel-lines.md")).unwrap();
    let reply = page.split("````").nth(1).unwrap().trim_start_matches("markdown");
    let calls: Vec<_> = page.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok()).collect();
    for &host in Host::ALL {
        let [shown, both] = [&[][..], &calls].map(|calls| {
            let world = World::new();
            let mut agent = working(&world, host, "s");
            calls.iter().for_each(|call| _ = agent.call("ledger", "express", call.clone()).ok());
            assert_eq!(agent.stop(reply).block, "");
            agent.prompt("explain the convention");
            agent.stop(&page);
            lines(&world, &["verbatim", "silence", "confidence", "resolve_by", "face"])
        });
        assert!(shown.len() == 4 && shown == both, "{host}: {shown:?} {both:?}");
    }
}

#[test]
fn a_reworded_express_is_not_doubled_and_another_line_beside_it_is_kept() {
    let world = World::new();
    let mut agent = working(&world, Host::Claude, "s");
    need(&mut agent, "the password for staging");
    agent.stop(&showing("- need: the production password 🙏\n- need: your staging password, please 🙏"));
    assert_eq!(open_needs(&world, "s"), ["the password for staging", "the production password"]);
    agent.prompt("later");
    need(&mut agent, "a review");
    agent.stop(&showing("- need: the production password 🙏"));
    assert_eq!(open_needs(&world, "s"), ["a review", "the production password"]);
}

#[test]
fn a_line_from_the_middle_of_a_turn_is_recorded_once_through_a_block_and_a_wakeup() {
    for &host in Host::ALL {
        let world = World::new();
        let mut agent = working(&world, host, "s");
        let fence = "```diff\n- need: a key 🙏\n! 🤔 dissent: too clever 😕\n```";
        agent.say(fence);
        let blocked = agent.stop(&format!("Unsigned.\n{fence}"));
        agent.retry(&blocked, &signature("still; now"));
        agent.prompt_from("[backchannel] wake", "scheduled");
        agent.stop(&showing("- need: a key 🙏"));
        assert_eq!(lines(&world, &["text"]), ["need a key", "dissent too clever"], "{host}");
    }
}

#[test]
fn a_correction_strikes_the_entry_that_it_quotes_and_an_anchor_is_kept() {
    let world = World::new();
    world.write("src/store.rs", "fn main() {}\nread(key)\n");
    let mut agent = working(&world, Host::Claude, "s");
    agent.stop(&showing(
        "! 🔮 forecast: it ships on Monday 🙂\n! 🤔 dissent: ⚓ src/store.rs:2 `read(key)` » unset looks empty 😕",
    ));
    agent.prompt("and?");
    agent.stop(&showing(
        "! ↩️ retract: ✗ \"it ships on Monday\" → it slips 😬\n! ↩️ amend: ✗ \"171 rows\" → 172 😅\n\
         ! 🤔 dissent: ⚓ ../../etc/passwd:1 » outside 😕",
    ));
    assert_eq!(
        lines(&world, &["status", "text", "anchor_span"]),
        [
            "confidence retracted it ships on Monday null",
            "dissent stands unset looks empty L2",
            "divergence stands it slips null",
            "divergence stands amends \"171 rows\": 172 null",
            "dissent stands outside null",
        ]
    );
}

#[test]
fn the_persons_settings_bind_shown_lines() {
    let world = World::new();
    world.configure("channels.enabled", "need,confidence");
    world.configure("forecast.enabled", "false");
    world.configure("channels.need.max_chars", "10");
    let mut agent = working(&world, Host::Claude, "s");
    agent.stop(&showing("+ 💡 an idea 🙂\n! 🔮 forecast: rain 😐\n- need: rather too many words 🙏"));
    assert_eq!((logged(&world, &["text"]), world.hook_failures()), (vec!["rather to…".into()], String::new()));
}
