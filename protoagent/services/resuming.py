"""Which killed run to offer, and the choices it was started with, for another process to make."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import Field

from agents.core.actions import CapabilityPolicy
from agents.core.records import Text
from agents.core.state import StatePart
from agents.workspace.checks import Check
from protoagent.services.connections import ModelConnections
from protoagent.services.history import RunSummary, interrupted_runs, saved_state
from protoagent.services.options import Options
from protoagent.settings.home import write_private
from protoagent.storage.stores import run_store


class Choices(StatePart):
    key = "choices"

    model: str | None = None
    base_url: str | None = None
    profile: str | None = None
    window: int | None = None
    approve: str | None = None
    checks: list[Check] = Field(default_factory=list)
    allow_read: list[Text] = Field(default_factory=list)

    @classmethod
    def of(
        cls,
        options: Options,
        models: ModelConnections,
        policy: CapabilityPolicy,
        checks: Sequence[Check],
    ) -> Self:
        return cls(
            model=models.spec,
            base_url=models.base_url,
            profile=options.profile,
            window=options.window,
            approve=policy.mode.value,
            checks=list(checks),
            allow_read=list(map(str, options.allow_read)),
        )


def run_to_offer(root: Path) -> RunSummary | None:
    """The project's latest interrupted run, unless the user has declined it."""
    latest = next(iter(interrupted_runs(root)), None)
    return latest if latest and not _declined_mark(latest).exists() else None


def decline(run: RunSummary) -> None:
    """It is not offered again, and can still be resumed by its id."""
    write_private(_declined_mark(run), "")


def _declined_mark(run: RunSummary) -> Path:
    return run_store().folder(run.run_id).path / "declined"


def options_to_resume(run_id: str | None, given: Options) -> tuple[str, Options]:
    """The run's id, and its options where the user has given no others."""
    state = saved_state(run_id, given.cwd)
    saved = state.part(Choices)
    same_model = given.model in (None, saved.model)
    return state.context.run_id, replace(
        given,
        model=given.model or saved.model,
        base_url=given.base_url or (saved.base_url if same_model else None),
        window=given.window or (saved.window if same_model else None),
        profile=given.profile or saved.profile,
        approve=given.approve or saved.approve,
        allow_read=tuple(map(Path, saved.allow_read)),
    )
