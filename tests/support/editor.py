"""An editor, as the official SDK's client, with `protoagent acp` as its child."""

import asyncio
import os
from contextlib import asynccontextmanager
from pathlib import Path

from acp import RequestError, schema, spawn_agent_process
from support.command import PATIENCE, PROTOAGENT


class Editor:
    """`buffers` holds the open files. `choices` answers the questions: an id, or a function."""

    def __init__(self):
        self.buffers, self.choices, self.asked, self.updates = {}, [], [], []
        self.news = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)
        self.news.set()

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        choice = self.choices.pop(0)
        choice = choice() if callable(choice) else choice
        if choice is None:
            return schema.RequestPermissionResponse(outcome={"outcome": "cancelled"})
        assert choice in {option.kind: option.option_id for option in options}.values()
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=choice))

    async def read_text_file(self, session_id, path, **_):
        if Path(path) not in self.buffers and not Path(path).is_file():
            raise RequestError.resource_not_found(path)
        text = self.buffers.get(Path(path)) or Path(path).read_bytes().decode(errors="replace")
        return schema.ReadTextFileResponse(content=text)

    async def write_text_file(self, session_id, path, content, **_):
        self.buffers[Path(path)] = content

    def seen(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.seen(kind))

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self.news.clear()
                await self.news.wait()

    async def send(self, session, *blocks):
        self.updates.clear()
        blocks = [schema.TextContentBlock(text=b) if isinstance(b, str) else b for b in blocks]
        sending = self.agent.prompt(session_id=session.session_id, prompt=blocks)
        return (await asyncio.wait_for(sending, PATIENCE)).stop_reason


@asynccontextmanager
async def editor_with(*arguments):
    editor = Editor()
    started = spawn_agent_process(
        editor,
        PROTOAGENT,
        "acp",
        *arguments,
        env=dict(os.environ),
        cwd=Path.home(),
        transport_kwargs={"stderr": None, "shutdown_timeout": PATIENCE},
    )
    async with started as (editor.agent, editor.process):
        files = schema.FileSystemCapabilities(read_text_file=True, write_text_file=True)
        await editor.agent.initialize(1, schema.ClientCapabilities(fs=files))
        yield editor
    assert editor.process.returncode == 0
