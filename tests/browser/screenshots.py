"""Photographs each page of the console with sample data: screenshots.py FOLDER [PAGE...]"""

import sys
import tempfile
from pathlib import Path

import sample
from conftest import launch
from playwright.sync_api import Browser, sync_playwright
from world import Console, World

VIEWS = [("desktop", 1280, 860, "light"), ("dark", 1280, 860, "dark"), ("phone", 390, 844, "light")]


def addresses(nid: str) -> dict[str, str]:
    return {
        "now": "/",
        "narratives": "/narratives",
        "chat": f"/n/{nid}",
        "folder": f"/n/{nid}/files",
        "code": f"/n/{nid}/files/src/retry.rs?line=11-14",
        "desk": "/desk",
        "search": "/search?q=workers",
        "ledger": "/ledger",
        "history": "/ledger/history",
        "messages": "/messages",
        "notes": "/notes",
        "wikis": "/wiki",
        "wiki": "/wiki/billing/webhooks.md",
        "protocol": "/protocols/markdown",
        "dwelling": "/dwelling",
        "settings": "/settings",
    }


def photograph(browser: Browser, world: World, folder: Path, names: list[str]) -> None:
    lead, reviewer = sample.fill(world)
    console = Console(world)
    page = browser.new_page(base_url=console.origin)
    page.on("console", lambda message: print(message.text))
    page.on("pageerror", lambda error: print(error))
    page.goto(console.link.replace("/#", f"/n/{lead.nid}#"))
    page.get_by_label("Message").fill("Some customers got the same invoice webhook twice. Can you find out why?")
    page.keyboard.press("Enter")
    page.wait_for_selector(".event.person")
    sample.converse(lead, reviewer)
    for name, address in addresses(lead.nid).items():
        for view, width, height, scheme in VIEWS if name in names or not names else []:
            page.set_viewport_size({"width": width, "height": height})
            page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
            page.goto(address)
            page.wait_for_selector("main")
            page.evaluate("Promise.allSettled([...document.images].map((image) => image.decode()))")
            page.screenshot(path=folder / f"{name}-{view}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top, sync_playwright() as playwright:
        world = World(Path(top))
        try:
            photograph(launch(playwright), world, Path(sys.argv[1]), sys.argv[2:])
        finally:
            world.close()
