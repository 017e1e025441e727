import shlex

from rig import Terminal, eventually, signed

START = {"tool": "start_task", "args": {"task": "tabs", "goal": "Refresh the token in each tab"}}
FAIL = {"outcome": "failed", "summary": "Tabs logged each other out", "cause": "a race", "nextTime": "take a lock"}


def test_a_failure_in_one_session_is_brought_up_in_the_next(rig, host):
    model = rig.models[host]
    rig.install(host)
    rig.cli("mind", "init", "--description", "A shop for kites")
    rig.turn(host, START, {"tool": "finish_task", "args": FAIL | {"trigger": "token refresh"}}, {"say": "done"})
    assert "A shop for kites" in model.context()
    rig.turn(host, {"tool": "start_task", "args": {"goal": "Refresh tokens sooner"}}, {"say": "done"})
    assert "take a lock" in model.results("start_task")[-1]
    assert rig.hook_failures() == ""


def test_a_second_terminal_is_offered_a_task_only_once_its_owner_has_gone(rig, host):
    rig.install(host)
    rig.cli("mind", "init", "--yes")
    # Opened first and elsewhere, so that a daemon which the terminals share does not start in the project.
    elsewhere = f"cd {shlex.quote(str(rig.home))} && exec codex"
    if host == "codex":
        with (rig.home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{rig.home}"]\ntrust_level = "trusted"\n')
        rig.run("tmux", "-u", "new-session", "-d", "-s", "elsewhere", "-x", "160", "-y", "50", elsewhere)
        Terminal(rig, host, "elsewhere").ready().turn("hello there", signed("Hello."))
    first, second = rig.terminal(host), rig.terminal(host)
    first.turn("begin one", START, signed("One."))
    assert "Started task tabs" in rig.models[host].results("start_task")[-1]

    resume = {"tool": "start_task", "args": {"task": "tabs"}}
    second.turn("begin two", resume, signed("Two."))
    assert "still working" in rig.models[host].results("start_task")[-1]

    first.type("/quit" if host != "claude" else "/exit")
    owner = rig.project / ".agent-mind/workspace/tabs/.owner"
    eventually(lambda: '"process":null' in owner.read_text(), explain=owner.read_text)
    second.turn("again two", resume, signed("Two."))
    assert "Resumed task tabs" in rig.models[host].results("start_task")[-1]
