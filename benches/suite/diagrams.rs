//! The tool and the command, end to end. Neither opens the data directory, so its size is no case here. The library's
//! own benchmark compares it with boxmaid on a corpus.

use backchannel_testkit::World;
use serde_json::{Value, json};

use crate::report::{Report, Target};

const FLOWCHART: &str = "flowchart TD
    user([Shopper]) -->|HTTPS| gate
    subgraph cloud [Our cloud]
        gate{Signed in?} -->|yes| cart[Cart] --> pay[Payment] --> db[(Orders)]
        gate -->|no| login[Login] --> gate
        cart --> db
    end
    pay -.->|receipt| user";

pub fn run(report: &mut Report) {
    let world = World::new();
    let mut charts = world.server("charts");
    let tree = edges((1..20).map(|node| (node / 3, node)));
    let keys: Vec<String> = (0..20).map(|key| format!("n{key}")).collect();
    let cells: Vec<Vec<usize>> = (0..20).map(|row| (0..20).map(|column| row * column * 7 % 11).collect()).collect();
    let web = edges((1..100).map(|node| (node * 4 / 5, node)).chain((10..100).step_by(5).map(|node| (node, node - 7))));
    for (case, target, runs, arguments) in [
        ("mermaid flowchart", Target::None, 300, json!({ "mermaid": FLOWCHART })),
        ("state", Target::None, 1000, json!({ "form": "state", "fsl": "off 'flip' -> on 'wait' -> dim -> off;" })),
        ("tree of 20", Target::None, 1000, json!({ "form": "tree", "root": "n0", "edges": tree })),
        ("sequence of 20", Target::None, 300, json!({ "form": "sequence", "actors": keys, "messages": tree })),
        (
            "20 by 20 matrix",
            Target::None,
            300,
            json!({ "form": "matrix", "rowKeys": keys, "colKeys": keys, "cells": cells }),
        ),
        ("100 nodes", Target::Millis(100.0), 20, json!({ "form": "digraph", "edges": web, "frame": false })),
    ] {
        let case = format!("render_diagram, {case}");
        report.time(&case, target, runs, |_| charts.call("render_diagram", arguments.clone()).ok());
    }
    let huge = json!({ "form": "digraph", "edges": edges((0..100_000).map(|edge| (edge / 300, edge % 300))) });
    report.time("render_diagram, 100,000 edges sent and refused", Target::None, 5, |_| {
        charts.call("render_diagram", huge.clone()).refusal()
    });
    world.write("shop.mmd", FLOWCHART);
    report.time("backchannel draw", Target::None, 100, |_| world.cli(&["draw", "shop.mmd"]));
}

fn edges(pairs: impl Iterator<Item = (usize, usize)>) -> Vec<Value> {
    pairs.map(|(from, to)| json!({ "from": format!("n{from}"), "to": format!("n{to}") })).collect()
}
