"""Search the project's text with a regular expression, within a time limit."""

import asyncio
import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from agents.workspace.disk import MAX_FILE_BYTES
from agents.workspace.files import Workspace
from agents.workspace.text import TextFile, is_binary
from context_loom.secrets import keyless_environment

MAX_HITS = 100
SECONDS = 10.0


class Hit(NamedTuple):
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Findings:
    hits: list[Hit]
    more: bool
    """There were more than MAX_HITS."""
    literal: bool
    """The pattern is no regular expression, and was taken as plain text."""
    timed_out: bool


async def search(
    workspace: Workspace, pattern: str, path: str = ".", seconds: float = SECONDS
) -> Findings:
    request = await asyncio.to_thread(_request, workspace, pattern, path, seconds)
    program = (sys.executable, "-I", "-S", str(Path(__file__).with_name("grep.py")))
    process = await asyncio.create_subprocess_exec(
        *program, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=keyless_environment()
    )
    try:
        output, _ = await process.communicate(request)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    rows = [json.loads(line) for line in output.split(b"\n")[:-1]]
    hits = [Hit(*row["hit"]) for row in rows if "hit" in row]
    literal = any("literal" in row for row in rows)
    return Findings(hits[:MAX_HITS], len(hits) > MAX_HITS, literal, bool(process.returncode))


def _request(workspace: Workspace, pattern: str, path: str, seconds: float) -> bytes:
    staged = {
        name: "" if is_binary(change.after) else TextFile(name, change.after or b"").text
        for name, change in dict(workspace.staged).items()
    }
    files = {"root": str(workspace.root), "paths": workspace.files(path), "staged": staged}
    limits = {"seconds": seconds, "hits": MAX_HITS + 1, "bytes": MAX_FILE_BYTES}
    return json.dumps({"pattern": pattern, **files, **limits}).encode()
