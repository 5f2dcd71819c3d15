import asyncio
import json
import sys
import threading
from pathlib import Path

import pytest
from acp import RequestError, schema
from support import mcp_server
from support.command import on, protoagent
from support.deck import ADD_WORKS, CALC, DELEGATE, FIXING, Project
from support.editor import editor_with
from support.sandbox import needs_sandbox
from support.server import ModelServer, Raw
from support.sessions import said

from agents.core.messages import AssistantMessage, TextBlock, ThinkingBlock
from agents.testing import call

FIXED = CALC.replace("a - b", "a + b")
UNSAVED = "# unsaved_remark\n"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def texts(tool_call):
    return [item.content.text for item in tool_call.content if item.type == "content"]


@needs_sandbox
async def test_changes_are_rehearsed_reviewed_and_made_on_top_of_unsaved_text(project):
    calc = project.root / "calc.py"
    with ModelServer() as server:
        async with editor_with(*on(server), "--profile", "api", "--check", ADD_WORKS) as editor:
            session = await editor.agent.new_session(cwd=str(project.root), mcp_servers=[])
            await editor.until(lambda: editor.seen("available_commands_update"))
            names = {each.name for each in editor.updates[0].available_commands}
            assert names >= {"ask", "plan", "review", "undo", "model"}

            server.script, editor.choices = [*FIXING], ["no"]
            await editor.send(session, "Fix add")
            assert project.read() == CALC
            assert "**Denied" in editor.text()

            server.script, editor.choices = [*FIXING], [None]
            assert await editor.send(session, "Fix add") == "cancelled"
            assert project.read() == CALC

            def type_on():
                editor.buffers[calc] += "# typed meanwhile\n"
                return "yes"

            editor.buffers[calc], editor.choices = UNSAVED + CALC, [type_on, "always"]
            server.script = [DELEGATE, call("read_file", path="calc.py", start=2), *FIXING[1:]]
            server.requests.clear()
            link = schema.ResourceContentBlock(name="calc.py", uri=calc.as_uri())
            assert await editor.send(session, "Fix add in", link) == "end_turn"
            assert "1|# unsaved_remark" in json.dumps(server.requests[0])
            first = editor.asked[-2]
            diff = first.content[0]
            assert (diff.path, diff.old_text) == (str(calc), UNSAVED + CALC)
            assert diff.new_text == UNSAVED + FIXED
            assert texts(first)[0].startswith("Check passed in rehearsal")
            assert texts(first)[1].startswith("This also saves")
            whole = f"{UNSAVED}{FIXED}# typed meanwhile\n"
            assert (project.read(), editor.buffers[calc]) == (whole, whole)
            (read,) = (each for each in editor.seen("tool_call") if each.kind == "read")
            assert (read.locations[0].path, read.locations[0].line) == (str(calc), 2)
            calls = [*editor.seen("tool_call"), *editor.seen("tool_call_update")]
            last = {each.tool_call_id: each.status for each in calls}
            assert set(last.values()) <= {"completed", "failed"}
            assert last[editor.asked[-1].tool_call_id] == "completed"
            assert {entry.status for entry in editor.seen("plan")[-1].entries} == {"completed"}
            assert editor.seen("current_mode_update")[-1].current_mode_id == "edits"
            assert editor.text().count("It adds now.") == 1

            await editor.send(session, "/undo")
            mine = f"{UNSAVED}{CALC}# typed meanwhile\n"
            assert (project.read(), editor.buffers[calc]) == (mine, mine)

            await editor.agent.set_session_mode(session_id=session.session_id, mode_id="ask")
            await editor.until(lambda: editor.seen("current_mode_update"))
            assert editor.seen("current_mode_update")[-1].current_mode_id == "ask"


async def test_a_conversation_streams_stops_loads_and_uses_what_the_editor_brings(project, capfd):
    project.write("notes.txt", "saved words\n")
    project.write(".env", "TOKEN=hush\n")
    held, notes = threading.Event(), project.root / "notes.txt"
    thought = AssistantMessage(content=(ThinkingBlock(thinking="Hm."), TextBlock(text="It errs.")))
    tools = schema.McpServerStdio(
        name="sums", command=sys.executable, args=[mcp_server.__file__], env=[]
    )
    models = {"data": [{"id": "model"}, {"id": "other"}]}
    with ModelServer(thought, routes={"/v1/models": models}) as server:
        async with editor_with(*on(server), "--profile", "api") as editor:
            with pytest.raises(RequestError, match="is not a folder"):
                await editor.agent.new_session(cwd=str(project.root / "none"), mcp_servers=[])
            session = await editor.agent.new_session(cwd=str(project.root), mcp_servers=[])
            id = session.session_id
            await editor.agent.load_session(cwd=str(project.root), session_id=id, mcp_servers=[])
            attached = [
                schema.EmbeddedResourceContentBlock(resource={"uri": uri, "text": text})
                for uri, text in (
                    ("untitled:1", "a scratch buffer"),
                    ((project.root / ".env").as_uri(), "TOKEN=hush\n"),
                )
            ]
            image = schema.ImageContentBlock(data="AAAA", mime_type="image/png")
            await editor.send(session, "What does add do?", *attached, image)
            assert "a scratch buffer" in said(server)
            assert "hush" not in said(server)
            assert editor.text("agent_thought_chunk") == "Hm."
            assert "It errs." in editor.text()

            server.script = [Raw([{"choices": [{"delta": {"content": "So far"}}]}, held])]
            turn = asyncio.create_task(editor.send(session, "And why?"))
            await editor.until(lambda: "So far" in editor.text())
            await editor.agent.cancel(session_id=id)
            assert await turn == "cancelled"
            held.set()

            server.script = ["Fixed it.", "Fixed it."]
            await editor.send(session, "Fix add in calc.py")
            assert "No files were changed, whatever the model says." in editor.text()
            assert editor.seen("plan")[-1].entries[0].status == "pending"

            editor.updates.clear()
            loaded = await editor.agent.load_session(
                cwd=str(project.root), session_id=id, mcp_servers=[tools]
            )
            assert "What does add do?" in editor.text("user_message_chunk")
            assert "It errs." in editor.text()
            assert "compatible/other" in [each.value for each in loaded.config_options[1].options]
            listed = await editor.agent.list_sessions(cwd=str(project.root))
            assert [each.session_id for each in listed.sessions] == [id]
            await editor.agent.set_config_option(
                session_id=id, config_id="model", value="compatible/other"
            )

            editor.buffers[notes], editor.choices = "unsaved zebra\n", ["yes"]
            server.script = [
                call("explorer", task="Look"),
                call("search", pattern="zebra"),
                "Found.",
                call("find_tools", query="add numbers"),
                call("sums__add", a=20, b=22),
                call("ask_user", question="In words?"),
            ]
            await editor.send(session, "What is the sum?")
            assert "unsaved zebra" in json.dumps(server.requests[-4]["messages"][-1])
            assert server.requests[-1]["model"] == "other"
            assert "It errs." in said(server)
            assert '"42"' in said(server)
            server.script = ["Forty-two."]
            await editor.send(session, "Yes, spell it")
            assert server.requests[-1]["messages"][-1]["content"] == "Yes, spell it"
            assert "Forty-two." in editor.text()
    assert Path(notes).read_text() == "saved words\n"
    assert "Traceback" not in capfd.readouterr().err


def test_without_an_editor_the_command_says_what_it_is_for(tmp_path):
    done = protoagent("acp", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "for an editor to start" in done.stderr
