"""The search itself, run as a process of its own: no thread can be stopped inside a pattern.

It reads one JSON request, and writes each hit as a line of JSON. It imports nothing of ours.
"""

import codecs
import faulthandler
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_SHOWN_CHARACTERS = 200
# Text may hold a NUL in a string or as a separator. Images and programs are full of them.
_MOST_CONTROL_SHARE = 0.1
_CONTROL = bytes([*range(8), *range(14, 27)])
_SAMPLE_BYTES = 4096


def main() -> None:
    request = json.load(sys.stdin.buffer)
    # Ends this process on time, even if its parent has been killed.
    faulthandler.dump_traceback_later(request["seconds"], exit=True)
    for row in rows(request):
        print(json.dumps(row), flush=True)


def rows(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    flags = re.MULTILINE | (re.IGNORECASE if request.get("ignore_case") else 0)
    try:
        pattern = re.compile(request["pattern"], flags)
    except (re.error, OverflowError, RecursionError):
        pattern = re.compile(re.escape(request["pattern"]), flags)
        yield {"literal": True}
    room = request["hits"]
    for path in request["paths"]:
        text = request["texts"].get(path)
        if text is None:
            text = _read(Path(request["root"], path), request["bytes"])
        if text is None:
            yield {"skipped": path}
            continue
        for number, line in _hits(pattern, text):
            yield {"hit": [path, number, line.replace("\0", "\\0")]}
            if not (room := room - 1):
                return
            if request.get("once_per_file"):
                break


def _read(file: Path, limit: int) -> str | None:
    try:
        with file.open("rb") as stream:
            start = stream.read(_SAMPLE_BYTES)
            if len(start) < _SAMPLE_BYTES:
                return decoded(start)
            if _encoding(start) and file.stat().st_size <= limit:
                return decoded(start + stream.read())
    except OSError:
        pass
    return None


def decoded(data: bytes) -> str | None:
    """The text with line feeds only; None for a binary file."""
    if not (encoding := _encoding(data[:_SAMPLE_BYTES])):
        return None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding, "replace") if encoding != "utf-8-sig" else _by_line(data)
    text = text.replace("\r\n", "\n")
    return (
        text.replace("\r", "\n") if "\r" in text and text.count("\r") > text.count("\n") else text
    )


def _by_line(data: bytes) -> str:
    """As when a file is read, a line that is not UTF-8 counts as Latin-1."""
    lines = []
    for line in data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True):
        try:
            lines.append(line.decode())
        except UnicodeDecodeError:
            lines.append(line.decode("latin-1"))
    return "".join(lines)


def _encoding(start: bytes) -> str | None:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" not in start:
        return "utf-8-sig"
    controls = len(start) - len(start.translate(None, _CONTROL))
    garbled = "\ufffd" in start.decode("utf-8", "replace")[:-1]
    return None if garbled or controls > len(start) * _MOST_CONTROL_SHARE else "utf-8-sig"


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
