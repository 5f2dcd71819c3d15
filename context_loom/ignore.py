"""Patterns in .gitignore syntax, asked about one folder entry at a time, as git does."""

import fnmatch
import re
from collections.abc import Iterable
from contextlib import suppress

_ONE_CHARACTER = re.compile(r"\\.|\[.[^]]*\]")


class IgnoreRules:
    """The lines of one ignore file. Paths are relative to it, and a folder's ends in a slash."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._rules = []
        for line in lines:
            if line and not line.startswith("#"):
                from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

                # To git, `a/**/` is the folders inside `a`; pathspec would take in `a` itself.
                line = re.sub(r"/\*\*/$", "/**/*/", line)
                # Git passes over a malformed pattern in silence.
                with suppress(ValueError, re.error):
                    self._rules.append((re.compile(_name_regex(line)), GitIgnoreSpecPattern(line)))
        self._rules.reverse()
        self._any_name = re.compile("|".join(name.pattern for name, _ in self._rules))

    def verdict(self, path: str) -> bool | None:
        """True if the entry is ignored, False if it is let back in, None if no line names it."""
        name = path.rstrip("/").rpartition("/")[2]
        # Most names fit no line, and one regex says so many times faster than the patterns do.
        if self._any_name.match(name):
            for own_name, pattern in self._rules:
                if own_name.match(name) and _names(pattern.pattern, pattern.regex, path):
                    return pattern.include
        return None

    def covers(self, path: str) -> bool:
        """Whether a file, or any folder above it, is ignored."""
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return any(map(self.verdict, (*folders, path)))


def _name_regex(line: str) -> str:
    """A regex for every name that the last segment of the pattern could match."""
    glob = _ONE_CHARACTER.sub("?", line.removeprefix("!")).rstrip()
    return fnmatch.translate(glob.rstrip("/").rpartition("/")[2])


def _names(line: object, regex: re.Pattern[str] | None, path: str) -> bool:
    """Whether the pattern names this entry, and not merely a folder above it or files below."""
    text = str(line).rstrip()
    if text.endswith("/") and not path.endswith("/"):
        return False
    return bool(regex and regex.search(path if text.endswith("/") else path.rstrip("/")))
