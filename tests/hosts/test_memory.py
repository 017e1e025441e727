import json

from rig import signed


def said(rig, query):
    return sorted(hit["content"].split(" `[")[0] for hit in rig.cli_json("memory", "search", query)["results"])


def test_a_session_is_absorbed_and_the_next_one_finds_it(rig, host):
    rig.install(host)
    rig.configure("memory.model_path", str(rig.temp))
    whoami = {"tool": "whoami", "args": {}}
    session = rig.turn(host, whoami, {"say": "We chose the zebra queue."}, prompt="which zebra queue?")
    rig.turn(host, {"say": "The zebra stays."}, prompt="keep the zebra?", resume=session)
    assert said(rig, "zebra") == []

    report = rig.cli_json("absorb", host, "--brane", "self")
    assert (report["conversations"], report["turns"], report["damaged"]) == (1, 4, 0)
    assert said(rig, "zebra") == [
        "The zebra stays.",
        "We chose the zebra queue.",
        "keep the zebra?",
        "which zebra queue?",
    ]

    rig.turn(host, {"tool": "narrative_search", "args": {"query": "chose queue", "fold": "."}}, {"say": "Found."})
    assert "We chose the zebra queue." in json.dumps(rig.models[host].results("narrative_search"))


def test_what_was_captured_in_a_terminal_is_not_absorbed_again(rig, host):
    rig.install(host)
    rig.configure("brane.capture", "true")
    rig.terminal(host).turn("is the okapi ready", {"say": "The okapi is unsigned."}, signed("The okapi is ready."))
    captured = ["The okapi is ready.", "The okapi is unsigned.", "is the okapi ready"]
    assert said(rig, "okapi") == captured

    report = rig.cli_json("absorb", host)
    assert (report["turns"], report["known"], rig.hook_failures()) == (0, 3, "")
