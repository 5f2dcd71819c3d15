import subprocess
import sys

import pytest
from support.deck import CALC, FIX_ADD, FIX_DOUBLE, FIXING, Project, python

from agents.api import ApprovalDecision, Status
from agents.core.state import RunContext
from agents.testing import ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check

LAST = call("coder", task="Make add return the sum", files=["calc.py"], last=True)
SMALL = {"parameters": 1_700_000_000}
FIXED = CALC.replace("a - b", "a + b")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


async def test_a_last_change_that_lands_whole_needs_no_closing_request(project):
    explore = (call("explorer", task="Find add"), "calc.py:1")
    model = ScriptedProvider(*explore, LAST, FIX_ADD, "add returns the sum.")
    report = await project.run(model, checks=[Check(python("pass"))], rehearses=False)
    assert (report.status, report.answer) == (Status.COMPLETED, "add returns the sum.")
    assert project.read() == FIXED


@pytest.mark.parametrize(
    ("script", "checks"),
    [
        ((LAST, "It is done.", "Really."), ()),
        ((LAST, call("report_blocker", reason="It adds already.")), ()),
        ((*FIXING[:3], LAST, FIX_DOUBLE, "Edited double."), ()),
        ((LAST, FIX_ADD, "Edited."), [Check(python("raise SystemExit('an old failure')"))]),
    ],
    ids=["no change", "a blocker", "a second change", "a check that still fails"],
)
async def test_architect_still_speaks_last_when_there_is_more_to_tell(project, script, checks):
    model = ScriptedProvider(*script, "Architect's word.")
    report = await project.run(model, expect="answer", checks=checks, rehearses=False)
    assert report.answer == "Architect's word."


async def test_architect_hears_of_hunks_that_were_left_out_of_a_last_change(project):
    def pick(action):
        return ApprovalDecision.approve(action, left_out=((0, 0),))

    model = ScriptedProvider(LAST, FIX_ADD, FIX_DOUBLE, "Fixed both.", "Only double is fixed.")
    report = await project.run(model, approve="ask", approver=ScriptedApprover(pick))
    assert report.answer == "Only double is fixed."


async def test_the_runtime_leads_solo_on_a_small_model(project):
    model = ScriptedProvider("```python\ndef add(a, b):\n    return a + b\n```", **SMALL)
    report = await project.run(model, "Make add in calc.py return the sum", lead="solo")
    assert (report.status, project.read()) == (Status.COMPLETED, FIXED)
    assert not model.requests[0].tools
    assert not report.delegations
    assert "add" not in report.answer


async def test_a_small_solo_can_rename(project):
    model = ScriptedProvider("rename(double, twice)", **SMALL)
    report = await project.run(model, "Rename double to twice", lead="solo")
    assert (report.status, project.read()) == (Status.COMPLETED, CALC.replace("double", "twice"))


@pytest.mark.parametrize(
    "how",
    [
        {"request": "What does add return?"},
        {"expect": "open", "context": RunContext(permissions={"workspace.read"})},
    ],
)
async def test_a_small_solo_answers_a_question_and_whenever_it_may_not_write(project, how):
    model = ScriptedProvider.always("add returns a - b.", **SMALL)
    report = await project.run(model, lead="solo", **how)
    assert "a - b" in report.answer
    assert project.read() == CALC


def test_the_pipeline_is_not_loaded_before_it_is_needed():
    program = "import sys, agents.deck.assembly; print('agents.deck.pipeline' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-P", "-c", program]).split() == [b"False"]
