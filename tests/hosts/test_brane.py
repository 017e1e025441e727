import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import Terminal, eventually, signed

WHOAMI = {"tool": "whoami"}
LISTEN = {"tool": "listen"}
DONE = {"say": "done"}


def narrate(say, **more):
    return {"tool": "narrate", "args": {"say": say, **more}}


def shell(host, command):
    return {
        "claude": {"tool": "Bash", "args": {"command": command}},
        "gemini": {"tool": "run_shell_command", "args": {"command": command}},
        "codex": {"tool": "exec_command", "args": {"cmd": command}},
    }[host]


def events(rig, nid):
    return [(event["type"], event.get("source"), event.get("content")) for event in rig.cli_json("tail", nid)]


def is_listening(rig, nid):
    return any((rig.home / ".backchannel/run/bells").glob(f"{nid}@*"))


def spawn(rig, host, *script, flags=()):
    rig.models[host].add(*script)
    nid = json.loads(rig.cli("spawn", host, "--json", *flags))["nid"]
    return nid, Terminal(rig, host, nid)


def type_command(rig, *arguments):
    """Runs our command line on a terminal, as the person would."""
    return rig.run("script", "-qec", shlex.join([str(rig.programs / "backchannel"), *arguments]), "/dev/null")


def test_claude_and_codex_exchange_a_signal_and_a_mention(rig):
    sessions = {}
    for host in ("claude", "codex"):
        rig.install(host)
        sessions[host] = rig.turn(host, WHOAMI, DONE)
    claude, codex = sorted(peer["nid"] for peer in rig.cli_json("list", "--all"))

    answering = [LISTEN, narrate(f"pong, @{codex}"), DONE]
    follow_mention = {"tool": "listen", "args": {"after": {claude: 3}, "wait": False}}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(rig.turn, "claude", *answering, resume=sessions["claude"])
        eventually(lambda: is_listening(rig, claude))
        asking = [{"tool": "list_peers"}, narrate("ping", nid=claude), LISTEN, follow_mention, DONE]
        # Held back, so that the mention is new when Codex listens.
        rig.models["claude"].script[0]["delay"] = 5
        rig.turn("codex", *asking, resume=sessions["codex"])
        waiting.result()

    heard = json.loads(rig.models["claude"].results("listen")[0])["events"]["self"][-1]
    assert (heard["type"], heard["source"], heard["content"]) == ("agent_signal", codex, "ping")
    woken, followed = rig.models["codex"].results("listen")
    assert claude in rig.models["codex"].results("list_peers")[0]
    assert "mentions" in woken and claude in woken and f"pong, @{codex}" in followed
    assert [kind for kind, *_ in events(rig, claude)] == ["started", "restarted", "agent_signal", "narration"]
    assert rig.cli_json("list") == [] and rig.hook_failures() == ""


def test_spawn_send_and_revive(rig, host):
    rig.install(host)
    loop = [WHOAMI, {"tool": "read_protocol", "args": {"name": "LIVE_loop"}}, LISTEN, narrate("on it", wait=True)]
    nid, pane = spawn(rig, host, *loop)
    eventually(lambda: is_listening(rig, nid), explain=pane.screen)
    assert [(peer["nid"], peer.get("pane")) for peer in rig.cli_json("list")] == [(nid, nid)]
    assert rig.cli_json("away")["active"] is False

    assert "The agent has it." in type_command(rig, "send", nid, "count the sheep")
    eventually(lambda: len(events(rig, nid)) == 3, explain=pane.screen)
    assert events(rig, nid)[1:] == [("human_signal", "local", "count the sheep"), ("narration", nid, "on it")]
    assert "count the sheep" in pane.model.results("listen")[0]
    assert rig.cli_json("revive", nid)["status"] == "already_running"

    rig.run("tmux", "kill-session", "-t", f"={nid}")
    eventually(lambda: rig.cli_json("list") == [])
    assert rig.cli_json("send", nid, "while you were out")["delivery"] == "waiting"
    pane.model.add(LISTEN, narrate("back", wait=True))
    assert rig.cli_json("revive", nid)["status"] == "revived"
    eventually(lambda: events(rig, nid)[-1] == ("narration", nid, "back"), explain=pane.screen)
    assert "with the role worker" in pane.model.context(), "the first session's prompt shows that it was resumed"
    assert "while you were out" in pane.model.results("listen")[-1]
    assert [kind for kind, *_ in events(rig, nid)[3:]] == ["agent_signal", "restarted", "narration"]
    assert [(peer["nid"], peer.get("pane")) for peer in rig.cli_json("list", "--all")] == [(nid, nid)]
    assert rig.hook_failures() == ""


def test_a_busy_agent_hears_of_a_signal_and_of_a_claim_once(rig, host):
    rig.install(host)
    model, path = rig.models[host], str(rig.project / "held.txt")
    rig.turn(host, {"tool": "reserve", "args": {"paths": ["held.txt"]}}, DONE)
    [holder] = [peer["nid"] for peer in rig.cli_json("list", "--all")]
    patch = "*** Begin Patch\n*** Add File: held.txt\n+x\n*** End Patch"
    edit, allow = {
        "claude": ({"tool": "Write", "args": {"file_path": path, "content": "x"}}, ["--allowedTools", "Write"]),
        "gemini": ({"tool": "write_file", "args": {"file_path": path, "content": "x"}}, ["--approval-mode=auto_edit"]),
        "codex": ({"tool": "apply_patch", "args": patch}, ["--sandbox", "danger-full-access"]),
    }[host]
    with ThreadPoolExecutor() as pool:
        busy = pool.submit(rig.turn, host, edit | {"delay": 5}, WHOAMI, DONE, extra=allow)
        [peer] = eventually(lambda: len(model.script) < 3 and rig.cli_json("list"))
        rig.cli("send", peer["nid"], "mind the gap")
        busy.result()
    told = model.context() + "".join(model.exchanges[-1]["results"].values())
    assert told.count("mind the gap") == 1 and told.count(f"is reserved by {holder}") == 1
    assert (rig.project / "held.txt").exists() and rig.hook_failures() == ""


def test_a_permission_prompt_becomes_an_event(rig, host):
    rig.install(host)
    asking = ["--", "--permission-mode", "default"] if host == "claude" else []
    nid, pane = spawn(rig, host, {"tool": "revive", "args": {"session": "claude-none"}}, flags=asking)
    eventually(lambda: events(rig, nid)[-1][0] == "permission_request", explain=pane.screen)
    assert pane.model.results("revive") == []


def test_a_keeper_runs_its_commands_unasked(rig, host):
    rig.install(host)
    revive = {"tool": "revive", "args": {"session": "claude-none"}}
    look = [shell(host, "tmux list-sessions -F 'pane #S'")] if host != "codex" else []
    nid, pane = spawn(rig, host, *look, revive, LISTEN, flags=["--role", "keeper"])
    eventually(lambda: is_listening(rig, nid), explain=pane.screen)
    assert "there is no narrative" in pane.model.results("revive")[0]
    assert all(f"pane {nid}" in pane.model.results(step["tool"])[0] for step in look)
    assert [kind for kind, *_ in events(rig, nid)] == ["started"]


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_clear_ends_a_narrative_and_its_successor_keeps_the_pane(rig, host):
    rig.install(host)
    nid, pane = spawn(rig, host, signed("Ready."))
    eventually(pane.stops, explain=pane.screen)
    pane.ready().type("/clear")
    eventually(lambda: [peer["nid"] for peer in rig.cli_json("list")] not in ([nid], []), explain=pane.screen)
    assert [peer.get("pane") for peer in rig.cli_json("list")] == [nid]
