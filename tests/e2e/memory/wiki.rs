use backchannel_testkit::{Agent, Host, write};

use super::*;

const PAGE: &str = "---\ntitle: Deploys\n---\nHow we ship.\n\n# Steps\n\nTag it.\n\n## 回滚 步骤\n\nRevert the tag.\n\n## Steps\n\nAgain.\n";

#[test]
fn pages_are_listed_with_their_source() {
    let world = World::new();
    world.write("wiki/deploys.md", PAGE);
    world.write("wiki/shared/terms.md", "Our words.");
    world.write("wiki/deep/er.md", "Too deep.");
    world.write("wiki/images/logo.png", "");
    world.write("wiki/other.markdown", "Another ending.");
    world.write("wiki/latin.md", b"caf\xe9");
    let server = &mut world.server("brane");
    let own = server.call("list_wiki", json!({ "source": "app" })).json();
    assert_eq!(column(&own["pages"], "slug"), ["deploys.md", "shared/terms.md"]);
    assert_eq!(column(&own["pages"], "description"), ["How we ship.", "Our words."]);
    assert_eq!(
        column(&own["ignored"], "reason"),
        ["only wiki/ and wiki/shared/ hold pages", "not UTF-8 text; save it as UTF-8", "a page's name ends in .md"]
    );
    assert!(server.call("search_wiki", json!({ "query": "cafe" })).ok().contains("Files left out"));
    let all = server.call("list_wiki", json!({ "filter": "MEMORY.md" })).json();
    assert_eq!(
        (column(&all["sources"], "source"), column(&all["pages"], "source")),
        (vec!["app".into(), "brane".into()], vec!["brane".into()])
    );
}

#[test]
fn a_page_is_read_by_anchor_and_by_window() {
    let world = World::new();
    world.write("wiki/deploys.md", PAGE);
    let server = &mut world.server("brane");
    let whole = server.call("read_wiki", json!({ "slug": "deploys" })).json();
    assert_eq!(column(&whole["toc"], "anchor"), ["steps", "回滚-步骤", "steps-1"]);
    assert_eq!(whole["content"], PAGE.split_once("---\nHow").map(|(_, rest)| format!("How{rest}")).unwrap());
    for arguments in
        [json!({ "slug": "deploys.md", "anchor": "#回滚-步骤" }), json!({ "slug": "Deploys.md#回滚 步骤" })]
    {
        let section = server.call("read_wiki", arguments).json();
        assert_eq!(section["citation"], "deploys.md#回滚-步骤");
        assert_eq!(section["content"], "## 回滚 步骤\n\nRevert the tag.\n\n");
    }
    let window = server.call("read_wiki", json!({ "slug": "deploys", "anchor": "steps-1", "window": 2 })).json();
    assert_eq!(column(&window["prev"], "preview"), ["Revert the tag.", "Tag it."]);
    assert_eq!((&window["next"], &window["position"]), (&json!([]), &json!({ "index": 3, "total": 4 })));
    assert!(
        server
            .call("read_wiki", json!({ "slug": "deploys", "anchor": "x" }))
            .refusal()
            .contains("steps, 回滚-步骤, steps-1")
    );
}

#[test]
fn paging_gives_all_of_a_long_page_once() {
    let world = World::new();
    let text: String =
        (0..900).map(|number| format!("## Part {number}\n\n{}\n\n", "\"so\" ".repeat(number % 40))).collect();
    world.write("wiki/long.md", &text);
    let (server, mut read, mut offset) = (&mut world.server("brane"), String::new(), 0);
    loop {
        let page = server.call("read_wiki", json!({ "slug": "long", "offset": offset })).json();
        assert!(page.to_string().len() < 30_000);
        read += page["content"].as_str().unwrap();
        offset += page["returned"].as_u64().unwrap();
        if page["has_more"] == false {
            break;
        }
    }
    assert_eq!(read, text);
}

#[test]
fn search_cites_sections_and_sees_an_edit_at_once() {
    let world = World::new();
    world.write("wiki/deploys.md", PAGE);
    let server = &mut world.server("brane");
    let mut best = |query| server.call("search_wiki", json!({ "query": query })).json()["results"][0].take();
    let page = best("reverting tags");
    assert_eq!((&page["source"], &page["hits"][0]["citation"]), (&json!("app"), &json!("deploys.md#回滚-步骤")));
    world.write("wiki/deploys.md", PAGE.replace("Again", "Zebra"));
    assert_eq!(best("zebra")["hits"][0]["anchor"], "steps-1");
    assert_eq!(best("mentions dismiss")["source"], "brane");
}

#[test]
fn another_fold_shows_only_what_it_shares_and_only_on_request() {
    let world = World::new();
    let other = world.add_project("elsewhere/app");
    write(&other.join("wiki/private.md"), "The okapi plan.");
    write(&other.join("wiki/shared/terms.md"), "An okapi is a release.");
    world.write("wiki/terms.md", "Ours.");
    Agent::new(&world, Host::Claude, "s", &other).start("startup");
    let server = &mut world.server("brane");
    let mut slugs =
        |all| column(&server.call("search_wiki", json!({ "query": "okapi", "all": all })).json()["results"], "slug");
    assert_eq!((slugs(false), slugs(true)), (vec![], vec!["shared/terms.md".to_owned()]));
    assert!(server.call("read_wiki", json!({ "slug": "terms", "all": true })).refusal().contains("app, app~2"));
    assert_eq!(
        server.call("read_wiki", json!({ "slug": "terms", "source": "app~2" })).json()["content"],
        "An okapi is a release."
    );
    assert!(server.call("read_wiki", json!({ "slug": "private", "all": true })).refusal().contains("unshared"));
}

#[cfg(unix)]
#[test]
fn no_slug_or_link_reaches_outside_a_wiki() {
    use std::os::unix::fs::symlink;
    let world = World::new();
    let outside = world.write("notes/outside.md", "The okapi is outside.");
    world.write("wiki/real.md", "Inside.");
    symlink(&outside, world.project.join("wiki/link.md")).unwrap();
    symlink(outside.parent().unwrap(), world.project.join("wiki/shared")).unwrap();
    symlink("real.md", world.project.join("wiki/alias.md")).unwrap();
    let server = &mut world.server("brane");
    for slug in [
        "../notes/outside",
        outside.to_str().unwrap(),
        "link",
        "shared/outside",
        "outside",
        "shared/../../notes/outside.md",
    ] {
        assert!(server.call("read_wiki", json!({ "slug": slug })).refusal().contains("`slug`"), "{slug}");
    }
    assert_eq!(server.call("read_wiki", json!({ "slug": "alias" })).json()["content"], "Inside.");
    assert!(!server.call("search_wiki", json!({ "query": "okapi", "all": true })).ok().contains("outside"));

    let linked = world.add_project("linked");
    symlink(outside.parent().unwrap(), linked.join("wiki")).unwrap();
    assert!(
        Agent::new(&world, Host::Gemini, "s", &linked)
            .call("brane", "read_wiki", json!({ "slug": "outside" }))
            .is_error
    );
}
