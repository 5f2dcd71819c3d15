"""A whole reply in canonical form, which is what is stored and what the model sees again."""

from agents.core.messages import AssistantMessage, Block, TextBlock, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest
from protoagent.providers.recovery.calls import CUT_OFF
from protoagent.providers.recovery.coercion import find_tool, fit
from protoagent.providers.recovery.scanner import Scanner


def recover(reply: AssistantMessage, request: ModelRequest) -> AssistantMessage:
    """Move reasoning and calls out of the text, and fit every call to its tool."""
    cut_off = reply.stop_reason not in ("stop", "toolUse")
    prose, reasoning, written = _sort(reply.text, request, cut_off)
    content = [fit(b, request.tools) if isinstance(b, ToolCall) else b for b in reply.content]
    if cut_off and content and isinstance(content[-1], ToolCall):
        content[-1] = content[-1].model_copy(update={"arguments": {}, "malformed": CUT_OFF})
    native = [block for block in content if isinstance(block, ToolCall)]
    if prose != reply.text:
        # A server may parse a call and still leave it in the text.
        made = [(call.name, call.arguments) for call in native]
        content = [
            *(block for block in content if not isinstance(block, TextBlock | ToolCall)),
            *([ThinkingBlock(thinking=reasoning.strip())] if reasoning.strip() else []),
            *([TextBlock(text=prose.rstrip() if written else prose)] if prose.strip() else []),
            *native,
            *(call for call in written if (call.name, call.arguments) not in made),
        ]
    if not (prose.strip() or native or written or cut_off):
        content += _call_in_reasoning(content, request)
    calls = any(isinstance(block, ToolCall) for block in content)
    stop_reason = "toolUse" if calls and not cut_off else reply.stop_reason
    return reply.model_copy(update={"content": tuple(content), "stop_reason": stop_reason})


def _sort(text: str, request: ModelRequest, cut_off: bool) -> tuple[str, str, list[ToolCall]]:
    scanner = Scanner(request)
    pieces = scanner.finish(text, cut_off=cut_off)
    turn = next(
        (n for n, piece in enumerate(pieces) if piece.kind == "earlier text was reasoning"), 0
    )
    prose = "".join(piece.text for piece in pieces[turn:] if piece.kind == "prose")
    reasoning = "".join(p.text for n, p in enumerate(pieces) if n < turn or p.kind == "reasoning")
    return prose, reasoning, [fit(call, request.tools) for call in scanner.calls]


def _call_in_reasoning(content: list[Block], request: ModelRequest) -> list[ToolCall]:
    """A single call inside the reasoning. Several different ones mean that it had not decided."""
    reasoning = "\n".join(block.thinking for block in content if isinstance(block, ThinkingBlock))
    _, _, calls = _sort(reasoning, request, cut_off=False)
    if not calls or any(
        (c.name, c.arguments) != (calls[0].name, calls[0].arguments) for c in calls
    ):
        return []
    return calls[:1] if find_tool(calls[0].name, request.tools) and not calls[0].malformed else []
