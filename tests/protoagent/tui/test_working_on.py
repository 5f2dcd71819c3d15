"""What the user can do during a run, and the habits that they bring."""

import threading

import pytest
from support.tui import PRICING, change, held, opened

from protoagent.tui.commands import runs

RATE = ("pricing.py", "TAX = 0.2", "TAX = 0.21")
LABEL = ("pricing.py", "EUR", "USD")


async def test_queued_messages_run_afterwards_and_one_can_be_taken_back(shop):
    gate = threading.Event()
    async with opened(shop, held("Twenty", gate), "Five.") as tui:
        await tui.send("What is the rate?")
        await tui.shows("Twenty", "Tab queues")
        for text in ("What is the fee?", "And why?"):
            await tui.paste(text)
            await tui.press("tab")
        await tui.shows("Queued: What is the fee?", "Queued: And why?")
        await tui.press("up")
        assert len(tui.server.requests) == 1
        gate.set()
        await tui.shows("❯ What is the fee?", "Five.")
        await tui.idle()
        assert (tui.draft, len(tui.server.requests)) == ("And why?", 2)


async def test_a_cancel_gives_back_what_was_steered_and_queued(shop):
    gate = threading.Event()
    async with opened(shop, held("Twenty", gate)) as tui:
        await tui.send("What is the rate?")
        await tui.shows("Twenty")
        await tui.send("In German")
        await tui.paste("Then the fee")
        await tui.press("tab", "x", "escape")
        await tui.until(lambda: tui.draft == "In German\nThen the fee\nx")
        gate.set()


async def test_a_cancel_offers_the_edits_so_far(shop):
    gate = threading.Event()
    async with opened(shop, *change(RATE)[:2], held("Next I", gate)) as tui:
        await tui.send("Raise the tax")
        await tui.shows("Next I")
        await tui.press("escape")
        await tui.dialog("Review", "❯ Raise the tax", "may be unfinished")
        gate.set()
        await tui.press("y")
        await tui.shows("■ Cancelled", "Wrote pricing.py")
    assert "0.21" in (shop / "pricing.py").read_text()


async def test_the_parts_of_a_request_are_a_checklist_while_it_runs(shop):
    gate = threading.Event()
    *first, _last = change(RATE, ("cart.py", "sum(items)", "sum(items, 0)"))
    async with opened(shop, *first, held("Both", gate), approve="edits") as tui:
        await tui.send("1. Raise the tax in pricing.py\n2. Start the sum at 0 in cart.py")
        await tui.shows("Both", "[x] Raise the tax in pricing.py", "[x] Start the sum")
        gate.set()
        await tui.shows("Completed")
        await tui.lacks("[x]")


async def test_the_bell_rings_for_a_prompt_and_after_a_long_run(shop, monkeypatch):
    async with opened(shop, "Twenty.", *change(RATE)) as tui:
        rung = []
        monkeypatch.setattr(tui.app, "bell", lambda: rung.append(tui.app.title))
        monkeypatch.setattr(runs, "LONG_RUN_SECONDS", 1_000)
        await tui.send("What is the rate?")
        await tui.shows("Completed")
        await tui.idle()
        monkeypatch.setattr(runs, "LONG_RUN_SECONDS", 0)
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("y")
        await tui.idle()
    assert rung == ["Waiting for you · shop · ProtoAgent", "Completed · shop · ProtoAgent"]


async def test_the_empty_screen_fits_the_project_and_tab_takes_a_request(shop):
    async with opened(shop, checks=["make test"], size=(80, 24)) as tui:
        await tui.shows("~/shop", "compatible/model (on this machine)", "make test", "@pricing.py")
        await tui.press("tab")
        assert tui.draft == "Explain how @pricing.py works"
        await tui.press("tab")
        assert tui.draft == "Run the tests, and fix any that fail"


async def test_commands_and_keys_from_elsewhere_work(shop):
    async with opened(shop, "Twenty.") as tui:
        for mode in ("edits", "none", "ask"):
            await tui.press("shift+tab")
            await tui.shows(f"approvals: {mode}")
        await tui.send("What is the rate?")
        await tui.shows("Completed")
        await tui.idle()
        await tui.send("/cost")
        await tui.shows("1 run: 1 request", "Architect: 1 request")
        await tui.send("/clear")
        await tui.lacks("Twenty.")
        await tui.send("/resume")
        await tui.dialog("What is the rate?")
        await tui.press("enter")
        await tui.shows("● Twenty.")
        await tui.send("/exit")
        await tui.until(lambda: tui.app.last_words)
    assert "protoagent --session " in tui.app.last_words[0]


async def two_changes(tui):
    for request, answer in (("Raise the tax", "Raised."), ("Use dollars", "Dollars.")):
        await tui.send(request)
        await tui.shows(answer)
        await tui.idle()


TWO_CHANGES = (*change(RATE, answer="Raised."), *change(LABEL, answer="Dollars."))


@pytest.mark.parametrize(
    ("key", "in_files", "remembered"), [("b", False, False), ("c", True, False), ("f", False, True)]
)
async def test_rewind_takes_back_the_conversation_the_files_or_both(
    shop, key, in_files, remembered
):
    async with opened(shop, *TWO_CHANGES, "Fine.", approve="edits") as tui:
        await two_changes(tui)
        await tui.send("/rewind")
        await tui.dialog("turn 2")
        await tui.press("enter")
        await tui.dialog("before turn 2?", "pricing.py")
        await tui.press(key)
        await tui.shows("/redo" if key != "c" else "unchanged")
        await tui.idle()
        assert tui.draft == "Use dollars" * (not remembered)
        await tui.send("What now?")
        await tui.shows("Fine.")
        history = str(tui.server.requests[-1]["messages"])
    assert ("Raised." in history, "Dollars." in history) == (True, remembered)
    text = (shop / "pricing.py").read_text()
    assert ("0.21" in text, "USD" in text) == (True, in_files)


async def test_a_second_rewind_reaches_the_edits_from_before_the_first(shop):
    async with opened(shop, *TWO_CHANGES, approve="edits") as tui:
        await two_changes(tui)
        for turn in (2, 1):
            await tui.send(f"/rewind {turn}")
            await tui.dialog(f"before turn {turn}?")
            await tui.press("b")
            await tui.shows(f"as before turn {turn}")
            await tui.idle()
    assert (shop / "pricing.py").read_text() == PRICING


async def test_a_rewind_that_would_overwrite_the_users_work_changes_nothing(shop):
    async with opened(shop, *TWO_CHANGES, approve="edits") as tui:
        await two_changes(tui)
        mine = (shop / "pricing.py").read_text().replace("0.21", "0.3")
        (shop / "pricing.py").write_text(mine)
        await tui.send("/rewind 1")
        await tui.dialog("before turn 1?")
        await tui.press("b")
        await tui.shows("Cannot undo", "Dollars.")
    assert (shop / "pricing.py").read_text() == mine
