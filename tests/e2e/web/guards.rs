//! Who gets in. `tests/browser` shows the same guards from inside a real browser.

use backchannel_testkit::World;
use backchannel_testkit::console::{Console, attributes};
use serde_json::json;

use super::{agent, with_narrative};

const CHANGE: (&str, &[u8]) = ("/settings/retention.days", b"value=7");

fn retention(world: &World) -> Option<String> {
    let database = world.data.join("backchannel.sqlite3").exists().then(|| world.database("backchannel.sqlite3"))?;
    database.query_row("SELECT value FROM config WHERE key = 'retention.days'", [], |row| row.get(0)).ok()
}

#[test]
#[cfg(target_os = "linux")]
fn it_listens_on_loopback_alone() {
    let console = Console::start(&World::new());
    let tables = ["tcp", "tcp6"].map(|table| std::fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let rows = tables.iter().flat_map(|table| table.lines()).map(|row| row.split_whitespace().collect::<Vec<_>>());
    let port = format!(":{:04X}", console.port);
    let listening: Vec<_> = rows.filter(|row| row[3] == "0A" && row[1].ends_with(&port)).map(|row| row[1]).collect();
    assert_eq!(listening, [format!("0100007F{port}")]);
}

#[test]
fn without_the_secret_nothing_is_read_or_changed() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    let earlier_run = format!("Bearer {}", Console::start(&world).secret);
    let almost = format!("Bearer {}", &console.secret[1..]);
    let as_ticket = format!("Ticket {}", console.secret);
    for proof in ["", "Bearer", "Bearer null", "Ticket x", &earlier_run, &almost, &as_ticket] {
        for path in ["/", "/narratives", &format!("/n/{nid}"), "/desk", "/changes", "/no-such-page"] {
            let response = console.send("GET", path, &[("Authorization", proof)], b"");
            assert!(response.status == 401 && !response.body.contains(&nid), "{proof} {path}: {response:?}");
        }
        assert_eq!(console.send("POST", CHANGE.0, &[("Authorization", proof)], CHANGE.1).status, 401, "{proof}");
    }
    assert_eq!(retention(&world), None);
    console.send("POST", CHANGE.0, &[], CHANGE.1).ok();
    assert_eq!(retention(&world).as_deref(), Some("7"));
}

#[test]
fn a_browser_without_the_secret_gets_the_same_empty_page_everywhere() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    let open = |path: &str| console.send("GET", path, &[("Authorization", ""), ("Accept", "text/html")], b"").ok();
    assert_eq!(open(&format!("/n/{nid}")), open("/no-such-page"));
    assert!(!open("/").contains(&console.secret));
}

#[test]
fn another_host_is_refused_even_with_the_secret() {
    let console = Console::start(&World::new());
    let port = console.port;
    for host in ["", "127.0.0.1", "127.0.0.1:1", &format!("example.test:{port}"), &format!("localhost.test:{port}")] {
        for path in ["/settings", "/assets/console.js"] {
            assert_eq!(console.send("GET", path, &[("Host", host), ("Origin", "")], b"").status, 421, "{host}");
        }
    }
    console.send("GET", "/settings", &[("Host", &format!("localhost:{port}")), ("Origin", "")], b"").ok();
}

#[test]
fn another_origin_is_refused_even_with_the_secret() {
    let world = World::new();
    let console = Console::start(&world);
    for origin in ["null", "http://example.test", "http://127.0.0.1:1", "http://127.0.0.1"] {
        for method in ["GET", "POST", "OPTIONS"] {
            let response = console.send(method, CHANGE.0, &[("Origin", origin)], CHANGE.1);
            assert!(response.status == 403 && !response.head.contains("access-control"), "{origin}: {response:?}");
        }
    }
    assert_eq!(console.send("POST", CHANGE.0, &[("Origin", "")], CHANGE.1).status, 403);
    assert_eq!(retention(&world), None);
}

#[test]
fn the_secret_is_in_no_cookie_page_file_or_command_line() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    console.say(&nid, "", &[("a.png", b"x")]).ok();
    let page = console.get(&format!("/n/{nid}"));
    assert!(page.head.contains("referrer-policy: no-referrer") && page.head.contains("frame-ancestors 'none'"));
    assert!(!page.head.contains("set-cookie") && !format!("{page:?}").contains(&console.secret));
    assert_eq!(world.files_holding(&console.secret), Vec::<std::path::PathBuf>::new());
    for shown in ["cmdline", "environ"] {
        let shown = std::fs::read_to_string(format!("/proc/{}/{shown}", console.process.id())).unwrap_or_default();
        assert!(!shown.contains(&console.secret));
    }
}

#[test]
fn a_pass_opens_its_own_file_in_a_sandbox_and_nothing_else() {
    let world = World::new();
    let (console, nid) = with_narrative(&world);
    world.write("one.html", "first");
    world.write("two.html", "second");
    let page = console.get(&format!("/n/{nid}/files/one.html")).ok();
    let pass = attributes(&page, "href").into_iter().find(|href| href.starts_with("/open/")).unwrap();
    let open = |method, path: &str| console.send(method, path, &[("Authorization", "")], b"");
    let opened = open("GET", &pass);
    assert!(opened.head.contains("content-security-policy: sandbox allow-scripts;"), "{opened:?}");
    assert_eq!(opened.ok(), "first");
    for other in
        [pass.replace("one.html", "two.html"), pass.replace("/file/", "/payload/"), pass.replace("/open/", "/open/0")]
    {
        assert_eq!(open("GET", &other).status, 403, "{other}");
    }
    assert_eq!(open("GET", &format!("{pass}/../../../../../settings")).status, 404);
    assert_eq!(open("POST", &pass).status, 403);
    let as_secret = format!("Bearer {}", pass.split('/').nth(2).unwrap());
    assert_eq!(console.send("GET", "/settings", &[("Authorization", &as_secret)], b"").status, 401);
}

#[test]
fn a_console_that_an_agent_started_cannot_speak_as_the_person() {
    let mut world = World::new();
    let (mut server, nid) = agent(&world);
    world.set_env("CLAUDECODE", "1");
    let console = Console::start(&world);
    assert!(console.get(&format!("/n/{nid}")).ok().contains("cannot speak for you"));
    assert_eq!(console.say(&nid, "I approve", &[]).status, 403);
    assert_eq!(console.send("POST", CHANGE.0, &[], CHANGE.1).status, 403);
    assert!(!server.call("listen", json!({ "wait": false })).ok().contains("I approve"));
}
