"""`protoagent doctor`."""

from pathlib import Path

import typer

from protoagent.cli.options import BaseUrl, Cwd, Json, Model

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def doctor(
    cwd: Cwd = Path(), model: Model = None, base_url: BaseUrl = None, as_json: Json = False
) -> None:
    """Check the set-up, and say how to mend it."""
    import asyncio
    import json
    import sys
    from dataclasses import asdict

    from protoagent.cli.styles import say
    from protoagent.services.doctor import diagnose

    findings = asyncio.run(diagnose(cwd, model, base_url))
    if as_json:
        print(json.dumps({"findings": list(map(asdict, findings))}))
    else:
        for finding in findings:
            say(f"{finding.level:8}", _COLOURS[finding.level], to=sys.stdout, end=" ")
            say(f"{finding.topic:10} {finding.text}", to=sys.stdout)
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)
