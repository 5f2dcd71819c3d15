"""Let the tests choose: try replies in the sandbox until one passes or the budget is spent."""

import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from agents.core.compaction import clip
from agents.core.events import Progress
from agents.deck.pipeline.locate.spans import job_for
from agents.deck.pipeline.retry.attempts import Writer
from agents.deck.pipeline.steps import Rejected, Step, Unchanged, Unclear
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.shapes import bare_code
from agents.deck.pipeline.write.testing import ASSERTION
from agents.deck.places import Place
from agents.workspace.alignment import differences
from agents.workspace.checks import Trial
from agents.workspace.indentation import indent_of
from agents.workspace.suspects import Diagnosis

MOST_TRIES = 20
MOST_SAMPLES = 8
SAMPLE_COST = 0.9
IDLE_COST = 4
"""A suspect in which the model finds nothing new falls this many places down the ranking."""
MOST_STRAYS = 3
TEST_TRIES = 4
FEEDBACK_TOKENS = 120


@dataclass
class _Suspect:
    place: Place
    cost: float
    """The cheapest is tried next."""
    samples: int = 0
    copies: int = 0


async def repair(work: Work, step: Step, diagnosis: Diagnosis) -> list[Place]:
    """Mend a failure at one suspect or several. Returns where. Raises Rejected."""
    suspects = [_Suspect(place, rank) for rank, place in enumerate(step.alternatives)]
    budget = min(MOST_SAMPLES * len(suspects), MOST_TRIES)
    failure, failing = diagnosis.failure, len(diagnosis.failing)
    mended: list[Place] = []
    tried: set[tuple[str, ...]] = set()
    for number in range(1, budget + 1):
        suspect = min((s for s in suspects if s.samples < MOST_SAMPLES), key=lambda s: s.cost)
        place, progress = suspect.place, f"{suspect.place.symbol}, try {number} of {budget}"
        work.context.emit(Progress(phase="writing", detail=progress))
        note = f"{_last_frame(failure)}\n\nFix the bug."
        after = await _sample(work, step.model_copy(update={"place": place, "note": note}), suspect)
        if not after or (key := (place.path, *bare_code(place.path, after.split("\n")))) in tried:
            suspect.cost += IDLE_COST
            continue
        tried.add(key)
        suspect.cost += SAMPLE_COST * suspect.samples
        trial = await _try(work, place.path, after, diagnosis)
        if trial.outcome == "passed":
            after = await _without_strays(work, place.path, after, diagnosis)
        is_progress = trial.fixed and not trial.broken and len(trial.still_failing) < failing
        if trial.outcome != "failed" or is_progress:
            work.view.write(place.path, after)
            mended.append(Place(place.path, place.symbol))
            if trial.outcome != "failed":
                return mended
            failure, failing = clip(trial.feedback, 2 * FEEDBACK_TOKENS), len(trial.still_failing)
        work.context.notice(f"It still fails after a change to {progress}.")
    names = ", ".join(dict.fromkeys(str(place.symbol) for place in step.alternatives[:5]))
    raise Rejected(f"None of {budget} tries made the failure go away. The suspects: {names}.")


async def _sample(work: Work, step: Step, suspect: _Suspect) -> str:
    """Empty if the reply is of no use."""
    suspect.samples += 1
    try:
        job = job_for(work.view, step, work.context.agent.model.info.window)
        return await Writer(work, job).sample(suspect.samples - 1, copied=suspect.copies % 2)
    except (Rejected, Unclear) as refusal:
        suspect.copies += isinstance(refusal, Unchanged)
        return ""


async def _without_strays(work: Work, path: str, after: str, diagnosis: Diagnosis) -> str:
    """Beside its fix, a model alters a line or two for no reason. The tests tell which."""
    old, new = work.view.text(path).split("\n"), after.split("\n")
    blocks = differences(old, new)
    if len(blocks) == 1 and blocks[0].new_end - blocks[0].new_start == 1:
        return after
    for block in blocks[:MOST_STRAYS]:
        if block.end - block.start != 1:
            continue
        alike = get_close_matches(old[block.start], new[block.new_start : block.new_end], 1, 0.9)
        row = new.index(alike[0], block.new_start) if alike else None
        if row is not None and indent_of(new[row]) == indent_of(old[block.start]):
            fewer = [*new[:row], old[block.start], *new[row + 1 :]]
            with suppress(Rejected):
                if (await _try(work, path, "\n".join(fewer), diagnosis)).outcome == "passed":
                    new = fewer
    return "\n".join(new)


def _last_frame(failure: str) -> str:
    """The frames above the last one cost a small model time, and tell it little."""
    return re.sub(r'(?s)Traceback \(most.*", line \d+, in [^\n]*\n', "", failure)


async def passing_test(work: Work, step: Step) -> None:
    """Write a test that runs. Expectations that the code does not bear out are left out."""
    job, advice = job_for(work.view, step, work.context.agent.model.info.window), ""
    for attempt in range(TEST_TRIES):
        try:
            after = await Writer(work, job).sample(attempt, advice)
        except Rejected as rejection:
            advice = rejection.advice
            continue
        trial = await _try(work, job.path, after)
        advice = (
            f"This test failed:\n{clip(trial.feedback, FEEDBACK_TOKENS)}\nWrite one that passes."
        )
        lines, left_out = after.split("\n"), []
        new = [x for x in lines if x not in job.lines and ASSERTION.match(x)]
        while trial.outcome == "failed" and len(new) > 1:
            wrong = next((line for line in new if line.strip() in trial.feedback), new[0])
            new.remove(wrong)
            lines.remove(wrong)
            left_out.append(wrong.strip())
            trial = await _try(work, job.path, "\n".join(lines))
        if trial.outcome != "failed":
            for line in left_out:
                work.context.notice(
                    f"The model also expected `{line}`, which fails, and is left out."
                )
            work.view.write(job.path, re.sub(r"\n+\Z", "\n", "\n".join(lines)))
            return
    raise Rejected(f"None of {TEST_TRIES} tests that the model wrote passes.")


async def _try(work: Work, path: str, after: str, diagnosis: Diagnosis | None = None) -> Trial:
    draft = work.view.draft()
    draft.write(path, after)
    changes, emit = draft.workspace.change_set().changes, work.context.emit
    if diagnosis and diagnosis.check:
        return await work.verifier.try_change(changes, emit, diagnosis.check, diagnosis.failing)
    return await work.verifier.try_change(changes, emit)
