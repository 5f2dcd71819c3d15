"""Writing a draft in the user's own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from agents.core.errors import ProtoAgentError


def edit(draft: str) -> str:
    """Open `$VISUAL` or `$EDITOR` on the draft, and return what was saved."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "request.md")
        file.write_text(draft, encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), str(file)], check=True)
            return file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise ProtoAgentError(
                f"The editor `{editor}` failed, so the draft is unchanged. Check $EDITOR. ({error})"
            ) from error
