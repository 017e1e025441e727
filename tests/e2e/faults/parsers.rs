//! Properties of the parsers that read what hosts and people write. The drawing, markdown, search, signature and
//! project memory parsers have theirs beside them.

use std::fs;

use backchannel_brane_server::reservations::FoldPath;
use backchannel_brane_server::{Nid, cursors};
use backchannel_hosts::archive::{Archive, Item, Provider};
use backchannel_hosts::event::{Answer, Event, sample_turn};
use backchannel_hosts::registration::{Offer, Settings, Suite};
use backchannel_hosts::transcript::{Reader, Record};
use backchannel_hosts::{Host, Project};
use backchannel_ledger_server::anchors::Span;
use backchannel_ledger_server::words::AnchorKind;
use backchannel_schema::{Stamp, keys};
use backchannel_testkit::{World, write};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn host() -> impl Strategy<Value = Host> {
    select(Host::ALL)
}

/// Any JSON whose keys, and many of whose strings, are among these words.
fn json_of(words: &'static str) -> impl Strategy<Value = Value> + Clone {
    let word = select(words.split_whitespace().collect::<Vec<_>>());
    let leaf = prop_oneof![
        4 => word.clone().prop_map(Value::from),
        1 => "\\PC{0,8}".prop_map(Value::from),
        1 => select(vec![json!(null), json!(true), json!(-1), json!(0.5), json!(1e300), json!(u64::MAX)]),
    ];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

const PAYLOAD_WORDS: &str = "cwd prompt tool_name tool_input file_path command apply_patch Edit tool_use_id effort level \
    session_crons source compact trigger manual stop_hook_active last_assistant_message <hook_context> transcript_path";
const ROW_WORDS: &str = "type user assistant gemini message content text id uuid payload item event_msg item_completed \
    AgentMessage $set $patch messages updates timestamp attachment sessionId";
const EXPORT_WORDS: &str = "id uuid mapping parent children message author role user assistant content parts create_time \
    current_node chat_messages sender human text created_at 2026-01-01T00:00:00Z";

fn reply_row(host: Host, id: usize, text: &str) -> Value {
    let (id, content) = (id.to_string(), json!([{ "type": "text", "text": text }]));
    let item = json!({ "type": "AgentMessage", "id": id, "content": content });
    match host {
        Host::Claude => json!({ "type": "assistant", "uuid": id, "message": { "content": content } }),
        Host::Gemini => json!({ "type": "gemini", "id": id, "content": text }),
        Host::Codex => json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } }),
    }
}

fn exported(provider: Provider, text: &str) -> Value {
    if provider == Provider::ChatGpt {
        let message = json!({ "id": "a", "author": { "role": "user" }, "create_time": 1.7e9, "content": { "content_type": "text", "parts": [text] } });
        return json!({ "id": "c", "create_time": 1.7e9, "current_node": "a", "mapping": { "a": { "message": message } } });
    }
    let at = "2026-01-01T00:00:00Z";
    json!({ "uuid": "c", "created_at": at, "chat_messages": [{ "uuid": "a", "sender": "human", "text": text, "created_at": at }] })
}

fn suite(wanted: bool) -> Suite {
    let offer =
        Offer { name: "backchannel-ledger", wanted, approved: vec!["express"], skills: vec![], variables: vec!["A"] };
    Suite { servers: vec![offer], folder: "/opt/a b".into(), home: None }
}

/// Installs into a project whose settings file holds `text`, and uninstalls. Returns what the file then holds.
fn install_and_uninstall(host: Host, text: &str) -> Result<String, TestCaseError> {
    let project = tempfile::tempdir().unwrap();
    let settings = Settings::of_project(host, project.path());
    write(settings.servers_file(), text);
    for wanted in [true, false] {
        for change in settings.plan(&suite(wanted))?.changes {
            prop_assert!(change.path.starts_with(&project));
            change.apply()?;
        }
        let is_ours = |name: &str| name == "backchannel-ledger";
        prop_assert_eq!(settings.entries()?.iter().any(|entry| is_ours(&entry.name)), wanted);
        prop_assert!(settings.plan(&suite(wanted))?.changes.is_empty(), "a second run changes nothing");
    }
    Ok(fs::read_to_string(settings.servers_file()).unwrap_or_default())
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_moment_reads_back_in_any_zone_and_spelling(
        millis in 0..250_000_000_000_000_i64,
        quarters in -48..=56,
        form in select(&["%+", "%Y-%m-%d %H:%M:%S%.3f %z", "%Y%m%dT%H%M%S%.3f%z", " %Y/%m/%dt%H:%M:%S,%3f%:z "][..]),
    ) {
        let stamp = Stamp(millis);
        prop_assert_eq!(Stamp::parse("", &stamp.to_string())?, stamp);
        prop_assert_eq!(Stamp::parse("", &stamp.at_offset(quarters * 15).format(form).to_string())?, stamp);
    }

    #[test]
    fn any_text_is_a_period_that_does_not_end_before_it_starts_or_is_refused_by_name(
        text in "([0-9]{4,10}[-/]?[01][0-9][-/]?[0-3][0-9])?[T ]?[0-9:.,é]{0,9}(Z|UTC|[-+][0-9:é]{0,5}|ms|[smhdw])?",
    ) {
        let now = Stamp(1_800_000_000_000);
        match (Stamp::parse_since("since", &text, now), Stamp::parse_until("until", &text, now)) {
            (Ok(since), Ok(until)) => prop_assert!(since <= until),
            (Err(why), _) => prop_assert!(why.to_string().starts_with("`since`")),
            (_, Err(why)) => prop_assert!(why.to_string().starts_with("`until`")),
        }
    }

    #[test]
    fn a_setting_as_stored_reads_back_unchanged(
        value in " ?(TRUE|false|[-+]?[0-9]{1,20}|[0-2]?[0-9]:[0-5][0-9] ?[-–] ?[0-2][0-9]:00|/\\PC{0,6}(\\.WAV)?|((Need|idea|ask| ),?){1,4}|\\PC{0,9}) ?",
    ) {
        for key in keys::ALL {
            let stored = key.kind.canonical(&value);
            prop_assert_eq!(stored.as_deref().and_then(|stored| key.kind.canonical(stored)), stored, "{}", key.name);
        }
    }

    #[test]
    fn a_payload_with_any_fields_keeps_its_session_and_gets_an_answer_for_its_event(
        host in host(), is_stop in any::<bool>(), session in "\\PC{1,20}", fields in prop::collection::vec(json_of(PAYLOAD_WORDS), 0..6),
    ) {
        let mut payload = sample_turn(host, &session, "/".as_ref(), "done")[usize::from(is_stop)].take();
        payload.as_object_mut().unwrap().extend(fields.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())));
        let event = Event::parse(host, payload.to_string().as_bytes())?;
        prop_assert_eq!(&event.actor.session, &session);
        prop_assert!(payload["prompt"].as_str().unwrap_or_default().ends_with(event.prompt()));
        prop_assert!(event.edited_paths().is_empty() || event.tool_name().is_some());
        let answer = Answer { context: session.clone(), notice: String::new(), block: session.clone() };
        let output: Value = serde_json::from_str(&event.output(&answer).unwrap())?;
        prop_assert_eq!(&output[if is_stop { "reason" } else { "hookSpecificOutput" }].is_null(), &false);
        prop_assert_eq!(output["decision"].is_null(), !is_stop);
    }

    #[test]
    fn a_payload_that_is_cut_short_is_refused(host in host(), reply in "\\PC{0,20}", cut in any::<prop::sample::Index>()) {
        let payload = sample_turn(host, "s", "/".as_ref(), &reply)[1].to_string();
        prop_assert!(Event::parse(host, &payload.as_bytes()[..cut.index(payload.len())]).is_err());
    }

    #[test]
    fn each_reply_of_a_transcript_is_read_whatever_lies_between(
        host in host(),
        rows in prop::collection::vec(("§\\PC{0,20}§", json_of(ROW_WORDS), prop::collection::vec(any::<u8>(), 0..12)), 1..4),
        line_end in select(&["\n", "\r\n"][..]),
    ) {
        let mut transcript = Vec::new();
        for (id, (text, row, rubbish)) in rows.iter().enumerate() {
            transcript.extend(rubbish);
            transcript.extend(format!("{line_end}{row}{line_end}{}{line_end}", reply_row(host, id, text)).bytes());
        }
        let read = Reader::new(host, &transcript[..]).filter_map(|record| match record.unwrap() {
            Record::Message(message) if message.text.starts_with('§') && message.text.ends_with('§') => Some(message.text),
            _ => None,
        });
        prop_assert_eq!(read.collect::<Vec<_>>(), rows.into_iter().map(|row| row.0).collect::<Vec<_>>());
    }

    #[test]
    fn a_conversation_of_an_export_is_read_whatever_stands_beside_it(
        provider in select(&[Provider::ChatGpt, Provider::ClaudeAi][..]),
        text in "§[\\[\\]{}\",\\\\a é]{0,12}§",
        beside in [json_of(EXPORT_WORDS), json_of(EXPORT_WORDS)],
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("conversations.json");
        fs::write(&path, format!("{:#}", json!([beside[0], exported(provider, &text), beside[1]])))?;
        let mut texts = Vec::new();
        Archive::open(provider, Some(&path))?.read(|item| {
            if let Item::Conversation(conversation) = item {
                texts.extend(conversation.turns.into_iter().map(|turn| turn.text));
            }
            Ok(())
        })?;
        prop_assert!(texts.contains(&text), "{texts:?}");
    }

    #[test]
    fn a_span_reads_back_as_it_is_shown(kind in select(AnchorKind::ALL), text in "[ lL#@é]?[0-9]{0,11}([-–][L ]?[0-9]{0,3})?") {
        let span = Span::parse(kind, &text);
        prop_assert_eq!(span.and_then(|span| Span::parse(kind, &span.to_string())), span);
    }

    #[test]
    fn cursors_read_the_same_as_json_and_as_its_text(after in json_of("self claude-1 7 -3 1.0 x")) {
        let (reader, none) = (Nid::parse("claude-1").unwrap(), Value::Null);
        let read = |after: &Value| format!("{:?}", cursors::parse(&reader, after, &none, &none).ok());
        let as_text = if after.is_object() || after.is_number() { json!(after.to_string()) } else { after.clone() };
        prop_assert_eq!(read(&as_text), read(&after));
    }

    #[test]
    fn a_claim_stays_inside_its_project_and_reads_back(text in "((a|é b|\\.|\\.\\.|\\*\\*)/{1,2}){0,5}(c|\\*)?") {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::containing(folder.path());
        if let Ok(claim) = FoldPath::parse(&text, &project.root, &project) {
            prop_assert!(claim.as_str().split('/').all(|part| !["", ".."].contains(&part)));
            prop_assert_eq!(FoldPath::parse(claim.as_str(), &project.root, &project)?, claim);
        }
    }
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn a_json_settings_file_is_as_it_was_after_installing_and_uninstalling(
        host in select(&[Host::Claude, Host::Gemini][..]),
        theirs in json_of("theme env command args x"),
        has_server in any::<bool>(),
        comment in "( // [a-z{}\"]{0,9})?",
        (mark, line_end) in (select(&["", "\u{feff}"][..]), select(&["\n", "\r\n"][..])),
    ) {
        let mut root = json!({ "theirs": theirs });
        if has_server {
            root["mcpServers"] = json!({ "other": { "command": "x", "env": theirs } });
        }
        let text = format!("{mark}{root:#}\n").replacen('\n', &format!("{comment}\n"), 1).replace('\n', line_end);
        prop_assert_eq!(install_and_uninstall(host, &text)?, text);
    }
}

proptest! {
    #![proptest_config(config(15))]

    /// Through the command line, since Codex's reviews are always looked for under HOME.
    #[test]
    fn a_toml_settings_file_is_as_it_was_after_installing_and_uninstalling(
        top in "model = (\"[a-zé#=]{0,6}\"|'[a-z\\\\]{0,4}'|\\[ ?1, ?2,?\\])( # [a-z]{0,5})?\n{1,2}",
        tables in prop::sample::subsequence(&[
            "[mcp_servers.other]\ncommand   = 'x' # mine\n",
            "\n# Trusted\n[projects.\"/a b\"]\ntrust_level = \"trusted\"\n",
            "[[skills.config]]\npath = '''\n[mcp_servers]\n'''\n",
            "[mcp_servers.\"z.z\"]\nenv = { A = \"1\" }\n\n",
        ][..], 0..=4).prop_shuffle(),
        (mark, line_end) in (select(&["", "\u{feff}"][..]), select(&["\n", "\r\n"][..])),
    ) {
        let (world, text) = (World::new(), format!("{mark}{top}{}", tables.concat()).replace('\n', line_end));
        let path = world.home.join(".codex/config.toml");
        write(&path, &text);
        world.cli(&["install", "codex", "--only", "charts"]);
        prop_assert!(fs::read_to_string(&path)?.contains("[mcp_servers.backchannel-charts]"));
        world.cli(&["uninstall", "codex"]);
        prop_assert_eq!(fs::read_to_string(&path)?, text);
    }
}
