from array import array

import pytest


def test_a_keep_needs_no_approval_and_the_person_sees_it(rig, host):
    rig.configure("dwelling.path", str(rig.home))
    rig.configure("dwelling.enabled", "true")
    rig.install(host)
    keep = {"op": "keep", "kind": "phrase", "title": "moss", "body": "soft underfoot"}
    calls = [keep, keep | {"title": "a private room", "visible": False}, {"op": "visit"}]
    rig.turn(host, *({"tool": "dwell", "args": args} for args in calls), {"say": "done"})
    visit = rig.models[host].results("dwell")[-1]
    assert "soft underfoot" in visit and "private room" not in visit
    assert [kept["title"] for kept in rig.cli_json("dwelling")["recent"]] == ["moss"]


def test_a_strike_plays_under_the_ceiling_in_the_hosts_environment(rig, host):
    if b"libasound" not in (rig.programs / "backchannel-claudio").read_bytes():
        pytest.skip("built without the audio feature")
    tape = rig.home / "tape"
    device = f'{{ type file format raw file "{tape}" slave.pcm {{ type null }} }}'
    rig.write(rig.home / ".asoundrc", f"pcm.!default {{ type plug slave {{ pcm {device} format FLOAT_LE }} }}")
    rig.env["CLAUDIO_VOLUME_CEILING"] = "30"
    rig.configure("audio.enabled", "true")
    rig.install(host)
    strike = {"tool": "strike", "args": {"leitmotif": "attention", "volume": 90}}
    session = rig.turn(host, strike, strike, {"say": "done"})
    attempts = [(row["session"], row["outcome"], row["ceiling"]) for row in rig.cli_json("audio", "log")]
    assert attempts == [(session, "played", 30), (session, "refused", 30)]
    assert max(array("f", tape.read_bytes())) == pytest.approx(0.3, abs=0.01)
