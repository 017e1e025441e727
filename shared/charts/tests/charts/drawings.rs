use backchannel_charts::bar::{self, RangeStyle};
use backchannel_charts::digest::{Digest, lead_unit};
use backchannel_charts::markers::{self, Marker};
use backchannel_charts::profile::Profile::{self, Checklist, Diff, Findings, Options, Results};
use backchannel_charts::rows::{self, Fill, Row, RowStyle, Tile};
use backchannel_charts::series::{self, Scale};
use backchannel_charts::timeline::{self, Milestone, Stage};
use backchannel_charts::{Result, glyph};

use crate::{digest, units};

#[track_caller]
fn draws<const N: usize>(cases: [(Result<String>, &str); N]) {
    for (drawn, expected) in cases {
        assert_eq!(drawn.unwrap(), expected);
    }
}

fn compare(rows: &[(&str, f64)], cells: i64) -> Result<String> {
    let rows: Vec<_> = rows.iter().map(|&(label, value)| Row { label: label.into(), value, max: None }).collect();
    rows::comparison(&rows, cells, RowStyle::Bar)
}

/// A grid from lines of words, where `_` is a gap.
fn grid(text: &str, fill: Fill) -> Result<String> {
    let tile = |word: &str| {
        let value = word.parse().unwrap_or(80.0);
        (word != "_").then(|| Tile { label: Some(word.into()), value: Some(value), glyph: Some(word.into()) })
    };
    rows::tilegrid(&text.lines().map(|line| line.split_whitespace().map(tile).collect()).collect::<Vec<_>>(), fill)
}

fn rail(labels: &[&str]) -> Result<String> {
    let reached = |label: &&str| Milestone { label: (*label).into(), state: Stage::Reached };
    timeline::rail(&labels.iter().map(reached).collect::<Vec<_>>())
}

#[test]
fn strips_clamp_on_the_absolute_scale_and_stretch_on_the_relative() {
    draws([
        (series::sparkline(&[10.0, 30.0, 60.0, 90.0], Scale::Absolute), "▁▃▅█"),
        (series::braille(&[10.0, 30.0, 60.0, 90.0], Scale::Absolute), "⣀⣄⣶⣿"),
        (series::sparkline(&[-5.0, 12.4, 12.5, 400.0], Scale::Absolute), "▁▁▂█"),
        (series::sparkline(&[1.0, 2.0, 3.0, 5.0], Scale::Relative), "▁▃▅█"),
        (series::sparkline(&[7.0; 4], Scale::Relative), "▁▁▁▁"),
        (series::sparkline(&[f64::MIN, 0.0, 0.0, f64::MAX], Scale::Relative), "▁▅▅█"),
        (series::winloss(&[]), ""),
    ]);
}

#[test]
fn bars_shade_their_edge_at_the_stated_thresholds() {
    draws([
        (bar::progress(0.0), "░░░░░░░░░░"),
        (bar::progress(41.0), "████░░░░░░"),
        (bar::progress(42.0), "████▒░░░░░"),
        (bar::progress(45.0), "████▓░░░░░"),
        (bar::progress(49.0), "█████░░░░░"),
        (bar::progress(100.0), "██████████"),
        (bar::bullet(30.0, 70.0, 100.0, 10), "▉▉▉▏░░░│░░"),
        (bar::bullet(65.0, 100.0, 100.0, 10), "▉▉▉▉▉▉▌░░│"),
        (bar::bullet(100.0, 0.0, 100.0, 4), "│▉▉▉"),
        (bar::diverging(-3.0, 8.0, 4), "░░▓█┃░░░░"),
        (bar::diverging(8.0, 8.0, 2), "░░┃██"),
        (bar::range(25.0, 20.0, 40.0, RangeStyle::Fill), "▕▓▓▓░░░░░░░▏"),
        (bar::range(30.0, 20.0, 40.0, RangeStyle::Marker), "▕░░░░░●░░░░▏"),
        (bar::boxwhisker([0.0, 2.0, 4.0, 7.0, 9.0], 10), "├─┨▓┃▓▓┠─┤"),
        (bar::boxwhisker([3.0; 5], 4), "├───"),
        (glyph::stars(1.3, 3), "★½☆"),
        (glyph::stars(2.75, 3), "★★★"),
        (glyph::retry(1, 1), "\u{2764}\u{fe0f}\u{1fa76}"),
    ]);
}

#[test]
fn a_stacked_bar_hides_no_count_and_breaks_ties_towards_the_left() {
    draws([
        (bar::stacked(5.0, 2.0, 1.0, 8), "█████▓▓▒"),
        (bar::stacked(1.0, 1.0, 1.0, 4), "██▓▒"),
        (bar::stacked(1000.0, 1.0, 1.0, 5), "███▓▒"),
        (bar::stacked(1.0, 500.0, 500.0, 4), "█▓▒▒"),
        (bar::stacked(f64::MAX, f64::MAX, 0.0, 4), "██▓▓"),
    ]);
}

#[test]
fn values_print_as_in_javascript() {
    draws([
        (compare(&[("cpu", 3.0), ("io", 6.0)], 4), "cpu  ██░░  3\nio   ████  6"),
        (compare(&[("a", 2.5), ("b", 100.0)], 1), "a  ░  2.5%\nb  █  100%"),
        (compare(&[("a", 1e21), ("b", 1e-7), ("c", -0.0)], 1), "a  █  1e+21\nb  ░  1e-7\nc  ░  0"),
    ]);
}

#[test]
fn wide_labels_line_up() {
    draws([
        (compare(&[("東京都", 1.0), ("👩‍💻", 1.0), ("abc", 1.0)], 1), "東京都  █  1\n👩‍💻      █  1\nabc     █  1"),
        (rail(&["cut", "sewn"]), "━●━━━━━━●━━\ncut    sewn"),
        (rail(&["設計図", "a"]), "━━●━━━━━━━●\n設計図    a"),
        (grid("🌲 a\nx b", Fill::Custom), "🌲 a\nx  b"),
        (grid("abc d\ne f", Fill::Custom), "abc d\ne f"),
    ]);
}

#[test]
fn a_null_tile_holds_its_column() {
    draws([
        (grid("_ ME\nNY MA", Fill::AbbrShade), "    ME█\nNY█ MA█\n\nlow ░ ▒ ▓ █ high"),
        (grid("1 _ 3\n\n2", Fill::ColorKeyed), "🟥    🟦\n\n🟨"),
        (grid("1 2\n_ 3", Fill::Pixel), "🟥 🟨\n⬛ 🟦"),
    ]);
}

#[test]
fn a_label_cannot_break_a_line_or_steer_a_terminal() {
    draws([(compare(&[("a\n\x1b[31mb", 1.0)], 1), "a b  █  1")]);
}

#[test]
fn a_refusal_names_the_argument_and_what_would_do() {
    let refusals = [
        (bar::progress(100.5), "`percent` must be from 0 to 100, not 100.5"),
        (bar::progress(f64::NAN), "`percent` must be from 0 to 100, not NaN"),
        (bar::bullet(1.0, 1.0, 1.0, i64::MAX), "`cells` must be from 1 to 1000, not 9223372036854775807"),
        (bar::stacked(1.0, 1.0, 1.0, 2), "`width` must be from 3 to 1000, not 2"),
        (bar::boxwhisker([0.0, 3.0, 2.0, 4.0, 5.0], 9), "`median` must be at least 3, not 2"),
        (series::sparkline(&[1.0; 3], Scale::Absolute), "`data` must have from 4 to 10000 entries, not 3"),
        (compare(&[("a", 0.0)], 5), "`rows` must have a `value` or a `max` above 0, to set the scale"),
        (rail(&["\u{200b}"]), "`milestones[].label` must not be empty"),
        (timeline::dependency(&["a".into()], 1), "`currentIndex` must be from 0 to 0, not 1"),
        (glyph::retry(-1, 0), "`available` must be from 0 to 1000, not -1"),
    ];
    for (refusal, expected) in refusals {
        assert_eq!(refusal.unwrap_err().to_string(), expected);
    }
}

#[test]
fn each_profile_has_its_own_head() {
    let cases = [
        (Checklist, "✅ ⏳ ⏳ 🚫", "1/2/1 items (25%) ██▓░░░░░░░  ⏳ 2  ✅ 1  🚫 1"),
        (Findings, "🐛 🦹", "1/1/0 findings  🐛 1  🦹 1"),
        (Options, "👍 👎:nonsense", "1/0/1 options  👍 1  👎 1"),
        (Diff, "📖:added 📖", "1/1/0 files +0 −0  📖 1  📖 1"),
        (Results, "🔍 🦗", "1/0/1 hits  🦗 1  🔍 1"),
        (Results, "y x 🔍", "3/0/0 hits  🔍 1  y 1  x 1"),
    ];
    for (profile, markers, expected) in cases {
        assert_eq!(digest(profile, markers).to_string(), expected);
    }
}

#[test]
fn a_trend_needs_four_points() {
    let with = |series: &[f64]| Digest::new(Results, &units(Results, "🔍"), series).unwrap().to_string();
    assert_eq!(with(&[0.0, 30.0, 60.0]), "1/0/0 hits  🔍 1");
    assert_eq!(with(&[0.0, 30.0, 60.0, 100.0]), "1/0/0 hits  trend ▁▃▅█  🔍 1");
}

#[test]
fn nine_entries_make_a_block_and_thirteen_in_a_bucket_space_it_out() {
    assert_eq!(
        digest(Checklist, "✅ 🤖 ⏳ 🌐 🔬 🔁 🔜 🦥 ❌").to_string(),
        "1/7/1 items (11%) █░░░░░░░░░\n\n✅ 1\n🤖 1  ⏳ 1  🌐 1  🔬 1  🔁 1  🔜 1  🦥 1\n❌ 1"
    );
    assert_eq!(
        digest(Results, "a b c d e f g h i j k l m ❌").to_string(),
        "13/0/1 hits\n\na 1  b 1  c 1  d 1  e 1  f 1  g 1  h 1  i 1  j 1  k 1  l 1\nm 1\n\n❌ 1"
    );
}

#[test]
fn a_marker_is_the_same_with_or_without_the_emoji_selector() {
    assert_eq!(
        digest(Checklist, "\u{26a0} \u{26a0}\u{fe0f} ✅\u{fe0f}").to_string(),
        "3/0/0 items (100%) ██████████  ⚠️ 2  ✅ 1"
    );
    for (rank, glyph) in markers::glyphs().enumerate() {
        let bare = Marker::new(glyph.trim_end_matches('\u{fe0f}'));
        assert_eq!((bare.rank(), bare.as_str()), (rank, glyph));
    }
}

#[test]
fn profiles_spell_their_markers_as_the_vocabulary_does() {
    assert_eq!(markers::glyphs().count(), 125);
    for rules in Profile::ALL.map(Profile::rules) {
        for glyph in rules.buckets.iter().flat_map(|(_, glyphs)| *glyphs).chain(rules.attention) {
            assert!(markers::glyphs().any(|known| known == *glyph), "{glyph} in {}", rules.name);
        }
    }
}

#[test]
fn the_lead_is_the_first_unit_with_the_most_pressing_marker() {
    assert_eq!(lead_unit(Checklist, &units(Checklist, "🦗 🚫 ❗ ❌ ❌")), Some(3));
    assert_eq!(lead_unit(Checklist, &units(Checklist, "✅ ⏳")), None);
    let mut files = units(Diff, "📖 🧪 🪚");
    (files[0].lines, files[1].lines, files[2].lines) = ([5, 0], [2, 4], [6, 0]);
    assert_eq!(lead_unit(Diff, &files), Some(1));
}

#[test]
fn a_nested_list_counts_once_in_its_overall_bucket() {
    let children = ["✅ ✅ 🚫", "✅ ⏳", "✅ 💯 💯"].map(|markers| digest(Checklist, markers).nest());
    let parent = Digest::new(Checklist, &children, &[]).unwrap();
    assert_eq!(parent.to_string(), "1/1/1 items (33%) ███▒░░░░░░  💯 1  ⏳ 1  🚫 1");
    assert_eq!(Checklist.bucket_name(parent.overall_bucket()), "failure");
}
