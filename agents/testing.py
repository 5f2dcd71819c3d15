"""A scripted provider and in-memory stores, for tests of programs built on the runtime."""

from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from itertools import repeat
from typing import Any, Self

from agents.core.actions import ApprovalDecision, RunAction
from agents.core.errors import ProviderError
from agents.core.events import Delta, TextDelta
from agents.core.messages import AssistantMessage, Compaction, Message
from agents.core.model import ModelInfo, ModelRequest
from agents.core.state import RunState

__all__ = [
    "MemoryBlobs",
    "MemoryCheckpoints",
    "MemoryConversation",
    "ScriptedApprover",
    "ScriptedProvider",
    "call",
]

Reply = str | AssistantMessage | Exception
Line = Reply | Callable[[ModelRequest], Reply]


def call(tool: str, /, **arguments: Any) -> AssistantMessage:
    """A reply that calls one tool."""
    return AssistantMessage.calling(tool, **arguments)


class ScriptedProvider:
    """Gives its replies in order, and keeps the requests. Keywords override its ModelInfo."""

    def __init__(self, *script: Line, **facts: Any) -> None:
        usual = {"provider": "scripted", "name": "model", "window": 128_000, "local": False}
        self.info = ModelInfo.model_validate(usual | {"tools": True} | facts)
        self.requests: list[ModelRequest] = []
        self._script: Iterator[Line] = iter(script)

    @classmethod
    def always(cls, line: Line, **facts: Any) -> Self:
        provider = cls(**facts)
        provider._script = repeat(line)
        return provider

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        self.requests.append(request)
        line = next(self._script, ProviderError("The script has no more replies."))
        reply = line(request) if callable(line) else line
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            reply = AssistantMessage.of(reply)
        for piece in reply.text.splitlines(keepends=True):
            yield TextDelta(text=piece)
        origin = {"api": "scripted", "provider": self.info.provider, "model": self.info.name}
        yield AssistantMessage.model_validate(reply.model_dump(exclude={"id"}) | origin)


class ScriptedApprover:
    """Answers in order, repeating the last: True, False, a denial's reason, or a function."""

    def __init__(self, *script: bool | str | Callable[[RunAction], ApprovalDecision]) -> None:
        self.actions: list[RunAction] = []
        self._script = script

    async def decide(self, action: RunAction) -> ApprovalDecision:
        answer = self._script[min(len(self.actions), len(self._script) - 1)]
        self.actions.append(action)
        if callable(answer):
            return answer(action)
        if answer is True:
            return ApprovalDecision.approve(action)
        return ApprovalDecision.deny(action, answer or "")


class MemoryConversation:
    def __init__(self) -> None:
        self.entries: dict[str, Message | Compaction] = {}

    def history(self) -> list[Message]:
        history: list[Message] = []
        for entry in self.entries.values():
            if isinstance(entry, Compaction):
                kept = (i for i, message in enumerate(history) if message.id == entry.first_kept_id)
                history = [entry.message, *history[next(kept, len(history)) :]]
            else:
                history.append(entry)
        return history

    def append(self, entries: Sequence[Message | Compaction]) -> None:
        for entry in entries:
            self.entries.setdefault(entry.id, entry)


class MemoryCheckpoints:
    """Keeps every saved state, as another process would read it back."""

    def __init__(self) -> None:
        self.states: list[RunState] = []

    def save(self, state: RunState) -> None:
        self.states.append(RunState.model_validate_json(state.model_dump_json()))


class MemoryBlobs:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def put(self, text: str) -> str:
        key = f"r{len(self._texts) + 1}"
        self._texts[key] = text
        return key

    def get(self, key: str) -> str | None:
        return self._texts.get(key)
