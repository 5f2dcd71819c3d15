"""Background jobs, allow rules and shared commands at the keyboard."""

import json

from support.tui import opened

from agents.testing import call


async def test_a_job_is_approved_read_and_stopped(shop):
    serve = call("verifier", command="echo rea''dy; sleep 600", background=True)
    async with opened(shop, serve, "It runs.") as tui:
        await tui.send("Does it run?")
        await tui.dialog("in the background")
        await tui.press("y")
        await tui.shows("It runs.")
        await tui.send("/jobs 1")
        await tui.dialog("is running", "ready")
        await tui.press("escape")
        await tui.send("/jobs stop 1")
        await tui.shows("was stopped by the user")


async def test_a_rule_holds_from_when_it_is_added_until_it_is_removed(shop):
    script = call("verifier", command="touch a"), "Made.", call("verifier", command="touch b")
    async with opened(shop, *script) as tui:
        await tui.send("/allow add touch")
        await tui.shows("start with `touch`")
        await tui.send("Does it run?")
        await tui.shows("Made.")
        await tui.idle()
        await tui.send("/allow remove touch")
        await tui.shows("Removed the rule")
        await tui.send("Does it run now?")
        await tui.dialog("It changes b.")
    assert [path.name for path in shop.glob("?")] == ["a"]


async def test_two_exclamation_marks_share_a_command(shop):
    async with opened(shop, "Seen.") as tui:
        await tui.send("!!echo ap''ples")
        await tui.shows("apples")
        await tui.idle()
        await tui.send("What is that?")
        await tui.shows("Seen.")
        assert "apples" in json.dumps(tui.server.requests[-1])
