"""Who gets in, as a real browser enforces it. The only other server is the tests' own `neighbour`."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

# Tries all that a page could do to learn the secret or to act, and shows what it got.
PRYING = """<pre id=found></pre><script>
const attempt = async (work) => { try { return `${await work()}`; } catch { return "denied"; } };
Promise.all([
  () => localStorage.getItem("backchannel-key"), () => document.cookie, () => opener.location.href,
  () => document.referrer, () => location.href,
  () => fetch("CONSOLE/settings").then((response) => response.text()),
  () => fetch("CONSOLE/settings/retention.days", {method: "POST", mode: "no-cors", body: "value=7"}).then(() => "sent"),
  () => fetch("NEIGHBOUR/fetched", {mode: "no-cors"}).then(() => "sent"),
].map(attempt)).then((results) => { found.textContent = results.join("|"); });
</script>"""


@pytest.fixture
def neighbour(console):
    """A server on another local port, as an agent's own would be. It records each request whole."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(f"{self.requestline}\n{self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(server.prying.encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.origin = [], f"http://127.0.0.1:{server.server_port}"
    server.prying = PRYING.replace("CONSOLE", console.origin).replace("NEIGHBOUR", server.origin)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def narrated(page, world, say, **more):
    agent = world.mcp("brane")
    agent.call("narrate", say=say, **more)
    page.goto(f"/n/{agent.json('whoami')['narrative_id']}")
    page.wait_for_selector(".event.own")


def findings(page, name):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name=name).click()
    expect(opened.value.locator("#found")).not_to_be_empty()
    return opened.value.locator("#found").inner_text().split("|")


def is_unchanged(world):
    return "7" not in world.cli("config", "get", "retention.days")


def test_the_secret_leaves_the_address_bar_and_another_browser_is_locked_out(page, browser, console):
    assert page.url == f"{console.origin}/settings"
    page.goto("/ledger#key=0123")
    expect(page.get_by_role("heading", name="Ledger")).to_be_visible()
    with browser.new_context() as stranger:
        other = stranger.new_page()
        other.goto(page.url)
        expect(other.get_by_text("This console is locked")).to_be_visible()
        expect(other.locator("main")).to_have_count(0)
        other.goto(console.link.replace("/#", "/ledger#"))
        expect(other.get_by_role("heading", name="Ledger")).to_be_visible()
        expect(other.get_by_text("This console is locked")).to_be_hidden()


def test_a_server_on_another_port_learns_nothing_and_changes_nothing(page, world, console, neighbour):
    narrated(page, world, f"Try [the preview]({neighbour.origin}/preview).")
    stored, cookie, opener, referrer, _, read, *_ = findings(page, "the preview")
    assert [stored, cookie, opener, referrer, read] == ["null", "", "denied", "", "denied"]
    assert "/preview" in neighbour.seen[0] and "Referer" not in neighbour.seen[0]
    assert console.secret not in "".join(neighbour.seen) and is_unchanged(world)


def test_an_attached_page_runs_with_no_secret_no_voice_and_no_network(page, world, console, neighbour):
    narrated(page, world, "A report.", payloads=[str(world.write("report.html", neighbour.prying))])
    stored, cookie, opener, referrer, address, *reach = findings(page, "Open in a sandbox")
    assert [stored, cookie, opener, referrer, *reach] == ["denied"] * 3 + [""] + ["denied"] * 3
    assert console.secret not in address and not neighbour.seen and is_unchanged(world)


def test_markdown_and_svg_run_nothing_and_fetch_nothing(page, world, neighbour):
    away, run = f"{neighbour.origin}/x", "document.title='ran'"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="{run}"><image href="{away}"/></svg>'
    say = f'![a]({away}) <img src="{away}" onerror="{run}"> [b](javascript:{run}) {svg}\n\n<script>{run}</script>'
    narrated(page, world, say, payloads=[str(world.write("a.svg", svg))])
    expect(page.locator(".media img")).to_have_js_property("naturalWidth", 40)
    expect(page.locator(".markdown :is(img, script, svg, [href^=javascript])")).to_have_count(0)
    assert page.title() != "ran" and not neighbour.seen


def test_the_content_policy_would_stop_what_a_sanitiser_missed(page, world, neighbour):
    narrated(page, world, "A script.", payloads=[str(world.write("a.js", "document.title = 'ran'"))])
    planted = page.get_by_role("link", name="Download").get_attribute("href")
    markup = f"""<img src="{neighbour.origin}/x" onerror="document.title = 'ran'"><script src="{planted}"></script>"""
    plant = """markup => {
        document.addEventListener("securitypolicyviolation", (event) => document.body.classList.add(event.effectiveDirective));
        document.body.append(document.createRange().createContextualFragment(markup));
    }"""
    page.evaluate(plant, markup)
    expect(page.locator("body.img-src.script-src-attr.script-src-elem")).to_be_attached()
    assert page.title() != "ran" and not neighbour.seen
