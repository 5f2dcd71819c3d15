"""Plain English openings, which spare the model a question. The rest is asked when it matters."""

import re

from agents.deck.request.parts import MentionRole, PartKind

_LEAD_IN = re.compile(
    r"(?:@\S+|\W|(?:please|pls|(?:can|could|would|will) you|now|also|then|just|and|but|so|ok|let's"
    r"|(?:i|we)(?: would|'d)? (?:want|need|like)(?: you)? to|(?:in|for) @?\S+)\b)*"
)
_ORDER = re.compile(
    "add|bump|change|convert|create|delete|document|drop|extract|fix|implement|make|modify|move"
    "|refactor|remove|rename|replace|rewrite|set|update|use|write"
)
_OPENINGS: dict[PartKind, str] = {
    "context": r"(?:thanks|thank you|hi|hello|hey)\W*$"
    r"|(?:don't|do not) (?:touch|change|edit|modify)",
    "answer": r"(?:what|why|how|where|which|who|when|is|are|does|did)\b(?! about| not).*\?"
    r"|(?:what|why|how|where) (?:is|are|do|does)\b"
    r"|(?:explain|describe|summari[sz]e|tell me|show me)\b",
    "run": r"(?:(?:re-?)?run|execute|install|commit)\b(?! (?:should|must|is|fails|crashes)\b)",
    "change": rf"(?:{_ORDER.pattern})\b(?![(.]\w| (?:me|sense|is|of)\b)"
    r"|(?!(?:i|we|should) ).*\b(?:should|shouldn't|must|needs|has to)\b[^?]*$",
}
_STATEMENT = re.compile(r"\b(?:is|are|was|were|has|have|had|the|it|this|that|i|we|but|when)\b")
_FILLER = (
    r"(?: (?:the|a|old|unused|function|method|class|file|constant|one in))* [@`'\"]?(?:\S+[./:])?$"
)
_ROLES: dict[MentionRole, str] = {
    "keep": r"\b(?:except(?: for)?|but not|apart from|other than|all but"
    r"|(?:don't|not|never|without) (?:touch|chang|edit|modify)\w*)",
    "source": r"\b(?:like|as|as in|see|according to|based on|next to|after|before|below|above"
    r"|similar to|(?:described|documented|specified|shown) in|match|matches|following)",
    "remove": r"\b(?:remove|delete|drop|rename|get rid of)",
}


def kind_of(words: str) -> PartKind | None:
    bare = _bare(words)
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, bare)), None)


def opens_with_order(words: str, verb: str = "") -> bool:
    first = _bare(words).partition(" ")[0]
    return bool(_ORDER.fullmatch(first)) and verb in ("", first) and kind_of(words) == "change"


def is_statement(words: str) -> bool:
    """English that reports something, as far as its small words show."""
    bare = _bare(words)
    subject = re.match(r"(?:i|we|it|this|that|the|there|when|my|our|\S+ (?:is|was|\w+s))\b", bare)
    return bool(subject and _STATEMENT.search(bare))


def role_of(mention: str, words: str) -> MentionRole | None:
    """The role that the words just before the mention give it."""
    match = re.search(rf"(?<!\w){re.escape(mention)}(?!\w)", words)
    if not match:
        return None
    before, after = _plain(words[: match.start()]), _plain(words[match.end() :])
    if re.match(r"\W* (?:alone|untouched|unchanged|as it is|as is)\b", after):
        return "keep"
    role = next((role for role, cue in _ROLES.items() if re.search(cue + _FILLER, before)), None)
    # "Remove the total line" and "remove parse's cache" do not remove the definition.
    whole = r"[`'\"()]*(?:\W*$|[,;]| (?:to|and|function|method|class|constant|file|everywhere)\b)"
    return None if role == "remove" and not re.match(whole, after) else role


def _bare(words: str) -> str:
    text = _plain(words)
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


def _plain(words: str) -> str:
    return words.lower().replace("’", "'")
