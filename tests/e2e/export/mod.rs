//! `backchannel export`. How the files look and behave in a browser is in tests/browser/test_export.py.

use std::fs;

use backchannel_testkit::{Host, Mcp, World, files_under, run};
use serde_json::json;

/// An agent whose events from the second on say `texts`, in which `SELF` is its id.
fn agent(world: &World, texts: &[&str]) -> (Mcp, String) {
    let mut server = world.server("brane");
    let nid = server.call("whoami", json!({})).json()["narrative_id"].as_str().unwrap().to_owned();
    for text in texts {
        server.call("narrate", json!({ "say": text.replace("SELF", &nid), "meta": { "summary": "The gist" } })).ok();
    }
    (server, nid)
}

/// The path and the text of each file that was written.
fn export(world: &World, arguments: &[&str]) -> Vec<(String, String)> {
    let printed = world.cli(&[&["export"], arguments].concat());
    printed.lines().map(|path| (path.to_owned(), fs::read_to_string(world.project.join(path)).unwrap())).collect()
}

fn anchors(page: &str) -> Vec<i64> {
    page.split(r#" id="seq-"#).skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn each_narrative_is_a_file_and_citations_lead_between_them() {
    let world = World::new();
    let (_, cited) = agent(&world, &["found it"]);
    let (_, nid) = agent(&world, &[&format!("See {cited}:2, SELF:1 and claude-00000000:2. @{cited} /idle [a](a.rs)")]);
    let files = export(&world, &[&nid, &cited, &nid, "--out", "new/folder"]);
    assert_eq!(files.len(), 2);
    let page = &files.iter().find(|(path, _)| *path == format!("new/folder/{nid}.html")).unwrap().1;
    assert_eq!(anchors(page), [1, 2]);
    assert!(page.contains(&format!(r#"href="{cited}.html#seq-2">{cited}:2</a>"#)));
    assert!(
        page.contains(&format!(
            r##"href="#seq-1">{nid}:1</a> and claude-00000000:2. @{cited} /idle <a title="a.rs">"##
        ))
    );
    assert!(page.contains("The gist") && !page.contains(world.project.to_str().unwrap()));
}

#[test]
fn a_narrative_that_is_cited_and_not_there_is_named() {
    let world = World::new();
    let (_, cited) = agent(&world, &[]);
    let (_, nid) = agent(&world, &[&cited]);
    let advice = || String::from_utf8(run(world.command("backchannel").args(["export", &nid]), b"").stderr).unwrap();
    assert!(advice().contains(&cited));
    export(&world, &[&cited]);
    assert_eq!(advice(), "");
}

#[test]
fn an_excerpt_keeps_its_anchors_marks_its_gaps_and_holds_nothing_else() {
    let world = World::new();
    let (_, nid) = agent(&world, &["two", "hidden", "hidden", "five: SELF:2, SELF:3", "six", "hidden"]);
    let [(path, page)] = &export(&world, &[&nid, "--seqs", "5-6, 2"])[..] else { panic!() };
    assert!(path.starts_with(&format!("{nid}.3-of-7.")), "{path}");
    assert_eq!(anchors(page), [2, 5, 6]);
    let body = page.split_once("<body>").unwrap().1;
    assert!(
        body.contains("3 of 7 events") && body.contains("2 events left out") && body.matches("left out").count() == 1
    );
    assert!(!body.contains("hidden") && !body.contains("The gist") && !body.contains("#seq-3"));

    assert_eq!(export(&world, &[&nid, "--seqs", "2-", "--except", "3-4,7"])[0].0, *path);
    assert_ne!(export(&world, &[&nid, "--seqs", "1-3"])[0].0, *path);
}

#[test]
fn a_bad_argument_is_named_and_nothing_is_written() {
    let world = World::new();
    let (_, nid) = agent(&world, &["two"]);
    let before = files_under(&world.project);
    for list in ["", "a", "3-1", "1,,2", "-1", "1.5", "99999999999999999999", "50"] {
        assert!(world.cli_error(&["export", &nid, &format!("--seqs={list}")]).contains("--seqs"), "{list}");
    }
    assert!(world.cli_error(&["export", &nid, "--except", "two"]).contains("--except"));
    assert!(world.cli_error(&["export", &nid, "../x-y"]).contains("no narrative \"../x-y\""));
    assert_eq!(files_under(&world.project), before);
    world.write("taken", "");
    assert!(world.cli_error(&["export", &nid, "--out", "taken"]).contains("--out"));
}

#[test]
fn attachments_are_inside_the_file_and_a_lost_one_is_named() {
    let world = World::new();
    let (mut server, nid) = agent(&world, &[]);
    let files = [world.write("a.png", "png"), world.write("b.html", "<b>"), world.write("c.txt", "lost")];
    server.call("narrate", json!({ "say": "here", "payloads": files })).ok();
    let stored = files_under(&world.data.join("payloads"));
    fs::remove_file(stored.iter().find(|path| path.extension().unwrap() == "txt").unwrap()).unwrap();
    let page = &export(&world, &[&nid])[0].1;
    assert!(page.contains(r#"src="data:image/png;base64,cG5n""#));
    assert!(page.contains(r#"href="data:application/octet-stream;base64,PGI+" download="#));
    assert!(page.contains("no longer stored"));
}

#[test]
fn a_narrative_may_be_named_by_the_start_of_its_id_or_of_its_session() {
    let world = World::new();
    let mut agent = world.agent(Host::Claude, "5e551011-aaaa");
    agent.prompt("go");
    let nid = agent.call("brane", "whoami", json!({})).json()["narrative_id"].as_str().unwrap().to_owned();
    for name in [&nid[..nid.len() - 2], nid.rsplit('-').next().unwrap(), &format!("@{nid}"), "5e551011"] {
        assert_eq!(world.cli(&["export", name]).trim(), format!("{nid}.html"));
    }
    assert!(world.cli_error(&["export", "cla"]).contains("no narrative"));
}
