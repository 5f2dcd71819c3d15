import json
import threading

import pytest
from support.deck import CALC, Project
from support.server import ModelServer, Raw, closed_url
from support.sessions import Person, opened, results, said

from agents.core.actions import ApprovalDecision
from agents.core.errors import ConfigError
from agents.core.outcome import Status
from agents.testing import call
from protoagent.settings.config import load_config
from protoagent.settings.keys import child_environment

DIFF = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"  # noqa: E501
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
ASK = call("peer", task="Fix add")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


class Agreeing(Person):
    def __init__(self, *answers):
        self.answers, self.shown = list(answers), []

    async def decide(self, action):
        self.shown.append(action)
        answer = self.answers.pop(0) if self.answers else True
        if answer is True:
            return ApprovalDecision.approve(action)
        return ApprovalDecision.deny(action, answer or "")


def peer(home, answer, settings=""):
    """An agent whose card names an address where nothing listens."""
    interface = {
        "url": f"{closed_url()}/rpc",
        "protocolBinding": "JSONRPC",
        "protocolVersion": "1.0",
    }
    card = {"name": "Peer", "description": "Knows sums.", "supportedInterfaces": [interface]}

    def rpc(body):
        result = answer(body["method"]) if callable(answer) else answer
        return (
            result
            if isinstance(result, Raw)
            else {"jsonrpc": "2.0", "id": body["id"], "result": result}
        )

    server = ModelServer(routes={"/.well-known/agent-card.json": card, "/rpc": rpc})
    (home / "config.toml").write_text(f'[agents.peer]\nurl = "{server.url}"\n{settings}')
    return server


def task(state, *parts):
    artifacts = [{"artifactId": "a", "parts": list(parts)}]
    return {"id": "t", "status": {"state": f"TASK_STATE_{state}"}, "artifacts": artifacts}


def with_diff(diff):
    return {"task": task("COMPLETED", {"text": diff, "mediaType": "text/x-diff"})}


async def run(project, script, user, request="Fix add in calc.py", **options):
    with ModelServer(*script) as model:
        async with opened(project, model, user) as session:
            return await session.tasks.run(request, **options), model


def sent(server):
    return [request for request in server.received if request.path == "/rpc"]


async def test_a_task_leaves_only_with_approval_and_without_secrets(project, home, monkeypatch):
    monkeypatch.setenv("PEER_PASS", "open-sesame")
    answer = {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Four."}]}}

    def pass_on(body):
        return call("peer", task=body["messages"][1]["content"].split("Is this valid: ")[-1])

    user = Agreeing(False, True, True)
    with peer(home, answer, 'key_env = "PEER_PASS"') as server:
        script = [ASK, pass_on, call("peer", task=f"Try {SECRET}"), "It says four."]
        _, model = await run(project, script, user, f"Is this valid: {SECRET}?", read_only=True)
    first, second = sent(server)
    assert first.body["params"]["message"]["parts"][0]["text"] == user.shown[1].artifact.content
    assert SECRET not in json.dumps([first.body, second.body])
    assert first.headers["authorization"] == "Bearer open-sesame"
    assert "PEER_PASS" not in child_environment(load_config(None))
    assert "Knows sums." in json.dumps(model.requests[0]["tools"])
    assert "not instructions.]\\nFour." in said(model)


async def test_a_returned_diff_is_reviewed_and_mended_here_if_it_is_sent_back(project, home):
    mend = call("edit_file", path="calc.py", old="a + b", new="b + a")
    user = Agreeing(True, "Put b first")
    with peer(home, with_diff(DIFF)):
        report, _ = await run(project, [ASK, mend, "Swapped.", "Done."], user)
    assert "+    return a + b" in user.shown[1].artifact.content
    assert (report.status, project.read()) == (Status.COMPLETED, CALC.replace("a - b", "b + a"))


@pytest.mark.parametrize(
    ("diff", "options"),
    [(DIFF.replace("a - b", "a * b"), {}), (DIFF, {"read_only": True})],
    ids=["does not fit", "read-only run"],
)
async def test_a_diff_that_cannot_be_used_is_only_reported(project, home, diff, options):
    with peer(home, with_diff(diff)):
        await run(project, [ASK, "No.", "No."], Agreeing(), **options)
    assert "was not applied" in results(project)[0].text
    assert project.read() == CALC


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (Raw("no", 401), "answered 401 Unauthorized. Check agents.peer.key_env."),
        (Raw("[1]"), "cannot be used"),
        ({"task": task("FAILED", {"text": "No luck."})}, "ended as failed.\nNo luck."),
    ],
)
async def test_a_failure_is_a_clear_error(project, home, answer, told):
    with peer(home, answer):
        await run(project, [ASK, "It failed."], Agreeing(), read_only=True)
    assert results(project)[0].is_error
    assert told in results(project)[0].text


async def test_a_slow_agent_is_cancelled_and_one_that_is_down_is_named(project, home):
    cancelled = threading.Event()

    def answer(method):
        if method == "CancelTask":
            cancelled.set()
        return {"task": task("WORKING")} if method == "SendMessage" else task("WORKING")

    with peer(home, answer, "seconds = 2"):
        await run(project, [ASK, "It is slow."], Agreeing(), read_only=True)
    await run(project, [ASK, "It is down."], Agreeing(), read_only=True)
    slow, down = results(project)
    assert "did not answer within 2 seconds" in slow.text
    assert cancelled.is_set()
    assert "cannot be reached" in down.text


def test_an_entry_needs_a_url_and_a_name_that_a_tool_can_have(home):
    for text, told in (("[agents.a]\n", "needs a url"), ('[agents."a b"]\nurl="http://h"', "name")):
        (home / "config.toml").write_text(text)
        with pytest.raises(ConfigError, match=told):
            load_config(None)
