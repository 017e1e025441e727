use super::*;

#[test]
fn with_no_desk_there_are_no_tools_and_no_files() {
    let world = World::new();
    let mut server = world.server("desk");
    assert!(server.tools().is_empty());
    assert!(server.call("render_card", bullet("a")).refusal().starts_with("no desk:"));
    assert!(!world.data.path().exists());
    assert!(Console::start(&world).get("/desk").ok().contains("There is no desk"));
}

#[test]
fn the_tool_list_is_small_and_each_listed_example_is_drawn() {
    let (world, _) = with_desk();
    let mut server = world.server("desk");
    assert_eq!(server.tool_names(), ["render_card", "list_card_types", "ask"]);
    let size = server.request("tools/list", json!({}))["result"].to_string().len();
    assert!(size <= 2000, "{size}");

    let manual = fs::read_to_string(backchannel_testkit::repository().join("docs/desk.md")).unwrap();
    for group in server.call("list_card_types", json!({})).json().as_array().unwrap() {
        let members = server.call("list_card_types", json!({ "category": group["key"] })).json()[0]["members"].take();
        let names: Vec<_> = members.as_array().unwrap().iter().map(|kind| kind["name"].as_str().unwrap()).collect();
        assert_eq!(json!(names), group["types"]);
        assert!(manual.contains(&format!("| `{}` | {} |", group["key"].as_str().unwrap(), names.join(", "))));
        for name in names {
            let data = server.call("list_card_types", json!({ "category": name })).json()["example"].take();
            render(&mut server, json!({ "type": name, "title": "An example", "data": data }));
        }
    }
}

#[test]
fn a_card_is_a_directory_in_the_originals_format() {
    let (world, desk) = with_desk();
    let mut server = world.server("desk");
    let arguments = bullet("Coverage <of> the Überlong title that cannot fit");
    let reply = server.call("render_card", arguments.clone()).ok();
    let id = reply.split(' ').nth(1).unwrap();
    let folder = desk.canonicalize().unwrap().join("cards").join(id);
    assert_eq!(reply, format!("card {id} (bullet) on the desk at ord 1000\n{}", folder.display()));
    assert!(id.starts_with("bullet-coverage-of-the-berlon-") && id.len() == 40, "{id}");
    assert_eq!(read_json(folder.join("card.json"))["spec"], arguments);
    let markup = fs::read_to_string(folder.join("card.html")).unwrap();
    assert!(markup.starts_with(&format!("<section data-card=\"{id}\"><h2>Coverage &lt;of&gt;")), "{markup}");
    let twin = render(&mut server, arguments);
    assert!(twin != id && twin.len() <= 40);
}

#[test]
fn a_refusal_says_all_that_is_wrong_and_writes_nothing() {
    let (world, desk) = with_desk();
    let mut server = world.server("desk");
    let mut refusal = |arguments| server.call("render_card", arguments).refusal();
    assert!(refusal(json!({ "type": "globe", "title": "a" })).starts_with("unknown card type: \"globe\""));
    assert_eq!(
        refusal(json!({ "type": "bullet", "title": " ", "ord": 5, "data": { "value": 1 } })),
        "not rendered: `title` is blank; give 1 to 120 characters\n`ord` is out of range; give 1000 to 1999\n\
         `data`: missing field `target`\nbullet takes {label, value, target, unit?}"
    );
    assert!(
        refusal(json!({ "type": "code", "title": "a", "data": { "text": "x".repeat(600_000) } })).contains("too large")
    );
    assert_eq!(fs::read_dir(desk).unwrap().count(), 0);
}

#[test]
fn the_oldest_answers_age_out_but_not_pinned_cards_or_those_made_by_hand() {
    let (world, desk) = with_desk();
    world.configure("desk.answer_cards", "2");
    by_hand(&desk, "notes", json!({ "ord": 30 }));
    let (mut server, console) = (world.server("desk"), Console::start(&world));
    let pinned = render(&mut server, bullet("z"));
    act(&console, &pinned, "pin");
    let [old, kept] = ["y", "x"].map(|title| render(&mut server, bullet(title)));
    act(&console, &old, "put-away");
    let reply = server.call("render_card", bullet("w")).ok();
    assert!(reply.contains(&format!("at ord 1003; aged out {old}\n")), "{reply}");
    assert_eq!(shown(&console, "card-"), ["notes", &pinned, &kept, reply.split(' ').nth(1).unwrap()]);
    assert!(!desk.join("cards").join(old).exists());
    assert_eq!(read_json(desk.join("desk-config.json"))["hidden"], json!([]));
}

#[test]
fn a_new_card_comes_last_even_when_the_places_are_used_up() {
    let (world, _) = with_desk();
    let (mut server, mut last) = (world.server("desk"), bullet("z"));
    last["ord"] = json!(1999);
    let ids = [last, bullet("a")].map(|arguments| render(&mut server, arguments));
    assert_eq!(shown(&Console::start(&world), "card-"), ids);
}

#[test]
fn a_card_is_renewed_in_its_place_unless_it_is_pinned() {
    let (world, _) = with_desk();
    let (mut server, console) = (world.server("desk"), Console::start(&world));
    let ids = ["first", "second"].map(|title| render(&mut server, bullet(title)));
    assert!(!console.get("/desk").ok().contains("Done at last"));
    let renewal = json!({ "id": ids[0], "type": "markdown", "title": "first", "data": { "text": "Done at last" } });
    assert_eq!(render(&mut server, renewal.clone()), ids[0]);
    assert_eq!(shown(&console, "card-"), ids);
    assert!(console.get("/desk").ok().contains("Done at last"));
    act(&console, &ids[0], "pin");
    assert!(server.call("render_card", renewal).refusal().contains("pinned"));
}

#[test]
fn servers_that_race_lose_no_card_and_no_question() {
    let (world, desk) = with_desk();
    world.configure("desk.answer_cards", "100");
    std::thread::scope(|scope| {
        for agent in 0..4 {
            let mut server = world.server("desk");
            scope.spawn(move || {
                for turn in 0..5 {
                    render(&mut server, bullet("same"));
                    server.call("ask", json!({ "text": format!("{agent} {turn}?") })).ok();
                }
            });
        }
    });
    assert_eq!(fs::read_dir(desk.join("cards")).unwrap().count(), 20);
    assert_eq!(shown(&Console::start(&world), "question-").len(), 20);
}
