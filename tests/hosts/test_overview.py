import json
import shlex
import time

from rig import Terminal, eventually, signed

HOSTS = ["claude", "gemini", "codex"]
ASKS_FIRST = {"claude": ["--permission-mode", "default"], "gemini": [], "codex": ["-a", "on-request"]}
RECAP = "Backchannel recap"


def showing(line):
    return signed(f"Done.\n\n```diff\n{line}\n```")


def listed(rig):
    return {row["host"]: row for row in rig.cli_json("status")["sessions"]}


def as_person(rig, *arguments):
    return rig.run("script", "-qec", shlex.join([str(rig.programs / "backchannel"), *arguments]), "/dev/null")


def test_three_hosts_are_listed_and_an_answer_reaches_only_the_one_that_asked(rig):
    for host in HOSTS:
        rig.install(host)
    terminals = {host: rig.terminal(host) for host in HOSTS}
    for host, terminal in terminals.items():
        terminal.turn("begin", showing(f"- need: the port for {host} 🙏"))
    rows = listed(rig)
    for host in HOSTS:
        row = rows[host]
        assert (row["project"], row["branch"], row["state"]) == ("app", "main", "idle")
        assert [need["text"] for need in row["needs"]] == [f"the port for {host}"]
    assert rig.cli("status", "--line") == "3 needs · 3 idle\n"

    rig.run(
        "tmux",
        "-u",
        "new-session",
        "-d",
        "-s",
        "watch",
        shlex.join([str(rig.programs / "backchannel"), "status", "-w"]),
    )
    watch = Terminal(rig, "claude", "watch")
    watch.wait_for("3 needs")
    as_person(rig, "answer", str(rows["gemini"]["needs"][0]["id"]), "it is 8181")
    watch.wait_for("2 needs")
    for host, terminal in terminals.items():
        terminal.turn("carry on", {"tool": "listen", "args": {"wait": False}}, signed("Carried on."))
        model = rig.models[host]
        told = model.context() + "".join(model.results("listen"))
        assert told.count("it is 8181") == (host == "gemini"), host
    assert "The person answered your need" in rig.models["gemini"].context()
    assert rig.cli("status", "--line") == "3 idle\n"

    rig.run("tmux", "kill-session", "-t", terminals["claude"].name)
    eventually(lambda: set(listed(rig)) == {"gemini", "codex"})
    assert rig.hook_failures() == ""


def test_an_answer_reaches_a_working_agent_as_it_stops_and_a_listening_one_at_once(rig, host):
    rig.install(host)
    terminal, model = rig.terminal(host), rig.models[host]
    for step, answer in [
        (signed("Stuck.") | {"delay": 5}, "eighty-one"),
        ({"tool": "listen", "args": {}}, "eighty-two"),
    ]:
        model.add({"tool": "express", "args": {"channel": "need", "text": "the port"}}, step, signed("Thanks."))
        terminal.type(f"ask {answer[-3:]}")
        eventually(lambda: len(model.script) == 1, explain=terminal.screen)
        assert listed(rig)[host]["state"] == "working"
        as_person(rig, "answer", str(listed(rig)[host]["needs"][0]["id"]), answer)
        eventually(lambda: not model.script and listed(rig)[host]["state"] == "idle", explain=terminal.screen)
        # Claude Code shows the model a block's reason twice.
        times = 2 if host == "claude" and "say" in step else 1
        assert (model.context() + "".join(model.results("listen"))).count(answer) == times


def test_a_request_for_permission_shows_until_it_is_refused_and_an_interrupted_turn_is_idle(rig, host):
    rig.install(host)
    terminal, model = rig.terminal(host, *ASKS_FIRST[host]), rig.models[host]

    def becomes(state):
        eventually(lambda: listed(rig).get(host, {}).get("state") == state, 30, terminal.screen)

    model.add({"tool": "configure", "args": {"op": "list"}})
    terminal.type("ask me")
    becomes("waiting")
    terminal.wait_for("Do you want|Allow")
    terminal.press("Escape")
    becomes("idle")
    model.add({"say": "slow", "delay": 60})
    terminal.type("be slow")
    eventually(lambda: not model.script)
    becomes("working")
    terminal.press("Escape")
    becomes("idle")


def test_two_compactions_in_a_row_each_bring_the_recap_and_a_clear_only_tells_of_it(rig, host):
    rig.install(host)
    terminal, model = rig.terminal(host), rig.models[host]
    note = {"tool": "post_message", "args": {"audience": "self", "text": "next: the lexer"}}
    terminal.turn("begin", note, showing('! ↩️ retract: ✗ "it is port 80" → it is 81 😬'))
    for number in (1, 2):
        terminal.turn(f"reserve {number}", {"tool": "reserve", "args": {"paths": [f"part-{number}"]}}, signed("Held."))
        asked = len(model.raw)
        terminal.type("/compress" if host == "gemini" else "/compact")
        eventually(lambda: len(model.raw) > asked, explain=terminal.screen)  # noqa: B023
        terminal.wait_for("(?i)compacted|compress(ed|ion)")
        time.sleep(2)  # The second time, the screen may still show the first.
        terminal.turn(f"after {number}", signed("Back."))
        # Only this compaction's recap can name the path that was just reserved.
        recap = model.context().rsplit(RECAP, 1)[1]
        assert all(recap.count(part) == 1 for part in ['⊘ "it is port 80"', "next: the lexer", f"- part-{number},"]), (
            recap
        )

    terminal.type("/clear")
    eventually(lambda: "after 2" not in terminal.screen()[-3000:], explain=terminal.screen)
    terminal.ready().turn("afresh", {"tool": "recall", "args": {"recap": True}}, signed("Read."))
    assert "holds a recap" in model.context() and "the lexer" not in model.context()
    assert "next: the lexer" in json.dumps(model.results("recall"))
    assert rig.hook_failures() == ""
