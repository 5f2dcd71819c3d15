"""The closed question: does a request that its wording leaves open want a change or an answer?"""

import re

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.core.outcome import Expectation
from agents.deck.templates import built_in

QUESTION_TOKENS = 300
# Asked outright whether a change is wanted, a small model takes bug reports for questions.
_KINDS: dict[str, Expectation] = {
    "question": "answer",
    "request to explain": "answer",
    "request to edit": "change",
    "greeting": "answer",
    "bug report": "change",
    "instruction": "change",
    "statement": "open",
}
_OUTRIGHT: dict[str, Expectation] = {"change": "change", "answer": "answer"}
_CURIOSITY = (
    r"(?:how|what|why|where|whether|about)\b|wonder|curious|underst|know|confus|explan|explain"
    "|overview|summar|purpose|meaning|help|opinion|thought"
    r"|erklär|expli[cq]|spiega|объясн|(?:wie|wo|warum|cómo|qué|dónde|pourquoi|как|что)\b"
)


async def from_model(context: AgentContext) -> Expectation:
    """Ask the lead's model. An unusable reply leaves the contract open."""
    request = ModelRequest(
        system=f"{built_in('intent')['role']} The kinds: {', '.join(_KINDS)}.",
        messages=[UserMessage.of(clip(context.state.request, QUESTION_TOKENS))],
        schema={
            "type": "object",
            "properties": {"kind": {"type": "string", "enum": list(_KINDS)}},
            "required": ["kind"],
            "additionalProperties": False,
        },
        max_tokens=200,
        temperature=0,
    )
    reply = await ask(context, request, quiet=True)
    match = re.fullmatch(r"\W*(?:json\W*)?(?:\w+\W*:\W*)?([a-z ]+?)\W*", reply.text.lower())
    kind = match[1] if match else ""
    if kind == "request to explain" and not _may_be_curious(context.state.request):
        return "open"
    return _OUTRIGHT.get(kind) or _KINDS.get(kind, "open")


def _may_be_curious(request: str) -> bool:
    """A small model takes many an order for a request to explain, and an answer would end it."""
    from agents.deck.guided.wording import Wording

    return bool(re.search("[?？؟]", request)) or Wording(request).hints(_CURIOSITY)
