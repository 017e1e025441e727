//! `render_diagram`

use backchannel_testkit::{Mcp, World};
use backchannel_text::width;
use serde_json::{Value, json};

use super::A_TO_B;

fn render(charts: &mut Mcp, arguments: Value) -> String {
    charts.call("render_diagram", arguments).ok()
}

#[test]
fn the_tool_is_listed_within_its_budget() {
    let tools = World::new().server("charts").tools();
    let tool = tools.iter().find(|tool| tool["name"] == "render_diagram").unwrap();
    assert!(tool.to_string().chars().count() <= 2300, "{}", tool.to_string().len());
    assert_eq!((&tool["annotations"]["readOnlyHint"], &tool["inputSchema"]["required"]), (&json!(true), &Value::Null));
}

#[test]
fn every_form_is_drawn_and_nothing_is_stored() {
    let world = World::new();
    let mut charts = world.server("charts");
    let edges = json!([{ "from": "app", "to": "db", "label": "reads" }, { "from": "app", "to": "log" }]);
    let nodes = json!([{ "id": "app" }, { "id": "db", "label": "注文 DB" }, { "id": "log" }]);
    let calls = [
        json!({ "form": "state", "fsl": "shut 'pull' -> ajar 'push' -> shut;", "activeState": "ajar" }),
        json!({ "form": "digraph", "edges": edges, "nodes": nodes, "emit": "both" }),
        json!({ "form": "tree", "root": "app", "edges": edges, "frame": false }),
        json!({ "form": "sequence", "actors": ["app", "db", "log"], "messages": edges, "emit": "both" }),
        json!({ "form": "matrix", "rowKeys": ["a", "b"], "colKeys": ["x", "y"], "cells": [[4, 0], [1, 2]] }),
        json!({ "form": "matrix", "rowKeys": ["a"], "colKeys": ["x"], "cells": [[4]], "seriate": false, "totals": false }),
    ];
    insta::assert_snapshot!(calls.map(|arguments| render(&mut charts, arguments)).join("\n\n"));
    assert!(!world.data.path().exists());
}

#[test]
fn mermaid_needs_no_form_and_blank_arguments_count_as_absent() {
    let world = World::new();
    let mut charts = world.server("charts");
    let source = "graph LR\na --> b";
    assert_eq!(render(&mut charts, json!({ "mermaid": source, "frame": false })), A_TO_B);
    let filled =
        json!({ "mermaid": source, "frame": false, "form": "digraph", "edges": [], "fsl": "", "activeState": "" });
    assert_eq!(render(&mut charts, filled), A_TO_B);
    assert_eq!(render(&mut charts, json!({ "mermaid": source, "emit": "mermaid" })), source);
    assert_eq!(render(&mut charts, json!({ "mermaid": source, "frame": false, "width": u64::MAX })), A_TO_B);
}

#[test]
fn a_big_graph_fits_the_width_with_its_frame() {
    let world = World::new();
    let mut charts = world.server("charts");
    let edge = |node: usize| json!({ "from": format!("節 {}", node / 4), "to": format!("節 {node}"), "label": format!("e{node}.") });
    let edges: Vec<_> = (1..40).map(edge).collect();
    for (given, most) in [(Value::Null, 78), (json!(50), 50)] {
        let drawing = render(&mut charts, json!({ "form": "digraph", "edges": edges, "width": given }));
        let frame = width(drawing.lines().next().unwrap());
        assert!(frame <= most && drawing.lines().all(|line| width(line) == frame), "{drawing}");
        assert!((1..40).all(|node| drawing.contains(&format!("e{node}."))), "{drawing}");
    }
}

#[test]
fn a_refusal_names_the_argument_or_the_way_out() {
    let world = World::new();
    let mut charts = world.server("charts");
    let edges = json!([{ "from": "a", "to": "b" }]);
    let chatter = vec![json!({ "from": "a", "to": "b", "label": "word ".repeat(40) }); 400];
    for (arguments, expected) in [
        (json!({}), "give `mermaid`, or a `form`"),
        (json!({ "form": "pie" }), "not one of state, digraph"),
        (json!({ "form": "digraph" }), "`edges` is empty"),
        (json!({ "form": "tree", "edges": edges }), "needs `root`"),
        (json!({ "form": "digraph", "edges": edges, "nodes": [{ "id": "a" }] }), "'b', which is not in `nodes`"),
        (json!({ "form": "digraph", "edges": [{ "from": "\0", "to": "b" }] }), "id is empty"),
        (json!({ "form": "digraph", "edges": edges, "width": 11 }), "`width` is 11"),
        (json!({ "form": "state", "edges": edges, "activeState": "c" }), "`activeState` names 'c'"),
        (json!({ "form": "state", "fsl": "a -> b;\nb c" }), "`fsl`, line 2"),
        (json!({ "form": "sequence", "actors": ["a"], "messages": edges }), "`messages` names 'b'"),
        (json!({ "form": "matrix", "rowKeys": ["a"], "colKeys": ["x"], "cells": [[1]], "emit": "both" }), "`emit`"),
        (json!({ "mermaid": "graph TD\na --> b\nb -->" }), "`mermaid`, line 3"),
        (json!({ "mermaid": "graph TD\na", "edges": edges }), "leave out `edges`"),
        (json!({ "mermaid": "x".repeat(1 << 20) }), "Instead: draw it in parts"),
        (json!({ "form": "digraph", "edges": vec![&edges[0]; 2000] }), "adjacency list"),
        (json!({ "form": "sequence", "actors": ["a", "b"], "messages": chatter }), "the most is 30000"),
    ] {
        let refusal = charts.call("render_diagram", arguments).refusal();
        assert!(refusal.contains(expected), "{expected}: {refusal}");
    }
}
