"""The tools that find files and lines. Where they find nothing, they name what they left out."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from agents.core.arguments import FamiliarArguments, Unlisted
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.patterns import regex
from agents.tools.spellings import FOLDER
from agents.workspace import search as searching
from agents.workspace.files import Workspace
from agents.workspace.globs import GlobSelection, is_glob, select
from context_loom.notebooks import is_notebook
from context_loom.sources import may_be_source

MAX_ROWS = 200
_MOST_NAMED = 8
_MOST_CONTEXT = 20
_LIKE_A_GLOB = regex(r"\*\*/|(?:^|/)\*\.[\w{]")
_INCLUDE = "glob include_pattern file_pattern includes"
_EXCLUDE = "ignore exclude_pattern exclude_patterns excludes"


class _FileChoice(FamiliarArguments):
    include: Unlisted[str | tuple[str, ...]] = ()
    exclude: Unlisted[str | tuple[str, ...]] = ()


class ListFiles(_FileChoice):
    """List the files under a folder or a glob."""

    path: str = "."

    other_spellings = {"path": FOLDER, "include": f"pattern {_INCLUDE}", "exclude": _EXCLUDE}
    implied_values = {"recursive": True}


class Glob(FamiliarArguments):
    """Find files by name, as in src/**/*.py."""

    pattern: str
    path: Unlisted[str] = "."
    exclude: Unlisted[str | tuple[str, ...]] = ()

    other_spellings = {"pattern": "glob glob_pattern", "path": FOLDER, "exclude": _EXCLUDE}
    implied_values = {"recursive": True, "case_sensitive": True}


class Search(_FileChoice):
    """Find lines by regular expression, in a folder or a glob."""

    pattern: str
    path: str = "."
    ignore_case: Unlisted[bool] = False
    case_sensitive: Unlisted[bool] = True
    literal: Unlisted[bool] = False
    limit: Unlisted[PositiveInt] = searching.MAX_HITS
    context: Unlisted[NonNegativeInt] = 0
    before: Unlisted[NonNegativeInt] = 0
    after: Unlisted[NonNegativeInt] = 0
    output_mode: Unlisted[Literal["content", "files_with_matches"]] = "content"

    other_spellings = {
        "pattern": "query regex",
        "path": FOLDER,
        "include": _INCLUDE,
        "exclude": _EXCLUDE,
        "ignore_case": "-i case_insensitive",
        "literal": "fixed_strings",
        "limit": "head_limit max_results",
        "context": "-C context_lines",
        "before": "-B before_context",
        "after": "-A after_context",
    }
    implied_values = {"-n": True, "recursive": True, "is_regexp": True, "multiline": False}


class Finding:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def list_files(self, call: ListFiles, context: ToolContext) -> str:
        chosen = await self._select(call.path, _patterns(call.include), call.exclude)
        files = sorted(chosen.files)
        by_pattern = call.include or is_glob(self._workspace, call.path)
        if len(files) > MAX_ROWS and not by_pattern:
            files = _top_level(files, f"{self._workspace.locate(call.path)}/")
        return _listing(files, chosen, "No file matches." if by_pattern else "No files to list.")

    async def glob(self, call: Glob, context: ToolContext) -> str:
        chosen = await self._select(call.path, [call.pattern], call.exclude)
        return _listing(sorted(chosen.files), chosen, "No file matches.")

    async def search(self, call: Search, context: ToolContext) -> str:
        chosen = await self._select(call.path, _patterns(call.include), call.exclude)
        if not chosen.files:
            return _listing([], chosen, "Nothing was searched: no file fits the path.")
        names_only = call.output_mode == "files_with_matches"
        found = await searching.search(
            self._workspace,
            re.escape(call.pattern) if call.literal else call.pattern,
            sorted(chosen.files),
            ignore_case=call.ignore_case or not call.case_sensitive,
            once_per_file=names_only,
            limit=min(call.limit, searching.MAX_HITS),
        )
        rows = ["[Not a regular expression, so taken as plain text.]"] if found.literal else []
        if names_only:
            rows += [hit.path for hit in found.hits]
        else:
            rows += await asyncio.to_thread(self._with_context, found.hits, call)
        if found.timed_out:
            rows.append("The search ran out of time. Simplify the pattern, or name a path.")
            raise ToolError("\n".join(rows))
        if found.more:
            rows.append("[More lines match. Narrow the pattern or the path.]")
        # Beside hits, a list of images and archives would only cost tokens.
        skipped = filter(may_be_source, found.skipped) if found.hits else found.skipped
        rows += _note("Not searched, being binary, too large or unreadable", skipped)
        if found.hits:
            return "\n".join([*rows, *_links(chosen)])
        rows += _note("Searched in their cells only", filter(is_notebook, chosen.files))
        rows += _left_out(chosen)
        if _LIKE_A_GLOB.search(call.pattern):
            rows.append("[The pattern is for text. To find files by name, give it to list_files.]")
        whole = not (found.skipped or chosen.left_out)
        return "\n".join([*rows, "No line matches." if whole else "Not found in the other files."])

    async def _select(
        self, path: str, include: list[str], exclude: str | tuple[str, ...]
    ) -> GlobSelection:
        return await asyncio.to_thread(select, self._workspace, path, include, _patterns(exclude))

    def _with_context(self, hits: list[searching.Hit], call: Search) -> list[str]:
        before, after = (min(n or call.context, _MOST_CONTEXT) for n in (call.before, call.after))
        rows = {(hit.path, hit.line): f"{hit.path}:{hit.line}: {hit.text}" for hit in hits}
        for path in {hit.path for hit in hits} if before or after else ():
            with suppress(ToolError):
                lines = self._workspace.read(path).removesuffix("\n").split("\n")
                for line in (hit.line for hit in hits if hit.path == path):
                    for n in range(max(line - before, 1), min(line + after, len(lines)) + 1):
                        rows.setdefault((path, n), f"{path}:{n}- {lines[n - 1][:200]}")
        return [rows[place] for place in sorted(rows)]


def limited_rows(rows: list[str]) -> str:
    more = [f"[And {len(rows) - MAX_ROWS:,} more.]"] if len(rows) > MAX_ROWS else []
    return "\n".join(rows[:MAX_ROWS] + more)


def _patterns(given: str | tuple[str, ...]) -> list[str]:
    """One string may hold several patterns, apart by commas outside braces."""
    patterns = re.split(r",(?![^{]*\})", given) if isinstance(given, str) else given
    return [pattern.strip() for pattern in patterns if pattern.strip()]


def _listing(files: list[str], chosen: GlobSelection, nothing: str) -> str:
    rows = [limited_rows(files), *_links(chosen)] if files else [*_left_out(chosen), nothing]
    return "\n".join(rows)


def _links(chosen: GlobSelection) -> Iterator[str]:
    return _note("Through links", (f"{link} -> {to}" for link, to in chosen.followed.items()))


def _left_out(chosen: GlobSelection) -> Iterator[str]:
    return _note("Left out, being ignored or a link; name one to see it", chosen.left_out)


def _note(label: str, names: Iterable[str]) -> Iterator[str]:
    if found := sorted(names, key=lambda name: (name.rstrip("/").count("/"), name)):
        more = f" and {len(found) - _MOST_NAMED:,} more" * (len(found) > _MOST_NAMED)
        yield f"[{label}: {', '.join(found[:_MOST_NAMED])}{more}.]"


def _top_level(files: list[str], prefix: str) -> list[str]:
    """The folder's own files, and its folders with their sizes."""

    def entry(path: str) -> str:
        inner = path.removeprefix(prefix)
        return path.removesuffix(inner) + "".join(inner.partition("/")[:2])

    sizes = Counter(map(entry, files))
    return [
        f"{name} ({size:,} files)" if name.endswith("/") else name for name, size in sizes.items()
    ]
