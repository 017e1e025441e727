"""The plugin and the extension, installed by the hosts' own commands."""

import pytest
from rig import signed


@pytest.fixture
def catalogue(rig):
    rig.env["PATH"] += f":{rig.programs}"
    rig.cli("package", rig.top / "catalogue")
    return rig.top / "catalogue"


def add_package(rig, host, catalogue):
    if host == "gemini":
        rig.run("gemini", "extensions", "validate", catalogue / "packages/extension")
        rig.run("gemini", "extensions", "install", catalogue / "packages/extension", "--consent")
        return
    if host == "claude":
        for folder in (catalogue, catalogue / "packages/plugin"):
            assert "Validation passed\n" in rig.run("claude", "plugin", "validate", folder)
    rig.run(host, "plugin", "marketplace", "add", catalogue)
    rig.run(host, "plugin", "install" if host == "claude" else "add", "backchannel@backchannel")
    if host == "codex":
        rig.review_in_codex()


def test_a_package_runs_a_turn_and_doubles_nothing_beside_an_install(rig, host, catalogue):
    add_package(rig, host, catalogue)
    rig.configure("gate.unattended", "true")
    # A package can't approve its own tools; this stands for the person's yes.
    approval = {
        "claude": ["--allowedTools", "mcp__plugin_backchannel_backchannel-ledger__express"],
        "gemini": ["--allowed-tools", "mcp_backchannel-ledger_express"],
        "codex": [],
    }
    need = {"tool": "express", "args": {"channel": "need", "text": "a key"}}
    first = rig.turn(host, need, signed("Done."), extra=approval[host])
    assert rig.models[host].context().count("Turn starting") == 1

    rig.install(host)
    second = rig.turn(host, {"say": "unsigned"}, signed("Done."))
    context = rig.models[host].context()
    assert context.count("Turn starting") == 1 and context.count("Backchannel gives you") == 1
    rows = [(row["session"], row["host"], row["channel"]) for row in rig.cli_json("log")]
    assert rows == [(first, host, "need"), (first, host, "signature"), (second, host, "signature")]
    assert rig.hook_failures() == ""
