//! Mermaid in and out.

use backchannel_diagrams::{Arrow, Diagram, Error, Graph, Page, limits};

use crate::dice::Dice;
use crate::{draw, draw_within};

const AWKWARD: [&str; 18] = [
    "plain",
    "two words",
    "end",
    "n1",
    "say \"hi\"",
    "a|b",
    "List<T>",
    "<b>not bold</b>",
    "x; y: z",
    "#12 & 50%% `code`",
    "[a] {b} (c)",
    "two\nlines",
    "C:\\new",
    "direction LR",
    "注文 🚚",
    "a --> b",
    "**stars**",
    "wrap: this",
];

fn arrows(dice: &mut Dice) -> Vec<Arrow<'static>> {
    let arrow = |dice: &mut Dice| {
        let label = if dice.below(4) == 0 { "" } else { dice.pick(&AWKWARD) };
        Arrow { from: dice.pick(&AWKWARD), to: dice.pick(&AWKWARD), label }
    };
    (0..1 + dice.below(5)).map(|_| arrow(dice)).collect()
}

/// Each node's label and whether it is active, sorted, then each edge by its labels.
fn contents(diagram: &Diagram) -> (Vec<(&str, bool)>, Vec<[&str; 3]>) {
    let graph = diagram.graph().unwrap();
    let mut nodes: Vec<_> = graph.nodes().iter().map(|node| (node.label.as_str(), node.active)).collect();
    nodes.sort_unstable();
    let label = |node: usize| graph.nodes()[node].label.as_str();
    (nodes, graph.edges().iter().map(|edge| [label(edge.from), label(edge.to), &edge.label]).collect())
}

fn reread(diagram: &Diagram) -> (Diagram, String) {
    let source = diagram.to_mermaid().unwrap();
    (Diagram::from_mermaid(&source).unwrap_or_else(|error| panic!("{error}\n{source}")), source)
}

#[test]
fn an_emitted_graph_parses_back_the_same() {
    for seed in 0..100 {
        let mut dice = Dice(seed);
        let arrows = arrows(&mut dice);
        let mut diagram = dice.pick(&[Diagram::state, Diagram::digraph])(Graph::new(&[], &arrows).unwrap());
        if dice.below(2) == 0 {
            diagram.activate(arrows[0].to).unwrap();
        }
        let (parsed, source) = reread(&diagram);
        assert_eq!(contents(&parsed), contents(&diagram), "{source}");
    }
}

#[test]
fn an_emitted_sequence_parses_back_the_same() {
    let page = Page { width: 400, frame: false };
    for seed in 0..30 {
        let diagram = Diagram::sequence(&AWKWARD, &arrows(&mut Dice(seed))).unwrap();
        let (parsed, source) = reread(&diagram);
        assert_eq!(parsed.draw(page), diagram.draw(page), "{source}");
    }
}

#[test]
fn labels_show_as_their_authors_meant() {
    for (written, shown) in [
        ("\"<b>Title</b><br/><i>a &amp; b</i>\"", "Title\na & b"),
        ("\"List<T> #lt;b#gt; &#9829;\"", "List<T> <b> ♥"),
        ("\"<<interface>> Store\"", "<<interface>> Store"),
        ("\"`**bold** and _it_, snake_case_name`\"", "bold and it, snake_case_name"),
        ("fa:fa-user Sign in", "Sign in"),
        ("\"one\\ntwo\"", "one\ntwo"),
        ("\"<div style='color:red'><img src='x.png'/>Logo</div>\"", "Logo"),
        ("\"<align=left>a</align>\"", "a"),
        ("\"red\u{1b}[31m\u{202e}\"", "red"),
    ] {
        let diagram = Diagram::from_mermaid(&format!("flowchart TD\na[{written}]")).unwrap();
        assert_eq!(contents(&diagram).0, [(shown, false)]);
    }
}

#[test]
fn a_label_given_to_a_subgraph_by_an_edge_is_kept() {
    assert!(draw("flowchart TD\na --> g[Workers]\nsubgraph g\nx\nend").contains("Workers"));
}

#[test]
fn a_hash_in_a_message_is_text_unless_it_stands_alone() {
    let drawing = draw("sequenceDiagram\n% aside\na->>b: merge PR #12 in C#\nb->>a: x#59; y # remark");
    assert!(drawing.contains(" merge PR #12 in C# ") && drawing.contains(" x; y ") && !drawing.contains("remark"));
}

#[test]
fn styling_and_the_way_that_source_is_saved_change_nothing() {
    let plain = "flowchart LR\na --> b";
    for source in [
        "\u{feff}flowchart LR\r\na --> b\r\n",
        "flowchart LR\ra --> b\r",
        "\n```mermaid\nflowchart LR\na --> b\n```\n",
        "---\nconfig:\n  theme: forest\n---\n%% a comment\ngraph LR;a-->b;",
        "%%{init: {'theme':'base'}}%%\nflowchart LR\na:::x e1@--> b\ne1@{ animate: true }\nclassDef x fill:#f9f
        linkStyle 0 stroke:#f00\nclick a \"https://example.org\"\nstyle b color:red\naccTitle: hidden",
    ] {
        assert_eq!(draw(source), draw(plain), "{source}");
    }
}

#[test]
fn a_syntax_error_names_its_line() {
    for (source, at) in [
        ("flowchart TD\na --> b\nb[open --> c", 3),
        ("---\ntitle: t\n---\n%% c\n%%{init: {}}%%\nflowchart TD\n\na[\"<b>é</b>#9829;\"] --> b\nb --> -->", 9),
        ("```mermaid\r\nflowchart TD\r\na[f(x)]\r\n```", 3),
        ("stateDiagram-v2\na --> b\n\n--> c", 4),
        ("sequenceDiagram\na->>b: x\ndeactivate b", 3),
        ("sequenceDiagram\na->>b: x; y", 2),
        ("\n\nhello there", 3),
    ] {
        let error = Diagram::from_mermaid(source).unwrap_err();
        assert!(matches!(error, Error::Syntax { line, .. } if line == at), "{source}\n{error}");
    }
}

#[test]
fn other_kinds_of_mermaid_are_refused_by_name() {
    assert!(Diagram::from_mermaid("pie\n\"a\": 1").unwrap_err().to_string().contains("`pie` diagram cannot be drawn"));
}

#[test]
fn too_much_is_refused_with_fallbacks() {
    let lines = |count: usize, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    for body in [
        lines(100_000, |_| "a --> b\n".to_owned()),
        lines(limits::EDGES + 1, |_| "a --> b\n".to_owned()),
        lines(limits::NODES + 1, |node| format!("n{node}\n")),
        lines(limits::NESTING + 2, |depth| format!("subgraph g{depth}\n")) + &"end\n".repeat(limits::NESTING + 2),
        lines(144, |pair| format!("n{} -->|{pair}| n{}\n", pair / 12, pair % 12)),
    ] {
        let error = draw_within(&format!("flowchart TD\n{body}"), 78).map(drop).unwrap_err();
        assert!(matches!(error, Error::Illegible { .. }) && error.to_string().contains("Instead: "), "{error}");
    }
}

#[test]
fn damaged_source_is_drawn_within_the_width_or_refused() {
    let sources = [
        "graph LR\nsubgraph s [\"T é\"]\na[\"<b>注</b> &#38;\"] -->|x\\n| b{c}\nend\ns -.-> d\nd --> d\n",
        "stateDiagram-v2\n[*] --> a: é\nstate a {\nb --> [*]\n--\nc\n}\nstate f <<fork>>\na --> f\nnote left of a: n\n",
        "sequenceDiagram\nbox T\nactor a as é\nend\nalt x\na->>+b: 注 #1\nelse\nb-->>-b: y\nend\nNote over a,b: n\n",
    ];
    let mut drawn = 0;
    for seed in 0..600 {
        let mut dice = Dice(seed);
        let mut chars: Vec<char> = dice.pick(&sources).chars().collect();
        for _ in 0..1 + dice.below(2) {
            let (at, other) = (dice.below(chars.len()), dice.pick(&chars));
            chars[at] = dice.pick(&[other, other, other, '\0', '\u{301}', '\t']);
        }
        drawn += usize::from(draw_within(&String::from_iter(chars), dice.pick(&[12, 24, 78])).is_ok());
    }
    assert!(drawn > 60, "{drawn}");
}

#[test]
fn a_node_called_end_is_told_apart_from_a_stray_end() {
    let refusal = |body: &str| Diagram::from_mermaid(&format!("graph TD\n{body}")).unwrap_err().to_string();
    assert!(refusal("start --> end").contains("`end` is a keyword"));
    assert!(!refusal("a --> b\nend").contains("keyword"));
    assert!(Diagram::from_mermaid("graph TD\nEnd --> done[end]").is_ok());
}
