"""Exporting and importing conversations."""

from pathlib import Path

from agents.core.errors import ConfigError
from agents.core.records import new_id
from protoagent.services.conversations import describe
from protoagent.settings.config import load_config
from protoagent.settings.keys import redactor
from protoagent.storage.formats import preview
from protoagent.storage.markdown import as_markdown
from protoagent.storage.pi.exporting import session_lines
from protoagent.storage.pi.importing import entries_of, name_of
from protoagent.storage.pi.reading import read_session
from protoagent.storage.stores import conversation_store, project_name, timeline_store
from protoagent.storage.timeline import Title


def export_conversation(root: Path, session_id: str | None, *, markdown: bool = False) -> str:
    """The conversation as pi's JSON lines, or as Markdown, with keys redacted."""
    listing, store = describe(root, session_id), conversation_store()
    id, redact = listing.id, redactor(load_config(None))
    if not (facts := store.facts(id)):
        raise ConfigError(f"Nothing is remembered of conversation {id} to export.")
    if markdown:
        return redact(as_markdown(listing.title, store.entries(id)))
    named = any(isinstance(entry, Title) for entry in timeline_store().entries(id))
    name = listing.title if named else ""
    lines = session_lines(facts[0], store.header(id), store.entries(id), name, redact)
    return "".join(f"{line}\n" for line in lines)


def import_conversation(root: Path, path: Path) -> str:
    """Store a session file as a new conversation of this project, and return its id."""
    session, id = read_session(path), new_id()
    entries = entries_of(session)
    timeline_store().check()
    conversation_store().add(id, project_name(root), entries, session.header)
    if name := preview(name_of(list(session.entries.values()))):
        timeline_store().add(Title(session_id=id, title=name))
    return id
