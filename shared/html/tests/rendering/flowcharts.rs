use backchannel_html::{NoLinks, render};
use backchannel_markdown::{Document, Kind};
use proptest::prelude::*;

use crate::{hrefs, html, mermaid, seeded, text_of};

/// Each line of text in a drawing.
fn lettering(body: &str) -> Vec<String> {
    let svg = html(&mermaid(body));
    let lines =
        svg.split("<text ").skip(1).map(|rest| rest.split_once('>').unwrap().1.split("</text>").next().unwrap());
    lines.map(str::to_owned).collect()
}

#[test]
fn a_plain_label_renders_six_tags_and_no_markdown() {
    assert_eq!(
        lettering(r#"A["**a** `b`<br/><b>c</b> List<T> #lt;i#gt; x & y"]"#),
        ["**a** `b`", r#"<tspan class="md-b">c</tspan> List&lt;T&gt; &lt;i&gt; x &amp; y"#]
    );
}

#[test]
fn a_markdown_string_is_styled_broken_at_its_lines_and_wrapped() {
    assert_eq!(
        lettering("A[\"`**a** *b* `c`\n   1. d\n   # [e](f)`\"]"),
        [
            r#"<tspan class="md-b">a</tspan> <tspan class="md-i">b</tspan> <tspan class="md-c">c</tspan>"#,
            "1. d",
            "# [e](f)"
        ]
    );
    let words = "one two three four five six seven eight nine ten eleven twelve";
    let lines = lettering(&format!("A[\"`{words}`\"]"));
    assert!(lines.len() == 3 && lines.join(" ") == words, "{lines:?}");
}

#[test]
fn a_table_is_a_grid_in_a_node_and_source_on_an_edge() {
    let table = "\"`| a |\n  |--:|\n  | 1 |\n\n  b`\"";
    assert_eq!(lettering(&format!("A[{table}]")), [r#"<tspan class="md-b">a</tspan>"#, "1", "b"]);
    assert_eq!(html(&mermaid(&format!("A[{table}]"))).matches("md-cell").count(), 2);
    assert_eq!(lettering(&format!("A -- {table} --> B")), ["| a |", "|--:|", "| 1 |", "b", "A", "B"]);
}

#[test]
fn a_node_that_names_a_narrative_links_to_it_on_each_surface_in_its_own_way() {
    let source = mermaid("A[claude-4c7289d1] --> B[claude-00000000] --> C[see claude-4c7289d1:3]");
    assert_eq!(hrefs(&source), ["/n/0", "/n/3"]);
    assert!(!render(&source, "", &NoLinks).contains("href"));
}

#[test]
fn an_edge_goes_round_the_neighbours_of_its_node() {
    let svg = html(&mermaid(
        "user --> gate\nsubgraph G\ngate -->|yes| cart --> pay --> db\ngate -->|no| login --> gate\ncart --> db\nend\npay -->|receipt| user",
    ));
    let boxes = rectangles(&svg, "md-node");
    for data in svg.split(r#"class="md-line" d=""#).skip(1).map(|rest| rest.split('"').next().unwrap()) {
        let numbers: Vec<f64> = data.split(['M', 'L', 'Q', ' ']).filter_map(|number| number.parse().ok()).collect();
        for leg in numbers.windows(4).step_by(2) {
            for share in (1..20).map(|step| f64::from(step) / 20.0) {
                let [x, y] = [0, 1].map(|axis| leg[axis] + (leg[axis + 2] - leg[axis]) * share);
                assert!(
                    !boxes.iter().any(|b| b[0] + 1.0 < x && x < b[2] - 1.0 && b[1] + 1.0 < y && y < b[3] - 1.0),
                    "{data}"
                );
            }
        }
    }
}

#[test]
fn a_style_overrides_a_class() {
    let svg = html(&mermaid("A:::key\nclassDef key fill:#f9f,stroke:red,font-weight:bold\nstyle A stroke:blue"));
    assert!(svg.contains(r#"style="fill:#f9f;stroke:blue;""#) && svg.contains("md-b"), "{svg}");
}

#[test]
fn a_chart_too_tangled_to_route_still_has_every_edge() {
    let edges: String =
        (0..299).map(|at| format!("n{at} --> n{}\nn{at} -----> n{}\n", at + 1, at * 37 % 300)).collect();
    assert_eq!(html(&mermaid(&edges)).matches("md-line").count(), 598);
}

/// Statements over six nodes and three subgraphs, any of which may be an end of an edge.
fn flowchart() -> impl Strategy<Value = String> {
    let end = || prop::sample::select(&["a", "b", "c{c}", "d((d))", "e[e<br>e]", "f", "G", "H", "I"][..]);
    let link = prop::sample::select(&["-->", "<-.->", "-- label --->", "~~~", "--x"][..]);
    let statement = prop_oneof![
        4 => (end(), link, end()).prop_map(|(from, link, to)| format!("{from} {link} {to}")),
        3 => prop::sample::select(&["subgraph G [A title that is long]", "subgraph H", "subgraph I", "end", "a", "f"][..]).prop_map(str::to_owned),
    ];
    (prop::sample::select(&["TD", "LR", "BT", "RL"][..]), prop::collection::vec(statement, 0..12)).prop_map(
        |(direction, statements)| {
            let (mut body, mut depth) = (String::new(), 0);
            for statement in statements {
                if statement != "end" || depth > 0 {
                    depth = depth + usize::from(statement.starts_with("subgraph")) - usize::from(statement == "end");
                    body += &format!("{statement}\n");
                }
            }
            format!("```mermaid\ngraph {direction}\n{body}z\n{}```", "end\n".repeat(depth))
        },
    )
}

/// The left, top, right and bottom of the rectangle that opens each group of this class.
fn rectangles(svg: &str, class: &str) -> Vec<[f64; 4]> {
    let corners = |rest: &str| {
        let numbers: Vec<f64> =
            rest.split('"').skip(1).step_by(2).take(4).map(|number| number.parse().unwrap()).collect();
        [numbers[0], numbers[1], numbers[0] + numbers[2], numbers[1] + numbers[3]]
    };
    svg.split(&format!(r#"<g class="{class}"><rect class="md-shape""#)).skip(1).map(corners).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, ..seeded() })]

    #[test]
    fn any_label_is_drawn_or_warned_of(label in text_of(&[
        "a", " ", "é", "`", "*", "**", "<b>", "</b>", "<br/>", "<T>", "<", ">", "\n", "\n\n", "|a|\n|-|\n", "[a](b)", "#quot;", "&", "\\n", "[^a]", "<!-- -->",
    ], 10), mark in prop::sample::select(&["", "`"][..])) {
        let source = mermaid(&format!("A[\"{mark}{label}{mark}\"] -- \"{mark}{label}{mark}\" --> B"));
        let refused = Document::parse(&source).warnings().iter().any(|warning| warning.kind != Kind::DiagramLabelLiteral);
        prop_assert_eq!(html(&source).contains("<svg"), !refused);
    }

    #[test]
    fn any_flowchart_is_drawn_with_its_boxes_apart(source in flowchart()) {
        let svg = html(&source);
        prop_assert_eq!(svg.contains("<svg"), Document::parse(&source).warnings().is_empty());
        let apart = |a: &[f64; 4], b: &[f64; 4]| a[2] <= b[0] || b[2] <= a[0] || a[3] <= b[1] || b[3] <= a[1];
        let within = |a: &[f64; 4], b: &[f64; 4]| a[0] >= b[0] && a[1] >= b[1] && a[2] <= b[2] && a[3] <= b[3];
        let nodes = rectangles(&svg, "md-node");
        for (index, node) in nodes.iter().enumerate() {
            prop_assert!(nodes[..index].iter().all(|other| apart(node, other)));
            prop_assert!(rectangles(&svg, "md-group").iter().all(|group| apart(node, group) || within(node, group)));
        }
    }
}
