//! Many processes at once, some of them killed.

use std::collections::BTreeMap;
use std::sync::Barrier;

use backchannel_testkit::{Mcp, World};
use serde_json::{Value, json};

use super::{client, eventually, text};

const PROCESSES: usize = 32;
const ROUNDS: usize = 12;

/// Each event's content, by narrative and seq.
type Log = BTreeMap<(String, i64), String>;

/// Takes in a page, which must carry on exactly where the last one stopped.
fn take(heard: &mut Log, after: &mut Value, page: &Value) {
    for (nid, events) in page["events"].as_object().unwrap() {
        for (event, seq) in events.as_array().unwrap().iter().zip(after[nid].as_i64().unwrap() + 1..) {
            assert_eq!(event["seq"], seq, "a gap or a repeat in {nid}");
            heard.insert((nid.clone(), seq), text(&event["content"]));
        }
    }
    *after = page["next"].clone();
}

/// Narrates and listens to everybody by turns. Every fourth is killed in the middle of a call.
fn take_part(index: usize, mut server: Mcp, nids: &[String], finished: &Barrier) -> (Log, Option<Log>) {
    let (mut acknowledged, mut heard) = (Log::new(), Log::new());
    let mut after: Value = nids.iter().map(|nid| (nid.clone(), json!(1))).collect();
    let killed_in = index.is_multiple_of(4).then_some(2 + index / 4);
    let talk = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        for round in 0..ROUNDS {
            // Most go to the same three narratives, so that writers compete for each seq.
            let into = &nids[if round % 3 == 0 { index } else { (index + round) % 3 }];
            let say = format!("{index}/{round}");
            let narrating = server.begin("narrate", json!({ "say": say, "nid": into, "tail": 0 }));
            let listening = server.begin("listen", json!({ "after": after, "timeout_ms": 200 }));
            if killed_in == Some(round) {
                server.signal("KILL");
            }
            let Some(posted) = server.finish(narrating) else { return };
            acknowledged.insert((into.clone(), posted.json()["seq"].as_i64().unwrap()), say);
            let Some(page) = server.finish(listening) else { return };
            take(&mut heard, &mut after, &page.json());
        }
    }));
    finished.wait();
    talk.unwrap();
    if killed_in.is_some() {
        return (acknowledged, None);
    }
    loop {
        let page = server.call("listen", json!({ "after": after, "wait": false })).json();
        take(&mut heard, &mut after, &page);
        if page["more"] != true {
            return (acknowledged, Some(heard));
        }
    }
}

#[test]
fn thirty_two_processes_with_some_killed_leave_no_gap_and_lose_nothing() {
    let world = World::new();
    let (servers, nids): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
        let starting: Vec<_> = (0..PROCESSES).map(|_| scope.spawn(|| client(&world))).collect();
        starting.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    let (nids, finished) = (&nids, &Barrier::new(PROCESSES));
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let parts = servers.into_iter().enumerate();
        let parts: Vec<_> =
            parts.map(|(n, server)| scope.spawn(move || take_part(n, server, nids, finished))).collect();
        parts.into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    let database = world.database("brane.sqlite3");
    let mut select = database.prepare("SELECT narrative, seq, content FROM events WHERE seq > 1").unwrap();
    let stored = select.query_map([], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?))).unwrap();
    let stored: Log = stored.map(Result::unwrap).collect();
    assert!(stored.keys().all(|(nid, seq)| *seq == 2 || stored.contains_key(&(nid.clone(), seq - 1))));
    assert_eq!(outcomes.iter().filter(|(_, heard)| heard.is_some()).count(), 24);
    for (acknowledged, heard) in outcomes {
        assert!(acknowledged.iter().all(|(place, say)| stored.get(place) == Some(say)));
        assert!(heard.is_none_or(|heard| heard == stored && acknowledged.len() == ROUNDS));
    }
    eventually("none lingers", || world.cli_json(&["list"]) == json!([]));
}
