"""Coloured, harmless text on a terminal."""

import os
import re
import sys
from collections.abc import Iterable
from typing import TextIO

import typer

from agents.core.actions import DIFF, RunAction
from protoagent.services.display import visible

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def say(text: str, colour: str | None = None, *, to: TextIO | None = None, end: str = "\n") -> None:
    """Print untrusted text, by default to standard error."""
    to = to or sys.stderr
    text = visible(text)
    if colour and to.isatty() and not os.environ.get("NO_COLOR"):
        text = typer.style(text, dim=True) if colour == "dim" else typer.style(text, fg=colour)
    print(text, end=end, file=to, flush=True)


def show_diff(lines: Iterable[str], to: TextIO | None = None) -> None:
    for line in lines:
        say(line, _DIFF_COLOURS.get(line[:1]), to=to)


def show_action(action: RunAction, to: TextIO | None = None) -> None:
    say(action.title, "yellow")
    content = action.artifact.content
    if action.artifact.media_type != DIFF:
        say(content)
    elif to is None or to.isatty():
        show_diff(content.removesuffix("\n").split("\n"), to)
    else:
        # In a file or a pipe CRLF and a BOM stay as they are, so that `git apply` takes the diff.
        pieces = re.split(r"(\r\n|(?<=\n[ +-])\ufeff)", content)
        pieces[::2] = map(visible, pieces[::2])
        print("".join(pieces), end="", file=to, flush=True)
    if action.reason:
        say(action.reason, "dim")
    if action.caution:
        say(action.caution, "yellow")
