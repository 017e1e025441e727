mod arranging;
mod asking;
mod drawing;
mod files;

use std::fs;
use std::path::{Path, PathBuf};

use backchannel_testkit::console::{Console, attributes};
use backchannel_testkit::{Mcp, World, write};
use serde_json::{Value, json};

/// A world with a desk, and the desk's directory.
fn with_desk() -> (World, PathBuf) {
    let world = World::new();
    let desk = world.home.join("desk");
    fs::create_dir(&desk).unwrap();
    world.configure("desk.path", desk.to_str().unwrap());
    (world, desk)
}

fn bullet(title: &str) -> Value {
    json!({ "type": "bullet", "title": title, "data": { "label": "covered", "value": 78, "target": 85, "unit": "%" } })
}

/// Draws a card, and returns its id.
fn render(server: &mut Mcp, arguments: Value) -> String {
    server.call("render_card", arguments).ok().split(' ').nth(1).unwrap().to_owned()
}

fn by_hand(desk: &Path, id: &str, manifest: Value) {
    write(&desk.join("cards").join(id).join("card.json"), manifest.to_string());
}

fn read_json(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// What follows `prefix` in each id of the desk's page that has it.
fn shown(console: &Console, prefix: &str) -> Vec<String> {
    let ids = attributes(&console.get("/desk").ok(), "id");
    ids.iter().filter_map(|id| id.strip_prefix(prefix)).map(Into::into).collect()
}

fn act(console: &Console, id: &str, act: &str) {
    console.post(&format!("/desk/cards/{id}"), &format!("act={act}")).ok();
}

/// Answers the first open question.
fn answer(console: &Console, form: &str) -> String {
    console.post(&format!("/desk/questions/{}", shown(console, "question-")[0]), form).ok()
}
