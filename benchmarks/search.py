"""Time the search tool on a project: python benchmarks/search.py FOLDER"""

import asyncio
import statistics
import sys
import time
from pathlib import Path

from agents.workspace.files import Workspace
from agents.workspace.search import search
from context_loom import SecretsRule

# Few lines match any of these, so each search reads every file.
PATTERNS = ("class Paginator", r"def \w+_or_404\(", r"(?i)\bno such words\b")
REPEATS = 5


async def main(root: Path) -> None:
    workspace = Workspace(root, SecretsRule(), {})
    print(f"{len(workspace.files()):,} files\n\n| Pattern | Hits | Median seconds |")
    print("| --- | ---: | ---: |")
    for pattern in PATTERNS:
        seconds = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            found = await search(workspace, pattern, workspace.files())
            seconds.append(time.perf_counter() - start)
        print(f"| `{pattern}` | {len(found.hits)} | {statistics.median(seconds):.2f} |")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
