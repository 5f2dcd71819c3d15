"""What can be told from the output of a command that is no known test runner."""

import re
from collections import Counter

from agents.patterns import regex
from agents.workspace.checks.results import CheckRun, masked

_COLOUR = regex(r"\x1b\[[0-9;]*[A-Za-z]")
_NAMED_FAILURE = regex(
    r"""(?:FAILED|ERROR)\ ([^\s(].*?)(?:\ -\ .*)?
      | (?:FAIL|ERROR):\ (.+)
      | ---\ FAIL:\ (\S+).*
      | not\ ok\ \d+\ (.+)
      | (?:[✕✖×●]|FAIL)\ (.+?)(?:\ \(?[\d.]+\ ?m?s\)?)?
    """,
    re.VERBOSE,
)
_WORDS = {
    "failed": r"fail(?:ed|ing|ures?)?|errors?|problems?|issues?|offenses?|violations?",
    "passed": r"pass(?:ed|ing)?|tests?|examples?|runs?",
    "skipped": r"skip(?:ped|s)?|pending|ignored",
}
_CRASH_SITE = regex(
    r"""^\ +File\ ".*",\ line\ \d+.*\n((?:\ {4}.*\n)*)  # Python, the innermost last
      | ^\S+:\d+\n(.*)\n\s*\^+$  # Node
      | ^(panic:\ runtime\ error)
    """,
    re.VERBOSE | re.MULTILINE,
)
_NOTHING_RAN = regex(r"\bno tests? (?:ran|found|were found|to run|executed|files)\b", re.I)


def count_of(kind: str, run: CheckRun) -> int | None:
    """The sum of such figures as `2 failed` and `Failures: 2`; None where there is none."""
    words, text = _WORDS[kind], _COLOUR.sub("", run.output)
    after = re.findall(
        rf"\b(?:{words})(?: run)?(?:: ?|=| (?=\d+$))(\d{{1,9}})\b", text, re.I | re.M
    )
    before = re.findall(rf"(?<![\w.:])(\d{{1,9}}) (?:tests? )?(?:{words})\b", text, re.I)
    return sum(map(int, before or after)) if before or after else None


def error_line(run: CheckRun) -> str:
    """The line of the output that most likely says what went wrong."""
    lines = [line.strip() for line in _COLOUR.sub("", run.output).splitlines() if line.strip()]
    errors = [line for line in lines if re.match(r"[\w.]*(?:Error|Exception)\b|panic: ", line)]
    return (errors or lines or [f"exit status {run.code}"])[-1][:200]


def has_crashed(run: CheckRun) -> bool:
    """Whether it ended in an error that no line of code raises on purpose."""
    sites = _CRASH_SITE.findall(_COLOUR.sub("", run.output))
    return bool(sites) and not re.search(r"\b(?:raise|throw)\b", "".join(sites[-1]))


def ran_nothing(run: CheckRun) -> bool:
    passed = count_of("passed", run)
    said = passed == 0 or _NOTHING_RAN.search(run.output) or count_of("skipped", run)
    return bool(said) and not passed


def is_no_worse(before: CheckRun, after: CheckRun) -> bool:
    """Whether it names no new failure and counts no more of them."""
    counts = [count_of("failed", run) or 0 for run in (before, after)]
    return after.code == before.code and counts[1] <= counts[0] and _signs(after) <= _signs(before)


def _signs(run: CheckRun) -> Counter[str]:
    """The failures by name. Where the output names none, each of its lines stands for one."""
    lines = [" ".join(line.split()) for line in _COLOUR.sub("", run.output).splitlines()]
    named = ["".join(match.groups("")) for match in map(_NAMED_FAILURE.fullmatch, lines) if match]
    return Counter(named or filter(None, map(masked, lines)))
