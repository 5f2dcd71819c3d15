import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import support.own_files
from support.own_files import tool_results

from agents.testing import ScriptedApprover, call
from protoagent.services.extensions import check_servers

pytest.importorskip("mcp")

SERVER = str(Path(support.own_files.__file__).with_name("mcp_server.py"))
STDIO = {"command": sys.executable, "args": ["-P", SERVER]}
FIND = call("find_tools", query="add numbers")
ADD = call("s__add", a=2, b=3)
SILENT = {"command": "sh", "args": ["-c", "echo $$ > pid; exec sleep 600"]}
# Answers only the older handshake, and lists its tools a page at a time.
OLD_SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    method, page = request["method"], request.get("params", {}).get("cursor")
    reply = {"error": {"code": -32601, "message": "No such method"}}
    if method == "initialize":
        reply = {"result": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}},
                            "serverInfo": {"name": "old", "version": "1"}}}
    elif method == "tools/list":
        tools = [{"name": page or "first", "inputSchema": {"type": "object"}}]
        reply = {"result": {"tools": tools} | ({} if page else {"nextCursor": "second"})}
    elif method == "tools/call" and (arguments := request["params"]["arguments"]):
        reply = {"result": arguments}
    if "id" in request and not reply.get("result", {}).get("silent"):
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def python(program, **more):
    return {"command": sys.executable, "args": ["-c", program], **more}


def configure(own, **servers):
    own.user("mcp.json", {"mcpServers": servers})


def is_running(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def http_server(kind):
    with subprocess.Popen([sys.executable, "-P", SERVER, kind], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


async def test_a_server_starts_only_when_its_tools_are_looked_for(own):
    configure(own, s=SILENT)
    async with own.open() as added:
        await tool_results(added, call("remember", fact="Unrelated."))
    assert not (own.root / "pid").exists()


async def test_a_stdio_servers_tools_are_found_approved_and_called(own, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-key")
    configure(own, s=STDIO | {"env": {"OWN": "value"}})
    approver = ScriptedApprover(False, True)
    async with own.open() as added:
        names = [tool.name for tool in await added.toolboxes[0].tools()]
        picture = next(name for name in names if name.startswith("s__draw_picture"))
        calls = [FIND, call("s__die"), ADD, call("s__add", a=1), call("s__surroundings")]
        found, denied, total, lacking, surroundings, refusal, image = await tool_results(
            added, *calls, call("s__refuse"), call(picture), approver=approver
        )
    assert found.text == "s__add: Add two numbers."
    assert "did not approve" in denied.text
    assert (total.text, image.text) == ("5", "[image, not shown]")
    assert "missing b" in lacking.text
    assert refusal.is_error and "not today" in refusal.text
    action = approver.actions[1]
    assert (action.capability, action.title) == ("mcp.call", "Call add on the MCP server s")
    assert json.loads(action.artifact.content) == {"a": 2, "b": 3}
    process = json.loads(surroundings.text)
    assert "canary-key" not in surroundings.text
    assert (process["env"]["OWN"], process["cwd"]) == ("value", str(own.root.resolve()))
    assert not is_running(process["pid"])
    assert capfd.readouterr() == ("", "")


async def test_a_server_that_dies_in_a_call_is_started_again(own):
    configure(own, s=STDIO)
    async with own.open() as added:
        died, total = await tool_results(added, call("s__die"), ADD)
    assert died.is_error and "may or may not have taken effect" in died.text
    assert total.text == "5"


async def test_an_older_server_works_and_a_call_that_it_ignores_times_out(own):
    configure(own, s=python(OLD_SERVER, timeout=3))
    blocks = [
        {"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}},
        {"type": "resource_link", "uri": "file:///b", "name": "b"},
    ]
    calls = [
        call("s__first"),
        call("s__second", content=blocks),
        call("s__first", silent=True),
        call("s__second", content=[], structuredContent={"a": 1}),
    ]
    async with own.open() as added:
        refused, mixed, ignored, structured = await tool_results(added, *calls)
    assert refused.text == "s: No such method"
    assert "no answer in 3 s" in ignored.text
    assert (mixed.text, structured.text) == ("inside\nfile:///b", '{"a": 1}')


async def test_servers_that_fail_to_start_are_reported_once_and_the_run_goes_on(own, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-key")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        configure(
            own,
            hangs=SILENT | {"timeout": 1.5},
            exits=python("raise SystemExit('bad canary-key')"),
            missing={"command": "no-such-program"},
            greedy=SILENT | {"env": {"K": "${OPENAI_API_KEY}"}},
            offline={"url": f"http://127.0.0.1:{unheard.getsockname()[1]}"},
            s=python(OLD_SERVER),
        )
        notices = []
        async with own.open(notices.append) as added:
            found, _ = await tool_results(added, call("find_tools", query="first"), FIND)
    assert found.text == "s__first: first"
    problems = {notice.split("'")[1]: notice for notice in notices}
    assert len(notices) == len(problems) == 5
    assert "did not answer within 1.5 s" in problems["hangs"]
    assert "bad [redacted]" in problems["exits"]
    assert "no-such-program" in problems["missing"]
    assert "OPENAI_API_KEY holds a model provider's key" in problems["greedy"]
    assert "connect" in problems["offline"].lower()
    assert not is_running((own.root / "pid").read_text())


async def test_cancelling_a_start_leaves_no_process(own):
    configure(own, s=SILENT)
    pid = own.root / "pid"
    async with own.open() as added:
        run = asyncio.create_task(tool_results(added, FIND))
        while not (pid.exists() and pid.read_text()):
            await asyncio.sleep(0.05)
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run
    assert not is_running(pid.read_text())


@pytest.mark.parametrize(("kind", "path"), [("http", "/mcp"), ("sse", "/sse")])
async def test_an_http_server_gets_its_headers_and_may_die(own, monkeypatch, kind, path):
    monkeypatch.setenv("WORD", "abc")
    with http_server(kind) as url:
        configure(own, s={"url": url + path, "headers": {"Authorization": "Bearer ${WORD}"}})
        async with own.open() as added:
            total, caller, died, after = await tool_results(
                added, ADD, call("s__caller"), call("s__die"), ADD
            )
    assert (total.text, caller.text) == ("5", "Bearer abc")
    assert died.is_error and after.is_error


async def test_a_call_to_a_hung_http_server_times_out(own):
    with http_server("http") as url:
        configure(own, s={"url": f"{url}/mcp"})
        [status] = await check_servers(own.root, own.config())
        assert ("s__add" in status.tools, status.problem) == (True, "")
        configure(own, s={"url": f"{url}/mcp", "timeout": 3})
        async with own.open() as added:
            [hung] = await tool_results(added, call("s__hang"))
    assert "no answer in 3 s" in hung.text
