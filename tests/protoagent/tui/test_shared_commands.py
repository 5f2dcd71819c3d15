from support.projects import write
from support.tui import call, opened


async def test_an_own_command_is_suggested_and_run_at_the_chosen_effort(shop, home):
    write(home, {"commands/why-2.md": "---\ndescription: Give [b]reasons\n---\nWhy is $1 there?"})
    async with opened(shop, "It is the rate.") as tui:
        await tui.send("/effort high")
        await tui.shows("Reasoning effort: high.")
        await tui.press(*"/why-")
        await tui.shows("Give [b]reasons")
        await tui.press("tab", *"TAX", "enter")
        await tui.shows("It is the rate.")
        assert "Why is TAX there?" in str(tui.server.requests[0])
        assert tui.server.requests[0]["reasoning_effort"] == "high"


async def test_reading_outside_asks_with_the_folder_that_a_yes_covers(shop, tmp_path):
    write(tmp_path, {"rates/vat.txt": "21 per cent"})
    script = (call("read_file", path="../rates/vat.txt"), "It says 21.")
    async with opened(shop, *script, agent="explorer") as tui:
        await tui.send("What is the rate next door?")
        await tui.dialog("Read outside the project", "A yes holds")
        await tui.press("y")
        await tui.shows("It says 21.")
        assert "21 per cent" in str(tui.server.requests[1])
