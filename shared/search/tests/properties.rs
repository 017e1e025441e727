use backchannel_search::vectors::{self, DIMENSIONS, Probe};
use backchannel_search::{Query, TextIndex, excerpt, passages};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn a_text_is_found_by_itself_bare_or_quoted(text in "[a-zé数据库ก'*:(). -]{0,40}[a-z]{2}", noise in "\\PC{0,30}") {
        let index = TextIndex::new([&noise, &text]);
        for query in [text.clone(), format!("“{text}”")] {
            let hits = index.search(&Query::parse(&query));
            prop_assert!(hits.iter().any(|hit| hit.document == 1 && hit.complete), "{query}");
        }
    }

    #[test]
    fn passages_are_short_and_leave_nothing_out(text in "(\\PC{1,9}[ .\n]{0,2}){0,300}") {
        let mut covered = 0;
        for range in passages(&text) {
            prop_assert!(range.len() <= 400 && !text[range.clone()].trim().is_empty());
            prop_assert!(range.start <= covered || text[covered..range.start].trim().is_empty());
            covered = range.end;
        }
        prop_assert!(text[covered..].trim().is_empty());
    }

    #[test]
    fn an_excerpt_is_one_short_line_that_shows_the_term(before in "(\\PC{1,9}\\s){0,99}", after in "(\\s\\PC{1,9}){0,99}") {
        let shown = excerpt(&format!("{before} \x1b[31m needle {after}"), &Query::parse("needles"), None, 120);
        prop_assert!(shown.contains("needle") && !shown.contains(['\n', '\x1b']), "{shown}");
        prop_assert!(backchannel_text::length(&shown) <= 121);
    }

    #[test]
    fn a_vector_is_nearest_to_itself(all in prop::collection::vec(prop::collection::vec(-1.0..1.0f32, DIMENSIONS), 6)) {
        let stored: Vec<u8> = all.iter().flat_map(|values| vectors::quantise(values[..].try_into().unwrap())).collect();
        let probe = Probe::new(stored.as_chunks().0[4]);
        let likeness = probe.likeness(&stored).unwrap();
        prop_assert!(likeness.passage == 4 && likeness.cosine > 0.999);
        prop_assert_eq!(probe.nearest((0..).zip(vectors::signs(&stored).as_chunks().0), 1), [4]);
    }
}
