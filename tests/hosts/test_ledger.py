import json

from rig import eventually, signed


def need(text):
    return {"tool": "express", "args": {"channel": "need", "text": text}}


def logged(rig):
    return [(row["session"], row["channel"], row["text"]) for row in rig.cli_json("log")]


def test_install_record_block_resume_and_uninstall(rig, host):
    model = rig.models[host]
    rig.install(host)
    assert all(finding["status"] in ("ok", "absent") for finding in rig.cli_json("doctor"))

    session = rig.turn(host, need("the staging password"), {"say": "unsigned"})
    assert logged(rig) == [(session, "need", "the staging password")]
    assert "Backchannel gives you" not in model.context() and "stop check" not in model.context()

    rig.configure("gate.unattended", "true")
    retraction = {"channel": "divergence", "text": "it is port 81", "verbatim": "it is port 80"}
    session = rig.turn(host, {"tool": "express", "args": retraction}, {"say": "unsigned"}, signed("Now signed."))
    assert "Backchannel gives you" in model.context() and "Backchannel stop check" in model.context()
    assert logged(rig)[1:] == [(session, "divergence", "it is port 81"), (session, "signature", "flow; going well")]

    assert rig.turn(host, need("a second look"), signed("Back.", "still; resumed"), resume=session) == session
    assert '⊘ "it is port 80"' in model.context()
    assert logged(rig)[3:] == [(session, "need", "a second look"), (session, "signature", "still; resumed")]
    assert rig.hook_failures() == ""

    rig.cli("uninstall", host)
    rig.turn(host, {"say": "unsigned"})
    assert "backchannel" not in (model.context() + json.dumps(model.exchanges[-1]["tools"])).lower()
    assert len(logged(rig)) == 5


def test_configure_is_not_approved_in_advance(rig, host):
    rig.install(host)
    change = {"tool": "configure", "args": {"op": "set", "key": "share.enabled", "value": "true"}}
    # Headless, Gemini does not even offer a tool that it would have to ask about.
    hidden = {"tool": "mcp_backchannel-ledger_configure", "exact": True} if host == "gemini" else {}
    rig.turn(host, need("runs unasked"), change | hidden, {"say": "done"})
    assert [text for *_, text in logged(rig)] == ["runs unasked"]
    assert rig.cli("config", "get", "share.enabled").strip() == "false"
    assert not any("is not" in result and "`op`" in result for result in rig.models[host].results("configure"))


def test_two_terminals_in_one_directory_and_a_clear(rig, host):
    rig.install(host)
    first, second = rig.terminal(host), rig.terminal(host)
    first.turn("begin one", signed("One.", "flow; a1"))
    second.turn("begin two", signed("Two.", "flow; b1"))
    first.turn("again one", need("a2"), signed("One.", "flow; a3"))
    second.turn("again two", need("b2"), signed("Two.", "flow; b3"))
    first.type("/clear")
    eventually(lambda: "again one" not in first.screen()[-3000:], explain=first.screen)
    first.ready().turn("afresh", need("c1"), signed("Three.", "flow; c2"))
    assert "Backchannel gives you" in rig.models[host].context()
    second.turn("last two", need("b4"), signed("Two.", "flow; b5"))

    sessions = {}
    for session, _, text in logged(rig):
        sessions.setdefault(session, []).append(text[-2:])
    assert list(sessions.values()) == [["a1", "a2", "a3"], ["b1", "b2", "b3", "b4", "b5"], ["c1", "c2"]]
    contexts = [text for exchange in rig.models[host].exchanges for _, text in exchange["context"]]
    assert not any("stop check" in text for text in contexts)
    assert rig.hook_failures() == ""
    assert not any(nag in second.screen() for nag in ("MCP issues", "deprecated", "failed"))


def test_codex_keeps_reviews_through_reinstall_and_uninstall(rig):
    rig.cli("install", "codex")
    hooks = json.loads((rig.home / ".codex/hooks.json").read_text())
    hooks["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "echo mine"}]})
    rig.write(".codex/hooks.json", hooks)
    assert "trust the new hooks" in rig.cli("doctor")
    rig.review_in_codex()
    assert "trust the new hooks" not in rig.cli("doctor")

    assert "up to date" in rig.cli("upgrade")
    assert {hook["trustStatus"] for hook in rig.codex_hooks()} == {"trusted"}
    rig.cli("uninstall", "codex")
    assert [(hook["command"], hook["trustStatus"]) for hook in rig.codex_hooks()] == [("echo mine", "trusted")]
