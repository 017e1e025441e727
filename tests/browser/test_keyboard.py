"""The main jobs, with no pointer and no call that sets the focus."""

import re

import pytest
import sample
from playwright.sync_api import expect

IS_UNCOVERED = """element => {
    const {x, y, width, height} = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.fixture
def agents(world, page):
    lead, reviewer, ended = sample.fill(world)
    sample.converse(lead, reviewer)
    return lead, reviewer, ended


def tab_to(page, target, key="Tab"):
    """Presses `key` until `target` has the focus, where it must be in plain view."""
    target.wait_for()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            break
        page.keyboard.press(key)
    expect(target).to_be_focused()
    assert target.evaluate(IS_UNCOVERED)


def press(page, target, key="Tab"):
    tab_to(page, target, key)
    page.keyboard.press("Enter")


def test_a_need_and_a_question_are_answered(page, agents):
    lead = agents[0]
    page.keyboard.type("gh")
    tab_to(page, page.get_by_label("May I replay"))
    page.keyboard.type("Yes, against staging\n")
    expect(page.get_by_label("May I replay")).to_have_count(0)
    press(page, page.get_by_role("link", name="When should the index on deliveries be built?"))
    press(page, page.get_by_role("button", name="On Sunday"))
    expect(page.get_by_text("Settled lately")).to_be_visible()
    heard = lead.brane.call("listen", wait=False)
    assert "Yes, against staging" in heard and "On Sunday" in heard


def test_a_message_is_sent_and_a_citation_followed(page, agents):
    lead = agents[0]
    page.keyboard.type("gn")
    press(page, page.get_by_role("link", name="Fixing duplicate"))
    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.type("Ship it\n")
    expect(page.locator(".event.person")).to_contain_text("Ship it")
    assert "Ship it" in lead.brane.call("listen", wait=False)
    press(page, page.get_by_role("link", name=f"{lead.nid}:4"), "Shift+Tab")
    expect(page.locator("#seq-4.marked")).to_be_in_viewport()


def test_tab_goes_on_from_a_cited_event(page, agents):
    page.goto(f"/n/{agents[2].nid}?at=30")
    expect(page.locator("#seq-30")).to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="#30")).to_be_focused()
    for seq, key in [(24, "Shift+Tab"), (23, "Shift+Tab"), (22, "Shift+Tab"), (36, "Tab"), (37, "Tab"), (38, "Tab")]:
        tab_to(page, page.get_by_role("link", name=f"#{seq}"), key)


def test_a_card_keeps_the_focus_as_it_is_moved(page, agents):
    page.keyboard.type("gd")
    cards = page.get_by_role("article")
    tab_to(page, page.get_by_role("article", name="Where requests end up").get_by_label("Move earlier"))
    for place in (2, 1):
        page.keyboard.press("Enter")
        expect(cards.nth(place)).to_contain_text("Where requests end up")
        expect(cards.nth(place).get_by_label("Move earlier")).to_be_focused()


def test_settings_are_changed(page, world):
    switch = page.get_by_role("switch", name=re.compile("privacy.store_quotes"))
    tab_to(page, switch)
    page.keyboard.press("Space")
    expect(switch).not_to_be_checked()
    expect(switch).to_be_focused()
    choice = page.get_by_role("combobox", name=re.compile("window.editor"))
    tab_to(page, choice)
    page.keyboard.type("n")
    expect(choice.locator("[selected]")).to_have_text("never")
    expect(choice).to_have_value("never")
    assert "never" in world.cli("config", "get", "window.editor")


def test_the_form_that_starts_an_agent_opens_explains_a_refusal_and_closes(page):
    page.keyboard.type("gn")
    opener = page.get_by_role("button", name="Start an agent")
    press(page, opener)
    tab_to(page, page.get_by_label("Directory"))
    page.keyboard.type("nowhere\n")
    expect(page.locator("#toast")).to_have_text(re.compile('^".*nowhere.*" is not the absolute path of a directory'))
    page.keyboard.press("Escape")
    expect(page.get_by_label("Directory")).to_be_hidden()
    expect(opener).to_be_focused()
