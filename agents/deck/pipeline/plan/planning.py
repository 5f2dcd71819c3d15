"""One topic on its way to steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from agents.deck.pipeline.asking import Operation
from agents.deck.pipeline.plan.topics import Topic
from agents.deck.pipeline.steps import Step, StepKind, Unclear
from agents.deck.pipeline.view import CodeView
from agents.deck.pipeline.work import Work
from agents.deck.places import Place

TERSE = 3
"""So few words beside a name cannot describe a behaviour."""


@dataclass(frozen=True)
class Planning:
    work: Work
    topic: Topic
    kept: frozenset[str]
    """The names that the request excepts."""
    chosen: Mapping[str, Place]
    """The user's answer, by the words that were in doubt."""

    @property
    def view(self) -> CodeView:
        return self.work.view

    def steps(self, kind: StepKind, places: Iterable[Place], **more: Any) -> list[Step]:
        fields = {"instruction": self.topic.instruction, "part": self.topic.number} | more
        fields["is_terse"] = len(self.topic.other_words) <= TERSE
        return [Step(kind=kind, place=place, **fields) for place in places]

    async def operation(self) -> Operation:
        return await self.work.asker.operation(self.topic.words)

    def guess(self, what: str) -> None:
        """Called before a guess, which a model that can lead is better at."""
        if self.work.model_can_lead:
            raise Unclear(f"It is not certain {what}.")
