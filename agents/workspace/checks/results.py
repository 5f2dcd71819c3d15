"""One run of a check, test by test. A test's id is `path::Suite::title[parameters]`."""

import re
from typing import Literal

from pydantic import Field

from agents.core.records import Record, Text
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.commands import Ending, Finished

Outcome = Literal["passed", "failed", "skipped", "expected"]
"""`expected`: the test is marked as one that fails."""
Lines = dict[str, set[int]]
"""Line numbers by file."""

_ERROR_LINE = regex(r"^(?:E +)?(assert\b.*|[\w.]*(?:Error|Exception|Failed)\b.*)$", re.M)
_VARYING = regex(r"0x[0-9a-f]+|/tmp/\S+|\d+(\.\d+)?")


@frozen
class Selection:
    """Which tests to run; all, if it is empty. A runner that cannot choose runs all too."""

    tests: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    trace: bool = False
    """Record the lines that `tests` execute. Python runs and traces its other tests as well."""
    loop_seconds: float = 0
    """If set, a Python test fails once one `while` loop has used this much CPU time."""


class Failure(Record):
    text: Text = ""
    """The runner's own account, with its stack frames."""
    loading: bool = False
    """It stands for a file that did not load or build, and not for one test."""

    @property
    def message(self) -> str:
        marked = [line[1:].strip() for line in self.text.splitlines() if line.startswith("E  ")]
        error = _ERROR_LINE.search(self.text)
        return "\n".join(marked) or self.text[error.start() if error else 0 :].strip()

    @property
    def signature(self) -> str:
        """The same for the same failure, wherever and whenever it is seen."""
        return masked(self.message.partition("\n")[0])


class CheckRun(Record):
    code: int | None
    output: Text
    seconds: float
    ending: Ending = Ending.EXITED
    has_runner: bool = False
    """A known test runner reported. Without one there is only the status and the output."""
    complete: bool = True
    """The runner did not stop early."""
    tests: dict[Text, Outcome] = Field(default_factory=dict)
    failures: dict[Text, Failure] = Field(default_factory=dict)
    unfinished: Text = ""
    """The test that was running when the command was stopped."""
    withheld: tuple[Text, ...] = ()
    """The names of the secret files and variables that the sandbox kept from it."""
    masked_files: dict[str, tuple[str, ...]] = Field(default_factory=dict, exclude=True)
    """The files that had placeholders in the sandbox, and the names that those stand under."""
    executed: dict[str, Lines] = Field(default_factory=dict, exclude=True)
    """By test, in a traced run."""
    recalled: bool = Field(default=False, exclude=True)
    """It was read from the disk, has no output, and may be out of date."""

    def having(self, *outcomes: Outcome) -> list[str]:
        return [test for test, outcome in self.tests.items() if outcome in outcomes]

    @property
    def failing(self) -> list[str]:
        return self.having("failed")

    @property
    def is_green(self) -> bool:
        return self.code == 0 and not self.failures

    @property
    def report(self) -> str:
        return Finished(self.code, self.output, self.seconds, self.ending).report


def masked(text: str) -> str:
    """Without the numbers, addresses and temporary paths that differ from run to run."""
    return _VARYING.sub("#", " ".join(text.split()))


def file_of(test: str) -> str:
    """For Go it is the package's folder, and for Rust it is empty."""
    return test.partition("::")[0]


def without_parameters(test: str) -> str:
    path, separator, rest = test.partition("::")
    return path + separator + (re.sub(r"(?<=\w)\[.*\]$", "", rest, flags=re.S))


def title_of(test: str) -> str:
    return without_parameters(test).rpartition("::")[2]
