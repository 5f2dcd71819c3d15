"""Calls in Python's syntax. They are parsed, never evaluated, and take literals only."""

import ast
import json
import re
import warnings

from agents.patterns import regex
from protoagent.providers.recovery.cursor import Cursor, RawToolCall, Unreadable

_START = regex(r"\[?\s*[A-Za-z_][\w.]*\(")
_STRING = "|".join(
    rf"{quote}(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+{quote}"
    for quote in ('"""', "'''", '"', "'")
)
_TOKEN = regex(rf"""(?P<string>{_STRING})|[()\[\]"']""", re.DOTALL)
_BARE_NEWLINE = regex(r"(\\.)|\n", re.DOTALL)
_JSON_CONSTANTS = {"true": True, "false": False, "null": None}


def python_call(cursor: Cursor) -> list[RawToolCall] | None:
    """`read(path="a.py")`, or a list of such calls."""
    if not cursor.sees(_START):
        return None
    source = _TOKEN.sub(_escape_newlines, _take_expression(cursor))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
        return [_call(node) for node in (tree.elts if isinstance(tree, ast.List) else [tree])]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise Unreadable("write each argument as name=value, with a literal value") from error


def _take_expression(cursor: Cursor) -> str:
    start, depth = cursor.position, 0
    for token in _TOKEN.finditer(cursor.text, start):
        if token["string"]:
            continue
        if token[0] in "\"'":
            break
        depth += 1 if token[0] in "([" else -1
        if depth == 0:
            cursor.position = token.end()
            return cursor.text[start : token.end()]
    raise Unreadable("a string or a bracket is not closed")


def _escape_newlines(token: re.Match[str]) -> str:
    if token[0].startswith(('"""', "'''", "(", "[")):
        return token[0]
    return _BARE_NEWLINE.sub(lambda found: found[1] or "\\n", token[0])


def _call(node: ast.expr) -> RawToolCall:
    match node:
        case ast.Call(func=ast.Name(id="print"), args=[ast.Call() as printed], keywords=[]):
            return _call(printed)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[]):
            if all(keyword.arg for keyword in node.keywords):
                return RawToolCall(name, {k.arg: _literal(k.value) for k in node.keywords})
    raise ValueError


def _literal(node: ast.expr) -> object:
    if isinstance(node, ast.Name) and node.id in _JSON_CONSTANTS:
        return _JSON_CONSTANTS[node.id]
    # Tuples become lists; sets, bytes and the like raise.
    return json.loads(json.dumps(ast.literal_eval(node), allow_nan=False))
