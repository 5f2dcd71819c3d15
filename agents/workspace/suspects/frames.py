"""The stack frames in a traceback that lie in the project, whichever machine printed it."""

import re
from collections.abc import Collection

from agents.frozen import frozen
from agents.patterns import regex

_FRAME = regex(
    r"""File\ "(?P<quoted>[^"\n]+)",\ line\ (?P<at>\d{1,9})(?:,\ in\ (?P<name>\w+))?
      | (?<![\w./\\@-])(?P<path>[\w./\\@-]+\.\w+):(?P<line>\d{1,9})(?::\ in\ (?P<inside>\w+))?
    """,
    re.VERBOSE,
)
_LIBRARY = regex(r"/(?:node_modules|lib/python[\d.]*(?!.*-packages))/")


@frozen
class StackFrame:
    path: str
    line: int
    function: str = ""


def frames_in(text: str, paths: Collection[str]) -> list[StackFrame]:
    """The innermost first."""
    frames = []
    for match in _FRAME.finditer(text):
        if path := _project_path(match["quoted"] or match["path"], paths):
            name = match["name"] or match["inside"] or ""
            frames.append(StackFrame(path, int(match["at"] or match["line"]), name))
    # Python prints the innermost frame last, and other languages first.
    in_python = [frame for frame in frames if frame.path.endswith(".py")]
    return list(dict.fromkeys([*reversed(in_python), *frames]))


def _project_path(printed: str, paths: Collection[str]) -> str | None:
    printed = printed.replace("\\", "/")
    if _LIBRARY.search(printed):
        return None
    parts = printed.split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    if "-packages/" in printed:
        tails = [printed.rpartition("-packages/")[2]]
    for tail in tails:
        if tail in paths:
            return tail
        # The project may lie under `src`, and Go prints only a file's name.
        if "/" in tail or len(parts) == 1:
            found = [path for path in paths if path.endswith(f"/{tail}")]
            if len(found) == 1:
                return found[0]
    return None
