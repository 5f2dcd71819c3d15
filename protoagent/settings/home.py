"""The state folder, and how files in it are written."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agents.core.errors import StorageError

LOCK_SECONDS = 30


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
    try:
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
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other ProtoAgents from a file while it is read, changed and written back."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise StorageError(f"Another ProtoAgent is holding {path}. Try again.") from None
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        yield
    finally:
        lock.release()


def _unwritable(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"Cannot write {path}: {error.strerror}. "
        "Mend that, or set PROTOAGENT_HOME to another folder."
    )
