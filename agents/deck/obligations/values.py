"""Whether the numbers and quoted text of a request are in a change."""

import math
import re
from contextlib import suppress

from agents.deck.obligations.edits import Edit
from agents.patterns import regex

_NUMBER = regex(r"(?<![\w.])\d[\d_]*(?:\.\d+)?(?:e-?\d+)?(?![\d.]\d)")
_LITERAL = regex(rf"""{_NUMBER.pattern}|"[^"\n]*"|'[^'\n]*'""")
_UNITS = (1, 100, 1000, 60, 3600, 86_400, 60_000, 1024, 1024**2, 10**6, 7, 24)
"""A request says 21% or 2 minutes where the code says 0.21 or 120."""


def has_value(text: str, value: str) -> bool:
    if not re.fullmatch(r"\d[\d.,e-]*", value):
        return value.strip().casefold() in text.casefold()
    if re.search(rf"(?<![\d.]){re.escape(value)}(?:\.0|\.\d+\.\d+)?(?!\.?\d)", text):
        return True
    wanted = _numbers(value.replace(",", "."), whole=True) + _numbers(
        value.replace(",", ""), whole=True
    )
    scaled = [x for n in wanted for unit in _UNITS for x in (n * unit, n / unit)]
    scaled += [x for n in wanted for x in (1 + n / 100, 1 - n / 100)]
    return any(math.isclose(found, x) for found in _numbers(text) for x in scaled)


def literal_hunks(edit: Edit) -> list[bool]:
    """For each hunk, whether its lines differ in nothing but literals."""
    return [
        list(map(without_literals, old)) == list(map(without_literals, new))
        for file in edit
        for old, new in file.hunks
    ]


def without_literals(line: str) -> str:
    return _LITERAL.sub("0", line)


def _numbers(text: str, *, whole: bool = False) -> list[float]:
    numbers = []
    for number in [text] if whole else _NUMBER.findall(text):
        with suppress(ValueError):
            numbers.append(float(number))
    return numbers
