use super::*;

fn messages(host: Host, transcript: &str) -> Vec<String> {
    let describe = |record| match record {
        Record::Message(message) => Some(format!("{:?}: {}", message.role, message.text)),
        Record::TurnBegan { prompt_id, origin } => Some(format!("{prompt_id} {origin:?}")),
        Record::Damaged { line, .. } => Some(format!("damaged {line}")),
        _ => None,
    };
    Reader::new(host, transcript.as_bytes()).filter_map(|record| describe(record.unwrap())).collect()
}

#[test]
fn claude_gives_prompts_replies_and_origins_but_no_tool_traffic() {
    let transcript = r#"{"type":"user","message":{"content":"why?"},"turnOrigin":"human","turnPromptId":"p1"}
{"type":"api-request-blob","message":{"role":"user","content":[{"type":"text","text":"why?"}]}}
{"type":"assistant","message":{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"because"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":[{"type":"text","text":"42"}]}]}}
{"type":"user","isMeta":true,"message":{"content":"tick"},"turnOrigin":"scheduled","turnPromptId":"p2"}
{"type":"assist"#;
    let expected = ["p1 Person", "User: why?", "Assistant: because", "p2 Automatic(Wakeup)", "damaged 6"];
    assert_eq!(messages(Host::Claude, transcript), expected);
    assert_eq!(messages(Host::Claude, &format!("\u{feff}{}", transcript.replace('\n', "\r\n"))), expected);
}

#[test]
fn gemini_gives_what_was_typed_without_injected_context() {
    let transcript = r#"{"sessionId":"s","kind":"main"}
{"id":"0","type":"user","content":[{"text":"<session_context>\nsetup"}]}
{"id":"1","type":"user","content":[{"text":"why?"},{"text":"<hook_context>ours</hook_context>"}]}
{"id":"2","type":"gemini","content":"","toolCalls":[]}
{"id":"3","type":"user","content":[{"functionResponse":{}}]}
{"id":"4","type":"gemini","content":"because"}
{"$patch":{"updates":[{"id":"4","content":[{"text":"because"}]}]}}"#;
    assert_eq!(messages(Host::Gemini, transcript), ["User: why?", "Assistant: because"]);
}

#[test]
fn codex_gives_each_message_once() {
    let transcript = r#"{"type":"session_meta","payload":{"id":"s","cwd":"/p"}}
{"type":"event_msg","payload":{"type":"task_started","turn_id":"t","turn_attribution":{"turn_trigger":"exec"}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":"why?"}]}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"AgentMessage","content":[{"text":"because"}]}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"because"}]}}"#;
    assert_eq!(messages(Host::Codex, transcript), ["t Headless", "User: why?", "Assistant: because"]);
}

#[test]
fn the_final_reply_appears_once_however_much_the_transcript_holds() {
    let join = |replies: &[&str], last| with_final_reply(replies.iter().map(|&reply| reply.into()).collect(), last);
    assert_eq!(join(&["one", "two"], "two"), ["one", "two"]);
    assert_eq!(join(&["one"], "two"), ["one", "two"]);
    assert_eq!(join(&["one", "two"], "one\ntwo"), ["one", "two"]);
    assert_eq!(join(&["one"], "one\ntwo"), ["one", "two"]);
    assert_eq!(join(&[], "two"), ["two"]);
}

#[test]
fn what_gemini_copies_when_it_compacts_is_not_said_again() {
    let rows = r#"{"id":"1","type":"gemini","content":"before"}
{"id":"2","type":"user","content":[{"text":"<state_snapshot>all is well</state_snapshot>"}]}
{"id":"3","type":"gemini","content":[{"text":"a copy of an old reply"}]}
{"$patch":{"removeIds":["1"]}}
{"id":"4","type":"gemini","content":"after"}
"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rows).unwrap();
    assert_eq!(replies_since(Host::Gemini, file.path(), 0, ""), ["before", "after"]);
    assert!(was_compacted_since(Host::Gemini, file.path(), 0));
    assert!(!was_compacted_since(Host::Gemini, file.path(), rows.find("{\"$patch").unwrap() as u64));
}
