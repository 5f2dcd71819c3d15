"""Read the unified diffs and search/replace blocks that some models write in place of code."""

import re
from itertools import groupby

_BLOCK = re.compile(
    r"^[ \t]*<{3,9} ?SEARCH[^\n]*\n(.*?)^[ \t]*={3,9}[ \t]*\n(.*?)^[ \t]*>{3,9} ?REPLACE",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_HUNK = re.compile(r"^@@.*\n((?:(?!--- .*\n\+\+\+ )[-+ \\].*\n|\n)+)", re.MULTILINE)
_DIFF = re.compile(r"^(?:`{3,}diff|\+\+\+ \S.*)\n(?!@@|---|diff )", re.MULTILINE)


def replacements(reply: str) -> list[tuple[str, str]]:
    """Each old text with its new one. Line numbers are not believed, as models miscount."""
    reply = reply.replace("\r\n", "\n") + "\n"
    if blocks := _BLOCK.findall(reply):
        return blocks
    pairs = map(_sides, _HUNK.findall(_DIFF.sub("@@\n", reply)))
    return [pair for pair, _ in groupby(pairs) if pair[0] != pair[1]]


def _sides(hunk: str) -> tuple[str, str]:
    lines = [line or " " for line in hunk.rstrip("\n").split("\n")]
    old, new = ("".join(f"{x[1:]}\n" for x in lines if x[0] in signs) for signs in (" -", " +"))
    return old, new
