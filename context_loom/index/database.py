"""The SQLite file behind an index, which several processes may share."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

# Raise this with any change to the schema, or to listings, roles, words or outlines.
VERSION = 8
# SQLite keeps no checksums, so damage inside a page surfaces as a value that makes no sense.
DAMAGE = (sqlite3.DatabaseError, LookupError, TypeError, ValueError, zlib.error)

_SCHEMA = (
    "CREATE TABLE listing (id INTEGER PRIMARY KEY, folders BLOB)",
    "CREATE TABLE built (id INTEGER PRIMARY KEY)",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp INTEGER, length INTEGER,
        role TEXT, module TEXT
    )""",
    "CREATE TABLE details (file INTEGER PRIMARY KEY, lengths BLOB, imports TEXT, terms TEXT)",
    """CREATE TABLE symbols (
        file INTEGER, place INTEGER, name TEXT, qualified TEXT, kind TEXT,
        start INTEGER, end INTEGER, signature TEXT, PRIMARY KEY (file, place)
    ) WITHOUT ROWID""",
    "CREATE INDEX symbols_by_name ON symbols (name)",
    """CREATE TABLE chunks (
        file INTEGER, number INTEGER, start INTEGER, end INTEGER, owner INTEGER, words TEXT,
        PRIMARY KEY (file, number)
    )""",
    """CREATE TABLE postings (
        term TEXT, file INTEGER, marks TEXT, PRIMARY KEY (term, file)
    ) WITHOUT ROWID""",
    "CREATE TABLE head (id INTEGER PRIMARY KEY, stamp INTEGER)",
    "CREATE TABLE commits (id INTEGER PRIMARY KEY, age INTEGER, size INTEGER, words TEXT)",
    """CREATE TABLE changed (
        path TEXT, commit_id INTEGER, PRIMARY KEY (path, commit_id)
    ) WITHOUT ROWID""",
)


def connect(file: Path | None) -> sqlite3.Connection:
    """Open or create the database, in memory without a file. Another version counts as damage."""
    if file:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
    db = sqlite3.connect(
        file or ":memory:", timeout=1, isolation_level=None, check_same_thread=False
    )
    try:
        _patiently(db, "PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        if _version(db) == 0:
            with transaction(db, "IMMEDIATE"):
                if _version(db) == 0:
                    for statement in (*_SCHEMA, f"PRAGMA user_version = {VERSION}"):
                        db.execute(statement)
        if _version(db) != VERSION:
            raise sqlite3.DatabaseError("the index has another version")
    except BaseException:
        db.close()
        raise
    return db


def is_built(file: Path) -> bool:
    """Whether a build has ever been completed in the file. This changes nothing in it."""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=rw", 0, uri=True)) as db:
            query = "SELECT 1 FROM built, pragma_user_version WHERE user_version = ?"
            return bool(db.execute(query, (VERSION,)).fetchone())
    except sqlite3.Error:
        return False


def discard(file: Path) -> None:
    """Delete the database with its journal."""
    for suffix in ("", "-wal", "-shm"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)


@contextmanager
def transaction(db: sqlite3.Connection, mode: str = "DEFERRED") -> Iterator[None]:
    """One consistent view; in IMMEDIATE mode, also the sole right to write."""
    _patiently(db, f"BEGIN {mode}")
    with db:
        yield


def _version(db: sqlite3.Connection) -> int:
    return int(_patiently(db, "PRAGMA user_version").fetchone()[0])


def _patiently(db: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Wait out another process's build in short steps, between which Ctrl-C is heard."""
    while True:
        try:
            return db.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
