"""Handing text to the user's own editor. It takes over the terminal until they leave it."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from agents.core.errors import ProtoAgentError

TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx"}
"""The editors that read `+12` as a line. Others would open a file of that name."""


def run_editor(content: bytes, path: str, line: int = 0) -> bytes:
    """Open `$VISUAL` or `$EDITOR` on a copy with the same name, and return what was saved."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, Path(path).name)
        try:
            file.write_bytes(content)
            command = shlex.split(editor)
            command += [f"+{line}"] * (line > 0 and Path(command[0]).name in TAKE_A_LINE)
            subprocess.run([*command, str(file)], check=True)
            return file.read_bytes()
        except (OSError, ValueError, IndexError, subprocess.CalledProcessError) as error:
            raise ProtoAgentError(
                f"The editor `{editor}` failed, so nothing is changed. Check $EDITOR. ({error})"
            ) from error
