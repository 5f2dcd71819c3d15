"""Results too long for the window: a preview for the model, and a tool to page through the rest."""

from agents.core.agent_context import AgentContext
from agents.core.compaction import GAP, clip
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.tools import Arguments, Tool
from context_loom.tokens import estimate_tokens


def preview(context: AgentContext, text: str) -> str:
    """Return the text if it is short enough. Otherwise store it, and return its start and end."""
    limit = context.settings.result_limit(context.agent.model.info.window)
    if estimate_tokens(text) <= limit:
        return text
    # Once it is cut, a secret may no longer have the shape that it is known by.
    text = context.masker.mask(text)
    if context.blobs is None:
        return clip(text, limit, GAP)
    key = context.blobs.put(text)
    if READ_RESULT.name not in context.frame.unlocked:
        context.frame.unlocked.append(READ_RESULT.name)
    gap = f"\n[… {len(text):,} characters in all: {READ_RESULT.name} pages key {key} …]\n"
    return clip(text, limit, gap)


class ReadResult(Arguments):
    """Read a page of a long result, from a character offset."""

    key: str
    offset: int = 0


async def read_result(arguments: ReadResult, context: ToolContext) -> str:
    text = context.blobs.get(arguments.key) if context.blobs else None
    if text is None:
        raise ToolError(f"No result is stored under {arguments.key!r}. Run its tool again.")
    start, limit = (
        max(arguments.offset, 0),
        context.settings.result_limit(context.model.window) * 3 // 4,
    )
    page = text[start : start + limit * 4]
    while estimate_tokens(page) > limit:
        page = page[: len(page) * 3 // 4]
    end = start + len(page)
    return page + (f"\n[More from offset {end}.]" if end < len(text) else "\n[End of the result.]")


READ_RESULT = Tool("read_result", ReadResult, read_result)
