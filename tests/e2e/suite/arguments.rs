//! Generated arguments for every tool: each is answered, none panics, and the server goes on.

use backchannel_testkit::{Mcp, SERVERS, World};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

/// Kilobytes of heap, and seconds of processor time.
const CAPS: &str = "ulimit -d 400000; ulimit -t 120";

fn capped(world: &World, server: &str) -> Mcp {
    let mut shell = world.program("/bin/sh");
    shell.args(["-c", &format!("{CAPS}; exec \"$0\"")]).arg(backchannel_testkit::binary(server));
    shell.env("BACKCHANNEL_LISTEN_MS", "1");
    Mcp::spawn(shell).initialized("test-client")
}

fn oddities() -> Vec<Value> {
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    let texts =
        ["", " ", "\0", "a\0b", "../../x", "%s'\";--", "\u{202e}\u{1b}[2J", "👨‍👩‍👧‍👦", "9999-12-31", "99999999999999w"];
    let mut all = vec![json!(true), json!([]), json!({}), json!([null]), json!([[], {}]), json!({ "": "" }), deep];
    all.extend([json!(0), json!(-1), json!(0.5), json!(u32::MAX), json!(i64::MAX), json!(i64::MIN), json!(u64::MAX)]);
    all.extend([f64::MAX, f64::MIN, f64::MIN_POSITIVE].map(|number| json!(number)));
    all.extend(texts.map(|text| json!(text)));
    all
}

/// Values that mostly follow `schema`, so that the odd ones among them get past the first checks.
fn near(schema: &Value, depth: u32) -> BoxedStrategy<Value> {
    let odd = prop::sample::select(oddities()).boxed();
    let fitting = match (schema["type"].as_str(), schema["enum"].as_array()) {
        _ if depth > 4 => return odd,
        (_, Some(words)) => prop::sample::select(words.clone()).boxed(),
        (Some("object"), _) => return prop_oneof![20 => fields(schema, depth), 1 => odd].boxed(),
        (Some("array"), _) => {
            prop::collection::vec(near(&schema["items"], depth + 1), 0..5).prop_map(Value::from).boxed()
        }
        (Some("integer" | "number"), _) => (0..12).prop_map(Value::from).boxed(),
        (Some("boolean"), _) => any::<bool>().prop_map(Value::from).boxed(),
        _ => "[a-c]{1,3}".prop_map(Value::from).boxed(),
    };
    let same_type = oddities().into_iter().filter(|value| match schema["type"].as_str() {
        Some("integer" | "number") => value.is_number(),
        _ => value.is_string(),
    });
    let same_type = prop::sample::select(same_type.collect::<Vec<_>>());
    prop_oneof![12 => fitting, 3 => same_type, 1 => odd].boxed()
}

fn fields(schema: &Value, depth: u32) -> BoxedStrategy<Value> {
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    let share = (3.0 / properties.len() as f64).min(0.6);
    let field = |(name, own): (String, Value)| {
        let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        prop::option::weighted(if is_required { 0.97 } else { share }, (Just(name), near(&own, depth + 1)))
    };
    let all: Vec<_> = properties.into_iter().map(field).collect();
    all.prop_map(|fields| fields.into_iter().flatten().collect()).boxed()
}

#[track_caller]
fn assert_answered(server: &mut Mcp, tool: &str, arguments: Value) -> bool {
    let shown = format!("{tool} {}", backchannel_text::clip(&arguments.to_string(), 400));
    let id = server.begin(tool, arguments);
    let reply = server.finish(id).unwrap_or_else(|| panic!("the server died on {shown}"));
    assert!(!reply.text.contains("a bug in Backchannel"), "{shown}");
    assert!(reply.text.chars().count() <= 30_000, "{shown}: {} bytes", reply.text.len());
    reply.is_error
}

/// Runs `work` on each tool of each server, with every feature on.
fn each_tool(work: impl Fn(&mut Mcp, &str, &Value) + Sync) {
    std::thread::scope(|scope| {
        for name in SERVERS {
            let work = &work;
            scope.spawn(move || {
                let world = World::new();
                world.switch_all_on();
                let mut server = capped(&world, name);
                for tool in server.tools() {
                    work(&mut server, tool["name"].as_str().unwrap(), &tool["inputSchema"]);
                    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
                }
                world.assert_sound();
            });
        }
    });
}

#[test]
fn no_tool_panics_or_hangs_on_odd_arguments() {
    let cases = std::env::var("PROPTEST_CASES").map_or(120, |cases| cases.parse().unwrap());
    each_tool(|server, tool, schema| {
        let (strategy, mut runner) = (fields(schema, 0), TestRunner::deterministic());
        for _ in 0..cases {
            assert_answered(server, tool, strategy.new_tree(&mut runner).unwrap().current());
        }
    });
}

/// Small values for the required arguments.
fn least(schema: &Value) -> Value {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => required.map(|name| (name, least(&schema["properties"][name]))).collect(),
        Some("array") => json!([least(&schema["items"])]),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ => json!("a"),
    }
}

#[test]
fn ten_megabytes_are_refused_in_each_tools_first_text() {
    each_tool(|server, tool, schema| {
        let mut texts =
            schema["properties"].as_object().into_iter().flatten().filter(|(_, own)| own["type"] == "string");
        if let Some((name, _)) = texts.clone().find(|(_, own)| own["enum"].is_null()).or(texts.next()) {
            let mut arguments = least(schema);
            arguments[name] = json!("x".repeat(10 << 20));
            let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            assert!(assert_answered(server, tool, arguments) || !is_required, "{tool} took 10 MB in {name}");
        }
    });
}

#[test]
fn arguments_that_cannot_be_parsed_are_refused_and_not_left_unanswered() {
    let world = World::new();
    let mut ledger = capped(&world, "ledger");
    for (text, reason) in [
        ("[".repeat(100_000) + &"]".repeat(100_000), "nested"),
        ("\"half an emoji \\ud83d\"".into(), "not valid JSON"),
        ("1e999".into(), "not valid JSON"),
        (format!("[{}1]", "1,".repeat(5_000_000)), "too large"),
    ] {
        ledger.write_line(&format!(
            r#"{{"method":"tools/call","params":{{"name":"express","arguments":{{"text":{text}}}}},"jsonrpc":"2.0","id":99}}"#
        ));
        let refusal = ledger.finish(99).unwrap().refusal();
        assert!(refusal.contains(reason), "{refusal}");
    }
    ledger.write_line("not JSON at all");
    ledger.call("express", json!({ "channel": "idea", "text": "x" })).ok();
}
