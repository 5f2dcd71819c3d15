"""A check, and what a request asks of its tests."""

import re
from collections.abc import Iterable

from agents.frozen import frozen
from agents.workspace.checks.results import file_of, title_of


@frozen
class Check:
    command: str
    strict: bool = False
    """It must pass, even if it failed before the change."""
    detected: bool = False
    """Nobody has approved the command, so it needs consent to run outside the sandbox."""
    reproduces: bool = False
    """The request shows this command failing."""


@frozen
class CheckGoal:
    request: str = ""
    fixes_tests: bool = False
    """The request is about failing tests."""
    changes_tests: bool = False
    """The request asks for tests to be changed, skipped or removed."""


def named_tests(request: str, tests: Iterable[str]) -> list[str]:
    """The tests that the request names in full, else by title, else by their file."""

    def holds(name: str) -> bool:
        # A title such as `adds` is a word that any request may use.
        is_distinct = bool(name) and not (name.isalpha() and name.islower())
        found = is_distinct and name in request
        return found and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", request))

    tests = list(tests)
    return (
        [test for test in tests if holds(test)]
        or [test for test in tests if holds(title_of(test))]
        or [test for test in tests if holds(file_of(test).rpartition("/")[2])]
    )
