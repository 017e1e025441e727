"""Photographs each page of the console, empty and with sample data: screenshots.py FOLDER [PAGE...]"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import sample
from conftest import launch
from playwright.sync_api import Browser, Page, sync_playwright
from sample import Agent
from world import Console, World

VIEWS = [("desktop", 1280, 860, "light"), ("dark", 1280, 860, "dark"), ("phone", 390, 844, "light")]

SECTIONS = {
    "now": "/",
    "narratives": "/narratives",
    "desk": "/desk",
    "search": "/search?q=workers+lease+delivery",
    "ledger": "/ledger",
    "retractions": "/ledger/retractions",
    "history": "/ledger/history",
    "messages": "/messages",
    "notes": "/notes",
    "wikis": "/wiki",
    "dwelling": "/dwelling",
}


def addresses(lead: Agent, reviewer: Agent, ended: Agent) -> dict[str, str]:
    return SECTIONS | {
        "chat": f"/n/{lead.nid}",
        "markdown": f"/n/{reviewer.nid}?at=3",
        "attachments": f"/n/{reviewer.nid}",
        "window": f"/n/{ended.nid}?at=30",
        "folder": f"/n/{lead.nid}/files",
        "code": f"/n/{lead.nid}/files/src/retry.rs?line=11-14",
        "document": f"/n/{lead.nid}/files/README.md",
        "too-large": f"/n/{lead.nid}/files/deliveries.log",
        "no-file": f"/n/{lead.nid}/files/src/gone.rs",
        "no-narrative": "/n/claude-00000000",
        "no-page": "/nowhere",
        "entry": "/ledger/entry/4",
        "bad-filter": "/ledger?since=whenever",
        "wiki": "/wiki/billing/webhooks.md",
        "protocols": "/protocols",
        "protocol": "/protocols/markdown",
        "settings": "/settings",
    }


@dataclass
class Camera:
    page: Page
    folder: Path
    names: list[str]

    def take(self, name: str, address: str, *, shows: str = "main", press: str = "", whole: bool = False) -> None:
        """One picture in each view, once `shows` is there and the button named `press` has been pressed."""
        for view, width, height, scheme in VIEWS if name in self.names or not self.names else []:
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
            self.page.goto(address)
            self.page.wait_for_selector(shows)
            if press:
                self.page.get_by_role("button", name=press).click()
            self.page.evaluate("Promise.allSettled([...document.images].map((image) => image.decode()))")
            self.page.screenshot(path=self.folder / f"{name}-{view}.png", full_page=whole)


def photograph(browser: Browser, world: World, folder: Path, names: list[str]) -> None:
    console = Console(world)
    page = browser.new_page(base_url=console.origin)
    page.on("pageerror", lambda error: print(error))
    camera = Camera(page, folder, names)
    camera.take("locked", "/", shows="#locked")
    page.goto(console.link)
    page.wait_for_selector("main")
    for name, address in SECTIONS.items():
        camera.take(f"empty-{name}", address)

    lead, reviewer, ended = sample.fill(world)
    page.goto(f"/n/{lead.nid}")
    page.get_by_label("Message").fill("Some customers got the same invoice webhook twice. Can you find out why?")
    page.keyboard.press("Enter")
    page.wait_for_selector(".event.person")
    sample.converse(lead, reviewer)
    for name, address in addresses(lead, reviewer, ended).items():
        camera.take(name, address, whole=name == "desk")
    camera.take("spawn", "/narratives", press="Start an agent")
    export = world.project / world.cli("export", reviewer.nid).strip()
    camera.take("export", export.as_uri(), whole=True)

    world.cli("config", "set", "desk.answer_cards", "100")
    for name, example in sample.CARDS.items():
        lead.desk.call("render_card", type=name, **example)
    camera.take("cards", "/desk", whole=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top, sync_playwright() as playwright:
        world = World(Path(top))
        try:
            photograph(launch(playwright), world, Path(sys.argv[1]), sys.argv[2:])
        finally:
            world.close()
