"""Copying text to the clipboard, and reporting whether that worked."""

import asyncio
import shutil
import subprocess
from contextlib import suppress
from typing import Any

from textual.app import App

PROGRAMS = (
    ("pbcopy",),
    ("wl-copy",),
    ("xclip", "-selection", "clipboard"),
    ("xsel", "--clipboard", "--input"),
)


async def copy(app: App[Any], text: str) -> str:
    """Offer the text to the terminal and to the desktop's clipboard. Returns a status message."""
    app.copy_to_clipboard(text)
    if await asyncio.to_thread(_copy_natively, text):
        return "Copied."
    return (
        "Sent to the terminal's clipboard, which gives no confirmation. "
        "If it does not paste, /export writes a file."
    )


def _copy_natively(text: str) -> bool:
    for program in PROGRAMS:
        if shutil.which(program[0]):
            with suppress(OSError, subprocess.SubprocessError):
                # These programs keep running to serve the clipboard, and would hold a pipe open.
                out = subprocess.DEVNULL
                subprocess.run(
                    program, input=text.encode(), stdout=out, stderr=out, check=True, timeout=3
                )
                return True
    return False
