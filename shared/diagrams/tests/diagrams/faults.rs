//! Inputs on which other text renderers lose or garble something.

use insta::assert_snapshot;

use crate::draw;
use crate::traced::assert_true_to_source;

fn flowchart(direction: &str, body: &str) -> String {
    let source = format!("flowchart {direction}\n{body}");
    let drawing = draw(&source);
    assert_true_to_source(&source, &drawing);
    drawing
}

#[test]
fn parallel_edges_keep_a_line_and_a_label_each() {
    assert_snapshot!(flowchart("TD", "Cache -->|stale| Origin\nCache -->|absent| Origin"));
}

#[test]
fn the_label_of_one_edge_does_not_cut_its_opposite() {
    assert_snapshot!(flowchart("TD", "Client -->|opens| Broker\nBroker -->|pushes| Client"));
}

#[test]
fn the_labels_of_a_fan_sit_on_its_branches() {
    assert_snapshot!(flowchart("TD", "Q -->|low| X\nQ -->|medium| Y\nQ -->|high| Z"));
}

#[test]
fn borders_stay_true_round_wide_characters() {
    assert_snapshot!(flowchart("TD", "A[注文を受付] --> B[出荷 🚚]"));
}

#[test]
fn an_edge_may_end_in_a_cross() {
    assert_snapshot!(flowchart("TD", "Probe --x Down"));
}

#[test]
fn an_edge_between_subgraphs_joins_their_frames() {
    assert_snapshot!(flowchart("TD", "subgraph IN\nread\nend\nsubgraph OUT\nwrite\nend\nIN --> OUT"));
}

#[test]
fn a_chain_too_long_for_the_page_is_turned() {
    assert_snapshot!(flowchart("LR", "Fetch --> Decode --> Validate --> Transform --> Enrich --> Persist --> Publish"));
}

#[test]
fn a_lost_message_does_not_look_delivered() {
    assert_snapshot!(draw("sequenceDiagram\nCli-)Bus: enqueue\nNote over Bus: may retry\nBus--xCli: dropped"));
}
