//! The desk's tools, its page, and its share of the hook.

use backchannel_testkit::console::{Console, attributes};
use backchannel_testkit::{Host, World, repository};
use serde_json::{Map, Value, json};

use crate::report::{Report, Target, millis, scaled};
use crate::sizes::{SIZES, Size};

pub fn run(report: &mut Report) {
    let examples = std::fs::read(repository().join("shared/cards/assets/examples.json")).unwrap();
    let examples: Map<String, Value> = serde_json::from_slice(&examples).unwrap();
    let card = |(name, example): (&String, &Value)| {
        let (title, data) = (&example["title"], &example["data"]);
        json!({ "type": name, "title": title, "data": data })
    };
    let cards: Vec<_> = examples.iter().map(card).collect();
    for size in SIZES {
        let world = size.world();
        std::fs::create_dir(world.home.join("desk")).unwrap();
        world.configure("desk.path", world.home.join("desk").to_str().unwrap());
        if size == Size::Large {
            fill(&world, &cards);
        }
        report.time(&format!("desk start to tools/list, {size}"), Target::None, 50, |_| world.server("desk").tools());
        let mut server = world.server("desk");
        report.time(&format!("list_card_types, {size}"), Target::AsEmpty, 100, |_| {
            server.call("list_card_types", json!({ "category": "evolution" })).ok()
        });
        report.time(&format!("render_card, each type in turn, {size}"), Target::AsEmpty, 2 * cards.len(), |run| {
            server.call("render_card", cards[run % cards.len()].clone()).ok()
        });
        backchannel_testkit::write(&world.home.join("desk/cards/own/card.json"), "{}");
        backchannel_testkit::write(&world.home.join("desk/cards/own/card.html"), "<section>Made by hand</section>");
        questions(report, &world, size);
    }
}

fn questions(report: &mut Report, world: &World, size: Size) {
    let (mut agent, console) = (world.agent(Host::Claude, "asker"), Console::start(world));
    agent.start("startup");
    agent.prompt("go");
    let server = agent.server("desk");
    report.time(&format!("ask, {size}"), Target::AsEmpty, 30, |run| {
        server.call("ask", json!({ "text": format!("Ship build {run}?"), "options": ["Yes", "No"] })).ok()
    });
    report.time(&format!("page: desk, {size}"), Target::Millis(50.0), 30, |_| console.get("/desk").ok());
    let frame = attributes(&console.get("/desk").ok(), "src").into_iter().find(|it| it.starts_with("/open/")).unwrap();
    report.time(&format!("page: a hand-made card, {size}"), Target::Millis(50.0), 30, |_| console.get(&frame).ok());
    let (mut answering, mut telling) = (Vec::new(), Vec::new());
    for wording in attributes(&console.get("/desk").ok(), "id").iter().filter_map(|id| id.strip_prefix("question-")) {
        answering.push(millis(|| console.post(&format!("/desk/questions/{wording}"), "text=Yes").ok()));
        telling.push(millis(|| assert!(agent.hook("PostToolUse", json!({})).context.contains("[desk]"))));
    }
    report.samples(&format!("answer a question, {size}"), Target::Millis(50.0), answering);
    report.samples(&format!("hook, telling an answer, {size}"), Target::AsEmpty, telling);
}

/// The most answer cards that a desk keeps, a full file of settled rows, and years of answers.
fn fill(world: &World, cards: &[Value]) {
    world.configure("desk.answer_cards", "100");
    let mut server = world.server("desk");
    cards.iter().cycle().take(100).for_each(|card| _ = server.call("render_card", card.clone()).ok());
    let row = |id| json!({ "id": id, "text": "Which day suits?", "asked": "2027-01-01T00:00:00Z", "answer": "Friday" });
    let file = json!({ "questions": Value::from_iter((0..500).map(row)) });
    backchannel_testkit::write(&world.home.join("desk/questions.json"), file.to_string());
    let rows = format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})
        INSERT INTO desk_answers SELECT i, hex(randomblob(8)), i, 'q-' || i, 'Which day?', 'answered', 'Friday' FROM n;
        INSERT INTO desk_askers (wording, ts_ms, session) SELECT wording, ts_ms, id / 10 FROM desk_answers",
        scaled(100_000)
    );
    world.database("backchannel.sqlite3").execute_batch(&rows).unwrap();
}
