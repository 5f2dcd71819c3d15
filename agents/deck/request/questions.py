"""Closed questions to the model, about what the code leaves in doubt."""

import re
import zlib
from collections.abc import Sequence

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.deck.request import english
from agents.deck.request.parts import Mention, MentionRole, Part, PartKind, Reading
from agents.deck.templates import built_in
from agents.frozen import frozen
from context_loom.tokens import estimate_tokens

REQUEST_TOKENS = 300
"""Of the request, for a weak model. A strong one gets ten times as much."""
# Asked outright whether a change is wanted, a small model takes bug reports for questions.
_KINDS: dict[str, PartKind | None] = {
    "question": "answer",
    "request to explain": "answer",
    "request to edit": "change",
    "greeting": "answer",
    "bug report": "change",
    "instruction": "change",
    "shell command to run": "run",
    "statement": None,
}
ROLES: dict[str, MentionRole] = {
    "it must be modified": "target",
    "it must be removed, moved or renamed": "remove",
    "it must be left alone": "keep",
    "it is only referred to": "source",
}


@frozen
class ClosedQuestion:
    text: str
    options: tuple[str, ...]
    """The presumed answer comes first."""
    code: str = ""
    """What the question is about, if that is not the request."""
    hard: bool = False
    """A weak model is not asked."""

    @property
    def key(self) -> str:
        """Under which the answer is kept. It holds only for this code."""
        return (
            f"{self.text} {zlib.crc32(self.code.encode(errors='replace'))}"
            if self.code
            else self.text
        )


def role_question(part: Part, mention: Mention, presumed: MentionRole) -> ClosedQuestion:
    options = sorted(ROLES, key=lambda option: ROLES[option] != presumed)
    return ClosedQuestion(f"What does “{part.text}” want for `{mention.text}`?", tuple(options))


async def answer(context: AgentContext, question: ClosedQuestion, *, weak: bool) -> str:
    """The presumption stands unless the model plainly chooses otherwise.

    A weak model's choice often follows the order of the options, so it has to choose twice.
    """
    presumed, options = question.options[0], question.options
    is_long = estimate_tokens(question.code) > REQUEST_TOKENS * (2 if weak else 20)
    if is_long or (weak and question.hard):
        return presumed
    blocks = f"Request:\n{_request(context, weak)}", question.code, question.text
    text = "\n\n".join(filter(None, blocks))
    system = "Answer the question about this request to a coding assistant, as JSON."

    async def choose(*listed: str) -> str:
        # The options come last, so that the server's cache has the rest of a second asking.
        asked = f"{text}\nThe answers: {_listed(listed)}"
        return await _choose(context, system, asked, "answer", listed) or presumed

    chosen = await choose(*options)
    return await choose(chosen, presumed) if weak and chosen != presumed else chosen


async def settle_kinds(
    context: AgentContext, reading: Reading, earlier: Sequence[str], *, weak: bool
) -> Reading | None:
    """Ask whether the parts that are only presumed are orders, questions or commands.

    None if the reply settles nothing. `earlier` holds the conversation's requests so far.
    """
    request = _request(context, weak)
    if earlier and not weak:
        request = f"(The message before it: {clip(earlier[-1], REQUEST_TOKENS)})\n\n{request}"
    system = f"{built_in('intent')['role']} The kinds: {_listed(tuple(_KINDS))}"
    label = await _choose(context, system, request, "kind", tuple(_KINDS))
    kind = _KINDS.get(label)
    # A small model takes many an order for a request to explain, and an answer would end it.
    is_doubtful = label == "request to explain" or (
        label == "question" and request.rstrip().endswith((".", "!", "。", "！"))
    )
    if weak and is_doubtful and not english.CURIOSITY.search(request):
        kind = None
    if kind is None:
        return None
    # An order to run something is an instruction too.
    if (kind == "change" == reading.expect) or (
        label == "instruction" and reading.expect == "open"
    ):
        return reading
    presumed = [i for i, p in enumerate(reading.parts) if not p.firm and p.kind != "context"]
    for index in presumed:
        # One command may well serve several sentences.
        background = kind == "run" and index != presumed[-1]
        reading = reading.with_kind(index, "context" if background else kind, firm=False)
    return reading


def _request(context: AgentContext, weak: bool) -> str:
    return clip(context.state.request, REQUEST_TOKENS * (1 if weak else 10))


def _listed(options: tuple[str, ...]) -> str:
    return ("; " if any("," in option for option in options) else ", ").join(options) + "."


async def _choose(
    context: AgentContext, system: str, text: str, key: str, options: tuple[str, ...]
) -> str:
    """One of the options, or nothing if the reply is none of them."""
    request = ModelRequest(
        system=system,
        messages=[UserMessage.of(text)],
        schema={
            "type": "object",
            "properties": {key: {"type": "string", "enum": list(options)}},
            "required": [key],
            "additionalProperties": False,
        },
        max_tokens=200,
        temperature=0,
    )
    reply = await ask(context, request, quiet=True)
    match = re.fullmatch(r"\W*(?:json\W*)?(?:\w+\W*:\W*)?([a-z, ]+?)\W*", reply.text.lower())
    return match[1] if match and match[1] in options else ""
