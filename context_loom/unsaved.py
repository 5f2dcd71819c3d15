"""Text that an editor holds and has not saved. While there is an editor, readers get that text."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol


class Buffers(Protocol):
    """An editor tells about one file at a time, so only what has been asked about is known."""

    @property
    def unsaved(self) -> Mapping[Path, bytes]:
        """What each file would hold if it were saved now, where that is known to differ."""

    def look_at(self, file: Path) -> None:
        """Ask the editor, and bring `unsaved` up to date."""


_BUFFERS: ContextVar[Buffers | None] = ContextVar("buffers", default=None)


@contextmanager
def reading_from(buffers: Buffers | None) -> Iterator[None]:
    """Holds for this task, and for the tasks and `to_thread` calls that it starts."""
    token = _BUFFERS.set(buffers)
    try:
        yield
    finally:
        _BUFFERS.reset(token)


def known_unsaved() -> Mapping[Path, bytes]:
    buffers = _BUFFERS.get()
    return buffers.unsaved if buffers else {}


def unsaved_now(file: Path) -> bytes | None:
    """None if the disk has the file's latest text."""
    if buffers := _BUFFERS.get():
        buffers.look_at(file)
    return known_unsaved().get(file)
