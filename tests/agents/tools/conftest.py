import pytest
from support.deck import Project

from agents.testing import ScriptedProvider


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def solo(project):
    """Let the solo role make these replies, and return the result of each call."""

    async def run(*replies, request="Change it", **options):
        project.events.clear()
        await project.run(
            ScriptedProvider(*replies, *["Done."] * 4), request, lead="solo", **options
        )
        return [event.result for event in project.seen("tool_finished")]

    return run
