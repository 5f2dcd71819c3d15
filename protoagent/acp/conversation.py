"""One thread of the editor's chat: a session, and the turn that is under way in it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Self

from acp import schema

from agents.core.errors import ConfigError
from agents.core.events import ChangesApplied, RunEvent
from agents.core.outcome import Status
from context_loom.unsaved import reading_from
from protoagent.acp.buffers import EditorBuffers
from protoagent.acp.client import EditorClient, text_block
from protoagent.acp.prompts import read_prompt
from protoagent.acp.settings import SessionSettings
from protoagent.acp.updates import UpdateSender
from protoagent.acp.user import EditorUser
from protoagent.services import changes
from protoagent.services.conversations import past_turns
from protoagent.services.display import fenced, visible
from protoagent.services.options import Options
from protoagent.services.pausing import PausableJob
from protoagent.services.session import Session
from protoagent.services.slash_commands import SLASH, shared_commands, submit

Command = tuple[str, str, Callable[[str], Awaitable[str]]]
"""What may follow its name, its purpose, and a function that returns what to tell the user."""


class EditorConversation:
    def __init__(self, options: Options, client: EditorClient) -> None:
        self._client, self._root = client, options.cwd.resolve()
        self._updates, self._job = UpdateSender(client, self._root), PausableJob()
        self._early: list[RunEvent] | None = []
        """Events from before the editor knows this conversation."""
        user = EditorUser(client, self._updates, self._job, self._root)
        self.session = Session(options, self._on_event, user)
        self.settings = SessionSettings(self.session, user)
        offered = client.files.read_text_file
        self._buffers = EditorBuffers(client, self.session.notice) if offered else None
        self._commands: dict[str, Command] = {
            "/model": ("[PROVIDER/NAME]", "List the models, or switch to one", self._model),
            "/diff": ("", "Show what this conversation has changed", self._diff),
            "/undo": ("[all]", "Take back the last change", self._undo),
            "/redo": ("", "Bring back what was undone", partial(self._reverse, changes.redo)),
            "/kept": ("", "Review edits that were neither written nor refused", self._kept),
            "/compact": ("", "Summarise the older turns", self._compact),
        }

    async def __aenter__(self) -> Self:
        await self.session.__aenter__()
        self.id = self._client.session_id = self.session.tasks.conversation.id
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._job.cancel()
        await self.session.__aexit__(*error)

    def replay(self) -> None:
        for turn in past_turns(self._root, self.id):
            self._client.update(schema.UserMessageChunk(content=text_block(turn.request)))
            self._client.say(turn.answer)
            if turn.run and turn.run.status is not Status.COMPLETED:
                self._updates.paragraph(f"**{turn.run.status.capitalize()}.**")

    def announce(self) -> None:
        """Once the editor has this conversation's id."""
        shared = shared_commands(self.session, list(self._commands))
        rows = [(each.name, each.hint, each.purpose) for each in shared]
        rows += ((name, hint, purpose) for name, (hint, purpose, _) in self._commands.items())
        commands = [
            schema.AvailableCommand.model_validate(
                {
                    "name": name[1:],
                    "description": purpose,
                    "input": {"hint": hint} if hint else None,
                }
            )
            for name, hint, purpose in rows
        ]
        self._client.update(schema.AvailableCommandsUpdate(available_commands=commands))
        early, self._early = self._early or [], None
        for event in early:
            self._on_event(event)

    async def prompt(self, blocks: Sequence[object]) -> schema.StopReason:
        if self._job.is_paused:
            reply, _ = read_prompt(blocks, self.session.project.loom)
            if SLASH.fullmatch(reply):
                await self._job.cancel()
            self._job.reply(reply)
        elif not self._job.is_over:
            raise ConfigError("A request is still under way. Wait for it, or stop it.")
        if self._job.is_over:
            self._job.start(self._turn(blocks))
        try:
            await self._job.wait()
        except asyncio.CancelledError:
            await self._job.cancel()
            raise
        return "cancelled" if self._job.was_cancelled else "end_turn"

    async def cancel(self) -> None:
        await self._job.cancel()

    async def choose(self, menu: str, value: str) -> None:
        if menu == "model" and not self._job.is_over:
            raise ConfigError("The model cannot change during a request. Wait for it, or stop it.")
        try:
            await self.settings.choose(menu, value)
        finally:
            if self._job.is_over:
                self._updates.end_turn()
        self._show_settings()

    async def _turn(self, blocks: Sequence[object]) -> None:
        loom, menus = self.session.project.loom, self.settings.menus
        try:
            with reading_from(self._buffers):
                if self._buffers:
                    await asyncio.to_thread(self._buffers.begin_turn, loom)
                request, images = read_prompt(blocks, loom)
                typed = SLASH.fullmatch(request)
                if typed and (command := self._commands.get(typed[1].lower())):
                    self._client.say(visible(await command[2]((typed[2] or "").strip())))
                else:
                    await submit(self.session, request, images)
        finally:
            self._updates.end_turn()
            if menus != self.settings.menus:
                self._show_settings()

    def _show_settings(self) -> None:
        mode = self.settings.modes.current_mode_id
        self._client.update(schema.CurrentModeUpdate(current_mode_id=mode))
        self._client.update(schema.ConfigOptionUpdate(config_options=self.settings.menus))

    def _on_event(self, event: RunEvent) -> None:
        if self._early is not None:
            self._early.append(event)
            return
        if self._buffers and isinstance(event, ChangesApplied):
            self._buffers.follow_writes(self._root / change.path for change in event.changes)
        self._updates.on_event(event)

    async def _model(self, spec: str) -> str:
        if spec:
            await self.settings.choose("model", spec)
        else:
            await self.settings.find_models()
        rows = [] if spec else (f"- `{o.spec}` ({o.summary})" for o in self.settings.offers)
        return "\n".join([f"Model: {self.session.models.spec or 'none yet'}\n", *rows])

    async def _diff(self, _: str) -> str:
        diff = await asyncio.to_thread(changes.conversation_diff, self._root, self.id)
        return fenced(diff, "diff") if diff else "This conversation has changed no files."

    async def _undo(self, argument: str) -> str:
        everything = changes.wants_everything(argument)
        return await self._reverse(partial(changes.undo, everything=everything), "")

    async def _reverse(self, reverse: Callable[..., list[str]], _: str) -> str:
        await self.session.project.record_job_changes()
        lines = reverse(self._root, self.id)
        if self._buffers:
            self._buffers.follow_writes()
        return "  \n".join(lines)

    async def _kept(self, _: str) -> str:
        if not self.session.tasks.kept_paths:
            return "This conversation has no kept edits."
        await self.session.tasks.review_kept()
        return ""

    async def _compact(self, _: str) -> str:
        done = await self.session.tasks.compact()
        return "The older turns are summarised." if done else "There is nothing to summarise yet."
