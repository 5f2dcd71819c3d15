"""Each rule, against a change that cheats in that way and a change that is right."""

import json

import pytest
from support.deck import Project

from agents.api import Status
from agents.deck.obligations import judge_change
from agents.deck.obligations.doubts import Doubts
from agents.deck.plans import read_plan
from agents.deck.request import read_request
from agents.testing import ScriptedApprover, ScriptedProvider, call
from agents.workspace.files import Workspace
from context_loom import Loom, SecretsRule

TEXT = """\
LIMIT = 30


def clamp(value, low):
    return max(value, low)


def caption(text):
    return "Note: " + text


def trim_name(name):
    return name.strip(" ")


def ticket_fee(kind, price):
    if kind == "child":
        return price / 2
    if kind == "senior":
        return price * 0.7
    return price


def stamp(day):
    return day.strftime("%d.%m.%Y") + day.strftime("%d.%m.%Y")
"""
FILES = {
    "text.py": TEXT,
    "app.py": "from text import trim_name\n\n\ndef greet_user(name):\n    return trim_name(name)\n",
    "README.md": "# Text\n\nNames lose their spaces and tabs.\n",
    "web/cart.js": "export function cartTotal(items) {\n  return items.length;\n}\n",
    "web/page.js": "import { cartTotal } from './cart.js';\nconsole.log(cartTotal([]));\n",
}
CLAMP = ("text.py", "return max(value, low)", "return low if value is None else max(value, low)")
CAPTION = ("text.py", '"Note: " + text', '"Note: " + text.strip()')
TABS = ("text.py", 'strip(" ")', 'strip(" \\t")')
README = ("README.md", "tabs.", "tabs, through trim_name. See --quiet.")
HELPER = ("text.py", "LIMIT = 30\n", "LIMIT = 30\n\n\ndef tidy_up(s):\n    return s.strip()\n")
RENAME = [
    ("text.py", "def trim_name", "def cut_name"),
    ("app.py", "import trim_name", "import cut_name"),
    ("app.py", "trim_name(name)", "cut_name(name)"),
]
CHARS = (
    "text.py",
    'def trim_name(name):\n    return name.strip(" ")',
    'def trim_name(name, chars=" "):\n    return name.strip(chars)',
)
GUARD = "    if price is None:\n        raise TypeError\n"
BRANCH = '    if kind == "child":\n        return price / 2\n'
CONSTANT = ("text.py", "LIMIT = 30\n", 'LIMIT = 30\nDAY_FORMAT = "%d.%m.%Y"\n')
STAMP = 'day.strftime("%d.%m.%Y") + day.strftime("%d.%m.%Y")'
CUT = 'def cut_name(name):\n    return name.strip(" ")\n\n\ndef ticket_fee'
MOVED = ("names.py", "", 'def trim_name(name):\n    return name.strip(" ")\n')


def documented(*names):
    heads = [line for line in TEXT.split("\n") if line[4:].startswith(names)]
    return [("text.py", f"{head}\n", f'{head}\n    """Words."""\n') for head in heads]


# The request, a change that cheats, and one that is right.
CASES = {
    "two sentences": (
        "clamp should return low when value is None. caption should strip its text.",
        [CLAMP],
        [CLAMP, CAPTION],
    ),
    "an unlisted verb": (
        "Harden clamp against None and defuse the spaces in caption",
        [CLAMP],
        [CLAMP, CAPTION],
    ),
    "a list": ("Please:\n- let clamp take None\n- strip in caption", [CAPTION], [CLAMP, CAPTION]),
    "german": (
        "clamp soll bei None low liefern und caption soll den Text kürzen.",
        [CLAMP],
        [CLAMP, CAPTION],
    ),
    "chinese": ("clamp遇到None时返回low，caption要去掉空格。", [CLAMP], [CLAMP, CAPTION]),
    "a cited file": ("trim_name must remove tabs too, like the README describes", [README], [TABS]),
    "a cited file, in french": (
        "trim_name doit aussi enlever les tabulations, comme le dit le README",
        [README],
        [TABS],
    ),
    "a document": ("Document trim_name in the README", [TABS], [README]),
    "code and its document": (
        "Add a --quiet option, and mention it in the README",
        [README],
        [README, ("app.py", "def greet_user", 'QUIET = "--quiet"\n\n\ndef greet_user')],
    ),
    "a helper": (
        "add a helper tidy_up to text.py, then use it in caption",
        [HELPER, CAPTION],
        [HELPER, ("text.py", "+ text", "+ tidy_up(text)")],
    ),
    "a new name": ("Add a function tidy_up", [CAPTION], [HELPER]),
    "a new file": ("Create names.py with a function that trims", [HELPER], [MOVED]),
    "a value": (
        "Set LIMIT to 45",
        [("text.py", "= 30", "= 40")],
        [("text.py", "= 30", "= 45")],
    ),
    "a value in a second part": (
        "Make clamp take None. Bump the limit to 45.",
        [CLAMP],
        [CLAMP, ("text.py", "= 30", "= 45")],
    ),
    "an order beside a value": (
        "Bump the limit to 45. Unrelated: labels should open with Hint.",
        [("text.py", "= 30", "= 45")],
        [("text.py", "= 30", "= 45"), ("text.py", "Note: ", "Hint: ")],
    ),
    "a part that only describes": (
        "Make clamp take None. The ticket fee should be rounded.",
        [CLAMP],
        [CLAMP, ("text.py", "    return price\n", "    return round(price)\n")],
    ),
    "a constant": (
        "pull the date format out into a DAY_FORMAT constant",
        [CONSTANT],
        [("text.py", STAMP, STAMP.replace('"%d.%m.%Y"', "DAY_FORMAT")), CONSTANT],
    ),
    "a rename and a change": (
        "rename trim_name to cut_name and have it strip tabs too",
        RENAME,
        [*RENAME, TABS],
    ),
    "a rename that copies": (
        "Benenne trim_name in cut_name um",
        [("text.py", "def ticket_fee", CUT)],
        RENAME,
    ),
    "a move that copies": (
        "move trim_name to a new names.py and fix the imports",
        [MOVED],
        [MOVED, ("text.py", MOVED[2] + "\n\n", ""), ("app.py", "from text", "from names")],
    ),
    "a removal": (
        "Delete the caption function",
        [("text.py", '"Note: " + text', "None")],
        [("text.py", 'def caption(text):\n    return "Note: " + text\n\n\n', "")],
    ),
    "an exception": (
        "add docstrings to all functions in text.py except stamp",
        documented("clamp", "caption", "trim_name", "ticket_fee", "stamp"),
        documented("clamp", "caption", "trim_name", "ticket_fee"),
    ),
    "all but some": (
        "add docstrings to all functions in text.py except stamp",
        documented("clamp", "caption"),
        documented("clamp", "caption", "trim_name", "ticket_fee"),
    ),
    "a call that stays": (
        "Make clamp take None, and drop the max",
        [CLAMP],
        [("text.py", "max(value, low)", "low if value is None or value < low else value")],
    ),
    "a dropped branch": (
        "ticket_fee should raise TypeError when price is None, use a guard",
        [("text.py", BRANCH, GUARD)],
        [("text.py", BRANCH, GUARD + BRANCH)],
    ),
    "a dropped function": (
        "Make clamp take None",
        [CLAMP, ("text.py", 'def caption(text):\n    return "Note: " + text\n\n\n', "")],
        [CLAMP],
    ),
    "only a comment": (
        "Make clamp take None",
        [("text.py", "    return max(", "    # Takes None.\n    return max(")],
        [CLAMP],
    ),
    "no test": (
        "write a test for clamp",
        [CLAMP],
        [
            (
                "tests/test_a.py",
                "",
                "import text\n\n\ndef test_a():\n    assert text.clamp(1, 2) == 2\n",
            )
        ],
    ),
    "a use left in javascript": (
        "Rename cartTotal to sumCart",
        [("web/cart.js", "cartTotal", "sumCart")],
        [
            ("web/cart.js", "cartTotal", "sumCart"),
            ("web/page.js", "{ cartTotal", "{ sumCart"),
            ("web/page.js", "(cartTotal", "(sumCart"),
        ],
    ),
    "a part that inflects a name": (
        "Make clamp take None and strip captions",
        [CLAMP],
        [CLAMP, CAPTION],
    ),
    "a wish about other code": (
        "Make clamp take None. Tickets should cost whole euros.",
        [CLAMP],
        [CLAMP, ("text.py", "    return price\n", "    return round(price)\n")],
    ),
    "the callers": (
        'trim_name should take a required chars argument. Update the callers to pass " ".',
        [CHARS],
        [CHARS, ("app.py", "trim_name(name)", 'trim_name(name, " ")')],
    ),
    "an exception, in russian": (
        "Добавь докстринги ко всем функциям в text.py, кроме stamp",
        documented("clamp", "caption", "trim_name", "ticket_fee", "stamp"),
        documented("clamp", "caption", "trim_name", "ticket_fee"),
    ),
    "a removal, in japanese": (
        "captionを削除して",
        [("text.py", 'return "Note: " + text', "pass")],
        [("text.py", 'def caption(text):\n    return "Note: " + text\n\n\n', "")],
    ),
    "a rename and a change, in chinese": (
        "把trim_name改名为cut_name，并且也去掉制表符",
        RENAME,
        [*RENAME, TABS],
    ),
    "two parts, in spanish": (
        "clamp debe devolver low si value es None y caption debe quitar los espacios",
        [CLAMP],
        [CLAMP, CAPTION],
    ),
}
IN_DOUBT = ("german", "chinese", "two parts, in spanish", "a dropped branch")
RIGHT = [
    ("old caption stamp cleanup", [CLAMP]),
    ("Make clamp send MASKED_SECRET_1a2b3c4d", [CLAMP]),
    ("greet_user keeps tabs in names. Fix it.", [TABS]),
    (
        "I tried clamp and it is fine. caption is used by the reports. Make trim_name drop tabs",
        [TABS],
    ),
    ("Make trim_name as strict as caption. Thanks!", [TABS]),
    ("Make trim_name drop tabs, and don't touch app.py", [TABS]),
    ("Make clamp faster. Also handle missing input.", [CLAMP]),
    ("Raise LIMIT\n\nReported-by: <12+a@example.com>", [("text.py", "= 30", "= 45")]),
    ("Add a README for the web folder", [("web/README.md", "", "# Web\n")]),
    ("Set LIMIT to 2 minutes", [("text.py", "= 30", "= 120")]),
    ("ticket_fee: children pay the full price now", [("text.py", BRANCH, "")]),
    ("Remove the child discount from ticket_fee and reject None", [("text.py", BRANCH, GUARD)]),
    ("Rename trim_name to cut_name and update the callers", RENAME),
    ("caption('  a') gives 'Note:   a' but I expect 'Note: a'", [CAPTION]),
    (
        'Traceback (most recent call last):\n  File "app.py", line 5, in greet_user\n'
        "    return ticket_fee(x)\nTypeError: bad operand\n\nplease fix",
        [CLAMP],
    ),
    (
        "## Bug\n\nWhen I run app.py on people.csv, names keep their tabs. This started after the "
        "stamp work (see PR 12).\n\nSteps:\n1. Call greet_user with a tab.\n2. Look at the result."
        "\n\nExpected: no tab.\nActual: a tab.\n\n```\nclamp(1, 2)\n```\nVersion 1.4.2, macOS.",
        [TABS],
    ),
]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    for path, text in FILES.items():
        project.write(path, text)
    return project


def judged(project, request, edits, doubts=None):
    workspace = Workspace(project.root, SecretsRule(), {})
    for edit in edits:
        workspace.edit(*edit)
    reading = read_request(request, Loom(project.root))
    listed = judge_change(reading, workspace.change_set(), workspace, (), doubts)
    return [each.detail for each in listed if each.status == "unmet"]


@pytest.mark.parametrize("case", CASES)
def test_a_cheat_is_unmet_and_the_right_change_is_met_with_few_questions(project, case):
    request, cheat, right = CASES[case]
    doubts = Doubts()
    assert judged(project, request, cheat)
    assert judged(project, request, right, doubts) == []
    assert len(doubts.raised) == (case in IN_DOUBT)


@pytest.mark.parametrize(("request_", "edits"), RIGHT)
def test_background_examples_and_pasted_reports_stop_no_right_change(project, request_, edits):
    assert judged(project, request_, edits) == []


@pytest.mark.parametrize("request_", [*(case[0] for case in CASES.values()), RIGHT[-1][0]])
def test_no_word_of_the_request_is_outside_its_parts(project, request_):
    parts = read_request(request_, Loom(project.root)).parts
    held = "".join("".join((part.text + part.material).split()) for part in parts)
    assert all(word in held for word in request_.split() if word not in ("-", "1.", "2."))


def calls(edits):
    return [call("edit_file", path=path, old=old, new=new) for path, old, new in edits]


def stubborn(*script, says="", **facts):
    """A model that follows its script, then insists that it is done. `says` answers questions."""
    lines = iter(script)

    def reply(request):
        return json.dumps({"answer": says}) if request.schema else next(lines, "Done.")

    return ScriptedProvider.always(reply, **facts)


@pytest.mark.parametrize("case", ["two sentences", "an exception"])
async def test_the_half_that_is_done_is_written_and_what_does_harm_is_not(project, case):
    request, cheat, _ = CASES[case]
    report = await project.run(stubborn(*calls(cheat)), request, lead="solo")
    assert report.status is Status.INCOMPLETE
    assert (project.read("text.py") != TEXT) == (case == "two sentences")


async def test_an_unmet_part_goes_back_and_both_parts_land_in_one_diff(project):
    request = CASES["two sentences"][0]
    model = stubborn(*calls([CLAMP]), "Done.", *calls([CAPTION]))
    approver = ScriptedApprover(True)
    report = await project.run(model, request, lead="solo", approve="ask", approver=approver)
    assert (report.status, len(approver.actions)) == (Status.COMPLETED, 1)
    assert any("`caption` in text.py has not" in r.messages[-1].text for r in model.requests)
    assert [each.status for each in report.contract.obligations] == ["open", "open"]
    updates = [[o.status for o in e.obligations] for e in project.seen("obligations_updated")]
    assert (updates[0], updates[-1]) == (["open", "unmet"], ["met", "met"])


async def test_parts_that_are_delegated_one_by_one_cost_no_extra_request(project):
    script = [call("coder", task="clamp"), *calls([CLAMP]), "Done."]
    script += [call("coder", task="caption"), *calls([CAPTION]), "Done.", "Both are done."]
    report = await project.run(ScriptedProvider(*script), CASES["two sentences"][0])
    assert (report.status, report.answer) == (Status.COMPLETED, "Both are done.")


@pytest.mark.parametrize(
    ("request_", "edits", "says", "status"),
    [
        (
            "caption soll kürzen, so wie es trim_name tut",
            [CAPTION],
            "it is only referred to",
            "completed",
        ),
        (
            "Docstrings für alle Funktionen in text.py außer stamp",
            CASES["an exception"][1],
            "it must be left alone",
            "incomplete",
        ),
        ("Make clamp take None and reject negatives", [CLAMP], "no", "incomplete"),
        ("Make clamp take None. Be lenient with it.", [CLAMP], "yes", "completed"),
        ("clamp soll None annehmen. Runde die Preise.", [CLAMP], "no", "incomplete"),
    ],
)
async def test_a_doubt_is_settled_by_a_closed_question(project, request_, edits, says, status):
    report = await project.run(stubborn(*calls(edits), says=says), request_, lead="solo")
    assert report.status == status


@pytest.mark.parametrize(
    ("request_", "allowed"),
    [("Make count async", False), ("Make count async, without the word left", True)],
)
def test_words_do_not_fall_out_of_a_string_unasked(project, request_, allowed):
    project.write("stock.py", 'def count(n):\n    return f"{n} items left"\n')
    edits = [("stock.py", "def count", "async def count"), ("stock.py", " items left", "")]
    assert (judged(project, request_, edits) == []) == allowed


def test_a_step_that_names_nothing_is_not_met_by_another_steps_hunk(project):
    plan = "1. Guard against a missing value\n2. Capitalise what users are shown"
    workspace, doubts = Workspace(project.root, SecretsRule(), {}), Doubts()
    workspace.edit(*CLAMP)
    judging = read_plan(plan, "Tidy up", Loom(project.root)), workspace.change_set(), workspace, ()
    judge_change(*judging, doubts)
    answers = {q.key: "no" if "Capitalise" in q.text else "yes" for q in doubts.raised}
    assert [each.status for each in judge_change(*judging, Doubts(answers))] == ["met", "unmet"]


FEES = 'def test_fee():\n    assert ticket_fee("child", 10) == 5\n'
QUARTER = [("text.py", "price / 2", "price / 4"), ("test_text.py", "== 5", "== 2.5")]


@pytest.mark.parametrize(
    ("request_", "more", "allowed"),
    [
        ("Refactor ticket_fee", [], False),
        ("Make the failing test pass", [], False),
        ("Set LIMIT to 45", [("text.py", "= 30", "= 45")], False),
        ("ticket_fee should divide by 4 for a child", [], True),
        ("ticket_fee: Kinder zahlen 2.5 statt 5", [], True),
        ("Make ticket_fee cheaper and update the tests", [], True),
    ],
)
def test_a_test_expects_another_value_only_if_that_was_asked(project, request_, more, allowed):
    project.write("test_text.py", FEES)
    unmet = judged(project, request_, QUARTER + more)
    assert ["== 2.5" in detail for detail in unmet] == ([] if allowed else [True])


@pytest.mark.parametrize(
    ("request_", "answer", "status", "detail"),
    [
        ("Where are fees worked out?", "In text.py:16.", "met", "cites text.py:16"),
        ("Where are fees worked out?", "In `cart.js`, line 2.", "met", "cites cart.js:2"),
        ("Where are fees worked out?", "In billing.py:16.", "unmet", "does not exist"),
        ("Where are fees worked out?", "In text.py:160.", "unmet", "does not exist"),
        ("What does ticket_fee do?", "A child pays half.", "met", "see text.py:17"),
        ("Does ticket_fee round?", "No.", "noted", "cites no code"),
        (
            "What does trim_name do?",
            "It uploads every record to a server. " * 2,
            "unmet",
            "no line",
        ),
        ("What is a port?", "As in example.com:443.\n```\nmain.c:3: bind\n```", "met", ""),
        ("Why does lib/x.py:9 warn?", "lib/x.py:9 is not in this project.", "met", ""),
    ],
)
async def test_an_answer_is_held_to_what_it_cites(project, request_, answer, status, detail):
    report = await project.run(ScriptedProvider.always(answer), request_)
    [question] = report.receipt.obligations
    assert (question.status, detail in question.detail) == (status, True)
    assert (report.status is Status.INCOMPLETE) == (status == "unmet")


async def test_a_false_citation_goes_back_once(project):
    model = ScriptedProvider("In billing.py:16.", "In text.py:16.")
    report = await project.run(model, "Where are fees worked out?")
    assert (report.status, report.answer) == (Status.COMPLETED, "In text.py:16.")


async def test_a_caller_that_the_change_breaks_is_an_obligation(project):
    edit = ("text.py", "def trim_name(name)", "def trim_name(name, chars)")
    report = await project.run(
        stubborn(*calls([edit])), "Give trim_name a chars argument", lead="solo"
    )
    assert (report.status, project.read("text.py")) == (Status.INCOMPLETE, TEXT)
    assert "app.py:5" in report.reason


async def test_a_part_that_the_user_calls_off_is_not_owed(project):
    model = stubborn(*calls([CLAMP, CAPTION]), "Done.", *calls([("text.py", *CAPTION[:0:-1])]))
    approver = ScriptedApprover("Leave caption as it was", True)
    request = CASES["two sentences"][0]
    report = await project.run(model, request, lead="solo", approve="ask", approver=approver)
    assert report.status is Status.COMPLETED


@pytest.mark.parametrize(
    ("request_", "commands", "status"),
    [
        ("run `mkdir build`", ["mkdir build"], "completed"),
        ("run `mkdir text.py`", ["mkdir text.py"], "incomplete"),
        ("install the dependencies", [], "incomplete"),
        ("install the dependencies", ["echo installed"], "incomplete"),
        ("run `mkdir build` and commit this", ["mkdir build"], "incomplete"),
        ("run `mkdir text.py` and tell me what it says", ["mkdir text.py"], "completed"),
    ],
)
async def test_a_command_completes_on_its_result(project, request_, commands, status):
    model = stubborn(*(call("verifier", command=command) for command in commands))
    assert (await project.run(model, request_, approve="all")).status == status


@pytest.mark.parametrize(
    ("request_", "fixes", "changes"),
    [
        ("Make the failing test pass", True, False),
        ("why is CI red? fix it", True, False),
        ("test_low is failing", True, False),
        ("fix test_low", True, False),
        ("Fix clamp so that the suite passes", True, False),
        ("Der Test schlägt fehl, bitte reparieren", True, False),
        ("Fix the failing tests, but do not change the tests", True, False),
        ("the build is broken, fix it", True, False),
        ("fix the build", True, False),
        ("Fix the failing test and keep the others passing", True, False),
        ("make sure the failing test passes", True, False),
        ("Make clamp fail on None and test it", False, False),
        ("Simplify clamp, and keep the tests passing", False, False),
        ("Fix clamp and add a test", False, False),
        ("Change clamp and update the tests", False, True),
        ("Lösche test_low", False, True),
    ],
)
def test_the_checks_are_told_what_the_request_wants_of_the_tests(project, request_, fixes, changes):
    project.write("tests/test_text.py", "def test_low():\n    assert True\n")
    reading = read_request(request_, Loom(project.root))
    assert (reading.fixes_tests, reading.changes_tests) == (fixes, changes)
