import pytest
from pydantic import RootModel
from support.deck import CALC
from support.loop import make_run

from agents.api import Hook, Tool
from agents.core.lifecycle import execute
from agents.testing import ScriptedProvider, call


@pytest.mark.parametrize("wish", [{"append": True}, {"mode": "a"}, {"Mode": "append"}])
async def test_a_write_that_asks_to_append_appends(project, solo, wish):
    project.write("log.md", "one\ntwo\n")
    await solo(call("write_file", path="log.md", content="three\n", **wish))
    assert project.read("log.md") == "one\ntwo\nthree\n"


@pytest.mark.parametrize(
    "extra", [{"insert_line": 1}, {"overwrite": False}, {"dry_run": True}, {"encoding": "base64"}]
)
async def test_an_unknown_argument_refuses_the_call_and_names_the_known(project, solo, extra):
    (result,) = await solo(call("write_file", path="new.md", content="a\n", **extra))
    assert f"`{next(iter(extra))}`" in result.text
    assert "path, content." in result.text
    assert not (project.root / "new.md").exists()


async def test_two_spellings_that_disagree_are_refused(solo):
    (result,) = await solo(call("read_file", path="calc.py", file_path="other.py"))
    assert "given twice" in result.text


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ({"offset": 2, "limit": 2}, "2: b\n3: c"),
        ({"startLine": "3", "endLine": 3, "description": "Look"}, "3: c"),
        ({"view_range": [3, -1]}, "3: c\n4: d"),
        ({"offset": -1, "dry_run": False, "encoding": "UTF-8"}, "4: d"),
    ],
)
async def test_a_read_takes_the_usual_spellings_of_a_range(project, solo, arguments, lines):
    project.write("f", "a\nb\nc\nd\n")
    (result,) = await solo(call("read_file", file_path="f", **arguments))
    assert result.text == lines


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"pattern": "mark", "ignore_case": True}, "f:2: MARK a.c"),
        ({"query": "mark", "-i": True, "-B": 1}, "f:1- abc\nf:2: MARK a.c"),
        ({"pattern": "a.c", "literal": True}, "f:2: MARK a.c"),
        ({"pattern": "a.c", "output_mode": "files_with_matches"}, "f"),
    ],
)
async def test_a_search_takes_the_usual_options(project, solo, arguments, found):
    project.write("f", "abc\nMARK a.c\n")
    (result,) = await solo(call("search", **arguments))
    assert result.text == found


async def test_replace_all_replaces_every_place(project, solo):
    await solo(call("edit_file", file_path="calc.py", old_string="(a", new="(*a", replaceAll=True))
    assert project.read() == CALC.replace("(a", "(*a")


async def test_a_hook_sees_the_arguments_under_the_tools_own_names(solo):
    class Guard(Hook):
        async def before_tool(self, call, state):
            return "not that file" if call.arguments.get("path") == "calc.py" else None

    (result,) = await solo(call("read_file", file_path="calc.py"), hooks=[Guard()])
    assert "not that file" in result.text


@pytest.mark.parametrize("key", ["workdir", "cwd"])
async def test_a_command_runs_in_the_folder_that_it_names(project, solo, key):
    project.write("out.txt", "")
    project.write("my web/out.txt", "")
    folders = ("absent", "..", "my web")
    calls = (call("shell", command="rm out.txt", **{key: folder}) for folder in folders)
    assert [r.is_error for r in await solo(*calls, approve="all")] == [True, True, False]
    assert list(project.root.rglob("out.txt")) == [project.root / "out.txt"]


@pytest.mark.parametrize("limit", [{"timeout": 0.2}, {"timeout": 1_000}, {"timeout_ms": 200}])
async def test_a_command_ends_at_the_time_limit_that_it_names(project, solo, limit):
    await solo(call("shell", command="sleep 20; touch late", **limit), approve="all")
    assert not (project.root / "late").exists()


@pytest.mark.parametrize(("schema", "runs"), [({}, True), ({"additionalProperties": False}, False)])
async def test_a_tool_with_its_own_schema_gets_every_argument_or_none(schema, runs):
    received = []

    async def record(arguments, context):
        received.append(arguments.root)
        return "Noted."

    tool = Tool("f", RootModel[dict], record, schema={"properties": {"a": {}}, **schema})
    await execute(make_run(ScriptedProvider(call("f", a=1, force=True), "Done."), [tool]))
    assert received == [{"a": 1, "force": True}] * runs
