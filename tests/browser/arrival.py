"""Times a narration from the start of `narrate` to the frame that shows it in an open chat."""

import statistics
import tempfile
import time
from pathlib import Path

from conftest import launch
from playwright.sync_api import Browser, sync_playwright
from world import Console, World

WATCH = """() => new MutationObserver(() => requestAnimationFrame(() => { window.shownAt = Date.now(); }))
    .observe(document.querySelector("#events"), { childList: true })"""


def measure(browser: Browser, world: World) -> list[float]:
    agent, page, taken = world.mcp("brane"), browser.new_page(), []
    nid = agent.json("whoami")["narrative_id"]
    page.goto(Console(world).link.replace("/#", f"/n/{nid}#"))
    page.wait_for_selector("#events")
    page.evaluate(WATCH)
    for run in range(40):
        time.sleep(0.3)
        started = time.time() * 1000
        agent.call("narrate", say=f"Narration **{run}**.")
        # Asking the page too soon would compete with it for the processor.
        time.sleep(0.2)
        shown = page.wait_for_function("started => window.shownAt >= started && window.shownAt", arg=started)
        taken.append(shown.json_value() - started)
    return taken


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top, sync_playwright() as playwright:
        world = World(Path(top))
        try:
            taken = measure(launch(playwright), world)
            print(f"median {statistics.median(taken):.0f} ms, longest {max(taken):.0f} ms, of {len(taken)}")
        finally:
            world.close()
