import re

import pytest
import sample
from playwright.sync_api import expect
from screenshots import addresses

PIXEL = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>'


@pytest.fixture
def agent(world):
    agent = world.mcp("brane")
    agent.nid = agent.json("whoami")["narrative_id"]
    agent.call("listen", wait=False)
    return agent


def narrate_up_to(agent, last):
    for seq in range(2, last + 1):
        agent.call("narrate", say=f"event {seq}")


def seqs(page):
    return page.locator(".event").evaluate_all("events => events.map(event => +event.dataset.seq)")


def test_a_message_reaches_listen_and_the_reply_appears(page, agent):
    page.goto(f"/n/{agent.nid}")
    listening = agent.begin("listen")
    page.get_by_label("Attach files").set_input_files({"name": "a.svg", "mimeType": "image/svg+xml", "buffer": PIXEL})
    page.get_by_label("Message").press_sequentially("Is it")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("green?\n")
    heard = agent.finish(listening)
    assert '"human_signal"' in heard and r"Is it\ngreen?" in heard and ".svg" in heard
    expect(page.locator(".event.person img")).to_have_js_property("naturalWidth", 40)
    expect(page.locator("#presence")).to_have_text("The agent has your message.")
    expect(page.get_by_label("Message")).to_have_value("")
    expect(page.locator("#attached")).to_be_empty()

    page.keyboard.type("half a thought")
    agent.call("narrate", say="It is **green**.")
    expect(page.locator(".event.own .markdown strong")).to_have_text("green")
    expect(page.get_by_label("Message")).to_have_value("half a thought")
    assert seqs(page) == [1, 2, 3]


def test_a_refused_message_is_explained_and_kept(page, agent):
    page.goto(f"/n/{agent.nid}")
    page.get_by_label("Attach files").set_input_files({"name": "big.bin", "mimeType": "a/b", "buffer": bytes(27 << 20)})
    page.get_by_label("Message").fill("the dump")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#toast")).to_contain_text("big.bin: too large")
    expect(page.get_by_label("Message")).to_have_value("the dump")


def test_an_attachment_is_downloaded(page, world, agent):
    agent.call("narrate", say="The log.", payloads=[str(world.write("run.log", "all green"))])
    page.goto(f"/n/{agent.nid}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == "all green"


def test_a_citation_opens_a_window_around_its_event(page, world, agent):
    narrate_up_to(agent, 130)
    other = world.mcp("brane")
    other.call("narrate", say=f"As found in {agent.nid}:60.")
    page.goto(f"/n/{other.json('whoami')['narrative_id']}")
    page.get_by_role("link", name=f"{agent.nid}:60").click()
    expect(page.locator(".event.marked")).to_contain_text("event 60")
    expect(page.locator(".event.marked")).to_be_in_viewport(ratio=1)
    assert seqs(page) == list(range(36, 86))

    agent.call("narrate", say="event 131")
    page.locator("#later").scroll_into_view_if_needed()
    expect(page.locator("#seq-131")).to_be_attached()
    assert seqs(page) == list(range(36, 132))
    page.go_back()
    expect(page.get_by_text("As found in")).to_be_visible()


def test_scrolling_back_loads_more_and_news_does_not_move_the_reader(page, agent):
    narrate_up_to(agent, 80)
    page.goto(f"/n/{agent.nid}")
    expect(page.locator("#seq-80")).to_be_in_viewport()
    assert seqs(page) == list(range(31, 81))
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#seq-1")).to_be_attached()
    agent.call("narrate", say="event 81")
    expect(page.locator("#seq-81")).to_be_attached()
    expect(page.locator("#seq-31")).to_be_in_viewport()
    assert seqs(page) == list(range(1, 82))


def test_what_is_redacted_leaves_an_open_chat_and_the_reader_stays_in_place(page, world, agent):
    agent.call("narrate", say="A picture.", payloads=[str(world.write("a.svg", PIXEL))])
    for seq in range(3, 81):
        agent.call("narrate", say="The key is hunter2." if seq in (3, 80) else f"event {seq}")
    page.goto(f"/n/{agent.nid}")
    page.get_by_label("Message").fill("half a thought")
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_text("hunter2")).to_have_count(2)
    expect(page.locator("#seq-2 img")).to_have_js_property("naturalWidth", 40)

    world.cli("redact", "--match", "hunter2", "--yes")
    expect(page.get_by_text("The key is [redacted")).to_have_count(2)
    expect(page.locator("#seq-31")).to_be_in_viewport()
    world.cli("redact", f"{agent.nid}:2", "--yes")
    expect(page.locator("#seq-2")).to_contain_text("[redacted")
    expect(page.locator("#seq-2 img")).to_have_js_property("naturalWidth", 0)
    expect(page.get_by_label("Message")).to_have_value("half a thought")
    assert seqs(page) == list(range(1, 81))


def test_a_chat_opens_at_its_end_though_its_pictures_load_later(page, world, agent):
    narrate_up_to(agent, 20)
    files = [world.write("tall.svg", PIXEL.replace(b"30", b"400")), world.write("run.log", "all green")]
    agent.call("narrate", say="The result.", payloads=[str(file) for file in files])
    page.goto(f"/n/{agent.nid}")
    expect(page.locator(".media img")).to_have_js_property("naturalHeight", 400)
    page.wait_for_function("() => document.documentElement.scrollHeight - scrollY - innerHeight < 1")


def test_a_code_link_opens_its_lines(page, world, agent):
    world.write("src/a.py", "".join(f"line_{number} = 0\n" for number in range(1, 400)))
    agent.call("narrate", say="See [the loop](src/a.py#L300-L301).")
    page.goto(f"/n/{agent.nid}")
    page.get_by_role("link", name="the loop").click()
    expect(page.locator(".code .marked code")).to_have_text(["line_300 = 0", "line_301 = 0"])
    expect(page.locator("#L300")).to_be_in_viewport()


def test_a_search_by_keyboard_leads_to_a_section_of_a_wiki(page, world, agent):
    world.write("wiki/ops.md", "# Ops\n\n" + "Filler.\n\n" * 80 + "## Café rota\n\nThe quokka waters the ferns.\n")
    page.keyboard.press("/")
    page.get_by_label("Words or a question").wait_for()
    page.keyboard.type("quokka\n")
    page.get_by_role("link", name=re.compile("waters the ferns")).press("Enter")
    expect(page.get_by_role("heading", name="Café rota")).to_be_in_viewport()
    page.keyboard.type("gl")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ledger")


def test_search_results_are_words_without_markdown(page, world, agent):
    table = "| Animal | Chore |\n|---|---|\n" + "| **wombat** | `digs` |\n" * 30
    world.write("wiki/ops.md", f"# Ops\n\n{table}| **quokka** | [waters](ferns.md) |\n")
    agent.call("narrate", say="## Found\n\nThe **quokka** is in [`pen`](src/pen.rs), by `<img src=x>`.")
    agent.call("narrate", say=f"{table}| **quokka** | `naps` |\n")
    page.goto("/search?q=quokka")
    excerpts = page.locator(".rows > a > p:first-child")
    expect(excerpts.locator("mark")).to_have_text(["quokka"] * 3)
    texts = excerpts.all_inner_texts()
    assert "Found · The quokka is in pen, by <img src=x>." in texts
    assert not set("".join(texts)) & set("*`#|[]"), texts


def test_an_address_that_leads_nowhere_says_so_and_leads_back(page):
    page.goto("/nowhere")
    expect(page.get_by_text("There is no such page")).to_be_visible()
    page.goto("/ledger?words=absent")
    page.get_by_role("link", name="Clear the filters").click()
    expect(page.get_by_text("No entries")).to_be_visible()


def test_the_ledger_is_live_and_keeps_what_is_being_typed(page, world):
    ledger = world.mcp("ledger")
    page.goto("/ledger")
    page.get_by_label("words").fill("unfinished")
    ledger.call("express", channel="idea", text="the cache is safe")
    ledger.call("express", channel="divergence", text="it races", correctsId=1, correctsKind="retracts")
    expect(page.locator("#entry-1 s")).to_have_text("the cache is safe")
    expect(page.get_by_label("words")).to_have_value("unfinished")
    expect(page.get_by_label("words")).to_be_focused()


def test_a_need_is_answered_on_the_first_page_and_wakes_listen(page, world):
    page.goto("/")
    asker = sample.start(world, "claude", "asker", world.project)
    asker.express("need", "Which port?")
    asker.brane.call("listen", wait=False)
    listening = asker.brane.begin("listen")
    expect(page).to_have_title("(1) Now · Backchannel")
    page.get_by_label("Which port?").fill("Use 8443")
    page.keyboard.press("Enter")
    assert "Use 8443" in asker.brane.finish(listening)
    expect(page.get_by_text("needs nothing from you")).to_be_visible()


def test_a_setting_is_saved_as_it_is_changed(page, world):
    switch = page.get_by_role("switch", name=re.compile("gate.signature"))
    switch.click()
    expect(switch).not_to_be_checked()
    days = page.locator('[id="retention.days"]')
    for typed in ["30", "45"]:
        days.get_by_role("spinbutton").fill(typed)
        page.keyboard.press("Enter")
        expect(days.get_by_role("spinbutton")).to_have_attribute("value", typed)
    assert "45" in world.cli("config", "get", "retention.days")
    days.get_by_role("button", name="Reset").click()
    expect(days.get_by_role("spinbutton")).to_have_value("0")


def test_a_page_says_when_the_console_has_stopped(page, console):
    console.process.kill()
    expect(page.locator("#offline")).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, world):
    lead, reviewer, ended = sample.fill(world)
    sample.converse(lead, reviewer)
    lead.tell(f"{'w' * 300}\n\n```\n{'code ' * 90}\n```\n\n|{' wide |' * 30}\n|{'-|' * 30}", "s" * 300)
    page.set_viewport_size({"width": 360, "height": 740})
    for address in addresses(lead, reviewer, ended).values():
        page.goto(address)
        expect(page.locator("main")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
