"""The lines that one run executed, from the coverage reports of V8, jest and Go."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from agents.patterns import regex
from agents.workspace.checks.results import Lines
from agents.workspace.checks.sources import Sources

_GO_BLOCK = regex(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ [1-9]\d*$", re.M)


def read_coverage(
    results: Path, root: str, sources: Sources, go_path: Callable[[str], str]
) -> Lines:
    lines: Lines = defaultdict(set)
    for file in results.glob("go.cover"):
        for name, first, last in set(_GO_BLOCK.findall(file.read_text())):
            lines[go_path(name)].update(range(int(first), int(last) + 1))
    for file in results.glob("istanbul/coverage-final.json"):
        for name, report in json.loads(file.read_bytes()).items():
            ran = (report["statementMap"][key] for key, count in report["s"].items() if count)
            # A statement at the margin runs on import, and may only define a function.
            inner = (place["start"]["line"] for place in ran if place["start"]["column"])
            lines[name.removeprefix(f"{root}/")].update(inner)
    for file in results.glob("v8/*.json"):
        for script in json.loads(file.read_bytes())["result"]:
            path = unquote(script["url"]).removeprefix("file://").removeprefix(f"{root}/")
            if path in sources.paths:
                lines[path] |= _v8_lines(script["functions"], (sources.root / path).read_bytes())
    return dict(lines)


def _v8_lines(functions: list[dict[str, list[dict[str, int]]]], data: bytes) -> set[int]:
    """V8 gives nested ranges of UTF-16 units. The innermost decides, and the first is the file."""
    text = data.decode(errors="replace")
    ran = bytearray(len(text.encode("utf-16-le")) // 2)
    ranges = [span for function in functions[1:] for span in function["ranges"]]
    for span in sorted(ranges, key=lambda span: span["startOffset"] - span["endOffset"]):
        start, end = span["startOffset"], min(span["endOffset"], len(ran))
        ran[start:end] = bytes([span["count"] > 0]) * (end - start)
    lines, offset = set(), 0
    for number, line in enumerate(text.split("\n"), 1):
        width = len(line.encode("utf-16-le")) // 2
        if line.strip() and any(ran[offset + len(line) - len(line.lstrip()) : offset + width]):
            lines.add(number)
        offset += width + 1
    return lines
