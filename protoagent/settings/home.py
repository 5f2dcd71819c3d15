"""The state folder, and how its files are written, locked, versioned and set aside."""

import logging
import os
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agents.core.errors import StorageError

LOCK_SECONDS = 30
log = logging.getLogger("protoagent.storage")


class NewerFormat(StorageError):
    """A later release wrote this file, so it is neither read nor changed."""


def state_dir() -> Path:
    """The folder of everything that ProtoAgent keeps, created for this user alone."""
    folder = Path(os.environ.get("PROTOAGENT_HOME") or "~/.protoagent").expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
    except OSError as error:
        raise StorageError(
            f"Cannot use {folder} as the state folder: {error.strerror}. "
            "Set PROTOAGENT_HOME to a folder that you can write to."
        ) from error
    # The sticky bit marks a folder that is meant to be shared, such as /tmp.
    if mode & 0o077 and not mode & stat.S_ISVTX:
        with suppress(OSError):
            folder.chmod(mode & 0o700)
    return folder


def write_private(path: Path, data: bytes | str) -> None:
    """Replace the file whole or not at all, readable by this user alone. A link is kept."""
    target = Path(os.path.realpath(path))
    with using(path):
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".", suffix=".tmp")
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(data.encode() if isinstance(data, str) else data)
                stream.flush()
                os.fsync(descriptor)
            Path(name).replace(target)
        except BaseException:
            Path(name).unlink(missing_ok=True)
            raise


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other ProtoAgents from a file while it is read, changed and written back."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS, mode=0o600)
    with using(path):
        try:
            lock.acquire()
        except Timeout:
            raise StorageError(f"Another ProtoAgent is holding {path}. Try again.") from None
    try:
        yield
    finally:
        lock.release()


def check_version(path: Path, found: object, known: int) -> None:
    """Refuse a newer format. Any other surprise is damage, and raises ValueError."""
    if isinstance(found, int) and found > known:
        raise NewerFormat(
            f"{path} has format version {found}, and this ProtoAgent reads version {known}. "
            "It was left untouched. Upgrade ProtoAgent, or set PROTOAGENT_HOME to another folder."
        )
    if found != known:
        raise ValueError("no format version")


def set_aside(path: Path) -> str:
    """Move a damaged file out of the way, and say so."""
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns() // 1_000_000}")
    with using(path):
        path.rename(kept)
    return f"{path} was damaged, and has been set aside as {kept.name}."


def unusable(path: Path, cause: object) -> StorageError:
    return StorageError(
        f"Cannot use {path}: {cause}. Make room there and check its permissions, "
        "or set PROTOAGENT_HOME to a folder that you can write to."
    )


@contextmanager
def using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unusable(path, error.strerror or error) from error
