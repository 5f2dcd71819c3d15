"""Search the project's text with a regular expression, within a time limit."""

import asyncio
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from agents.core.errors import ToolError
from agents.frozen import frozen
from agents.workspace.disk import MAX_FILE_BYTES
from agents.workspace.files import Workspace
from agents.workspace.grep import decoded
from context_loom.notebooks import is_notebook
from context_loom.secrets import keyless_environment
from context_loom.unsaved import known_unsaved

MAX_HITS = 100
SECONDS = 10.0


class Hit(NamedTuple):
    path: str
    line: int
    text: str


@frozen
class Findings:
    hits: list[Hit]
    more: bool
    """There were more than the limit."""
    literal: bool
    """The pattern is no regular expression, and was taken as plain text."""
    timed_out: bool
    skipped: list[str]
    """Files that are binary, too large or unreadable."""


async def search(
    workspace: Workspace,
    pattern: str,
    paths: Sequence[str],
    *,
    ignore_case: bool = False,
    once_per_file: bool = False,
    limit: int = MAX_HITS,
    seconds: float = SECONDS,
) -> Findings:
    texts = await asyncio.to_thread(_texts, workspace, paths)
    binary = {path for path, text in texts.items() if text is None}
    request = {
        "pattern": pattern,
        "root": str(workspace.root),
        "paths": [path for path in paths if path not in binary],
        "texts": texts,
        "ignore_case": ignore_case,
        "once_per_file": once_per_file,
        "seconds": seconds,
        "hits": limit + 1,
        "bytes": MAX_FILE_BYTES,
    }
    program = (sys.executable, "-I", "-S", str(Path(__file__).with_name("grep.py")))
    process = await asyncio.create_subprocess_exec(
        *program, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=keyless_environment()
    )
    try:
        output, _ = await process.communicate(json.dumps(request).encode())
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    rows = [json.loads(line) for line in output.split(b"\n")[:-1]]
    hits = [Hit(*row["hit"]) for row in rows if "hit" in row]
    literal = any("literal" in row for row in rows)
    skipped = sorted(binary.union(row["skipped"] for row in rows if "skipped" in row))
    return Findings(hits[:limit], len(hits) > limit, literal, bool(process.returncode), skipped)


def _texts(workspace: Workspace, paths: Sequence[str]) -> dict[str, str | None]:
    """The text of the files that read otherwise than on disk; None for a binary one."""
    staged = dict(workspace.staged)
    unsaved = {str(file): data for file, data in known_unsaved().items()}
    files = ((path, f"{workspace.root}{os.sep}{path}") for path in paths)
    texts = {path: decoded(unsaved[file]) for path, file in files if file in unsaved}
    texts |= {path: decoded(staged[path].after or b"") for path in paths if path in staged}
    for path in filter(is_notebook, paths):
        with suppress(ToolError):
            texts[path] = workspace.read(path)
    return texts
