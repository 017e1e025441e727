//! How graphs look, beyond being true.

use insta::assert_snapshot;

use crate::traced::assert_true_to_source;
use crate::{draw, draw_within};

fn true_drawing(source: &str) -> String {
    let drawing = draw(source);
    assert_true_to_source(source, &drawing);
    drawing
}

/// The lines that step sideways and go on the way that they were going.
fn jogs(drawing: &str) -> usize {
    let bare = drawing.replace('─', "");
    bare.matches("╰╮").count() + bare.matches("╭╯").count()
}

#[test]
fn each_direction_is_kept_while_it_fits() {
    let drawings = ["TD", "BT", "LR", "RL"].map(|direction| true_drawing(&format!("graph {direction}\na --> b")));
    assert_snapshot!(drawings.join("\n\n"));
}

#[test]
fn nested_groups_strokes_and_shapes_all_show() {
    assert_snapshot!(true_drawing(
        "---\ntitle: Checkout\n---\nflowchart TD
        user([Shopper]) ==>|HTTPS| api
        subgraph cloud [Our cloud]
            api{Signed in?} -->|yes| cart[\"Cart<br>• add<br>• remove an item\"]
            api -->|no| login[Login]
            subgraph data [Data]
                db[(Orders)]
            end
            cart <--> db
        end
        cloud -.-o audit[Audit log]"
    ));
}

#[test]
fn composite_states_marks_loops_and_notes_all_show() {
    assert_snapshot!(true_drawing(
        "stateDiagram-v2
        state check <<choice>>
        [*] --> Idle
        Idle --> Idle: tick
        Idle --> Busy: job
        state Busy {
            [*] --> Working
            Working --> Working: a step fails\\nand is tried again
            Working --> [*]
        }
        Busy --> check
        check --> Idle: more
        check --> [*]: done
        note right of Busy: holds the lock"
    ));
}

#[test]
fn a_rank_too_wide_for_the_page_is_split() {
    let stores = ["Redis", "PostgreSQL", "MongoDB", "Elasticsearch", "InfluxDB", "ClickHouse"];
    let edges: String = stores.iter().map(|store| format!("Pick --> {store} --> Deploy\n")).collect();
    let source = format!("flowchart TD\n{edges}");
    let drawing = draw_within(&source, 40).unwrap();
    assert_true_to_source(&source, &drawing);
    assert_snapshot!(drawing);
}

#[test]
fn small_graphs_have_no_jogs() {
    for body in [
        "A --> B --> C --> A",
        "A --- B & C & D\nA <--> E",
        "a[Spec] --> b{Approved?} -->|no| a",
        "A -->|a| B -->|b| A -->|c| C -->|d| A\nB -->|e| C -->|f| B",
        "subgraph top\na & b & c\nend\na & b & c -->|gRPC or HTTP| d",
    ] {
        let drawing = true_drawing(&format!("flowchart TD\n{body}"));
        assert_eq!(jogs(&drawing), 0, "\n{drawing}");
    }
}

#[test]
fn a_line_that_goes_back_leaves_the_main_line_straight() {
    let body = "Write --> Test --> c{Pass?}\nc -->|yes| Ship\nc -->|no| Write";
    assert_snapshot!(["TD", "LR"].map(|direction| true_drawing(&format!("graph {direction}\n{body}"))).join("\n\n"));
}

#[test]
fn the_first_state_stays_on_top_however_many_edges_return_to_it() {
    let drawing = true_drawing(
        "stateDiagram-v2\n[*] --> shut\nshut --> a\na --> b\nb --> c\na --> shut: x\nb --> shut: y\nc --> shut: z",
    );
    assert!(drawing.find("shut") < drawing.find(" a "), "\n{drawing}");
}

#[test]
fn big_trees_and_deep_groups_are_drawn() {
    let tree: String = (1..100).map(|node| format!("n{} -->|case {node}| n{node}\n", (node - 1) / 3)).collect();
    true_drawing(&format!("flowchart TD\n{tree}"));
    let groups: String = (0..12).map(|depth| format!("subgraph g{depth}\nn{depth} --> n{}\n", depth + 1)).collect();
    true_drawing(&format!("flowchart LR\n{groups}{}n12 --> n0", "end\n".repeat(12)));
}
