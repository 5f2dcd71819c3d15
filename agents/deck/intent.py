"""Whether a request wants a change or an answer: from its wording, or one closed question."""

import re
from collections.abc import Sequence

from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.core.outcome import Expectation
from agents.core.run import Run
from agents.deck.templates import built_in

LONGEST_READ = 20_000
"""Characters of a request that are read for its intent. Beyond that it is pasted material."""
QUESTION_TOKENS = 300


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


_CHANGE_VERB = _any_of("""
    add adjust allow annotate append apply avoid build bump cache cap catch change clamp clean
    comment convert correct create decrease define delete deprecate disable document double drop
    edit enable ensure expose extend extract fix format get_rid guard halve handle implement import
    improve increase indent inline insert introduce limit lower make merge migrate modify move
    optimi[sz]e patch port prevent put raise reduce refactor reformat remove rename reorder repair
    replace restore return revert reword rewrite round set simplify sort speed_up split stop strip
    support swap switch take_out throw tidy translate trim turn uncomment update upgrade use
    validate wrap write
""")
_TELL_VERB = _any_of("""
    analy[sz]e compare count describe explain find list locate outline review show summari[sz]e
    tell walk_me
""")
_QUESTION_WORD = _any_of("how what when where which who whose why")
_AUXILIARY = _any_of("am are can could did do does has have is may should was were will would")
_LEAD_IN = re.compile(
    r"^(?:\W+|(?:please|kindly|now|also|then|just|next|first|ok|okay|so|and|but|hey|hi|let's|lets"
    r"|go ahead and|help me(?: to)?|try to|(?:can|could|would|will) you"
    r"|(?:i|we)(?: would|'d)? (?:want|need|like|have)(?: you)? to|(?:in|inside|for) \S+)\b)*"
)
_QUOTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"", re.DOTALL)
_TAG = re.compile(r"(?<!\S)@\S*[^\s.,;?!]")
_HANDS_OFF = re.compile(
    r"\b(?:don't|do not|without) (?:chang|edit|modify|touch|mak)\w* (?:any ?)"
    r"(?:thing|files?|code|changes|edits)\s*(?:yet\s*)?(?:[.,;!?]|$)"
)
_ORDER = re.compile(rf"{_CHANGE_VERB} (?!(?:\S+ )?(?:is|are|was|fails|crashes|seems|doesn't)\b)")
_NOT_AN_EDIT = re.compile(
    r"\w+ (?:me|us|sure|sense)\b|(?:write|make|create|build) (?:an?|the) (?:\w+ )?"
    r"(?:summary|overview|explanation|list|plan|project)\b|use \S+ to (?:find|tell|see|check)\b"
)
_OBLIGATION = re.compile(r"\b(?:should|shouldn't|ought|must|needs? to|has to|have to)\b")
_FOLLOW_UP = re.compile(r"\b(?:the same|same for|likewise)\b")


def from_wording(request: str, earlier: Sequence[str] = ()) -> Expectation:
    """Read English wording that leaves no doubt. All else is `open`."""
    text = request[:LONGEST_READ].lower().replace("’", "'")
    text = _TAG.sub("", _QUOTED.sub("x", text))
    if _HANDS_OFF.search(text):
        return "answer"
    readings = [_sentence(part) for part in re.split(r"(?<=[.?!;])\s+|\n", text) if part.strip()]
    if "change" in readings:
        return "change"
    if "answer" in readings and "open" not in readings:
        return "answer"
    if earlier and _FOLLOW_UP.search(text):
        return from_wording(earlier[-1], earlier[:-1])
    return "open"


def _sentence(sentence: str) -> Expectation | None:
    """None for a sentence that asks for nothing, and `open` for one that may ask for either."""
    bare = _LEAD_IN.sub("", sentence)
    asked = sentence.rstrip().endswith("?")
    question = re.match(rf"{_QUESTION_WORD}\b(?! about)|{_AUXILIARY}\b(?! not| the same)", bare)
    if question and (asked or not re.match(r"when|where|do|have", bare)):
        return "open" if re.search(r"\bpossible\b|\byou mind\b", bare) else "answer"
    telling = re.match(rf"{_TELL_VERB}\b", bare)
    clauses = re.split(r"[,:] | - |\band\b|\bthen\b|\bso\b", sentence)
    if any(_is_order(_LEAD_IN.sub("", clause)) for clause in clauses):
        return "open" if telling and re.search(rf"\b{_QUESTION_WORD} to\b", bare) else "change"
    if telling:
        return "answer"
    if _OBLIGATION.search(bare):
        return "open" if asked or re.match(r"(?:i|we)\b", bare) else "change"
    return "open" if asked else None


def _is_order(clause: str) -> bool:
    return bool(_ORDER.match(clause)) and not _NOT_AN_EDIT.match(clause)


async def from_model(run: Run) -> Expectation:
    """Ask the lead's model. An unusable reply leaves the contract open."""
    request = ModelRequest(
        system=built_in("intent")["role"],
        messages=[UserMessage.of(clip(run.state.request, QUESTION_TOKENS))],
        schema={
            "type": "object",
            "properties": {"wants": {"type": "string", "enum": ["change", "answer"]}},
            "required": ["wants"],
            "additionalProperties": False,
        },
        max_tokens=200,
        temperature=0,
    )
    reply = await ask(run, request, quiet=True)
    match = re.fullmatch(r"\W*(?:json\W*)?(?:\w+\W+)?(change|answer)\W*", reply.text.lower())
    return "open" if match is None else "change" if match[1] == "change" else "answer"
