"""The steps that answer a change's return: from a check, the contract or the user."""

from collections.abc import Sequence

from agents.core.compaction import clip
from agents.deck.pipeline.follow.consequences import steps_for_errors
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import identifiers, is_code, is_test, name_of
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.mechanical import MECHANICAL
from agents.workspace.language_servers import new_errors

FEEDBACK_TOKENS = 150


async def revision_steps(
    work: Work, done: Sequence[Step], problem: str, *, from_user: bool
) -> list[Step]:
    """New errors are mended where they are. Anything else goes to the code that it names."""
    view = work.view
    if not done:
        return []
    if not from_user:
        if errors := await new_errors(view.workspace, work.verifier.sandbox):
            return steps_for_errors(view, errors, done[0].instruction)
        changes = view.workspace.change_set().changes
        problem = (await work.verifier.try_change(changes, work.context.emit)).feedback or problem
    written = [
        s for s in done if s.kind not in MECHANICAL and (from_user or not is_test(s.place.path))
    ]
    written = [s for s in written if not s.place.symbol or view.symbol(s.place)]
    named = identifiers(problem)
    blamed = [s for s in written if name_of(s.place) in named]
    blamed = blamed or [s for s in written if s.place.path in problem]
    code = [step for step in written if is_code(step.place.path)]
    blamed = blamed or (written if from_user else (code or written)[-1:])
    update = {"kind": "rewrite", "note": clip(problem, FEEDBACK_TOKENS), "optional": False}
    update |= {"subject": "", "uses": "", "replaces": "", "name": "", "parameters": None}
    return list({step.place: step.model_copy(update=update) for step in blamed}.values())
