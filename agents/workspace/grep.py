"""The search itself, run as a process of its own: no thread can be stopped inside a pattern.

It reads one JSON request, and writes each hit as a line of JSON. It imports nothing of ours.
"""

import faulthandler
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_SHOWN_CHARACTERS = 200


def main() -> None:
    request = json.load(sys.stdin.buffer)
    # Ends this process on time, even if its parent has been killed.
    faulthandler.dump_traceback_later(request["seconds"], exit=True)
    for row in rows(request):
        print(json.dumps(row), flush=True)


def rows(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    try:
        pattern = re.compile(request["pattern"], re.MULTILINE)
    except (re.error, OverflowError, RecursionError):
        pattern = re.compile(re.escape(request["pattern"]))
        yield {"literal": True}
    room = request["hits"]
    for path in request["paths"]:
        text = request["staged"].get(path)
        if text is None:
            text = _read(Path(request["root"], path), request["bytes"])
        for number, line in _hits(pattern, text):
            yield {"hit": [path, number, line]}
            if not (room := room - 1):
                return


def _read(file: Path, limit: int) -> str:
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(4096)
        if b"\0" not in start:
            rest = stream.read(limit) if len(start) == 4096 else b""
            return (start + rest).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return ""


def _hits(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    at, number = 0, 1
    while at < len(text) and (match := pattern.search(text, at)):
        start = text.rfind("\n", 0, match.start()) + 1
        if start == len(text):
            return
        end = text.find("\n", match.start()) + 1 or len(text)
        number += text.count("\n", at, start)
        if end - start > _SHOWN_CHARACTERS:
            start = max(start, match.start() - _SHOWN_CHARACTERS // 4)
        yield number, text[start : min(end, start + _SHOWN_CHARACTERS)].removesuffix("\n")
        at, number = end, number + 1


if __name__ == "__main__":
    main()
