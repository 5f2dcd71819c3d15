"""A user's state folder and a project, to put configuration and extensions in."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from agents.core.actions import Capability
from agents.core.agent import Agent
from agents.core.lifecycle import execute
from agents.core.loop import Loop
from agents.core.outcome import Status, Verdict
from agents.core.run import LiveRun, Ports
from agents.core.state import RunState
from agents.testing import ScriptedApprover, ScriptedProvider
from protoagent.extensions.loading import load_extensions
from protoagent.settings.config import load_config
from protoagent.settings.trust import grant, trust_of


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = json.dumps(content) if isinstance(content, dict) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@dataclass
class OwnFiles:
    home: Path
    root: Path

    def user(self, name, content):
        return write(self.home / name, content)

    def project(self, name, content):
        return write(self.root / name, content)

    def trust(self):
        grant(trust_of(self.root))

    def config(self):
        return load_config(self.root)

    def open(self, notice=lambda text: None):
        return load_extensions(self.root, self.config(), notice)

    async def extensions(self):
        async with self.open() as extensions:
            return extensions


@pytest.fixture
def own(home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "project").mkdir()
    return OwnFiles(home, tmp_path / "project")


class _AnyAnswer:
    def judge(self, state, answer):
        return Verdict(Status.COMPLETED)


async def tool_results(extensions, *calls, approver=None):
    """Run a lead that makes these calls with the added tools, and give each call's result."""
    model = ScriptedProvider(*calls, "Done.")
    tools = [*extensions.shared_tools, *extensions.lead_tools]
    lead = Agent("lead", "", model, tools, set(Capability), toolboxes=extensions.toolboxes)
    events = []
    ports = Ports(approver=approver or ScriptedApprover(True), listeners=[events.append])
    state = RunState(request="Go.", lead="lead")
    report = await execute(Loop(LiveRun(state, ports), {"lead": lead}, _AnyAnswer()))
    assert report.status is Status.COMPLETED
    return [event.result for event in events if event.type == "tool_finished"]
