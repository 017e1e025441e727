from rig import eventually, signed

NOTE = "Run the reconcile step on Vec<u8> before the migration."
HOLD = {"tool": "post_note", "args": {"text": NOTE, "reason": "found overnight"}}


def post(audience, text):
    return {"tool": "post_message", "args": {"audience": audience, "text": text}}


def ladder(rig):
    return [(note["state"], note["offerCount"]) for note in rig.cli_json("notes")]


def test_a_self_note_comes_back_after_resume(rig, host):
    model = rig.models[host]
    rig.install(host)
    session = rig.turn(host, post("self", "next: the lexer"), {"say": "noted"})
    rig.turn(host, {"say": "another session"})
    assert "next: the lexer" not in model.context()
    rig.turn(host, {"tool": "read_messages", "args": {}}, {"say": "back"}, resume=session)
    assert "] next: the lexer" in model.context()
    assert "lexer" not in model.results("read_messages")[-1] and session in model.results("read_messages")[-1]
    assert rig.hook_failures() == ""


def test_a_held_note_waits_out_headless_runs_and_surfaces_on_a_typed_prompt(rig, host):
    model = rig.models[host]
    rig.configure("mailbox.enabled", "true")
    rig.install(host)
    rig.turn(host, HOLD, post("user", "the build is green"), {"say": "held"})
    rig.turn(host, {"say": NOTE})
    assert "Held note #" not in model.context()
    assert ladder(rig) == [("queued", 0)]

    terminal = rig.terminal(host)
    terminal.turn("good morning", {"tool": "surface_note", "args": {"id": 1}}, signed("Nothing to tell."))
    assert "📬 Held note #1" in model.context()
    # On a busy machine Claude Code may not yet have written who began the turn.
    claim = model.results("surface_note")[-1]
    assert "surfaced note #1" in claim or (host == "claude" and "not yet confirmed" in claim)
    terminal.wait_for("1 unread message from your agents")
    eventually(lambda: ladder(rig) == [("queued", 1)], explain=lambda: ladder(rig))

    terminal.turn("anything else", signed(f"📬 Held note #1 — written earlier\n{NOTE}"))
    terminal.wait_for("reconcile step")
    eventually(lambda: ladder(rig) == [("surfaced", 2)], explain=lambda: ladder(rig))
    assert rig.hook_failures() == ""
