"""What sends an edit back before anyone sees it: a new syntax error, or code left out."""

import json
import re
import warnings
from collections.abc import Callable
from typing import NamedTuple

from agents.workspace.alignment import differences
from context_loom.parsing import language_of, syntax_errors

_ELISION = re.compile(
    r"""\s*(?:\#|//|\{?/\*|<!--|--|;)+[\s(\[]*(?:
        \.\.\.|…
        | (?:the\ )?(?:rest|remainder)\ of\ (?:the\ )?(?:code|file|class|function|method|module)
        | (?:(?:all|the|keep)\ )*(?:rest|remaining|existing|others?|previous|original|same)\b.{0,60}
          (?:\b(?:unchanged|as\ before|as\ is|the\ same|omitted|here)|\.\.\.|…)\W*$
        | unchanged\W*$
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_JSON_WITH_COMMENTS = re.compile(r"(?:[tj]sconfig[^/]*|\.vscode/.*|devcontainer|\.eslintrc)\.json$")
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%")
_TYPE_PARAMETERS = re.compile(r"\s*(?:(?:async )?def \w+\[|class \w+\[|type \w+)")


class _Fault(NamedTuple):
    line: int
    message: str


def objection(path: str, before: str, after: str) -> str | None:
    """Why the text must not become `after`, if there is a reason."""
    old, new = before.split("\n"), after.split("\n")
    if reason := elision(path, old, new):
        return reason
    if fault := _new_fault(path, before, after):
        line = min(fault.line, len(new))
        shown = new[line - 1].strip()[:200]
        return f"That would break the syntax of {path} at line {line}: {fault.message}\n{shown}"
    return None


def elision(path: str, old: list[str], new: list[str]) -> str | None:
    """The objection to a new comment that takes the place of code, if there is one."""

    def size(lines: list[str]) -> int:
        return sum(1 for line in lines if line.strip() and not _ELISION.match(line))

    known = {line.strip() for line in old}
    for block in differences(old, new):
        added = new[block.new_start : block.new_end]
        comments = (line.strip() for line in added if _ELISION.match(line))
        comment = next((comment for comment in comments if comment not in known), None)
        if comment and (size(added) < size(old[block.start : block.end]) or size(new) < size(old)):
            return f"The comment `{comment}` stands in for code in {path}. Write that code out."
    return None


def _new_fault(path: str, before: str, after: str) -> _Fault | None:
    parse = _PARSERS.get(language_of(path) or path.rpartition(".")[2].lower())
    if parse and after.strip():
        fault = _attempt(parse, path, after)
        if not (fault and before.strip() and _attempt(parse, path, before)):
            return fault
    # In a file that was broken already, only a further error in the edited lines counts.
    lines = syntax_errors(path, after)
    known = syntax_errors(path, before) if lines else []
    if known:
        blocks = differences(before.split("\n"), after.split("\n"))
        edited = (n for n in lines if any(b.new_start < n <= b.new_end for b in blocks))
        lines = list(edited) if len(lines) > len(known) else []
    return _Fault(lines[0], "invalid syntax") if lines else None


def _attempt(parse: Callable[[str, str], _Fault | None], path: str, text: str) -> _Fault | None:
    try:
        return parse(path, text)
    except (RecursionError, MemoryError):
        return _Fault(1, "it is nested too deeply")


def _python(path: str, text: str) -> _Fault | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        # The project may use Python 3.12's syntax, which an older interpreter cannot compile.
        newer = "f-string" in error.msg or _TYPE_PARAMETERS.match(error.text or "")
        if not newer or isinstance(error, IndentationError) or syntax_errors(path, text):
            return _Fault(error.lineno or 1, error.msg)
    return None


def _json(path: str, text: str) -> _Fault | None:
    try:
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        commented = _JSON_WITH_COMMENTS.search(path) and not syntax_errors(".js", f"({text}\n)")
        return None if commented else _Fault(error.lineno, error.msg)
    return None


def _toml(path: str, text: str) -> _Fault | None:
    import tomllib

    try:
        tomllib.loads(text)
    except ValueError as error:
        message, _, place = str(error).partition(" (at ")
        line = re.search(r"\d+", place)
        return _Fault(int(line[0]) if line else text.count("\n") or 1, message)
    return None


def _yaml(path: str, text: str) -> _Fault | None:
    import yaml

    try:
        list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        fault = _Fault(mark.line + 1 if mark else 1, getattr(error, "problem", "invalid character"))
        return None if _TEMPLATE.search(text) else fault
    return None


_PARSERS = {"python": _python, "json": _json, "toml": _toml, "yaml": _yaml, "yml": _yaml}
