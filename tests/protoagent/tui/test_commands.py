import json
import subprocess

import pytest
from support.tui import PRICING, change, opened
from textual import events

from protoagent.settings.config import load_config
from protoagent.settings.trust import grant

RATE = ("pricing.py", "TAX = 0.2", "TAX = 0.21")


def git(root, *arguments):
    return subprocess.check_output(["git", "-C", root, *arguments], text=True)


async def page(tui, command, *texts):
    await tui.send(command)
    await tui.dialog(*texts)
    await tui.press("escape")


async def test_a_change_can_be_shown_undone_redone_and_committed(shop):
    git(shop, "init", "-qb", "trunk")
    git(shop, "config", "user.name", "Test")
    git(shop, "config", "user.email", "test@example.com")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Start")
    async with opened(shop, *change(RATE), approve="edits") as tui:
        await tui.send("Raise the tax")
        await tui.shows("Completed", "shop trunk")
        await tui.idle()
        await page(tui, "/diff", "Changed in this conversation", "+ TAX = 0.21")
        await page(tui, "/timeline", "Raise the tax", "Changed pricing.py")
        await page(tui, "/trace", "Trace of run", "edit_file")
        await page(tui, "/context", "History", "Free", "The last evidence pack", "pricing.py:")
        await tui.send("/undo")
        await tui.shows("Undid: Raise the tax")
        assert (shop / "pricing.py").read_text() == PRICING
        await tui.send("/redo")
        await tui.send("/commit Raise VAT")
        await tui.dialog("Commit 1 file?", "Raise VAT", "+ TAX = 0.21")
        assert git(shop, "log", "--format=%s") == "Start\n"
        await tui.press("y")
        await tui.shows("Redid", "Committed")
    assert git(shop, "log", "-1", "--format=%s") == "Raise VAT\n"
    assert git(shop, "status", "--short") == ""


async def test_a_command_with_nothing_to_work_on_says_so(shop):
    replies = {
        "/diff": "has changed no files",
        "/copy": "no answer to copy",
        "/check": "has no check",
        "/compact": "nothing to summarise",
        "/fork": "no turn to fork",
        "/fork x": "number of a turn",
        "/export": "no turn to export",
        "/trace": "No run has finished",
        "/memory": "Nothing is remembered",
        "/memory wipe": "Use /memory add",
        "/skills": "no skills",
        "/mcp": "no MCP servers",
        "/ask": "Say what: /ask QUESTION",
        "/approvals often": "no mode often",
        "/project nowhere": "is not a folder",
        "/redo 3": "takes nothing after it",
        "/undoo": "Did you mean /undo?",
    }
    async with opened(shop, size=(200, 24)) as tui:
        for command, reply in replies.items():
            await tui.send(command)
            await tui.shows(reply)
        assert tui.draft == "/undoo"
        assert tui.server.requests == []


async def test_the_set_up_can_be_inspected(shop, home):
    (home / "config.toml").write_text("window = 9000\n")
    (home / "skills/deploy").mkdir(parents=True)
    (home / "skills/deploy/SKILL.md").write_text(
        "---\nname: deploy\ndescription: Ship [it]\n---\nGo"
    )
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"gone": {"command": "no-such"}}}))
    async with opened(shop) as tui:
        await page(tui, "/agents", "Profile  api", "Explorer", "read_file", "compatible/model")
        await page(tui, "/context", "9,000 tokens", "No evidence pack")
        await page(tui, "/config", "window", "9000", tui.server.url)
        await page(tui, "/skills", "deploy", "Ship [it]")
        await page(tui, "/doctor", "compatible/model answers")
        await tui.send("/mcp")
        await tui.shows("✗ gone")


async def test_facts_are_added_listed_and_forgotten(shop):
    async with opened(shop) as tui:
        await tui.send("/memory global Tabs")
        await tui.shows("Remembered as tabs")
        await page(tui, "/memory", "global", "Tabs")
        await tui.send("/memory forget tabs")
        await tui.shows("Forgot tabs")


async def test_a_check_is_set_run_and_shown_with_the_verdict(shop):
    async with opened(shop, *change(RATE)) as tui:
        await tui.send("/check grep 0.21 pricing.py")
        await tui.shows("✗ Check FAILED")
        await tui.send("Raise the tax")
        await tui.dialog("Review")
        await tui.press("y")
        await tui.shows("Completed", "┃ Check passed")
        await tui.idle()
        await tui.send("/check off")
        await tui.shows("will not be tested")


async def test_ask_cannot_write_even_when_all_is_approved(shop):
    async with opened(shop, *change(RATE), *["No."] * 4) as tui:
        await tui.send("/approvals")
        await tui.dialog("every change and command asks")
        await tui.press("down", "down", "enter")
        await tui.shows("approvals: all")
        await tui.send("/ask raise the tax")
        await tui.shows("writes off", "No files were changed")
    assert (shop / "pricing.py").read_text() == PRICING


async def test_project_moves_to_another_folder_unless_it_cannot_be_opened(shop, home):
    (shop.parent / "other one").mkdir()
    async with opened(shop, "Here.") as tui:
        await tui.send("/project '../other one'")
        await tui.shows("\n other one")
        await tui.send("What is here?")
        await tui.shows("Here.")
        await tui.idle()
        (home / "config.toml").write_text("modle = 1\n")
        await tui.send(f"/project {shop}")
        await tui.shows("modle", "\n other one")
        assert tui.app.failure is None


@pytest.mark.parametrize(
    ("start", "then", "kept"), [("all", "none", "none"), ("ask", "all", "ask")]
)
async def test_another_project_starts_with_the_stricter_approval_mode(shop, start, then, kept):
    (shop.parent / "other").mkdir()
    async with opened(shop, approve=start) as tui:
        await tui.send(f"/approvals {then}")
        await tui.shows(f"approvals: {then}")
        await tui.send("/project ../other")
        await tui.shows("\n other", f"approvals: {kept}")


async def test_project_stays_where_it_is_if_the_other_lacks_the_lead(shop):
    (shop / ".protoagent/agents").mkdir(parents=True)
    (shop / ".protoagent/agents/critic.md").write_text("---\npurpose: Reviews.\n---\n")
    grant(load_config(shop).trust)
    (shop.parent / "other").mkdir()
    async with opened(shop, "Still here.", agent="critic") as tui:
        await tui.send("/project ../other")
        await tui.shows("no agent named 'critic'")
        await tui.send("What is here?")
        await tui.shows("Still here.")


@pytest.mark.parametrize(("status", "told"), [(0, "Copied."), (1, "gives no confirmation")])
async def test_copy_claims_only_what_a_clipboard_confirmed(shop, monkeypatch, status, told):
    program = shop / "pbcopy"
    program.write_text(f"#!/bin/sh\n/bin/cat > '{shop}/clip'\nexit {status}\n")
    program.chmod(0o755)
    async with opened(shop, "The **rate**.") as tui:
        await tui.send("What is the rate?")
        await tui.shows("Completed")
        monkeypatch.setenv("PATH", str(shop))
        await tui.send("/copy")
        await tui.shows(told)
        assert tui.app.clipboard == (shop / "clip").read_text() == "The **rate**."


async def test_the_theme_is_kept_for_the_next_start(shop):
    async with opened(shop) as tui:
        await tui.send("/theme")
        await tui.until(lambda: load_config(None).theme == "light")
        await tui.send("/quit")
        await tui.until(lambda: tui.app.return_code == 0)
    async with opened(shop) as tui:
        assert tui.app.theme == "light"


async def test_text_selected_with_the_mouse_is_copied_by_ctrl_c(shop, monkeypatch):
    async with opened(shop, "```\nif ready:\n    go()\n```") as tui:
        await tui.send("What does it look like?")
        await tui.shows("Completed")
        await tui.idle()
        monkeypatch.setenv("PATH", str(shop))
        row = next(y for y, line in enumerate(tui.text.split("\n")) if "if ready" in line)
        for kind, x, y in ((events.MouseDown, 4, row), (events.MouseMove, 30, row + 1)):
            await tui.deliver(kind(None, x, y, 0, 0, 1, False, False, False))
        await tui.press("ctrl+c")
        await tui.shows("no confirmation")
        assert tui.app.clipboard == "if ready:\n    go()"
