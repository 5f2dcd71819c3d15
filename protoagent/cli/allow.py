"""`protoagent allow`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from protoagent.cli.options import Cwd

app = typer.Typer(rich_markup_mode=None)
Words = Annotated[list[str], typer.Argument(metavar="COMMAND", help="Such as 'npm test'.")]
_OWN_OPTIONS = {"ignore_unknown_options": True}


@app.callback(invoke_without_command=True)
def allow(invocation: typer.Context, cwd: Cwd = Path()) -> None:
    """List, add or remove the commands that run outside the sandbox with no question."""
    from agents.core.errors import ConfigError

    if not invocation.invoked_subcommand:
        list_(cwd)
    elif cwd != Path.cwd():
        raise ConfigError(f"Options go after the command: allow {invocation.invoked_subcommand}.")


@app.command("list")
def list_(cwd: Cwd = Path()) -> None:
    """Show the project's rules. One that ends in … covers further arguments."""
    from protoagent.services.allow_rules import NO_RULES, list_rules

    _print("\n".join(list_rules(cwd)) or NO_RULES)


@app.command(context_settings=_OWN_OPTIONS)
def add(words: Words, cwd: Cwd = Path()) -> None:
    """Allow every command that starts with these words."""
    from protoagent.services.allow_rules import add_rule

    _print(add_rule(cwd, _joined(words)))


@app.command(context_settings=_OWN_OPTIONS)
def remove(words: Words, cwd: Cwd = Path()) -> None:
    """Remove a rule."""
    from protoagent.services.allow_rules import remove_rule

    _print(remove_rule(cwd, _joined(words)))


def _joined(words: list[str]) -> str:
    return words[0] if len(words) == 1 else shlex.join(words).removesuffix(" '…'")


def _print(text: str) -> None:
    from protoagent.cli.styles import say

    say(text, to=sys.stdout)
