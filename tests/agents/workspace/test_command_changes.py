"""Undo of what a command has done to the project's files."""

import os
import subprocess

import pytest

from agents.workspace.command_changes import FileKeeper
from agents.workspace.journal import Journal
from context_loom.secrets import SecretsRule

FILES = {".gitignore": b"*.db\n", "a.txt": b"a\r\n", "run.sh": b"\xff\0", "own.db": b"rows"}


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "project").mkdir()
    for name, data in {**FILES, ".env": b"KEY=1\n"}.items():
        (root / name).write_bytes(data)
        os.utime(root / name, (1e9, 1e9))
    (root / "run.sh").chmod(0o755)
    return root


def undone(root, *commands):
    """The files that are beyond undo."""
    keeper, journal = FileKeeper(root, SecretsRule()), Journal(root.with_name("undo"), root)
    for command in commands:
        before = keeper.keep()
        subprocess.run(command, shell=True, cwd=root, check=True)
        changed = keeper.changes_since(before)
        journal.note_command_changes(changed, "run", "talk", "Title")
    return journal.undo().by_commands


def test_edits_deletions_moves_and_new_files_are_all_taken_back(root):
    first = "printf 'b\\r\\n' > a.txt; rm run.sh; mkdir -p x/y; echo 1 > x/y/new"
    assert undone(root, first, "mv a.txt b.txt; touch .gitignore") == ()
    assert {path.name: path.read_bytes() for path in root.iterdir() if path.name != ".env"} == FILES
    assert os.access(root / "run.sh", os.X_OK)


@pytest.mark.parametrize(
    ("command", "spared"),
    [
        ("mv own.db data.txt", "data.txt"),
        ("mv .env keys.txt", "keys.txt"),
        (": > .gitignore; echo more >> own.db", "own.db"),
        ("ln -s a.txt link", "link"),
        ("chmod +x a.txt", "a.txt"),
    ],
)
def test_undo_names_and_spares_what_it_has_no_copy_of(root, command, spared):
    assert undone(root, command) == (spared,)
    assert (root / spared).exists()


def test_a_file_that_is_newly_ignored_is_not_taken_for_deleted(root):
    assert undone(root, "echo a.txt >> .gitignore") == ()
    assert (root / "a.txt").read_bytes() == FILES["a.txt"]
