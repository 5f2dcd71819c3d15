"""Fill a pack: tags first, then the best passages."""

from collections.abc import Sequence
from typing import Any

from context_loom.index.store import Store
from context_loom.ranking.ranker import rank
from context_loom.results import Pack, RankedFile, Snippet, Tag
from context_loom.sources import read_text, split_lines
from context_loom.tokens import estimate_tokens


def make_pack(
    loom: Any,
    store: Store,
    query: str,
    tags: list[Tag],
    notes: list[str],
    budget: int,
    recent: Sequence[str],
) -> Pack:
    """The pack for a request whose tags are already resolved."""
    wanted = [
        (t.path, t.start or 1, t.end, t.symbol, 1.0, "tagged") for t in tags if not t.is_folder
    ]
    wanted += [(p.path, p.start, p.end, p.symbol, s, "words") for p, s in rank(store, query)[:20]]
    files: dict[str, RankedFile] = {}
    text = ""
    for path, start, end, symbol, score, reason in wanted:
        file = files.setdefault(path, RankedFile(path, score, reason))
        lines = split_lines(read_text(loom.root / path) or "")[start - 1 : end]
        block = f"## {path}\n" + "".join(f"{n}|{line}\n" for n, line in enumerate(lines, start))
        fresh = not any(shown.start <= start <= shown.end for shown in file.snippets)
        if fresh and estimate_tokens(text + block) <= budget:
            text += block
            snippet = Snippet(start, start + len(lines) - 1, "\n".join(lines), reason, symbol)
            files[path] = RankedFile(path, file.score, file.reason, (*file.snippets, snippet))
    return Pack(tuple(files.values()), tuple(tags), tuple(notes), text, estimate_tokens(text))
