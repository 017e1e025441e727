import json

from rig import signed

NOTICE = "Onboarding is pending"


def seen(model):
    """All that the model has been sent. Codex puts a server's instructions among the tools."""
    return json.dumps([[exchange["context"], exchange["tools"], exchange["results"]] for exchange in model.exchanges])


def test_onboarding_is_offered_in_the_terminal_and_not_to_a_script(rig, host):
    model = rig.models[host]
    recall = {"tool": "recall", "args": {}}
    rig.install(host)
    rig.turn(host, recall, {"say": "done"})
    assert "Record needs, doubts" in seen(model) and NOTICE not in seen(model)

    rig.configure("gifts.enabled", "true")
    rig.terminal(host).turn("hello there", recall, signed("Hello."))
    assert NOTICE in seen(model) and "Gifts: rarely" in model.context()
    assert rig.hook_failures() == ""
