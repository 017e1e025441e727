use backchannel_testkit::{World, binary, run};

use super::{is_offered, overrides};

/// Runs `backchannel setup` on a terminal, typing these lines. Returns whether it succeeded, and the screen.
fn typing(world: &World, lines: &[&str]) -> (bool, String) {
    let mut script = world.program("script");
    script.args(["-qec", "\"$PROGRAM\" setup", "/dev/null"]).env("PROGRAM", binary("backchannel"));
    let output = run(&mut script, format!("{}\n", lines.join("\n")).as_bytes());
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn each_typed_answer_is_stored_and_a_wrong_one_is_asked_again() {
    let world = World::new();
    #[rustfmt::skip]
    let (succeeded, screen) = typing(&world, &[
        "y", "", "perhaps", "N", "", "n", "", "yes",
        "y", "~/missing", "n", "y", "~/keeps/sakes", "",
        "need,gossip", "signature, need",
        "n", "y", "y",
    ]);
    assert!(succeeded && screen.contains("missing") && screen.contains("brane.capture = "), "{screen}");
    let dwelling = format!("dwelling.path={}", world.home.join("keeps/sakes").display());
    #[rustfmt::skip]
    assert_eq!(overrides(&world), [
        "channels.enabled=need", "revision.enabled=false", "roster.enabled=true", "mailbox.enabled=true",
        "dwelling.enabled=true", &dwelling, "audio.enabled=true", "brane.capture=true",
    ]);
    assert!(!is_offered(&world));
}

#[test]
fn enter_and_defaults_keep_what_the_person_has() {
    let world = World::new();
    world.configure("roster.enabled", "true");
    assert!(typing(&world, &["", "defaults"]).1.contains("No setting was changed"));
    assert_eq!(overrides(&world), ["roster.enabled=true"]);
    assert!(!is_offered(&world));
}

#[test]
fn leaving_halfway_keeps_the_answers_given_and_the_rest_open() {
    let world = World::new();
    assert!(!typing(&world, &["y", "\u{4}"]).0);
    assert_eq!(overrides(&world), ["roster.enabled=true"]);
    assert!(is_offered(&world));
}

#[test]
fn neither_a_pipe_nor_an_agents_shell_answers_for_the_person() {
    let mut world = World::new();
    assert!(!run(world.command("backchannel").arg("setup"), "y\n".repeat(20).as_bytes()).status.success());
    world.set_env("CLAUDECODE", "1");
    assert!(typing(&world, &["y"]).1.contains("not an agent's shell"));
    assert!(is_offered(&world));
    world.cli(&["setup", "--defaults"]);
    assert!(!is_offered(&world) && overrides(&world).is_empty());
}
