"""Which language server reads a file, and where it may run."""

import asyncio
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.workspace.files import Workspace
from agents.workspace.language_servers import client
from agents.workspace.language_servers.client import Json
from agents.workspace.sandbox import Sandbox, SandboxJob
from context_loom.listing import list_files
from context_loom.parsing import language_of

SECONDS = 30
"""A server that takes longer gives no verdict."""
TY = ("ty", "server")
_SCRIPTS = ("typescript-language-server", "--stdio")
_SERVERS = {
    "python": TY,
    "javascript": _SCRIPTS,
    "typescript": _SCRIPTS,
    "tsx": _SCRIPTS,
    "go": ("gopls",),
    "rust": ("rust-analyzer",),
    "c": ("clangd",),
    "cpp": ("clangd",),
}
_LANGUAGE_IDS = {"tsx": "typescriptreact"}
Server = tuple[str, ...]


@frozen
class SandboxFromThread:
    """A sandbox, for code in another thread than its event loop's."""

    sandbox: Sandbox
    loop: asyncio.AbstractEventLoop


def server_for(path: str) -> Server | None:
    return _SERVERS.get(language_of(path) or "")


def is_usable(server: Server, sandbox: Sandbox | None) -> bool:
    return server == TY or bool(sandbox and shutil.which(server[0]))


async def consult(
    server: Server,
    workspace: Workspace,
    changes: Sequence[FileChange],
    sandbox: Sandbox | None,
    files: Sequence[str],
    questions: Sequence[Json] = (),
) -> Json | None:
    """The server's answer about the project with these changes. None if it gives none."""
    job = _job(server, files, questions)
    if server == TY:
        return await asyncio.to_thread(_consult_ty, job, workspace, changes)
    # Other servers may run the project's build scripts, plugins or own compiler.
    if not sandbox or not is_usable(server, sandbox) or await sandbox.unavailable_reason():
        return None
    with tempfile.TemporaryDirectory(prefix="protoagent-") as folder:
        exchange = Path(folder)
        (exchange / "job.json").write_text(json.dumps(job))
        script = shutil.copy(client.__file__, exchange)
        command = shlex.join([os.path.realpath(sys.executable), "-I", "-S", str(script), folder])
        await sandbox.run(SandboxJob(command, changes, seconds=SECONDS + 5, exchange=exchange))
        with suppress(OSError, ValueError):
            answer = json.loads((exchange / "answer.json").read_bytes())
            return answer if isinstance(answer, dict) else None
    return None


def consult_from_thread(
    server: Server, workspace: Workspace, box: SandboxFromThread | None, questions: Sequence[Json]
) -> Json | None:
    files, changes = [each["path"] for each in questions], workspace.change_set().changes
    if server == TY:
        return _consult_ty(_job(server, files, questions), workspace, changes)
    if box is None or not is_usable(server, box.sandbox):
        return None
    asking = consult(server, workspace, changes, box.sandbox, files, questions)
    return asyncio.run_coroutine_threadsafe(asking, box.loop).result()


def column_of(line_start: str) -> int:
    """The protocol counts columns in UTF-16 units."""
    return len(line_start.encode("utf-16-le")) // 2


def _job(server: Server, files: Sequence[str], questions: Sequence[Json]) -> Json:
    languages = {path: language_of(path) or "" for path in files}
    opened = {path: _LANGUAGE_IDS.get(language, language) for path, language in languages.items()}
    return {"argv": server, "files": opened, "seconds": SECONDS, "questions": list(questions)}


def _consult_ty(job: Json, workspace: Workspace, changes: Sequence[FileChange]) -> Json | None:
    """ty resolves imports on disk, so it reads a copy of the Python files. It runs none of them.

    The project's ty settings stay out of the copy: a change could switch the rules off in them.
    """
    from ty import find_ty_bin

    changed = {change.path: change.after for change in changes}
    with tempfile.TemporaryDirectory(prefix="protoagent-") as folder:
        copy = Path(folder).resolve()
        for path in {*list_files(workspace.root, workspace.secrets), *changed}:
            if language_of(path) != "python" or changed.get(path, b"") is None:
                continue
            with suppress(OSError):
                data = changed[path] if path in changed else (workspace.root / path).read_bytes()
                (copy / PurePosixPath(path).parent).mkdir(parents=True, exist_ok=True)
                (copy / path).write_bytes(data or b"")
        try:
            argv = [find_ty_bin(), *TY[1:]]
        except FileNotFoundError:
            return None
        own = workspace.root / ".venv"
        environment = {"VIRTUAL_ENV": str(own)} if (own / "pyvenv.cfg").is_file() else {}
        return client.consult(job | {"argv": argv}, copy, environment)
