"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from protoagent.services.options import Options

Command = Callable[..., None]


def _amount(dollars: float | None) -> float | None:
    if dollars is not None and not 0 < dollars < float("inf"):
        raise typer.BadParameter("Give an amount above 0, such as 2.50.")
    return dollars


Cwd = Annotated[
    Path,
    typer.Option(
        "--cwd",
        metavar="DIR",
        exists=True,
        file_okay=False,
        resolve_path=True,
        show_default=False,
        help="The project's folder; by default, the current one.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Model = Annotated[str | None, typer.Option("--model", metavar="PROVIDER/NAME", help="The model.")]
BaseUrl = Annotated[
    str | None, typer.Option("--base-url", metavar="URL", help="The provider's address.")
]
Profile = Annotated[
    Literal["auto", "small", "medium", "large", "api"] | None,
    typer.Option("--profile", case_sensitive=False, help="How much the runtime leads."),
]
Window = Annotated[
    int | None,
    typer.Option("--window", metavar="TOKENS", min=512, help="Overrides the model's window."),
]
Approve = Annotated[
    Literal["ask", "edits", "all", "none"] | None,
    typer.Option(
        "--approve",
        case_sensitive=False,
        help="What passes without asking. With none, the diff is only printed.",
    ),
]
Expect = Annotated[
    Literal["change", "answer"] | None,
    typer.Option("--expect", case_sensitive=False, help="Overrides the inferred contract."),
]
Check = Annotated[
    list[str] | None,
    typer.Option(
        "--check", metavar="COMMAND", help="Must pass for a change to be complete. Repeatable."
    ),
]
Plan = Annotated[
    bool, typer.Option("--plan", help="Draft a plan first, and start only once it is approved.")
]
MaxDollars = Annotated[
    float | None,
    typer.Option(
        "--max-dollars",
        metavar="AMOUNT",
        callback=_amount,
        help="Stop a run that has cost this much.",
    ),
]
Effort = Annotated[
    Literal["auto", "off", "low", "medium", "high"] | None,
    typer.Option("--effort", case_sensitive=False, help="How hard the model reasons."),
]
AllowRead = Annotated[
    list[Path] | None,
    typer.Option(
        "--allow-read",
        metavar="DIR",
        exists=True,
        file_okay=False,
        resolve_path=True,
        help="Let agents read this folder outside the project without asking. Repeatable.",
    ),
]
Worktree = Annotated[
    str | None,
    typer.Option(
        "--worktree", metavar="BRANCH", help="Work on this branch, in a git worktree of its own."
    ),
]
Agent = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="The lead agent.")]
Continue = Annotated[
    bool, typer.Option("--continue", help="Go on with the project's latest conversation.")
]
Session = Annotated[
    str | None, typer.Option("--session", metavar="ID", help="Go on with this conversation.")
]


def _session_options(
    cwd: Cwd = Path(),
    model: Model = None,
    base_url: BaseUrl = None,
    profile: Profile = None,
    window: Window = None,
    approve: Approve = None,
    expect: Expect = None,
    check: Check = None,
    agent: Agent = None,
    latest: Continue = False,
    session: Session = None,
    plan: Plan = False,
    max_dollars: MaxDollars = None,
    effort: Effort = None,
    allow_read: AllowRead = None,
    worktree: Worktree = None,
) -> dict[str, Any]:
    chosen = Options(
        cwd,
        model,
        base_url,
        profile,
        window,
        approve,
        expect,
        check or (),
        agent,
        latest,
        session,
        plan=plan,
        max_dollars=max_dollars,
        effort=effort,
        allow_read=allow_read or (),
    )
    return {"chosen": chosen, "worktree": worktree}


def with_session_options(*left_out: str) -> Callable[[Command], Command]:
    """Give a command the options of a session. They reach it as `chosen` and `worktree`."""
    shared = inspect.signature(_session_options).parameters
    names = [name for name in shared if name not in left_out]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            session = _session_options(**{name: given.pop(name) for name in names})
            command(**session, **given)

        own = list(inspect.signature(command).parameters.values())
        at = [each.name for each in own].index("chosen")
        own[at : at + 2] = [shared[name] for name in names]
        call.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in own}
        return call

    return decorate
