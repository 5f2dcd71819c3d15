"""Whether a command's result in the sandbox stands, or it needs the real machine, and why.

This decides only whether to ask. A wrong "it stands" harms nothing: the command stayed confined.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agents.masking.masker import STEM
from agents.patterns import regex
from agents.workspace.commands import Ending
from agents.workspace.sandbox.protocol import SandboxResult

_LAST_CHARACTERS = 20_000
_MOST_MATCHES = 200
_LONGEST_PATH = 1_000
_READ_ONLY = regex(r": Read-only file system(?: \(os error 30\))?$|EROFS: [\w -]+, ", re.M)
"""As programs word it, and not as a file that is only being printed would."""
_WALLS = {
    "writes to what the sandbox keeps read-only": r"read-only file system|\bEROFS\b"
    r"|operation not permitted",
    # Package managers are set to work offline, so they leave no trace in the counters.
    "needs the network": r"ENOTCACHED|No matching distribution|GOPROXY=off|--offline|offline mode"
    r"|connectivity is disabled|network was disabled|could(?:n't| not) resolve host",
    "needs more of git's history than the sandbox has": r"unable to read (?:blob |tree )?\w{40}"
    r"|(?:cannot|could not) read blob|bad object|unknown revision|Please tell me who you are",
    "needs your rights": r"no new privileges|^sudo: ",
    "may need a secret that the sandbox has only as a placeholder": STEM,
}
_NOT_FOUND = regex(r"no such file|ENOENT|not found|not exist|cannot (?:open|find)|connect", re.I)
_NAME = regex(r"""[^\s'"`‘’:,;()=]+""")
_STOOD_IN_FOR = {
    # These succeed on the stand-in, and so leave no evidence but a wrong answer.
    "the machine's other processes": r"kill|pkill|killall|pgrep|pidof|ps|top|lsof|fuser|ss|netstat",
    "git's remotes, stash or settings": r"git(?: +-[cC] +\S+| +--\S+)* +"
    r"(?:remote|fetch|pull|push|stash|config|reflog|worktree|submodule)",
}
_PASSED = regex(r"\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|^OK\b|^ok\s|^\W* pass [1-9]", re.M)


def need_of(command: str, result: SandboxResult, start: Path, variables: Mapping[str, str]) -> str:
    """What follows "It" in the reason to run the command outside; nothing if the result stands."""
    finished = result.finished
    output, failed = finished.output[-_LAST_CHARACTERS:], finished.code != 0
    if finished.ending is Ending.TIME_LIMIT:
        return ""  # Nobody takes that for done, and a second try would cost as long again.
    if finished.ending is not Ending.EXITED:
        return f"could not be run in the sandbox ({finished.ending.replace('_', ' ')})"
    if lasting := (*result.changed, *result.side_effects.lasting):
        return f"changes {some(lasting)}"
    # Tests that pass have done without the connections that they were refused.
    if result.tried_network and (failed or not _PASSED.search(output)):
        return "needs the network"
    for need, words in _WALLS.items():
        if (failed and re.search(words, output, re.I | re.M)) or _READ_ONLY.search(output):
            return need
    for name in result.withheld_variables:
        if re.search(rf"\b{re.escape(name)}\b", f"{command}\n{output * failed}"):
            return f"uses {name}, which the sandbox hides"
    named = _named_paths(command, start, variables)
    missed = _missed_paths(output, start) if failed else ()
    # In the command's own words: a model must not learn the names that a pattern matches.
    if unseen := next((word for word, path in (*named, *missed) if not result.shows(path)), None):
        return f"uses {unseen}, which the sandbox does not have"
    for what, programs in _STOOD_IN_FOR.items():
        starts = re.search(rf"(?:^|[;&|(`])\s*(?:{programs})(?![\w./-])", command, re.M)
        if starts and not re.search(r"\$!|%\d", command):  # Those name a job of its own.
            return f"uses {what}, which the sandbox does not have"
    return ""


def some(paths: Sequence[str], limit: int = 5) -> str:
    more = len(paths) - limit
    return ", ".join(paths[:limit]) + f" and {more:,} more" * (more > 0)


def _named_paths(
    command: str, start: Path, variables: Mapping[str, str]
) -> Iterator[tuple[str, Path]]:
    """What the command's words name on the real machine: a file, or the folder of a new one."""
    for word in _words(command):
        text = word.strip("'\"")
        if not word.startswith("'"):
            text = re.sub(r"^~(?=/|$)", "$HOME", text)
            text = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), text)
        if len(text) > _LONGEST_PATH or "\0" in text or not text.strip("/"):
            continue
        path = Path(os.path.normpath(start / text))
        if os.path.lexists(path):
            yield word, path
            continue
        if "/" in text and (folder := next(filter(os.path.lexists, path.parents))).name:
            yield word, folder / "*"
        if "*" in path.name and word[0] not in "'\"" and "**" not in path.name:
            with suppress(OSError):
                yield from ((word, p) for p in islice(path.parent.glob(path.name), _MOST_MATCHES))


def _words(command: str) -> list[str]:
    """With their quotes. Those before a fault of syntax, such as a here-document's, still count."""
    lexer = shlex.shlex(command, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    with suppress(ValueError):
        while word := lexer.get_token():
            words.append(word)
    return words


def _missed_paths(output: str, start: Path) -> Iterator[tuple[str, Path]]:
    """What a failed command did not find, though it is there on the real machine."""
    for line in filter(_NOT_FOUND.search, output.splitlines()):
        for name in _NAME.findall(line.replace("\0", " ")):
            name = re.sub("^/+", "/", name).rstrip(".")
            is_path = name.strip("/") and ("/" in name or "." in name)
            if is_path and os.path.lexists(path := Path(os.path.normpath(start / name))):
                yield name, path
