"""Undo as it meets real runs: their commands, their kills, and what the model hears next."""

import json
import signal
import subprocess
import sys

import pytest
from support.command import on, protoagent
from support.deck import CALC, DELEGATE, FIX_ADD, FIXING, Project
from support.server import ModelServer

from agents.testing import call
from agents.workspace.journal import UndoError
from protoagent.services import changes
from protoagent.services.options import Options
from protoagent.services.resuming import options_to_resume
from protoagent.services.session import Session

KILLED_AT_A_RENAME = """
import os, signal, sys
from protoagent.cli.app import main

event, name = sys.argv.pop(1), sys.argv.pop(1)

def hook(happening, arguments):
    if happening == event and any(str(each).endswith(name) for each in arguments):
        if "a + b" in open("calc.py").read():
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(hook)
main()
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def opened(project, server, **more):
    options = Options(project.root, "compatible/model", server.url, approve="all", **more)
    return Session(options, project.events.append, None)


async def resumed(project, server, moment, old, new):
    """Kill a run at that moment of its write, edit calc.py by hand, and resume."""
    command = [sys.executable, "-P", "-c", KILLED_AT_A_RENAME, *moment, "run", "Fix add"]
    killed = subprocess.run([*command, *on(server), "--approve", "edits"], cwd=project.root)
    assert killed.returncode == -signal.SIGKILL
    project.write("calc.py", project.read().replace(old, new))
    run_id, options = options_to_resume(None, Options(project.root))
    async with Session(options, lambda event: None, None) as session:
        return await session.tasks.resume(run_id)


async def test_the_model_hears_once_of_an_undo_from_another_process_and_of_a_redo(project):
    with ModelServer(*FIXING, "One.", "Two.") as server:
        async with opened(project, server) as session:
            report = await session.tasks.run("Fix add")
            assert report.started.run_id in protoagent("undo", cwd=project.root).stdout
            await session.tasks.run("What is add?")
            changes.redo(project.root, session.tasks.conversation.id)
            await session.tasks.run("What is add now?")
    undone, redone = (json.dumps(body["messages"]) for body in server.requests[-2:])
    assert "no longer in calc.py" in undone
    assert (redone.count("no longer in calc.py"), redone.count("in calc.py again")) == (1, 1)


async def test_undo_stops_at_a_run_whose_command_it_cannot_take_back(project):
    formatting = call("verifier", command="ln -s calc.py app.go")
    with ModelServer(*FIXING, formatting, "Done.") as server:
        async with opened(project, server) as session:
            await session.tasks.run("Fix add")
        async with opened(project, server, expect="answer") as session:
            await session.tasks.run("Run the formatter")
    first = protoagent("undo", cwd=project.root)
    assert "Run the formatter" in first.stderr
    assert "A command changed app.go, which undo does not cover" in first.stderr
    assert project.read() != CALC
    assert protoagent("undo", cwd=project.root).stdout.startswith("Undid: Fix add")
    assert (project.read(), project.read("app.go")) == (CALC, CALC)


@pytest.mark.parametrize("moment", [("os.rename", "right.md"), ("os.remove", "pending.json")])
async def test_a_resumed_run_owns_both_files_though_the_user_edited_one(project, moment):
    right = call("write_file", path="right.md", content="Fixed.\n")
    with ModelServer(DELEGATE, FIX_ADD, right, "Edited.", *["Done."] * 5) as server:
        report = await resumed(project, server, moment, "a + 2\n", "a + 2\n# mine\n")
    assert (report.status, report.receipt.changed) == ("completed", ["calc.py", "right.md"])
    assert len(changes.undo(project.root)) == 3
    assert project.read() == CALC + "# mine\n"
    assert not (project.root / "right.md").exists()


async def test_a_cut_write_that_the_user_built_on_stays_in_the_receipt(project):
    right = call("write_file", path="right.md", content="Fixed.\n")
    with ModelServer(DELEGATE, FIX_ADD, right, "Edited.", *["Done."] * 5) as server:
        report = await resumed(project, server, ("os.rename", "right.md"), "a + b", "a + b + 0")
    assert (report.status, report.receipt.changed) == ("completed", ["calc.py", "right.md"])
    with pytest.raises(UndoError, match="has been changed since"):
        changes.undo(project.root)
