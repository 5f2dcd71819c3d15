import json
import os
import threading

import pytest
from support.server import failure
from support.tui import PRICING, call, change, held, opened

from agents.core.errors import ConfigError
from agents.core.events import ModelRequested, Progress, RunFinished
from agents.core.messages import AssistantMessage, TextBlock, ThinkingBlock
from agents.core.outcome import Receipt, Spend
from protoagent.services.session import Session
from protoagent.tui.status_updater import StatusUpdater

RATE = ("pricing.py", "TAX = 0.2", "TAX = 0.21")
SLEEP = "sh -c 'echo $$ > pid; echo started; exec sleep 600'"


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_a_request_is_completed_reviewed_and_written(shop):
    async with opened(shop, *change(RATE)) as tui:
        await tui.type("raise the tax in @pri")
        await tui.press("tab", "enter")
        await tui.dialog("Review", "- TAX = 0.2", "+ TAX = 0.21")
        assert (shop / "pricing.py").read_text() == PRICING
        await tui.press("y")
        await tui.shows("❯ raise the tax in @pricing.py", "Showed the model pricing.py")
        await tui.shows("Asked Coder", "Drafted an edit to pricing.py", "+ TAX = 0.21")
        await tui.shows("✓ Completed", "Modified pricing.py (+1 -1)", "Not tested")
        await tui.shows("shop", "compatible/model local · approvals: ask")
    assert (shop / "pricing.py").read_text() == PRICING.replace("0.2", "0.21")


async def test_a_claim_without_a_change_never_looks_done(shop):
    async with opened(shop, *["I have fixed it."] * 6) as tui:
        await tui.send("Fix the fee")
        await tui.shows("! Incomplete", "No files were changed")
        assert "✓" not in tui.text


async def test_text_from_a_model_is_never_markup_or_control(shop):
    async with opened(shop, "Use x[/y] or [/ or List<T> \x1b[2K &#x202e; \u202e") as tui:
        await tui.send("What is [bold]x[/y]?")
        await tui.shows("What is [bold]x[/y]?", r"x[/y] or [/ or List<T> \x1b[2K &#x202e; \u202e")


async def test_reasoning_and_calls_are_folded_until_asked_for(shop):
    thought = ThinkingBlock(thinking="Perhaps the constant.")
    script = [
        call("explorer", task="Find the rate."),
        call("read_file", path="missing.py"),
        call("read_file", path="cart.py"),
        "It is at pricing.py:1.",
        AssistantMessage(content=(thought, TextBlock(text="Twenty percent."))),
    ]
    async with opened(shop, *script, size=(100, 70)) as tui:
        await tui.send("What is the rate?")
        await tui.shows("Completed", "Thought", "Could not read missing.py", "Read cart.py")
        assert "Perhaps" not in tui.text
        await tui.press("ctrl+t", "up", "enter")
        await tui.shows("Perhaps the constant.")
        await tui.press("up", "enter", "escape")
        await tui.shows("read_file", "return sum(items)")
        await tui.press("ctrl+o", "ctrl+o")
        await tui.lacks("Perhaps")
        row = next(y for y, line in enumerate(tui.text.split("\n")) if "Thought" in line)
        await tui.pilot.click(offset=(5, row))
        await tui.shows("Perhaps the constant.")


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
async def test_cancelling_a_stream_leaves_the_conversation_usable(shop, key):
    gate = threading.Event()
    async with opened(shop, held("It begins", gate), "A second answer.") as tui:
        await tui.send("What is the rate?")
        await tui.shows("It begins", "Architect is writing")
        await tui.press(key)
        await tui.shows("Cancelled")
        gate.set()
        await tui.send("What is the fee?")
        await tui.shows("A second answer.", "Completed")


async def test_a_retry_wait_is_shown_and_can_be_cancelled(shop):
    async with opened(shop, failure(429, "Slow down", retry_after="50")) as tui:
        await tui.send("What is the rate?")
        await tui.shows("Waiting 50 s")
        await tui.press("ctrl+c")
        await tui.shows("Cancelled")


async def test_cancelling_a_command_ends_it_and_leaves_the_history_valid(shop):
    async with opened(shop, call("verifier", command=SLEEP, outside=True), "Fine.") as tui:
        await tui.send("Does it run?")
        await tui.dialog("Run this command?", SLEEP)
        await tui.press("y")
        await tui.shows("│ started")
        await tui.press("ctrl+c")
        await tui.shows("Cancelled")
        await tui.until(lambda: not is_alive(int((shop / "pid").read_text())))
        await tui.send("What now?")
        await tui.shows("Fine.")
        messages = tui.server.requests[-1]["messages"]
    calls = [each["id"] for message in messages for each in message.get("tool_calls", ())]
    assert calls == [m["tool_call_id"] for m in messages if m["role"] == "tool"] != []


async def test_a_provider_error_shows_in_place_and_keeps_the_prompt(shop):
    async with opened(shop, failure(401, "Wrong key"), "Twenty percent.") as tui:
        await tui.send("What is the rate?")
        await tui.shows("✗ Failed")
        await tui.until(lambda: tui.draft == "What is the rate?")
        await tui.press("enter")
        await tui.shows("Twenty percent.")


async def test_text_sent_during_a_run_steers_it_and_undo_must_wait(shop):
    gate = threading.Event()
    async with opened(shop, held("Twenty", gate), "Zwanzig.") as tui:
        await tui.send("What is the rate?")
        await tui.shows("Twenty")
        await tui.send("/undo")
        await tui.shows("/undo must wait until the run ends")
        await tui.send("In German, please")
        await tui.shows("passed on at the next step")
        gate.set()
        await tui.shows("Zwanzig.")
        assert tui.server.requests[1]["messages"][-1]["content"] == "In German, please"


async def test_the_view_follows_a_stream_only_from_the_bottom(shop):
    gate = threading.Event()
    first, rest = ("".join(f"{part} {n}.\n\n" for n in range(60)) for part in ("Early", "Late"))
    async with opened(shop, held(first, gate, rest)) as tui:
        await tui.send("What is the rate?")
        await tui.shows("Early 59.")
        await tui.press("pageup")
        await tui.lacks("Early 59.")
        before = [line[:40].rstrip() for line in tui.text.split("\n")[:30]]
        gate.set()
        await tui.idle()
        assert [line[:40].rstrip() for line in tui.text.split("\n")[:30]] == before
        await tui.press(*["pagedown"] * 6)
        await tui.shows("Late 59.", "Completed")


async def test_a_question_from_architect_gets_its_own_prompt(shop):
    async with opened(shop, call("ask_user", question="Which currency?"), "Noted.") as tui:
        await tui.send("What does a label look like?")
        await tui.dialog("A question for you", "Which currency?")
        await tui.press("up", "enter")
        await tui.type("yen")
        await tui.press("enter")
        await tui.shows("Completed")
        assert "yen" in tui.server.requests[1]["messages"][-1]["content"]


async def test_a_command_can_be_denied_explained_or_always_allowed(shop):
    script = [call("verifier", command=c) for c in ("touch a", "touch b", "touch c", "touch c")]
    async with opened(shop, *script, "Over.") as tui:
        await tui.send("Does it run?")
        await tui.dialog("Run this command?", "touch a")
        await tui.press("n")
        await tui.dialog("Run this command?", "\n│ touch b")
        await tui.press("r")
        await tui.dialog("What should be done instead?")
        await tui.paste("Not that one")
        await tui.press("enter")
        await tui.dialog("Run this command?", "\n│ touch c")
        await tui.press("a")
        await tui.shows("Over.", "✓ Ran touch c", "Did not run touch a", "You said: Not that one")
        assert "Not that one" in json.dumps(tui.server.requests[2])
    assert [path.name for path in shop.glob("?")] == ["c"]


async def test_an_unreviewed_change_shows_its_diff(shop):
    async with opened(shop, *change(RATE), approve="edits") as tui:
        await tui.send("Raise the tax")
        await tui.shows("Completed", "Wrote pricing.py · +1 -1", "+ TAX = 0.21")


async def test_the_users_own_command_shows_its_output_and_exit_code(shop):
    async with opened(shop) as tui:
        await tui.send("!seq 1000")
        await tui.shows("✓ Ran seq 1000", "earlier lines", "│ 1000")
        await tui.idle()
        await tui.send("!echo fatal: no $((1+1)); seq 1000; exit 3")
        await tui.shows("✗ Ran echo fatal", "exit 3", "│ fatal: no 2")
        await tui.press("ctrl+o")
        await tui.shows("│ 975")
        await tui.send(f"!{SLEEP}")
        await tui.shows("│ started")
        await tui.press("escape")
        await tui.shows("· stopped")
        await tui.until(lambda: not is_alive(int((shop / "pid").read_text())))
        assert tui.server.requests == []


async def test_a_session_that_cannot_open_ends_the_app_with_its_error(shop):
    async with opened(shop, session_id="ffff") as tui:
        assert isinstance(tui.app.failure, ConfigError)


async def test_a_slow_model_shows_what_it_is_doing_and_a_priced_one_its_cost(shop):
    spent = Receipt(agents={"coder": Spend(cost=0.25)})
    async with opened(shop, size=(120, 24)) as tui:
        await tui.shows("model local")
        await tui.idle()
        session = Session(tui.app.options, print, None)
        status_updater = StatusUpdater(session, tui.app.chat.progress_row, tui.app.chat.status)
        tui.app.chat.progress_row.start("Starting")
        for event, shown in [
            (Progress(phase="loading", detail="tiny"), "Loading tiny"),
            (ModelRequested(model="m", tokens=900, window=1000), "90% of 1,000"),
            (Progress(phase="reading", agent="coder", done=1, total=2), "Coder is reading"),
            (Progress(phase="reading", agent="coder", done=2, total=2), "Coder is writing"),
            (RunFinished(status="completed", receipt=spent), "$0.25"),
        ]:
            status_updater.on_event(event)
            await tui.shows(shown)
        writing = Progress(phase="writing", done=9)
        await tui.until(lambda: status_updater.on_event(writing) or "tok/s" in tui.text)


async def test_a_cancelled_delegation_is_no_failed_call(shop):
    async with opened(shop, *change(RATE)) as tui:
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("escape")
        await tui.shows("■ Cancelled", "Asked Coder")
        assert "Could not" not in tui.text
