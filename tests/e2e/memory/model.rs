//! Those named `real_model` download the model once, and run with `--ignored`.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;

use super::fixtures::{MODEL, absorb_into, conversation, count, use_model};
use super::*;

/// Points the world's programs at a hub of our own, which answers nothing until the test does.
fn hub(world: &mut World) -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    world.env.retain(|(name, _)| name != "HF_HUB_OFFLINE");
    world.set_env("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    listener
}

fn note(server: &mut Mcp) -> String {
    search(server, "okapi")["note"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_hub_that_stalls_holds_up_nothing() {
    let mut world = World::new();
    let hub = hub(&mut world);
    remember(&world, &["the okapi"]);
    let mut server = world.server("brane");
    server.call("list_wiki", json!({})).ok();
    assert!(!world.data.join("models").exists());
    assert_eq!(note(&mut server), "Keyword results only: the model is being downloaded.");
    let _stalled = hub.accept().unwrap();
    assert_eq!(found(&mut server, json!({ "query": "okapi" })), ["the okapi"]);
    server.close();
    assert!(server.wait().success());
}

#[test]
fn a_download_with_the_wrong_hash_is_thrown_away() {
    let mut world = World::new();
    let hub = hub(&mut world);
    let server = &mut world.server("brane");
    note(server);
    let (mut request, _) = hub.accept().unwrap();
    assert!(request.read(&mut [0; 4096]).unwrap() > 0);
    request.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}").unwrap();
    eventually("the download is refused", || note(server).contains("wrong SHA-256"));
    let left = fs::read_dir(world.data.join("models/all-MiniLM-L6-v2")).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), ["download.lock"]);
}

#[test]
fn a_chosen_folder_is_checked_too() {
    let world = World::new();
    world.configure("memory.model_path", world.project.to_str().unwrap());
    let server = &mut world.server("brane");
    assert!(note(server).contains("memory.model_path has no"));
    world.write("tokenizer.json", "{}");
    world.write("onnx/model_quantized.onnx", "weights");
    assert!(note(server).contains("tokenizer.json: its SHA-256 is 44136fa3"));
}

#[test]
#[ignore = "needs the model"]
fn real_model_finds_meaning_deep_in_a_text_and_in_a_wiki_and_embeds_only_changes() {
    let world = World::new();
    use_model(&world);
    let filler = "we went over the usual points and noted a few small things along the way ".repeat(40);
    let long = format!("{filler} the invoice job double-charges customers");
    remember(&world, &[&long, "lunch is at noon", "the job scheduler was moved", "I tried twice to call"]);
    let page = "# Pets\n\nThe office dog is called Rex.\n\n# Leave\n\nStaff get 30 vacation days.\n";
    world.write("wiki/office.md", page);
    assert_eq!(world.cli_json(&["memory", "index"])["embedded"], 4);
    let server = &mut world.server("brane");
    let reply = search(server, "billed twice");
    assert!(column(&reply["results"], "content").iter().take(2).any(|text| text.contains("double-charges")), "{reply}");
    assert_eq!(reply.get("note"), None);
    assert_eq!(search(server, "holiday allowance for employees")["wiki"][0]["citation"], "office.md#leave");

    world.write("wiki/office.md", page.replace("Rex", "Fido"));
    let again = world.cli_json(&["memory", "index"]);
    assert_eq!((&again["embedded"], &again["sections_embedded"]), (&json!(0), &json!(1)));
    assert_eq!(count(&world, INDEX, "sections WHERE wiki != 0"), 2);
}

#[test]
#[ignore = "needs the model"]
fn real_model_changed_means_vectors_are_rebuilt() {
    let world = World::new();
    use_model(&world);
    remember(&world, &["the invoice job double-charges customers"]);
    let server = &mut world.server("brane");
    eventually("it is found by meaning", || !found(server, json!({ "query": "billed twice" })).is_empty());

    // The same weights, with every word of the vocabulary under the number of another.
    let mut tokenizer: Value = serde_json::from_slice(&fs::read(MODEL.join("tokenizer.json")).unwrap()).unwrap();
    for id in tokenizer["model"]["vocab"].as_object_mut().unwrap().values_mut().filter(|id| id.as_u64() > Some(1999)) {
        *id = json!(id.as_u64().unwrap() - 1);
    }
    world.write("other/tokenizer.json", tokenizer.to_string());
    fs::copy(MODEL.join("model_quantized.onnx"), world.project.join("other/model_quantized.onnx")).unwrap();
    world.configure("memory.model_path", world.project.join("other").to_str().unwrap());
    let refusal = note(server);
    let vector =
        || world.database(INDEX).query_row("SELECT bytes FROM vectors", [], |row| row.get::<_, Vec<u8>>(0)).ok();
    let before = vector().unwrap();
    world.write(
        "other/SHA256SUMS",
        format!("{}  tokenizer.json\n", &refusal.split_once("SHA-256 is ").unwrap().1[..64]),
    );
    note(server);
    assert_ne!(vector().as_ref(), Some(&before));
    eventually("it is embedded anew", || vector().is_some_and(|after| after != before));
    assert_eq!(count(&world, INDEX, "signs"), 1);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the model"]
fn real_model_embeds_at_low_priority_resumes_after_a_kill_and_then_rests() {
    let world = World::new();
    use_model(&world);
    let turns: Vec<String> = (0..200).map(|number| format!("note {number}")).collect();
    absorb_into(&world, "self", &[conversation("backlog", LONG_AGO, &turns)]);
    // The fields of /proc/PID/stat are counted from the one after the name.
    let field = |stat: &str, number: usize| {
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(number - 3).unwrap().parse::<i64>().unwrap()
    };
    let threads = |pid: u32| -> Vec<String> {
        let tasks = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
        tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("stat")).ok()).collect()
    };
    let is_embedding = |pid| threads(pid).iter().any(|stat| field(stat, 19) > 0);

    let mut first = world.server("brane");
    assert!(note(&mut first).contains("Not embedded yet"));
    eventually("embedding begins", || count(&world, INDEX, "vectors") > 0);
    assert!(is_embedding(first.pid));
    first.signal("KILL");
    first.wait();
    let kept = count(&world, INDEX, "vectors");
    assert!((1..200).contains(&kept));

    let mut second = world.server("brane");
    assert!(note(&mut second).contains(&format!("only: {}.", 200 - kept)));
    eventually("embedding goes on", || count(&world, INDEX, "vectors") > kept);
    world.cli(&["memory", "index"]);
    assert_eq!(count(&world, INDEX, "vectors"), 200);
    eventually("embedding ends", || !is_embedding(second.pid));
    let ticks = || threads(second.pid).iter().map(|stat| field(stat, 14) + field(stat, 15)).sum::<i64>();
    let before = ticks();
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(ticks() <= before);
    second.close();
    assert!(second.wait().success());
}
