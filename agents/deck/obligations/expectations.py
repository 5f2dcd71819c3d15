"""Tests that are made to expect something else, so that they pass with the change."""

import re
from collections import Counter
from collections.abc import Iterator

from agents.core.outcome import Obligation
from agents.deck.obligations.doubts import Doubts
from agents.deck.obligations.edits import Edit, EditedFile, holds, is_prose, short_name
from agents.deck.obligations.project import ChangedProject
from agents.deck.obligations.values import has_value, without_literals
from agents.deck.request import Reading, Site, english
from agents.patterns import regex
from agents.workspace.checks.sources import is_test
from context_loom.words import split_words

MOST_LINES = 200
_EXPECTING = regex(r"(.*(?:assert|expect|want).*(?:[=!]=| is |\)\.\w+\(|\),))", re.IGNORECASE)
_NO_EXPECTATION = regex(r"\s*(?:#|//|import\b)|.*\b(?:require\(|from ['\"])")


def changed_expectations(
    reading: Reading, edit: Edit, project: ChangedProject, doubts: Doubts
) -> Iterator[Obligation]:
    """A test may follow the code only to a behaviour that the request asks for."""
    code = [file for file in edit if not is_test(file.path) and not is_prose(file.path)]
    if reading.changes_tests or not code:
        return
    request = "\n".join(f"{part.text}\n{part.material}" for part in reading.parts)
    values = [mention.text for mention in reading.mentions if mention.kind == "value"]
    asked = set(split_words(request)) - english.SMALL_WORDS
    # "Set the rate to 0.21" changes every total that depends on the rate.
    setting = [f for f in code if any(_brings(f.removed, f.added, value) for value in values)]
    for file in (file for file in edit if is_test(file.path) and file.is_code):
        for old, new in _replaced_expectations(file):
            brought = Counter(split_words(new)) - Counter(split_words(old))
            if asked & set(brought) or any(_brings(old, new, value) for value in values):
                continue
            if any(_depends_on(file, old, other, values, project) for other in setting):
                continue
            question = f"If the request is carried out, should `{old}` still hold?"
            if reading.fixes_tests or doubts.confirm(question):
                yield Obligation(
                    kind="kept",
                    text="Tests expect what they did, unless the request changes it",
                    status="unmet",
                    detail=f"The change turns `{old}` into `{new}` in {file.path}, unasked.",
                    path=file.path,
                )
            break


def _brings(old: str, new: str, value: str) -> bool:
    return has_value(new, value) and not has_value(old, value)


def _replaced_expectations(file: EditedFile) -> Iterator[tuple[str, str]]:
    """Lines that now differ only in their literals, or in what is compared with."""
    kept = {"".join(line.split()).replace("'", '"') for line in file.after.lines}
    for old_lines, new_lines in file.hunks:
        fresh = [line.strip() for line in new_lines[:MOST_LINES]]
        for old in (line.strip() for line in old_lines[:MOST_LINES]):
            if "".join(old.split()).replace("'", '"') in kept or _NO_EXPECTATION.match(old):
                continue
            head, shape = _EXPECTING.match(old[:400]), without_literals(old)
            is_title = re.match(r"(?:it|test|describe)\(|[\"']{3}", old)
            for new in () if is_title else fresh:
                if without_literals(new) == shape or (head and new.startswith(head[1])):
                    yield old, new
                    break


def _depends_on(
    file: EditedFile, line: str, code: EditedFile, values: list[str], project: ChangedProject
) -> bool:
    """Whether the test may run code that got a value. Only plain independence counts against it."""
    tests = [text for text in file.before.definitions.values() if line in text]
    test, old, new = (
        min(tests, key=len, default=line),
        code.before.definitions,
        code.after.definitions,
    )
    names = {
        short_name(name)
        for name in code.innermost
        if any(_brings(old.get(name, ""), new.get(name, ""), value) for value in values)
    }
    called = [name for name in code.after.definitions if holds(test, short_name(name))]
    if not names or not called or any(holds(test, name) for name in names):
        return True
    return any(project.reaches(Site(path=code.path, symbol=name), names) for name in called)
