import json
import threading

from support.tui import PRICING, call, change, opened
from textual import events

RATE = ("pricing.py", "TAX = 0.2", "TAX = 0.21")
LABEL = ("pricing.py", "EUR", "USD")
CART = ("cart.py", "sum(items)", "sum(items, 0)")


async def test_hunks_and_files_can_be_left_out(shop):
    async with opened(shop, *change(RATE, LABEL, CART)) as tui:
        await tui.send("Change three things")
        await tui.dialog("2 files, 3 hunks")
        await tui.press("f", "right", "f", "y")
        await tui.shows("Everything is left out")
        await tui.press("f", "tab", "space")
        await tui.shows("✗ cart.py", "◐ pricing.py")
        await tui.press("y")
        await tui.shows("Completed in part")
    assert (shop / "pricing.py").read_text() == PRICING.replace("0.2", "0.21")
    assert "sum(items)" in (shop / "cart.py").read_text()


async def test_a_denied_change_is_not_written_and_says_so(shop):
    async with opened(shop, *change(RATE)) as tui:
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("n")
        await tui.shows("✗ Did not write", "✗ Denied")
    assert (shop / "pricing.py").read_text() == PRICING


async def test_a_reason_goes_back_to_the_coder(shop):
    again = call("edit_file", path="pricing.py", old="0.21", new="0.25")
    async with opened(shop, *change(RATE)[:-1], again, "Edited.", "Done.") as tui:
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("r", "escape", "r")
        await tui.type("nay, 25")
        await tui.press("enter")
        await tui.dialog("Review", "TAX = 0.25")
        assert "nay, 25" in json.dumps(tui.server.requests[3])
        await tui.press("escape")
        await tui.shows("Cancelled")
    assert (shop / "pricing.py").read_text() == PRICING


async def test_one_key_allows_edits_until_the_conversation_ends(shop):
    async with opened(shop, *change(RATE), *change(LABEL, answer="Again.")) as tui:
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("a")
        await tui.shows("Completed", "approvals: edits")
        await tui.send("Change the currency")
        await tui.shows("Again.")
        await tui.idle()
        await tui.send("/new")
        await tui.shows("approvals: ask")
    assert "USD" in (shop / "pricing.py").read_text()


async def test_keys_typed_before_the_review_opened_never_decide(shop):
    gate = threading.Event()
    *first, edited, done = change(RATE)
    async with opened(shop, *first, lambda _: gate.wait(60) and edited, done) as tui:
        await tui.send("Raise the tax")
        await tui.type("ver")
        early = [events.Key(letter, letter) for letter in "yan"]
        gate.set()
        await tui.dialog("Review")
        for key in early:
            await tui.deliver(key)
        await tui.dialog("Review")
        await tui.press("n")
        await tui.shows("Denied")
        assert tui.draft == "ver"
    assert (shop / "pricing.py").read_text() == PRICING


async def test_hidden_characters_are_shown_as_escapes_and_written_as_they_are(shop):
    text = "a\x1b[2Kb\rc\x9bd\u202ee [/x]\n"
    script = [call("coder", task="Write."), call("write_file", path="n[/].txt", content=text)]
    async with opened(shop, *script, "Written.", "Done.") as tui:
        await tui.send("Add a note")
        await tui.dialog("n[/].txt", r"a\x1b[2Kb\rc\x9bd\u202ee [/x]")
        await tui.press("y")
        await tui.shows("Completed")
    assert (shop / "n[/].txt").read_bytes() == text.encode()


async def test_a_command_shows_its_hidden_characters(shop):
    async with opened(
        shop, call("verifier", command="echo a\x1b[2K\rb\u202e", outside=True)
    ) as tui:
        await tui.send("Does it run?")
        await tui.dialog(r"echo a\x1b[2K\rb\u202e")


async def test_with_approvals_off_the_diff_is_only_shown(shop):
    async with opened(shop, *change(RATE), approve="none") as tui:
        await tui.send("Raise the tax")
        await tui.shows("Did not write", "+ TAX = 0.21", "Denied")


async def test_the_cursor_follows_a_long_diff(shop):
    lines = "".join(f"value_{number} = {number}\n" for number in range(5000))
    writes = [call("write_file", path="a.py", content=lines), *change(RATE)[1:]]
    async with opened(shop, call("coder", task="Write."), *writes, size=(130, 30)) as tui:
        await tui.send("Add the values")
        await tui.dialog("value_0 = 0", "+5000")
        await tui.press("end")
        await tui.shows("value_4999 = 4999", "TAX = 0.21")
        await tui.pilot.click("FileList", offset=(6, 1))
        await tui.press("space", "home", "y")
        await tui.shows("Completed in part")
    assert (shop / "a.py").read_text() == lines
    assert (shop / "pricing.py").read_text() == PRICING


async def test_a_hunk_edited_by_hand_is_shown_afresh_and_marks_stay(shop, monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i.bak s/0.21/0.25/")
    async with opened(shop, *change(RATE, LABEL)) as tui:
        await tui.send("Change two things")
        await tui.dialog("❯ Change two things")
        await tui.press("tab", "space", "tab", "e")
        await tui.dialog("+ TAX = 0.25", "left out")
        assert (shop / "pricing.py").read_text() == PRICING
        await tui.press("y")
        await tui.shows("You edited pricing.py", "Completed in part")
        await tui.idle()
        assert (shop / "pricing.py").read_text() == PRICING.replace("0.2", "0.25")
        await tui.send("/kept")
        await tui.dialog("Review", "USD")
        await tui.press("y")
        await tui.until(lambda: "USD" in (shop / "pricing.py").read_text())


async def test_an_editor_that_fails_leaves_the_review_open(shop, monkeypatch):
    monkeypatch.setenv("EDITOR", "false")
    async with opened(shop, *change(RATE)) as tui:
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("e")
        await tui.shows("The editor `false` failed", "+ TAX = 0.21")


async def test_a_comment_reaches_the_coder_with_its_hunk_and_is_never_dropped(shop):
    async with opened(shop, *change(RATE, LABEL)) as tui:
        await tui.send("Change two things")
        await tui.dialog("Review")
        await tui.press("tab", "c")
        await tui.paste("Use yen")
        await tui.press("enter", "y")
        await tui.shows("Your comment: Use yen", "would drop your comments")
        await tui.press("s")
        await tui.until(lambda: len(tui.server.requests) > 4)
        feedback = tui.server.requests[4]["messages"][-1]["content"]
    assert "USD" in feedback.partition("Comment: Use yen")[0]
    assert "TAX" not in feedback.partition("Comment: Use yen")[0]


async def test_a_wide_review_is_side_by_side_and_shows_more_lines_on_a_key(shop):
    async with opened(shop, *change(RATE), size=(140, 30)) as tui:
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        assert any("- TAX = 0.2" in row and "+ TAX = 0.21" in row for row in tui.text.split("\n"))
        assert "def fee" not in tui.text
        await tui.press("m", "m", "m")
        await tui.shows("lines 1-15", "def fee", "EUR")
        assert tui.text.count("def fee") == 2
