"""Whether the sandbox, and not the change, may be why a check failed in it."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.masking.masker import STEM
from agents.patterns import regex
from agents.workspace.checks.results import CheckRun
from agents.workspace.checks.sources import Sources, text_of
from agents.workspace.commands import Ending
from agents.workspace.sandbox.masked_use import reached_file

NOT_INSTALLED = "it needs a dependency that is not installed yet"
_WALLS = regex(
    # The codes stand alone: ModuleNotFoundError holds the letters of one.
    r"\b(?:EROFS|ECONNREFUSED|ENETUNREACH|EAI_AGAIN|ENOTFOUND)\b"
    r"|(?i:read-only file system|connection ?refused|network is unreachable|name resolution"
    r"|could(?:n't| not) (?:resolve|connect)|dial (?:tcp|unix)|operation not permitted"
    r"|fetch failed)|Connect(?:ion)?Error"
)
_MISSING_PACKAGE = regex(
    r"No module named|Cannot find (?:module|package)|Failed to resolve import|no matching package"
    r"|no required module|missing go\.sum entry|not found$",
    re.M,
)
_MANIFEST = regex(
    r"requirements.*\.txt|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|package\.json|go\.mod"
    r"|Cargo\.toml|Gemfile|composer\.json"
)
_NOT_RUN = regex(r"^\.git|\.(?:md|rst|example|sample)$|ignore$")
"""Docs, ignore files and CI's workflows name secrets that no test reads."""
_OUTSIDE = regex(r"localhost|127\.0\.0\.1|\bsocket\b|Path\.home|expanduser|homedir|UserHomeDir")


@frozen
class SandboxDoubts:
    sources: Sources
    changes: Sequence[FileChange]
    before: CheckRun
    after: CheckRun

    def about(self, tests: Sequence[str]) -> str:
        """Why the failure of these tests, or of the whole check, is no verdict; else nothing."""
        after = self.after
        if after.ending not in (Ending.EXITED, Ending.TIME_LIMIT):
            return f"the sandbox could not run it: {after.ending.replace('_', ' ')}"
        if not tests and not after.is_green and not after.failures:
            return self._about_failure(after.output, "", self.before.is_green)
        first = ""
        for doubt in map(self._about_test, tests):
            if not doubt:
                return ""
            first = first or doubt
        return first

    def _about_test(self, test: str) -> str:
        worked = self.before.tests.get(test) == "passed"
        found = None if worked else self.sources.find_test(test)
        source = f"{found[0]}\n{self.sources.read(found[0])}" if found else ""
        text = self.after.failures[test].message or self.after.output
        return self._about_failure(text, source, worked)

    def _about_failure(self, text: str, test_source: str, worked: bool) -> str:
        """What worked in the sandbox before needs nothing outside it, unless the change does."""
        if wall := _WALLS.search(text):
            return f"it needs what the sandbox shuts out: {wall[0]}"
        if lacks_dependency(text, self.changes):
            return NOT_INSTALLED
        if outside := _OUTSIDE.search(test_source):
            return f"it may need what the sandbox shuts out: {outside[0]}"
        new_code = "\n".join(map(_added_lines, self.changes))
        for name in self.after.withheld:
            if _refers_to(name, f"{text}\n{new_code}") or (not worked and name in self._used):
                return f"it may need {name}, which the sandbox hides"
        if path := self._masked_cause(text, test_source, new_code, worked):
            return f"it may need a secret in {path}, which the sandbox masks"
        return ""

    def _masked_cause(self, text: str, test_source: str, new_code: str, worked: bool) -> str:
        masked = self.after.masked_files
        for path, names in masked.items():
            is_new = names != self.before.masked_files.get(path)
            used = (_refers_to(name, new_code) for name in (*names, PurePosixPath(path).stem))
            if is_new or (any(used) and not _NOT_RUN.search(path)):
                return path
        if not masked or (worked and STEM not in text):
            return ""
        run = [path for path in masked if not _NOT_RUN.search(path)]
        # With no test to start from, any file may have been used.
        start = f"{text}\n{test_source}" if test_source else " ".join(run)
        reached = reached_file(run, start, self.sources.paths, self.sources.read)
        return reached or next(iter(masked)) * (STEM in text)

    @cached_property
    def _used(self) -> set[str]:
        paths = (p for p in self.sources.paths if not _NOT_RUN.search(p))
        texts = map(self.sources.read, paths)
        return {name for text in texts for name in self.after.withheld if _refers_to(name, text)}


def _refers_to(name: str, text: str) -> bool:
    is_named = name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
    return bool(is_named) or (name.startswith(".env") and "dotenv" in text)


def lacks_dependency(output: str, changes: Sequence[FileChange]) -> bool:
    changed = (PurePosixPath(change.path).name for change in changes)
    return any(map(_MANIFEST.fullmatch, changed)) and bool(_MISSING_PACKAGE.search(output))


def _added_lines(change: FileChange) -> str:
    old = set(text_of(change.before).split("\n"))
    return "\n".join(line for line in text_of(change.after).split("\n") if line not in old)
