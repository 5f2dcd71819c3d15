"""The file conversations.sqlite: its schema, and one transaction at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agents.core.errors import StorageError
from protoagent.settings.home import (
    LOCK_SECONDS,
    check_version,
    locked,
    log,
    set_aside,
    unusable,
    using,
)

VERSION = 1
SCHEMA = (
    """CREATE TABLE conversations (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL,
        header TEXT NOT NULL,
        created INTEGER NOT NULL,
        updated INTEGER NOT NULL,
        opening TEXT NOT NULL DEFAULT '',
        model TEXT NOT NULL DEFAULT '',
        turns INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL,
        id TEXT NOT NULL,
        kind TEXT NOT NULL,
        timestamp INTEGER NOT NULL,
        kept_from INTEGER,
        body TEXT,
        original TEXT,
        UNIQUE (conversation, id)
    )""",
    "CREATE INDEX in_order ON entries (conversation, seq)",
    "CREATE INDEX compactions ON entries (conversation, seq) WHERE kind = 'compaction'",
    f"PRAGMA user_version = {VERSION}",
)
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing. Only a write creates the file."""
    try:
        with closing(_open(path, write)) as database, database:
            yield database
    except sqlite3.Error as error:
        if _is_damage(error):
            raise StorageError(f"{set_aside(path)} Try again.") from error
        raise unusable(path, error) from error


def _open(path: Path, write: bool) -> sqlite3.Connection:
    if database := _begin(path, write):
        return database
    with locked(path):
        # Another process may have replaced the damaged file while this one waited.
        if not (database := _begin(path, write)):
            log.warning(set_aside(path))
    return database or _open(path, write)


def _begin(path: Path, write: bool) -> sqlite3.Connection | None:
    """A connection within a transaction, or None if the file is damaged."""
    with using(path):
        if write and not path.exists():
            path.touch(0o600)
        stored = write or (path.exists() and path.stat().st_size > 0)
    database = sqlite3.connect(path if stored else ":memory:", timeout=LOCK_SECONDS)
    try:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version or database.execute("SELECT 1 FROM sqlite_master").fetchone():
            check_version(path, version, VERSION)
        else:
            for statement in SCHEMA:
                database.execute(statement)
    except BaseException as error:
        database.close()
        if isinstance(error, ValueError) or _is_damage(error):
            return None
        raise
    return database


def _is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(_DAMAGE)
