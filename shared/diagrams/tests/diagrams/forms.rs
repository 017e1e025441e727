//! Diagrams given as lists, and FSL.

use backchannel_diagrams::fsl::{self, Transition};
use backchannel_diagrams::{Arrow, Diagram, Error, Graph, MatrixOptions, Page};
use insta::assert_snapshot;

use crate::dice::Dice;

const BARE: MatrixOptions = MatrixOptions { seriate: true, pin_rows: false, pin_columns: false, totals: false };

fn graph(edges: &[(&str, &str)]) -> Graph {
    Graph::new(&[], &edges.iter().map(|&(from, to)| Arrow { from, to, label: "" }).collect::<Vec<_>>()).unwrap()
}

fn drawn(diagram: Result<Diagram, Error>) -> String {
    diagram.unwrap().draw(Page::default()).unwrap()
}

#[test]
fn the_active_state_is_marked_and_the_frame_is_square() {
    let mut diagram = Diagram::state(Graph::from_fsl(&[], "shut 'pull' -> \"半 open\" 'push' -> shut;").unwrap());
    diagram.activate("半 open").unwrap();
    assert_snapshot!(diagram.draw(Page { width: 40, frame: true }).unwrap());
    assert!(diagram.activate("gone").unwrap_err().to_string().contains("not one of 'shut', '半 open'"));
}

#[test]
fn fsl_reads_back_whatever_is_written() {
    let names = ["a", "two words", "say \"hi\"", "back\\slash", "x->y", "it's", "a;b", "**", "注文", "a-", ">b", "50%"];
    for seed in 0..300 {
        let mut dice = Dice(seed);
        let transitions: Vec<_> = (0..1 + dice.below(5))
            .map(|_| Transition {
                from: dice.pick(&names).to_owned(),
                to: dice.pick(&names).to_owned(),
                action: dice.pick(&[None, Some("go"), Some("it's; \"late\""), Some("a -> b")]).map(str::to_owned),
            })
            .collect();
        let written = fsl::write(&transitions, Some(dice.pick(&names)));
        assert_eq!(fsl::parse(&written).unwrap(), transitions, "{written}");
    }
}

#[test]
fn broken_fsl_names_its_line() {
    for source in ["a -> b;\nb => c;", "a -> b;\nb 'go -> c;", "a -> b;\n\"b -> c;", "a -> b;\nb ->"] {
        assert!(matches!(fsl::parse(source), Err(Error::Syntax { line: 2, .. })), "{source}");
    }
}

#[test]
fn a_tree_is_an_indented_list() {
    let edges = [("r", "a"), ("r", "b"), ("a", "c"), ("b", "d")];
    assert_eq!(drawn(Diagram::tree("r", graph(&edges))), "r\n├─ a\n│  └─ c\n└─ b\n   └─ d");
}

#[test]
fn a_tree_wraps_its_labels_and_keeps_those_of_its_edges() {
    let edges =
        [Arrow { from: "r", to: "a name that is long", label: "if set" }, Arrow { from: "r", to: "b", label: "" }];
    let tree = Diagram::tree("r", Graph::new(&[], &edges).unwrap()).unwrap();
    assert_eq!(tree.draw(Page { width: 20, frame: false }).unwrap(), "r\n├─ a name that is\n│  long (if set)\n└─ b");
}

#[test]
fn what_is_not_a_tree_is_refused() {
    let why = |edges: &[(&str, &str)]| Diagram::tree("r", graph(edges)).unwrap_err().to_string();
    assert!(why(&[("r", "a"), ("r", "b"), ("a", "b")]).contains("reaches 'b' twice"));
    assert!(why(&[("r", "a"), ("a", "r")]).contains("reaches 'r' twice"));
    assert!(why(&[("r", "a"), ("b", "c"), ("c", "b")]).contains("'b' cannot be reached"));
}

#[test]
fn a_matrix_has_shades_totals_and_a_verdict() {
    let cells = [vec![9.0, 0.0, 7.0], vec![0.0, 12.0, 0.5], vec![8.0, 1.0, 9.0]];
    let (rows, columns) = (["parser", "文書", "lexer"], ["ann", "documentation team", "cy"]);
    assert_snapshot!(drawn(Diagram::matrix(&rows, &columns, &cells, MatrixOptions::default())));
}

/// Keys of one letter each, and cells that are high where a row and a column are in the same block.
struct Planted {
    rows: Vec<String>,
    columns: Vec<String>,
    noise: u64,
}

impl Planted {
    const BLOCKS: usize = 4;

    fn block(key: &str) -> usize {
        usize::from(key.as_bytes()[0]) % Self::BLOCKS
    }

    fn shuffled(dice: &mut Dice) -> Self {
        let mut keys = |first: u8| {
            let mut keys: Vec<String> =
                (0..8 + dice.below(16) as u8).map(|key| char::from(first + key).into()).collect();
            (1..keys.len()).for_each(|index| keys.swap(index, dice.below(index + 1)));
            keys
        };
        Self { rows: keys(b'a'), columns: keys(b'A'), noise: dice.0 }
    }

    /// The same table in the order in which it is drawn, and the verdict.
    fn seriated(&self, options: MatrixOptions) -> (Self, String) {
        let cell = |row: &String, column: &String| {
            let noise =
                Dice(self.noise ^ (u64::from(row.as_bytes()[0]) << 8 | u64::from(column.as_bytes()[0]))).below(4);
            (noise + 10 * usize::from(Self::block(row) == Self::block(column))) as f64
        };
        let cells: Vec<Vec<f64>> =
            self.rows.iter().map(|row| self.columns.iter().map(|column| cell(row, column)).collect()).collect();
        let [rows, columns] =
            [&self.rows, &self.columns].map(|keys| keys.iter().map(String::as_str).collect::<Vec<_>>());
        let drawing = drawn(Diagram::matrix(&rows, &columns, &cells, options));
        let (table, verdict) = drawing.split_once("\n\n").unwrap();
        let columns = table.lines().next().unwrap().split_whitespace().map(str::to_owned).collect();
        let rows = table.lines().skip(1).map(|line| line[..1].to_owned()).collect();
        (Self { rows, columns, noise: self.noise }, verdict.replace('\n', " "))
    }
}

#[test]
fn seriation_recovers_planted_blocks_and_is_then_at_rest() {
    for seed in 0..40 {
        let (once, verdict) = Planted::shuffled(&mut Dice(seed)).seriated(BARE);
        assert!(verdict.contains("% tighter"), "{verdict}");
        for keys in [&once.rows, &once.columns] {
            let runs = keys.chunk_by(|a, b| Planted::block(a) == Planted::block(b)).count();
            assert_eq!(runs, Planted::BLOCKS, "seed {seed}: {keys:?}");
        }
        let (twice, verdict) = once.seriated(BARE);
        assert_eq!((twice.rows, twice.columns), (once.rows, once.columns));
        assert!(verdict.ends_with("(unchanged); both axes kept"), "{verdict}");
    }
}

#[test]
fn a_pinned_axis_keeps_its_order() {
    let table = Planted::shuffled(&mut Dice(1));
    let (drawn, verdict) = table.seriated(MatrixOptions { pin_rows: true, ..BARE });
    assert!(drawn.rows == table.rows && drawn.columns != table.columns);
    assert!(verdict.ends_with("rows pinned, columns reordered"), "{verdict}");
    let (drawn, _) = table.seriated(MatrixOptions { pin_columns: true, ..BARE });
    assert!(drawn.rows != table.rows && drawn.columns == table.columns);
}

#[test]
fn a_faulty_matrix_is_refused_by_argument() {
    let why = |rows: &[&str], cells: &[Vec<f64>]| Diagram::matrix(rows, &["x"], cells, BARE).unwrap_err().to_string();
    assert!(why(&["a", "a"], &[]).contains("`rowKeys` has 'a' twice"));
    assert!(why(&["a"], &[]).contains("`cells` has 0 rows"));
    assert!(why(&["a"], &[vec![1.0, 2.0]]).contains("2 values; it needs 1"));
    for value in [-1.0, f64::NAN, 1e308] {
        assert!(why(&["a"], &[vec![value]]).contains("values run from 0"));
    }
}
