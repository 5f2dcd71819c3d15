"""Past runs: their list, their reports and their events."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from textwrap import indent

from agents.core import events
from agents.core.actions import DIFF, ApprovalDecision
from agents.core.errors import StorageError
from agents.core.outcome import Spend
from agents.core.report import ActionRecord, RunReport
from agents.frozen import frozen
from protoagent.services.display import (
    check_line,
    contract_line,
    file_line,
    plural,
    receipt_lines,
    visible,
)
from protoagent.services.history import find_run
from protoagent.storage.formats import preview, to_json
from protoagent.storage.runs import RunFolder
from protoagent.storage.stores import project_name, run_store

JSON_VERSION = 1
"""Of a printed report. It only gains fields, so it does not follow the stored format."""


@frozen
class RunListing:
    id: str
    session_id: str
    project: str
    title: str
    started: int
    status: str
    """How it ended, or else "running" or "interrupted"."""


def list_runs(root: Path, *, everywhere: bool = False) -> list[RunListing]:
    runs = run_store()
    return [
        RunListing(
            run.run_id,
            run.session_id,
            run.project,
            run.title,
            run.started,
            run.status or _open_status(runs.folder(run.run_id)),
        )
        for run in runs.summaries()
        if everywhere or run.project == project_name(root)
    ]


def report_json(root: Path, run_id: str | None) -> str:
    folder = find_run(root, run_id)
    report = folder.report().model_dump(mode="json")
    return to_json({"version": JSON_VERSION, "run_id": folder.path.name, **report})


def report_lines(root: Path, run_id: str | None) -> list[str]:
    folder = find_run(root, run_id)
    report, summary = folder.report(), folder.summary()
    title = [summary.title] if summary else []
    sections = {
        "Request": [report.started.request] if report.started else title,
        "Evidence": _evidence(report.pack),
        "Delegations": [
            line
            for each in report.delegations
            for line in (f"{each.agent}: {each.task}", f"Result: {each.result or '(none)'}")
        ],
        "Actions": [line for action in report.actions for line in _action(action)],
        "Written": report.diffs,
        "Checks": [check_line(check) for check in report.checks],
        "Agents": [_spend(*each) for each in report.receipt.agents.items()],
        "Answer": [report.answer] if report.answer else [],
        "Verdict": _verdict(report) if report.status else [f"{_open_status(folder).capitalize()}."],
    }
    lines = [f"Run {folder.path.name}", *_heading(report)]
    for name, texts in sections.items():
        if texts:
            body = (f"  {line}" for text in texts for line in text.removesuffix("\n").split("\n"))
            lines += ["", name, *body]
    return [visible(line) for line in lines]


def trace_lines(root: Path, run_id: str | None) -> list[str]:
    """One line for each step of a run: when, who and what."""
    recorded = list(find_run(root, run_id).events())
    width = max((len(event.agent) for event in recorded), default=0)
    lines = []
    for event in recorded:
        seconds = (event.timestamp - recorded[0].timestamp) / 1000
        what = preview(f"{event.type.replace('_', ' ')}: {_detail(event)}")
        lines.append(visible(f"{seconds:7.1f} s  {event.agent:<{width}}  {what}"))
    return lines


def replay_events(root: Path, run_id: str | None) -> Iterator[events.RunEvent]:
    """The recorded events. Streamed text was not kept, so each reply's text comes in one piece."""
    for event in find_run(root, run_id).events():
        if isinstance(event, events.ModelReplied) and event.message.text:
            stamp = event.model_dump(include={"run_id", "agent", "frame_id", "timestamp"})
            yield events.TextDelta(text=event.message.text, **stamp)
        yield event


def written_by(run_id: str) -> list[events.ChangesApplied]:
    """Nothing, if the run's record is gone or cannot be read."""
    with suppress(StorageError):
        recorded = run_store().folder(run_id).events()
        return [event for event in recorded if isinstance(event, events.ChangesApplied)]
    return []


def local_time(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / 1000):%Y-%m-%d %H:%M}"


def _open_status(folder: RunFolder) -> str:
    return "running" if folder.is_live() else "interrupted"


def _heading(report: RunReport) -> Iterator[str]:
    if started := report.started:
        yield f"Started {local_time(started.timestamp)} in {started.project}"
        yield f"Conversation {started.session_id}"
        yield f"Model: {started.model.spec}, profile {started.profile}"
    if report.contract:
        yield contract_line(report.contract)


def _evidence(pack: events.PackBuilt | None) -> list[str]:
    if pack is None:
        return []
    spans = (f"{item.path}:{item.start}-{item.end}  {item.reason}" for item in pack.items)
    return [*spans, *pack.notes, plural(pack.tokens, "token")]


def _action(record: ActionRecord) -> Iterator[str]:
    action, decision = record.action, record.decision
    outcome = _decision(decision, record.by) if decision else "undecided"
    yield f"{action.title} [{action.capability}]: policy says {record.ruling}, {outcome}"
    # A diff that was written has a section of its own.
    if not (decision and decision.approved and action.artifact.media_type == DIFF):
        yield indent(action.artifact.content, "  ")


def _decision(decision: ApprovalDecision, by: str | None) -> str:
    verdict = "approved" if decision.approved else "not approved"
    part = " in part" if decision.left_out else ""
    return f"{verdict}{part} ({by})" + (f": {decision.reason}" if decision.reason else "")


def _spend(agent: str, spend: Spend) -> str:
    tokens = f"{spend.usage.prompt:,} tokens in, {spend.usage.output:,} out"
    return f"{agent}: {plural(spend.requests, 'request')}, {tokens}, {spend.seconds:.1f} s"


def _verdict(report: RunReport) -> list[str]:
    facts = report.model_dump(include={"status", "reason", "answer"})
    receipt = report.receipt
    return receipt_lines(events.RunFinished(**facts, partial=receipt.partial, receipt=receipt))


def _detail(event: events.RunEvent) -> str:
    match event:
        case events.ModelRequested():
            return f"{event.model}, {event.tokens:,} of {event.window:,} tokens"
        case events.ModelReplied():
            return f"{plural(event.message.usage.output, 'token')} in {event.seconds:.1f} s"
        case events.ToolStarted():
            return f"{event.call.name} {to_json(event.call.arguments)}"
        case events.ToolFinished():
            return ("error: " if event.result.is_error else "") + event.result.text
        case events.PackBuilt():
            return f"{plural(len(event.items), 'span')}, {plural(event.tokens, 'token')}"
        case events.ActionProposed():
            return f"{event.action.title}; policy says {event.ruling}"
        case events.ActionDecided():
            return _decision(event.decision, event.by)
        case events.ChangesApplied():
            return ", ".join(map(file_line, event.files))
        case events.CheckFinished():
            return check_line(event.check)
    told = ("request", "expect", "task", "result", "status", "reason", "text")
    return ", ".join(str(value) for name in told if (value := getattr(event, name, None)))
