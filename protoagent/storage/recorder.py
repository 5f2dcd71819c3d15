"""Recording one run: its events, checkpoint and report, and its turn in the timeline."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from agents.core.errors import StorageError
from agents.core.events import FLEETING, RunEvent, RunFinished
from agents.core.records import now_ms
from agents.core.report import RunReport
from agents.core.state import RunState
from protoagent.settings.home import log, using
from protoagent.storage.blobs import RunBlobs
from protoagent.storage.formats import (
    Redact,
    map_strings,
    preview,
    redacted,
    to_json,
    write_document,
)
from protoagent.storage.retention import Retention
from protoagent.storage.runs import VERSION, RunStore, RunSummary
from protoagent.storage.timeline import Approval, Timeline, Turn

# Another process holds the lock briefly when it checks whether the run is live.
CLAIM_SECONDS = 1
LISTED_IN_A_TURN = 50


@contextmanager
def record(
    state: RunState, redact: Redact, runs: RunStore, timeline: Timeline
) -> Iterator["Recorder"]:
    """Hold a new or a resumed run, so that no other process takes it for interrupted."""
    timeline.check()
    folder = runs.folder(state.context.run_id)
    lock = folder.lock()
    with using(runs.path):
        runs.path.mkdir(mode=0o700, exist_ok=True)
        folder.path.mkdir(mode=0o700, exist_ok=True)
        try:
            lock.acquire(timeout=CLAIM_SECONDS)
        except TimeoutError:
            raise StorageError(f"Another ProtoAgent is running {folder.path.name}.") from None
    try:
        yield Recorder(state, redact, runs, timeline)
    finally:
        lock.release()


class Recorder:
    """A run's listener, checkpoints and blobs."""

    def __init__(self, state: RunState, redact: Redact, runs: RunStore, timeline: Timeline) -> None:
        self._state, self._redact, self._runs, self._timeline = state, redact, runs, timeline
        self._folder = runs.folder(state.context.run_id)
        self._failure: StorageError | None = None
        self.checkpoints = self
        self.blobs = RunBlobs(runs, state.context.run_id, redact)
        if earlier := self._folder.summary():
            self._summary, self._report = earlier, self._reopen(earlier)
        else:
            self._summary, self._report = self._begin(), RunReport()

    def listener(self, event: RunEvent) -> None:
        """Never raises, so that the other listeners hear every event. The next save does."""
        if isinstance(event, FLEETING):
            return
        self._report.add(event)
        try:
            if isinstance(event, RunFinished):
                self._finish(event)
            else:
                self._log(event)
        except StorageError as error:
            self._failure = error
            if isinstance(event, RunFinished):
                log.warning("This run's record is incomplete. %s", error)

    def save(self, state: RunState) -> None:
        if self._failure:
            raise self._failure
        write_document(self._folder.checkpoint_file, VERSION, state)

    def _begin(self) -> RunSummary:
        context = self._state.context
        summary = RunSummary(
            run_id=context.run_id,
            session_id=context.session_id,
            project=context.workspace,
            title=preview(self._redact(self._state.request)),
            started=now_ms(),
        )
        write_document(self._folder.summary_file, VERSION, summary)
        return summary

    def _reopen(self, summary: RunSummary) -> RunReport:
        if summary.status:
            raise StorageError(f"Run {summary.run_id} has finished: it ended {summary.status}.")
        path = self._folder.events_file
        with using(path):
            torn = path.exists() and not path.read_bytes().endswith(b"\n")
        if torn:
            self._append_line("")
        return RunReport.of(self._folder.events())

    def _log(self, event: RunEvent) -> None:
        self._append_line(to_json(map_strings(self._redact, event.model_dump(mode="json"))))

    def _append_line(self, line: str) -> None:
        path = self._folder.events_file
        with using(path), open(path, "ab", opener=_open_private) as file:
            file.write(f"{line}\n".encode())

    def _finish(self, event: RunFinished) -> None:
        try:
            self._log(event)
            report = redacted(self._report, self._redact)
            write_document(self._folder.report_file, VERSION, report)
            finished = self._summary.model_copy(update={"status": event.status})
            write_document(self._folder.summary_file, VERSION, finished)
        finally:
            self._drop_checkpoint()
        self._timeline.add(self._turn(report, event))
        with using(self._runs.path):
            Retention().sweep(self._runs)

    def _drop_checkpoint(self) -> None:
        """With any half-written copy that a kill left behind, since none is redacted."""
        with using(self._folder.path):
            for path in (self._folder.checkpoint_file, *self._folder.path.glob(".*.tmp")):
                path.unlink(missing_ok=True)

    def _turn(self, report: RunReport, event: RunFinished) -> Turn:
        approvals = [
            Approval(title=preview(each.action.title), approved=each.decision.approved, by=each.by)
            for each in report.actions
            if each.decision and each.by
        ]
        return Turn(
            **self._summary.model_dump(exclude={"status"}),
            message_id=self._state.frames[0].task.id if self._state.frames else "",
            answer=preview(report.answer or report.reason),
            status=event.status,
            model=report.started.model.spec if report.started else "",
            approvals=tuple(approvals[:LISTED_IN_A_TURN]),
            changed=tuple(report.receipt.changed[:LISTED_IN_A_TURN]),
            seconds=round(report.receipt.seconds, 3),
            tokens=report.receipt.usage.total,
        )


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
