"""Snapshots. After a deliberate change of looks: pytest --snapshot-update on this file."""

import pytest
from support.tui import PRICING, Terminal

from agents.core import events
from agents.core.actions import DIFF, Artifact, RunAction
from agents.core.messages import ToolCall
from agents.core.outcome import CheckResult, Receipt, Status
from agents.core.state import FileChange
from agents.workspace.changes import ChangeSet
from protoagent.services.options import Options
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.screens.review import Review
from protoagent.tui.transcript.basics import Request
from protoagent.tui.transcript.writer import TranscriptWriter

AFTER = PRICING.replace("0.2", "0.21").replace("EUR", "USD")
CHANGES = ChangeSet((FileChange(path="pricing.py", before=PRICING.encode(), after=AFTER.encode()),))
CHECK = CheckResult(command="pytest -q", outcome="passed", rehearsed=True)
RUN = [
    events.PackBuilt(
        items=(events.PackItem(path="pricing.py", start=1, end=15, reason="tagged"),), tokens=60
    ),
    events.TextDelta(text="This reply is void"),
    events.Retrying(reason="The server is busy"),
    events.AgentStarted(agent="coder", task="Raise the tax."),
    events.ToolStarted(call=ToolCall(name="edit_file", arguments={"path": "pricing.py"})),
    events.CheckFinished(check=CHECK),
    events.AgentFinished(result="Edited."),
    events.RunFinished(
        status=Status.COMPLETED,
        answer="The rate is **21%** now:\n\n```python\nTAX = 0.21\n```",
        receipt=Receipt(files=list(CHANGES.stats), checks=[CHECK]),
    ),
]


async def transcript(pilot):
    await Terminal(pilot).shows("no model")
    view = pilot.app.chat.transcript
    view.replace([Request("Raise the tax in @pricing.py")])
    transcript_writer = TranscriptWriter(view.add)
    for event in RUN:
        transcript_writer.on_event(event)
    await Terminal(pilot).shows("Completed")


async def review(pilot):
    artifact = Artifact(media_type=DIFF, content=CHANGES.diff)
    action = RunAction(capability="workspace.write", title="", artifact=artifact, checks=(CHECK,))
    pilot.app.push_screen(Review(action))
    await Terminal(pilot).dialog("USD")


@pytest.mark.parametrize(
    ("scene", "theme", "size"),
    [(transcript, "dark", (80, 24)), (review, "dark", (80, 24)), (review, "light", (120, 24))],
    ids=["transcript", "review", "wide-light-review"],
)
def test_the_screen_looks_as_it_did(snap_compare, shop, scene, theme, size):
    async def play(pilot):
        tui = Terminal(pilot)
        await tui.dialog("Choose a model")
        await tui.press("escape")
        pilot.app.use_palette(theme)
        await scene(pilot)

    assert snap_compare(ProtoAgentApp(Options(shop)), terminal_size=size, run_before=play)
