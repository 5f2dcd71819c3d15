"""The closed question: does a request that its wording leaves open want a change or an answer?"""

import re

from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.core.outcome import Expectation
from agents.core.run import Run
from agents.deck.templates import built_in

QUESTION_TOKENS = 300
_KINDS: dict[str, Expectation] = {
    "question": "answer",
    "request to explain": "answer",
    "request to edit": "change",
    "greeting": "answer",
    "bug report": "change",
    "instruction": "change",
    "statement": "open",
}


async def from_model(run: Run) -> Expectation:
    """Ask the lead's model. An unusable reply leaves the contract open."""
    request = ModelRequest(
        system=f"{built_in('intent')['role']} The kinds: {', '.join(_KINDS)}.",
        messages=[UserMessage.of(clip(run.state.request, QUESTION_TOKENS))],
        schema={
            "type": "object",
            "properties": {"kind": {"type": "string", "enum": list(_KINDS)}},
            "required": ["kind"],
            "additionalProperties": False,
        },
        max_tokens=200,
        temperature=0,
    )
    reply = await ask(run, request, quiet=True)
    match = re.fullmatch(r"\W*(?:json\W*)?(?:kind\W+)?([a-z ]+?)\W*", reply.text.lower())
    return _KINDS.get(match[1], "open") if match else "open"
