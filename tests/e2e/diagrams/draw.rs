//! `backchannel draw`

use backchannel_testkit::{World, run};
use backchannel_text::width;
use serde_json::json;

use super::A_TO_B;

const MARKDOWN: &str = "# Notes\n\n```mermaid\ngraph LR\na --> b\n```\n\n````text\n```mermaid\nnot one\n```\n````\n\n\
                        - in a list:\n\n  ~~~ Mermaid title=x\n  graph LR\n  a --> b\n  ~~~\n";

#[test]
fn standard_input_is_drawn_and_nothing_is_stored() {
    let world = World::new();
    let output = run(world.command("backchannel").args(["draw", "-"]), b"graph LR\na --> b");
    assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{A_TO_B}\n"));
    assert!(output.status.success() && !world.data.path().exists());
}

#[test]
fn each_mermaid_fence_is_drawn_however_the_file_was_saved() {
    let world = World::new();
    for text in
        [MARKDOWN.to_owned(), format!("\u{feff}{}", MARKDOWN.replace('\n', "\r\n")), MARKDOWN.replace('\n', "\r")]
    {
        world.write("notes.md", text);
        assert_eq!(world.cli(&["draw", "notes.md"]), format!("{A_TO_B}\n\n{A_TO_B}\n"));
        let rows = json!([{ "line": 4, "drawing": A_TO_B }, { "line": 17, "drawing": A_TO_B }]);
        assert_eq!(world.cli_json(&["draw", "notes.md"]), rows);
    }
}

#[test]
fn a_broken_fence_is_named_by_its_line_in_the_file_and_the_rest_are_drawn() {
    let world = World::new();
    world.write("notes.md", format!("```mermaid\ngraph TD\na --> b\nb[open\n```\n```mermaid\npie\n```\n{MARKDOWN}"));
    let output = run(world.command("backchannel").args(["draw", "notes.md"]), b"");
    let complaint = String::from_utf8(output.stderr).unwrap();
    assert!(complaint.contains("notes.md: line 4: in `b[open`"), "{complaint}");
    assert!(complaint.contains("notes.md: line 7: a mermaid `pie`"), "{complaint}");
    assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{A_TO_B}\n\n{A_TO_B}\n"));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_width_is_a_limit_that_the_layout_meets() {
    let world = World::new();
    world.write("a.mmd", "graph LR\nFetch --> Decode --> Validate --> Transform --> Enrich --> Persist --> Publish");
    assert_eq!(world.cli(&["draw", "a.mmd", "--width", "120"]).lines().count(), 3);
    let narrow = world.cli(&["draw", "a.mmd", "--width", "20"]);
    assert!(narrow.contains("Transform") && narrow.lines().all(|line| width(line) <= 20));
    assert!(world.cli_error(&["draw", "a.mmd", "--width", "3"]).contains("at least 12"));
}

#[test]
fn a_file_with_nothing_to_draw_says_why() {
    let world = World::new();
    world.write("plain.md", "# No diagram\n");
    world.write("binary.mmd", [0xff, 0xfe, 0]);
    world.write("empty.mmd", "");
    for (file, why) in
        [("plain.md", "no ```mermaid"), ("binary.mmd", "UTF-8"), ("empty.mmd", "start with"), ("gone", "")]
    {
        let complaint = world.cli_error(&["draw", file]);
        assert!(complaint.contains(file) && complaint.contains(why), "{complaint}");
    }
}
