"""The folder runs/, which has one folder for each run."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from agents.core.events import RunEvent
from agents.core.outcome import Status
from agents.core.records import Record, Text
from agents.core.report import RunReport
from agents.core.state import RunState
from protoagent.settings.home import NewerFormat, log, using
from protoagent.storage.formats import read_document
from protoagent.storage.run_upgrades import upgrade_checkpoint, upgrade_event

if TYPE_CHECKING:
    from filelock import BaseFileLock

VERSION = 2


class RunSummary(Record):
    run_id: str
    session_id: str
    project: Text
    title: Text
    started: int
    status: Status | None = None
    """None until the run has finished."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.summary_file = path / "run.json"
        self.events_file = path / "events.jsonl"
        self.report_file = path / "report.json"
        self.checkpoint_file = path / "checkpoint.json"

    def summary(self) -> RunSummary | None:
        return read_document(self.summary_file, VERSION, RunSummary)

    def checkpoint(self) -> RunState | None:
        return read_document(self.checkpoint_file, VERSION, RunState, upgrade_checkpoint)

    def report(self) -> RunReport:
        """A run that never finished has its report folded from the events so far."""
        return read_document(self.report_file, VERSION, RunReport) or RunReport.of(self.events())

    def events(self) -> Iterator[RunEvent]:
        """Every whole event. A kill may have torn a line, also one that a resumed run follows."""
        with using(self.events_file), suppress(FileNotFoundError):
            for line in self.events_file.read_bytes().splitlines():
                with suppress(ValueError, LookupError, AttributeError, TypeError):
                    yield _event_reader().validate_python(upgrade_event(json.loads(line)))

    def lock(self) -> BaseFileLock:
        """Held while the run is live. The system releases it if the process dies."""
        from filelock import FileLock

        return FileLock(self.path / "lock", mode=0o600, thread_local=False)

    def is_live(self) -> bool:
        with using(self.path):
            try:
                with self.lock().acquire(blocking=False):
                    return False
            except TimeoutError:
                return True


class RunStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def folder(self, run_id: str) -> RunFolder:
        return RunFolder(self.path / run_id)

    def folders(self, prefix: str = "") -> list[RunFolder]:
        """The runs whose ids start so."""
        with using(self.path), suppress(FileNotFoundError), os.scandir(self.path) as items:
            return [self.folder(i.name) for i in items if i.name.startswith(prefix) and i.is_dir()]
        return []

    def summaries(self) -> list[RunSummary]:
        """The newest first. One run of a newer format does not hide the others."""
        found = []
        for folder in self.folders():
            try:
                found.append(folder.summary())
            except NewerFormat as refusal:
                log.warning(refusal)
        return sorted(filter(None, found), key=lambda summary: -summary.started)


@cache
def _event_reader() -> TypeAdapter[RunEvent]:
    return TypeAdapter(RunEvent)
