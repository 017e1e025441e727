//! `cargo bench -p backchannel-diagrams [-- CORPUS.jsonl]`
//!
//! Times parsing and drawing beside boxmaid, on a corpus (JSON lines with mermaid in `source`) if one is given, and on
//! large generated inputs. Each time is the least of several runs.

#[path = "../tests/diagrams/dice.rs"]
mod dice;

use std::hint::black_box;
use std::time::Instant;

use backchannel_diagrams::{Arrow, Diagram, Error, Graph, MatrixOptions, Page, limits};
use dice::Dice;

fn draw(source: &str) -> Result<String, Error> {
    Diagram::from_mermaid(source)?.draw(Page::default())
}

fn milliseconds<T>(runs: usize, work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1000.0
    };
    (0..runs).map(once).fold(f64::INFINITY, f64::min)
}

fn main() {
    match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(path) => corpus(&std::fs::read_to_string(path).expect("the corpus is readable")),
        None => println!("no corpus given, so no comparison with boxmaid"),
    }
    large_inputs();
}

fn corpus(rows: &str) {
    let source = |row: &str| Some(serde_json::from_str::<serde_json::Value>(row).ok()?["source"].as_str()?.to_owned());
    let sources: Vec<String> = rows.lines().map(|row| source(row).expect("each row has a source")).collect();
    let options = boxmaid::Options { width: 78, ascii: false };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for source in &sources {
        ours.push(milliseconds(5, || draw(source)));
        theirs.push(milliseconds(5, || boxmaid::render(source, &options).map(|picture| picture.lines())));
    }
    let [ours, theirs] = [ours, theirs].map(|mut times| {
        times.sort_by(f64::total_cmp);
        [times.iter().sum(), times[times.len() / 2], times[times.len() * 95 / 100]]
    });
    for (index, (name, target)) in [("total", 0.5), ("median", 1.0), ("p95", 0.5)].into_iter().enumerate() {
        let (ours, theirs) = (ours[index], theirs[index]);
        println!("corpus {name}: {ours:.3} ms, boxmaid {theirs:.3} ms, ratio {:.2} (target {target})", ours / theirs);
    }
    let drawings: Vec<String> = sources.iter().filter_map(|source| draw(source).ok()).collect();
    // A legend follows the last empty line, and has numbered labels or the keys of actors.
    let has_legend = |drawing: &&String| {
        drawing
            .rsplit_once("\n\n")
            .is_some_and(|(_, last)| last.starts_with("[1] ") || last.contains(" = ") && !last.contains('│'))
    };
    let legends = drawings.iter().filter(has_legend).count();
    println!("corpus: {} of {} drawn, {legends} with a legend (target 10%)", drawings.len(), sources.len());
}

/// Edges lead to one of the `reach` nodes before, so a small reach gives a long thin graph and a large one a tangle.
fn flowchart(dice: &mut Dice, nodes: usize, edges: usize, reach: usize, groups: usize) -> String {
    let mut source = format!("flowchart {}\n", dice.pick(&["TD", "LR"]));
    for group in 0..groups {
        let members: String =
            (group * nodes / groups..(group + 1) * nodes / groups).map(|node| format!("n{node}\n")).collect();
        source += &format!("subgraph g{group}\n{members}end\n");
    }
    (0..nodes).for_each(|node| source += &format!("n{node}[\"step {node}{}\"]\n", dice.words(1)));
    for edge in 0..edges {
        let to = 1 + edge % (nodes - 1);
        let mut ends = [to - 1 - dice.below(reach.min(to)), to];
        ends.rotate_left(usize::from(dice.below(10) == 0));
        source += &format!("n{} -->{} n{}\n", ends[0], dice.pick(&["", "", "|on failure|"]), ends[1]);
    }
    source
}

fn large_inputs() {
    for (nodes, target) in [(100, " (target 100 ms)"), (400, "")] {
        let (mut slowest, mut drawn, mut count) = (0.0_f64, 0, 0);
        for (seed, (density, reach)) in (0..).zip([(2, 3), (2, 400), (3, 5), (3, 20), (4, 8), (4, 400), (16, 400)]) {
            for groups in [0, 5, 20] {
                let source = flowchart(&mut Dice(seed), nodes, (nodes * density / 2).min(limits::EDGES), reach, groups);
                slowest = slowest.max(milliseconds(3, || draw(&source)));
                (drawn, count) = (drawn + usize::from(draw(&source).is_ok()), count + 1);
            }
        }
        println!("{nodes} nodes: slowest of {count} graphs {slowest:.1} ms{target}; {drawn} drawn, the rest refused");
    }
    let source = flowchart(&mut Dice(0), 1000, 100_000, 1000, 0);
    let arrows = vec![Arrow { from: "a", to: "b", label: "" }; 100_000];
    let as_mermaid = milliseconds(3, || draw(&source).expect_err("it is refused"));
    let as_list = milliseconds(3, || Graph::new(&[], &arrows).expect_err("it is refused"));
    println!("100,000 edges refused: {as_mermaid:.4} ms as mermaid, {as_list:.4} ms as a list (target: at once)");
    let fan = |side: &str| (0..320).map(|node| format!("{side}{node}")).collect::<Vec<_>>().join(" & ");
    let product = format!("flowchart TD\n{} --> {}", fan("a"), fan("b"));
    println!(
        "102,400 edges written with `&` refused: {:.3} ms",
        milliseconds(3, || draw(&product).expect_err("it is refused"))
    );

    let mut dice = Dice(0);
    let keys: Vec<String> = (0..256).map(|key| format!("k{key}")).collect();
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    for (rows, columns) in [(40, 30), (256, 256)] {
        let cells: Vec<Vec<f64>> = (0..rows).map(|_| (0..columns).map(|_| dice.below(100) as f64).collect()).collect();
        let matrix =
            Diagram::matrix(&keys[..rows], &keys[..columns], &cells, MatrixOptions::default()).expect("it is sound");
        let time = milliseconds(3, || matrix.draw(Page { width: 600, frame: false }).expect("it fits"));
        println!("{rows} by {columns} matrix seriated and drawn: {time:.2} ms");
    }
}
