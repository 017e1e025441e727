//! Advisory claims on paths.

use backchannel_testkit::{Agent, Host, World, write};
use serde_json::json;

use super::hooks::edit;
use super::{claude, client, each, seated};

#[test]
fn a_clash_names_the_holder_and_claims_nothing() {
    let world = World::new();
    let ((mut me, _), (mut peer, other)) = (client(&world), client(&world));
    peer.call("reserve", json!({ "paths": ["src/auth/**"], "reason": "token refresh" })).ok();
    for path in ["src/auth", "src", ".", "./docs/../src/auth/new.rs", world.project.join("src/auth/").to_str().unwrap()]
    {
        let refusal = me.call("reserve", json!({ "paths": ["free.rs", path] })).refusal();
        let named = format!("\"src/auth\" is reserved by {other} for 60 more min, reason \"token refresh\"");
        assert!(refusal.contains(&named), "{refusal}");
    }
    me.call("reserve", json!({ "paths": "src/authors.rs" })).ok();
    assert_eq!(me.call("reserve", json!({ "paths": ["src/auth"], "release": true })).json()["released"], json!([]));
    assert_eq!(each(&me.call("reserve", json!({})).json()["reservations"], "path"), "src/auth src/authors.rs");
    assert_eq!(peer.call("reserve", json!({ "release": true })).json()["released"], json!(["src/auth"]));
    me.call("reserve", json!({ "paths": ["src"] })).ok();
    for (arguments, complaint) in [
        (json!({ "paths": ["../elsewhere"] }), "outside your project"),
        (json!({ "paths": ["src/*.rs"] }), "no wildcards"),
        (json!({ "paths": ["a"], "minutes": 0 }), "`minutes`"),
    ] {
        assert!(me.call("reserve", arguments).refusal().contains(complaint));
    }
}

#[test]
fn a_claim_ends_when_it_expires_or_when_its_ended_holder_is_released() {
    let world = World::new();
    let ((mut me, _), (mut peer, _)) = (client(&world), client(&world));
    peer.call("reserve", json!({ "paths": ["brief"], "minutes": 1 })).ok();
    peer.call("reserve", json!({ "paths": ["long"] })).ok();
    world.database("brane.sqlite3").execute("UPDATE reservations SET expires_at = expires_at - 60000", []).unwrap();
    me.call("reserve", json!({ "paths": ["brief"] })).ok();
    drop(peer);
    assert!(me.call("reserve", json!({ "paths": ["long/a"] })).refusal().contains("(which has ended)"));
    assert_eq!(me.call("reserve", json!({ "paths": ["long/a"], "release": true })).json()["released"], json!(["long"]));
    me.call("reserve", json!({ "paths": ["long/a"] })).ok();
}

#[test]
fn an_edit_of_anothers_file_is_warned_of_once_in_any_worktree_of_the_fold() {
    let world = World::new();
    let tree = world.home.join("fix");
    world.write(".git/worktrees/fix/commondir", "../..\n");
    write(&tree.join(".git"), "gitdir: ../app/.git/worktrees/fix\n");
    let (mut holder, held_by) = claude(&world, "holder");
    holder.call("brane", "reserve", json!({ "paths": ["src/auth"] })).ok();
    assert_eq!(edit(&mut holder, "src/auth/a.rs"), "");
    for &host in Host::ALL {
        let (mut me, _) = seated(Agent::new(&world, host, host.as_str(), &tree));
        for path in ["src/auth/a.rs", tree.join("src/auth/a.rs").to_str().unwrap()] {
            assert_eq!(edit(&mut me, path).matches(&format!("reserved by {held_by}")).count(), 1, "{host} {path}");
        }
        assert_eq!(edit(&mut me, "src/main.rs"), "");
    }
    let (mut far, _) = seated(Agent::new(&world, Host::Claude, "far", &world.add_project("site")));
    assert_eq!(edit(&mut far, "src/auth/a.rs"), "");
}
