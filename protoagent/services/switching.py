"""Moving a session to another project, and the settings that hold after its switches."""

from dataclasses import replace
from pathlib import Path

from agents.core.errors import ConfigError
from protoagent.services.configuration import Setting, effective_settings
from protoagent.services.options import Options
from protoagent.services.session import Session
from protoagent.settings.keys import redactor

_STRICTEST_FIRST = ("none", "ask", "edits", "all")


async def options_for_project(session: Session, root: Path) -> Options:
    """The same model in another folder. Raises unless a session can be opened there."""
    if not root.is_dir():
        raise ConfigError(f"{root} is not a folder.")
    given, models = session.options, session.models
    at_the_start = given.approve or session.config.approve
    options = replace(
        given,
        cwd=root,
        model=models.spec,
        base_url=models.base_url,
        approve=min(at_the_start, session.tasks.policy.mode, key=_STRICTEST_FIRST.index),
        # A check named on the command line was approved for the first project only.
        checks=(),
        effort=session.tasks.effort,
        latest=False,
        session_id=None,
    )
    async with Session(options, lambda event: None, None):
        return options


def settings_in_force(session: Session) -> list[Setting]:
    """The configured settings, under what the command line and later switches have changed."""
    models, options = session.models, session.options
    now = {"model": models.spec, "approve": session.tasks.policy.mode, "profile": options.profile}
    now |= {f"models.{role}": spec for role, spec in models.by_role.items()}
    now |= {"base_url": models.base_url, "window": str(options.window or "")}
    now |= {"effort": session.tasks.effort}
    now |= {"checks": ", ".join(session.project.check_commands) if options.checks else None}
    settings = {each.key: each for each in effective_settings(session.root, session.config)}
    for key, value in now.items():
        if value and (key not in settings or settings[key].value != value):
            settings[key] = Setting(key, redactor(session.config)(value), "this session")
    return list(settings.values())
