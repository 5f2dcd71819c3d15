"""Whether an edit brings a new syntax error, and whether that is certain.

A grammar can lag behind its language, and a file's name only suggests its format. What they alone
object to is a doubt.
"""

import json
import keyword
import re
import warnings
from collections.abc import Callable
from typing import NamedTuple

from agents.patterns import regex
from agents.workspace.alignment import differences
from context_loom.notebooks import cells_of
from context_loom.parsing import language_of, syntax_errors

# Python's compiler takes about 150 bytes of memory for each character, the grammar about 45.
_LONGEST_COMPILED = 300_000
_JSON_WITH_COMMENTS = regex(r"(?:[tj]sconfig[^/]*|\.vscode/.*|devcontainer|\.eslintrc)\.json$")
_JINJA = regex(r"(?<!\$)\{\{|\{%")
_PLACEHOLDER = regex(r"\{\{.*\}\}|\{%|<%|\$\{?\w|@\w+@|%\(\w+\)s")
_TYPE_PARAMETERS = regex(r"\s*(?:(?:async )?def \w+\[|class \w+\[|type \w+)")
_WORD_BEFORE = regex(r"(\w+)\s*$")
_TOP_LEVEL_STATEMENT = regex(r"(?!(?:else|elif|except|finally)\b)[\w@]")


class SyntaxFault(NamedTuple):
    line: int
    message: str
    certain: bool


def new_fault(path: str, before: str, after: str) -> SyntaxFault | None:
    language = language_of(path) or path.rpartition(".")[2].lower()
    parse = _PARSERS.get(language)
    if language == "python" and len(after) > _LONGEST_COMPILED:
        skipped, old, new = _changed_statements(before, after)
        if max(len(old), len(new)) <= _LONGEST_COMPILED and not _attempt(_python, path, old):
            fault = _attempt(_python, path, new)
            # The cut may lie inside a string, so the grammar has a say on the whole text.
            certain = bool(fault and fault.certain and syntax_errors(path, after))
            return fault and SyntaxFault(fault.line + skipped, fault.message, certain)
        parse = None
    if (
        language == "ipynb"
        and cells_of(before) is None
        and not _attempt(_strict_json, path, before)
    ):
        parse = _strict_json  # A notebook of an older format must still stay JSON.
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
    return SyntaxFault(lines[0], "invalid syntax", certain=False) if lines else None


def _changed_statements(before: str, after: str) -> tuple[int, str, str]:
    """The number of lines above the top-level statements that differ, and both their texts."""
    old, new = before.split("\n"), after.split("\n")
    if not (blocks := differences(old, new)):
        return 0, "", ""
    first, last = blocks[0], blocks[-1]
    starts = [
        n
        for n, line in enumerate(old)
        if _TOP_LEVEL_STATEMENT.match(line) and not old[n - 1].startswith("@")
    ]
    start = max((n for n in starts if n < first.start), default=0)
    end = min((n for n in starts if n > last.end), default=len(old))
    return start, "\n".join(old[start:end]), "\n".join(new[start : end - last.end + last.new_end])


def _attempt(
    parse: Callable[[str, str], SyntaxFault | None], path: str, text: str
) -> SyntaxFault | None:
    try:
        return parse(path, text)
    except (RecursionError, MemoryError):
        return SyntaxFault(1, "it is nested too deeply", certain=True)


def _python(path: str, text: str) -> SyntaxFault | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line, misindented = error.lineno or 1, isinstance(error, IndentationError)
        grammar_objects = bool(syntax_errors(path, text))
        # The project may use Python 3.12's syntax, which an older interpreter cannot compile.
        newer = "f-string" in error.msg or _TYPE_PARAMETERS.match(error.text or "")
        if newer and not misindented and not grammar_objects:
            return None
        misplaced = "outside" in error.msg and "await" not in error.msg
        unknown = newer or _may_be_new_keyword(error) or not grammar_objects
        certain = misindented or misplaced or not unknown
        return SyntaxFault(line, error.msg, certain and not _near_placeholder(text, line))
    return None


def _may_be_new_keyword(error: SyntaxError) -> bool:
    """Python grows by soft keywords and string prefixes, which read as a name out of place."""
    line, column = error.text or "", (error.offset or 1) - 1
    word = _WORD_BEFORE.search(line[:column][-100:])
    follows = re.match(r"[\w'\"]", line[column:])
    return bool(word and follows and not keyword.iskeyword(word[1]))


def _json(path: str, text: str) -> SyntaxFault | None:
    try:
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        # JSON with comments, and JSON5, are JavaScript expressions.
        lenient = not syntax_errors(".js", f"({text}\n)")
        if lenient and _JSON_WITH_COMMENTS.search(path):
            return None
        one_per_line = error.msg == "Extra data" and error.colno == 1 and text[error.pos] in "{["
        doubtful = lenient or one_per_line or _near_placeholder(text, error.lineno)
        return SyntaxFault(error.lineno, error.msg, not doubtful)
    return None


def _strict_json(path: str, text: str) -> SyntaxFault | None:
    fault = _json(path, text)
    return fault and SyntaxFault(fault.line, "a notebook must be JSON", certain=True)


def _notebook(path: str, text: str) -> SyntaxFault | None:
    if cells_of(text) is not None:
        return None
    lacking = SyntaxFault(1, "a notebook needs `cells` with a `cell_type` and a `source`", True)
    return _strict_json(path, text) or lacking


def _toml(path: str, text: str) -> SyntaxFault | None:
    import tomllib

    try:
        tomllib.loads(text)
    except ValueError as error:
        message, _, place = str(error).partition(" (at ")
        number = re.search(r"\d+", place)
        line = int(number[0]) if number else text.count("\n") or 1
        # TOML 1.1 adds to inline tables, escapes and times, and tomllib may know only 1.0.
        newer = re.search(r"[{\\]|\d:\d", text.split("\n")[line - 1])
        return SyntaxFault(line, message, not (newer or _near_placeholder(text, line)))
    return None


def _yaml(path: str, text: str) -> SyntaxFault | None:
    import yaml

    try:
        list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        if _JINJA.search(text):
            return None
        mark = getattr(error, "problem_mark", None)
        line, message = mark.line + 1 if mark else 1, getattr(error, "problem", "invalid character")
        # PyYAML reads YAML 1.1, which is stricter than 1.2 about anchors and tabs.
        newer = isinstance(error, yaml.composer.ComposerError) or "\t" in text
        return SyntaxFault(line, message, not (newer or _near_placeholder(text, line)))
    return None


def _near_placeholder(text: str, line: int) -> bool:
    """Whether the file may be a template. A parser can stumble a line or two after the cause."""
    nearby = text.split("\n")[max(line - 3, 0) : line + 1]
    return any(_PLACEHOLDER.search(row[:1_000]) for row in nearby)


_PARSERS = {
    "python": _python,
    "json": _json,
    "ipynb": _notebook,
    "toml": _toml,
    "yaml": _yaml,
    "yml": _yaml,
}
