"""Handing text to the user's own editor."""

import os
import shlex
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from agents.core.errors import ProtoAgentError

TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx"}
"""The editors that read `+12` as a line. Others would open a file of that name."""


def edit_text(app: App[Any], text: str, name: str) -> str:
    saved = edit_bytes(app, text.encode(errors="replace"), name)
    return saved.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").rstrip("\n")


def edit_bytes(app: App[Any], content: bytes, path: str, line: int = 0) -> bytes:
    """Open `$VISUAL` or `$EDITOR` on a copy with the same name, and return what was saved."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as screen:
        file = Path(folder, Path(path).name)
        with suppress(SuspendNotSupported):
            screen.enter_context(app.suspend())
        try:
            file.write_bytes(content)
            command = shlex.split(editor)
            command += [f"+{line}"] * (line > 0 and Path(command[0]).name in TAKE_A_LINE)
            subprocess.run([*command, str(file)], check=True)
            return file.read_bytes()
        except (OSError, ValueError, IndexError, subprocess.CalledProcessError) as error:
            # Textual takes the terminal back only if no error passes through `suspend`.
            failure = error
    raise ProtoAgentError(
        f"The editor `{editor}` failed, so nothing is changed. Check $EDITOR. ({failure})"
    )
