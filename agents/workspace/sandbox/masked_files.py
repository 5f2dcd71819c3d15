"""The sandbox's files hold placeholders where the project's hold secrets.

Code in the sandbox could print a secret in a form that masking misses, so it never gets one.
"""

import hashlib
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from agents.core.outcome import FileChange
from agents.masking import Masker
from agents.masking.contents import Content, ContentScanner, is_compressed
from agents.masking.sources import holds_settings
from agents.workspace.sandbox.survey import COPIED_BYTES, own_files
from context_loom.secrets import SecretsRule

SCANNED_FILES, SCANNED_BYTES = 20_000, 100_000_000
"""A shared folder with more than this, compressed files aside, is hidden in place of scanned."""
_MOST_MASKED_FILES = 200
"""In one shared folder. Each takes a mount."""
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_Stamp = tuple[int, ...]


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def blob_name(data: bytes) -> str:
    """As git names it, so that a file and its committed copy are scanned once between them."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


@dataclass
class _Findings:
    clean: set[str] = field(default_factory=set)
    """The names of the contents that hold no secret."""
    clean_files: dict[tuple[str, bool], _Stamp] = field(default_factory=dict)
    weights: dict[str, tuple[_Stamp, int]] = field(default_factory=dict)


@lru_cache(maxsize=4)
def _findings(scanner: ContentScanner) -> _Findings:
    """Shared by a process's sandboxes, which see the same toolchains."""
    return _Findings()


class MaskedFiles:
    """Each content is scanned once, and again only when the user has a new secret."""

    def __init__(self, root: Path, secrets: SecretsRule) -> None:
        self._root, self._secrets = root, secrets
        self.masker: Masker | None = None
        """The run's. Its placeholders are those that the model knows, and can use in an edit."""
        self._used: Masker | None = None
        self.scanner = ContentScanner(frozenset(), frozenset())
        self._found = _findings(self.scanner)
        self._masked: dict[tuple[str, bool], tuple[_Stamp, bytes]] = {}
        self._lock = threading.Lock()

    @property
    def clean(self) -> set[str]:
        return self._found.clean

    def refresh(self) -> None:
        """Call before each job."""
        with self._lock:
            if self.masker is None:
                self.masker = Masker()
                self.masker.watch(self._root, self._secrets)
            new, old = self.masker.content_scanner(), self.scanner
            if not (new.values <= old.values and new.words <= old.words):
                self.scanner = ContentScanner(new.values | old.values, new.words | old.words)
                self._found, self._masked = _findings(self.scanner), {}
            elif self.masker is not self._used:
                # Masking them again tells the new masker what their placeholders stand for.
                self._masked = {}
            self._used = self.masker

    def of_data(self, data: bytes, *, private: bool = False) -> bytes | None:
        """The content with placeholders; None if it holds no secret."""
        assert self._used
        name = blob_name(data)
        if (name in self.clean and not private) or is_compressed(data):
            self.clean.add(name)
            return None
        content = Content.of(data)
        masked = self._used.mask_content(content, self.scanner.spans(content, private=private))
        if masked is None:
            self.clean.add(name)
        return masked

    def of_file(self, path: str, status: os.stat_result, *, ignored: bool = False) -> bytes | None:
        """`path` is absolute. Raises OSError."""
        key, stamp = (path, ignored), _stamp(status)
        if self._found.clean_files.get(key) == stamp:
            return None
        if (known := self._masked.get(key)) and known[0] == stamp:
            return known[1]
        private = ignored and holds_settings(path.removeprefix(f"{self._root}/"))
        if masked := self.of_data(Path(path).read_bytes(), private=private):
            self._masked[key] = stamp, masked
        else:
            self._found.clean_files[key] = stamp
        return masked

    def of_changes(self, changes: Sequence[FileChange], sources: set[str]) -> dict[str, bytes]:
        """Their new contents. An edit can take a secret out of the place that it is known by."""
        assert self._used
        for change in changes:
            ignored = change.path not in sources and holds_settings(change.path)
            self._used.learn_content(Content.of(change.before or b""), private=ignored)
        return {
            change.path: self._used.mask_staged(Content.of(change.after)) or change.after
            for change in changes
            if change.after is not None
        }

    def in_shared(self, top: Path, hidden: set[str]) -> dict[Path, bytes] | None:
        """The masked files of a folder or file that is shown in place; None if it cannot be shown.

        Installed packages are not entered: they hold none of the user's secrets.
        """
        ignored, waiting, total = self._root in top.parents, [], 0
        for count, (path, status) in enumerate(own_files(top, hidden)):
            weight = self._weight(path, status, in_project=ignored)
            total += weight
            if count >= SCANNED_FILES or total > SCANNED_BYTES or weight > COPIED_BYTES:
                return None
            waiting += [(path, status)] * bool(weight)
        found = {}
        for path, status in waiting:
            with suppress(FileNotFoundError, PermissionError):
                if masked := self.of_file(path, status, ignored=ignored):
                    found[Path(path)] = masked
        return found if len(found) <= _MOST_MASKED_FILES else None

    def _weight(self, path: str, status: os.stat_result, *, in_project: bool) -> int:
        """How many bytes are to be scanned. A program outside the project is a toolchain's."""
        if (known := self._found.weights.get(path)) is None or known[0] != _stamp(status):
            start = b""
            with suppress(OSError), Path(path).open("rb") as file:
                start = file.read(16)
            skipped = is_compressed(start) or (not in_project and start.startswith(_PROGRAM_STARTS))
            known = self._found.weights[path] = _stamp(status), 0 if skipped else status.st_size
        return known[1]
