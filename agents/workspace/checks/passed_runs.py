"""Runs in which nothing failed, kept on disk to serve as a later process's baseline.

No other run is kept. Against a run without failures every failure is new, so one that has gone
stale cannot excuse any. It could blame a change for an old one, so callers run the baseline
afresh before they report a failure.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from agents.frozen import frozen
from agents.workspace.checks.results import CheckRun

MOST_RUNS = 64
MOST_BYTES = 4_000_000
"""Of one run: some 40,000 tests."""
_KEPT_FIELDS = {"code", "output", "seconds", "has_runner", "tests"}


@frozen
class PassedRuns:
    """A file that cannot be read or written only costs a run."""

    folder: Path

    def recall(self, key: str) -> CheckRun | None:
        with suppress(OSError, ValueError):
            run = CheckRun.model_validate_json((self.folder / f"{key}.json").read_bytes())
            if _is_clean(run):
                return run.model_copy(update={"recalled": True})
        return None

    def note(self, key: str, run: CheckRun) -> None:
        """Keep the run if it passed; else forget that it ever did. Its output is never kept."""
        file = self.folder / f"{key}.json"
        with suppress(OSError):
            file.unlink(missing_ok=True)
            if not _is_clean(run):
                return
            data = run.model_copy(update={"output": ""}).model_dump_json(include=_KEPT_FIELDS)
            if len(data) > MOST_BYTES:
                return
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as stream:
                stream.write(data.encode())
            Path(stream.name).replace(file)
            for old in sorted(self.folder.iterdir(), key=os.path.getmtime)[:-MOST_RUNS]:
                old.unlink()


def _is_clean(run: CheckRun) -> bool:
    return run.is_green and run.complete and not run.failing
