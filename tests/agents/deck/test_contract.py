import pytest
from support.deck import CALC, DELEGATE, FIX_ADD, FIXING, Project

from agents.api import Status
from agents.deck.request import read_request
from agents.testing import MemoryConversation, ScriptedProvider, call
from context_loom import Loom


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    "request_",
    [
        "Make the parser handle empty input",
        "Build a login page",
        "Add a read-only flag",
        "Fix the parser but don't change the tests",
        "Don't touch the tests, just fix the parser",
        "the timeout ought to be 60",
        "Could you please rename load to read?",
        "Why does it crash? Fix it.",
        "Explain the parser and then remove its debug output",
        "@src/app.py use a set for the lookup",
        "In parse use a dict",
        "When the list is empty, return None",
        "parse has no docstring, please write one",
        "I'd like you to split this module",
        "Add a log line without changing anything else",
        "Add an explain() method that says why",
        "Do not use global state; move it into the class",
        "Why is add wrong? Please fix.",
        "Why does add fail, and can you fix it?",
        "Find the bug in add and fix it",
        "Convert tabs to spaces, then explain what you did",
        "Add a dry-run mode that runs without changing any files.",
        "Don't let the parser crash on empty input",
        "We need a logout endpoint",
        "Get the tests passing",
        "Give Cart a length",
        "Write a summary of the module to NOTES.md",
        "When the file is missing return an empty dict",
        "Fix: crash on empty input",
        "Remove what is unused",
        "The timeout is 30, should be 60",
        "Add\xa0a “why? how?” section",
        "the port is supposed to be 8080",
        "Add a flag and tell me how it works",
    ],
)
def test_these_want_a_change(project, request_):
    assert read_request(request_, Loom(project.root)).expect == "change"


@pytest.mark.parametrize(
    "request_",
    [
        "Is there a fix for this?",
        "How do I add and remove users?",
        "what should the timeout be",
        "Can you explain the parser?",
        "Should we rename load?",
        "Where is the `add a flag` help text set?",
        "Review the parser and suggest a fix, but don't change anything.",
        "The build is broken. What changed?",
        "List the functions that write files",
        "In the parser, why do we strip and split lines?",
        "Give me an overview of the project",
        "I'd like to understand how the cache works",
        "Build fails on CI, why?",
        "where is add defined",
        "Summarize the add, update and delete endpoints",
        "Explain how to add and remove users",
        "run the tests",
        "No need to change anything, just say what add does",
        "Suggest a fix but do not apply it",
        "Run the tests and tell me what fails",
        "Why does this fail?\n\n    raise ValueError(x)\nValueError: 3",
    ],
)
def test_these_are_never_taken_for_orders_without_asking(project, request_):
    reading = read_request(request_, Loom(project.root))
    assert reading.expect != "change" or not reading.is_settled


@pytest.mark.parametrize(
    "request_",
    [
        "Füge eine Prüfung hinzu",
        "这个函数是做什么的？",
        "The parser crashes on empty input",
        "Update fails with a KeyError",
        "Write a summary of this module",
        "Would it be possible to cache this?",
        "Show a warning when the file is missing",
        "Describe the new flag in the README",
        "Update handler: what does it do?",
        "Sort order of results?",
        "It should return 3 but returns 1. Why?",
        "I need to add a flag. Where is the argument parser?",
        "What does this do?\nimport os",
    ],
)
def test_these_are_not_settled_by_their_wording(project, request_):
    assert not read_request(request_, Loom(project.root)).is_settled


@pytest.mark.parametrize(
    ("first", "expect"), [("Add a docstring to add", "change"), ("What does add do?", "answer")]
)
async def test_a_follow_up_wants_what_the_request_before_it_wanted(project, first, expect):
    model, conversation = ScriptedProvider.always("Yes."), MemoryConversation()
    await project.run(model, first, conversation=conversation)
    report = await project.run(model, "now the same for double", conversation=conversation)
    assert report.contract.expect == expect


async def test_a_claimed_edit_without_a_diff_gets_one_nudge_and_is_incomplete(project):
    model = ScriptedProvider.always("I have fixed it.")
    report = await project.run(model)
    assert (report.status, len(model.requests)) == (Status.INCOMPLETE, 2)
    assert project.read() == CALC


async def test_a_delegation_that_writes_nothing_is_incomplete(project):
    model = ScriptedProvider(DELEGATE, "a + b", "Really, a + b.", "Fixed.", "Fixed!")
    assert (await project.run(model)).status is Status.INCOMPLETE
    assert "changed no file" in model.requests[2].messages[-1].text


async def test_edits_that_cancel_out_are_no_change(project):
    back = call("edit_file", path="calc.py", old="a + b", new="a - b")
    model = ScriptedProvider(*FIXING[:3], DELEGATE, back, "Edited.", "Done.", "Done!")
    assert (await project.run(model)).status is Status.INCOMPLETE


@pytest.mark.parametrize(
    ("reply", "expect", "status"),
    [
        ('{"kind": "bug report"}', "change", Status.INCOMPLETE),
        ("Question.", "answer", Status.COMPLETED),
        ("Maybe a change, maybe an answer.", "change", Status.INCOMPLETE),
    ],
)
async def test_unsettled_wording_is_put_to_the_model_once_if_no_change_comes(
    project, reply, expect, status
):
    report = await project.run(ScriptedProvider("Ja.", reply, "Ja."), "Die Summe stimmt nicht")
    assert (report.contract.expect, report.status) == (expect, status)


async def test_a_wrong_guess_cannot_block_work(project):
    report = await project.run(ScriptedProvider(*FIXING), expect="answer")
    assert (report.status, report.receipt.changed) == (Status.COMPLETED, ["calc.py"])


async def test_a_blocker_ends_the_run_without_a_nudge(project):
    report = await project.run(ScriptedProvider(call("report_blocker", reason="calc.py:2 adds.")))
    assert (report.status, report.reason) == (Status.BLOCKED, "calc.py:2 adds.")


async def test_coders_blocker_drops_its_edits_and_stands_unless_a_later_change_lands(project):
    stuck = (DELEGATE, FIX_ADD, call("report_blocker", reason="No idea."))
    assert (await project.run(ScriptedProvider(*stuck, "Sorry."))).status is Status.BLOCKED
    assert project.read() == CALC
    assert (await project.run(ScriptedProvider(*stuck, *FIXING))).status is Status.COMPLETED


async def test_a_lead_that_falls_silent_after_a_finished_change_has_still_met_the_contract(project):
    assert (await project.run(ScriptedProvider(*FIXING[:3], "", ""))).status is Status.COMPLETED
