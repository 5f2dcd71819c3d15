"""Git's newest commits, kept in the index so that a query need not wait for `git log`."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from context_loom import git
from context_loom.index.database import transaction
from context_loom.sources import may_be_source
from context_loom.stamps import UNSETTLED, stamp_of
from context_loom.words import split_words

MAX_COMMITS = 3_000

# A commit to more files than this says little about any of them.
_MOST_FILES = 20
_LONGEST_SUBJECT = 300
_NO_REPOSITORY = 1
# The first of these that exists is written whenever HEAD moves.
_FOLLOW_HEAD = ("logs/HEAD", "index", "HEAD")


class PastCommit(NamedTuple):
    """`age` is 0 for the newest. `size` counts all its files; `paths` are those asked about."""

    age: int
    size: int
    words: list[str]
    paths: list[str]


def commits_to(db: sqlite3.Connection, paths: Sequence[str]) -> list[PastCommit]:
    """The commits that changed any of the files, newest first."""
    rows = db.execute(
        """SELECT age, size, words, group_concat(path, char(10))
        FROM changed JOIN commits ON commits.id = changed.commit_id
        WHERE path IN (SELECT value FROM json_each(?)) GROUP BY age ORDER BY age""",
        (json.dumps(paths, ensure_ascii=False),),
    )
    return [PastCommit(age, size, words.split(), own.split("\n")) for age, size, words, own in rows]


def refresh_history(db: sqlite3.Connection, root: Path) -> None:
    """Hold exactly the newest commits. Git is asked only about those that are not held yet."""
    stamp = _head_stamp(root)
    if stamp != UNSETTLED and db.execute("SELECT 1 FROM head WHERE stamp = ?", (stamp,)).fetchone():
        return
    hashes = git.newest_commits(root, MAX_COMMITS)
    ages = {_id(name): age for age, name in enumerate(hashes)}
    with transaction(db, "IMMEDIATE"):
        held = {id_ for (id_,) in db.execute("SELECT id FROM commits")}
        if gone := held - ages.keys():
            db.executemany("DELETE FROM commits WHERE id = ?", zip(gone))
            db.execute("DELETE FROM changed WHERE commit_id NOT IN (SELECT id FROM commits)")
        _add(db, git.summaries(root, [name for name in hashes if _id(name) not in held]))
        db.executemany("UPDATE commits SET age = ? WHERE id = ?", ((a, i) for i, a in ages.items()))
        db.execute("REPLACE INTO head VALUES (1, ?)", (stamp,))


def _add(db: sqlite3.Connection, commits: Iterable[git.CommitSummary]) -> None:
    for name, subject, paths in commits:
        words = " ".join(dict.fromkeys(split_words(subject[:_LONGEST_SUBJECT])))
        db.execute("REPLACE INTO commits VALUES (?, 0, ?, ?)", (_id(name), len(paths), words))
        if len(paths) <= _MOST_FILES:
            rows = ((path, _id(name)) for path in paths if may_be_source(path))
            db.executemany("REPLACE INTO changed VALUES (?, ?)", rows)


def _id(commit_hash: str) -> int:
    return int(commit_hash[:15], 16)


def _head_stamp(root: Path) -> int:
    folder = git.git_folder(root)
    files = (folder / name for name in _FOLLOW_HEAD) if folder else ()
    return next((stamp_of(str(file)) for file in files if file.exists()), _NO_REPOSITORY)
