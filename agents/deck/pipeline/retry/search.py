"""Let the tests choose: try replies in the sandbox until one passes or the budget is spent."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from difflib import get_close_matches
from functools import partial

from agents.core.compaction import clip
from agents.core.events import Progress
from agents.deck.pipeline.locate.spans import job_for
from agents.deck.pipeline.retry.attempts import FEEDBACK_TOKENS, Writer
from agents.deck.pipeline.steps import Rejected, Step, Unchanged, Unclear
from agents.deck.pipeline.syntax import bare_code
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.workspace.alignment import differences
from agents.workspace.checks import Trial
from agents.workspace.indentation import indent_of
from agents.workspace.suspects import diagnose

MOST_TRIES = 20
MOST_SAMPLES = 8
SAMPLE_COST = 0.9
IDLE_COST = 4
"""A suspect in which the model finds nothing new falls this many places down the ranking."""
MOST_STRAYS = 3


async def repair(work: Work, step: Step) -> list[Place]:
    """Mend a failure at one suspect or several. Returns where. Raises Rejected."""
    context, window = work.context, work.context.agent.model.info.window
    diagnosis = await diagnose(work.verifier, work.view.loom, context.state.request, context.emit)
    failure, failing = diagnosis.failure, len(diagnosis.failing)
    costs = {place: float(rank) for rank, place in enumerate(step.alternatives)}
    budget, mended = min(MOST_SAMPLES * len(costs), MOST_TRIES), []
    writers: dict[Place, Writer] = {}
    tried: set[tuple[str, ...]] = set()
    for number in range(1, budget + 1):
        place = min(costs, key=costs.__getitem__)
        progress = f"{place.symbol}, try {number} of {budget}"
        context.emit(Progress(phase="writing", detail=progress))
        # The frames above the last one cost a small model time, and tell it little.
        note = re.sub(r'(?s)Traceback \(most.*", line \d+, in [^\n]*\n', "", failure)
        try:
            job = job_for(work.view, step.but(place=place, note=f"{note}\n\nFix the bug."), window)
            writer = writers.setdefault(place, Writer(work, job))
            writer.job = job
            after = await writer.sample()
        except (Unchanged, Unclear):
            after = ""
        except Rejected:
            costs[place] += SAMPLE_COST * writer.samples
            continue
        if not after or (key := (place.path, *bare_code(place.path, after.split("\n")))) in tried:
            costs[place] += IDLE_COST
            continue
        tried.add(key)
        costs[place] += SAMPLE_COST * writer.samples
        run = partial(work.try_text, place.path, check=diagnosis.check, failing=diagnosis.failing)
        trial = await run(after)
        if trial.outcome == "passed":
            after = await _without_strays(job.lines, after.split("\n"), run)
        is_progress = trial.fixed and not trial.broken and len(trial.still_failing) < failing
        if trial.outcome != "failed" or is_progress:
            work.view.write(place.path, after)
            mended.append(Place(place.path, place.symbol))
            if trial.outcome != "failed":
                return mended
            failure, failing = clip(trial.feedback, 2 * FEEDBACK_TOKENS), len(trial.still_failing)
        context.notice(f"It still fails after a change to {progress}.")
    names = ", ".join(dict.fromkeys(str(place.symbol) for place in step.alternatives[:5]))
    raise Rejected(f"None of {budget} tries made the failure go away. The suspects: {names}.")


async def _without_strays(
    old: list[str], new: list[str], run: Callable[[str], Awaitable[Trial]]
) -> str:
    """Beside its fix, a model alters a line or two for no reason. The tests tell which."""
    blocks = differences(old, new)
    has_several = sum(max(block.new_end - block.new_start, 1) for block in blocks) > 1
    for start, end, new_start, new_end in blocks[:MOST_STRAYS] if has_several else ():
        alike = get_close_matches("".join(old[start:end]), new[new_start:new_end], 1, 0.9)
        if end == start + 1 and alike and indent_of(alike[0]) == indent_of(old[start]):
            fewer = list(new)
            fewer[new.index(alike[0], new_start)] = old[start]
            with suppress(Rejected):
                new = fewer if (await run("\n".join(fewer))).outcome == "passed" else new
    return "\n".join(new)
