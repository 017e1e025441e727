//! A desk's files as agents and people leave them.

use super::*;

fn frame(console: &Console) -> String {
    attributes(&console.get("/desk").ok(), "src").into_iter().find(|address| address.starts_with("/open/")).unwrap()
}

#[test]
fn a_desk_of_the_originals_is_shown_whatever_editor_saved_it() {
    let (world, desk) = with_desk();
    let questions = json!({ "reserve": [1], "questions": [
        { "id": "a", "text": "Tea?", "options": ["Green", "Black"], "extra": 1 },
        { "id": 2, "text": "Old", "answer": "long ago" },
        { "id": "c", "text": "No key", "stuck": true },
        "not a row", { "id": "e" },
    ] });
    write(&desk.join("questions.json"), format!("\u{feff}{questions:#}\n\n").replace('\n', "\r\n"));
    write(&desk.join("board.md"), "\u{feff}# Plans\r\n");
    let console = Console::start(&world);
    let page = console.get("/desk").ok();
    assert!(page.find("No key").unwrap() < page.find("Tea?").unwrap());
    assert!(page.contains("only the file says so") && page.contains("Plans</h1>"));
    answer(&console, "verdict=dismissed");
    answer(&console, "text=Green");
    let mut file = read_json(desk.join("questions.json"));
    file["questions"][0].as_object_mut().unwrap().retain(|field, _| !field.starts_with("answer"));
    file["questions"][2].as_object_mut().unwrap().remove("dismissed").unwrap();
    assert_eq!(file, questions);
    assert!(world.server("desk").call("ask", json!({ "id": "a" })).ok().ends_with("\"Green\""));
}

#[test]
fn a_damaged_file_is_named_and_left_alone_and_the_rest_still_shows() {
    let (world, desk) = with_desk();
    let mut server = world.server("desk");
    let id = render(&mut server, bullet("sound"));
    write(&desk.join("questions.json"), "{\"questions\": [");
    write(&desk.join("cards/torn/card.json"), b"\xff\xfe{\0");
    assert!(server.call("ask", json!({ "text": "a?" })).refusal().contains("questions.json: is not valid JSON"));
    assert_eq!(fs::read(desk.join("questions.json")).unwrap(), b"{\"questions\": [");
    let console = Console::start(&world);
    let page = console.get("/desk").ok();
    assert!(page.contains("questions.json: is not valid JSON") && page.contains("card.json: is not UTF-8"));
    act(&console, "torn", "forget");
    assert_eq!(shown(&console, "card-"), [id]);
}

#[test]
fn an_agents_markup_is_never_part_of_the_persons_page() {
    let (world, desk) = with_desk();
    let (mut server, markup) = (world.server("desk"), "<script>mine()</script>");
    let folder = desk.join("cards").join(render(&mut server, bullet(markup)));
    server.call("ask", json!({ "text": markup, "options": [markup] })).ok();
    write(&folder.join("card.html"), markup);
    let console = Console::start(&world);
    assert!(!console.get("/desk").ok().contains("<script"));
    let framed = console.send("GET", &frame(&console), &[("Authorization", "")], b"");
    assert!(framed.head.contains("sandbox allow-scripts;") && framed.ok().contains(markup));

    // With a fingerprint to match, the card is drawn from its data.
    let mut manifest = read_json(folder.join("card.json"));
    manifest["drawn"] = backchannel_schema::fingerprint(markup).into();
    write(&folder.join("card.json"), manifest.to_string());
    let page = console.get("/desk").ok();
    assert!(page.contains("78%") && !page.contains("<script"));
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_read_or_a_deletion_out_of_a_card() {
    use std::os::unix::fs::symlink;
    let (world, desk) = with_desk();
    let outside = world.home.join("outside");
    write(&outside.join("card.json"), r#"{"title": "private"}"#);
    by_hand(&desk, "a", json!({}));
    by_hand(&desk, "b", json!({ "ord": 1, "title": "private" }));
    write(&desk.join("cards/a/data.txt"), "public");
    symlink(&outside, desk.join("cards/linked")).unwrap();
    symlink(&outside, desk.join("cards/a/out")).unwrap();
    symlink(outside.join("card.json"), desk.join("cards/a/card.html")).unwrap();
    let console = Console::start(&world);
    assert_eq!(shown(&console, "card-"), ["a", "b"]);
    let pass = frame(&console).trim_end_matches('-').to_owned();
    assert_eq!(console.get(&format!("{pass}data.txt")).ok(), "public");
    for path in
        ["-", "card.html", "out/card.json", "../b/card.json", "..%2Fb%2Fcard.json", "nm/../../cards/b/card.json"]
    {
        let response = console.get(&format!("{pass}{path}"));
        assert!(response.status >= 400 && !response.body.contains("private"), "{path}");
    }
    assert_eq!(console.get(&format!("{}card.json", pass.replace("/card/a/", "/card/b/"))).status, 403);
    act(&console, "a", "forget");
    assert!(outside.join("card.json").exists());
}

#[test]
fn a_switch_written_by_hand_means_what_it_says() {
    let (world, desk) = with_desk();
    let questions = json!({ "questions": [
        { "id": "a", "text": "Tea?", "stuck": "false", "dismissed": 0 },
        { "id": "b", "text": "No key", "kind": "Stuck" },
    ] });
    write(&desk.join("questions.json"), questions.to_string());
    let page = Console::start(&world).get("/desk").ok();
    assert!(page.find("No key").unwrap() < page.find("Tea?").unwrap());
    assert!(world.server("desk").call("ask", json!({ "id": "a" })).ok().starts_with("a is open"));
}
