from rig import signed

RIGHT = "1/1/0 items (50%) █████░░░░░  ✅ 1  ⏳ 1"


def checklist(summary):
    return f"**Plan**\n\n```\n- ✅ design\n- ⏳ build\n\n{summary}\n```"


def test_charts_run_unasked_and_a_wrong_summary_is_blocked_once(rig, host):
    model = rig.models[host]
    rig.install(host)
    rig.configure("gate.unattended", "true")
    # A null inside an array is the one part of these schemas that a host might not pass on.
    grid = {"form": "tilegrid", "fill": "pixel", "grid": [[{"value": 1}, None, {"value": 3}]]}
    wrong = checklist("2/0/0 items (100%) ██████████  ✅ 2")
    rig.turn(
        host,
        {"tool": "render_rows", "args": grid},
        {"tool": "log_checklist", "args": {"block": checklist(RIGHT), "title": "Plan", "seriesKey": "plan"}},
        signed(wrong),
        signed(wrong, "still; wrong again"),
    )
    assert "🟥 ⬛ 🟦" in model.results("render_rows")[0]
    assert "series 'plan': 50" in model.results("log_checklist")[0]
    assert f"it should be:\n{RIGHT}" in model.context()
    assert rig.hook_failures() == ""
