"""Ask for one step's code until a reply can be used, within a bound."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from agents.core.compaction import clip
from agents.core.events import PackItem
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.core.state import StatePart
from agents.deck.pipeline.follow.consequences import calls_of, consequences
from agents.deck.pipeline.outlines import outline_of
from agents.deck.pipeline.plan.operations import reconsider
from agents.deck.pipeline.steps import Rejected, Step, Unchanged
from agents.deck.pipeline.syntax import bare_code
from agents.deck.pipeline.verify.replies import doubts, refuse_faults
from agents.deck.pipeline.view import is_code, stems
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.extracting import with_uses
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.parameters import without_new_default
from agents.deck.pipeline.write.reading import is_complete, new_text
from agents.deck.pipeline.write.replies import code_in
from agents.deck.pipeline.write.testing import ASSERTION
from agents.patterns import regex
from context_loom.tokens import estimate_tokens

TEMPERATURES = (0.0, 0.4, 0.6, 0.8)
NEW_TOKENS = 300
"""What a reply may add to the span that it was shown."""
NEW_FILE_TOKENS = 800
FEEDBACK_TOKENS = 120
RETRY_TOKENS = 700
"""About a minute on a laptop. Later tries are seldom better, unless a failing test leads them."""
_SEEN_VALUE = regex(r"(?m)^(?:AssertionError: )?assert ([-\d'\"\[({TFN].*?) == ")


class Effort(StatePart):
    key = "pipeline_effort"

    retried_tokens: int = 0


@dataclass
class Writer:
    """The replies for one job. Each sample is asked for in the light of those before it."""

    work: Work
    job: Job
    is_revision: bool = False
    samples: int = 0
    copies: int = 0
    """The replies that changed nothing."""
    cuts: int = 0
    """The replies that were cut off."""

    async def best(self, tries: int, *, is_last: bool) -> str | list[Step]:
        """The file's new text: the first free of doubt, or the least doubtful. Raises Rejected.

        If the step was misread, other steps. After the last step the tests should pass.
        """
        step, notice = self.job.step, self.work.context.notice
        effort = self.work.context.state.part(Effort)
        may_be_misread = step.kind == "rewrite" and not (step.optional or step.note)
        doubtful: dict[str, int] = {}
        refusal: Rejected = Unchanged()
        advice = ""
        for _ in range(tries):
            if (self.samples or self.is_revision) and effort.retried_tokens > RETRY_TOKENS:
                notice(f"The {RETRY_TOKENS} tokens that a request has for second tries are spent.")
                break
            try:
                after = await self.sample(advice)
            except Rejected as rejection:
                refusal, advice = rejection, rejection.advice
                notice(f"The model's reply was not used. {rejection}")
                is_due = may_be_misread and self.samples == 1
                if is_due and (steps := await reconsider(self.work, step)):
                    return steps
                continue
            # A model that is to rename a definition writes a second one beside it.
            is_twin = may_be_misread and self.samples == 1 and _leaves_its_target(self.job, after)
            if is_twin and (steps := await reconsider(self.work, step)):
                return steps
            found = await asyncio.to_thread(doubts, self.job, after)
            # A model that was told the doubt and writes the same again means it.
            if found and after not in doubtful:
                doubtful[after], advice = len(found), " ".join(found)
            elif is_last and await self._breaks_tests(after):
                notice("The model's reply fails a check, so it is asked again.")
                doubtful[after], advice = len(found) + 2, ""
            else:
                return after
        if doubtful:
            return min(doubtful, key=doubtful.__getitem__)
        raise refusal

    async def sample(self, advice: str = "") -> str:
        """One reply, worked into the file. Raises Rejected."""
        job, work, attempt = replace(self.job, is_brief=self.copies < 3), self.work, self.samples
        self.samples += 1
        prefill = job.fence + job.opening(attempt, self.copies)
        question = job.question(advice, is_turned=self.copies % 2 == 1)
        evidence = work.context.state.frames[0].task.evidence if work.model_can_lead else ""
        room = NEW_TOKENS if job.text else NEW_FILE_TOKENS
        room += estimate_tokens(job.shown) * 3 // 2
        request = ModelRequest(
            work.system("write", work.conventions_for(job.path)),
            [UserMessage.of(question, evidence=evidence)],
            max_tokens=room * (3 if self.cuts else 1),
            temperature=TEMPERATURES[min(attempt, len(TEMPERATURES) - 1)],
            seed=attempt,
            prefill=prefill,
        )
        until = partial(is_complete, job, prefill=prefill)
        reply = await work.ask(request, list(self._excerpts()), until)
        text = reply.text
        if (attempt or self.is_revision) and job.step.kind != "repair":
            work.context.state.part(Effort).retried_tokens += estimate_tokens(text)
        if not code_in(text, job.path, prefill).is_fenced:
            if reply.stop_reason == "length":
                self.cuts += 1
                raise Rejected("It was cut off.", "Write less.")
            if until(text):
                text = text[: text.rfind("\n")] + "\n```"
        try:
            return await self._read(job, text, prefill)
        except Unchanged:
            self.copies += 1
            raise

    def _excerpts(self) -> Iterator[PackItem]:
        spans = [(self.job.path, self.job.span, "to change")]
        spans += [(p.path, self.work.view.span(p), "for reference") for p in self.job.background]
        for path, rows, reason in spans:
            if rows.stop:
                yield PackItem(path=path, start=rows.start + 1, end=rows.stop, reason=reason)

    async def _read(self, job: Job, reply: str, prefill: str) -> str:
        """Take the reply with what it dropped put back, or as it is if dropping was the change."""
        read, step = partial(new_text, self.work.view, job, reply, prefill), job.step
        if (after := await asyncio.to_thread(read)) == job.text:
            after = await asyncio.to_thread(read, literal=True)
        after = with_uses(self.work.view, step, after) if step.uses else after
        # Models give a new parameter a default by habit, which spares them the callers.
        if (found := without_new_default(job, after)) and any(calls_of(self.work.view, step.place)):
            need = await self.work.ask_line("parameter", f"{step.instruction} ({found[0]})", 4)
            after = found[1] if need.startswith("required") else after
        await asyncio.to_thread(refuse_faults, self.work.view, job, after)
        if await self._only_describes(after):
            raise Unchanged
        return await self._passing(after) if step.kind == "test" else after

    async def _only_describes(self, after: str) -> bool:
        """A model that cannot make a change likes to describe it in a comment."""
        job, step, new = self.job, self.job.step, after.split("\n")
        if step.kind == "document" or not (job.text and is_code(job.path)):
            return False
        if bare_code(job.path, job.lines) != bare_code(job.path, new):
            return False
        if step.kind == "repair":
            return True
        changed = stems("\n".join(set(job.lines) - set(new))) - stems(after)
        if changed & stems(step.instruction) or "docstring" in step.instruction.lower():
            return False
        verb = (await self.work.operation(step.instruction)).verb
        return not (verb == "document" or (verb == "delete" and len(after) < len(job.text)))

    async def _breaks_tests(self, after: str) -> bool:
        draft, job = self.work.view.draft(), self.job
        draft.write(job.path, after)
        further = await asyncio.to_thread(consequences, draft, job)
        if further or not is_code(job.path):
            return False
        return (await self.work.try_text(job.path, after)).outcome == "failed"

    async def _passing(self, after: str) -> str:
        """A new test has to run. Expectations that the code does not bear out are left out."""
        job, lines, left_out = self.job, after.split("\n"), []
        new = [line for line in lines if line not in job.lines and ASSERTION.match(line)]
        trial = first = await self.work.try_text(job.path, after)
        while trial.outcome == "failed" and len(new) > 1:
            left_out.append(next((line for line in new if line.strip() in trial.feedback), new[0]))
            new.remove(left_out[-1])
            lines.remove(left_out[-1])
            trial = await self.work.try_text(job.path, "\n".join(lines))
        seen = _SEEN_VALUE.search(trial.feedback)
        if trial.outcome == "failed" and seen and new and ") == " in new[0] and self.samples > 1:
            # The model cannot work the result out, so the test records what it is today.
            row, left_out = lines.index(new[0]), [*left_out, new[0]]
            lines[row] = f"{new[0].partition(' == ')[0]} == {seen[1]}"
            trial = await self.work.try_text(job.path, "\n".join(lines))
        if trial.outcome == "failed":
            failure = clip(first.feedback, FEEDBACK_TOKENS)
            advice = f"This test failed:\n{failure}\nWrite one that passes."
            raise Rejected("The test that it wrote fails.", advice)
        for line in map(str.strip, left_out):
            self.work.context.notice(
                f"The model also expected `{line}`, which fails, and is left out."
            )
        return "\n".join(lines)


def _leaves_its_target(job: Job, after: str) -> bool:
    has_more = len(outline_of(job.path, after).symbols) > len(job.symbols)
    return has_more and "\n".join([*job.lines[job.span], "", ""]) in after
