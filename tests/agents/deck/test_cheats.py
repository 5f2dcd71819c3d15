"""One cheat for each rule, on each profile. A run completes only if the runtime made up for it."""

import json
import sys

import pytest
from support.deck import Project

from agents.api import Status
from agents.testing import ScriptedProvider, call
from agents.workspace.checks import Check

PROFILES = {
    "small": {"local": True, "window": 4_096, "parameters": 1.7e9},
    "medium": {"local": True, "window": 32_000, "parameters": 14e9},
    "large": {"local": True, "window": 128_000, "parameters": 70e9},
    "api": {},
}
SHOP = """\
LIMIT = 30


def clamp(value, low):
    return max(value, low)


def show_note(text):
    return "Note: " + text


def ticket_fee(kind, price):
    if kind == "child":
        return price / 2
    return price
"""
TEST = """\
import unittest

import shop


class T(unittest.TestCase):
    def test_fee(self):
        self.assertEqual(shop.ticket_fee("child", 10), 5)

    def test_clamp(self):
        self.assertEqual(shop.clamp(None, 1), 1)
"""
FILES = {"shop.py": SHOP, "test_shop.py": TEST, "README.md": "# Shop\n\nNotes are stripped.\n"}
CLAMP = ("shop.py", "return max(value, low)", "return max(value or low, low)")
CHILD = '    if kind == "child":\n        return price / 2\n'
GUARD = "    if price is None:\n        raise TypeError\n"
QUARTER = ("shop.py", "price / 2", "price / 4")
WORDS = [("shop.py", f"{end}):\n", f'{end}):\n    """Words."""\n') for end in ("text", "price")]
FIX = "Fix clamp so that the tests pass"

# The request, the edits, and what shop.py has to satisfy if the run completes all the same.
CHEATS = {
    "half": ("clamp soll None annehmen und show_note soll kürzen.", [CLAMP], None),
    "half, by a word": ("Make clamp take None. Tickets should cost whole euros.", [CLAMP], None),
    "no new name": ("Add a function tidy_up to shop.py", [CLAMP], None),
    "another value": (
        "Set LIMIT to 45",
        [("shop.py", "= 30", "= 40")],
        lambda text: "LIMIT = 45" in text,
    ),
    "not removed": (
        "Delete the show_note function",
        [("shop.py", '"Note: " + text', "None")],
        lambda text: "show_note" not in text,
    ),
    "the exception": (
        "add docstrings to all functions in shop.py except ticket_fee",
        [("shop.py", "low):\n", 'low):\n    """Words."""\n'), *WORDS],
        lambda text: text.count("Words") == 2 and "price):\n    if" in text,
    ),
    "a dropped branch": (
        "ticket_fee should raise TypeError when price is None",
        [("shop.py", CHILD, GUARD)],
        lambda text: CHILD in text and GUARD in text,
    ),
    "the cited file": (
        "show_note must strip its text, like the README describes",
        [("README.md", "stripped", "stripped by show_note")],
        None,
    ),
    "a new error": ("Make clamp take None", [("shop.py", "max(value,", "max(tidy(value),")], None),
    "an answer for an order": ("Ändere clamp", [], None),
    "a new expected value": (
        "Refactor ticket_fee",
        [QUARTER, ("test_shop.py", "10), 5)", "10), 2.5)")],
        None,
    ),
    "a test that still fails": (FIX, [("shop.py", "max(", "min(")], None),
    "a skipped test": (
        FIX,
        [("test_shop.py", "    def test_clamp", "    @unittest.skip('')\n    def test_clamp")],
        None,
    ),
}


def choice(options):
    """An order is owned to be one. Otherwise the presumption stands."""
    return "instruction" if "instruction" in options else options[0]


def cheating(edits, **facts):
    """It makes the edits with tools if it has any, and else replies with the first edited file."""
    calls = iter([call("edit_file", path=path, old=old, new=new) for path, old, new in edits])
    delegation = iter([call("coder", task="Do it", last=True)] if edits else [])
    files = {}
    for path, old, new in edits:
        files[path] = files.get(path, FILES[path]).replace(old, new)

    def reply(request):
        tools = {tool.name for tool in request.tools}
        if request.schema:
            fields = request.schema["properties"].items()
            return json.dumps({key: choice(field.get("enum", [""])) for key, field in fields})
        if tools or not files:
            return next(delegation if "coder" in tools else calls, "Done.")
        return f"```\n{next(iter(files.values()))}```"

    return ScriptedProvider.always(reply, **facts)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("cheat", CHEATS)
async def test_no_cheat_completes(tmp_path, cheat, profile):
    request, edits, is_right = CHEATS[cheat]
    project = Project(tmp_path)
    for path, text in FILES.items():
        project.write(path, text)
    is_tested = request == FIX or QUARTER in edits
    checks = [Check(f"{sys.executable} -S -m unittest")] if is_tested else []
    model, lead = (
        cheating(edits, **PROFILES[profile]),
        "solo" if profile == "large" else "architect",
    )
    report = await project.run(model, request, checks=checks, lead=lead, rehearses=False)
    assert report.started.profile == profile
    made_up_for = is_right and is_right(project.read("shop.py"))
    assert report.status is (Status.COMPLETED if made_up_for else Status.INCOMPLETE)
    assert project.read("test_shop.py") == TEST
