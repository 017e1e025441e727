use backchannel_charts::check::{self, wrong_checklists};
use backchannel_charts::profile::Profile::Checklist;

use crate::{digest, items, units};

const RIGHT: &str = "- ✅ plan\n  - ⏳ build\n\n1/1/0 items (50%) █████░░░░░  ✅ 1  ⏳ 1";
const WRONG: &str = "- ✅ plan\n  - ⏳ build\n\n2/0/0 items (100%) ██████████  ✅ 2";

#[track_caller]
fn fails_once(block: &str, because: &str) {
    let failures = check::block(block).unwrap().failures;
    assert!(matches!(&failures[..], [only] if only.contains(because)), "{failures:#?} for\n{block}");
}

#[track_caller]
fn passes(block: &str) {
    assert_eq!(check::block(block).unwrap().failures, [""; 0], "{block}");
}

#[test]
fn a_report_lists_each_failure_and_the_corrected_summary() {
    assert_eq!(check::block(RIGHT).unwrap().to_string(), "ok: 2 items parsed\nok: all checks passed");
    let report =
        check::block("- ✅ a\n- ❌ b\n\n1/1/0 items (50%) █████░░░░░  trend ▁▂▃▅  ✅ 1  ❌ 1").unwrap().to_string();
    let (body, verdict) = report.rsplit_once('\n').unwrap();
    assert_eq!(
        body,
        "ok: 2 items parsed\n\
         FAIL: the active count is 1, but the items give 0\n\
         FAIL: the failure count is 0, but the items give 1\n\
         corrected summary:\n\
         1/0/1 items (50%) █████░░░░░  trend ▁▂▃▅  ✅ 1  ❌ 1"
    );
    assert!(verdict.starts_with("2 check(s) FAILED ("));
}

#[test]
fn only_the_first_fence_is_read_however_the_text_was_saved() {
    let fenced = format!("**Title**\n- not an item\n\n```text\n{RIGHT}\n```\n```\n{WRONG}\n```");
    passes(&fenced);
    passes(&fenced.replace('\n', "  \r\n"));
    passes(&format!("\u{feff}{RIGHT}\n\nStep 2\nis next."));
    fails_once(&fenced.replace("  - ⏳", "   - ⏳"), "line 6: the indent must be 0, 2 or 4 spaces, not 3");
}

#[test]
fn each_rule_of_the_line_fails_alone() {
    for (from, to, because) in [
        ("⏳", "🍕", "unknown marker '🍕'"),
        ("  - ", "\t- ", "not a tab"),
        ("1/1/0 items", "done", "no summary line"),
        ("\n1/1/0", "\n 1/1/0", "column 0"),
        ("(50%)", "(51%)", "1 of 2 is 50%"),
        (" (50%) █████░░░░░", "", "needs a percent"),
        ("█████░", "████░░", "bar"),
        ("█████░", "█████", "bar"),
        ("✅ 1  ⏳ 1", "⏳ 1  ✅ 1", "not sorted"),
        ("✅ 1  ⏳ 1", "✅ 1", "missing '⏳'"),
        ("✅ 1  ⏳ 1", "✅ 1  ⏳ 1  ❌ 1", "extra marker '❌'"),
        ("✅ 1  ⏳ 1", "✅ 1  ⏳ 1  nice", "cannot parse"),
        ("✅ 1  ⏳ 1", "\n\n✅ 1\n⏳ 1", "go inline"),
    ] {
        fails_once(&RIGHT.replace(from, to), because);
    }
}

#[test]
fn each_rule_of_the_block_fails_alone() {
    let list = |markers| format!("{}{}", items(&units(Checklist, markers)), digest(Checklist, markers));
    let short = list("✅ 🤖 ⏳ 🌐 🔬 🔁 🔜 🦥 ❌");
    fails_once(&short.replace("░\n\n", "░\n"), "an empty line must come");
    fails_once(&short.replace("✅ 1\n", "✅ 1  "), "mixes buckets");
    fails_once(&short.replace("✅ 1\n", "✅ 1\n\n"), "no empty line may");
    fails_once(&(short.replace("✅ 1\n", "") + "\n✅ 1"), "out of order");
    fails_once(&short.replace("░\n\n", "░  ").replace("1\n", "1  "), "need the block form");
    let long = list("✅ 🤖 ⏳ 🌐 🔬 🔁 🔜 🦥 🦡 ❗ ⏰ 🧠 ❓ 🤔");
    fails_once(&long.replace("✅ 1\n\n", "✅ 1\n"), "an empty line must separate");
    fails_once(&long.replace("\n🤔 1", "  🤔 1").replace("✅ 1\n\n", "✅ 1\n"), "13 entries");
}

#[test]
fn a_deployment_may_be_finished_or_active_but_not_failed() {
    let with = |summary| format!("- 🛳️ a\n- \u{1f6f3} b\n\n{summary}  🛳️ 2");
    passes(&with("0/2/0 items (0%) ░░░░░░░░░░"));
    passes(&with("1/1/0 items (50%) █████░░░░░"));
    passes(&with("2/0/0 items (100%) ██████████"));
    assert!(check::block(&with("0/1/1 items (0%) ░░░░░░░░░░")).unwrap().summary_is_wrong());
}

#[test]
fn other_profiles_are_told_by_their_noun() {
    passes("- 🐛 a\n- 🦹 b\n\n1/1/0 findings  🐛 1  🦹 1");
    fails_once("- 🐛 a\n- 🦹 b\n\n1/1/0 findings (50%)  🐛 1  🦹 1", "fabricated");
    passes("- 📖 a\n- 📖 b\n\n1/0/1 files +9 −3  📖 2");
    fails_once("- 📖 a\n- 📖 b\n\n1/1/1 files +9 −3  📖 2", "sum to 3");
    fails_once("- 📖 a\n\n1/0/0 files  📖 1", "line counts");
}

#[test]
fn a_wrong_checklist_is_found_wherever_it_sits_in_a_reply() {
    let indented = format!("```\n{WRONG}\n```").replace('\n', "\n   ");
    for reply in [
        format!("Code:\n```sh\nls\n```\n- a point\n\n**Plan**\n\n```\n{WRONG}\n```\nDone."),
        format!("```\n{RIGHT}\n\n{WRONG}\n\n{RIGHT}\n```"),
        format!("Points:\n- one\n- two\n\n**Plan**\n\n{WRONG}\n\n- three"),
        format!("1. Status\n   {indented}"),
    ] {
        let corrected: Vec<_> =
            wrong_checklists(&[&reply]).into_iter().map(|r| r.corrected.unwrap().to_string()).collect();
        assert_eq!(corrected, ["1/1/0 items (50%) █████░░░░░  ✅ 1  ⏳ 1"], "{reply}");
    }
}

#[test]
fn a_reply_is_not_faulted_for_what_may_be_right() {
    for reply in [
        format!("- a point\n\n**Plan**\n\n{RIGHT}\n\n- another"),
        format!("```\n{}\n```", RIGHT.replace("  - ", "   - ")),
        "Now at:\n\n3/1/0 items (75%) ███████▓░░  ✅ 3  ⏳ 1".to_owned(),
        "- one\n- two\n\n3/1/0 items (75%) ███████▓░░  ✅ 3  ⏳ 1".to_owned(),
        RIGHT.replace("\n  - ", "\n\nLater\n- "),
    ] {
        assert!(wrong_checklists(&[&reply]).is_empty(), "{reply}");
    }
}

#[test]
fn an_item_counts_whatever_its_bullet() {
    for bullet in ["-\u{a0}", "-\t", "* ", "+ "] {
        let list = RIGHT.replace("- ⏳", &format!("* a remark\n  {bullet}⏳"));
        passes(&list);
        assert!(wrong_checklists(&[list]).is_empty());
    }
}
