//! What the gallery and the conventions show is what the tools draw.

use std::fs;

use backchannel_testkit::World;
use serde_json::json;

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/chart-gallery.md");
const OPENING: &str = "```text\n";

fn gallery() -> String {
    fs::read_to_string(GALLERY).unwrap()
}

fn convention(id: &str) -> String {
    let uri = format!("backchannel://conventions/{id}");
    let read = World::new().server("ledger").request("resources/read", json!({ "uri": uri }));
    read["result"]["contents"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn the_gallery_shows_what_each_call_returns() {
    let world = World::new();
    let mut charts = world.server("charts");
    let page = gallery();
    let mut blocks = page.split(OPENING);
    let mut drawn = blocks.next().unwrap().to_owned();
    for block in blocks {
        let (call, rest) = block.split_once('\n').unwrap();
        let (tool, arguments) = call.split_once(' ').unwrap();
        let reply = charts.call(tool, serde_json::from_str(arguments).unwrap()).ok();
        drawn += &format!("{OPENING}{call}\n\n{reply}\n```{}", rest.split_once("\n```").unwrap().1);
    }
    backchannel_testkit::assert_generated(GALLERY, &drawn);
}

#[test]
fn the_gallery_has_every_form_fill_style_and_profile() {
    let page = gallery();
    for tool in World::new().server("charts").tools().iter().filter(|tool| tool["name"] != "render_diagram") {
        assert!(page.contains(&format!("{OPENING}{} ", tool["name"].as_str().unwrap())), "{}", tool["name"]);
        for argument in ["form", "fill", "style", "profile"] {
            let words = tool["inputSchema"]["properties"][argument]["enum"].as_array().into_iter().flatten();
            // `bar` is the style of a comparison that names none.
            for word in words.filter(|word| **word != "bar") {
                assert!(page.contains(&format!("\"{argument}\":{word}")), "{argument} {word}");
            }
        }
    }
}

#[test]
fn each_inline_visual_comes_from_the_gallery() {
    let (page, visuals) = (gallery(), convention("checklist-visuals"));
    let drawings: Vec<_> = visuals.lines().filter_map(|row| row.strip_suffix("` |")?.rsplit('`').next()).collect();
    assert_eq!(drawings.len(), 16);
    for drawing in drawings {
        assert!(page.contains(&format!("\n\n{drawing}\n```")), "{drawing}");
    }
}

#[test]
fn the_model_checklist_passes_the_checker() {
    let page = convention("status-checklists");
    let report = World::new().server("charts").call("check_checklist", json!({ "block": page.split("````").nth(1) }));
    assert_eq!(report.ok(), "ok: 5 items parsed\nok: all checks passed");
    assert!(convention("checklist-markers").contains("| Status | ✅ finished · "));
}
