"""The slash commands that every face offers: those that need no screen, and the user's own."""

import asyncio
import os
import re
import textwrap
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from agents.core.errors import ConfigError
from agents.core.messages import ImageBlock
from agents.core.report import RunReport
from agents.deck.attachments import Attachment
from agents.deck.templates import built_in
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.checks.detection import suggest_check
from context_loom.sources import read_text
from protoagent.extensions.own_commands import NAME, OwnCommand, read_commands
from protoagent.extensions.places import Places
from protoagent.services.session import Session
from protoagent.settings.schema import EFFORTS

SLASH = regex(rf"(/{NAME})(?:\s+(.*))?", re.DOTALL)
"""A command's name and its arguments. A path such as /etc/hosts does not fit."""
_MOST_ENTRIES = 40
_README_CHARACTERS = 1_200

Images = Sequence[ImageBlock]


@frozen
class SharedCommand:
    name: str
    hint: str
    """What may follow the name. Brackets mark it as optional."""
    purpose: str
    run: Callable[[Session, str, Images], Awaitable[RunReport | None]]
    starts_a_run: bool = True
    """Otherwise it gives no report, and a Notice says what it did."""


def shared_commands(session: Session, reserved: Sequence[str] = ()) -> list[SharedCommand]:
    """`reserved` are the face's own names. The user's files are read afresh, with warnings."""
    places = Places(session.config.trust)
    commands = {command.name: command for command in BUILT_IN}
    for own in read_commands(places):
        if (name := f"/{own.name}") in reserved or name in commands:
            places.warnings.append(f"Skipped: {own.path}: {name} is built in. Rename the file.")
        else:
            hint = own.hint if own.hint.startswith("[") else f"[{own.hint or '…'}]"
            commands[name] = SharedCommand(name, hint, own.description, partial(_own, own))
    for warning in places.warnings:
        session.warn_once(warning)
    return list(commands.values())


async def submit(session: Session, text: str, images: Images = ()) -> RunReport | None:
    """Run the command that the text opens with, or else the text as a request."""
    typed = SLASH.fullmatch(text.strip())
    for command in shared_commands(session) if typed else ():
        if typed and command.name == typed[1].lower():
            if bool(typed[2]) != bool(command.hint) and not command.hint.startswith("["):
                raise ConfigError(f"Use it as: {command.name} {command.hint}".strip())
            return await command.run(session, typed[2] or "", images)
    return await session.tasks.run(text, images)


async def _ask(session: Session, question: str, images: Images) -> RunReport:
    return await session.tasks.run(question, images, read_only=True)


async def _plan(session: Session, request: str, images: Images) -> RunReport:
    return await session.tasks.plan(request, images)


async def _own(command: OwnCommand, session: Session, arguments: str, images: Images) -> RunReport:
    return await session.tasks.run(command.request(arguments), images, read_only=command.read_only)


async def _review(session: Session, argument: str, images: Images) -> RunReport:
    from protoagent.services.reviewing import prepare_review

    await session.models.connect(lead := session.tasks.roles[0])
    window = session.models.provider_for(lead).info.window
    review = await asyncio.to_thread(prepare_review, session.project.loom, argument, window)
    session.notice(review.summary)
    return await session.tasks.run(
        review.request, images, read_only=True, attachment=review.attachment
    )


async def _init(session: Session, wishes: str, images: Images) -> RunReport:
    facts = await asyncio.to_thread(_project_facts, session)
    verb = "Update" if (session.root / "AGENTS.md").exists() else "Create"
    attachment = Attachment(text=built_in("commands")["init"])
    request = f"{verb} AGENTS.md, a short guide to working on this project. {wishes}".strip()
    # The small profile shows its model the request alone, so the facts go there.
    return await session.tasks.run(f"{request}\n```\n{facts}\n```", images, attachment=attachment)


def _project_facts(session: Session) -> str:
    project = session.project
    entries = dict.fromkeys("".join(path.partition("/")[:2]) for path in project.loom.files())
    checks = project.check_commands or (
        suggest_check(project.verifier().runner.sources(), os.environ),
    )
    tested = f"\nThe project is tested with: {'; '.join(filter(None, checks))}" * any(checks)
    top = ", ".join(list(entries)[:_MOST_ENTRIES]) or "nothing yet"
    readme = next((name for name in entries if name.lower().startswith("readme")), None)
    text = read_text(project.root / readme) if readme else None
    # Cut at a line's end, so that masking never meets half a secret.
    opening = f"{text or ''}\n"[:_README_CHARACTERS].rpartition("\n")[0].strip()
    # Quoted, its `$ command` lines are not taken for a failure that the user has pasted.
    begins = f"\nIts README begins:\n{textwrap.indent(opening, '> ')}" * bool(opening)
    return f"At the project's top: {top}{tested}{begins}".replace("```", "")


async def _effort(session: Session, level: str, _: Images) -> None:
    tasks, info = session.tasks, session.models.info
    if level and level.strip().lower() not in EFFORTS:
        raise ConfigError(f"There is no effort {level[:40]}. Choose one of {', '.join(EFFORTS)}.")
    tasks.effort = level.strip().lower() or tasks.effort
    choices = "" if level else f" Choose one of {', '.join(EFFORTS)}."
    idle = f" {info.spec} does not reason." if info and info.reasons is False else ""
    session.notice(f"Reasoning effort: {tasks.effort}.{choices}{idle}")


BUILT_IN = (
    SharedCommand("/ask", "QUESTION", "Ask with writes and commands off", _ask),
    SharedCommand("/plan", "REQUEST", "Plan first, and start once you approve", _plan),
    SharedCommand("/review", "[BRANCH]", "Review uncommitted changes, or a branch", _review),
    SharedCommand("/init", "[WISHES]", "Draft an AGENTS.md for this project", _init),
    SharedCommand(
        "/effort", "[LEVEL]", "Show or set how hard the model reasons", _effort, starts_a_run=False
    ),
)
