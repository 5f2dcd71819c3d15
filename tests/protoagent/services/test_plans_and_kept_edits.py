import asyncio
import json

import pytest
from support.command import Terminal, on, protoagent
from support.deck import CALC, DELEGATE, FIX_ADD, FIX_DOUBLE, FIXING, Project, python
from support.server import ModelServer
from support.sessions import Person, opened, said

from agents.api import ApprovalDecision, Status
from agents.deck.plans import plan_steps
from agents.testing import call
from protoagent.services.changes import undo
from protoagent.services.kept_edits import KeptStore
from protoagent.settings.home import NewerFormat
from protoagent.settings.projects import project_state

FIXED = CALC.replace("a - b", "a + b")
BLOCKED = (DELEGATE, FIX_ADD, call("report_blocker", reason="Stuck."), "It is stuck.")
STEPS = ["Make `add` in calc.py return the sum", "Make `double` in calc.py multiply"]
PLAN = f"Both are wrong.\n\n1. {STEPS[0]}\n   - it subtracts\n2. {STEPS[1]}"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


async def test_after_a_blocker_the_edits_go_to_a_person_whatever_the_mode(project):
    user = Person(True)
    with ModelServer(*BLOCKED, "It adds.") as server:
        async with opened(project, server, user, approve="all") as session:
            report = await session.tasks.run("Fix add")
            assert (report.status, project.read()) == (Status.BLOCKED, FIXED)
            assert "unfinished" in user.actions[0].caution
            assert not session.tasks.kept_paths
            await session.tasks.run("What does add do?")
    assert "The user reviewed the kept edits to calc.py. Receipt" in said(server)
    undo(project.root)
    assert project.read() == CALC


async def test_with_nobody_there_a_spent_budget_writes_nothing_and_loses_nothing(project, home):
    (home / "config.toml").write_text("[budget]\ntool_calls = 1\ndollars = 2.5\n")
    with ModelServer(DELEGATE, FIX_ADD, "Half done.") as server:
        async with opened(project, server, approve="all") as session:
            report = await session.tasks.run("Fix add")
        assert (report.status, report.receipt.kept) == (Status.INCOMPLETE, ["calc.py"])
        assert project.read() == CALC
        project.write("calc.py", CALC + "SAVED = 1\n")
        async with opened(project, server, Person(True), latest=True) as session:
            await session.tasks.review_kept()
    assert project.read() == FIXED + "SAVED = 1\n"


def test_kept_edits_of_a_newer_format_are_refused_and_left_untouched(project):
    (folder := project_state(project.root, "kept")).mkdir(parents=True)
    (folder / "talk.json").write_text('{"version": 2, "kept": {}}')
    with pytest.raises(NewerFormat):
        KeptStore(project.root, "talk").all()
    assert [file.name for file in folder.iterdir()] == ["talk.json"]


async def test_a_cancel_keeps_the_edits_and_the_steering_and_tells_the_model(project):
    def cancel_after_the_edit(event):
        if event.type == "tool_finished" and event.result.tool_name == "edit_file":
            session.tasks.steer("Too late.")
            task.cancel()

    with ModelServer(DELEGATE, FIX_ADD, "It subtracts.") as server:
        async with opened(project, server, Person(False), cancel_after_the_edit) as session:
            task = asyncio.create_task(session.tasks.run("Fix add"))
            with pytest.raises(asyncio.CancelledError):
                await task
            assert [message.text for message in session.tasks.take_unread()] == ["Too late."]
            await session.tasks.run("What does add do?")
            assert "Edits to calc.py were made but not written" in said(server)
            assert session.tasks.kept_paths == ["calc.py"]
            await session.tasks.review_kept()
            assert (session.tasks.kept_paths, project.read()) == ([], CALC)


async def test_a_reason_sends_kept_edits_back_to_be_finished(project):
    finishing = (DELEGATE, FIX_DOUBLE, "Edited.", "Done.")
    with ModelServer(*BLOCKED, *finishing) as server:
        async with opened(project, server, Person("Fix double too", True)) as session:
            await session.tasks.run("Fix add")
    assert project.read() == FIXED.replace("a + 2", "a * 2")


async def test_a_hunk_that_was_left_out_waits_until_it_is_asked_for(project):
    user = Person(lambda action: ApprovalDecision.approve(action, left_out=((0, 1),)), True)
    with ModelServer(DELEGATE, FIX_ADD, FIX_DOUBLE, "Edited.", "Done.") as server:
        async with opened(project, server, user) as session:
            await session.tasks.run("Fix add")
            assert project.read() == FIXED
            await session.tasks.review_kept()
    assert project.read() == FIXED.replace("a + 2", "a * 2")


async def test_kept_edits_that_conflict_become_a_patch(project, home):
    with ModelServer(*BLOCKED) as server:
        async with opened(project, server) as session:
            await session.tasks.run("Fix add")
        project.write("calc.py", CALC.replace("a - b", "sum((a, b))"))
        async with opened(project, server, Person(True), latest=True) as session:
            await session.tasks.review_kept()
    (patch,) = home.glob("kept/*/*.patch")
    assert "+    return a + b" in patch.read_text()
    assert str(patch) in project.seen("notice")[-1].text


async def test_another_process_knows_what_was_written_and_what_became_of_it(project):
    with ModelServer(*FIXING, "No.", "No.") as server:
        async with opened(project, server, approve="edits") as session:
            await session.tasks.run("Fix add")
        project.write("calc.py", CALC)
        async with opened(project, server, latest=True) as session:
            await session.tasks.run("Is that all?")
            await session.tasks.run("Is that all?")
    assert "+    return a + b" in said(server)
    assert said(server).count("calc.py has been changed from outside") == 1


@pytest.mark.parametrize(
    "plan",
    [
        "1. One\n2. Two",
        "Why:\n- risk\n\n## Steps\n1) **One**\n   more\n   1. detail\n\n2) Two\n```\n3. code\n```",
        "- [ ] One\r\n- [ ] Two\r\n",
    ],
)
def test_the_steps_are_the_items_of_the_list(plan):
    assert plan_steps(plan) == ["One", "Two"]


async def test_an_approved_plan_is_carried_out_and_its_steps_are_ticked_off(project):
    work = (*FIXING[:3], DELEGATE, FIX_DOUBLE, "Edited.", "Done.")
    with ModelServer(PLAN, *work) as server:
        async with opened(project, server, Person(True), approve="all", plan=True) as session:
            report = await session.tasks.run("Repair the arithmetic")
    assert "coder" not in json.dumps(server.requests[0]["tools"])
    assert [each.text for each in project.seen("contract_set")[-1].obligations] == STEPS
    ticks = [[o.status for o in e.obligations[:2]] for e in project.seen("obligations_updated")]
    assert ["met", "open"] in ticks
    assert (report.status, ticks[-1]) == (Status.COMPLETED, ["met", "met"])
    assert not (project.root / "plan.md").exists()


async def test_a_step_that_is_skipped_leaves_the_run_incomplete(project):
    with ModelServer(PLAN, *FIXING, *["All done."] * 5) as server:
        async with opened(project, server, Person(True)) as session:
            report = await session.tasks.plan("Repair the arithmetic")
    assert report.status is Status.INCOMPLETE
    assert STEPS[1] in report.reason


async def test_the_plan_that_counts_is_the_one_that_the_user_has_edited(project):
    mine = {"plan.md": f"\ufeff1. {STEPS[0]}\r\n".encode()}
    user = Person("Say more", lambda action: ApprovalDecision.edit(action, mine), True)
    with ModelServer("1. Fix it", PLAN, *FIXING) as server:
        async with opened(project, server, user) as session:
            report = await session.tasks.plan("Fix add and double")
    assert "Say more" in json.dumps(server.requests[1])
    assert report.status is Status.COMPLETED
    assert [each.text for each in report.receipt.obligations] == STEPS[:1]


async def test_a_small_model_is_not_asked_for_a_plan_and_a_no_ends_it(project):
    user = Person(False)
    with ModelServer() as server:
        async with opened(project, server, user, profile="small") as session:
            report = await session.tasks.plan("Rename add to plus. Delete double from calc.py.")
    assert (report.status, server.requests) == (Status.DENIED, [])
    assert len(plan_steps(user.actions[0].changes[0].after.decode())) == 2


def test_without_a_terminal_the_plan_is_the_result(project):
    with ModelServer(PLAN) as server:
        options = ["--plan", "--approve", "all", "--max-dollars", "1", *on(server)]
        done = protoagent("run", "Repair the arithmetic", *options, cwd=project.root)
    assert (done.returncode, project.read()) == (0, CALC)
    assert PLAN in done.stdout
    assert "[x] Repair" not in done.stdout


def test_at_a_terminal_the_plan_opens_in_the_editor(project, monkeypatch):
    strike = "import sys; f = sys.argv[1]; t = open(f).read(); open(f, 'w').write(t.split('2.')[0])"
    monkeypatch.setenv("VISUAL", python(strike))
    with ModelServer(PLAN, *FIXING) as server:
        options = ["--plan", "--approve", "edits", *on(server)]
        with Terminal("run", "Repair the arithmetic", *options, cwd=project.root) as terminal:
            terminal.expect("e: edit] ", "e")
            terminal.expect("e: edit] ", "y")
            assert terminal.finish() == 0, terminal.text
    assert project.read() == FIXED
