import sys

from support.tui import opened


async def test_a_paste_is_one_draft_that_can_be_edited_and_is_never_sent(shop):
    lines = [f"line {number}" for number in range(200)]
    async with opened(shop, "Read.", expect="answer") as tui:
        await tui.paste("\r".join(lines) + "\r")
        await tui.shows("line 199")
        await tui.press("backspace", "up", "!", "ctrl+j")
        assert tui.draft == "\n".join([*lines[:198], "line 198!", "", "line 199"])
        assert tui.server.requests == []
        await tui.press("enter")
        await tui.shows("Read.", "line 7", "Ctrl+O shows more")


async def test_a_pasted_control_sequence_never_reaches_the_terminal(shop):
    async with opened(shop) as tui:
        await tui.press("shift+tab", "a", "shift+tab")
        await tui.paste("\x1b[2Jb")
        await tui.shows("a�[2Jb")
        assert tui.draft == "a\x1b[2Jb"


async def test_an_at_sign_completes_files_folders_and_symbols(shop):
    (shop / "my docs").mkdir()
    (shop / "my docs/guide.md").write_text("# Guide\n")
    async with opened(shop) as tui:
        await tui.type("@gui")
        await tui.shows("❯ my docs/guide.md")
        await tui.press("enter")
        await tui.type("@tot")
        await tui.shows("cart.py::total")
        await tui.press("tab")
        await tui.lacks("❯ cart.py")
        await tui.type("@")
        await tui.shows("❯ cart.py")
        await tui.press("down", "down", "up", "tab")
        assert tui.draft == '@"my docs/guide.md" @cart.py::total @"my docs/"'


async def test_a_slash_lists_commands_with_their_purposes(shop):
    async with opened(shop) as tui:
        await tui.type("/a")
        await tui.shows("/ask QUESTION", "Choose what needs your approval")
        await tui.press("escape")
        await tui.lacks("/ask QUESTION")
        await tui.type("s")
        await tui.shows("/ask QUESTION")
        await tui.press("enter")
        assert tui.draft == "/ask "
        await tui.press("ctrl+c")
        await tui.type("/he")
        await tui.shows("❯ /help")
        await tui.press("enter")
        await tui.dialog("Commands", "/model", "Ctrl+J")


async def test_earlier_requests_can_be_recalled_and_searched_after_a_restart(shop):
    async with opened(shop) as tui:
        for word in ("apples", "pears"):
            await tui.send(f"!echo {word}")
            await tui.shows(f"│ {word}")
    async with opened(shop) as tui:
        await tui.type("new")
        await tui.press("up", "up", "up")
        assert tui.draft == "!echo apples"
        await tui.press("down", "down")
        assert tui.draft == "new"
        await tui.press("ctrl+r")
        await tui.dialog("Earlier requests", "pears")
        await tui.type("app")
        await tui.press("enter")
        await tui.until(lambda: tui.draft == "!echo apples")


async def test_quitting_by_ctrl_c_takes_a_second_press(shop):
    async with opened(shop) as tui:
        await tui.shows("model local")
        await tui.idle()
        await tui.press("ctrl+c")
        await tui.shows("again to quit")
        assert tui.app.return_code is None
        await tui.type("ab")
        await tui.press("left", "ctrl+d")
        assert tui.draft == "a"
        await tui.press("backspace", "ctrl+d")
        await tui.until(lambda: tui.app.return_code == 0)


async def test_the_editor_gets_the_draft_and_gives_back_what_was_saved(shop, monkeypatch):
    append = "import sys; open(sys.argv[1], 'ab').write(b' more\\r\\nlines\\r\\n')"
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" -c "{append}"')
    async with opened(shop) as tui:
        await tui.paste("draft")
        await tui.press("ctrl+g")
        await tui.until(lambda: tui.draft == "draft more\nlines")
