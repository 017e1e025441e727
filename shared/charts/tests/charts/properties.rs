use backchannel_charts::bar::{self, RangeStyle};
use backchannel_charts::digest::{Digest, Unit};
use backchannel_charts::profile::Profile;
use backchannel_charts::rows::{self, Fill, Row, RowStyle, Tile};
use backchannel_charts::series::{self, Scale};
use backchannel_charts::{check, glyph, markers};
use backchannel_text::width;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::items;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() }
}

fn finite() -> impl Strategy<Value = f64> {
    use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
    prop_oneof![
        -200.0..200.0,
        POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO,
        select(vec![0.0, -0.0, 1.0, 100.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::MIN]),
    ]
}

fn extreme() -> impl Strategy<Value = f64> {
    prop_oneof![5 => finite(), 1 => select(vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY])]
}

/// A list's items and its digest. Buckets are set by hand wherever the format allows it.
fn list() -> impl Strategy<Value = (String, String)> {
    let marker = prop_oneof![6 => select(markers::glyphs().collect::<Vec<_>>()), 1 => select(vec!["🛳️", "✅", "❌"])];
    let picks = prop_oneof![1..14_usize, 1..50_usize].prop_flat_map(move |n| vec((marker.clone(), 0..3_usize), n));
    (select(Profile::ALL.to_vec()), picks, vec(0.0..100.0, 0..6)).prop_map(|(profile, picks, series)| {
        let unit = |(marker, pick): (&str, usize)| {
            let bucket = match profile {
                Profile::Diff => Some(profile.bucket_name(pick)),
                Profile::Checklist if marker == "🛳️" => Some(profile.bucket_name(pick % 2)),
                _ => None,
            };
            Unit { lines: [pick as u64, 1], ..Unit::new(profile, marker, bucket).unwrap() }
        };
        let units: Vec<Unit> = picks.into_iter().map(unit).collect();
        (items(&units), Digest::new(profile, &units, &series).unwrap().to_string())
    })
}

/// `digest` with each of its numbers in turn made one too high and one too low. A diff's line counts are left alone,
/// since no item shows them.
fn miscounts(digest: &str) -> Vec<String> {
    let starts = digest.char_indices().filter(|&(at, c)| {
        c.is_ascii_digit() && !digest[..at].ends_with(|before: char| before.is_ascii_digit() || "+−".contains(before))
    });
    let vary = |(at, _)| {
        let rest = digest[at..].trim_start_matches(|c: char| c.is_ascii_digit());
        let number: usize = digest[at..digest.len() - rest.len()].parse().unwrap();
        [Some(number + 1), number.checked_sub(1)]
            .into_iter()
            .flatten()
            .map(move |n| format!("{}{n}{rest}", &digest[..at]))
    };
    starts.flat_map(vary).collect()
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn any_one_wrong_count_fails_and_its_correction_passes((items, digest) in list()) {
        for wrong in miscounts(&digest) {
            let report = check::block(&format!("{items}{wrong}")).unwrap();
            prop_assert!(report.summary_is_wrong(), "{}{}", items, wrong);
            let mended = check::block(&format!("{items}{}", report.corrected.unwrap())).unwrap();
            prop_assert!(mended.failures.is_empty(), "{}", mended);
        }
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn every_rendered_digest_passes_the_checker((items, digest) in list()) {
        let block = format!("**Title**\n\n```\n{items}{digest}\n```");
        let report = check::block(&block).unwrap();
        prop_assert!(report.failures.is_empty(), "{}\n{}", block, report);
        prop_assert!(check::wrong_checklists(&[block]).is_empty());
    }

    #[test]
    fn every_bar_has_exactly_its_width(mut five in [finite(), finite(), finite(), finite(), finite()], cells in 3..80_usize) {
        five.sort_by(f64::total_cmp);
        let mut sizes = five.map(f64::abs);
        sizes.sort_by(f64::total_cmp);
        let [small, _, middling, _, large] = sizes;
        prop_assume!(large > 0.0 && five[0] < five[4]);
        let n = cells as i64;
        for (bar, expected) in [
            (bar::progress(middling / large * 100.0), 10),
            (bar::bullet(middling, small, large, n), cells),
            (bar::bullet(large, large, large, n), cells),
            (bar::diverging(five[1], large, n), 2 * cells + 1),
            (bar::stacked(small, large, middling, n), cells),
            (bar::range(five[2], five[0], five[4], RangeStyle::Fill), 12),
            (bar::range(five[2], five[0], five[4], RangeStyle::Marker), 12),
            (bar::boxwhisker(five, n), cells),
            (glyph::stars(middling / large * cells as f64, n), cells),
            (series::sparkline(&five, Scale::Relative), 5),
        ] {
            prop_assert_eq!(width(&bar.unwrap()), expected);
        }
        for style in [RowStyle::Bar, RowStyle::Dot] {
            let drawn = rows::comparison(&sizes.map(|value| Row { label: "a".into(), value, max: None }), n, style).unwrap();
            prop_assert!(drawn.lines().all(|line| width(line.split("  ").nth(1).unwrap()) == cells));
        }
    }

    #[test]
    fn any_numbers_give_a_drawing_or_a_refusal(
        five in [extreme(), extreme(), extreme(), extreme(), extreme()],
        n in prop_oneof![-2..20_i64, select(vec![i64::MIN, 1000, 1001, i64::MAX])],
    ) {
        let [a, b, c, ..] = five;
        let tiles = [five.map(|value| Some(Tile { label: Some("a".into()), value: Some(value), glyph: None })).to_vec()];
        let results = [
            bar::progress(a),
            bar::bullet(a, b, c, n),
            bar::diverging(a, b, n),
            bar::stacked(a, b, c, n),
            bar::range(a, b, c, RangeStyle::Marker),
            bar::boxwhisker(five, n),
            glyph::stars(a, n),
            glyph::retry(n, 1),
            series::sparkline(&five, Scale::Absolute),
            series::braille(&five, Scale::Relative),
            rows::comparison(&[Row { label: "a".into(), value: a, max: Some(b) }], n, RowStyle::Dot),
            rows::tilegrid(&tiles, Fill::Pixel),
            rows::tilegrid(&tiles, Fill::AbbrShade),
        ];
        for drawn in results.into_iter().flatten() {
            prop_assert!(!drawn.is_empty() && !drawn.contains("NaN") && !drawn.contains("Infinity"), "{}", drawn);
        }
    }

    #[test]
    fn any_text_gives_a_report(
        pieces in vec(select(vec![
            "- ", "✅", "🛳", "\u{fe0f}", " ", "  ", "\n", "\n\n", "```", "1", "18446744073709551615", "1/0/0 items", "0/9/0 files",
            " (7%)", " █░", " +1 −2", "trend ▁", "é", "\u{a0}", "\x1b[", "\n- ❌ x\n", "✅ 1",
        ]), 0..30),
    ) {
        let text = format!("x\n{}", pieces.concat());
        let report = check::block(&text).unwrap().to_string();
        prop_assert!(report.starts_with("ok: ") && !report.contains('\x1b'));
        prop_assert!(check::wrong_checklists(&[text]).iter().all(|report| report.corrected.is_some()));
    }
}
