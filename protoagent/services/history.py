"""What a run needs of the stores: its conversation, its recording, and its saved state."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path

from agents.core.errors import ConfigError, StorageError
from agents.core.records import new_id
from agents.core.state import RunState
from protoagent.settings.config import load_config
from protoagent.settings.home import NewerFormat
from protoagent.settings.keys import new_masker
from protoagent.storage.conversations import StoredConversation
from protoagent.storage.formats import Redact
from protoagent.storage.recorder import Recorder, record
from protoagent.storage.runs import RunFolder, RunSummary
from protoagent.storage.stores import conversation_store, project_name, run_store, timeline_store
from protoagent.storage.timeline import Turn

__all__ = [
    "Recorder",
    "RunSummary",
    "StoredConversation",
    "find_conversation",
    "find_run",
    "interrupted_runs",
    "open_conversation",
    "recording",
    "saved_state",
]


def open_conversation(
    root: Path, session_id: str | None = None, *, latest: bool = False
) -> StoredConversation:
    """The named conversation, the project's latest if it has one, or else a new one."""
    store = conversation_store()
    store.check()
    if session_id is not None:
        found: str | None = find_conversation(root, session_id)
    else:
        found = _latest_conversation(root) if latest else None
    masker = cache(partial(new_masker, load_config(None)))

    def mask(text: str) -> str:
        return masker().mask_known(text)

    return StoredConversation(store, found or new_id(), project_name(root), mask)


def find_conversation(root: Path, prefix: str | None) -> str:
    """The full id of the one conversation that starts so, or of the project's latest."""
    if prefix is None:
        if latest := _latest_conversation(root):
            return latest
        raise ConfigError(f"There is no conversation in {root} yet.")
    prefix = _typed_id(prefix)
    projects = {facts.id: facts.project for facts in conversation_store().facts(prefix)}
    if not projects:
        # It may have no stored messages, if its first run was killed or they were deleted.
        turns = (entry for entry in timeline_store().entries() if isinstance(entry, Turn))
        runs: list[Turn | RunSummary] = [*turns, *run_store().summaries()]
        known = (run for run in runs if isinstance(run, Turn) or run.status is None)
        projects = {r.session_id: r.project for r in known if r.session_id.startswith(prefix)}
    return _only(projects, root, prefix, "conversation", "sessions")


def recording(state: RunState, redact: Redact) -> AbstractContextManager[Recorder]:
    return record(state, redact, run_store(), timeline_store())


def find_run(root: Path, prefix: str | None) -> RunFolder:
    """The one run whose id starts so, or the project's latest."""
    runs = run_store()
    if prefix is None:
        for run in runs.summaries():
            if run.project == project_name(root):
                return runs.folder(run.run_id)
        raise ConfigError(f"There is no run in {root} yet.")
    prefix = _typed_id(prefix)
    summaries = {folder.path.name: folder.summary() for folder in runs.folders(prefix)}
    projects = {name: summary.project if summary else "" for name, summary in summaries.items()}
    return runs.folder(_only(projects, root, prefix, "run", "runs"))


def interrupted_runs(root: Path) -> list[RunSummary]:
    """The project's runs that were killed and can be resumed, the newest first."""
    saved = (folder for folder in run_store().folders() if folder.checkpoint_file.exists())
    found = [
        summary
        for folder in saved
        if (summary := _unfinished(folder))
        and summary.project == project_name(root)
        and not folder.is_live()
    ]
    return sorted(found, key=lambda summary: -summary.started)


def saved_state(run_id: str | None, root: Path) -> RunState:
    """Where the named run stood, or the project's latest interrupted one."""
    if run_id is None:
        run_id = next((run.run_id for run in interrupted_runs(root)), None)
    if run_id is None:
        raise ConfigError(f"There is no interrupted run in {root}.")
    folder = find_run(root, run_id)
    name, summary = folder.path.name, folder.summary()
    if summary and summary.status:
        raise ConfigError(f"Run {name} ended {summary.status}, so there is nothing to resume.")
    if summary and summary.project != project_name(root):
        raise ConfigError(f"Run {name} is of another project. Add --cwd {summary.project}")
    if folder.is_live():
        raise ConfigError(f"Run {name} is still going in another ProtoAgent.")
    if state := folder.checkpoint():
        return state
    raise StorageError(f"Run {name} has no saved state to resume from. Give its task again.")


def _unfinished(folder: RunFolder) -> RunSummary | None:
    try:
        summary = folder.summary()
    except NewerFormat:
        return None
    return summary if summary and not summary.status else None


def _latest_conversation(root: Path) -> str | None:
    project = project_name(root)
    return next((c.id for c in conversation_store().facts() if c.project == project), None)


def _typed_id(text: str) -> str:
    if not (text := text.strip().lower()).isalnum():
        raise ConfigError(f"{text!r} is not an id, which has only letters and digits.")
    return text


def _only(projects: Mapping[str, str], root: Path, prefix: str, noun: str, group: str) -> str:
    """The one match, where this project's come before all others."""
    ids = [id for id, project in projects.items() if project == project_name(root)] or [*projects]
    if len(ids) == 1:
        return ids[0]
    if ids:
        some = ", ".join(sorted(ids)[:5])
        raise ConfigError(f"{prefix} fits {len(ids)} {noun}s, such as {some}. Give more of the id.")
    raise ConfigError(f"No {noun} has the id {prefix}. `protoagent {group} list` shows them.")
