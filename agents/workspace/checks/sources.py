"""The project's text with a change applied, and where a test stands in it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from agents.core.outcome import FileChange
from agents.workspace.checks.results import file_of, title_of, without_parameters
from context_loom import LoomError, SecretsRule
from context_loom.listing import list_files
from context_loom.parsing import is_named, outline
from context_loom.roles import FileRole, role_of

LARGEST_SOURCE_BYTES = 2_000_000


def is_test(path: str) -> bool:
    return role_of(path) is FileRole.TEST


def text_of(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")


class Sources:
    """Files that are neither ignored nor secret. Any other path reads as empty."""

    def __init__(self, root: Path, secrets: SecretsRule, changes: Sequence[FileChange] = ()):
        self.root, self.secrets = root, secrets
        self._changed = {change.path: change.after for change in changes}

    @cached_property
    def paths(self) -> frozenset[str]:
        listed: list[str] = []
        with suppress(LoomError):
            listed = list_files(self.root, self.secrets)
        gone = {path for path, data in self._changed.items() if data is None}
        return frozenset({*listed, *self._changed} - gone)

    def read(self, path: str) -> str:
        if path in self._changed:
            return text_of(self._changed[path])
        with suppress(OSError):
            if path in self.paths and (self.root / path).stat().st_size < LARGEST_SOURCE_BYTES:
                return text_of((self.root / path).read_bytes())
        return ""

    def find_test(self, test: str) -> tuple[str, range] | None:
        """The test's file, and its lines counted from 0."""
        for path in possible_files(test, self.paths):
            if span := span_of(test, path, self.read(path)):
                return path, span
        return None


def possible_files(test: str, paths: Iterable[str]) -> list[str]:
    place = file_of(test)
    return sorted(
        path
        for path in paths
        if path == place
        or (not place and path.endswith(".rs"))
        or (path.endswith("_test.go") and str(PurePosixPath(path).parent) == place)
    )


def span_of(test: str, path: str, text: str) -> range | None:
    """The lines of the test's definition, counted from 0."""
    title = title_of(test)
    if title not in text:
        return None
    symbols = outline(path, text).symbols
    for name in (without_parameters(test).partition("::")[2], title):
        for symbol in symbols:
            if symbol.kind in ("function", "method") and is_named(symbol, name):
                return range(symbol.start - 1, symbol.end)
    # In JavaScript a test is a call with a title, and ends where its indentation does.
    lines = text.split("\n")
    call = re.compile(rf"""(\s*).*\(\s*['"`]{re.escape(title)}['"`]""")
    for start, line in enumerate(lines):
        if found := call.match(line):
            inner = re.compile(rf"{found[1]}\s|\s*$")
            end = next(
                (n for n in range(start + 1, len(lines)) if not inner.match(lines[n])), start
            )
            return range(start, end + 1 if lines[end].lstrip().startswith("}") else start + 1)
    return None
