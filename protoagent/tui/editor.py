"""Leaving the screen for the user's own editor."""

from contextlib import ExitStack, suppress
from typing import Any

from textual.app import App, SuspendNotSupported

from agents.core.errors import ProtoAgentError
from protoagent.services.editor import run_editor


def edit(app: App[Any], content: bytes, path: str, line: int = 0) -> bytes | None:
    """What they saved. None if the editor failed, which they are told."""
    with ExitStack() as screen:
        with suppress(SuspendNotSupported):
            screen.enter_context(app.suspend())
        try:
            return run_editor(content, path, line)
        except ProtoAgentError as error:
            app.notify(str(error), severity="error", markup=False, timeout=10)
            return None
