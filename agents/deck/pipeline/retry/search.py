"""Let the tests choose: try replies in the sandbox until one passes or the budget is spent."""

import re
from collections import Counter

from agents.core.compaction import clip
from agents.core.events import Progress
from agents.deck.pipeline.locate.spans import job_for
from agents.deck.pipeline.retry.attempts import Writer
from agents.deck.pipeline.steps import Rejected, Step, Unchanged, Unclear
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.shapes import bare_code
from agents.deck.pipeline.write.testing import ASSERTION
from agents.deck.places import Place
from agents.workspace.checks import Trial
from agents.workspace.suspects import Diagnosis

MOST_TRIES = 20
MOST_SAMPLES = 8
SAMPLE_COST = 4
"""A second sample of one suspect is worth as much as a first of one this much further down."""
TEST_TRIES = 4
FEEDBACK_TOKENS = 120


async def repair(work: Work, step: Step, diagnosis: Diagnosis) -> list[Place]:
    """Mend a failure at one suspect or several. Returns where. Raises Rejected."""
    order = [(n, sample) for n in range(len(step.alternatives)) for sample in range(MOST_SAMPLES)]
    order.sort(key=lambda pair: pair[0] + SAMPLE_COST * pair[1])
    budget, tries, mended = min(len(order), MOST_TRIES), 0, []
    failure, failing = diagnosis.failure, len(diagnosis.failing)
    copies: Counter[int] = Counter()
    tried: set[tuple[str, ...]] = set()
    for rank, sample in order:
        place = step.alternatives[rank]
        if tries == budget or (copies[rank] >= 2 and len(step.alternatives) > 1):
            continue
        aimed = step.model_copy(
            update={"place": place, "note": f"{_last_frame(failure)}\n\nFix the bug."}
        )
        try:
            job = job_for(work.view, aimed, work.context.agent.model.info.window)
            tries += 1
            detail = f"{place.symbol}, try {tries} of {budget}"
            work.context.emit(Progress(phase="writing", detail=detail, done=tries, total=budget))
            after = await Writer(work, job).sample(sample, copied=copies[rank] % 2)
        except (Rejected, Unclear) as refusal:
            copies[rank] += isinstance(refusal, Unchanged)
            continue
        key = (place.path, *bare_code(place.path, after.split("\n")))
        if key in tried:
            continue
        tried.add(key)
        trial = await _try(work, place.path, after, diagnosis)
        is_progress = trial.fixed and not trial.broken and len(trial.still_failing) < failing
        if trial.outcome != "failed" or is_progress:
            work.view.write(place.path, after)
            mended.append(Place(place.path, place.symbol))
            if trial.outcome != "failed":
                return mended
            failure, failing = clip(trial.feedback, 2 * FEEDBACK_TOKENS), len(trial.still_failing)
        work.context.notice(f"Try {tries} of {budget}, in {place.symbol}, does not pass.")
    names = ", ".join(dict.fromkeys(str(place.symbol) for place in step.alternatives[:5]))
    raise Rejected(
        f"None of {tries} tries made the failure go away. The likeliest places: {names}."
    )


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
