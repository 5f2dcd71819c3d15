"""Commands in whole runs: what stays in the sandbox, what asks, and what undo then covers."""

import pytest
from support.deck import ADD_WORKS, CALC, DELEGATE, FIX_ADD, python
from support.sandbox import needs_sandbox

from agents.api import Status
from agents.testing import ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check
from agents.workspace.journal import Journal

pytestmark = needs_sandbox
BUILD = "mkdir -p dist && cp calc.py dist/calc.py"


async def run(project, *script, request="What is here?", answer=True, approve="ask", **options):
    model, approver = ScriptedProvider(*script), ScriptedApprover(answer)
    report = await project.run(model, request, approve=approve, approver=approver, **options)
    results = [event.result for event in project.seen("tool_finished")]
    return report, approver.actions, [r for r in results if r.tool_name in ("shell", "verifier")]


async def test_a_command_that_only_reads_is_not_asked_about(project):
    report, asked, [result] = await run(project, call("verifier", command="ls"), "One file.")
    assert (asked, report.receipt.sandboxed, result.exit_code) == ([], ["ls"], 0)
    assert "calc.py" in result.text


async def test_a_command_that_changes_the_project_asks_runs_once_and_can_be_undone(project):
    project.write("old.txt", "old\n")
    command = "echo '# end' >> calc.py; rm old.txt; echo new > new.txt"
    report, [asked], _ = await run(project, call("verifier", command=command), "Done.")
    assert asked.reason == "It changes calc.py, new.txt, old.txt."
    assert (project.read(), report.receipt.sandboxed) == (CALC + "# end\n", [])
    Journal(project.undo, project.root).undo()
    assert {path.name: path.read_text() for path in project.root.iterdir()} == {
        "calc.py": CALC,
        "old.txt": "old\n",
    }


async def test_an_earlier_run_in_the_sandbox_does_not_disown_what_a_command_now_does(project):
    tidy = "grep -q 'a + b' calc.py && echo '# tidy' >> calc.py; true"
    script = call("shell", command=tidy), FIX_ADD, call("shell", command=tidy, outside=True)
    report, _, _ = await run(project, *script, *["Done."] * 3, request="Fix add", lead="solo")
    assert project.read().endswith("# tidy\n")
    assert report.receipt.changed_by_commands == ["calc.py"]
    Journal(project.undo, project.root).undo()
    assert project.read() == CALC


async def test_an_effect_that_was_thrown_away_is_never_done(project):
    script = call("verifier", command="rm calc.py"), "Removed.", "Removed."
    report, _, [result] = await run(project, *script, request="Run `rm calc.py`", answer=False)
    assert (report.status, report.receipt.commands) == (Status.INCOMPLETE, [])
    assert result.is_error and project.read() == CALC


@pytest.mark.parametrize(
    ("request_", "kept"), [("Does it build?", False), ("Run the build", True), ("Build it", True)]
)
async def test_a_build_asks_only_where_its_output_is_what_was_wanted(project, request_, kept):
    project.write(".gitignore", "dist\n")
    _, asked, [result] = await run(
        project, call("verifier", command=BUILD), *["Ok."] * 4, request=request_
    )
    assert (bool(asked), (project.root / "dist").exists()) == (kept, kept)
    assert ("thrown away: dist/calc.py" in result.text) != kept


async def test_coder_tries_its_staged_edit_and_cannot_leave_the_sandbox(project):
    tries = [call("shell", command=command) for command in (ADD_WORKS, "touch made")]
    leaving = call("shell", command="touch made", outside=True)
    script = DELEGATE, tries[0], FIX_ADD, *tries, leaving, "Edited.", "It adds."
    report, _, results = await run(project, *script, request="Fix add", approve="all")
    assert [(r.exit_code, r.is_error) for r in results[:2]] == [(1, False), (0, False)]
    assert all(result.is_error for result in results[2:])
    assert (report.status, report.receipt.commands) == (Status.COMPLETED, [])
    assert not (project.root / "made").exists()


@pytest.mark.parametrize("rehearses", [True, False])
async def test_solo_can_run_a_command_after_a_failed_check(project, rehearses):
    wrong = call("edit_file", path="calc.py", old="a - b", new="a * b")
    right = call("edit_file", path="calc.py", old="a * b", new="a + b")
    look = call("shell", command=python("import calc; print('gives', calc.add(2, 5))"))
    report, _, [result] = await run(
        project,
        *(wrong, "Edited.", look, right, "Fixed."),
        request="Fix add",
        lead="solo",
        checks=[Check(ADD_WORKS, strict=True)],
        rehearses=rehearses,
    )
    assert "gives 10" in result.text
    assert report.status is Status.COMPLETED


async def test_with_approvals_off_no_command_runs_even_in_the_sandbox(project):
    script = call("verifier", command="ls"), DELEGATE, call("shell", command="ls"), FIX_ADD, "Done."
    report, asked, results = await run(project, *script, request="Fix add", approve="none")
    assert [result.is_error for result in results] == [True, True]
    assert (report.status, asked, project.seen("command_started")) == (Status.DENIED, [], [])


async def test_without_a_sandbox_every_command_asks(project):
    _, asked, _ = await run(project, call("verifier", command="ls"), "One.", rehearses=False)
    assert [action.argv for action in asked] == [("ls",)]
