"""Snapshots. After a deliberate change of looks: pytest --snapshot-update on this file."""

import pytest
from support.tui import PRICING, Terminal

from agents.core import events
from agents.core.actions import Artifact, RunAction
from agents.core.messages import ToolCall, ToolResultMessage
from agents.core.model import Price
from agents.core.outcome import CheckResult, FileChange, Obligation, Receipt, Status
from agents.deck.gate_wording import write_action
from agents.workspace.changes import ChangeSet
from protoagent.services.models import Offer
from protoagent.services.options import Options
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.commands.models import KEYS, offer_rows
from protoagent.tui.screens.picker import Picker
from protoagent.tui.screens.review import Review
from protoagent.tui.status import StatusFacts
from protoagent.tui.transcript.basics import Request
from protoagent.tui.transcript.writer import TranscriptWriter
from protoagent.tui.user import permission_prompt, plan_page

AFTER = PRICING.replace("0.2", "0.21").replace("EUR", "USD")
CHANGE = FileChange(path="pricing.py", before=PRICING.encode(), after=AFTER.encode())
NOTE = FileChange(path="NOTES.md", before=None, after=b"# Notes\n\n1. Raise `TAX`.\n")
CHANGES = ChangeSet((CHANGE,))
CHECK = CheckResult(command="pytest -q", outcome="passed", rehearsed=True)
CODER = {"agent": "coder", "frame_id": "coder", "call_id": "1"}
RUN = [
    events.FailureFound(command="pytest -q", tests=("test_rate",), message="assert 0.2 == 0.21"),
    events.TextDelta(text="This reply is void"),
    events.Retrying(reason="The server is busy"),
    events.AgentStarted(task="Raise the tax.", **CODER),
    events.ToolStarted(call=ToolCall(name="edit_file", arguments={"path": "pricing.py"}), **CODER),
    events.ToolFinished(result=ToolResultMessage(tool_call_id="1", tool_name=""), **CODER),
    events.CheckFinished(check=CHECK),
    events.ChangesApplied(files=CHANGES.stats, diff=CHANGES.diff),
    events.RunFinished(
        status=Status.COMPLETED,
        answer="The rate is **21%** now.",
        receipt=Receipt(files=list(CHANGES.stats), checks=[CHECK]),
    ),
]


def greeting(app):
    app.chat.greeting.facts = {"Project": "~/shop", "Model": "ollama/coder", "Check": "pytest -q"}
    app.chat.greeting.starters = ["Explain how @pricing.py works", "Add a test for @cart.py"]
    app.chat.greeting.touch()
    app.chat.transcript.paint()
    return "Explain how"


def story(app, happened=RUN):
    app.chat.transcript.replace([Request("Raise the tax in @pricing.py")])
    writer = TranscriptWriter(app.chat.transcript.add)
    for event in happened:
        writer.on_event(event)
    return "Completed"


def working(app):
    story(app, RUN[:5])
    parts = {"Raise the tax": "met", "Use dollars": "open"}
    app.chat.agenda.show_obligations(
        [Obligation(kind="change", text=text, status=status) for text, status in parts.items()]
    )
    app.chat.agenda.queue("Then update the notes")
    app.chat.composer.offer_queueing(True)
    return "Drafting"


def review(app, changes=(CHANGE,)):
    app.push_screen(Review(write_action(ChangeSet(changes), [CHECK], []), "Raise the tax"))
    return "USD"


def review_of_two(app):
    return review(app, (CHANGE, NOTE))


def command(app):
    script = Artifact(media_type="text/x-shellscript", content="npm install dayjs")
    action = RunAction(
        capability="process.run", title="", artifact=script, reason="It needs the network."
    )
    app.push_screen(
        permission_prompt(action.model_copy(update={"argv": ("npm", "install", "dayjs")}))
    )
    return "dayjs"


def plan(app):
    app.push_screen(plan_page("Raise the tax", NOTE.after.decode()))
    return "TAX"


def models(app):
    price = Price(input=3, output=15, cache_read=0, cache_write=0)
    offers = [
        Offer("ollama/coder", local=True, window=32_768, size=4_700_000_000),
        Offer("embedded/small", local=True, size=10**9, needs_download=True, recommended=True),
        Offer("vendor/large", local=False, window=200_000, price=price),
        Offer("other/", local=False, needs_key=True),
    ]
    app.push_screen(Picker("Models", offer_rows(offers, "ollama/coder", offers[:1]), KEYS))
    return "needs key"


SCENES = {
    "greeting": (greeting, "dark", 80),
    "working-without-colour": (working, "", 80),
    "story": (story, "dark", 80),
    "review": (review, "dark", 80),
    "wide-light-review": (review_of_two, "light", 140),
    "command-light": (command, "light", 80),
    "plan": (plan, "dark", 80),
    "models": (models, "dark", 80),
}


@pytest.mark.parametrize(("scene", "theme", "width"), SCENES.values(), ids=SCENES)
def test_the_screen_looks_as_it_did(snap_compare, monkeypatch, shop, scene, theme, width):
    async def play(pilot):
        app = pilot.app
        app.use_palette(theme or "dark")
        app.chat.status.facts = StatusFacts("shop", "main", "ollama/coder", True, "small", "ask")
        app.chat.status.refresh()
        await Terminal(pilot).shows(scene(app))

    # No session is opened, so nothing on the screen depends on this machine.
    monkeypatch.setattr(ProtoAgentApp, "on_ready", lambda _: None)
    if not theme:
        monkeypatch.setenv("NO_COLOR", "1")
    assert snap_compare(ProtoAgentApp(Options(shop)), terminal_size=(width, 24), run_before=play)
