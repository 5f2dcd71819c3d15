"""Find the code in a reply: a fenced block, a unified diff or search/replace blocks."""

import re
from itertools import groupby
from typing import NamedTuple

from agents.deck.pipeline.view import is_code
from agents.patterns import regex

_FENCE = regex(r"^( *)(`{3,}|~{3,})[ \t]*([^`\n]*?)[ \t]*$", re.MULTILINE)
_BLOCK = regex(
    r"^[ \t]*<{3,9} ?SEARCH[^\n]*\n(.*?)^[ \t]*={3,9}[ \t]*\n(.*?)^[ \t]*>{3,9} ?REPLACE",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_HUNK = regex(r"^@@.*\n((?:(?!--- .*\n\+\+\+ )[-+ \\].*\n|\n)+)", re.MULTILINE)
_DIFF = regex(r"^(?:`{3,}diff|\+\+\+ \S.*)\n(?!@@|---|diff )", re.MULTILINE)


class Code(NamedTuple):
    text: str
    is_fenced: bool
    """Whether a fence opened it and another closed it."""


def code_in(reply: str, path: str, prefill: str = "") -> Code:
    """The first fenced block, or all of a reply that has none."""
    reply = _unprefilled(reply.replace("\r\n", "\n"), prefill)
    if not (opening := _FENCE.search(reply)):
        return Code(reply.strip("\n"), False)
    indent, mark, _ = opening.groups()
    later = _FENCE.finditer(reply, opening.end())
    fences = [fence for fence in later if fence[2].startswith(mark) and fence[1] <= indent]
    # A document may hold blocks of its own, and models do not lengthen the fence around it.
    while fences and not is_code(path) and (fences[0][3] or (fences[1:] and not fences[1][3])):
        del fences[:2]
    body = reply[opening.end() : fences[0].start() if fences else None]
    return Code(body.replace(f"\n{indent}", "\n").strip("\n"), bool(fences))


def _unprefilled(reply: str, prefill: str) -> str:
    """Drop a prefill that the model did not continue, but answered afresh."""
    rest, (opening, _, begun) = reply.removeprefix(prefill), prefill.partition("\n")
    first = _FENCE.search(rest)
    reopens = first and first[3] and (first[2] + first[3] == opening or first[3] == "diff")
    starts_fenced = _FENCE.match(rest) and rest.strip().count("\n") > 1 and not begun
    repeats = begun.strip() and rest.lstrip().startswith(begun.strip().split("\n")[0])
    return rest if reopens or starts_fenced or repeats else reply


def replacements(reply: str) -> list[tuple[str, str]]:
    """Each old text with its new one. Line numbers are not believed, as models miscount."""
    reply = reply.replace("\r\n", "\n") + "\n"
    pairs = _BLOCK.findall(reply) or map(_sides, _HUNK.findall(_DIFF.sub("@@\n", reply)))
    return [pair for pair, _ in groupby(pairs) if pair[0] != pair[1]]


def _sides(hunk: str) -> tuple[str, str]:
    lines = [line or " " for line in hunk.rstrip("\n").split("\n")]
    old, new = ("".join(f"{x[1:]}\n" for x in lines if x[0] in signs) for signs in (" -", " +"))
    return old, new
