use backchannel_cards::{CATEGORIES, CardType, TYPES};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn draw(name: &str, data: Value) -> Result<String, String> {
    CardType::named(name).unwrap().draw(&data)
}

/// What a reader sees, tooltips included.
fn words(name: &str, data: Value) -> String {
    let html = draw(name, data).unwrap().replace('\u{a0}', " ");
    let texts = html.split('<').filter_map(|part| Some(part.split_once('>')?.1.trim()));
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("|")
}

#[track_caller]
fn assert_says(name: &str, data: Value, expected: &str) {
    let said = words(name, data);
    assert!(said.contains(expected), "{said}");
}

fn items(values: &[f64]) -> Value {
    let items = values.iter().zip('a'..).map(|(value, label)| json!({ "label": label, "value": value }));
    json!({ "items": Value::from_iter(items) })
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

#[test]
fn each_type_draws_its_example_and_refuses_no_data() {
    assert!(TYPES.len() >= 24 && CATEGORIES.len() == 8);
    for kind in TYPES {
        assert!(!words(kind.name, kind.example().data).is_empty(), "{}", kind.name);
        assert!(kind.draw(&json!({})).unwrap_err().starts_with("`data`: missing field"), "{}", kind.name);
    }
}

#[test]
fn no_text_becomes_markup() {
    for kind in TYPES {
        let mut data = kind.example().data;
        for leaf in leaves(&mut data).into_iter().filter(|leaf| leaf.is_string()) {
            let text = leaf.as_str().unwrap();
            if !text.starts_with("2027-") && !["done", "doing", "blocked"].contains(&text) {
                *leaf = format!("\"><img id=x>{text}").into();
            }
        }
        match kind.draw(&data) {
            Ok(html) => assert!(!html.contains("<img"), "{}: {html}", kind.name),
            Err(fault) => assert_eq!(kind.name, "graph", "{fault}"),
        }
    }
}

#[test]
fn the_statistics_are_right() {
    let one = |values: Value| json!({ "series": [{ "values": values }] });
    assert_says("boxplot", one(json!([1, 2, 3, 4, 100])), "median 3, middle half 2 to 4, n = 5|100");
    assert_says(
        "histogram",
        one(json!([0.1, 0.3, 0.3, 0.6])),
        "0.1 to under 0.2: 1|0.3 to under 0.4: 2|0.6 to under 0.7: 1",
    );
    let series = [json!([1, 2, 3]), json!([1, 3, 2]), json!([6, 4, 2]), json!([0.1, 0.1, 0.1])]
        .map(|values| json!({ "values": values }));
    assert_says("correlogram", json!({ "series": series }), "0.50|−1.00|−0.50|–|–|–");
    assert_says("waterfall", items(&[1000.0, 250.5, -2000.0]), "a|1,000|b|+250.5|c|−2,000|Total|−749.5");
    assert_says("pie", items(&[999.0, 1.0]), "a|999|&gt;99%|b|1|&lt;1%");
    assert_says("lollipop", items(&[1.0, 1234567.0, 0.00125]), "b|1,234,567|a|1|c|0.00125");
    assert_says("bullet", json!({ "value": 12.5, "target": 20, "unit": "$" }), "$12.50|−$7.50 against a target of $20");
    assert_says(
        "diff",
        json!({ "text": "--- a\r\n+++ b\r\n@@ -1 +1 @@\r\n--- a comment\r\n+x\r\n+y" }),
        "2 added, 1 removed",
    );
}

#[test]
fn a_refusal_names_the_place_and_what_would_do() {
    let link = |from, to| json!({ "from": from, "to": to });
    for (name, data, expected) in [
        ("pie", items(&[1.0, -1.0]), "`data.items[1].value` is negative"),
        ("pie", items(&[1.0; 9]), "`data.items`: has 9 entries; give 1 to 8"),
        ("chart", items(&[1e300]), "`data.items[0].value`: too large"),
        ("chart", json!({ "items": [{ "label": "a", "value": "3" }] }), "expected a number"),
        ("chart", json!({ "items": [7] }), "`data.items[0]`: invalid type: integer `7`, expected an object"),
        (
            "line",
            json!({ "labels": [1, 2], "series": [{ "values": [1] }] }),
            "`data.series[0].values` has 1 entries; give 2",
        ),
        ("flow", json!({ "links": [link("a", "b"), link("b", "a")] }), "cycle"),
        ("formula", json!({ "text": "\\frac{1" }), "`data.text`"),
        (
            "gantt",
            json!({ "tasks": [{ "label": "a", "start": "soon", "end": "later" }] }),
            "`data.tasks[0].start`: expected a date",
        ),
    ] {
        let fault = draw(name, data).unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }
}

fn number() -> impl Strategy<Value = f64> {
    prop_oneof![prop::sample::select(vec![0.0, 1.0, -1.0, 0.1, 1e15, -1e15, 1e15 - 1.0, 1e-99, 1e-300]), -1e4..1e4]
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn any_numbers_are_refused_or_drawn_with_finite_marks(
        numbers in prop::collection::vec(number(), 1..5),
        positive: bool,
        most in 1..9_usize,
    ) {
        fn cut(value: &mut Value, most: usize) {
            match value {
                Value::Array(items) => {
                    items.truncate(most);
                    items.iter_mut().for_each(|item| cut(item, most));
                }
                Value::Object(fields) => fields.values_mut().for_each(|field| cut(field, most)),
                _ => {}
            }
        }
        for kind in TYPES.iter().filter(|kind| !kind.shape.starts_with("{text")) {
            let mut data = kind.example().data;
            cut(&mut data, most);
            let places = leaves(&mut data).into_iter().filter(|leaf| leaf.is_number());
            for (leaf, number) in places.zip(numbers.iter().cycle()) {
                *leaf = json!(if positive { number.abs() } else { *number });
            }
            match kind.draw(&data) {
                Ok(html) => prop_assert!(!html.contains("NaN") && !html.contains("inf%"), "{} {data}", kind.name),
                Err(fault) => prop_assert!(fault.starts_with("`data"), "{fault}"),
            }
        }
    }

    #[test]
    fn each_tile_of_a_treemap_has_its_share_of_the_area(mut values in prop::collection::vec(1.0..1000.0, 1..26)) {
        let html = draw("treemap", items(&values)).unwrap();
        let percentage = |text: &str| text.split('%').next().unwrap().parse::<f64>().unwrap();
        let sizes = |name: &str| Vec::from_iter(html.split(name).skip(1).map(percentage));
        let [left, width, top, height] = ["left:", "width:", "top:", "height:"].map(sizes);
        values.sort_by(|one, other| other.total_cmp(one));
        for (at, value) in values.iter().enumerate() {
            prop_assert!((width[at] * height[at] / 1e4 - value / values.iter().sum::<f64>()).abs() < 2e-4);
            prop_assert!(left[at] + width[at] < 100.02 && top[at] + height[at] < 100.02);
        }
    }
}
