import contextlib
import os
import shutil
import sqlite3

import pytest
from rig import signed

SERVERS = ["ledger", "charts", "messages", "brane", "mind", "desk", "dwelling", "claudio"]

CRASHES = "#!/bin/sh\nkill -s SEGV $$\n"

# It gets through the handshake and lists its tools, and dies at the first call.
DIES_AT_A_CALL = """#!/bin/sh
while IFS= read -r line; do
    case $line in *'"tools/call"'*) exit ;; esac
    printf '%s\\n' "$line"
done | "$0.real"
kill -s SEGV $$
"""


def own_programs(rig):
    """Gives the rig a folder of programs that it may break, and switches on the features that need a folder."""
    folder = rig.top / "Zoë's 家 programs"
    folder.mkdir()
    shutil.copy(rig.programs / "backchannel", folder)
    for name in [*SERVERS, "hook", "web"]:
        (folder / f"backchannel-{name}").symlink_to(rig.programs / f"backchannel-{name}")
    rig.programs = folder
    for key, value in {"dwelling.path": rig.home, "dwelling.enabled": "true", "desk.path": rig.temp}.items():
        rig.configure(key, str(value))


@contextlib.contextmanager
def broken(rig, name, script):
    """Replaces a program with this script, or with nothing."""
    program = rig.programs / f"backchannel-{name}"
    os.rename(program, f"{program}.real")
    if script:
        program.write_text(script)
        program.chmod(0o755)
    yield
    os.replace(f"{program}.real", program)


def writes(text):
    return {
        "ledger": {"tool": "express", "args": {"channel": "idea", "text": text}},
        "messages": {"tool": "post_message", "args": {"audience": "user", "text": text}},
        "brane": {"tool": "narrate", "args": {"say": text}},
    }


def stored(rig, text):
    """The servers that have kept this text, each as often as it has, after SQLite's check of its file."""
    found = []
    for server, file, rows in [
        ("ledger", "backchannel", "entries WHERE text"),
        ("messages", "backchannel", "messages WHERE text"),
        ("brane", "brane", "events WHERE content"),
    ]:
        with contextlib.closing(sqlite3.connect(rig.home / f".backchannel/{file}.sqlite3")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            found += [server for _ in db.execute(f"SELECT 1 FROM {rows} = ?", [text])]
    return found


def test_each_server_in_turn_is_lost_and_the_rest_go_on(rig, host):
    own_programs(rig)
    rig.install(host)
    # A turn is slow, so the hosts share the work: each server is missing under one, and crashes under another.
    for number, name in enumerate(SERVERS, start=host == "gemini"):
        others = {server: step for server, step in writes(f"without {name}").items() if server != name}
        with broken(rig, name, CRASHES if number % 2 else None):
            rig.turn(host, *others.values(), signed("Done."))
        assert stored(rig, f"without {name}") == list(others)
    assert len([row for row in rig.cli_json("log") if row["channel"] == "signature"]) == len(SERVERS)
    assert rig.hook_failures() == ""


def test_a_server_that_dies_in_a_call_fails_that_call_alone(rig, host):
    own_programs(rig)
    rig.install(host)
    with broken(rig, "ledger", DIES_AT_A_CALL):
        rig.turn(host, *writes("after a crash").values(), signed("Done."))
    assert stored(rig, "after a crash") == ["messages", "brane"]


@pytest.mark.parametrize("script", [None, CRASHES], ids=["missing", "crashing"])
def test_the_prompt_and_the_servers_go_on_without_the_hook(rig, host, script):
    own_programs(rig)
    rig.install(host)
    with broken(rig, "hook", script):
        rig.turn(host, *writes("without the hook").values(), {"say": "Done."})
    assert stored(rig, "without the hook") == ["ledger", "messages", "brane"]
