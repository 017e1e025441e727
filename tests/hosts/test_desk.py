import re
import subprocess
from urllib.request import ProxyHandler, Request, build_opener


def answer_in_console(rig, form):
    command = [rig.programs / "backchannel", "web"]
    with subprocess.Popen(command, env=rig.env, stdout=subprocess.PIPE, text=True) as console:
        try:
            origin, secret = console.stdout.readline().strip().split("/#key=")
            headers, direct = {"Authorization": f"Bearer {secret}", "Origin": origin}, build_opener(ProxyHandler({}))
            page = direct.open(Request(f"{origin}/desk", headers=headers)).read().decode()
            direct.open(Request(origin + re.search(r"/desk/questions/\w+", page)[0], form, headers))
        finally:
            console.terminate()


def test_a_card_needs_no_approval_and_an_answer_reaches_the_session_that_asked(rig, host):
    model, desk = rig.models[host], rig.home / "desk"
    desk.mkdir()
    rig.configure("desk.path", str(desk))
    rig.install(host)
    card = {"type": "chart", "title": "Sizes", "data": {"items": [{"label": "app", "value": 3.5}]}}
    question = {"text": "Which day?", "options": ["Monday", "Friday"]}
    calls = [{"tool": "render_card", "args": card}, {"tool": "_ask", "args": question}]
    session = rig.turn(host, *calls, {"say": "asked"})
    assert len(list(desk.glob("cards/chart-sizes-*/card.json"))) == 1
    answer_in_console(rig, b"text=Neither+of+those")
    rig.turn(host, {"say": "back"}, resume=session)
    assert "[desk] The person answered" in model.context() and "Neither of those" in model.context()
    assert rig.hook_failures() == ""
