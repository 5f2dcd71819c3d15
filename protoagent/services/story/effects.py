"""The steps for what was sent, decided and written."""

from collections.abc import Sequence

from agents.core.actions import DIFF, Capability, RunAction
from agents.core.events import ActionDecided, ChangesApplied, FailureFound, PackBuilt
from agents.core.outcome import FileStat
from agents.workspace.diffs import parse_diff
from protoagent.services.display import plural, some
from protoagent.services.story.errors import error_excerpt
from protoagent.services.story.step import StoryStep

NAMED_FILES = 3


def evidence_step(pack: PackBuilt) -> StoryStep:
    paths = list(dict.fromkeys(item.path for item in pack.items))
    details = [f"{item.path}:{item.start}-{item.end}  {item.reason}" for item in pack.items]
    size = f"{plural(len(pack.items), 'span')}, {plural(pack.tokens, 'token')}"
    return StoryStep("Showed the model", some(paths, NAMED_FILES), details=[*details, size])


def failure_step(found: FailureFound) -> StoryStep:
    failing = f"{plural(len(found.tests), 'test')} failing" if found.tests else "failing"
    step = StoryStep(
        "Ran", found.command, failing, "bad", details=[*found.tests[:20], found.message]
    )
    error = error_excerpt(found.message)
    step.problem = "\n".join([*(test for test in found.tests[:1] if test not in error), error])
    return step


def written_step(event: ChangesApplied) -> StoryStep:
    paths = [file.path for file in event.files]
    return StoryStep(
        "Wrote", some(paths, NAMED_FILES), line_counts(event.files), "good", diff=event.diff
    )


def line_counts(files: Sequence[FileStat]) -> str:
    return f"+{sum(file.added for file in files)} -{sum(file.removed for file in files)}"


def decision_step(action: RunAction, event: ActionDecided) -> StoryStep | None:
    """An approval has no line of its own: what it allowed follows at once."""
    decision, content = event.decision, action.artifact.content
    if decision.approved:
        parts = plural(len(decision.left_out), "hunk")
        return (
            StoryStep("You left out", parts, "/kept brings it back") if decision.left_out else None
        )
    if decision.edited:
        return StoryStep("You edited", some(list(decision.edited), NAMED_FILES))
    words = "\n".join(filter(None, [decision.reason, *(c.text for c in decision.comments)]))
    if words:
        return StoryStep("You said:", words, wraps=True, details=[f"Not approved: {action.title}"])
    why = {
        "user": "you said no",
        "policy": "approvals are off",
        "nobody": "there is no terminal to ask on (see --approve)",
    }[event.by]
    if action.capability == Capability.RUN:
        return StoryStep("Did not run", content, why, "warning")
    if action.capability != Capability.WRITE or action.artifact.media_type != DIFF:
        return StoryStep("Not approved:", action.title, why, "warning")
    paths = some([file.path for file in parse_diff(content)], NAMED_FILES)
    return StoryStep("Did not write", paths, why, "bad", diff=content)
