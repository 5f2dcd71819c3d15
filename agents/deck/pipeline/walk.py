"""Walk a plan: each step is written, verified and followed through on a draft of the project."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agents.core.events import Progress
from agents.deck.pipeline.follow.consequences import NO_LONGER_ASYNC, consequences
from agents.deck.pipeline.locate.spans import job_for
from agents.deck.pipeline.retry.attempts import TEMPERATURES, Writer
from agents.deck.pipeline.retry.search import repair
from agents.deck.pipeline.steps import Rejected, Step, Unchanged, Unclear
from agents.deck.pipeline.view import CodeView, identifiers
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.calls import not_awaited, with_call
from agents.deck.pipeline.write.extracting import with_uses
from agents.deck.pipeline.write.jobs import Job, spliced
from agents.deck.pipeline.write.mechanical import MECHANICAL, carry_out
from agents.deck.places import Place
from agents.deck.request import PlannedStep, Site
from agents.workspace.alignment import differences
from agents.workspace.imports import without_idle_imports

FEW_TRIES = 2
MOST_DEPTH = 2


@dataclass
class Walk:
    work: Work
    is_revision: bool
    done: list[Step] = field(default_factory=list)
    """Each with the place where its code now stands."""
    failed: list[PlannedStep] = field(default_factory=list)
    account: list[str] = field(default_factory=list)
    _ahead: dict[Place, str] = field(default_factory=dict)
    """The places that are yet to be rewritten, with what they have to know by then."""

    async def through(self, steps: Sequence[Step]) -> None:
        """A step and all that follows from it are kept together, or not at all."""
        workspace = self.work.view.workspace
        self._ahead = {step.place: "" for step in steps if step.kind == "rewrite"}
        for step, is_last in self._anchored(steps):
            step = step.but(note=f"{step.note} {self._ahead.pop(step.place, '')}".strip())
            staged, count = dict(workspace.staged), len(self.done)
            try:
                await self._step(step, 0, is_last=is_last)
            except (Rejected, Unclear) as error:
                workspace.restage(staged)
                del self.done[count:], self.account[count:]
                if not (step.optional and isinstance(error, Unchanged)):
                    self._fail(step, error)

    def _fail(self, step: Step, error: Exception) -> None:
        is_reply = isinstance(error, Rejected) and step.kind != "repair"
        why = f"The model's last reply for {step.place} was not usable. " * is_reply + str(error)
        text, site = str(step.place), Site(path=step.place.path)
        self.failed.append(PlannedStep(part=step.part, text=text, site=site, failure=why))

    async def _step(self, step: Step, depth: int, *, is_last: bool) -> None:
        view = self.work.view
        self.work.context.emit(Progress(phase="writing", detail=str(step.place)))
        if step.optional and step.uses and step.place.symbol and self._is_served(step):
            return
        if step.kind in MECHANICAL:
            self._note(step, step.place, await asyncio.to_thread(carry_out, view, step))
        elif step.kind == "repair":
            for place in await repair(self.work, step):
                self._note(step, place, f"Edited {place.symbol} in {place.path}.")
        else:
            further = await self._write(step, is_last=is_last)
            for each, ends in self._anchored(further if depth < MOST_DEPTH else []):
                user = each.subject and view.around(each.place.path, view.span(each.place).stop)
                if user and user in self._ahead:
                    # The request has words of its own for this caller.
                    self._ahead[user] = each.note
                else:
                    await self._step(each, depth + 1, is_last=is_last and ends)

    def _is_served(self, step: Step) -> bool:
        """The place uses the new definition already, or was only named as what that builds on."""
        view = self.work.view
        new = "\n".join(map(view.source, view.definitions(step.uses)))
        return step.place.name in identifiers(new) or step.uses in view.source(step.place)

    def _anchored(self, steps: Sequence[Step]) -> Iterator[tuple[Step, bool]]:
        """Each step at the lines where earlier ones have moved it, and whether it is the last."""
        view = self.work.view
        texts = {s.place.path: view.text(s.place.path).split("\n") for s in steps if s.place.lines}
        for number, step in enumerate(steps, 1):
            path, lines = step.place.path, step.place.lines
            if lines and not step.place.symbol:
                blocks = differences(texts[path], view.text(path).split("\n"))
                shifts = [block.new_end - block.end for block in blocks if block.end < lines[0]]
                shift = shifts[-1] if shifts else 0
                step = step.but(place=Place(path, lines=(lines[0] + shift, lines[1] + shift)))
            yield step, number == len(steps)

    async def _write(self, step: Step, *, is_last: bool) -> list[Step]:
        """Returns the steps that follow from this one, or that take its place."""
        view, window = self.work.view, self.work.context.agent.model.info.window
        is_prepared = any(done.kind in ("add", "rename") for done in self.done)
        tries = FEW_TRIES if self.is_revision else len(TEMPERATURES)
        # Pressed for long, a model will change something even where nothing is to do.
        tries = 1 if step.optional and not is_prepared else tries
        job = await asyncio.to_thread(job_for, view, step, window)
        writer = Writer(self.work, job, self.is_revision)
        result = _without_a_model(view, job) or await writer.best(tries, is_last=is_last)
        if isinstance(result, list):
            return result
        view.write(job.path, result)
        self._written(job, result)
        return await asyncio.to_thread(consequences, view, job)

    def _written(self, job: Job, after: str) -> None:
        step, path, known = job.step, job.path, {symbol.qualified for symbol in job.symbols}
        new = [s.qualified for s in self.work.view.symbols(path) if s.qualified not in known]
        if step.kind == "test":
            self._note(step, step.place, f"Added a test of {step.subject} to {path}.")
        elif not job.text:
            self._note(step, Place(path), f"Created {path}.")
        elif step.kind == "add" and new:
            self._note(step, Place(path, new[0]), f"Added {new[0]} to {path}.")
        elif job.symbol:
            verb = "Documented" if step.kind == "document" else "Edited"
            self._note(step, step.place, f"{verb} {job.symbol.qualified} in {path}.")
        else:
            end = job.span.stop + after.count("\n") - job.text.count("\n")
            lines = (job.span.start + 1, max(job.span.start + 1, end)) if job.unseen else None
            self._note(step, Place(path, lines=lines), f"Edited {path}.")

    def _note(self, step: Step, place: Place, account: str) -> None:
        self.done.append(step.but(place=place))
        self.account.append(account)


def _without_a_model(view: CodeView, job: Job) -> str:
    """The file's new text, where the syntax tree alone can tell it."""
    step = job.step
    if step.parameters is not None and set(step.new_parameters) <= set(step.parameters):
        return spliced(job.lines, (job.span, [with_call(step, "\n".join(job.lines[job.span]), "")]))
    if step.subject and step.note.endswith(NO_LONGER_ASYNC):
        after = spliced(job.lines, (job.span, [not_awaited(step, "\n".join(job.lines[job.span]))]))
        return without_idle_imports(job.path, job.text, after) if after != job.text else ""
    after = with_uses(view, step, job.text) if step.uses and step.optional else job.text
    return after if after != job.text else ""
