"""What the gate shows the user, and what it tells the agent."""

from collections.abc import Sequence
from typing import Literal

from agents.core.actions import DIFF, ApprovalDecision, Artifact, Capability, RunAction
from agents.core.approval import ApprovalContext
from agents.core.compaction import clip
from agents.core.outcome import CheckResult, Revise
from agents.deck.gate_state import GateState, hunks
from agents.workspace.changes import ChangeSet
from agents.workspace.diffs import hunk_lines, parse_diff

FEEDBACK_DIFF_TOKENS = 1_500
QUOTED_HUNK_TOKENS = 300
RECEIPT_DIFF_TOKENS = 1_000


def failed_checks(checks: Sequence[CheckResult]) -> list[CheckResult]:
    return [check for check in checks if check.outcome == "failed"]


def check_problem(check: CheckResult) -> str:
    return f"The check `{check.command}` fails with your change{because(check)}:\n{check.output}"


def because(check: CheckResult) -> str:
    return f" ({check.reason})" if check.reason else ""


def find_fault(checks: Sequence[CheckResult], weakening: str) -> tuple[str, str]:
    """What is wrong with a staged change, for the model and for the user."""
    if weakening:
        advice = "Nobody asked for that. Put the tests back as they were, and fix the code."
        return f"Your change {weakening}. {advice}", f"The proposed change {weakening}."
    for check in failed_checks(checks):
        return check_problem(
            check
        ), f"`{check.command}` fails with the proposed change{because(check)}."
    return "", ""


def cautions_for(context: ApprovalContext, saved: GateState, changes: ChangeSet) -> list[str]:
    """Why only a person may approve the change."""
    cautions = [o.detail for o in context.state.receipt.obligations if o.harms]
    if saved.unfinished:
        cautions.append("These edits were set aside earlier, and may be unfinished.")
    if changes.touches_config:
        cautions.append("This changes ProtoAgent's own settings for the project.")
    if saved.weakening:
        cautions.append(f"This change {saved.weakening}, which you did not ask for.")
    if failed_checks(saved.rehearsal):
        cautions.append("This change is known to fail a check.")
    return cautions


def write_action(
    changes: ChangeSet, checks: Sequence[CheckResult], cautions: list[str]
) -> RunAction:
    count = len(changes.stats)
    return RunAction(
        capability=Capability.WRITE,
        title=f"Change {changes.stats[0].path if count == 1 else f'{count} files'}",
        artifact=Artifact(media_type=DIFF, content=changes.diff),
        digest=changes.digest,
        changes=changes.changes,
        checks=tuple(checks),
        caution=" ".join(cautions),
    )


def send_back(
    cause: Literal["check", "user", "stale"], problem: str, changes: ChangeSet | None = None
) -> Revise:
    feedback = problem
    if changes:
        feedback += (
            "\n\nYour change so far, which your reads already see:\n"
            f"{clip(changes.diff, FEEDBACK_DIFF_TOKENS)}\nRevise it. The task is unchanged."
        )
    return Revise(cause=cause, problem=problem, feedback=feedback)


def users_words(changes: ChangeSet, decision: ApprovalDecision) -> str:
    """The reason for a denial, then each comment under the hunk that it is about."""
    quoted, words = dict(hunks(changes)), [decision.reason.strip()]
    for comment in decision.comments:
        if comment.text.strip():
            path, lines = quoted.get((comment.file, comment.hunk), ("the change", ""))
            words.append(f"On this part of {path}:\n{clip(lines, QUOTED_HUNK_TOKENS)}")
            words.append(f"Comment: {comment.text.strip()}")
    return "\n".join(filter(None, words))


def brief_diff(changes: ChangeSet) -> str:
    """For a model that has to know the change and not to apply it: little context, and clipped."""
    rows = []
    for file in parse_diff(changes.diff):
        for hunk in file.hunks:
            lines = hunk_lines(hunk)
            changed = [n for n, line in enumerate(lines) if line.startswith(("+", "-"))]
            first, end = max(changed[0] - 1, 0), changed[-1] + 2
            rows += [f"@@ {file.path} line {hunk.target_start + first}", *lines[first:end]]
    return clip("".join(f"{row}\n" for row in rows), RECEIPT_DIFF_TOKENS)
