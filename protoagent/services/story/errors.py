"""Finding the error in what a failed command printed."""

import re

from agents.patterns import regex

EXCERPT_LINES = 8
LINES_ABOVE = 2
LONGEST_LINE = 400

# The first of these that matches any line decides: a message says more than a test's name.
_SIGNS = (
    regex(r"^E {2,}\S|^\W*[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)|panic(?::|ked at)"),
    regex(r"(?i)\b(?:error|fatal)(?:\[\w+\]| [A-Z]+\d+)?:|^\s*\d+:\d+\s+error\b"),
    regex(r"^\s*(?:--- FAIL|FAIL\b|not ok\b|[✕✖×●] )|^\S+:\d+:\d+: "),
    regex(r"(?i)(?<!\b0 )\b(?:errors?|failed|not found|no such|denied|cannot)\b"),
)
_NOISE = regex(
    r"""\s*(?: [-~^|\s]* | ={3,}\ [a-zA-Z ]+\ ={3,}     # rules and banners
             | at\ .*(?:node:|node_modules).*            # frames in other people's code
             | (?:\#\ )?(?:duration_ms|failureType|location|type):?\ \S+   # TAP's bookkeeping
             | [\#ℹ]\ (?:duration_ms\ .*|\w+\ 0) )""",
    re.VERBOSE,
)


def error_excerpt(output: str) -> str:
    """The first error with the lines around it, and the last line, which often sums up."""
    lines = [line[:LONGEST_LINE].rstrip() for line in output.split("\n")]
    lines = [line for line in lines if not _NOISE.fullmatch(line)]
    found = (at for sign in _SIGNS for at, line in enumerate(lines) if sign.search(line))
    start = max(next(found, len(lines)) - LINES_ABOVE, 0)
    if start + EXCERPT_LINES >= len(lines):
        return "\n".join(lines[min(start, max(len(lines) - EXCERPT_LINES, 0)) :])
    return "\n".join([*lines[start : start + EXCERPT_LINES - 2], "…", lines[-1]])
