"""Exports, opened from disk."""

import pytest
from playwright.sync_api import expect
from sample import MARKDOWN

HOSTILE = """<script>window.ran = 1</script>

<img src="x" onerror="window.ran = 1"> ![pixel](https://outside.test/a.png) <link rel=stylesheet href=//outside.test/a>

[click](javascript:window.ran=1) <a href="javascript:window.ran=1">click</a>

</div></article></main><table><div><table></table></div></table><li></li></ul>

```mermaid
graph TD
A["<img src=x onerror='window.ran=1'>"]
style A fill:url(//outside.test/a)
```

the end
"""


def agent(world):
    server = world.mcp("brane")
    return server, server.json("whoami")["narrative_id"]


def export(world, *nids):
    world.cli("export", *nids, "--out", "out")
    return (world.project / f"out/{nids[0]}.html").as_uri()


@pytest.fixture
def tab(browser):
    """A tab that must ask for nothing but the exported files, and break no rule of their policy."""
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        tab, asked, complaints = context.new_page(), [], []
        tab.on("request", lambda request: asked.append(request.url.split("#")[0]))
        tab.on("console", lambda message: complaints.append(message.text))
        yield tab
        assert all(url.startswith("data:") or (url.startswith("file:") and url.endswith(".html")) for url in asked)
        assert not complaints


@pytest.fixture
def sample(world):
    """The address of the sample's export, and the id of the narrative that it cites."""
    (writer, nid), (other, cited) = agent(world), agent(world)
    other.call("narrate", say="The trace")
    picture = world.write("dot.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>')
    posted = writer.json("narrate", say=MARKDOWN.replace("OTHER", cited), payloads=[str(picture)])
    assert [warning["fallback"] for warning in posted["warnings"]] == ["$\\bogus{x}$"]
    return export(world, nid, cited), cited


def test_an_export_opens_from_disk_and_its_citations_lead_to_its_sibling(tab, sample):
    address, cited = sample
    tab.goto(address)
    expect(tab.locator(".md-failed")).to_have_text(["$\\bogus{x}$"])
    expect(tab.locator(".katex")).to_have_count(4)
    assert tab.locator("img").evaluate("image => image.naturalWidth") == 20
    loaded = tab.evaluate(
        "async () => [...await document.fonts.ready].filter(f => f.status == 'loaded').map(f => f.family)"
    )
    assert {"KaTeX_Main", "KaTeX_Math", "KaTeX_AMS", "KaTeX_Caligraphic", "KaTeX_Size2"} <= set(loaded)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390

    tab.get_by_role("link", name=f"{cited}:2").click()
    expect(tab.locator(":target")).to_contain_text("The trace")
    tab.go_back()
    tab.locator("svg a").click()
    expect(tab.locator("h1")).to_have_text(cited)


def test_each_label_fits_its_node(tab, sample):
    tab.goto(sample[0])
    margins = tab.locator(".md-node").evaluate_all("""nodes => nodes.map(node => {
        const [shape, text] = [node.firstChild.getBBox(), node.lastChild.getBBox()];
        return Math.min(shape.width - text.width, shape.height - text.height);
    })""")
    assert len(margins) == 8 and min(margins) > 8


def test_what_an_agent_wrote_stays_in_its_box_even_with_no_policy(tab, world):
    writer, nid = agent(world)
    writer.call("narrate", say=HOSTILE, meta={"summary": "</p><script>window.ran = 1</script>"})
    address = export(world, nid)
    file = world.project / f"out/{nid}.html"
    assert "default-src 'none'" in file.read_text()
    file.write_text(file.read_text().replace("Content-Security-Policy", "x"))
    tab.goto(address)
    for link in tab.locator("a", has_text="click").all():
        link.dispatch_event("click")
    assert tab.evaluate("window.ran") is None
    expect(tab.locator("script, img, link")).to_have_count(0)
    expect(tab.locator("main > #seq-2 > .markdown")).to_contain_text("the end")


def test_math_cannot_be_drawn_over_the_page(tab, world):
    writer, nid = agent(world)
    writer.call("narrate", say=r"$\kern-3em\rule{6em}{1em}$", strict=True)
    tab.goto(export(world, nid))
    rule, box = tab.locator(".katex-rule").bounding_box(), tab.locator(".markdown").bounding_box()
    assert rule["x"] < box["x"] - 8
    is_drawn = "spot => document.elementFromPoint(...spot).matches('.katex *')"
    assert [tab.evaluate(is_drawn, [box["x"] + step, rule["y"] + 8]) for step in (-8, 8)] == [False, True]
