//! What a writer can rely on.

use backchannel_markdown::{Document, Kind, MOST_WARNINGS};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::Event;

fn math(source: &str) -> Vec<String> {
    let formula = |(event, _): &(Event, _)| match event {
        Event::InlineMath(tex) => Some(tex.to_string()),
        Event::DisplayMath(tex) => Some(format!("display {}", tex.trim())),
        _ => None,
    };
    Document::parse(source).events().iter().filter_map(formula).collect()
}

/// Checks the kind, line and fallback of each warning, with either line ending.
#[track_caller]
fn assert_warns(source: &str, expected: &[(Kind, usize, &str)]) {
    for source in [source.to_owned(), source.replace('\n', "\r\n")] {
        let warnings = Document::parse(&source).warnings();
        let fallbacks: Vec<_> = warnings.iter().map(|warning| warning.fallback.replace('\r', "")).collect();
        let found: Vec<_> = warnings.iter().zip(&fallbacks).map(|(w, text)| (w.kind, w.line, text.as_str())).collect();
        assert_eq!(found, expected, "{source:?}\n{warnings:#?}");
    }
}

fn mermaid(body: &str) -> String {
    format!("Plan:\n```mermaid\n{body}\n```\n")
}

#[test]
fn money_and_shell_variables_are_text() {
    for source in [
        "from $10k–$500k",
        "$5 and $10",
        "US$ 5 or US$ 6",
        "${HOME}/${USER}",
        r#"echo "$a"$b"#,
        r"\$x\$",
        "`$x$` and\n\n    $y$\n\n```latex\n$\\bogus$\n```",
        "$a\n\nb$",
        "- costs $a\n- or b$",
        "| $a | b$ |\n|---|---|",
        "pid $$ here, and $$$",
        "https://example.com/?$filter=a&$top=b and [a](x/$a_$b)",
    ] {
        assert_eq!(math(source), [""; 0], "{source}");
        assert_warns(source, &[]);
    }
}

#[test]
fn a_rejected_closer_may_open_the_next_formula() {
    assert_eq!(math("$5 and $10 and $x$"), ["x"]);
}

#[test]
fn each_way_of_writing_math_is_read_whole() {
    assert_eq!(math(r"$a_1 * b_1 * c$, \(x<y>z\) and **$[a](b)$**"), ["a_1 * b_1 * c", "x<y>z", "[a](b)"]);
    assert_eq!(
        math("$$\na\n- b\n\n= c\n$$\n\n\\[\nd \\\\[2pt] e\n\\]"),
        ["display a\n- b\n\n= c", "display d \\\\[2pt] e"]
    );
    assert_eq!(math("> $$\n> a > b\n> $$"), ["display a > b"]);
    assert_warns("$α + \\text{naïve} \\* x$ and\n```math\n\\begin{pmatrix}1\\\\2\\end{pmatrix}\n```", &[]);
}

#[test]
fn katex_names_what_it_rejects() {
    assert_warns("one\n\n$\\bogusmacro{x}$", &[(Kind::MathParseError, 3, "$\\bogusmacro{x}$")]);
    assert_eq!(
        Document::parse("$\\bogusmacro{x}$").warnings()[0].message,
        "Undefined control sequence: \\bogusmacro at position 1"
    );
    assert_warns("```math\n\\frac{1\n```", &[(Kind::MathParseError, 1, "```math\n\\frac{1\n```")]);
}

#[test]
fn tex_that_the_guard_took_is_reported() {
    assert_warns(
        "so $ \\alpha $ and\n$x^{2}$3",
        &[(Kind::MathDemoted, 1, "$ \\alpha $"), (Kind::MathDemoted, 2, "$x^{2}$")],
    );
}

#[test]
fn unclosed_math_is_reported_with_the_rest_of_its_line() {
    assert_warns("a \\(x + y\nb", &[(Kind::MathUnclosed, 1, "\\(x + y")]);
    assert_warns("\\(x\n\ny\\)", &[(Kind::MathUnclosed, 1, "\\(x")]);
    assert_warns("\\[ \\]", &[(Kind::MathUnclosed, 1, "\\[ \\]")]);
    assert_warns("\\(5$\\)", &[(Kind::MathUnclosed, 1, "\\(5$\\)")]);
    assert_warns("a\n\n> 1. $$ x\n", &[(Kind::MathUnclosed, 3, "$$ x")]);
}

#[test]
fn a_fence_is_closed_only_by_one_as_long() {
    assert_warns("a\n````rust\nlet x;\n```\nb", &[(Kind::FenceUnclosed, 2, "````rust")]);
    assert_warns("~~~", &[(Kind::FenceUnclosed, 1, "~~~")]);
    assert_warns("```\n```\n- a\n  ~~~\n  b\n  ~~~~\n\n> ```\n> c\n> ```", &[]);
}

#[test]
fn a_sound_flowchart_is_silent() {
    let chart = "flowchart LR\n  A[\"`**Plan**\n  | a | b |\n  |---|---|\n  | 1 | 2 |`\"] -->|x<br/>y| B{\"a < b > c\"}\n  \
                 subgraph S [<b>All</b>]\n    B\n  end\n  classDef key font-weight:bold";
    assert_warns(&mermaid(chart), &[]);
    assert_warns("````markdown\n```mermaid\nnonsense\n```\n````", &[]);
}

#[test]
fn a_markdown_string_may_hold_code() {
    for label in ["run `ls` first", "`ls`", "`a` and `Vec<T>`"] {
        assert_warns(&mermaid(&format!("flowchart TD\nA[\"`{label}`\"] -- \"`{label}`\" --> B")), &[]);
    }
}

#[test]
fn a_macro_cannot_grow_without_end() {
    let long = format!(r"$\def\a{{{}\a}}\a$", "x".repeat(9000));
    for source in [r"$\def\a#1{\a{#1#1}}\a{x}$", &long, &format!("${}$", "x".repeat(10_001))] {
        assert_eq!(Document::parse(source).warnings()[0].kind, Kind::MathParseError);
    }
    assert_warns(r"$\def\R{\mathbb{R}} \R^2$ and $\color{#123456} x$", &[]);
}

#[test]
fn a_comparison_in_a_label_is_no_tag() {
    for line in ["A{i<n} --> B", "A(x<y) --> B", "A -->|x<y| B --> C", "A[x<y] --> B", "A[\"x<y\"] --> B"] {
        assert_warns(&mermaid(&format!("flowchart TD\n{line}")), &[]);
    }
}

#[test]
fn each_shape_and_link_of_the_dialect_is_silent() {
    let chart = "%% note\ngraph RL\na[x] --> b(x) <--> c([x]) -.-> d[[x]] ==> e[(x)] <==> f((x)) --- g{x}\n\
                 h{{x}} -- text --> i>x] & j:::key\nstyle a fill:#f9f,stroke-dasharray:5 5\nclassDef key color:red";
    assert_warns(&mermaid(chart), &[]);
}

#[test]
fn each_other_type_of_diagram_is_unsupported_rather_than_broken() {
    let types = "classDiagram stateDiagram erDiagram gantt gitGraph journey timeline mindmap quadrantChart \
                 xychart-beta requirementDiagram C4Context sankey-beta block-beta";
    for other in types.split(' ') {
        assert_warns(&mermaid(other), &[(Kind::DiagramUnsupported, 3, other)]);
    }
}

#[test]
fn a_diagram_that_cannot_be_drawn_falls_back_to_its_source() {
    for other in ["sequenceDiagram\nA->>B: hi", "pie\n\"a\": 1", "stateDiagram-v2\n[*] --> A", "sequenceDiagram\n???"] {
        assert_warns(&mermaid(other), &[(Kind::DiagramUnsupported, 3, other)]);
    }
    for (broken, line) in [("A --> B", 3), ("flowchart TD\nA --> B\nend", 5), ("graph TD\nA[\"`open", 4)] {
        assert_warns(&mermaid(broken), &[(Kind::DiagramParseError, line, broken)]);
    }
    assert_warns("> ```mermaid\n> nonsense\n> ```", &[(Kind::DiagramParseError, 2, "nonsense")]);
}

#[test]
fn a_diagram_past_a_limit_is_refused_by_name() {
    let lines = |count: usize, line: fn(usize) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
    for (body, limit) in [
        (lines(301, |n| format!("n{n}")), "300 nodes"),
        (lines(601, |_| "a --> b".into()), "600 edges"),
        (format!("a[{}]", "x".repeat(2001)), "2000 characters"),
        (lines(3000, |_| "%% padding".into()), "24000 characters"),
    ] {
        let [warning] = &Document::parse(&mermaid(&format!("graph TD\n{body}"))).warnings()[..] else {
            panic!("{limit}")
        };
        assert!(warning.kind == Kind::DiagramUnsupported && warning.message.contains(limit), "{warning:?}");
        assert!(warning.fallback.ends_with('…') && warning.fallback.chars().count() == 280);
    }
}

#[test]
fn markup_that_a_label_shows_as_typed_is_reported() {
    for (lines, line, shown) in [
        ("A --> B\n  B[**bold**]", 5, "B[**bold**]"),
        ("A[\"<span>x</span>\"]", 4, "A[\"<span>x</span>\"]"),
        ("A[\"Vec<Thing>\"]", 4, "A[\"Vec<Thing>\"]"),
        ("A -->|**yes**| B", 4, "A -->|**yes**| B"),
        ("A[\"`see\n  [docs](x.md)`\"]", 5, "[docs](x.md)`\"]"),
        ("A -- \"`| a |\n  |---|\n  | 1 |`\" --> B", 4, "A -- \"`| a |"),
        ("subgraph S[\"`| a |\n  |---|`\"]\n  A\n  end", 4, "subgraph S[\"`| a |"),
    ] {
        assert_warns(&mermaid(&format!("flowchart TD\n  {lines}")), &[(Kind::DiagramLabelLiteral, line, shown)]);
    }
}

#[test]
fn only_the_first_warnings_are_given() {
    let warnings = Document::parse(&"$\\nope$ \\(\n\n".repeat(40)).warnings();
    assert_eq!(warnings.iter().map(|warning| warning.line).collect::<Vec<_>>(), [1, 1, 3, 3, 5, 5, 7, 7, 9, 9]);
}

#[test]
fn deep_nesting_is_no_danger() {
    let groups = format!("graph TD\n{}a\n{}", "subgraph x\n".repeat(1500), "end\n".repeat(1500));
    for source in [format!("$x{}$", "^{".repeat(20_000)), mermaid(&groups), format!("{} $\\no$", ">".repeat(20_000))] {
        assert!(Document::parse(&source).warnings().len() <= 1);
    }
}

#[test]
fn a_handle_in_prose_is_a_mention() {
    for source in [
        "@claude-4c7289d1",
        "ask (@claude-4c7289d1), twice: @claude-4c7289d1.",
        "**@claude-4c7289d1**'s turn",
        "_@claude-4c7289d1_",
        "# @claude-4c7289d1:42",
        "| a |\n|---|\n|@claude-4c7289d1|",
        "> - &#64;claude-4c7289d1--now",
        "请看@claude-4c7289d1的",
        "$x$ @claude-4c7289d1 $y$",
    ] {
        assert_eq!(Document::parse(source).mentions(), ["claude-4c7289d1"], "{source}");
    }
}

#[test]
fn a_handle_that_is_quoted_linked_or_part_of_a_word_is_inert() {
    for source in [
        "claude-4c7289d1",
        "`@claude-4c7289d1`",
        "```\n@claude-4c7289d1\n```",
        "log:\n\n    @claude-4c7289d1",
        "[@claude-4c7289d1](x) ![@claude-4c7289d1](y)",
        "<https://x.dev/@claude-4c7289d1> https://x.dev/@claude-4c7289d1 (www.x.dev/@claude-4c7289d1)",
        "ben@claude-4c7289d1 **ben**@claude-4c7289d1 josé@claude-4c7289d1",
        "<!-- @claude-4c7289d1 -->",
        "$@claude-4c7289d1$",
    ] {
        assert_eq!(Document::parse(source).mentions(), [""; 0], "{source}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_parses_and_no_mask_shows(pieces in prop::collection::vec(prop::sample::select(&[
        "$", "$$", "\\(", "\\)", "\\[", "\\]", "\\", "`", "```", "\n", "\n\n", "\r\n", " ", "    ", "> ", "- ", "|", "|-|\n", "*", "_",
        "[", "]", "](", ")", "]: ", "<", ">", "<b>", "x", "é", "5", "@a-b", "://", "&amp;", "# ", "mermaid", "math", "^{",
    ][..]), 0..24)) {
        let source = pieces.concat();
        let document = Document::parse(&source);
        let warnings = document.warnings();
        prop_assert!(warnings.len() <= MOST_WARNINGS);
        prop_assert!(warnings.iter().all(|warning| (1..=source.lines().count()).contains(&warning.line)));
        prop_assert!(document.mentions().iter().all(|handle| handle.starts_with("a-b")));
        prop_assert!(!format!("{:?}", document.events()).contains('%'), "{source:?}");
    }
}
