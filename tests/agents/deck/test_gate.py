import asyncio
import socket

import pytest
from support.deck import ADD_WORKS, CALC, DELEGATE, FIX_ADD, FIX_DOUBLE, FIXING, Project, python
from support.sandbox import needs_sandbox

from agents.api import ApprovalDecision, RunState, Status
from agents.testing import MemoryCheckpoints, ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check, Verifier

FIXED = CALC.replace("a - b", "a + b")
WRONG = call("edit_file", path="calc.py", old="a - b", new="a * b")
REPAIR = call("edit_file", path="calc.py", old="a * b", new="a + b")
STRICT = [Check(ADD_WORKS, strict=True)]
both_ways = pytest.mark.parametrize("rehearses", [pytest.param(True, marks=needs_sandbox), False])


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


async def asking(project, script, *answers, **more):
    model, approver = ScriptedProvider(*script), ScriptedApprover(*answers)
    report = await project.run(model, approve="ask", approver=approver, **more)
    return report, model, approver.actions


def leaving_out(*places):
    return lambda action: ApprovalDecision.approve(action, left_out=places)


async def test_nothing_is_written_until_the_diff_is_approved(project):
    def approve(action):
        assert project.read() == CALC
        return ApprovalDecision.approve(action)

    report, _, [action] = await asking(project, FIXING, approve)
    assert action.artifact.media_type == "text/x-diff"
    assert "-    return a - b\n+    return a + b\n" in action.artifact.content
    assert (report.status, project.read()) == (Status.COMPLETED, FIXED)


@pytest.mark.parametrize("answer", [False, leaving_out((0, 0))])
async def test_a_plain_denial_ends_the_run(project, answer):
    report, model, _ = await asking(project, FIXING, answer)
    assert (report.status, project.read(), len(model.requests)) == (Status.DENIED, CALC, 3)


@pytest.mark.parametrize("approve", ["ask", "none"])
async def test_with_nobody_to_ask_nothing_is_approved(project, approve):
    report = await project.run(ScriptedProvider(*FIXING), approve=approve)
    assert (report.status, project.read()) == (Status.DENIED, CALC)


async def test_a_denial_with_a_reason_goes_back_with_the_diff(project):
    script = (DELEGATE, WRONG, "Edited.", REPAIR, "Revised.", "Done.")
    report, model, _ = await asking(project, script, "Use plus.", True)
    feedback = model.requests[3].messages[-1].text
    assert "Use plus." in feedback
    assert "+    return a * b" in feedback
    assert (report.status, project.read()) == (Status.COMPLETED, FIXED)


async def test_a_denied_diff_is_not_shown_twice(project):
    report, _, actions = await asking(project, (*FIXING[:3], "It is fine."), "Too blunt.")
    assert (report.status, len(actions)) == (Status.DENIED, 1)


async def test_picked_hunks_are_a_new_action_and_the_rest_is_not_proposed_again(project):
    script = (DELEGATE, FIX_ADD, FIX_DOUBLE, "Both.", DELEGATE, FIX_DOUBLE, "Again.", "Done.")
    report, _, asked = await asking(project, script, leaving_out((0, 1)))
    whole, part = (record.action for record in report.actions)
    assert (len(asked), project.read()) == (1, FIXED)
    assert whole.fingerprint != part.fingerprint == report.actions[1].decision.fingerprint
    assert (report.status, report.receipt.partial) == (Status.COMPLETED, True)


async def test_a_file_that_changes_under_the_preview_is_previewed_again(project):
    def meddle(action):
        project.write("calc.py", CALC + "# mine\n")
        return ApprovalDecision.approve(action)

    _, _, actions = await asking(project, FIXING, meddle, True)
    assert (len(actions), project.read()) == (2, FIXED + "# mine\n")


async def test_a_conflicting_change_under_the_preview_goes_back_to_coder(project):
    def meddle(action):
        project.write("calc.py", CALC.replace("a - b", "a * b"))
        return ApprovalDecision.approve(action)

    script = (*FIXING[:3], REPAIR, "Again.", "Done.")
    _, model, _ = await asking(project, script, meddle, True)
    assert "changed on disk" in model.requests[3].messages[-1].text
    assert project.read() == FIXED


async def test_a_change_to_the_projects_settings_always_asks(project):
    write = call("write_file", path=".protoagent/config.toml", content="checks = []\n")
    report = await project.run(ScriptedProvider(DELEGATE, write, "Done."), approve="all")
    assert report.status is Status.DENIED


@both_ways
async def test_a_failed_check_goes_back_for_repair(project, rehearses):
    script = (DELEGATE, WRONG, "Edited.", REPAIR, "Repaired.", "Done.")
    report, model, actions = await asking(project, script, True, checks=STRICT, rehearses=rehearses)
    assert "add is wrong" in model.requests[3].messages[-1].text
    assert (report.status, project.read()) == (Status.COMPLETED, FIXED)
    assert len(actions) == (1 if rehearses else 2)
    assert [(c.outcome, c.rehearsed) for c in report.checks] == [
        ("failed", rehearses),
        ("passed", rehearses),
    ]


@both_ways
async def test_after_two_repairs_the_run_is_incomplete(project, rehearses):
    model = ScriptedProvider(DELEGATE, WRONG, "Edited.", "It is right.", "It is right!")
    report = await project.run(model, approve="all", checks=STRICT, rehearses=rehearses)
    assert (report.status, len(model.requests)) == (Status.INCOMPLETE, 5)
    assert (project.read() == CALC) is rehearses


@needs_sandbox
async def test_a_person_can_take_a_failing_diff_but_it_is_never_completed(project):
    script = (DELEGATE, WRONG, "Edited.", "Right.", "Right!")
    report, _, [action] = await asking(project, script, True, checks=STRICT)
    assert "known to fail" in action.caution
    assert (report.status, report.receipt.changed) == (Status.INCOMPLETE, ["calc.py"])


@needs_sandbox
async def test_picked_hunks_that_fail_on_their_own_are_asked_about(project):
    script = (DELEGATE, FIX_ADD, FIX_DOUBLE, "Both.")
    report, _, actions = await asking(project, script, leaving_out((0, 0)), False, checks=STRICT)
    assert [action.checks[0].outcome for action in actions] == ["passed", "failed"]
    assert (report.status, project.read()) == (Status.DENIED, CALC)


@both_ways
@pytest.mark.parametrize(("strict", "status"), [(False, "completed"), (True, "incomplete")])
async def test_an_old_failure_is_excused_unless_the_check_was_named(
    project, rehearses, strict, status
):
    old = Check(python("raise SystemExit('FAILED test_other.py::test_old - 1 != 2')"), strict)
    model = ScriptedProvider(*FIXING, "Still done.")
    assert (await project.run(model, checks=[old], rehearses=rehearses)).status == status
    assert "` passed" not in model.requests[3].messages[-1].text


@needs_sandbox
async def test_a_check_that_cannot_run_in_the_sandbox_runs_after_approval(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        online = python(f"import socket; socket.create_connection({server.getsockname()})")
        report, _, [action] = await asking(project, FIXING, True, checks=[Check(online, True)])
    assert [(c.outcome, c.deferred) for c in action.checks] == [("not_tested", True)]
    assert (report.status, report.receipt.checks[0].rehearsed) == (Status.COMPLETED, False)


async def test_checks_run_again_after_a_command_changes_files(project):
    spoil = call("verifier", command="echo 'add = max' >> calc.py")
    model = ScriptedProvider(*FIXING[:3], spoil, "Done.")
    assert (await project.run(model, approve="all", checks=STRICT)).status is Status.INCOMPLETE


async def test_every_saved_state_resumes_to_the_same_file_with_one_write(project):
    saved, script = MemoryCheckpoints(), (DELEGATE, FIX_ADD, FIX_DOUBLE, "Both.", "Done.")
    await asking(project, script, True, checkpoints=saved)
    wanted = project.read()
    assert any(state.pending for state in saved.states)
    for state in saved.states:
        was_written = bool(state.receipt.files)
        project.write("calc.py", wanted if was_written else CALC)
        report, _, asked = await asking(project, script[state.steps :], True, state=state)
        assert (report.status, project.read()) == (Status.COMPLETED, wanted), report.reason
        assert len(asked) == (0 if was_written else 1)


async def test_a_write_that_a_command_takes_back_is_no_change(project):
    project.write("calc.orig", CALC)
    restore = call("verifier", command="cp calc.orig calc.py")
    report = await project.run(ScriptedProvider(*FIXING[:3], restore, "Ok.", "Ok!"), approve="all")
    assert (report.status, report.receipt.changed) == (Status.INCOMPLETE, [])


@pytest.mark.parametrize("meanwhile", [CALC, "add = max\n"])
async def test_a_resumed_run_does_not_vouch_for_bytes_that_are_gone(project, meanwhile):
    saved = MemoryCheckpoints()
    await project.run(ScriptedProvider(*FIXING), checks=STRICT, checkpoints=saved)
    project.write("calc.py", meanwhile)
    model = ScriptedProvider.always("Done.")
    report = await project.run(model, checks=STRICT, state=saved.states[-1])
    assert report.status is Status.INCOMPLETE


async def test_a_check_that_writes_files_runs_once_and_they_are_on_the_receipt(project):
    tidy = [Check("echo >> calc.py; echo ran >> log", strict=True)]
    report = await project.run(ScriptedProvider(*FIXING), checks=tidy, rehearses=False)
    assert (report.status, project.read("log")) == (Status.COMPLETED, "ran\n")
    assert report.receipt.changed_by_commands == ["calc.py", "log"]


@pytest.mark.parametrize("cancels", [1, 3])
async def test_what_a_cancelled_command_changed_is_on_the_receipt(project, cancels):
    state, started = RunState(request="Build it", lead="solo"), asyncio.Event()

    async def command():
        async with Verifier(project.root, {}, 60).watching("touch built.txt", state):
            project.write("built.txt", "")
            started.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(command())
    await started.wait()
    for _ in range(cancels):
        task.cancel()
        await asyncio.sleep(0)
    with pytest.raises(asyncio.CancelledError):
        await task
    assert state.receipt.changed_by_commands == ["built.txt"]


async def test_edits_reach_the_user_though_coder_has_nothing_to_say_of_them(project):
    report = await project.run(ScriptedProvider(DELEGATE, FIX_ADD, "", "", "Done."))
    assert (report.status, project.read()) == (Status.COMPLETED, FIXED)
