import asyncio
import json
import subprocess

import pytest
from support.loop import tool_context
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError
from agents.testing import ScriptedProvider, call
from agents.tools.files import workspace_tools
from agents.tools.seen import mark_seen
from agents.workspace.search import search
from context_loom import Loom

FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "src/use.py": b"\xef\xbb\xbffrom calc import add\r\nK = add(1, 2)\r\n",
    "src/web/a.js": "",
    "logo.png": b"\0K",
    ".gitignore": "build/\n",
    "build/out.txt": "K built\n",
    "build/.env": "K=canary\n",
    ".env": "K=canary\n",
}


@pytest.fixture
def workspace(tmp_path):
    return lay_out(tmp_path, FILES)


@pytest.fixture
def tools(workspace):
    loom = Loom(workspace.root)
    yield workspace_tools(workspace, loom)
    loom.close()


@pytest.fixture
def context():
    return tool_context(ScriptedProvider())


@pytest.fixture
def use(tools, context):
    async def call(name, **arguments):
        tool = tools[name]
        return await tool.function(tool.arguments(**arguments), context)

    return call


def test_the_tools_keep_their_names_arguments_and_capabilities(tools):
    def signatures(capability):
        chosen = (tool for tool in tools.values() if tuple(tool.capabilities) == (capability,))
        return " ".join(f"{t.name}({','.join(t.spec.parameters['properties'])})" for t in chosen)

    assert signatures("workspace.read") == (
        "list_files(path) read_file(path,start,end) search(pattern,path) glob(pattern) "
        "git_status() context_pack(query)"
    )
    assert signatures("workspace.write") == (
        "edit_file(path,old,new) write_file(path,content) rewrite_symbol(path,symbol,code) "
        "rename_symbol(path,symbol,to) delete_symbol(path,symbol) move_file(path,to) "
        "delete_file(path)"
    )
    assert all(
        len(t.spec.description + json.dumps(t.spec.parameters)) < 260 for t in tools.values()
    )


async def test_each_change_says_what_it_staged_and_writes_nothing(use, workspace, context):
    mark_seen(context.frame, "calc.py", FILES["calc.py"].replace("-", "+"))
    results = [
        await use("edit_file", path="calc.py", old="-", new="+"),
        await use("rewrite_symbol", path="calc.py", symbol="add", code="def add(*a): ..."),
        await use("rename_symbol", path="calc.py", symbol="add", to="plus"),
        await use("delete_symbol", path="src/use.py", symbol="K"),
        await use("move_file", path="logo.png", to="img/logo.png"),
        await use("write_file", path="new.txt", content="a\n"),
        await use("delete_file", path="new.txt"),
    ]
    assert results == [
        "Staged: calc.py modified (+1 -1).",
        "Staged: calc.py modified (+1 -2).",
        "Staged: calc.py modified (+1 -2), src/use.py modified (+2 -2).",
        "Staged: src/use.py modified (+1 -2).",
        "Staged: img/logo.png moved from logo.png (+0 -0).",
        "Staged: new.txt created (+1 -0).",
        "That takes back your earlier change.",
    ]
    assert (workspace.root / "calc.py").read_text() == FILES["calc.py"]


async def test_a_failed_call_says_what_is_staged_and_what_is_not(use, workspace):
    await use("edit_file", path="calc.py", old="-", new="+")
    with pytest.raises(ToolError, match=r"Nothing of this call.*calc.py, stay staged"):
        await use("edit_file", path="src/use.py", old="absent", new="x")
    assert list(staged_text(workspace)) == ["calc.py"]


async def test_one_file_that_cannot_be_changed_stops_the_whole_rename(use, workspace):
    (workspace.root / "user.py").write_text("from calc import add\n")
    (workspace.root / "user.py").chmod(0o444)
    with pytest.raises(ToolError, match="read-only"):
        await use("rename_symbol", path="calc.py", symbol="add", to="plus")
    assert not workspace.staged


async def test_a_cancelled_call_never_stages(use, workspace):
    call = asyncio.create_task(use("delete_file", path="calc.py"))
    await asyncio.sleep(0)
    call.cancel()
    await asyncio.get_running_loop().shutdown_default_executor()
    assert not workspace.staged


async def test_reading_sees_what_is_staged(use):
    await use("write_file", path="src/new.py", content="K = 2\n")
    await use("delete_file", path="src/use.py")
    assert await use("list_files", path="src") == "src/new.py\nsrc/web/a.js"
    assert await use("search", pattern="K") == "src/new.py:1: K = 2"
    assert await use("read_file", path="src/new.py") == "1: K = 2"


async def test_a_file_is_read_by_numbered_lines(use, workspace):
    lay_out(workspace.root, {"long file": "x\n" * 2_500})
    assert await use("read_file", path="calc.py", start=2, end=9) == "2:     return a - b"
    assert await use("read_file", path="src/web/a.js") == "The file is empty."
    page = await use("read_file", path="LONGFILE")
    assert page.startswith("[long file]\n1: x")
    assert page.endswith("2000: x\n[Read on with start=2001.]")
    with pytest.raises(ToolError, match="has lines 1 to 2"):
        await use("read_file", path="calc.py", start=3)


async def test_a_large_folder_is_listed_by_its_top_level(use, workspace):
    lay_out(workspace.root, {f"src/many/{n}": "" for n in range(210)})
    assert (
        await use("list_files", path="src/")
        == "src/many/ (210 files)\nsrc/use.py\nsrc/web/ (1 files)"
    )
    assert (await use("list_files", path="src/many")).endswith("[And 10 more.]")
    with pytest.raises(ToolError, match="no absent"):
        await use("list_files", path="absent")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", "calc.py\nsrc/use.py"),
        ("./src/**/*.{py,js}", "src/use.py\nsrc/web/a.js"),
        ("src/*", "src/use.py\nsrc/web/a.js"),
        (
            ".env*",
            "[Left out, being ignored or a link; name one to see it: build/.]\nNo file matches.",
        ),
    ],
)
async def test_files_are_found_by_name(use, pattern, found):
    assert await use("glob", pattern=pattern) == found


@pytest.mark.parametrize(
    ("pattern", "path", "found"),
    [
        (r"^K.*\)$", ".", "src/use.py:2: K = add(1, 2)"),
        (r"(?i)^FROM|a -", ".", "calc.py:2:     return a - b\nsrc/use.py:1: from calc import add"),
        ("add(1", "src/use.py", "plain text.]\nsrc/use.py:2: K = add(1, 2)"),
        ("K", "build", "build/out.txt:1: K built"),
        ("canary|built|^$", "src", "No line matches."),
    ],
)
async def test_search_finds_lines_by_regular_expression(use, pattern, path, found):
    assert (await use("search", pattern=pattern, path=path)).endswith(found)


async def test_search_is_bounded_in_hits_and_in_width(use, workspace):
    lay_out(workspace.root, {"wide": ("x" * 5_000 + "needle\n") * 150})
    *hits, note = (await use("search", pattern="needle")).split("\n")
    assert len(hits) == 100
    assert all(hit.endswith("needle") and len(hit) < 220 for hit in hits)
    assert "Narrow" in note


async def test_a_pathological_pattern_runs_out_of_time_and_keeps_its_hits(workspace):
    lay_out(workspace.root, {"z": "aa\n" + "a" * 60 + "!\n"})
    found = await search(workspace, "^(a+)+$", ["z"], seconds=0.5)
    assert (found.timed_out, found.hits) == (True, [("z", 1, "aa")])


async def test_a_search_can_be_cancelled_inside_a_pattern(workspace):
    lay_out(workspace.root, {"z": "a" * 60 + "!\n"})
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(search(workspace, "^(a+)+$", ["z"], seconds=600), 0.3)


async def test_no_tool_shows_a_secret(use, workspace):
    assert await use("git_status") == "The project is not a git repository."
    subprocess.run(["git", "init", "-qb", "work"], cwd=workspace.root, check=True)
    status = await use("git_status")
    assert "Branch: work\n?? .gitignore\n?? calc.py" in status
    pack = await use("context_pack", query="add K in @.env")
    assert "return a - b" in pack
    assert "canary" not in pack + await use("search", pattern="K", path="build")
    assert ".env" not in status + await use("list_files")
    with pytest.raises(ToolError, match="secrets"):
        await use("search", pattern="K", path=".env")


async def test_a_notebook_is_read_with_the_start_of_its_outputs(use, workspace):
    cell = {"cell_type": "code", "source": "1 / 0", "outputs": [{"ename": "Error", "evalue": "x"}]}
    lay_out(workspace.root, {"n.ipynb": json.dumps({"cells": [cell]})})
    text = await use("read_file", path="n.ipynb")
    assert "2: 1 / 0\n[Saved output of cell 1: 'Error: x']" in text
    assert await use("search", pattern="/", path="n.ipynb") == "n.ipynb:2: 1 / 0"


async def test_an_edit_is_told_the_imports_that_it_still_needs(project, solo):
    project.write("units.py", "INCH = 2.54\n")
    code = "def cm(n):\n    return math.ceil(n * INCH)\n"
    results = await solo(call("write_file", path="lengths.py", content=code))
    assert "lengths.py still needs `from units import INCH`, `import math`." in str(results[0])
