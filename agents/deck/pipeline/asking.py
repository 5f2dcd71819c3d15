"""The short questions that the pipeline asks beside code. The runtime checks each answer."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import AssistantMessage, Message, UserMessage
from agents.core.model import ModelRequest
from agents.core.state import StatePart
from agents.deck.pipeline.write.fences import code_in
from agents.deck.templates import built_in

REQUEST_TOKENS = 120


class Operation(NamedTuple):
    """How the model reads a request. Its arguments are the model's words, and may be made up."""

    verb: str
    arguments: tuple[str, ...] = ()


class Answered(StatePart):
    """Kept so that planning again, or resuming, asks nothing twice."""

    key = "pipeline_answers"

    replies: dict[str, str] = Field(default_factory=dict)


def prompt(name: str) -> str:
    return built_in("pipeline")[name]


@dataclass(frozen=True)
class Asker:
    context: AgentContext
    instructions: str = ""
    """The user's own prompt text, and the project's conventions."""

    def system(self, name: str) -> str:
        return "\n\n".join(filter(None, [prompt(name), self.instructions]))

    async def operation(self, words: str) -> Operation:
        """A small model writes `rename(a, b)` far more reliably than it picks a label."""
        reply = await self._line("operation", words, 24)
        call = re.match(r"\W*(\w+)\(([^\n]*)", reply)
        if not call:
            return Operation("edit")
        arguments = (re.sub(r"\(.*", "", word).strip(" `'\")") for word in call[2].split(","))
        return Operation(call[1].lower(), tuple(arguments))

    async def repeats(self, words: str) -> bool:
        """Whether the words ask for the last change again, in another place."""
        return (await self._line("repeat", words, 12)).startswith("again")

    async def is_required(self, parameter: str, words: str) -> bool:
        reply = await self._line("parameter", f"{words} ({parameter})", 4)
        return reply.startswith("required")

    async def in_english(self, words: str) -> str:
        """Code is mostly named in English, and small models follow it best."""
        reply = await self._line("translate", words, REQUEST_TOKENS)
        return words if "```" in reply or not reply else reply

    async def command(self, words: str) -> str:
        request = ModelRequest(
            self.system("command"),
            [UserMessage.of(clip(words, REQUEST_TOKENS))],
            max_tokens=REQUEST_TOKENS,
            temperature=0,
            prefill="```sh\n",
        )
        reply = await ask(self.context, request, quiet=True, until=lambda t: t.count("```") > 1)
        code = code_in(reply.text, "", request.prefill)
        return code.text.removeprefix("$ ").strip() if code.is_fenced else ""

    async def choose(self, words: str, options: Mapping[str, str]) -> str | None:
        """The option that the model picks. Each has a label, and text that describes it."""
        schema = {
            "type": "object",
            "properties": {"edit": {"type": "string", "enum": list(options)}},
            "required": ["edit"],
            "additionalProperties": False,
        }
        question = "\n\n".join([*options.values(), f"Request: {clip(words, REQUEST_TOKENS)}"])
        request = ModelRequest(
            prompt("choose"),
            [UserMessage.of(question)],
            schema=schema,
            max_tokens=60,
            temperature=0,
        )
        reply = (await ask(self.context, request, quiet=True)).text
        return next((label for label in options if json.dumps(label) in reply), None)

    async def _line(self, name: str, words: str, tokens: int) -> str:
        """A prompt's later lines are examples, which are sent as earlier turns."""
        replies, key = self.context.state.part(Answered).replies, f"{name}: {words}"
        if key not in replies:
            system, *examples = prompt(name).split("\n")
            turns: list[Message] = []
            for asked, _, answer in (example.partition(" => ") for example in examples):
                turns += [UserMessage.of(asked), AssistantMessage.of(answer)]
            turns.append(UserMessage.of(" ".join(clip(words, REQUEST_TOKENS).split())))
            request = ModelRequest(system, turns, max_tokens=tokens, temperature=0)
            reply = await ask(self.context, request, quiet=True, until=lambda t: bool(t.strip()))
            replies[key] = reply.text.strip().partition("\n")[0]
        return replies[key]
