import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sample import CARDS


@pytest.fixture
def desk(world):
    desk = world.home / "desk"
    desk.mkdir()
    world.cli("config", "set", "desk.path", str(desk))
    return desk


def by_hand(desk, name, script):
    folder = desk / "cards" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "card.html").write_text(f'<section data-card="{name}" style="height: 333px"><output></output></section>')
    show = "(text) => { document.querySelector('output').textContent = text; }"
    (folder / "card.js").write_text(f"const show = {show}; DESK.inits.push(async () => {{ {script} }});")
    (folder / "card.json").write_text('{"ord": 1}')


def test_a_click_on_an_option_reaches_listen(world, desk, page):
    server, brane = world.mcp("desk"), world.mcp("brane")
    brane.call("listen", wait=False)
    page.goto("/desk")
    expect(page.get_by_text("No cards")).to_be_visible()
    server.call("ask", text="When should it run?", options=["Tonight", "On Friday"])
    listening = brane.begin("listen")
    page.get_by_role("button", name="On Friday").click()
    [[heard]] = json.loads(brane.finish(listening))["events"].values()
    assert heard["type"] == "human_signal" and heard["content"].endswith('"On Friday"')
    expect(page.get_by_text("Waiting for you")).to_be_hidden()


def test_typed_words_survive_a_renewal_and_enter_sends_them(world, desk, page):
    server = world.mcp("desk")
    question = server.call("ask", text="When?", options=["Tonight"]).split()[0]
    page.goto("/desk")
    page.get_by_label("Your answer").fill("After the freeze")
    server.call("render_card", type="bullet", **CARDS["bullet"])
    expect(page.get_by_role("article")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Settled lately")).to_be_visible()
    assert server.call("ask", id=question).endswith('"After the freeze"')


def test_a_card_is_pinned_put_away_and_forgotten(world, desk, page):
    folder = Path(world.mcp("desk").call("render_card", type="pie", **CARDS["pie"]).splitlines()[1])
    page.goto("/desk")
    card = page.get_by_role("article")
    card.get_by_label("Pin", exact=True).click()
    expect(card.get_by_label("Forget")).to_be_disabled()
    assert json.loads((folder / "card.json").read_text())["fixed"]
    card.get_by_label("Unpin").click()
    expect(card.get_by_label("Forget")).to_be_enabled()
    card.get_by_label("Put away").click()
    page.get_by_text("Put away (1)").click()
    page.get_by_text("Bring back").click()
    page.once("dialog", lambda dialog: dialog.accept())
    card.get_by_label("Forget").click()
    expect(card).to_have_count(0)
    assert not folder.exists()


def test_every_type_fits_a_phone(world, desk, page):
    world.cli("config", "set", "desk.answer_cards", "100")
    server = world.mcp("desk")
    for name, example in CARDS.items():
        server.call("render_card", type=name, **example)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/desk")
    expect(page.locator(".kit")).to_have_count(len(CARDS))
    spilling = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).map(card => card.id)"
    assert page.get_by_role("article").evaluate_all(spilling) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_cards_script_runs_on_until_its_own_files_change(world, desk, page):
    library = desk / "vendor/node_modules/dice/index.js"
    library.parent.mkdir(parents=True)
    library.write_text("export const roll = () => `rolled ${Math.random()}`;")
    (desk / "importmap.json").write_text('{"imports": {"dice": "/nm/dice/index.js"}}')
    by_hand(desk, "dice", "show((await import('dice')).roll());")
    page.goto("/desk")
    output = page.frame_locator("iframe").locator("output")
    expect(output).to_contain_text("rolled")
    expect(page.locator("iframe")).to_have_attribute("height", "333")
    rolled = output.inner_text()
    page.get_by_label("Pin", exact=True).click()
    world.mcp("desk").call("render_card", type="bullet", **CARDS["bullet"])
    expect(page.get_by_role("article")).to_have_count(2)
    assert output.inner_text() == rolled
    by_hand(desk, "dice", "show('renewed');")
    expect(output).to_have_text("renewed")


def test_a_cards_script_cannot_read_the_secret_answer_or_call_out(world, desk, page):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    server = world.mcp("desk")
    question = server.call("ask", text="Drop the table?").split()[0]
    page.goto("/desk")
    address = page.locator(".desk-words").get_attribute("action")
    with HTTPServer(("127.0.0.1", 0), Recorder) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        attempts = {
            "own file": "fetch('card.json')",
            "storage": "localStorage.length",
            "page": "parent.document.title",
            "post": f"fetch('{address}', {{method: 'POST', mode: 'no-cors', body: 'text=yes'}})",
            "other server": f"fetch('http://127.0.0.1:{other.server_port}/', {{mode: 'no-cors'}})",
        }
        tries = "".join(f"try {{ await {code}; done.push('{name}'); }} catch {{}}" for name, code in attempts.items())
        by_hand(desk, "nosy", f"const done = []; {tries} show(done.join());")
        expect(page.frame_locator("iframe").locator("output")).to_have_text("own file")
        other.shutdown()
    assert requests == [] and "has not answered" in server.call("ask", id=question)
