"""The closed questions that a small model is asked. The runtime checks each answer."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelRequest
from agents.deck.guided.project import Project

REQUEST_TOKENS = 200
REPLY_TOKENS = 200
ACTIONS = ("edit", "delete", "rename", "document", "add")


@dataclass(frozen=True)
class Operation:
    """How the model reads a request. `what` and `to` are its words, and may be made up."""

    action: str
    what: str
    to: str
    reply: AssistantMessage


async def read_operation(context: AgentContext, project: Project, task: str) -> Operation:
    # A small model picks out a request's object far better than it classifies the request.
    words = {"type": "string"}
    fields = {"action": {"type": "string", "enum": list(ACTIONS)}, "what": words, "to": words}
    question = clip(task, REQUEST_TOKENS)
    reply = await _ask(context, project.prompt("operation"), question, fields, ["action", "what"])
    answer = _object_in(reply.text)
    action, what, to = (str(answer.get(field) or "") for field in fields)
    return Operation(action, what, to, reply)


async def choose(
    context: AgentContext, project: Project, task: str, options: Mapping[str, str]
) -> str | None:
    """The option that the model picks. Each has a label, and a line that describes it."""
    listing = "\n".join(f"{label}: {line}".rstrip(": ") for label, line in options.items())
    question = f"{listing}\n\nRequest: {clip(task, REQUEST_TOKENS)}"
    fields = {"edit": {"type": "string", "enum": list(options)}}
    reply = await _ask(context, project.prompt("choose"), question, fields, ["edit"])
    answer = str(_object_in(reply.text).get("edit", reply.text))
    named = [label for label in options if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", answer)]
    return answer if answer in options else named[0] if len(named) == 1 else None


async def _ask(
    context: AgentContext,
    system: str,
    question: str,
    fields: Mapping[str, Any],
    required: list[str],
) -> AssistantMessage:
    schema = {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }
    request = ModelRequest(
        system, [UserMessage.of(question)], schema=schema, max_tokens=REPLY_TOKENS, temperature=0
    )
    return await ask(context, request, quiet=True)


def _object_in(text: str) -> dict[str, Any]:
    match = re.search(r"\{[^{}]*\}", text)
    try:
        return dict(json.loads(match[0])) if match else {}
    except ValueError:
        return {}
