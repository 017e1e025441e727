use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn found(reply: &str) -> Vec<String> {
    let tell = |draft: Draft| {
        let parts = [
            Some(draft.channel.to_string()),
            draft.corrects_kind.map(|kind| kind.to_string()),
            draft.divergence_kind.map(|kind| kind.to_string()),
            draft.silence.map(|silence| silence.to_string()),
            draft.verbatim,
            Some(draft.text),
            draft.resolve_by,
            draft.face,
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("|")
    };
    find(&[reply.to_owned()]).into_iter().map(tell).collect()
}

fn fenced(lines: &str) -> String {
    format!("Done.\n\n```diff\n{lines}\n```\n")
}

#[test]
fn each_documented_line_is_read() {
    for (line, read) in [
        ("- need: the key: any will do 🙏", "need|the key: any will do|🙏"),
        ("- Need: the staging password", "need|the staging password"),
        ("+ 💡 cache it: twice as quick 🙂", "idea|cache it: twice as quick|🙂"),
        ("# pattern: we skip the docs 😅", "pattern|we skip the docs|😅"),
        ("# 🎨 taste: lovely 😍", "taste|lovely|😍"),
        ("! 🧭 diverged: I misread it 😬", "divergence|I misread it|😬"),
        ("! 🧠 faded: the schema 😶‍🌫️", "divergence|faded|the schema|😶‍🌫️"),
        ("! 🌡️ load: full", "load|full"),
        ("! 🤔 dissent: too clever 😕", "dissent|too clever|😕"),
        ("! ⚔ conflict: tabs won 😐", "conflict|tabs won|😐"),
        ("! 🚧 unknown: 🕳️ no caller 😐", "unanswerable|empty|no caller|😐"),
        ("! 🔮 forecast: it holds (by 2027-02-01) 🙂", "confidence|it holds|2027-02-01|🙂"),
        ("! 🔮 forecast: it holds (by spring) 🙂", "confidence|it holds (by spring)|🙂"),
        ("! ↩️ retract: ✗ \"a \"b\" → c\" → d 😬", "divergence|retracts|a \"b|c\" → d|😬"),
        ("! ↩️ amend: “171 rows” -> 172 😅", "divergence|amends|171 rows|172|😅"),
    ] {
        assert_eq!(found(&fenced(line)), [read]);
        assert_eq!(found(&fenced(line).replace('\n', "\r\n")), [read]);
    }
    assert_eq!(found(&fenced("! 🔮 resolved hit: it held 🙂\n\n- need: a key 🙏")), ["need|a key|🙏"]);
    assert_eq!(found("I lack some information:\n```diff\n- need: a key 🙏"), ["need|a key|🙏"]);
}

#[test]
fn a_real_diff_is_not_taken() {
    for diff in [
        "--- a/ci.yml\n+++ b/ci.yml\n@@ -1 +1 @@\n- need: the old job 🙏",
        "- need: the old words 🙏\n+ need: the new words 🙏",
        "  jobs:\n- need: build and test",
        "- need: build",
        "- need: [build, test]",
        "-- need: a key 🙏",
        "+ 💡 Tip: run the tests first",
    ] {
        assert_eq!(found(&fenced(diff)), [""; 0], "{diff}");
    }
}

#[test]
fn a_quoted_example_is_not_taken() {
    let block = "```diff\n- need: a key 🙏\n```";
    for reply in [
        format!("````markdown\n{block}\n````"),
        format!("~~~\n{block}\n~~~"),
        format!("> {}", block.replace('\n', "\n> ")),
        format!("    {}", block.replace('\n', "\n    ")),
        format!("A need looks like this:\n\n{block}"),
        format!("**For example:**\n{block}"),
        block.replace("diff", "yaml"),
        "- need: a key 🙏".to_owned(),
        fenced("- need: … 🙏\n- need: <what you lack> 🙏\n! ↩️ retract: ✗ \"…\" → the truth 😬"),
        fenced("- need: what you must have from the person to go on"),
    ] {
        assert_eq!(found(&reply), [""; 0], "{reply}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_need_is_read_back_whatever_it_says(text in "[a-zé日][a-z0-9:é日\"`»→()-]{0,12}( [!-~]{1,8}){0,4}") {
        prop_assert_eq!(found(&fenced(&format!("- need: {text} 🙏"))), [format!("need|{text}|🙏")]);
    }

    #[test]
    fn any_mix_of_the_marks_is_survived_and_bounded(
        lines in prop::collection::vec("(```diff|```|(- need:|! ↩️ retract:|! 🔮 forecast:|\\+ 💡) [ ✗\"”→⚓`»(by)🙈😬a\u{fe0f}]{0,14})", 0..60),
    ) {
        let drafts = find(&[lines.join("\n")]);
        prop_assert!(drafts.len() <= MOST_LINES);
        for draft in drafts {
            prop_assert!(draft.text.contains(char::is_alphanumeric));
            prop_assert!(line::anchor(&draft.text).is_none_or(|(_, said)| draft.text.ends_with(said)));
        }
    }
}
