"""Ask for one step's code until a reply can be used, within a bound."""

import asyncio
import re
from dataclasses import dataclass, replace
from functools import partial

from agents.core.asking import ask
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.deck.pipeline.follow.consequences import consequences
from agents.deck.pipeline.steps import Rejected, Unchanged
from agents.deck.pipeline.verify.replies import doubts, is_cosmetic, refuse_faults
from agents.deck.pipeline.view import is_code, is_python, speaks_of_inside, stems
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.documenting import summary_in
from agents.deck.pipeline.write.fences import code_in
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.mechanical import new_default, with_constants_used, without_calls
from agents.deck.pipeline.write.reading import new_text
from agents.deck.pipeline.write.shapes import docstrings
from agents.deck.pipeline.write.stopping import is_complete
from agents.workspace.indentation import indent_of
from context_loom.tokens import estimate_tokens

TEMPERATURES = (0.0, 0.4, 0.6, 0.8)
NEW_TOKENS = 400
"""What a reply may add to the span that it was shown."""
NEW_FILE_TOKENS = 1_000


class Misread(Exception):
    """The reply shows that the request is of another kind than planned."""

    def __init__(self, verb: str) -> None:
        self.verb = verb


@dataclass(frozen=True)
class Writer:
    work: Work
    job: Job
    is_last: bool = False
    """No planned step follows, so the tests should pass with this one."""

    async def best(self, tries: int) -> str:
        """The file's new text: the first free of doubt, or the least doubtful. Raises Rejected."""
        doubtful: dict[str, int] = {}
        refusal: Rejected = Unchanged()
        advice, copied = "", 0
        for attempt in range(tries):
            try:
                after = await self.sample(attempt, advice, copied)
            except Rejected as rejection:
                refusal, is_copy = rejection, isinstance(rejection, Unchanged)
                advice, copied = "" if is_copy else rejection.advice, copied + is_copy
                self.work.context.notice(f"The model's reply was not used. {rejection}")
                if attempt == 0 and (after := await self._by_operation()):
                    return after
                continue
            found = await asyncio.to_thread(doubts, self.job, after)
            # A model that was told the doubt and writes the same again means it.
            if found and after not in doubtful:
                doubtful[after], advice = len(found), " ".join(found)
            elif await self._breaks_tests(after):
                doubtful[after], advice = len(found) + 2, ""
            else:
                return after
        if doubtful:
            return min(doubtful, key=doubtful.__getitem__)
        raise refusal

    async def _breaks_tests(self, after: str) -> bool:
        if not (self.is_last and is_code(self.job.path)):
            return False
        draft = self.work.view.draft()
        draft.write(self.job.path, after)
        if await asyncio.to_thread(consequences, draft, self.job):
            return False
        changes = draft.workspace.change_set().changes
        trial = await self.work.verifier.try_change(changes, self.work.context.emit)
        if trial.outcome == "failed":
            self.work.context.notice("The model's reply fails a check, so it is asked again.")
        return trial.outcome == "failed"

    async def sample(self, attempt: int, advice: str = "", copied: int = 0) -> str:
        """One reply, worked into the file. `copied` counts the replies that changed nothing."""
        job, work = replace(self.job, is_brief=copied < 3), self.work
        prefill = _steered_opening(job, attempt, copied) or job.opening
        room = NEW_FILE_TOKENS if job.step.kind == "create" else NEW_TOKENS
        # A model that copies the code is less set on it when it has read the request first.
        question = job.question(advice, request_first=copied % 2 == 1)
        request = ModelRequest(
            "\n\n".join(filter(None, [work.asker.system("write"), work.conventions_for(job.path)])),
            [UserMessage.of(question, evidence=work.evidence)],
            max_tokens=(room + 2 * estimate_tokens(job.shown)) * min(1 + attempt, 2),
            temperature=TEMPERATURES[min(attempt, len(TEMPERATURES) - 1)],
            seed=attempt,
            prefill=prefill,
        )
        until = partial(is_complete, job, prefill=prefill)
        reply = await ask(work.context, request, quiet=True, until=until)
        text = reply.text
        if job.step.is_terse and prefill.endswith('"""') and (summary := summary_in(text)):
            text = f'{prefill}{summary}"""\n```'
        if not code_in(text, job.path, prefill).is_fenced:
            if reply.stop_reason == "length":
                raise Rejected("It was cut off.", "Write less.")
            if until(text):
                text = text[: text.rfind("\n")] + "\n```"
        return await self._read(job, text, prefill)

    async def _read(self, job: Job, reply: str, prefill: str) -> str:
        """Take the reply with what it dropped put back, or as it is if dropping was the change."""
        read = partial(new_text, self.work.view, job, reply, prefill)
        after = await asyncio.to_thread(read)
        if after == job.text:
            after = await asyncio.to_thread(read, literal=True)
        if is_code(job.path):
            after = await self._with_required(with_constants_used(job, after))
        await asyncio.to_thread(refuse_faults, job, after)
        is_no_code = job.step.kind != "document" and job.text and is_cosmetic(job, after)
        if is_no_code and (job.step.kind == "repair" or not await self._wants_no_code(after)):
            raise Unchanged
        return after

    async def _with_required(self, after: str) -> str:
        """Models give a new parameter a default by habit, which spares them the callers."""
        job = self.job
        found = new_default(job, after) if job.step.kind == "rewrite" else None
        if not found:
            return after
        name, without = found
        return without if await self.work.asker.is_required(name, job.step.instruction) else after

    async def _wants_no_code(self, after: str) -> bool:
        """A model that cannot make a change likes to describe it in a comment."""
        gone = set(self.job.lines) - set(after.split("\n"))
        changed = stems("\n".join(gone)) - stems(after)
        instruction = self.job.step.instruction
        if changed & stems(instruction) or "docstring" in instruction.lower():
            return True
        verb = (await self.work.asker.operation(self.job.step.instruction)).verb
        return verb == "document" or (verb == "delete" and len(after) < len(self.job.text))

    async def _by_operation(self) -> str:
        """A request that a rewrite does not meet may be one to delete, in any wording."""
        job = self.job
        if (
            job.step.kind != "rewrite"
            or job.step.optional
            or len(job.step.alternatives) > 1
            or not is_code(job.path)
            or job.step.note
        ):
            return ""
        if not job.symbol and without_calls(job, job.step.instruction) == job.text:
            return ""
        verb, arguments = await self.work.asker.operation(job.step.instruction)
        is_whole = job.symbol and stems(job.symbol.name) <= stems(" ".join(arguments))
        what = job.step.instruction if is_whole else " ".join(arguments)
        if verb == "delete" and (after := without_calls(job, what)) != job.text:
            refuse_faults(job, after)
            return after
        if verb == "delete" and is_whole:
            is_whole = not speaks_of_inside(self.work.view, job.step.place, job.step.instruction)
        if is_whole and verb in ("document", "test", "delete"):
            raise Misread(verb)
        return ""


def _steered_opening(job: Job, attempt: int, copied: int) -> str:
    """An opening from which the old code does not simply follow."""
    lines, step = job.shown.split("\n"), job.step
    doc = next(iter(docstrings(job.path, lines).values()), None)
    start = doc.stop if doc else int(lines[0].endswith("{"))
    if not is_code(job.path) or not 0 < start < len(lines):
        return ""
    # Most crashes want a guard, and the tests throw out a guard that does not help.
    if step.kind == "repair" and attempt % 2 and re.search(r"(?<!Assertion)Error\b", step.note):
        margin = indent_of(next((line for line in lines[start:] if line.strip()), ""))
        return job.fence + "\n".join([*lines[:start], f"{margin}if"])
    if step.kind == "rewrite" and copied >= 2:
        mark = "#" if is_python(job.path) else "//"
        return f"{job.fence}{mark} Changed: {' '.join(step.instruction.split())[:300]}\n"
    return ""
