"""The timeline that people see: sessions.json.

It is one JSON document with one entry on each line, so an entry is added by rewriting only the
closing brackets, and a damaged file still gives up its whole lines.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from agents.core.outcome import Status
from agents.core.records import Record, Text
from protoagent.settings.home import check_version, locked, log, set_aside, using, write_private
from protoagent.storage.formats import to_json

VERSION = 1
SIZE_LIMIT = 8_000_000
_HEAD = f'{{"version": {VERSION}, "entries": [\n'.encode()
_TAIL = b"\n]}\n"


class Approval(Record):
    title: Text
    approved: bool
    by: str


class Turn(Record):
    """One finished run. Its texts are previews."""

    type: Literal["turn"] = "turn"
    session_id: str
    run_id: str
    message_id: str
    """The request's id in the conversation. Empty if the run failed before it had one."""
    project: Text
    title: Text
    answer: Text
    status: Status
    model: str
    approvals: tuple[Approval, ...]
    changed: tuple[Text, ...]
    started: int
    seconds: float
    tokens: int


class Title(Record):
    """A name that was given to a conversation. The latest one holds."""

    type: Literal["title"] = "title"
    session_id: str
    title: Text


class Timeline:
    def __init__(self, path: Path, size_limit: int = SIZE_LIMIT) -> None:
        self._path, self._size_limit = path, size_limit

    def entries(self, session_id: str | None = None) -> list[Turn | Title]:
        """In the order that they were added."""
        with using(self._path):
            try:
                return self._read(session_id)
            except ValueError:
                # What looked like damage may have been another process in mid-write.
                with locked(self._path):
                    self._mend()
                    return self._read(session_id)

    def check(self) -> None:
        """Refuse a newer format now, rather than when a run has something to record."""
        with using(self._path):
            if not self._is_laid_out():
                self.entries()

    def add(self, *entries: Turn | Title) -> None:
        with using(self._path), locked(self._path):
            if not self._is_laid_out():
                self._write([*self._mend(), *entries])
            elif self._path.stat().st_size > self._size_limit:
                self._write([*_newer_half(self._mend()), *entries])
            elif entries:
                self._append(b",\n" + _lines(entries))

    def delete(self, session_id: str) -> None:
        with using(self._path), locked(self._path):
            self._write(entry for entry in self._mend() if entry.session_id != session_id)

    def _read(self, session_id: str | None = None) -> list[Turn | Title]:
        try:
            data = json.loads(self._path.read_bytes())
            check_version(self._path, data["version"], VERSION)
            return [_entry(e) for e in data["entries"] if session_id in (None, e["session_id"])]
        except FileNotFoundError:
            return []
        except (TypeError, KeyError, RecursionError) as error:
            raise ValueError("not a timeline") from error

    def _mend(self) -> list[Turn | Title]:
        """Read all entries. A damaged file is set aside, and its whole lines start a new one."""
        with suppress(ValueError):
            return self._read()
        saved = []
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                saved.append(_entry(json.loads(line.rstrip(b","))))
        log.warning(set_aside(self._path))
        self._write(saved)
        return saved

    def _is_laid_out(self) -> bool:
        """Whether the file starts and ends as this class leaves one that has entries."""
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            if file.read(len(_HEAD)) == _HEAD:
                file.seek(-len(_TAIL) - 1, os.SEEK_END)
                return file.read() == b"}" + _TAIL
        return False

    def _append(self, lines: bytes) -> None:
        end = self._path.stat().st_size - len(_TAIL)
        try:
            self._end_with(end, lines + _TAIL)
        except OSError:
            self._end_with(end, _TAIL)
            raise

    def _end_with(self, position: int, data: bytes) -> None:
        with self._path.open("r+b") as file:
            file.seek(position)
            file.write(data)
            file.truncate()

    def _write(self, entries: Iterable[Turn | Title]) -> None:
        write_private(self._path, _HEAD + _lines(entries) + _TAIL)


def _entry(data: Any) -> Turn | Title:
    return Title.model_validate(data) if data["type"] == "title" else Turn.model_validate(data)


def _lines(entries: Iterable[Turn | Title]) -> bytes:
    return ",\n".join(to_json(entry.model_dump(mode="json")) for entry in entries).encode()


def _newer_half(entries: list[Turn | Title]) -> list[Turn | Title]:
    middle = len(entries) // 2
    return [*(entry for entry in entries[:middle] if isinstance(entry, Title)), *entries[middle:]]
