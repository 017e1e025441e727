//! What the tracer reads in a drawing is exactly what went in.

use backchannel_diagrams::{Diagram, Error, Graph, Head, Shape, Stroke};

use crate::dice::Dice;
use crate::tracer::{Edge, Reading, squash, trace};
use crate::{draw, draw_within};

/// A flowchart with cycles, parallel edges, loops and nested subgraphs, and what a reader should find in it.
fn random_flowchart(dice: &mut Dice) -> (String, Reading) {
    let (nodes, groups) = (1 + dice.below(14), dice.pick(&[0, 0, 1, 2, 5]));
    let wordiness = dice.pick(&[0, 1, 4]);
    let names: Vec<String> = (0..groups + nodes).map(|index| format!("N{index}{}", dice.words(wordiness))).collect();
    let shown: Vec<String> = names.iter().map(|name| squash(&name.replace("<br>", ""))).collect();
    let parents: Vec<Option<usize>> =
        (0..names.len()).map(|index| dice.below(index.min(groups) + 1).checked_sub(1)).collect();
    let mut source = format!("flowchart {}\n", dice.pick(&["TD", "TD", "LR", "LR", "BT", "RL"]));
    let mut stack = vec![(None, 0)];
    while let Some((parent, from)) = stack.pop() {
        let Some(index) = (from..names.len()).find(|&index| parents[index] == parent) else {
            source += if parent.is_some() { "end\n" } else { "" };
            continue;
        };
        stack.push((parent, index + 1));
        if index < groups {
            source += &format!(
                "subgraph n{index} [\"{}\"]\n{}",
                names[index],
                dice.pick(&["", "", "direction LR\n", "direction TB\n"])
            );
            stack.push((Some(index), 0));
        } else {
            let (open, close) = dice.pick(&[('[', ']'), ('(', ')'), ('{', '}')]);
            source += &format!("n{index}{open}\"{}\"{close}\n", names[index]);
        }
    }
    let mut expected = Reading::default();
    let plain = dice.below(2) == 0;
    for _ in 0..dice.below(nodes * 2 + 2) {
        let [from, to] =
            [0; 2].map(|_| if dice.below(8) == 0 { dice.below(names.len()) } else { groups + dice.below(nodes) });
        let arrows = [
            ("-->", ' ', '>', '-'),
            ("-.->", ' ', '>', '.'),
            ("==>", ' ', '>', '='),
            ("---", ' ', ' ', '-'),
            ("-.-", ' ', ' ', '.'),
            ("<-->", '>', '>', '-'),
            ("--x", ' ', 'x', '-'),
            ("--o", ' ', 'o', '-'),
            ("<==>", '>', '>', '='),
        ];
        let (arrow, tail, head, stroke) = if plain { arrows[0] } else { dice.pick(&arrows) };
        let label = if dice.below(2) == 0 { format!("e{}", dice.words(wordiness)) } else { String::new() };
        source += &format!(
            "n{from} {arrow}{} n{to}\n",
            if label.is_empty() { label.clone() } else { format!("|\"{label}\"|") }
        );
        expected.edges.push(Edge::new((&shown[from], tail), (&shown[to], head), &label.replace("<br>", ""), stroke));
    }
    expected.nodes = shown
        .iter()
        .zip(parents)
        .map(|(name, parent)| (name.clone(), parent.map(|group| shown[group].clone())))
        .collect();
    expected.nodes.sort();
    expected.edges.sort();
    (source, expected)
}

fn assert_reads_as(drawing: &str, expected: &Reading, context: &str) {
    let reading = trace(drawing).unwrap_or_else(|fault| panic!("{fault}\n{context}\n{drawing}"));
    let strays =
        |a: &Reading, b: &Reading| a.edges.iter().filter(|edge| !b.edges.contains(edge)).cloned().collect::<Vec<_>>();
    let (missing, false_edges) = (strays(expected, &reading), strays(&reading, expected));
    assert_eq!(reading.nodes, expected.nodes, "{context}\n{drawing}");
    assert!(reading == *expected, "missing {missing:?}\nfalse {false_edges:?}\n{context}\n{drawing}");
}

/// Traces the graphs of `DIAGRAM_SEEDS` seeds, or of `usual`, and returns the share that was refused.
fn trace_random_graphs(usual: u64, widths: &[usize]) -> f64 {
    let seeds = std::env::var("DIAGRAM_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap());
    let mut refused = 0;
    for seed in 0..seeds {
        let mut dice = Dice(seed);
        let (source, expected) = random_flowchart(&mut dice);
        let width = dice.pick(widths);
        match draw_within(&source, width) {
            Ok(drawing) => assert_reads_as(&drawing, &expected, &format!("seed {seed}, width {width}\n{source}")),
            Err(Error::Illegible { .. }) => refused += 1,
            Err(error) => panic!("{error}\n{source}"),
        }
    }
    f64::from(refused) / seeds as f64
}

#[test]
fn random_graphs_read_back_exactly() {
    let refused = trace_random_graphs(200, &[78, 78, 74, 160]);
    assert!(refused <= 0.01, "{refused} of them were refused");
}

#[test]
fn a_narrow_page_gives_a_true_drawing_or_a_refusal() {
    let refused = trace_random_graphs(100, &[12, 20, 30, 40, 50]);
    assert!(refused <= 0.5, "{refused} of them were refused");
}

fn reading_of(graph: &Graph) -> Reading {
    let name = |index: usize| {
        let node = &graph.nodes()[index];
        match node.shape {
            Shape::Start => "●".to_owned(),
            Shape::End => "◉".to_owned(),
            Shape::Choice => "◇".to_owned(),
            Shape::Bar => "█".to_owned(),
            _ => format!("{}{}", if node.active { "▶" } else { "" }, squash(&node.label)),
        }
    };
    let mark = |head: Option<Head>| match head {
        None => ' ',
        Some(Head::Cross) => 'x',
        Some(Head::Circle) => 'o',
        Some(_) => '>',
    };
    let edges = graph.edges().iter().filter_map(|edge| {
        let stroke = [(Stroke::Solid, '-'), (Stroke::Dotted, '.'), (Stroke::Thick, '=')]
            .into_iter()
            .find(|known| known.0 == edge.stroke)?;
        Some(Edge::new((&name(edge.from), mark(edge.tail)), (&name(edge.to), mark(edge.head)), &edge.label, stroke.1))
    });
    let nodes = graph.nodes().iter().enumerate().map(|(index, node)| (name(index), node.parent.map(name)));
    let mut reading = Reading { nodes: nodes.collect(), edges: edges.collect() };
    reading.nodes.sort();
    reading.edges.sort();
    reading
}

/// Checks the drawing of a flowchart or state diagram against the graph that was parsed.
pub fn assert_true_to_source(source: &str, drawing: &str) {
    let diagram = Diagram::from_mermaid(source).unwrap();
    let graph = diagram.graph().unwrap();
    let untitled = if graph.title().is_empty() { drawing } else { drawing.split_once("\n\n").unwrap().1 };
    assert_reads_as(untitled, &reading_of(graph), source);
}

#[test]
fn random_state_machines_read_back_exactly() {
    for seed in 0..100 {
        let mut dice = Dice(seed);
        let mut source =
            format!("stateDiagram-v2\ndirection {}\nstate c <<choice>>\nstate f <<fork>>\n", dice.pick(&["TB", "LR"]));
        source += dice.pick(&["", "state s1 {\n[*] --> s2\ns2 --> [*]\n}\n", "note right of s0: mind this\n"]);
        for _ in 0..1 + dice.below(10) {
            let states = ["[*]", "c", "f", "s0", "s1", "s2", "s3", "s4"];
            let from = dice.pick(&states);
            let to = Some(dice.pick(&states)).filter(|&to| to != from || to != "f").unwrap_or("s0");
            source += &format!("{from} --> {to}{}\n", dice.pick(&["", ": go", ": time is up"]));
        }
        assert_true_to_source(&source, &draw(&source));
    }
}

#[test]
fn a_label_with_no_room_goes_in_the_legend() {
    let source = "flowchart TD\na -->|Unbreakablylongword| b\na -.->|ok| b\nb ==> a\nb --- a";
    let drawing = draw_within(source, 23).unwrap();
    assert!(drawing.ends_with("\n\n[1] Unbreakablylongword"), "{drawing}");
    assert_true_to_source(source, &drawing);
}

#[test]
fn the_same_source_always_gives_the_same_drawing() {
    for seed in 0..30 {
        let (source, _) = random_flowchart(&mut Dice(seed));
        assert_eq!(draw_within(&source, 78), draw_within(&source, 78));
    }
}

/// Each line of the file is JSON with mermaid in `source`.
#[test]
#[ignore = "set DIAGRAM_CORPUS to the path of a corpus"]
fn every_graph_of_a_corpus_reads_back_exactly() {
    let corpus = std::fs::read_to_string(std::env::var("DIAGRAM_CORPUS").unwrap()).unwrap();
    let mut traced = 0;
    for row in corpus.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()) {
        let source = row["source"].as_str().unwrap();
        if Diagram::from_mermaid(source).is_ok_and(|diagram| diagram.graph().is_some()) {
            assert_true_to_source(source, &draw(source));
            traced += 1;
        }
    }
    assert!(traced > 0);
    println!("traced {traced} graphs");
}
