use backchannel_html::{unmarked, unmarked_excerpt};
use proptest::prelude::*;

use super::mermaid;

#[test]
fn marks_go_and_words_stay() {
    for (source, words) in [
        ("## The **race**\n\nIn `fill`, see [it](a.rs#L1).", "The race · In fill, see it."),
        ("| a | b |\n|---|--:|\n| 1 | 2 |", "a · b · 1 · 2"),
        ("- [x] one\n  - two\n\n> ~~three~~", "one · two · three"),
        ("Run:\n```sh\nls **/*.rs | wc # all\n```\nThen stop.", "Run: ls **/*.rs | wc # all Then stop."),
        ("<b>A</b> Vec<T> &amp; 2 * 3<br>cost $5, or $n^2$", "A Vec<T> & 2 * 3 cost $5, or n^2"),
        (&mermaid("a[Cart] -->|pay| b{Paid?}"), "Cart · Paid? · pay"),
    ] {
        assert_eq!(unmarked(source), words);
    }
}

#[test]
fn an_excerpt_is_read_as_part_of_its_source() {
    let source = "Ça **va très\nbien** in [the file](a/b.rs).\n\n| x | y |\n|-|-|\n| é | `z` |\n\n```\na * b * c\n```";
    for (excerpt, words) in [
        ("…très bien** in [the file](a/…", "…très bien in the file…"),
        ("…y | |-|-| | é | `z` |…", "…y · é · z…"),
        ("…* b * c ```", "…* b * c"),
        ("## Heading Ça **va…", "Ça va…"),
        ("**elsewhere**", "elsewhere"),
    ] {
        assert_eq!(unmarked_excerpt(source, excerpt), words);
    }
}

proptest! {
    #[test]
    fn any_cut_of_any_text_gives_one_line(source in "[aé…*`$|<>#&;\\[\\]()\\\\ \t\n-]{0,60}", skip in 0..60usize, take in 0..60usize) {
        let excerpt: String = source.chars().skip(skip).take(take).collect();
        prop_assert!(!unmarked_excerpt(&source, &excerpt).contains('\n'));
    }
}
