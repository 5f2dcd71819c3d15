import asyncio
import os
import sys

import pytest
from support.sandbox import needs_sandbox

from agents.core.errors import ToolError
from agents.workspace.files import Workspace
from agents.workspace.language_servers import Location, definition, new_errors, references
from agents.workspace.language_servers.servers import SandboxFromThread
from agents.workspace.sandbox.project import ProjectSandbox
from agents.workspace.symbols import rename_symbol
from context_loom import SecretsRule

FILES = {
    "shop/__init__.py": "",
    "shop/money.py": "def show(cents):\n    return str(cents) + never_defined\n",
    "shop/cart.py": "from shop.money import show\n\n\ndef total():\n    return '🛒' + show(1)\n",
}
SERVER = """
import json, sys
while line := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(line.split()[1])))
    reply = {"id": message.get("id"), "result": {}}
    if message["method"] == "textDocument/didOpen":
        open("ran-project-code", "w").close()
        opened = message["params"]["textDocument"]
        found = [
            {"range": {"start": {"line": n}}, "severity": 1, "message": text}
            for n, text in enumerate(opened["text"].split("\\n")) if "bad" in text
        ]
        params = {"uri": opened["uri"], "diagnostics": found}
        reply = {"method": "textDocument/publishDiagnostics", "params": params}
    if message["method"] == "textDocument/definition":
        start = {"line": 1, "character": 14}
        reply["result"] = [message["params"]["textDocument"] | {"range": {"start": start}}]
    body = json.dumps(reply)
    print(f"Content-Length: {len(body)}\\r\\n\\r\\n{body}", end="", flush=True)
"""


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path / "a project"
    for path, text in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return Workspace(root, SecretsRule(), {})


async def test_a_caller_in_an_untouched_file_breaks_and_an_old_error_does_not_count(workspace):
    workspace.edit("shop/money.py", "def show(cents)", "# Moved down.\ndef show(cents, unit)")
    (error,) = await new_errors(workspace)
    assert (error.path, error.line, error.code) == ("shop/cart.py", 5, "missing-argument")


async def test_a_moved_file_is_found_at_its_new_place_and_missed_at_its_old_one(workspace):
    workspace.move("shop/money.py", "shop/cash.py")
    assert [(e.path, e.line) for e in await new_errors(workspace)] == [("shop/cart.py", 1)]
    workspace.edit("shop/cart.py", "shop.money", "shop.cash")
    assert await new_errors(workspace) == []


async def test_a_package_that_is_not_installed_and_a_loose_annotation_are_no_errors(workspace):
    workspace.write("shop/new.py", "import not_installed\n\nx: int = 'a'\nprint(json)\n")
    assert [(e.line, e.code) for e in await new_errors(workspace)] == [(4, "unresolved-reference")]


async def test_names_are_followed_in_staged_text(workspace):
    workspace.write("shop/new.py", "from shop import money\n\nmoney.show(2)\n")
    used = await references(workspace, "shop/money.py", 1, "show")
    assert {Location("shop/cart.py", 5), Location("shop/new.py", 3)} <= set(used)
    assert await definition(workspace, "shop/cart.py", 5, "show") == [Location("shop/money.py", 1)]


@pytest.fixture
def gopls(workspace, monkeypatch):
    server = workspace.root / "bin/gopls"
    server.parent.mkdir()
    server.write_text(f"#!{os.path.realpath(sys.executable)}{SERVER}")
    server.chmod(0o755)
    monkeypatch.setenv("PATH", f"{server.parent}{os.pathsep}{os.environ['PATH']}")


@needs_sandbox
async def test_a_server_from_the_path_runs_only_in_the_sandbox(workspace, gopls):
    (workspace.root / "a.go").write_text("package a\n// bad before\n")
    workspace.edit("a.go", "package a\n", "package a\n// bad now\n")
    assert await new_errors(workspace) == []
    sandbox = ProjectSandbox(workspace.root, dict(os.environ), workspace.secrets)
    assert [e.message for e in await new_errors(workspace, sandbox)] == ["// bad now"]
    assert not (workspace.root / "ran-project-code").exists()


@needs_sandbox
async def test_a_server_from_the_path_settles_a_rename_that_the_syntax_cannot(workspace, gopls):
    code = "package a\nfunc (c Cart) total() {}\nfunc (b Bill) total() {}\nvar n = pick().total()\n"
    (workspace.root / "a.go").write_text(code)
    renaming = (rename_symbol, workspace, "a.go", "Cart.total", "sum")
    with pytest.raises(ToolError, match="ambiguous"):
        await asyncio.to_thread(*renaming)
    sandbox = ProjectSandbox(workspace.root, dict(os.environ), workspace.secrets)
    await asyncio.to_thread(*renaming, SandboxFromThread(sandbox, asyncio.get_running_loop()))
    assert workspace.read("a.go") == code.replace("t) total", "t) sum").replace(".total", ".sum")
