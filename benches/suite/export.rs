//! The command, and what the renderer adds to a page. A console keeps the formulas and layouts it has made, so the pages here
//! are the first that a new one serves.

use backchannel_testkit::console::Console;
use backchannel_testkit::{Mcp, World};
use serde_json::json;

use crate::brane;
use crate::report::{Report, Target, millis};
use crate::sizes::SIZES;

/// Prose, three kinds of link, four formulas, a table, two listings, and a flowchart of eight nodes and a subgraph.
const SAMPLE: &str = include_str!("../../tests/browser/sample.md");

pub fn run(report: &mut Report) {
    for size in SIZES {
        let world = size.world();
        let nid = narrative(&mut world.server("brane"), (0..50).map(rich));
        report.time(&format!("backchannel export, 50 rich events, {size}"), Target::None, 20, |_| {
            world.cli(&["export", &nid])
        });
        first_page(report, &format!("first chat page, 50 rich events, {size}"), Target::Millis(50.0), &world, &nid);
    }
    let world = World::new();
    brane::seed(&world, 1, 20_000);
    report.time("backchannel export, 20,000 events", Target::None, 3, |_| world.cli(&["export", &brane::seeded(1)]));

    let edges: String =
        (0..600).map(|edge| format!("n{} --> n{}\n", edge / 2, (edge / 2 + 1 + edge * 7 % 11) % 300)).collect();
    let nid = narrative(&mut world.server("brane"), [format!("```mermaid\ngraph TD\n{edges}```")]);
    first_page(report, "first chat page, a flowchart of 300 nodes and 600 edges", Target::None, &world, &nid);
}

/// The sample, with a flowchart and formulas that no other event has.
fn rich(run: usize) -> String {
    let marked = |text: String, part: &str| text.replace(part, &format!("{part} {run}"));
    ["Cart", r"\log", r"\alpha", r"\quad"].into_iter().fold(SAMPLE.to_owned(), marked)
}

fn narrative(agent: &mut Mcp, texts: impl IntoIterator<Item = String>) -> String {
    let nid = agent.call("whoami", json!({})).json()["narrative_id"].as_str().unwrap().to_owned();
    for text in texts {
        agent.call("narrate", json!({ "say": text.replace("OTHER", &nid) })).ok();
    }
    nid
}

fn first_page(report: &mut Report, case: &str, target: Target, world: &World, nid: &str) {
    let once = |_| {
        let console = Console::start(world);
        millis(|| assert!(console.get(&format!("/n/{nid}")).ok().contains("md-diagram")))
    };
    report.samples(case, target, (0..5).map(once).collect());
}
