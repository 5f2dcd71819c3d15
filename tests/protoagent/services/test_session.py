import json
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count
from unittest.mock import AsyncMock

import pytest
from support.command import protoagent
from support.deck import ADD_WORKS, CALC, DELEGATE, FIX_ADD, FIXING, Project
from support.server import ModelServer, closed_url, failure

from agents.api import ApprovalDecision, ApprovalMode, ProviderError, Status
from agents.testing import ScriptedApprover, call
from agents.workspace.checks import Verifier
from protoagent.services.insight import window_use
from protoagent.services.options import Options
from protoagent.services.resuming import options_to_resume
from protoagent.services.session import Session

FIXED = CALC.replace("a - b", "a + b")


class Person(ScriptedApprover):
    def __init__(self, *decisions, confirms=True):
        super().__init__(*decisions)
        self.questions, self._confirms = [], confirms

    async def answer(self, question):
        return "As you like."

    async def confirm(self, question):
        self.questions.append(question)
        return self._confirms


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def opened(project, server, user=None, **options):
    chosen = Options(project.root, "compatible/model", server.url, **options)
    return Session(chosen, project.events.append, user)


async def test_allowing_edits_lasts_for_the_conversation(project):
    user = Person(lambda action: ApprovalDecision.approve(action, remember=True))
    with ModelServer(*FIXING) as server:
        async with opened(project, server, user) as session:
            await session.tasks.run("Fix add")
            assert session.tasks.policy.mode is ApprovalMode.EDITS
            session.tasks.open_conversation(None)
            assert session.tasks.policy.mode is ApprovalMode.ASK


async def test_without_a_sandbox_a_check_is_offered_once_and_only_for_a_change(
    project, monkeypatch
):
    monkeypatch.setattr(Verifier, "can_rehearse", AsyncMock(return_value=False))
    project.write("test_calc.py", "")
    user = Person(False, confirms=False)
    with ModelServer("It subtracts.", *FIXING[:3], *FIXING[:3]) as server:
        for request, asked in (("What is add?", 0), ("Fix add", 1), ("Fix add", 1)):
            async with opened(project, server, user) as session:
                await session.tasks.run(request)
            assert len(user.questions) == asked


async def test_a_check_that_fails_after_the_write_offers_undo(project, home):
    # A sandbox hides the state folder, so this check cannot be rehearsed.
    (home / "marker").touch()
    check = f"test -e {home}/marker && {ADD_WORKS}"
    wrong = call("edit_file", path="calc.py", old="a - b", new="a * b")
    user = Person(True)
    with ModelServer(DELEGATE, wrong, "Edited.", "Right.", "Right!") as server:
        async with opened(project, server, user, checks=[check]) as session:
            report = await session.tasks.run("Fix add")
    assert user.questions == ["The change fails a check. Undo it?"]
    assert (report.status, project.read()) == (Status.INCOMPLETE, CALC)


async def test_a_switch_keeps_the_conversation_and_a_failed_one_keeps_the_model(project, home):
    with ModelServer("It subtracts.") as first, ModelServer("Because.") as second:
        (home / "config.toml").write_text(
            f'[providers.two]\nbase_url = "{second.url}"\n'
            f'[providers.gone]\nbase_url = "{closed_url()}"\n'
        )
        async with opened(project, first) as session:
            await session.tasks.run("What is add?")
            with pytest.raises(ProviderError):
                await session.models.switch("gone/model")
            assert session.models.spec == "compatible/model"
            await session.models.switch("two/model")
            await session.tasks.run("Why?")
    assert "It subtracts." in json.dumps(second.requests[0])


async def test_a_switch_that_falls_back_names_the_model_that_serves(project, home):
    with ModelServer() as first, ModelServer("From two.") as second:
        (home / "config.toml").write_text(
            f'fallback = ["two/model"]\n[providers.two]\nbase_url = "{second.url}"\n'
            f'[providers.gone]\nbase_url = "{closed_url()}"\n'
        )
        async with opened(project, first) as session:
            await session.models.switch("gone/model")
            assert session.models.spec == "two/model"
            assert (await session.tasks.run("Why?")).answer == "From two."


async def test_choosing_a_model_that_failed_gives_it_another_try(project, home):
    with ModelServer(failure(400, "No."), "Back.") as first, ModelServer("From two.") as second:
        (home / "config.toml").write_text(
            f'fallback = ["two/model"]\n[providers.two]\nbase_url = "{second.url}"\n'
        )
        async with opened(project, first) as session:
            assert (await session.tasks.run("Why?")).answer == "From two."
            await session.models.switch("compatible/model")
            assert (await session.tasks.run("Why?")).answer == "Back."


async def test_a_lone_configured_address_is_not_used_for_another_provider(project, home):
    with ModelServer() as lone, ModelServer("From two.") as second:
        (home / "config.toml").write_text(
            f'base_url = "{lone.url}"\n[providers.two]\nbase_url = "{second.url}"\n'
        )
        async with Session(Options(project.root, "two/model"), print, None) as session:
            assert (await session.tasks.run("Why?")).answer == "From two."
    assert lone.received == []


async def test_the_users_own_command_sees_no_provider_key(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary-0123456789")
    async with Session(Options(project.root), print, None) as session:
        assert await session.shell('test -z "$OPENAI_API_KEY"') == 0


async def test_the_window_is_accounted_for_and_shrinks_with_compaction(project):
    with ModelServer("Long. " * 200, "Short.", window=16_000) as server:
        async with opened(project, server) as session:
            await session.tasks.run("What is add?")
            before = await window_use(session.tasks)
            await session.tasks.compact()
            assert (await window_use(session.tasks))["History"] < before["History"] / 4
    assert sum(before.values()) == 16_000


KILLED_AT_AN_EVENT = """
import asyncio, itertools, os, pathlib, signal, sys
from agents.testing import ScriptedApprover
from protoagent.services.options import Options
from protoagent.services.session import Session

events = itertools.count(1)

def listener(event):
    if event.run_id and next(events) == int(sys.argv[2]) and event.type != "run_finished":
        os.kill(os.getpid(), signal.SIGKILL)

async def main():
    user = ScriptedApprover(True)
    user.answer = None
    options = Options(pathlib.Path.cwd(), "compatible/model", sys.argv[1])
    async with Session(options, listener, user) as session:
        await session.tasks.run("Fix add")

asyncio.run(main())
"""


def by_position(body):
    """A model with no memory of its own: the same request always gets the same reply."""
    is_coder = "edit_file" in json.dumps(body["tools"])
    script = (
        (FIX_ADD, call("write_file", path="log.md", content="Fixed.\n"), "Edited.")
        if is_coder
        else (DELEGATE, call("verifier", command="echo ran >> ran.txt", outside=True), "Done.")
    )
    return script[sum(message["role"] == "assistant" for message in body["messages"])]


def killed(project, server, event):
    command = [sys.executable, "-P", "-c", KILLED_AT_AN_EVENT, server.url, str(event)]
    return subprocess.run(command, cwd=project.root, timeout=120).returncode == -signal.SIGKILL


async def test_a_run_killed_at_any_event_resumes_to_the_same_files(tmp_path):
    with ModelServer(*[by_position] * 1000) as server:
        for event in count(1):
            (tmp_path / str(event)).mkdir()
            project = Project(tmp_path / str(event))
            if not killed(project, server, event):
                break
            run_id, options = options_to_resume(None, Options(project.root))
            async with Session(replace(options, approve="all"), lambda e: None, None) as session:
                report = await session.tasks.resume(run_id)
            assert (report.status, report.receipt.changed) == ("completed", ["calc.py", "log.md"])
            files = [project.read(name) for name in ("calc.py", "log.md", "ran.txt")]
            assert files == [FIXED, "Fixed.\n", "ran\n"]
    assert event > 25


def test_a_resumed_run_asks_again(project):
    with ModelServer(*[by_position] * 20) as server:
        assert killed(project, server, 10)
        done = protoagent("runs", "resume", cwd=project.root)
    assert (done.returncode, project.read()) == (5, CALC)
