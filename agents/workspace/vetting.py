"""What sends an edit back before anyone sees it: a new syntax error, or code left out."""

import re
from typing import NamedTuple

from agents.patterns import regex
from agents.workspace.alignment import differences
from agents.workspace.syntax import new_fault

_ELISION = regex(
    r"""\s*(?:\#|//|\{?/\*|<!--|--|;)+[\s(\[]*(?:
        \.\.\.|…
        | (?:the\ )?(?:rest|remainder)\ of\ (?:the\ )?(?:code|file|class|function|method|module)
        | (?:(?:all|the|keep)\ )*(?:rest|remaining|existing|others?|previous|original|same)\b.{0,60}
          (?:\b(?:unchanged|as\ before|as\ is|the\ same|omitted|here)|\.\.\.|…)\W*$
        | unchanged\W*$
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_PAGING_NOTICE = regex(
    r"\[(?:Read on with start=\d+\.|More from offset \d+\.|End of the result\."
    r"|… (?:left out to fit the window|[\d,]+ characters in all: .*) …)\]"
)
_QUOTED = regex(r""""[^"]*"|(?<!\w)[a-z]?'[^']*'|`[^`]*`""")


class Problem(NamedTuple):
    message: str
    certain: bool = True
    """False for a doubt, which the writer can overrule."""


def find_problem(path: str, before: str, after: str) -> Problem | None:
    """Why the text should not become `after`, if there is a reason."""
    if problem := omission(path, before, after):
        return problem
    if fault := new_fault(path, before, after):
        new = after.split("\n")
        line = min(fault.line, len(new))
        verb, shown = "would" if fault.certain else "may", new[line - 1].strip()[:200]
        where = f"the syntax of {path} at line {line}"
        return Problem(f"That {verb} break {where}: {fault.message}\n{shown}", fault.certain)
    return None


def objection(path: str, before: str, after: str) -> str | None:
    """The message of any problem, certain or not."""
    problem = find_problem(path, before, after)
    return problem.message if problem else None


def omission(path: str, before: str, after: str) -> Problem | None:
    """A comment or a notice that stands in for text, if `after` brings one."""
    old, new = before.split("\n"), after.split("\n")
    reason = elision(path, old, new) or _paging_notice(path, old, new)
    return Problem(reason) if reason else None


def escaped_line_breaks(new: str, old: str = "") -> Problem | None:
    """A doubt about text whose line breaks seem to have been escaped once too often."""
    if "\n" in new or new.count("\\n") < 2 or "\\n" in old or "\\n" not in _QUOTED.sub("", new):
        return None
    return Problem("The text is one line with several `\\n` in it. Send real line breaks.", False)


def _paging_notice(path: str, old: list[str], new: list[str]) -> str | None:
    for line in new:
        if _PAGING_NOTICE.fullmatch(line.strip()) and line not in old:
            return f"`{line}` is a notice to you, and no text of {path}. Read the rest first."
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
