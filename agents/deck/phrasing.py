"""What a request's English wording says that it wants. A doubt is left to the model."""

import re
from collections.abc import Sequence
from typing import Literal

from agents.core.outcome import Expectation

LONGEST_READ = 20_000
"""Characters of a request that are read for its intent. Beyond that it is pasted material."""

Reading = Expectation | Literal["wish"] | None
"""A wish says how things should be, which is an order unless it only leads up to a question."""


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


_CHANGE_VERB = _any_of("""
    accept add address adjust allow alter annotate append apply avoid break_up build bump cache cap
    catch change clamp clean close combine comment configure convert correct create decrease
    deduplicate define delete deprecate develop disable disallow document double drop edit
    eliminate emit enable enforce ensure escape exclude export expose extend extract finish fix
    format generate get_rid_of guard halve handle harden hide hook implement import improve include
    increase indent initiali[sz]e inline insert integrate introduce limit log lower lowercase make
    mark merge migrate moderni[sz]e modify move normali[sz]e optimi[sz]e parametri[sz]e parse pass
    patch pin polish port prepend prevent put raise redesign reduce refactor reformat reject remove
    rename reorder reorgani[sz]e repair replace resolve restore restrict restructure retry return
    revert revise reword rework rewrite round saniti[sz]e scaffold send separate set shorten silence
    simplify skip sort speed_up split stop store strip support swap switch take_out throw tidy
    translate treat trim turn tweak uncomment undo unify update upgrade uppercase use validate wire
    wrap write
    (?:give|teach|let|have)(?!_a_look)
    (?:don't|do_not|never)_(?:let|allow|accept|return|raise|throw|crash|log|print|swallow)
    default_the get(?=_.*_(?:passing|working|green|to_pass|to_work))
""")
_TELL_VERB = _any_of(r"""
    analy[sz]e compare describe explain find identify know locate outline review summari[sz]e
    understand wonder suggest recommend any_idea check_(?:whether|if)
    (?:tell|give|teach|let|walk)_(?:me|us)
    show(?=_(?:me|us|how|what|where|which)\b) (?:list|count)(?=_(?:how|what|the|all|every)\b)
""")
_QUESTION_WORD = _any_of("how whats? when where which who whose why")
_AUXILIARY = _any_of("am are can could did do does has have is may should was were will would")
_POLITE = r"please|pls|plz|kindly|(?:can|could|would|will) you|any chance you (?:can|could)"
_PLAN = r"(?:i|we)(?: would|'d)? (?:want|need|like|have) to"

_TYPOGRAPHY = str.maketrans("’“”\xa0", '\'"" ')
_PASTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|^(?:    |\t)[^\n]*", re.S | re.M)
_TAG = re.compile(r"(?<!\S)@\S*[^\s.,;?!]")
_LEAD_IN = re.compile(
    rf"^(?:\W+|(?:{_POLITE}|{_PLAN}|now|also|then|just|quickly|next|first|ok|okay|so|and|but|hey|hi"
    r"|let'?s|go(?: ahead)?(?: and)?|help me(?: to)?|(?:try|time|your task is) to|i think"
    r"|i(?= wonder)|(?:i|we)(?: would|'d)? (?:want|need|like) you to|(?:in|inside|for) \S+)\b)*"
)
_HANDS_OFF = re.compile(
    r"\b(?:(don't|do not|no need to)|without) (?:chang|edit|modify|touch|mak|apply)\w* "
    r"(?:any ?(?:thing|files?|code|changes|edits)|it)\s*(?:yet\s*)?(?:[.,;!?]|$)"
)
_QUESTION = re.compile(rf"{_QUESTION_WORD}\b(?! about)|{_AUXILIARY}(?:n't)?\b(?! not| the same)")
_NO_QUESTION = re.compile(
    r"whe(?:n|re) (?!is|are|do)|(?:do|have|which|\w+n't)\b"
    r"|(?:should|[cw]ould|will|can|may|has|was) (?!(?:i|we|the|it|this|there)\b)"
)
"""Openings that ask only if the sentence ends in a question mark."""
_PROPOSAL = re.compile(r"\bpossible\b|^why not\b|^(?:can|could) (?:we|.* be)\b|\byou mind\b")
_IN_A_FILE = re.compile(r"\b(?:in|to) (?:an?|the|its) (?:readme|comment|docstring|docs|error|log)")
_ORDER = re.compile(
    rf"{_CHANGE_VERB}(?:[ :]|\W*$)(?!of\b|and\b|(?:(?!what)\S+ )?"
    r"(?:is|are|was|fails|crashes|seems|doesn't)\b)"
)
_NOT_AN_EDIT = re.compile(
    r"\w+ (?:me|us|sense|down|a guess|(?:type|value) of)\b"
    r"|use .* to (?:answer|find|tell|see|check)\b"
    r"|(?:write|make|create|generate|give) (?:an?|the) (?:\w+ )?"
    r"(?:summary|overview|explanation|example|list|plan|poem|haiku)"
    r"(?:\W*$| (?:of|for|about)\b(?!.*\.\w))"
)
_FIRM = re.compile(
    rf"\b(?:{_POLITE}|then)\b|\b(?:fix|correct|repair)\W*$"
    rf"|\b{_CHANGE_VERB} (?:it|them|this|that|the|an?|its|one|any|all)\b"
)
_WISH = re.compile(
    r"^(?!(?:i|we) (?:should|must|ought))(?:.*\b(?:should|shouldn't|ought|must|needs|ha(?:s|ve) to"
    r"|(?<!no )(?:need|supposed|meant) to|had better"
    r"|(?:would|it'd) be (?:nice|good|great|better))\b"
    r"|(?:(?:i|we)(?: would|'d)? )?(?:want|need|like) "
    r"(?!.*\b(?:explan|overview|summary|help|advice|opinion|answer|list\b))(?:an?|the|it|this)\b"
    r"|(?:when|if) .* (?:return|raise|throw) )"
)
_FOLLOW_UP = re.compile(r"\b(?:the same|same for|likewise)\b")


def from_wording(request: str, earlier: Sequence[str] = ()) -> Expectation:
    """Read the request clause by clause. Readings that disagree leave it `open`."""
    text = request[:LONGEST_READ].lower().translate(_TYPOGRAPHY)
    text = _TAG.sub("", _PASTED.sub("x", text))
    readings: list[Reading] = []
    for sentence in re.split(r"(?<=[.?!;])\s+|\n", text):
        reading = _sentence(sentence.strip())
        # What follows a question may be pasted code, in which `import os` reads as an order.
        doubtful = reading == "change" and "answer" in readings and not _FIRM.search(sentence)
        readings.append("open" if doubtful else reading)
    hands_off = _HANDS_OFF.search(text)
    if "change" in readings:
        return "open" if hands_off and hands_off[1] else "change"
    if "answer" in readings or (hands_off and "wish" not in readings):
        return "answer" if hands_off or not {"open", "wish"} & set(readings) else "open"
    if "wish" in readings:
        return "change"
    if earlier and _FOLLOW_UP.search(text):
        return from_wording(earlier[-1], earlier[:-1])
    return "open"


def _sentence(sentence: str) -> Reading:
    """None for a sentence that asks for nothing."""
    asked = sentence.endswith("?")
    clauses = re.split(r"(?<=[,:]) | [-–—] ", sentence)
    readings = [_clause(clause, asked) for clause in clauses]
    orders = [clause for clause, r in zip(clauses, readings, strict=True) if r == "change"]
    if "answer" in readings and orders:
        # In "the add, remove and sort methods" the verbs are names.
        last = orders[-1] == clauses[-1] and _is_order(orders[-1])
        first = readings[0] == "change" and re.match(r"(?:and|then)\b", clauses[-1])
        return "change" if first or (last and _FIRM.search(orders[-1])) else "open"
    if orders:
        return "open" if asked and not re.search(_POLITE, sentence) else "change"
    if "open" in readings or "answer" in readings:
        return "open" if "open" in readings else "answer"
    return "open" if asked else "wish" if "wish" in readings else None


def _clause(clause: str, asked: bool) -> Reading:
    bare = _LEAD_IN.sub("", clause)
    if _QUESTION.match(bare) and (asked or not _NO_QUESTION.match(bare)):
        return "open" if _PROPOSAL.search(bare) else "answer"
    parts = re.split(r"\b(?:and|so)\b|(?=\bthen\b)", clause)
    orders = [part for part in parts if _is_order(part)]
    if any(re.match(rf"{_TELL_VERB}\b", _LEAD_IN.sub("", part)) for part in parts):
        if _is_order(parts[0]):
            return "change"
        # After "how" or "what", a verb may belong to the thing that is asked about.
        firm = r"\b(?:then|fix)\b" if re.search(rf"\b{_QUESTION_WORD}\b", bare) else _FIRM
        if any(re.search(firm, order) for order in orders) and "how to" not in bare:
            return "change"
        return "open" if orders or _IN_A_FILE.search(bare) else "answer"
    if orders:
        return "wish" if re.match(_PLAN, clause) else "change"
    return "wish" if _WISH.match(bare) else None


def _is_order(words: str) -> bool:
    bare = _LEAD_IN.sub("", words)
    return bool(_ORDER.match(bare)) and not _NOT_AN_EDIT.match(bare)
