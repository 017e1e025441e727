//! What a reader gets, and what a writer cannot do to them.

mod flowcharts;
mod unmarked;

use backchannel_html::{Links, NoLinks, Relative, highlight_lines, render, render_file, style_sheet, style_sheet_for};
use backchannel_markdown::{Document, Kind, MOST_WARNINGS};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

struct Site;

impl Links for Site {
    fn narrative(&self, nid: &str, seq: Option<i64>) -> Option<String> {
        (nid == "claude-4c7289d1").then(|| format!("/n/{}", seq.unwrap_or(0)))
    }

    fn mention(&self, handle: &str) -> Option<String> {
        (handle == "claude-4c7289d1").then(|| "/who".to_owned())
    }

    fn protocol(&self, name: &str) -> Option<String> {
        (name == "idle").then(|| "/protocols/idle".to_owned())
    }

    fn file(&self, Relative { path, lines, anchor }: &Relative) -> Option<String> {
        let lines = lines.as_ref().map(|lines| format!("?{lines:?}")).unwrap_or_default();
        Some(format!("/files/{path}{lines}{}", anchor.as_ref().map(|anchor| format!("#{anchor}")).unwrap_or_default()))
    }

    fn image(&self, path: &str) -> Option<String> {
        Some(format!("/images/{path}"))
    }
}

fn html(source: &str) -> String {
    let html = render(source, "x:", &Site);
    assert_safe(&html);
    html[r#"<div class="markdown">"#.len()..html.len() - "</div>".len()].to_owned()
}

fn hrefs(source: &str) -> Vec<String> {
    html(source).split(" href=\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

fn mermaid(body: &str) -> String {
    format!("```mermaid\nflowchart TD\n{body}\n```\n")
}

fn without_tags(html: &str) -> String {
    let text: String = html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
    htmlize::unescape(text).into_owned()
}

/// Tags are balanced, nothing runs, and all that is loaded or linked is the site's own, or a link to the web.
#[track_caller]
fn assert_safe(html: &str) {
    let mut open = Vec::new();
    for tag in html.split('<').skip(1).map(|rest| rest.split_once('>').expect(html).0) {
        if let Some(name) = tag.strip_prefix('/') {
            assert_eq!(open.pop(), Some(name), "{html}");
            continue;
        }
        let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
        let active = "script style iframe object embed form base meta link use image foreignObject animate set video";
        assert!(active.split(' ').all(|active| !name.eq_ignore_ascii_case(active)), "{html}");
        assert!(name != "div" || open.is_empty(), "{html}");
        let parts: Vec<_> = attributes.split('"').collect();
        for (key, value) in parts.chunks_exact(2).map(|pair| (pair[0].trim(), pair[1])) {
            let allowed: &[&str] = match key {
                "href=" => &["/", "#x:", "http://", "https://", "mailto:"],
                "src=" => &["/images/"],
                "id=" => &["x:"],
                "style=" | "title=" | "alt=" => {
                    assert!(key != "style=" || !value.contains("url("), "{html}");
                    continue;
                }
                _ => &[""],
            };
            assert!(
                allowed.iter().any(|start| value.to_lowercase().starts_with(start)) && !value.starts_with("//"),
                "{html}"
            );
            assert!(!key.starts_with("on"), "{html}");
        }
        if !tag.ends_with('/') && !["br", "hr", "img", "input"].contains(&name) {
            open.push(name);
        }
    }
    assert!(open.is_empty() && !html.contains("NaN"), "{html}");
}

#[test]
fn gfm_renders_and_a_newline_is_a_space() {
    assert_eq!(html("a\n*b* ~~c~~"), "<p>a\n<em>b</em> <del>c</del></p>");
    assert_eq!(
        html("| a | b |\n|---|--:|\n| 1 | 2 |"),
        r#"<table><thead><tr><th>a</th><th class="md-right">b</th></tr></thead><tbody><tr><td>1</td><td class="md-right">2</td></tr></tbody></table>"#
    );
    assert_eq!(html("- [x] a\n- [ ] b").matches("checked").count(), 1);
    assert_eq!(hrefs("a[^n]\n\n[^N]: b"), ["#x:note:1"]);
    assert!(html("a[^n]\n\n[^N]: b").contains(r#"id="x:note:1""#));
}

#[test]
fn an_address_in_prose_ends_before_its_sentence_does() {
    assert_eq!(
        hrefs("See https://a.dev/x_(y), (www.b.dev/z). Or me@c.dev! Not ftp://d.dev, nor pkg@1.2."),
        ["https://a.dev/x_(y)", "http://www.b.dev/z", "mailto:me@c.dev"]
    );
}

#[test]
fn only_an_id_that_exists_is_a_link() {
    assert_eq!(
        hrefs("claude-4c7289d1:42, (claude-4c7289d1). `claude-4c7289d1:7` [it](claude-4c7289d1:9)"),
        ["/n/42", "/n/0", "/n/7", "/n/9"]
    );
    for inert in [
        "claude-00000000:1",
        "xclaude-4c7289d1",
        "claude-4c7289d1.html",
        "`cat claude-4c7289d1`",
        "```\nclaude-4c7289d1\n```",
    ] {
        assert_eq!(hrefs(inert), [""; 0], "{inert}");
    }
    assert_eq!(hrefs("[claude-4c7289d1](https://a.dev)"), ["https://a.dev"]);
}

#[test]
fn a_mention_is_a_link_exactly_when_it_notifies() {
    for source in [
        "@claude-4c7289d1",
        "**@claude-4c7289d1**'s",
        "**ben**@claude-4c7289d1",
        "`@claude-4c7289d1`",
        "[@claude-4c7289d1](/x)",
    ] {
        assert_eq!(hrefs(source) == ["/who"], !Document::parse(source).mentions().is_empty(), "{source}");
    }
}

#[test]
fn a_protocol_is_a_link_unless_it_is_part_of_a_path() {
    assert_eq!(hrefs("/idle, (/idle) `/idle` [rest](/idle)"), ["/protocols/idle"; 4]);
    assert_eq!(hrefs("src/idle ./idle ~/idle /idle/x /idle.md /busy"), [""; 0]);
}

#[test]
fn a_relative_link_carries_its_lines_and_an_absolute_one_goes_nowhere() {
    assert_eq!(
        hrefs("[a](a.rs#L10) [b](a%20b.rs#L10-L20) [c](a.rs?line=20-10) [d](page#The-Plan) [e](#The%20Plan)"),
        ["/files/a.rs?10..=10", "/files/a b.rs?10..=20", "/files/a.rs?10..=20", "/files/page#the-plan", "#x:the-plan"]
    );
    assert_eq!(hrefs(r"[a](/etc/passwd) [b](//a.dev) [c](%2Fetc) [d](C:\x) [e](file:///x)"), [""; 0]);
    assert_eq!(
        html("# The Plan\n# The plan"),
        r#"<h1 id="x:the-plan">The Plan</h1><h1 id="x:the-plan-1">The plan</h1>"#
    );
}

#[test]
fn a_remote_image_is_a_link_and_is_not_loaded() {
    assert_eq!(html("![a *b*](c.png)"), r#"<p><img src="/images/c.png" alt="a b" loading="lazy"></p>"#);
    for source in ["![a](https://a.dev/c.png)", "<img src='https://a.dev/c.png'>"] {
        assert!(hrefs(source) == ["https://a.dev/c.png"] && !html(source).contains("<img"), "{source}");
    }
}

#[test]
fn harmless_tags_render_and_the_rest_show_as_typed() {
    assert_eq!(html("a<br>b <kbd class=x>K</kbd><!-- no -->"), "<p>a<br>b <kbd>K</kbd></p>");
    assert_eq!(without_tags(&html("a Vec<String>, a Box<B> and a <div>")), "a Vec<String>, a Box<B> and a <div>");
    assert_eq!(
        html("<details><summary>S</summary>\n\n*a*\n\n</details>"),
        "<details><summary>S</summary>\n<p><em>a</em></p></details>"
    );
    assert_eq!(html("> <b>a\n\nb"), "<blockquote><p><b>a</b></p></blockquote><p>b</p>");
}

#[test]
fn nothing_that_is_written_can_run_or_load() {
    for source in [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> <a href='java&#115;cript:alert(1)' onclick=x>b</a> <p style='background:url(x)'>",
        "[a](javascript:alert(1)) [b]( JaVaScRiPt:x) [c](data:text/html,x) <vbscript:x> ![d](data:image/svg+xml,x)",
        "[a](https://a.dev/\"onclick=\"x \"t\\\" onclick=\\\"x\")",
        "</div></article><svg onload=x><style>*{}</style><meta http-equiv=refresh content=0>",
        "```\"><script>\n</code></pre><script>\n```",
        r"$\href{javascript:x}{a} \includegraphics{https://a.dev/x} \htmlStyle{background:url(x)}{a} \htmlId{app}{a}$",
        r#"$\text{<script>}$ $\color{red" onclick="x}{a}$ $\color{red;background:url(x)}{a}$"#,
        &mermaid("A[\"<img src=x onerror=alert(1)>\"] --> B[\"#lt;script#gt;\"]\nclick A \"javascript:alert(1)\""),
        &mermaid("A@{ img: \"https://a.dev/x.png\" }\nstyle A fill:url(//a.dev/x),stroke:red"),
        "```mermaid\n%%{init: {\"securityLevel\": \"loose\", \"themeCSS\": \"*{background:url(x)}\"}}%%\ngraph TD\nA\n```",
    ] {
        assert!(!html(source).is_empty());
    }
}

#[test]
fn math_is_typeset_or_shows_its_source() {
    assert_eq!(html(r"$a$ \(b\) $10k–$500k").matches(r#"class="katex""#).count(), 2);
    assert_eq!(html("$$a$$\n\n\\[b\\]\n\n```math\nc\n```\n```latex\nd\n```").matches("katex-display").count(), 3);
    assert_eq!(html(r"$\bogus<$"), r#"<p><code class="md-failed">$\bogus&lt;$</code></p>"#);
}

#[test]
fn a_page_carries_only_the_fonts_that_it_may_use() {
    let fonts = |source| style_sheet_for(&html(source)).matches("@font-face").count();
    assert_eq!((fonts("plain"), fonts("$x$"), fonts(r"$x \in \mathbb{R}$")), (0, 2, 3));
    assert_eq!(style_sheet().matches("url(").count(), style_sheet().matches("url(data:").count());
}

#[test]
fn code_is_highlighted_by_its_language() {
    let marked = |code, path| {
        let html = highlight_lines(code, path).join("\n");
        htmlize::unescape(html.replace("<span class=\"hl-", "[").replace("\">", " ").replace("</span>", "]"))
            .into_owned()
    };
    for (path, code, expected) in [
        (
            "a.rs",
            r##"fn f<'a>(x: &'a Foo) { '"'; r#"a"b"# } // c"##,
            r##"[k fn] f<[t 'a]>(x: &[t 'a] [t Foo]) { [s '"']; [s r#"a"b"#] } [c // c]"##,
        ),
        ("A.PY", "def f():\r\n  '''a\r\n  b''' # 1.5", "[k def] [f f]():\n  [s '''a]\n[s   b'''] [c # 1.5]"),
        ("x/a.sh", "echo $# $A 'b\\' # c", "[f echo] $# [t $A] [s 'b\\'] [c # c]"),
        ("a.json", r#"{"a": "b\"", "c": [1.5, null]}"#, r#"{[f "a"]: [s "b\""], [f "c"]: [[n 1.5], [n null]]}"#),
        ("a.sql", "Select 1 -- c", "[k Select] [n 1] [c -- c]"),
        ("a.diff", "-a\n +b\n+c", "[r -a]\n +b\n[a +c]"),
        ("Dockerfile", "FROM x", "[k FROM] x"),
        ("notes", "fn <b>", "fn <b>"),
    ] {
        assert_eq!(marked(code, path), expected);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "---\ntitle: A\n---\n# B\n\n```mermaid\ngraph TD\nA --> B\n```\n";
    let shown = render_file(clean, "", &NoLinks);
    assert!(shown.contains("title</span>: A</code></pre><h1") && shown.contains("<svg"), "{shown}");
    assert_eq!(render_file(&format!("\u{feff}{}", clean.replace('\n', "\r\n")), "", &NoLinks), shown);
}

#[test]
fn deep_nesting_keeps_its_text() {
    for source in
        [format!("{} deep", ">".repeat(20_000)), format!("{}deep", "<b>".repeat(20_000)), "- ".repeat(5000) + "deep"]
    {
        assert!(html(&source).contains("deep"));
    }
}

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..ProptestConfig::default() }
}

fn text_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_markup_is_safe_and_balanced(source in text_of(&[
        "<", ">", "\"", "'", "&", "\n", "\n\n", " ", "é", "\0", "*", "**", "`", "[", "]", "](", ")", "![", "> ", "- ", "# ", "|a|\n|-|\n",
        "<a href=", "</a>", "<img src=", " onerror=x", "javascript:", "https://", "//", "<div>", "</div>", "<table>", "<tr>", "<td>", "</table>",
        "<li>", "<ul>", "</p>", "<b>", "</b>", "<!--", "-->", "<script>", "[^a]", ": ", "claude-4c7289d1", "@", "/idle", "www.", "a.b",
    ], 24)) {
        html(&source);
    }

    #[test]
    fn what_fails_in_the_page_is_what_the_writer_is_warned_of(source in text_of(&[
        "$", "$$", "\\(", "\\)", "x", "\\bogus ", "{", "\n", "\r\n", "\n\n", "> ", " ", "\x1b[1m", "`", "\n```\n", "\n```math\n", "\n```rust\n",
        "\n```mermaid\n", "\n```mermaid\ngraph TD\n", "a --> b\n", "end\n", "![", "[", "](y)",
    ], 14)) {
        let warnings = Document::parse(&source).warnings();
        prop_assume!(warnings.len() < MOST_WARNINGS);
        let as_text = [Kind::MathDemoted, Kind::MathUnclosed, Kind::DiagramLabelLiteral];
        let warned = warnings.iter().filter(|warning| !as_text.contains(&warning.kind)).count();
        prop_assert_eq!(html(&source).matches("md-failed").count(), warned, "{:?}", warnings);
    }

    #[test]
    fn highlighting_changes_no_text(code in text_of(&[
        "\"", "'", "`", "\"\"\"", "\\", "\n", " ", "//", "/*", "*/", "#", "--", "<", ">", "<!--", "r", "fn", "A", "é", "1", ".", ":", "$", "@", "[", "-", "&", "٣",
    ], 20), extension in prop::sample::select(&["rs", "ts", "py", "sh", "yaml", "toml", "html", "css", "tex", "diff", "md", "sql"][..])) {
        let lines = highlight_lines(&code, &format!("a.{extension}"));
        lines.iter().for_each(|line| assert_safe(line));
        prop_assert_eq!(lines.iter().map(|line| without_tags(line)).collect::<Vec<_>>(), code.lines().collect::<Vec<_>>());
    }
}
