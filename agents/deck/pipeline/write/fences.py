"""Find the code in a reply."""

import re
from typing import NamedTuple

from agents.deck.pipeline.view import is_code

_FENCE = re.compile(r"( *)(`{3,}|~{3,})[ \t]*([^`]*)")


class Code(NamedTuple):
    text: str
    is_fenced: bool
    """Whether a fence opened it and another closed it."""


class _Fence(NamedTuple):
    line: int
    indent: int
    mark: str
    info: str


def code_in(reply: str, path: str, prefill: str = "") -> Code:
    """The first fenced block, or all of a reply that has none."""
    lines = _unprefilled(reply.replace("\r\n", "\n"), prefill).split("\n")
    fences = _fences(lines)
    if not fences:
        return Code("\n".join(lines).strip("\n"), False)
    opening, *later = fences
    later = [f for f in later if f.mark.startswith(opening.mark) and f.indent <= opening.indent]
    closing = next(iter(later), None) if is_code(path) else _outer_closing(later)
    body = lines[opening.line + 1 : closing.line if closing else None]
    text = "\n".join(line.removeprefix(" " * opening.indent).rstrip("\r") for line in body)
    return Code(text.strip("\n"), closing is not None)


def _fences(lines: list[str]) -> list[_Fence]:
    matches = ((number, _FENCE.fullmatch(line.rstrip())) for number, line in enumerate(lines))
    return [_Fence(number, len(m[1]), m[2], m[3]) for number, m in matches if m]


def _outer_closing(fences: list[_Fence]) -> _Fence | None:
    """A document may hold blocks of its own, and models do not lengthen the fence around it."""
    pending = list(fences)
    while pending:
        fence = pending.pop(0)
        if not fence.info and (not pending or pending[0].info):
            return fence
        del pending[:1]
    return None


def _unprefilled(reply: str, prefill: str) -> str:
    """Drop a prefill that the model did not continue, but answered afresh."""
    if not prefill or not reply.startswith(prefill):
        return reply
    rest = reply[len(prefill) :]
    opening, _, begun = prefill.partition("\n")
    first = next(iter(_fences(rest.split("\n"))), None)
    reopens = first and (first.mark + first.info == opening or first.info == "diff")
    starts_fenced = first and first.line == 0 and len(rest.strip().split("\n")) > 2 and not begun
    repeats = begun.strip() and rest.lstrip().startswith(begun.strip().split("\n")[0])
    return rest if (reopens and first and first.info) or starts_fenced or repeats else reply
