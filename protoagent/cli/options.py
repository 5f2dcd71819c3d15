"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer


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
