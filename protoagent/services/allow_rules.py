"""Listing, adding and removing the commands that run outside the sandbox with no question."""

import shlex
from pathlib import Path

from agents.core.allow_rules import is_too_wide
from agents.core.errors import ConfigError
from agents.workspace.commands import plain_argv
from protoagent.settings import projects

NO_RULES = "No command is always allowed in this project."
_OPEN_ENDS = (" …", " ...", " *", ":*")


def list_rules(root: Path) -> list[str]:
    """A prefix ends in an ellipsis."""
    decided = projects.decisions(root)
    return [*map(shlex.join, decided.commands), *(f"{shlex.join(p)} …" for p in decided.prefixes)]


def add_rule(root: Path, text: str) -> str:
    prefix = _words(text)
    if is_too_wide(prefix):
        raise ConfigError(
            f"What follows `{shlex.join(prefix)}` could run anything, so it cannot be a rule. "
            "Name the subcommand, script or module too, as in `git log` or `python -m pytest`."
        )
    projects.allow_command(root, prefix, prefix=True)
    return f"Commands that start with `{shlex.join(prefix)}` now run outside the sandbox, unasked."


def remove_rule(root: Path, text: str) -> str:
    """Both the whole command and the prefix of these words go."""
    with projects.deciding(root) as decided:
        rules = [*decided.commands, *decided.prefixes]
        # A stored command may itself end as a prefix is shown.
        argv = next((r for r in rules if shlex.join(r) == text.strip()), None) or list(_words(text))
        if argv not in rules:
            known = "; ".join(map(shlex.join, rules))
            advice = f"The rules are: {known}" if rules else NO_RULES
            raise ConfigError(f"There is no rule `{shlex.join(argv)}`. {advice}")
        decided.commands = [rule for rule in decided.commands if rule != argv]
        decided.prefixes = [rule for rule in decided.prefixes if rule != argv]
    return f"Removed the rule `{shlex.join(argv)}`."


def _words(text: str) -> tuple[str, ...]:
    text = text.strip()
    end = next((end for end in _OPEN_ENDS if text.endswith(end)), "")
    if argv := plain_argv(text.removesuffix(end)):
        return argv
    raise ConfigError(
        "A rule is the first words of one command, such as `npm test`, with no pipe, "
        "redirection, variable or pattern."
    )
