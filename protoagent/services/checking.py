"""Which checks a session holds its changes to, and what it offers the user around them."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path

from agents.core.errors import ConfigError
from agents.core.events import CheckFinished, Listener, Notice
from agents.core.outcome import CheckResult, Status
from agents.core.report import RunReport
from agents.workspace.checks import Check, Verifier
from agents.workspace.checks.detection import suggest_check
from agents.workspace.checks.judging import ChangeJudge
from protoagent.services.changes import undo
from protoagent.services.consent import User
from protoagent.services.options import Options
from protoagent.settings import projects
from protoagent.settings.config import Config


def known_checks(options: Options, config: Config) -> list[Check] | None:
    """From `--check`, else the user's choice for the project, else the config. None: not asked."""
    if not all(command.strip() for command in options.checks):
        raise ConfigError("--check needs a command, such as --check 'pytest -q'.")
    if options.checks:
        return [Check(command, strict=True) for command in options.checks]
    saved = projects.saved_checks(options.cwd)
    commands = saved or config.checks or saved
    return None if commands is None else [Check(command) for command in commands]


async def run_checks(verifier: Verifier, emit: Listener) -> list[CheckResult]:
    """At the user's wish: their checks on the project, or the detected one in the sandbox."""
    judge, results = ChangeJudge(verifier, emit), []
    for check in await verifier.checks_for():
        strict = replace(check, strict=True)
        results.append(await (judge.rehearse(strict) if check.detected else judge.verify(strict)))
        emit(CheckFinished(check=results[-1]))
    return results


async def offer_check(user: User, root: Path) -> list[Check]:
    """Without a sandbox, suggest the project's test command. The answer is kept."""
    verifier = Verifier(root, os.environ, None)
    if await verifier.can_rehearse():
        return []
    command = await asyncio.to_thread(suggest_check, verifier.runner.sources(), os.environ)
    if command is None:
        return []
    accepted = [command] if await user.confirm(f"Test changes here with `{command}`?") else []
    projects.save_checks(root, accepted)
    return [Check(command) for command in accepted]


async def offer_undo(user: User, root: Path, report: RunReport, emit: Listener) -> None:
    """Where a change was written before anyone knew that it fails."""
    receipt = report.receipt
    failed = any(check.outcome == "failed" and not check.rehearsed for check in receipt.checks)
    if not (failed and receipt.files and report.status is not Status.COMPLETED):
        return
    if await user.confirm("The change fails a check. Undo it?"):
        session_id = report.started.session_id if report.started else None
        emit(Notice(text="\n".join(await asyncio.to_thread(undo, root, session_id))))
