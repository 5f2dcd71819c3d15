import json
import shutil

import pytest
from support.stored import finished_run
from support.tui import change, opened
from textual import events

from protoagent.services.conversations import list_conversations
from protoagent.services.history import saved_state
from protoagent.tui.transcript.entries import Answer


async def converse(tui, *turns):
    for request, answer in turns:
        await tui.send(request)
        await tui.shows(answer)
        await tui.idle()


async def test_continue_shows_the_past_turns(shop):
    finished_run(shop, "Fix add", "It **adds** now.")
    async with opened(shop, latest=True) as tui:
        await tui.shows("❯ Fix add", "It adds now.", "✓ Completed. Changed")


async def test_continue_shows_what_a_past_turn_wrote(shop):
    async with opened(shop, *change(("pricing.py", "EUR", "USD")), approve="edits") as tui:
        await converse(tui, ("Change the currency", "Completed"))
    async with opened(shop, latest=True) as tui:
        await tui.shows("Wrote pricing.py", '{price:.2f} EUR"', '{price:.2f} USD"')


async def test_a_past_turn_is_shown_though_its_runs_record_is_gone(shop, home):
    finished_run(shop, "Fix add", "It adds now.")
    shutil.rmtree(home / "runs")
    async with opened(shop, latest=True) as tui:
        await tui.shows("❯ Fix add", "It adds now.", "✓ Completed. Changed")


@pytest.mark.parametrize(("profile", "meter"), [("api", "━━━━━"), ("small", "───── 0%")])
async def test_the_meter_counts_the_history_only_where_it_is_sent(shop, profile, meter):
    finished_run(shop, "Fix add", "It adds now. " * 2_000)
    async with opened(shop, latest=True, profile=profile, window=4_096) as tui:
        await tui.shows("model local")
        await tui.idle()
        await tui.shows(meter)
        await tui.send("/context")
        await tui.dialog("The window: 4,096 tokens")


async def test_conversations_are_searched_renamed_opened_and_deleted(shop):
    finished_run(shop, "Fix add", "Added.")
    finished_run(shop, "Fix the tax", "Taxed.")
    async with opened(shop) as tui:
        await tui.send("/sessions")
        await tui.dialog("Fix add", "Fix the tax")
        await tui.type("add")
        await tui.press("ctrl+r")
        await tui.dialog("The new title")
        await tui.type("Sums")
        await tui.press("enter")
        await tui.dialog("Conversations", "Sums")
        await tui.type("sums")
        await tui.press("enter")
        await tui.shows("❯ Fix add", "Added.")
        await tui.send("/sessions")
        await tui.dialog("Sums", "Fix the tax")
        await tui.press("down", "ctrl+x")
        await tui.dialog("Delete this conversation?", "Sums")
        await tui.press("y")
        await tui.dialog("Conversations", "Fix the tax")
        await tui.press("escape")
        await tui.lacks("Added.")
    assert [each.title for each in list_conversations(shop)] == ["Fix the tax"]


async def test_a_fork_forgets_the_turns_after_the_chosen_one(shop):
    async with opened(shop, "One.", "Two.", "Three.") as tui:
        await converse(tui, ("What is first?", "One."), ("What is second?", "Two."))
        await tui.send("/sessions")
        await tui.dialog("2 turns")
        await tui.press("ctrl+f")
        await tui.dialog("Fork after which turn?", "turn 1")
        await tui.press("down", "enter")
        await tui.shows("up to turn 1", "One.")
        assert "Two." not in tui.text
        await converse(tui, ("What is third?", "Three."))
        sent = json.dumps(tui.server.requests[-1])
    assert "One." in sent
    assert "Two." not in sent


async def test_export_writes_either_format_and_never_overwrites(shop):
    finished_run(shop, "Fix add", "Added.")
    async with opened(shop, latest=True, size=(200, 24)) as tui:
        await tui.send("/export talk.JSONL")
        await tui.send("/export cart.py")
        await tui.shows("talk.JSONL", "File exists")
        await tui.send("/export")
        await tui.dialog("To which file?")
        await tui.press("enter")
        await tui.shows("/conversation-")
    assert json.loads((shop / "talk.JSONL").read_text().split("\n")[0])["version"] == 3
    assert "Added." in next(shop.glob("conversation-*.md")).read_text()
    assert (shop / "cart.py").read_text().startswith("def total")


async def test_compact_replaces_the_history_and_new_forgets_it(shop):
    long = " ".join(f"word{number}" for number in range(300))
    async with opened(shop, f"{long} One.", "A summary.", "Two.", "Three.") as tui:
        await converse(tui, ("What is first?", "One."))
        await converse(tui, ("/compact", "The history went from"), ("What is second?", "Two."))
        await tui.send("/new")
        await converse(tui, ("What is third?", "Three."))
        second, third = map(json.dumps, tui.server.requests[2:])
    assert "A summary." in second
    assert "word7" not in second
    assert "A summary." not in third


@pytest.fixture
async def killed_run(shop, home, tmp_path, monkeypatch):
    async with opened(shop, *change(("pricing.py", "EUR", "USD"))) as tui:
        await tui.send("Change the currency")
        await tui.dialog("Review")
        as_a_kill_leaves_it = shutil.copytree(home, tmp_path / "killed")
    monkeypatch.setenv("PROTOAGENT_HOME", str(as_a_kill_leaves_it))


async def test_a_declined_run_is_not_offered_again_but_can_be_resumed(shop, killed_run):
    async with opened(shop) as tui:
        await tui.dialog("A run was interrupted")
        await tui.press("n")
        await tui.shows("protoagent runs resume")
    async with opened(shop, "Twenty percent.") as tui:
        await tui.send("What is the rate?")
        await tui.shows("Twenty percent.")
    assert saved_state(None, shop).request == "Change the currency"


async def test_an_interrupted_run_is_offered_and_asks_again(shop, killed_run):
    async with opened(shop, "Done.", checks=("true",)) as tui:
        await tui.dialog("A run was interrupted", "Change the currency")
        await tui.press("y")
        await tui.dialog("Review", "USD")
        await tui.press("y")
        await tui.shows("Change the currency  resumed", "Completed")
        await tui.idle()
        await tui.send("/check")
        await tui.shows("Check passed: true")
    assert "USD" in (shop / "pricing.py").read_text()


async def test_a_long_conversation_mounts_nothing_and_draws_only_what_is_in_sight(shop):
    drawn = set()

    class Watched(Answer):
        def draw(self, canvas):
            drawn.add(self)
            return super().draw(canvas)

    async with opened(shop) as tui:
        widgets = len(tui.app.chat.query("*"))
        for number in range(2_000):
            tui.app.chat.transcript.add(Watched(f"Answer {number}."))
        await tui.deliver(events.AppBlur())
        await tui.deliver(events.AppFocus())
        await tui.pilot.resize_terminal(80, 24)
        await tui.type("hello")
        await tui.shows("Answer 1999.", "❯ hello")
        assert len(tui.app.chat.query("*")) == widgets
    assert len(drawn) < 30
