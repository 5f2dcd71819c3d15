"""Cut a request into sentences and clauses by its layout and punctuation, losing no text."""

import re
from dataclasses import dataclass, field

from agents.patterns import regex

LONGEST_LINE = 4_000
"""Characters. Of a longer one, only the ends are words, and the rest is pasted material."""
_TRANSCRIPT = regex(r"\$ \S|>>> |Traceback \(|panic: |[\w.]*(?:Error|Exception)(?::|$)")
_CODE_LINE = regex(r"(?: {2}|\t)\s*\S|.*[{};]\s*$|\s*(?:def|class) \w+.*:\s*$")
_LIST_MARK = regex(r"\s*(?:[-*•]|\d{1,3}[.)])\s+(?:\[[ x]\]\s+)?")
_FENCE = regex(r"\s*(?:```|~~~)")
ENCLOSED = regex(
    r"""`[^`\n]+`|"[^"\n]*"|“[^”\n]*”|„[^“\n]*“|«[^»\n]*»|「[^」\n]*」|(?<!\w)'[^'\n]*'(?!\w)"""
)
_BRACKETED = regex(r"\([^()\n]*\)|\[[^\[\]\n]*\]|\{[^{}\n]*\}")
_SENTENCE_END = regex(
    r"(?<!\b[a-z]\.[a-zA-Z])(?<!\betc)(?<!\bvs)[.?!;؟।]+\s+(?!@\S+$)|[。？！；]+\s*"
)
# Conjunctions are a closed class, and one that is missing here only makes a part longer.
_JOINT = regex(
    r",\s+|[，、]|\s+(?=(?:and|then|but|plus|und|sowie|et|puis|y|e|en|och|og|oraz|ve|и|а|і)\s)"
)


@dataclass
class Sentence:
    text: str
    pasted: list[str] = field(default_factory=list)


def split_sentences(request: str) -> list[Sentence]:
    """Pasted material goes with the sentence before it, or else with the first one."""
    sentences: list[Sentence] = []
    leading: list[str] = []
    for text, pasted in _blocks(request):
        if not pasted:
            sentences += (Sentence(piece.strip()) for piece in _cut(text, _SENTENCE_END))
        elif sentences:
            sentences[-1].pasted.append(text)
        else:
            leading.append(text)
    if not sentences:
        return [Sentence("".join(leading[-1:]).strip()[:LONGEST_LINE], leading)]
    sentences[0].pasted[:0] = leading
    return sentences


def split_clauses(sentence: str) -> list[str]:
    """Pieces that join up to the sentence again."""
    return _cut(sentence, _JOINT) or [sentence]


def _blocks(request: str) -> list[tuple[str, bool]]:
    """Each line, and whether it was pasted. A line that was only wrapped joins the one before."""
    blocks: list[tuple[str, bool]] = []
    fenced = transcript = wrapped = False
    for line in request.removeprefix("\ufeff").strip("\r\n").splitlines():
        fence, item = _FENCE.match(line), _LIST_MARK.match(line)
        transcript = bool(line.strip()) and (transcript or bool(_TRANSCRIPT.match(line)))
        code = bool(blocks) and not item and bool(_CODE_LINE.match(line))
        pasted = bool(fenced or fence or transcript or code)
        if pasted:
            blocks.append((line, True))
        elif len(line) > LONGEST_LINE:
            edge = LONGEST_LINE // 4
            blocks += [(line[:edge], False), (line[edge:-edge], True), (line[-edge:], False)]
        elif wrapped and not item and line[:1].islower():
            blocks[-1] = (f"{blocks[-1][0]} {line}", False)
        elif line.strip():
            blocks.append((line[item.end() :] if item else line, False))
        fenced ^= bool(fence) and line.count("```") != 2
        # An exception's own line closes a traceback.
        transcript &= not re.match(r"[\w.]*(?:Error|Exception)\b", line)
        wrapped = (
            not pasted and len(line) >= 60 and len(blocks[-1][0] if blocks else "") < LONGEST_LINE
        )
    return blocks


def _cut(text: str, at: re.Pattern[str]) -> list[str]:
    masked = text
    for enclosure in (ENCLOSED, _BRACKETED):
        masked = enclosure.sub(lambda match: "x" * len(match[0]), masked)
    ends = [match.end() for match in at.finditer(masked)]
    pieces = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece.strip()]
