"""Where the three kinds of state are stored. Clearing one never alters another."""

from pathlib import Path

from agents.core.records import encodable
from protoagent.settings.home import state_dir
from protoagent.storage.conversations import ConversationStore
from protoagent.storage.runs import RunStore
from protoagent.storage.timeline import Timeline


def conversation_store() -> ConversationStore:
    return ConversationStore(state_dir() / "conversations.sqlite")


def timeline_store() -> Timeline:
    return Timeline(state_dir() / "sessions.json")


def run_store() -> RunStore:
    return RunStore(state_dir() / "runs")


def project_name(root: Path) -> str:
    """A project's path as records hold it."""
    return encodable(str(root))
