"""Project files as they are on disk, and whether one can be replaced without harm."""

import os
import stat
from pathlib import Path

from agents.core.errors import ToolError
from context_loom.unsaved import unsaved_now

MAX_FILE_BYTES = 10_000_000


def read_bytes(root: Path, path: str) -> bytes | None:
    """The file's bytes with an editor's unsaved edits, or None if there is no such file."""
    saved, unsaved = saved_bytes(root, path), unsaved_now(root / path)
    return saved if unsaved is None else unsaved


def saved_bytes(root: Path, path: str) -> bytes | None:
    file = root / path
    try:
        facts = file.stat()
        if not stat.S_ISREG(facts.st_mode):
            kind = "a folder" if stat.S_ISDIR(facts.st_mode) else "a device, pipe or socket"
            raise ToolError(f"{path} is {kind}, not a file.")
        if facts.st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB, the limit.")
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ToolError(f"Cannot open {path}: {error.strerror}.") from None


def replaceable_bytes(root: Path, path: str) -> bytes | None:
    """The same, for a file that is to be changed. A rename would get past each of these cases."""
    file = root / path
    if Path(os.path.realpath(file)) != Path(os.path.realpath(root), path):
        raise ToolError(f"{path} now leads through a link.")
    data = read_bytes(root, path)
    if data is not None and file.exists():
        facts = file.stat()
        if not (facts.st_mode & 0o222 and os.access(file, os.W_OK)):
            raise ToolError(f"{path} is read-only. The user must make it writable first.")
        if facts.st_nlink > 1:
            raise ToolError(
                f"{path} is a hard link: a change would reach, or part it from, its other names. "
                "The user must replace it with a copy first."
            )
    return data


def mode_of(root: Path, path: str) -> int | None:
    try:
        return stat.S_IMODE((root / path).stat().st_mode)
    except OSError:
        return None
