"""Fixtures for tests in headless Chromium: the one on PATH, or that CHROMIUM names."""

import os
import shutil

import pytest
from playwright.sync_api import Browser, Playwright, expect, sync_playwright
from world import Console, World

expect.set_options(timeout=15_000)


def launch(playwright: Playwright) -> Browser:
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    # No name resolves, so that a page that tries to reach the outside gets nowhere.
    cut_off = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    return playwright.chromium.launch(executable_path=program, args=[cut_off, "--no-proxy-server"])


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()


@pytest.fixture
def console(world):
    return Console(world)


@pytest.fixture
def page(browser, console):
    """A tab that has opened the console's link. `page.goto("/desk")` goes to one of its pages."""
    with browser.new_context(base_url=console.origin) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(console.link.replace("/#", "/settings#"))
        page.wait_for_selector("main")
        yield page
        assert not errors
