"""The choices that a run was started with, saved so that another process can make the same."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from agents.core.actions import CapabilityPolicy
from agents.core.records import Record
from agents.core.state import RunState
from agents.workspace.checks import Check
from protoagent.services.history import saved_state
from protoagent.services.options import Options
from protoagent.services.seats import Seats


class Choices(Record):
    model: str | None
    base_url: str | None
    profile: str | None
    window: int | None
    approve: str
    checks: list[Check]

    @classmethod
    def of(
        cls, options: Options, models: Seats, policy: CapabilityPolicy, checks: Sequence[Check]
    ) -> Self:
        return cls(
            model=models.spec,
            base_url=models.base_url,
            profile=options.profile,
            window=options.window,
            approve=policy.mode.value,
            checks=list(checks),
        )

    @classmethod
    def saved_in(cls, state: RunState) -> Self:
        return cls.model_validate(state.context.metadata["choices"])


def options_to_resume(run_id: str | None, given: Options) -> tuple[str, Options]:
    """The run's id, and its options where the user has given no others."""
    state = saved_state(run_id, given.cwd)
    saved = Choices.saved_in(state)
    same_model = given.model in (None, saved.model)
    return state.context.run_id, replace(
        given,
        model=given.model or saved.model,
        base_url=given.base_url or (saved.base_url if same_model else None),
        window=given.window or (saved.window if same_model else None),
        profile=given.profile or saved.profile,
        approve=given.approve or saved.approve,
    )
