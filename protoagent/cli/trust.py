"""`protoagent trust`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from agents.core.errors import ConfigError
from protoagent.cli.options import Cwd

Show = Annotated[bool, typer.Option("--show", help="Only show what would be trusted.")]
Revoke = Annotated[
    bool,
    typer.Option("--revoke", help="Take back the trust, allowed commands and saved checks."),
]


def trust(cwd: Cwd = Path(), show: Show = False, revoke: Revoke = False) -> None:
    """Let the project's own config, prompts, agents, skills and servers apply as they are now."""
    from protoagent.cli.styles import say
    from protoagent.services.trust import review
    from protoagent.settings import trust as consent

    if show and revoke:
        raise ConfigError("Give --show or --revoke, not both.")
    if revoke:
        consent.revoke(cwd)
        say(f"{cwd} is not trusted, and has no allowed commands or saved checks.", to=sys.stdout)
        return
    found = review(cwd)
    for line in found.lines:
        say(line, to=sys.stdout)
    for warning in found.warnings:
        say(warning, "yellow")
    if not found.trust.files:
        if not (show or found.trust.problems):
            consent.grant(found.trust)  # Forgets the secrets patterns of a deleted config.
        outcome = "has no settings of its own to trust"
    elif found.trust.granted:
        outcome = "is trusted"
    elif show or not _confirmed():
        outcome = "is not trusted"
    else:
        consent.grant(found.trust)
        outcome = "is now trusted, until these files change or you run `protoagent trust --revoke`"
    say(f"{cwd} {outcome}.", to=sys.stdout)


def _confirmed() -> bool:
    """Without a terminal, running the command is the consent."""
    at_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    return not at_terminal or typer.confirm("Trust these? Checks and servers run as you")
