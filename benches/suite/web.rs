use std::time::Duration;

use backchannel_testkit::console::{Console, attributes};
use backchannel_testkit::{Mcp, World};
use serde_json::json;

use crate::brane;
use crate::report::{Report, Target, millis, private_megabytes};
use crate::sizes::{SIZES, Size};

const RICH: &str = "## Plan\n\nThe cost is $O(n \\log n)$; see [the parser](src/long.rs#L10-L20) and /idle.\n\n\
    | step | ms |\n|---|--:|\n| well-formed | 3 |\n\n```rust\nfn main() { println!(\"hello\"); }\n```\n\n\
    ```mermaid\nflowchart LR\nA[Report] --> B{Reproduced?}\nB -->|yes| C[Fix]\nB -->|no| D[Ask]\n```\n";

pub fn run(report: &mut Report) {
    for size in SIZES {
        let world = size.world();
        let (mut agent, nid) = furnish(&world);
        world.cli(&["memory", "index"]);
        report.time(&format!("backchannel web, to its link, {size}"), Target::None, 20, |_| Console::start(&world));

        let console = Console::start(&world);
        let plain = if size == Size::Large { brane::seeded(20) } else { nid.clone() };
        report
            .time(&format!("page: the search form, {size}"), Target::Millis(50.0), 1, |_| console.get("/search").ok());
        std::thread::sleep(Duration::from_secs(1));
        report.time(&format!("page: the first search, a second later, {size}"), Target::Millis(50.0), 1, |_| {
            console.get("/search?q=w1234").ok()
        });
        console.say(&nid, "see this", &[("shot.png", &vec![7; 200_000])]).ok();
        let opened_by = |page: &str| {
            let mut addresses = ["href", "src"].into_iter().flat_map(|name| attributes(&console.get(page).ok(), name));
            addresses.find(|address| address.starts_with("/open/")).expect(page)
        };
        for (case, path) in [
            ("now", "/".to_owned()),
            ("narratives", "/narratives".into()),
            ("chat", format!("/n/{plain}")),
            ("chat, around a citation", format!("/n/{plain}?at=100")),
            ("chat, math and a diagram in each event", format!("/n/{nid}")),
            ("a folder", format!("/n/{nid}/files")),
            ("a file of 5,000 lines", format!("/n/{nid}/files/src/long.rs?line=10-20")),
            ("an image of the fold", opened_by(&format!("/n/{nid}/files/shot.png"))),
            ("an attachment", opened_by(&format!("/n/{nid}"))),
            ("search, a rare word", "/search?q=w4321".into()),
            ("search, a common word", "/search?q=parser".into()),
            ("ledger", "/ledger".into()),
            ("ledger, filtered", "/ledger?channel=need&project=project-7".into()),
            ("ledger, a common word", "/ledger?words=parser".into()),
            ("an entry", "/ledger/entry/1".into()),
            ("retractions", "/ledger/retractions".into()),
            ("history", "/ledger/history".into()),
            ("messages", "/messages".into()),
            ("notes", "/notes".into()),
            ("wikis", "/wiki".into()),
            ("a wiki page", "/wiki/app/plan.md".into()),
            ("protocols", "/protocols".into()),
            ("a protocol", "/protocols/keeper".into()),
            ("dwelling", "/dwelling".into()),
            ("settings", "/settings".into()),
            (
                "a script",
                attributes(&console.get("/").ok(), "src").into_iter().find(|it| it.starts_with("/assets/")).unwrap(),
            ),
            ("asking for changes", "/changes".into()),
        ] {
            report.time(&format!("page: {case}, {size}"), Target::Millis(50.0), 30, |_| console.get(&path).ok());
        }
        let picture = attributes(&console.get("/ledger/history").ok(), "src").pop().unwrap();
        report.time(&format!("the history page's picture, {size}"), Target::None, 5, |_| console.get(&picture).ok());
        let arrivals = (0..50).map(|run| arrival(&console, &mut agent, &nid, run)).collect();
        report.samples(&format!("narrate, to its HTML at a waiting page, {size}"), Target::Millis(100.0), arrivals);
        report.time(&format!("send a message, {size}"), Target::None, 50, |_| console.say(&nid, "hello", &[]).ok());
        let memory = format!("{:.1} MB", private_megabytes(console.process.id()));
        report.figure(&format!("console's private memory, {size}"), &memory, "", true);
    }
}

/// Gives each page a screenful. Returns a running agent and its narrative.
fn furnish(world: &World) -> (Mcp, String) {
    world.write(
        "src/long.rs",
        "    let total = items.iter().map(|item| item.cost * 2).sum(); // \"doubled\"\n".repeat(5000),
    );
    world.write("shot.png", vec![7; 200_000]);
    world.server("ledger").call("express", json!({ "channel": "idea", "text": "cache the header" })).ok();
    world.write("wiki/plan.md", RICH.repeat(10));
    world.configure("dwelling.path", world.temp.to_str().unwrap());
    for key in ["dwelling.enabled", "mailbox.enabled"] {
        world.configure(key, "true");
    }
    let [mut agent, mut mail, mut dwelling] = ["brane", "messages", "dwelling"].map(|name| world.server(name));
    let nid = agent.call("whoami", json!({})).json()["narrative_id"].as_str().unwrap().to_owned();
    for number in 0..50 {
        let text = format!("The **staging** key {number} expires on Friday.");
        agent.call("narrate", json!({ "say": RICH })).ok();
        mail.call("post_message", json!({ "audience": "user", "text": text })).ok();
        mail.call("post_note", json!({ "text": text, "reason": "later", "seriesKey": "key" })).ok();
        dwelling.call("dwell", json!({ "op": "keep", "kind": "toy", "title": "A key", "body": text })).ok();
    }
    (agent, nid)
}

/// Does what the page's script does: waits for a change, and fetches the events after its last.
fn arrival(console: &Console, agent: &mut Mcp, nid: &str, run: usize) -> f64 {
    let mut page = console.get(&format!("/n/{nid}?at={}", i64::MAX)).ok();
    let (last, say) = (attributes(&page, "data-seq").pop().unwrap(), format!("narration {run}."));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| {
            while !page.contains(&say) {
                console.get(&format!("/changes?{}", attributes(&page, "data-live")[0])).ok();
                page = console.get(&format!("/n/{nid}?after={last}")).ok();
            }
        });
        std::thread::sleep(Duration::from_millis(10));
        millis(|| (agent.call("narrate", json!({ "say": say })).ok(), waiting.join().unwrap()))
    })
}
