"""Walk a plan: each step is written, verified and followed through on a draft of the project."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agents.core.events import Progress
from agents.deck.pipeline.follow.consequences import consequences
from agents.deck.pipeline.locate.spans import job_for
from agents.deck.pipeline.retry.attempts import TEMPERATURES, Misread, Writer
from agents.deck.pipeline.retry.search import passing_test, repair
from agents.deck.pipeline.steps import Ambiguous, Rejected, Step, Unchanged, Unclear
from agents.deck.pipeline.view import identifiers, name_of
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.mechanical import MECHANICAL, carry_out
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.workspace.alignment import differences
from agents.workspace.suspects import diagnose

FEW_TRIES = 2
MOST_DEPTH = 2


@dataclass
class Walk:
    work: Work
    is_revision: bool = False
    done: list[Step] = field(default_factory=list)
    """Each with the place where its code now stands."""
    failed: list[tuple[Step, Exception]] = field(default_factory=list)
    account: list[str] = field(default_factory=list)

    async def through(self, steps: Sequence[Step]) -> None:
        """A step and all that follows from it are kept together, or not at all."""
        workspace = self.work.view.workspace
        for step, is_last in self._anchored(steps):
            staged, done, said = dict(workspace.staged), len(self.done), len(self.account)
            try:
                await self._step(step, 0, is_last=is_last)
            except (Rejected, Unclear) as error:
                workspace.restage(staged)
                del self.done[done:], self.account[said:]
                if not (step.optional and isinstance(error, Unchanged)):
                    self.failed.append((step, error))

    async def _step(self, step: Step, depth: int, *, is_last: bool) -> None:
        work, view = self.work, self.work.view
        work.context.emit(Progress(phase="writing", detail=str(step.place)))
        if step.kind in MECHANICAL:
            self.account.append(await asyncio.to_thread(carry_out, view, step))
            self.done.append(step)
        elif step.kind == "test":
            await passing_test(work, step)
            self._note(step, step.place, f"Added a test of {step.subject} to {step.place.path}.")
        elif step.kind == "repair":
            request = work.context.state.request
            diagnosis = await diagnose(work.verifier, view.loom, request, work.context.emit)
            for place in await repair(work, step, diagnosis):
                self._note(step, place, f"Edited {place.symbol} in {place.path}.")
        elif not (step.optional and self._serves_new_code(step.place)):
            try:
                job = await self._write(step, is_last)
            except Misread as misread:
                other = step.model_copy(update={"kind": misread.verb})
                other = test_step(view, other, None) if misread.verb == "test" else other
                await self._step(other, depth, is_last=is_last)
                return
            further = await asyncio.to_thread(consequences, view, job) if depth < MOST_DEPTH else []
            for each, ends in self._anchored(further):
                await self._step(each, depth + 1, is_last=is_last and ends)

    def _anchored(self, steps: Sequence[Step]) -> Iterator[tuple[Step, bool]]:
        """Each step at the lines where earlier ones have moved it, and whether it is the last."""
        view = self.work.view
        texts = [
            view.text(step.place.path).split("\n") if step.place.lines else [] for step in steps
        ]
        for number, (step, old) in enumerate(zip(steps, texts, strict=True), 1):
            place = step.place
            if place.lines and not place.symbol:
                blocks = differences(old, view.text(place.path).split("\n"))
                shift = sum(
                    b.new_end - b.new_start - b.end + b.start
                    for b in blocks
                    if b.end < place.lines[0]
                )
                place = Place(place.path, lines=(place.lines[0] + shift, place.lines[1] + shift))
            yield step.model_copy(update={"place": place}), number == len(steps)

    async def _write(self, step: Step, is_last: bool) -> Job:
        """Pressed for long, a model will change something even in the wrong place."""
        view, window = self.work.view, self.work.context.agent.model.info.window
        is_guess, tries = len(step.alternatives) > 1, self._tries(step)
        for place in step.alternatives or (step.place,):
            job = await asyncio.to_thread(
                job_for, view, step.model_copy(update={"place": place}), window
            )
            try:
                after = await Writer(self.work, job, is_last).best(tries)
            except Rejected:
                if is_guess:
                    continue
                raise
            view.write(job.path, after)
            self._written(job, after)
            return job
        raise Ambiguous(step.instruction, step.alternatives)

    def _tries(self, step: Step) -> int:
        is_prepared = any(done.kind in ("add", "rename") for done in self.done)
        if (step.optional and not is_prepared) or len(step.alternatives) > 2:
            return 1
        return FEW_TRIES if self.is_revision or len(step.alternatives) > 1 else len(TEMPERATURES)

    def _serves_new_code(self, place: Place) -> bool:
        """A definition that the new one is built on was named as a source, and stays."""
        view = self.work.view
        added = [step.place for step in self.done if step.kind == "add" and view.symbol(step.place)]
        return any(name_of(place) in identifiers(view.source(new)) for new in added)

    def _written(self, job: Job, after: str) -> None:
        step, path = job.step, job.path
        known = {symbol.qualified for symbol in job.symbols}
        new = [s.qualified for s in self.work.view.symbols(path) if s.qualified not in known]
        if not job.text:
            self._note(step, Place(path), f"Created {path}.")
        elif step.kind == "add" and new:
            self._note(step, Place(path, new[0]), f"Added {new[0]} to {path}.")
        elif job.symbol:
            verb = "Documented" if step.kind == "document" else "Edited"
            self._note(step, step.place, f"{verb} {job.symbol.qualified} in {path}.")
        else:
            end = job.span.stop + after.count("\n") - job.text.count("\n")
            lines = (
                None if job.is_whole_file else (job.span.start + 1, max(end, job.span.start + 1))
            )
            self._note(step, Place(path, lines=lines), f"Edited {path}.")

    def _note(self, step: Step, place: Place, account: str) -> None:
        self.done.append(step.model_copy(update={"place": place, "alternatives": ()}))
        self.account.append(account)
