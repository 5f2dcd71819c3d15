"""False alarms of the masker on sources that hold no real secret, and the time that it adds.

python benchmarks/masking.py FOLDER... [--show]
"""

import argparse
import asyncio
import statistics
import time
from pathlib import Path

from agents.core.masking import mask_request
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.masking import Masker
from agents.masking.sources import MAX_FILE_BYTES, text_of
from context_loom import SecretsRule

REQUEST_CHARACTERS = (16_000, 400_000)
REPEATS = 5


def false_alarms(files: dict[str, str], show: bool) -> str:
    """One masker learns every file first, so a value from one file is masked in all."""
    masker = Masker()
    masker.learn(files.values())
    changed = [
        (path, line)
        for path, text in files.items()
        if (masked := masker.mask(text)) != text
        for line, after in zip(text.split("\n"), masked.split("\n"), strict=True)
        if line != after
    ]
    for path, line in changed if show else ():
        print(f"  {path}: {line.strip()[:160]}")
    spoilt = sum(masker.restore(masker.mask(text)) != text for text in files.values())
    lines = sum(text.count("\n") for text in files.values())
    return f"{len(changed)} of {lines:,} lines masked; {spoilt} files not restored exactly"


def request_times(root: Path, files: dict[str, str], size: int) -> str:
    """CPU time for a run's first request, and for the next, which adds 8,000 characters."""
    pages = [
        UserMessage.of(f"{path}\n{text[:8_000]}")
        for path, text in files.items()
        if len(text) >= 8_000 and path.endswith((".py", ".js"))
    ]
    count = size // 8_000
    if len(pages) <= count:
        return "too few files"
    first, later = [], []
    for _ in range(REPEATS):
        masker = Masker()
        masker.watch(root, SecretsRule())
        for times, messages in ((first, pages[:count]), (later, pages[: count + 1])):
            started = time.process_time()
            asyncio.run(mask_request(masker, ModelRequest("", messages)))
            times.append((time.process_time() - started) * 1000)
    return f"first {statistics.median(first):.0f} ms, next {statistics.median(later):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each masked line")
    options = parser.parse_args()
    for root in (folder.resolve() for folder in options.folders):
        texts = ((file, text_of(file, MAX_FILE_BYTES)) for file in sorted(root.rglob("*")))
        files = {file.relative_to(root).as_posix(): text for file, text in texts if text}
        print(f"{root.name}: {false_alarms(files, options.show)}")
        for size in REQUEST_CHARACTERS:
            print(f"  a request of {size:,} characters: {request_times(root, files, size)}")


if __name__ == "__main__":
    main()
