"""The time budget, and secrets on the ways into a conversation that are not a tool's result."""

import random
import threading

import pytest
from support.canaries import noise, token
from support.deck import Project
from support.server import ModelServer, Raw
from support.sessions import opened, said

from agents.api import Status


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


async def test_the_time_budget_holds_while_the_model_is_being_connected(project, home):
    (home / "config.toml").write_text("[budget]\nseconds = 1\n")
    stalled = threading.Event()
    with ModelServer("It subtracts.") as server:
        server.routes = dict.fromkeys(server.routes, Raw([stalled]))
        async with opened(project, server) as session:
            report = await session.tasks.run("What does add do?")
        stalled.set()
    assert (report.status, server.requests) == (Status.INCOMPLETE, [])
    assert "budget" in report.reason


async def test_a_command_that_the_user_shares_is_masked(project):
    rng = random.Random(4)
    project.write(".env", f"A={(key := token(rng))}\nSESSION_SECRET={(password := noise(rng))}\n")
    with ModelServer("Two values.") as server:
        async with opened(project, server) as session:
            await session.shell("cut -d= -f2 .e*", share=True)
            await session.tasks.run("What is that?")
    assert said(server).count("MASKED") >= 2
    assert key not in said(server) and password not in said(server)
