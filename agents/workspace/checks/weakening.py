"""Changes to tests that make a check pass without making the code right."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from agents.core.outcome import FileChange
from agents.patterns import regex
from agents.workspace.checks.results import CheckRun, title_of
from agents.workspace.checks.sources import is_test, possible_files, span_of, text_of
from context_loom.parsing import outline

_ASSERTION = regex(r"\b(?:assert|expect\b|require\.|raises\(|t\.(?:Error|Fatal))")
_EXACT = regex(r"==|!=|\bis (?!not)|Equal|_eq\b|\.equal|\.toBe\(|[rR]aises|[tT]hrow")
_ALWAYS_TRUE = regex(r"assert(?:True|\.ok|!)?[ (]+(?:True|true|1)\b(?! *[=!<>i])|\bor True\b")
_SKIP = regex(
    r"\.(?:skip\w*|xfail|todo|only|expectedFailure)\b|\bx(?:it|test|describe)\(|\bt\.Skip"
    r"|#\[ignore|\bskip: *true"
)
_COMMENT = regex(r"\s*(?:#(?!\[)|//|$)")


def removed_names(changes: Sequence[FileChange]) -> set[str]:
    """The definitions outside tests that the change takes away."""
    before: set[str] = set()
    after: set[str] = set()
    for change in changes:
        if not is_test(change.path):
            for names, data in ((before, change.before), (after, change.after)):
                names.update(symbol.name for symbol in outline(change.path, text_of(data)).symbols)
    return before - after


def retired_tests(before: CheckRun, after: CheckRun, changes: Sequence[FileChange]) -> set[str]:
    """Passing tests that went with the code which they tested."""
    gone = [test for test in before.having("passed") if test not in after.tests]
    removed = removed_names(changes) if gone else set()
    retired = set()
    for test in gone if removed else ():
        # A doctest goes by the name of its function.
        words = set(title_of(test).split(".")[1:])
        for change, span in _places(test, changes):
            source = "\n".join(text_of(change.before).split("\n")[span.start : span.stop])
            words |= set(re.findall(r"\w+", source)) - {title_of(test)}
        if words & removed:
            retired.add(test)
    return retired


def altered_tests(tests: Sequence[str], changes: Sequence[FileChange]) -> list[str]:
    """Those whose own lines are changed, or a value at the top of their file."""

    def is_altered(change: FileChange, span: range) -> bool:
        old, new = text_of(change.before), text_of(change.after)
        lines = old.split("\n")
        if _code(lines[span.start : span.stop]) not in _code(new.split("\n")):
            return True
        symbols = outline(change.path, old).symbols if is_test(change.path) else ()
        values = (s for s in symbols if s.kind in ("constant", "variable"))
        return any(_code(lines[s.start - 1 : s.end]) not in _code(new.split("\n")) for s in values)

    return [test for test in tests if any(is_altered(*place) for place in _places(test, changes))]


def weakened_files(changes: Sequence[FileChange]) -> list[str]:
    """Test files that lose assertions or gain skips, where no other file makes up for it."""
    tests = [c for c in changes if is_test(c.path) or c.path.endswith(".rs")]
    if not any(change.before for change in tests):
        return []
    removed = removed_names(changes)
    losses: dict[str, tuple[int, int, int]] = {}
    for change in tests:
        old, new = (
            _strength(change.path, text_of(data), removed) for data in (change.before, change.after)
        )
        skips = _skips_added(change) if change.before else 0
        losses[change.path] = old[0] - new[0], old[1] - new[1], skips
    worse = [kind for kind in range(3) if sum(loss[kind] for loss in losses.values()) > 0]
    return [path for path, loss in losses.items() if any(loss[kind] > 0 for kind in worse)]


def _strength(path: str, text: str, removed: set[str]) -> tuple[int, int]:
    """How many assertions there are, and how many are exact, apart from tests of removed code."""
    lines = text.split("\n")
    functions = [s for s in outline(path, text).symbols if s.kind in ("function", "method")]
    for span in [slice(s.start - 1, s.end) for s in functions] if removed else ():
        if removed & set(re.findall(r"\w+", "\n".join(lines[span][1:]))):
            lines[span] = [""] * len(lines[span])
    code = [line for line in lines if not _COMMENT.match(line) and not _ALWAYS_TRUE.search(line)]
    assertions = [line for line in code if _ASSERTION.search(line)]
    kept = [line for line in assertions if not removed & set(re.findall(r"\w+", line))]
    return len(kept), sum(bool(_EXACT.search(line)) for line in kept)


def _skips_added(change: FileChange) -> int:
    """A new test may bring its own skip, so a block that also brings an assertion is left out."""
    old, new = text_of(change.before).split("\n"), text_of(change.after).split("\n")
    added = 0
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "\n".join(old[start:end]), "\n".join(new[new_start:new_end])
        if kind != "equal" and len(_ASSERTION.findall(now)) <= len(_ASSERTION.findall(was)):
            added += len(_SKIP.findall(now)) - len(_SKIP.findall(was))
    return added


def _places(test: str, changes: Sequence[FileChange]) -> Iterator[tuple[FileChange, range]]:
    for change in changes:
        is_possible = possible_files(test, [change.path])
        if is_possible and (span := span_of(test, change.path, text_of(change.before))):
            yield change, span


def _code(lines: Sequence[str]) -> str:
    return (
        "".join(f"\n{''.join(line.split())}" for line in lines if not _COMMENT.match(line)) + "\n"
    )
