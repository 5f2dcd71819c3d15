"""Asking the user through the editor."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from acp import schema

from agents.core.actions import ApprovalDecision, RunAction
from agents.core.errors import ConfigError
from agents.core.events import Listener
from agents.core.records import new_id
from protoagent.acp.actions import choices, option, shown_action, text_content
from protoagent.acp.client import EditorClient
from protoagent.acp.updates import UpdateSender
from protoagent.services.consent import ConsentRequest
from protoagent.services.display import visible
from protoagent.services.pausing import PausableJob


class EditorUser:
    def __init__(
        self, client: EditorClient, updates: UpdateSender, job: PausableJob, root: Path
    ) -> None:
        self._client, self._updates, self._job, self._root = client, updates, job, root

    async def decide(self, action: RunAction) -> ApprovalDecision:
        id, offered = self._updates.open_action or new_id(), choices(action)
        call = schema.ToolCallUpdate(tool_call_id=id, **shown_action(action, self._root))
        chosen = await self._choose(call, offered)
        if chosen in {each.option_id for each in offered if each.kind.startswith("allow")}:
            return ApprovalDecision.approve(action, remember=chosen == "always")
        return ApprovalDecision.deny(action)

    async def answer(self, question: str) -> str:
        """The protocol has no field to type in. So the turn ends, and the next message answers."""
        self._updates.paragraph(question)
        return await self._job.wait_for_reply()

    async def confirm(self, question: str) -> bool:
        return await self.consent(ConsentRequest(question, "", "yes", "no"))

    async def consent(self, request: ConsentRequest) -> bool:
        id, title = new_id(), visible(request.title)
        content = [text_content(visible(request.text))] if request.text else []
        self._client.update(schema.ToolCallStart(tool_call_id=id, title=title, status="pending"))
        offered = [
            option("yes", request.yes.capitalize(), "allow_once"),
            option("no", request.no.capitalize(), "reject_once"),
        ]
        call = schema.ToolCallUpdate(tool_call_id=id, title=title, content=content)
        agreed = await self._choose(call, offered) == "yes"
        self._client.update(
            schema.ToolCallProgress(tool_call_id=id, status="completed" if agreed else "failed")
        )
        return agreed

    async def api_key(self, provider: str) -> str | None:
        raise ConfigError(
            f"{provider} needs an API key, which must not pass through the chat. "
            "Enter it with /model in `protoagent`, or set its variable in the editor's settings."
        )

    @contextmanager
    def progress(self) -> Iterator[Listener]:
        yield self._updates.on_event

    async def _choose(
        self, call: schema.ToolCallUpdate, offered: list[schema.PermissionOption]
    ) -> str:
        if (chosen := await self._client.choose(call, offered)) is None:
            raise asyncio.CancelledError
        return chosen
