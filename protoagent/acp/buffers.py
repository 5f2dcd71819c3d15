"""The editor's buffers: read in place of the disk, and brought up to date after a write."""

import heapq
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agents.core.errors import ToolError
from agents.workspace.disk import saved_bytes
from agents.workspace.text import TextFile, is_binary, plain
from context_loom import Loom
from context_loom.sources import may_be_source
from protoagent.acp.client import EditorClient

# No editor lists its open files. These many of the latest saved are the likeliest to be open.
LIKELY_OPEN = 50


class _Sighting(NamedTuple):
    saved: bytes | None
    text: str | None


class EditorBuffers:
    def __init__(self, client: EditorClient, notice: Callable[[str], None]) -> None:
        self._client, self._notice = client, notice
        self.unsaved: Mapping[Path, bytes] = {}
        """Replaced and never changed, because other threads go through it."""
        self._seen: dict[Path, _Sighting] = {}
        self._seen_this_turn: set[Path] = set()
        self._outdated: dict[Path, str | None] = {}
        """What buffers held when the disk overtook them. That is not the user's unsaved work."""
        self._answers = True
        self._lock = threading.RLock()

    def begin_turn(self, loom: Loom) -> None:
        """Find the unsaved text that searches and the index should know of."""
        self._answers, self._seen_this_turn = True, set()
        sources = (loom.root / path for path in loom.files() if may_be_source(path))
        for file in {*self.unsaved, *heapq.nlargest(LIKELY_OPEN, sources, key=_saved_at)}:
            self.look_at(file)

    def look_at(self, file: Path) -> None:
        with self._lock:
            now, before = self._sight(file), self._seen.get(file)
            was_clean = before and _if_saved(file, before) is None
            if was_clean and before and before.saved != now.saved:
                self._outdated[file] = before.text
            if self._outdated.get(file, now.text) != now.text:
                del self._outdated[file]
            self._seen[file] = now
            self._seen_this_turn.add(file)
            self._keep(file, None if file in self._outdated else _if_saved(file, now))

    def follow_writes(self, files: Iterable[Path] | None = None) -> None:
        """Put what we have just written into the buffers. With no files: all that have changed."""
        with self._lock:
            seen = self._seen_this_turn & self._seen.keys()
            changed = (file for file in seen if _saved(file) != self._seen[file].saved)
            for file in list(changed if files is None else files):
                self._follow_write(file)

    def _follow_write(self, file: Path) -> None:
        before, now = self._seen.pop(file, None), self._sight(file)
        self._keep(file, None)
        # An outdated buffer was no part of the change, so it is the editor's to reload.
        if _if_saved(file, now) is None or file in self._outdated:
            return
        if before is None or before.text != now.text:
            self._notice(
                f"You typed in {file.name} as it was written, so its buffer is left alone."
            )
            return
        self._outdated[file] = now.text
        if now.saved is not None:
            with suppress(ToolError):
                text = TextFile(file.name, now.saved).text
                ending = "\r\n" if b"\r\n" in now.saved else "\n"
                self._client.write(file, text.replace("\n", ending))
                self.look_at(file)

    def _sight(self, file: Path) -> _Sighting:
        saved = _saved(file)
        if self._answers and not is_binary(saved) and (saved is not None or not file.exists()):
            try:
                return _Sighting(saved, self._client.read(file))
            except TimeoutError:
                self._answers = False
                self._notice("The editor does not answer, so this turn reads files as saved.")
        return _Sighting(saved, None)

    def _keep(self, file: Path, data: bytes | None) -> None:
        if self.unsaved.get(file) != data:
            others = {other: kept for other, kept in self.unsaved.items() if other != file}
            self.unsaved = others if data is None else {**others, file: data}


def _if_saved(file: Path, sighting: _Sighting) -> bytes | None:
    """The buffer in the file's own encoding and line ends. None if it holds nothing new."""
    saved, text = sighting
    if text is None or (saved is None and not text):
        return None
    text, stored = plain(text), TextFile(file.name, saved or b"")
    # An editor that takes every file for UTF-8 garbles the others, and Vim drops the last line end.
    garbled = plain((saved or b"").decode("utf-8", "replace"))
    if {text, f"{text}\n"} & {stored.text, stored.text.replace("\r", "\n"), garbled}:
        return None
    if "\ufffd" in text and "\ufffd" not in stored.text and "\ufffd" in garbled:
        return None
    try:
        return stored.replaced(0, len(stored.text), text)
    except ToolError:
        return text.encode("utf-8", "replace")


def _saved(file: Path) -> bytes | None:
    with suppress(ToolError):
        return saved_bytes(file.parent, file.name)
    return None


def _saved_at(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0
