"""Three requests that fit a project, for someone who has just opened it."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from agents.workspace.checks.sources import is_test
from context_loom import Loom, git
from context_loom.parsing import GRAMMARS, language_of
from protoagent.services.mentions import as_tag

SIZED_FILES = 200
LARGEST_FILE = 60_000
"""Bytes. A larger one is likely to be generated, and is no first thing to read."""
IN_AN_EMPTY_PROJECT = [
    "Write a script that counts the words in a file, with a test",
    "Add a README.md that says what this folder is for",
    "Add a .gitignore",
]


def starter_requests(loom: Loom, has_check: bool) -> list[str]:
    """It lists the project's files, so call it in a thread."""
    paths = loom.files()
    code = [path for path in paths if language_of(path) in GRAMMARS and not is_test(path)]
    if not code:
        return (["What is in this folder?"] * bool(paths) + IN_AN_EMPTY_PROJECT)[:3]
    shallow = sorted(code, key=lambda path: path.count("/"))[:SIZED_FILES]
    main = sorted(shallow, key=lambda path: -_size(loom.root / path))
    changed = {change.path for change in git.status(loom.root)}
    tests = " ".join(filter(is_test, paths))
    untested = next((path for path in main if PurePosixPath(path).stem not in tests), main[-1])
    at_work = next((path for path in main if path in changed), main[0])
    return [
        f"Explain how {as_tag(at_work)} works",
        "Run the tests, and fix any that fail" if has_check else f"Find a bug in {as_tag(main[0])}",
        f"Add a test for {as_tag(untested)}",
    ]


def _size(file: Path) -> int:
    with suppress(OSError):
        size = file.stat().st_size
        return size if size <= LARGEST_FILE else 0
    return 0
