"""Results too long for the window: a preview for the model, and a tool to page through the rest."""

from agents.core.compaction import GAP, clip
from agents.core.errors import ToolError
from agents.core.run import Run
from agents.core.tools import Arguments, Tool
from context_loom.tokens import estimate_tokens


def preview(run: Run, text: str) -> str:
    """Return the text if it is short enough. Otherwise store it, and return its start and end."""
    limit = _result_limit(run)
    if estimate_tokens(text) <= limit:
        return text
    if run.ports.blobs is None:
        return clip(text, limit, GAP)
    key = run.ports.blobs.put(text)
    if READ_RESULT.name not in run.frame.unlocked:
        run.frame.unlocked.append(READ_RESULT.name)
    gap = f"\n[… {len(text):,} characters in all: {READ_RESULT.name} pages key {key} …]\n"
    return clip(text, limit, gap)


def _result_limit(run: Run) -> int:
    window = run.agent.model.info.window
    return min(int(window * run.settings.result_share), run.settings.result_tokens)


class ReadResult(Arguments):
    """Read a page of a long result, from a character offset."""

    key: str
    offset: int = 0


async def read_result(arguments: ReadResult, run: Run) -> str:
    text = run.ports.blobs.get(arguments.key) if run.ports.blobs else None
    if text is None:
        raise ToolError(f"No result is stored under {arguments.key!r}. Run its tool again.")
    start, limit = max(arguments.offset, 0), _result_limit(run) * 3 // 4
    page = text[start : start + limit * 4]
    while estimate_tokens(page) > limit:
        page = page[: len(page) * 3 // 4]
    end = start + len(page)
    return page + (f"\n[More from offset {end}.]" if end < len(text) else "\n[End of the result.]")


READ_RESULT = Tool("read_result", ReadResult, read_result)
