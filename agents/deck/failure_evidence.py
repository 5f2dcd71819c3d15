"""For a request about a failure: what fails now, and the functions most likely at fault."""

from contextlib import suppress

from agents.core.agent_context import AgentContext
from agents.core.compaction import clip
from agents.core.errors import ToolError
from agents.core.events import PackItem
from agents.deck.gate_checks import check_goal
from agents.frozen import frozen
from agents.workspace.checks import Verifier
from agents.workspace.checks.verdict import listed
from agents.workspace.files import Workspace
from context_loom import Loom
from context_loom.tokens import estimate_tokens

MOST_SHOWN = 6
TOKENS_A_LINE = 14


@frozen
class FailureEvidence:
    text: str = ""
    items: tuple[PackItem, ...] = ()

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text) if self.text else 0


async def failure_evidence(
    context: AgentContext, verifier: Verifier, workspace: Workspace, loom: Loom, budget: int
) -> FailureEvidence:
    state = context.state
    if not (check_goal(state).fixes_tests or _has_traceback(state.request, verifier)):
        return FailureEvidence()
    from agents.workspace.suspects import diagnose

    diagnosis = await diagnose(verifier, loom, state.request, context.emit)
    parts, items = [], []
    if diagnosis.check:
        failing = f" in {listed(diagnosis.failing, 10)}" if diagnosis.failing else ""
        parts.append(f"`{diagnosis.check.command}` fails now{failing}.\n{diagnosis.failure}")
    if diagnosis.suspects:
        parts.append("The likely causes, best first:")
    for suspect in diagnosis.suspects[:MOST_SHOWN]:
        path, symbol = suspect.path, suspect.symbol
        parts.append(f"{path}:{symbol.start}-{symbol.end} {symbol.qualified} ({suspect.reason})")
        room = budget - sum(map(estimate_tokens, parts))
        if (symbol.end - symbol.start) * TOKENS_A_LINE < room:
            with suppress(ToolError):
                parts[-1] += f"\n{workspace.numbered(path, symbol.start, symbol.end)}"
                items.append(
                    PackItem(path=path, start=symbol.start, end=symbol.end, reason=suspect.reason)
                )
    return FailureEvidence(clip("\n\n".join(parts), budget), tuple(items))


def _has_traceback(request: str, verifier: Verifier) -> bool:
    """A place such as `app.py:12` within a sentence is no traceback."""
    if "\n" not in request.strip():
        return False
    from agents.workspace.suspects.frames import frames_in

    return bool(frames_in(request, verifier.runner.sources().paths))
