"""A morning's work by a few agents, made through the real servers."""

import json
from dataclasses import dataclass
from pathlib import Path

from world import Mcp, World

CARDS = json.loads((Path(__file__).parents[2] / "shared/cards/assets/examples.json").read_text())
MARKDOWN = (Path(__file__).parent / "sample.md").read_text()

PICTURE = """\
<svg xmlns="http://www.w3.org/2000/svg" width="480" height="120"><rect width="480" height="120" fill="#fff"/>
<path d="M10 40 90 25 170 45 250 20 290 105H470" fill="none" stroke="#17695f" stroke-width="3"/></svg>
"""

RETRY = """\
use std::time::Duration;

/// How long to wait before each new attempt to deliver a webhook.
pub struct Backoff {
    base: Duration,
    cap: Duration,
}

impl Backoff {
    /// Doubles with each attempt, and is spread so that clients do not return together.
    pub fn delay(&self, attempt: u32, jitter: f64) -> Duration {
        let doubled = self.base.saturating_mul(1 << attempt.min(16));
        doubled.min(self.cap).mul_f64(0.5 + jitter / 2.0)
    }
}
"""

WIKI = """\
# Webhook delivery

Each event is delivered at least once, so a receiver must tolerate a repeat.

## Retries

A failed delivery is tried again for three days. See [the key](idempotency.md#the-key), and /idle.

| Attempt | Wait |
|---|--:|
| 1 | 30 s |
| 2 | 1 min |
| 8 | 1 h |

## Ordering

Events of one invoice arrive in order. Nothing is promised across invoices.
"""

FINDING = """\
Found it. Two workers can claim one delivery, because the lease is read and written in **separate transactions**.

```mermaid
flowchart LR
    A[Event] --> B{Lease free?}
    B -->|yes| C[Claim and send]
    B -->|no| D[Skip]
    C -->|5xx| E[Back off]
```
"""

FIX = """\
The claim is now one statement, and [the backoff](src/retry.rs#L11-L14) waits $\\min(c,\\ b \\cdot 2^n)$ with jitter.

```sql
UPDATE deliveries SET lease = :worker WHERE id = :id AND lease IS NULL RETURNING id;
```
"""


@dataclass
class Agent:
    nid: str
    brane: Mcp
    ledger: Mcp
    messages: Mcp
    desk: Mcp

    def tell(self, text: str, summary: str | None = None, **more: object) -> None:
        self.brane.call("narrate", say=text, **({"meta": {"summary": summary}} if summary else {}), **more)

    def express(self, channel: str, text: str, **more: object) -> None:
        self.ledger.call("express", channel=channel, text=text, **more)


def start(world: World, host: str, session: str, folder: Path) -> Agent:
    world.hook("SessionStart", session, host, cwd=str(folder), source="startup")
    world.hook("UserPromptSubmit", session, host, cwd=str(folder), prompt="go", prompt_id="1", turn_id="1")
    client = {"claude": "claude-code", "codex": "codex-mcp-client"}[host]
    servers = [world.mcp(name, client, folder) for name in ["brane", "ledger", "messages", "desk"]]
    call = f"toolu_{session}"
    world.hook("PreToolUse", session, host, prompt_id="1", tool_name="mcp__backchannel-brane__x", tool_use_id=call)
    for server in servers:
        server.meta = (
            {"claudecode/toolUseId": call} if host == "claude" else {"sessionId": session, "threadId": session}
        )
    return Agent(servers[0].json("whoami")["narrative_id"], *servers)


def furnish(world: World) -> None:
    (world.home / "dwelling").mkdir()
    (world.home / "desk").mkdir()
    for key, value in [
        ("dwelling.path", world.home / "dwelling"),
        ("desk.path", world.home / "desk"),
        ("dwelling.enabled", True),
        ("mailbox.enabled", True),
    ]:
        world.cli("config", "set", key, str(value).replace("True", "true"))
    dwelling = world.mcp("dwelling")
    for kind, title, body, pinned in [
        ("worry", "At least once", "Every queue promises it. Few receivers have read the promise.", True),
        ("toy", "A one-line lease", "`UPDATE … WHERE lease IS NULL` did the work of forty lines.", False),
        ("quote", "On flaky tests", "A test that fails one time in fifty is telling the truth that one time.", False),
    ]:
        dwelling.call("dwell", op="keep", kind=kind, title=title, body=body, pinned=pinned)
    dwelling.call("dwell", op="link", fromKind="kept", fromId=2, toKind="kept", toId=1, edge="answers")
    dwelling.call("dwell", op="guestbook", author="Mara", text="I like what you have done with the place.")


def fill(world: World) -> tuple[Agent, Agent, Agent]:
    """Returns the agent with most to show, its reviewer, and one that has ended."""
    furnish(world)
    billing, site = world.add_project("billing"), world.add_project("storefront")
    (billing / ".git/HEAD").write_text("ref: refs/heads/fix/webhook-lease\n")
    world.project = billing
    for path, text in [("src/retry.rs", RETRY), ("wiki/webhooks.md", WIKI), ("README.md", WIKI), ("Cargo.toml", "")]:
        world.write(path, text)
    world.write(
        "wiki/idempotency.md", "# Idempotency\n\nHow a repeat is recognised.\n\n## The key\n\nThe event's id.\n"
    )
    world.write("deliveries.log", "delivered\n" * 300_000)

    # All share this process as their host, and a session of Claude Code ends any other that its host had.
    lead = start(world, "claude", "4c7289d1-0b1e-4d52-b7a3-9f8e7d6c5b4a", billing)
    done = start(world, "codex", "7be0a2c4-51d3-4f0e-9a55-0c1d2e3f4a5b", site)
    done.tell("All 214 product pages now load their images lazily.", "Lazy images shipped; largest paint down to 1.4 s")
    for batch in range(1, 61):
        done.tell(f"Checked batch {batch} of the product pages.")
    done.express("idea", "The cart could prefetch shipping rates while the address is typed")
    world.hook("SessionEnd", "7be0a2c4-51d3-4f0e-9a55-0c1d2e3f4a5b", "codex")
    done.brane.process.kill()

    third = start(world, "codex", "e3a4b5c6-1d2e-4f70-8a9b-0c1d2e3f4a5c", site)
    third.tell("The bundle builds.", "Moving checkout to the new payment form")
    world.hook("PermissionRequest", "e3a4b5c6-1d2e-4f70-8a9b-0c1d2e3f4a5c", "codex", cwd=str(site), tool_name="Bash")

    reviewer = start(world, "codex", "c91f5d20-77aa-4c3b-8e10-5a6b7c8d9e0f", billing)
    reviewer.tell("Reading the migration for the delivery table.", "Reviewing the webhook lease migration")
    files = [world.write("duplicates.svg", PICTURE), world.write("report.html", "<h1>No duplicates</h1>")]
    reviewer.tell(MARKDOWN.replace("OTHER", done.nid), payloads=[str(file) for file in files])
    reviewer.express("signature", "fog; the migration locks more than it says", position="open", face="🤔", stem="fog")
    reviewer.express("dissent", "I would add the index first, and change the claim in a later release")

    lead.express("confidence", "The duplicates come from the load balancer's retries", confidence="inferred")
    lead.express(
        "divergence", "It is our own workers", correctsId=4, correctsKind="retracts", verbatim="the load balancer"
    )
    lead.express(
        "idea", "Cap the backoff for each endpoint", anchorKind="file", anchorTarget="src/retry.rs", anchorSpan="L13"
    )
    lead.express(
        "signature", "flow; one statement closes the race", position="close", face="🙂", stem="flow", delta="up"
    )
    lead.brane.call("reserve", paths=["src/retry.rs", "migrations"], reason="the lease")
    lead.express("need", "May I replay the 312 failed deliveries against staging?")
    lead.messages.call(
        "post_message",
        audience="user",
        text="The staging signing key **expires on Friday**. Rotating it needs your login.",
    )
    reviewer.messages.call(
        "post_message", audience="user", text="`deliveries` has 41 million rows; plan the index for a quiet hour."
    )
    lead.messages.call(
        "post_note",
        text="The retry tests sleep for real, and take 40 s of each run.",
        reason="Not urgent during the incident",
    )
    lead.desk.call("ask", text="When should the index on `deliveries` be built?", options=["Tonight", "On Sunday"])
    reviewer.desk.call("ask", text="Remove the old lease columns", kind="task")
    reviewer.desk.call("ask", text="Staging refuses my key, so I cannot run the migration there.", kind="stuck")
    for name in ["line", "bullet", "checklist", "flow"]:
        lead.desk.call("render_card", type=name, **CARDS[name])
    return lead, reviewer, done


def converse(lead: Agent, reviewer: Agent) -> None:
    """What follows the person's question about duplicate webhooks."""
    lead.tell(FINDING, "Fixing duplicate webhook deliveries: race found, patch in review")
    lead.tell(FIX)
    reviewer.tell(f"The patch in {lead.nid}:4 holds under 64 workers: no duplicate in 100,000 runs.", nid=lead.nid)
