//! One line as a signature: `` `[3:07 pm CET]` ➡️ ❓😐 🧩 - test `»` fog; two readings fit ``.
//!
//! Models drop the backticks, embolden the line, and swap the dash, the arrows and the `»` for look-alikes. All that is
//! forgiven. What is not forgiven is a line that could as well be a log line or a remark.

use backchannel_schema::vocabulary::Channel;
use backchannel_text::{collapse, one_line};
use unicode_segmentation::UnicodeSegmentation;

use crate::draft::Draft;
use crate::words::{Delta, Stem};

const SEPARATORS: [&str; 4] = ["»", ">>", "›", "&raquo;"];

pub fn parse(line: &str) -> Option<Draft> {
    if line.len() > 10_000 || !line.contains(['[', '»']) {
        return None;
    }
    let line = unwrap(line.trim());
    let (stamped, rest) = after_stamp(line).map_or((false, line), |rest| (true, rest));
    let separator = SEPARATORS.iter().filter_map(|mark| Some((rest.find(mark)?, mark.len()))).min();
    let (head, text) = match separator {
        Some((at, length)) => {
            let quoted = rest[..at].ends_with('`') && rest[at + length..].starts_with('`');
            (&rest[..at], &rest[at + length + usize::from(quoted)..])
        }
        None => rest.split_at(rest.match_indices(' ').map(|(at, _)| at + 1).find(|at| stem(&rest[*at..]).is_some())?),
    };
    let text = one_line(text.trim_start_matches("** "));
    let mut draft = read_head(head)?;
    draft.stem = stem(&text);
    let evidence = [stamped, separator.is_some(), draft.face.is_some() && draft.stem.is_some()];
    let convincing = evidence.iter().filter(|holds| **holds).count() >= 2
        && (draft.face.is_some() || draft.stem.is_some() || head.trim_matches([' ', '`']).is_empty());
    (convincing && !text.is_empty()).then_some(Draft { channel: Channel::Signature, text, ..draft })
}

/// The line without emphasis or code marks around the whole of it.
fn unwrap(line: &str) -> &str {
    let inner =
        ["**", "__", "*", "_"].iter().find_map(|mark| line.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(line);
    inner.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|code| !code.contains('`')).unwrap_or(inner)
}

fn after_stamp(line: &str) -> Option<&str> {
    let (stamp, rest) = line.trim_start_matches(['`', '*', '_', '\\']).strip_prefix('[')?.split_once(']')?;
    let digit_or_dash = |c: char| c.is_ascii_digit() || "-–—?".contains(c);
    let (hours, minutes) = stamp.split_once([':', '.'])?;
    (stamp.len() <= 48 && hours.ends_with(digit_or_dash) && minutes.starts_with(digit_or_dash)).then_some(rest)
}

/// Reads the arrow, faces and commit type. Anything else there means that the line is no signature.
fn read_head(head: &str) -> Option<Draft> {
    let mut draft = Draft::default();
    let mut words = String::new();
    for grapheme in head.graphemes(true) {
        match grapheme.chars().next()? {
            '⬆' | '↑' | '↗' | '🔼' => draft.delta = Some(Delta::Up),
            '⬇' | '↓' | '↘' | '🔽' => draft.delta = Some(Delta::Down),
            '➡' | '→' | '⮕' | '↔' => draft.delta = Some(Delta::Steady),
            '❓' | '❔' | '?' if draft.face.is_none() || draft.uncertain.is_none() => draft.uncertain = Some(true),
            '`' | '*' | '_' | '–' | '—' | '·' | '|' | '\u{fe0f}' => words.push(' '),
            c if c.is_ascii() || c.is_alphanumeric() || c.is_whitespace() => words.push_str(grapheme),
            _ if grapheme.len() > 40 => return None,
            _ if draft.face.is_none() => draft.face = Some(grapheme.into()),
            _ if draft.context_emoji.as_ref().is_some_and(|emoji| emoji.len() > 80) => return None,
            _ => draft.context_emoji.get_or_insert_default().push_str(grapheme),
        }
    }
    let cctype = collapse(words.trim_matches(|c: char| c.is_whitespace() || c == '-' || c == ':'));
    draft.cctype = Some(cctype).filter(|word| !word.is_empty());
    draft.cctype.as_ref().is_none_or(|word| word.len() <= 40 && !word.contains(' ')).then_some(draft)
}

/// The stem that leads `text`, set off from the rest or alone.
fn stem(text: &str) -> Option<Stem> {
    let word = text.split([';', ':', ',', '.', '—', '–', '-']).next()?;
    word.trim_matches([' ', '*', '_', '`']).parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fields(line: &str) -> Option<String> {
        let d = parse(line)?;
        let text = d.text;
        let parts =
            [d.delta.map(|d| d.to_string()), d.uncertain.map(|_| "?".into()), d.face, d.context_emoji, d.cctype];
        Some(format!("{}|{}|{text}", parts.map(Option::unwrap_or_default).join("|"), d.stem.map_or("", Stem::as_str)))
    }

    #[test]
    fn small_variations_read_the_same() {
        for line in [
            "`[3:07 pm CET]` ➡️ ❓😐 🧩 - test `»` fog; two readings fit",
            "[3:07 PM] ➡ ❓ 😐 🧩 – test » fog; two readings fit",
            "**`[15:07]` → ❓😐🧩 — test `»` fog; two readings fit**",
            "  **[--:--]** ➡️ 😐❓ 🧩 test >> fog;  two readings fit\r",
            "`[3:07 pm CET] ➡️ ❓😐 🧩 - test » fog; two readings fit`",
            "`[3:07 pm CET]` ➡️ ❓😐 🧩 - test fog; two readings fit",
            "➡️ ❓😐 🧩 - test `»` fog; two readings fit",
        ] {
            assert_eq!(fields(line).as_deref(), Some("steady|?|😐|🧩|test|fog|fog; two readings fit"), "{line}");
        }
    }

    #[test]
    fn absent_parts_are_absent() {
        assert_eq!(fields("`[9:00 am UTC]` 😮‍💨 `»` `x` is done").as_deref(), Some("||😮‍💨||||`x` is done"));
        assert_eq!(fields("`[--:--]` `»` done").as_deref(), Some("||||||done"));
    }

    #[test]
    fn logs_notes_and_talk_about_signatures_are_not_signatures() {
        for line in [
            "[12:30] ✅ deployed to staging",
            "[12:30:01] INFO >> starting",
            "   L141  `readConfig(store, key)`  » null for unset 😕",
            "⚓ src/store.rs » flaky",
            "Sign like this: `[3:07 pm]` 😐 `»` fog; two readings fit",
            "> `[3:07 pm]` 😐 `»` fog; two readings fit",
            "[docs](https://example.com) » setup",
            "`[3:07 pm]` 😐 `»`",
        ] {
            assert_eq!(fields(line), None, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_follows_the_separator_is_the_text(text in "[^\\s*\\p{C}][^\\p{C}]{0,40}[a-z]") {
            let draft = parse(&format!("`[3:07 pm]` 😐 `»` {text}")).unwrap();
            prop_assert_eq!(draft.text, collapse(&text));
        }
    }
}
