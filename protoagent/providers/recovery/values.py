"""JSON as models write it.

Forgiven: raw control characters, unknown escapes, any style of quotes, bare keys and words,
Python's constants, trailing commas and the last braces. Refused: a string that is not closed, and
quotes that are not escaped. General repair libraries guess at both, and the guess goes into a file.
"""

import json
import math
import re
from typing import Any

from agents.patterns import regex
from protoagent.providers.recovery.cursor import Cursor, Unreadable

MAX_DEPTH = 64

_QUOTED = regex(r"""\"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'""", re.DOTALL)
_VERBATIM = regex(r'(<\|"\|>|<escape>)(.*?)\1', re.DOTALL)
_ESCAPE = regex(r'\\u[0-9a-fA-F]{4}|\\.|"', re.DOTALL)
_BARE_KEY = regex(r"[\w$-]+")
_BARE_VALUE = regex(r"""(?!\.\.\.)[^,{}\[\]"'<\n]++(?=\s*[,}\]])""")
_NUMBER = regex(r"-?(?:0|[1-9]\d{0,99})(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
# Only where the model itself ended the call: before a closing tag or fence, or at the very end.
_IN_PLACE_OF_BRACE = regex(r"</|<\||<｜|```|\Z")


def read_value(cursor: Cursor, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise Unreadable(f"the arguments are nested more than {MAX_DEPTH} deep")
    if cursor.take_text("{"):
        return _read_object(cursor, depth + 1)
    if cursor.take_text("["):
        return _read_array(cursor, depth + 1)
    if (string := _read_string(cursor)) is not None:
        return string
    if word := cursor.take(_BARE_VALUE):
        return scalar(word[0].strip())
    raise _expected("a complete value", cursor)


def read_whole(text: str) -> Any:
    """The one value that the text holds."""
    cursor = Cursor(text)
    value = read_value(cursor)
    if not cursor.at_end():
        raise _expected("nothing more", cursor)
    return value


def scalar(word: str) -> Any:
    """The number or constant that the word spells, or else the word."""
    if _NUMBER.fullmatch(word) and math.isfinite(float(word)):
        return json.loads(word)
    return _CONSTANTS.get(word.lower(), word)


def _read_object(cursor: Cursor, depth: int) -> dict[str, Any]:
    members: dict[str, Any] = {}
    while not cursor.take_text("}"):
        bare = cursor.take(_BARE_KEY)
        key = bare[0] if bare else _read_string(cursor)
        if key is None or not cursor.take_text(":"):
            raise _expected("a key and a colon", cursor)
        members[key] = read_value(cursor, depth)
        if not cursor.take_text(","):
            if cursor.take_text("}") or cursor.sees(_IN_PLACE_OF_BRACE):
                break
            raise _expected("a comma or a closing brace (escape quotes inside strings)", cursor)
    return members


def _read_array(cursor: Cursor, depth: int) -> list[Any]:
    items = []
    while not cursor.take_text("]"):
        items.append(read_value(cursor, depth))
        if not cursor.take_text(","):
            if cursor.take_text("]"):
                break
            raise _expected("a comma or a closing bracket", cursor)
    return items


def _read_string(cursor: Cursor) -> str | None:
    if verbatim := cursor.take(_VERBATIM):
        return verbatim[2]
    if not (quoted := cursor.take(_QUOTED)):
        return None
    body = _ESCAPE.sub(_json_escape, quoted[0][1:-1])
    return str(json.loads(f'"{body}"', strict=False))


def _json_escape(found: re.Match[str]) -> str:
    escape = found[0]
    if escape == "\\'":
        return "'"
    valid = len(escape) == 6 or escape[1:] in tuple('"\\/bfnrt')
    # What is left is a quote inside single quotes, or a backslash meant as such, as in `\d`.
    return escape if valid else "\\" + escape


def _expected(what: str, cursor: Cursor) -> Unreadable:
    ahead = cursor.text[cursor.position : cursor.position + 20]
    return Unreadable(f"expected {what} at {ahead!r}" if ahead else f"expected {what} at the end")
