"""What every stage works with: a draft of the project, the conversation and the model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import NamedTuple

from pydantic import Field

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.events import PackItem
from agents.core.messages import AssistantMessage, Message, ToolResultMessage, UserMessage
from agents.core.model import ModelRequest
from agents.core.state import StatePart
from agents.deck.pipeline.view import CodeView, stems
from agents.deck.request.english import DOCUMENTING, is_foreign
from agents.deck.templates import built_in
from agents.frozen import frozen
from agents.workspace.checks import Check, Trial, Verifier

REQUEST_TOKENS = 120
_VERBS = (("doc", "document"), *((v, v) for v in ("test", "rename", "move", "delete", "add")))


class Operation(NamedTuple):
    """How the model reads a request. Its arguments are the model's words, and may be made up."""

    verb: str
    arguments: tuple[str, ...] = ()


class Answered(StatePart):
    """Kept so that planning again, or resuming, asks nothing twice."""

    key = "pipeline_answers"

    replies: dict[str, str] = Field(default_factory=dict)


@frozen
class Work:
    context: AgentContext
    view: CodeView
    """A draft. Nothing is staged until the driver calls the tools."""
    verifier: Verifier
    instructions: str
    """The user's own prompt text, and the project's conventions."""
    conventions_for: Callable[[str], str]
    """Those of the folders that a file is in."""
    model_can_lead: bool
    """It takes over wherever the pipeline would have to guess."""
    _shown: set[PackItem] = field(default_factory=set)

    @property
    def results(self) -> list[ToolResultMessage]:
        return [m for m in self.context.frame.turn if isinstance(m, ToolResultMessage)]

    @property
    def added(self) -> list[str]:
        """What the user has said since the task."""
        return _said(self.context.frame.turn)

    @property
    def task(self) -> str:
        return "\n".join([self.context.frame.task.text, *self.added]).strip()

    @property
    def history(self) -> list[Message]:
        return self.context.frame.messages[: -len(self.context.frame.turn) - 1]

    @property
    def earlier_request(self) -> str:
        return "".join(_said(self.history)[-1:])

    def system(self, name: str, *more: str) -> str:
        return "\n\n".join(filter(None, [built_in("pipeline")[name], self.instructions, *more]))

    async def ask(
        self,
        request: ModelRequest,
        excerpts: Sequence[PackItem] = (),
        until: Callable[[str], bool] | None = None,
    ) -> AssistantMessage:
        """The user is told of each of the request's excerpts when it is first sent."""
        fresh = tuple(item for item in excerpts if item not in self._shown)
        self._shown.update(fresh)
        shown = fresh if not self.model_can_lead else ()
        return await ask(self.context, request, quiet=True, until=until, excerpts=shown)

    async def ask_line(self, name: str, words: str, tokens: int = REQUEST_TOKENS) -> str:
        """A short question. The prompt's later lines are examples, sent as earlier turns."""
        replies, key = self.context.state.part(Answered).replies, f"{name}: {words}"
        if key not in replies:
            system, *examples = built_in("pipeline")[name].split("\n")
            turns: list[Message] = []
            for asked, _, answer in (example.partition(" => ") for example in examples):
                turns += [UserMessage.of(asked), AssistantMessage.of(answer)]
            messages = [*turns, UserMessage.of(" ".join(clip(words, REQUEST_TOKENS).split()))]
            request = ModelRequest(
                system, messages, max_tokens=tokens, temperature=0, examples=len(turns)
            )
            reply = await self.ask(request, until=lambda text: bool(text.strip()))
            replies[key] = reply.text.strip().partition("\n")[0]
        return replies[key]

    async def operation(self, words: str) -> Operation:
        """A small model writes `rename(a, b)` far more reliably than it picks a label."""
        if not (call := re.match(r"\W*(\w+)\((.*)", await self.ask_line("operation", words, 24))):
            return Operation("edit")
        arguments = [re.sub(r"[()].*", "", word).strip(" `'\"") for word in call[2].split(",")]
        # A model may coin a verb from ours, as in `add_docstrings`. Its last word says the most.
        coined = [] if call[1] in words else call[1].lower().split("_")[::-1]
        known = (verb for word in coined for start, verb in _VERBS if word.startswith(start))
        # One that repeats an example, or makes its object up, has not understood.
        is_related = not stems(words).isdisjoint(stems(call[2])) or arguments[0] in words
        verb = next(known, call[1].lower())
        if verb == "document" and not is_foreign(words):
            is_related = bool(DOCUMENTING.search(words))
        return Operation(verb if is_related else "edit", tuple(arguments))

    async def in_english(self, words: str) -> str:
        """Code is mostly named in English, and small models follow it best."""
        reply = await self.ask_line("translate", words)
        return words if "```" in reply or not reply else reply

    async def try_text(
        self, path: str, text: str, check: Check | None = None, failing: Sequence[str] = ()
    ) -> Trial:
        """Run the checks in the sandbox, on the draft with this text in it."""
        draft = self.view.draft()
        draft.write(path, text)
        changes = draft.workspace.change_set().changes
        return await self.verifier.try_change(changes, self.context.emit, check, failing)


def _said(messages: Sequence[Message]) -> list[str]:
    return [m.text for m in messages if isinstance(m, UserMessage) and m.source == "user"]
