"""`protoagent config`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from protoagent.cli.options import Cwd, Json

VALUE_COLUMNS = 40


def config(cwd: Cwd = Path(), as_json: Json = False) -> None:
    """Show each effective setting with its source, and each role's final prompt."""
    import asyncio

    from protoagent.cli.styles import say
    from protoagent.services.configuration import overview

    found = asyncio.run(overview(cwd))
    if as_json:
        print(json.dumps(asdict(found), indent=2))
        return
    keys = max(len(setting.key) for setting in found.settings)
    values = min(max(len(setting.value) for setting in found.settings), VALUE_COLUMNS)
    for setting in found.settings:
        say(f"{setting.key:{keys}}  {setting.value:{values}}  {setting.source}", to=sys.stdout)
    for role, prompt in found.prompts.items():
        say(f"\n--- Prompt of {role} ---", "cyan", to=sys.stdout)
        say(prompt, to=sys.stdout)
    for warning in found.warnings:
        say(warning, "yellow")
