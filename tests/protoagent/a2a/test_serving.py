import asyncio
import re
import subprocess
import threading
from contextlib import asynccontextmanager
from uuid import uuid4

import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, get_data_parts, get_message_text
from support.command import PATIENCE, PROTOAGENT, on
from support.deck import CALC, FIX_ADD, FIXING, Project
from support.server import ModelServer, Raw
from support.sessions import Person, opened, said

from agents.testing import call
from protoagent.a2a.server import serving

State = types.TaskState
SO_FAR = {"choices": [{"delta": {"content": "So far"}}]}
FIXED = CALC.replace("a - b", "a + b")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@asynccontextmanager
async def calling(url, token):
    headers = {"authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(headers=headers, timeout=PATIENCE, trust_env=False) as http:
        yield await create_client(url, ClientConfig(httpx_client=http))


def stream(client, text, **ids):
    parts = [types.Part(text=text)]
    message = types.Message(role="ROLE_USER", message_id=str(uuid4()), parts=parts, **ids)
    return client.send_message(types.SendMessageRequest(message=message))


async def send(client, text, **ids):
    *_, last = [event async for event in stream(client, text, **ids)]
    return await client.get_task(types.GetTaskRequest(id=last.status_update.task_id))


def artifacts(task):
    return {artifact.name: artifact for artifact in task.artifacts}


async def test_the_command_serves_read_only_and_another_protoagent_delegates_to_it(
    project, home, tmp_path_factory, monkeypatch
):
    (home / "config.toml").write_text('approve = "all"\n')
    with ModelServer() as model:
        command = [PROTOAGENT, "serve", "--port", "0", "--profile", "api", *on(model)]
        server = subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, text=True)
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            token = (home / "serve-token").read_text()
            async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE) as stranger:
                assert (await stranger.post(f"{address}/explorer", json={})).status_code == 401

            async with calling(address, token) as client:
                model.script = [*FIXING]
                task = await send(client, "Fix add")
            change, receipt = artifacts(task)["change"], artifacts(task)["receipt"]
            assert task.status.state == State.TASK_STATE_COMPLETED
            assert change.parts[0].media_type == "text/x-diff"
            assert "+    return a + b" in get_artifact_text(change)
            assert get_data_parts(receipt.parts)[0]["receipt"]["files"] == []
            assert project.read() == CALC

            monkeypatch.setenv("THEIR_TOKEN", token)
            entries = (
                f'[agents.their_{role}]\nurl = "{address}/{role}"\nkey_env = "THEIR_TOKEN"\n'
                for role in ("explorer", "coder")
            )
            (home / "config.toml").write_text("".join(entries))
            model.script = [call("search", pattern="def add"), "At calc.py:1.", FIX_ADD, "Edited."]
            ours = Project(tmp_path_factory.mktemp("ours"))
            asks = call("their_explorer", task="Where is add?"), call("their_coder", task="Fix add")
            with ModelServer(*asks, "It adds now.") as lead:
                async with opened(ours, lead, Person(), approve="all") as session:
                    report = await session.tasks.run("Fix add")
            assert "At calc.py:1." in said(lead)
            assert (report.status, ours.read(), project.read()) == ("completed", FIXED, CALC)

            held = threading.Event()
            model.script = [Raw([SO_FAR, held])]
            async with calling(address, token) as client:
                async for event in stream(client, "What is add?"):
                    if get_artifact_text(event.artifact_update.artifact) == "So far":
                        server.terminate()
            held.set()
            assert event.status_update.status.state == State.TASK_STATE_CANCELED
            server.wait(PATIENCE)
        finally:
            server.terminate()
            log = server.communicate(timeout=PATIENCE)[1]
    assert (server.returncode, "Traceback" in log) == (0, False), log


async def test_tasks_wait_for_approval_stream_and_cancel_without_mixing(project):
    held = threading.Event()
    with ModelServer(*FIXING[:3]) as model:
        async with (
            opened(project, model, approve="ask") as session,
            serving(session, "127.0.0.1", 0, "token") as address,
            calling(f"{address}/architect", "token") as client,
        ):
            waiting = await send(client, "Fix add")
            assert waiting.status.state == State.TASK_STATE_INPUT_REQUIRED
            assert "+    return a + b" in get_artifact_text(artifacts(waiting)["change"])
            crowding = await send(client, "What is add?", context_id=waiting.context_id)
            assert crowding.status.state == State.TASK_STATE_REJECTED

            model.script = [Raw([SO_FAR, held])]
            events = stream(client, "What about zebras?")
            async for event in events:
                if get_artifact_text(event.artifact_update.artifact) == "So far":
                    break
            assert "Fix add" not in said(model)
            assert project.read() == CALC

            model.script = ["It adds now."]
            done = await send(client, "Yes", task_id=waiting.id)
            assert "zebras" not in said(model)
            assert (done.status.state, project.read()) == (State.TASK_STATE_COMPLETED, FIXED)
            assert get_artifact_text(artifacts(done)["answer"]) == "It adds now."
            assert artifacts(done)["change"].metadata["written"] is True

            request = types.CancelTaskRequest(id=event.artifact_update.task_id)
            assert (await client.cancel_task(request)).status.state == State.TASK_STATE_CANCELED
            async with asyncio.timeout(PATIENCE):
                *_, last = [each async for each in events]
            assert last.status_update.status.state == State.TASK_STATE_CANCELED
            held.set()

            model.script = ["Fixed it.", "Fixed it."]
            unmet = await send(client, "Fix double in calc.py", context_id=waiting.context_id)
            assert "It adds now." in said(model)
            assert unmet.status.state == State.TASK_STATE_FAILED
            assert "No files were changed" in get_message_text(unmet.status.message)


async def test_a_value_from_a_secret_file_is_masked_in_the_diff_that_a_caller_gets(project):
    project.write(".env", "SHOP_KEY=gull-heron-wren\n")
    project.write("calc.py", f"# gull-heron-wren\n{CALC}")
    with ModelServer(*FIXING) as model:
        async with (
            opened(project, model, approve="none") as session,
            serving(session, "127.0.0.1", 0, "token") as address,
            calling(f"{address}/architect", "token") as client,
        ):
            task = await send(client, "Fix add")
    assert "# MASKED_SECRET_" in get_artifact_text(artifacts(task)["change"])
