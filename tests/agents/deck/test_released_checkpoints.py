"""One run of the first release, killed at each kind of step, goes on to the same end."""

import json
from pathlib import Path

import pytest
from support.deck import CALC, DELEGATE, FIX_ADD, FIX_DOUBLE, Project

from agents.api import ApprovalDecision, Status
from agents.testing import ScriptedApprover, ScriptedProvider, call
from protoagent.storage.runs import RunFolder

KILLS = (Path(__file__).parent / "fixtures/checkpoints_v1.jsonl").read_text().splitlines()
COMMAND = call("verifier", command="echo ran >> log.txt")
SCRIPT = (DELEGATE, FIX_ADD, FIX_DOUBLE, "Edited.", COMMAND, "It adds now.")


def keep_the_first_hunk(action):
    second = [(0, 1)] if "a * 2" in action.artifact.content else []
    return ApprovalDecision.approve(action, left_out=tuple(second))


@pytest.mark.parametrize("kill", map(json.loads, KILLS), ids=range(len(KILLS)))
async def test_a_run_that_the_first_release_left_midway_is_finished(tmp_path, kill):
    project, folder = Project(tmp_path), RunFolder(tmp_path)
    project.write("calc.py", kill["calc"])
    folder.checkpoint_file.write_text(json.dumps(kill["checkpoint"]))
    report = await project.run(
        ScriptedProvider(*SCRIPT[kill["replies"] :]),
        state=folder.checkpoint(),
        approve="ask",
        approver=ScriptedApprover(keep_the_first_hunk),
    )
    assert (report.status, report.answer) == (Status.COMPLETED, "It adds now.")
    assert (report.receipt.changed, report.receipt.partial) == (["calc.py"], True)
    assert project.read() == CALC.replace("a - b", "a + b")
    began_already = kill["log"] or kill["checkpoint"]["in_flight"]
    assert (project.root / "log.txt").exists() == (not began_already)
