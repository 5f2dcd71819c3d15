import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.core.errors import ConfigError, StorageError
from agents.core.messages import AssistantMessage, Compaction, ToolCall, UserMessage
from agents.testing import MemoryConversation
from protoagent.services.history import open_conversation
from protoagent.settings.config import load_config
from protoagent.settings.keys import new_masker
from protoagent.storage.conversations import StoredConversation
from protoagent.storage.entries import ModelChange
from protoagent.storage.stores import conversation_store, run_store, timeline_store

ROOT = Path("/projects/calc")


def stored(*texts, root=ROOT, id=None):
    conversation = open_conversation(root)
    if id:
        conversation = StoredConversation(conversation_store(), id, str(root), str)
    conversation.append([UserMessage.of(text) for text in texts])
    return conversation


def texts(conversation):
    return [message.text for message in conversation.history()]


def alter(home, statement):
    with closing(sqlite3.connect(home / "conversations.sqlite")) as database, database:
        database.execute(statement)


def test_a_conversation_is_stored_only_once_it_has_a_message(home):
    conversation = open_conversation(ROOT)
    conversation.note_model("a/b")
    conversation.append([])
    assert conversation.history() == []
    assert list(home.iterdir()) == []


def test_messages_come_back_whole_with_the_fields_that_providers_added():
    call = ToolCall(name="search", arguments={"pattern": "\ud800'; DROP"}, thoughtSignature="c2ln")
    messages = [UserMessage.of("héllo\0", evidence="pack"), AssistantMessage(content=(call,))]
    conversation = open_conversation(ROOT)
    conversation.append(messages)
    assert open_conversation(ROOT, conversation.id).history() == messages


def test_a_providers_key_is_never_stored_and_other_text_is_kept_exactly(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-canary")
    conversation = stored("Use canary-canary with postgres://me:secret@db")
    [text] = texts(conversation)
    restored = new_masker(load_config(None)).restore(text)
    assert restored == "Use canary-canary with postgres://me:secret@db"
    assert b"canary" not in (home / "conversations.sqlite").read_bytes()


def test_a_message_stays_as_it_was_first_stored():
    message = UserMessage.of("Fix add", evidence="pack")
    conversation = open_conversation(ROOT)
    conversation.append([message])
    conversation.append([message.model_copy(update={"evidence": ""})])
    assert conversation.history() == [message]


@settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.none() | st.integers(-1, 6), max_size=12))
def test_history_follows_compactions_as_the_reference_does(steps):
    conversation, reference, ids = open_conversation(ROOT), MemoryConversation(), []
    for number, kept in enumerate(steps):
        if kept is None:
            entry = UserMessage.of(str(number))
            ids.append(entry.id)
        else:
            first = ids[kept] if 0 <= kept < len(ids) else None
            entry = Compaction(summary=str(number), first_kept_id=first, tokens_before=1)
        conversation.append([entry])
        reference.append([entry])
    assert texts(conversation) == texts(reference)


def test_history_never_reads_what_a_compaction_replaced(home):
    conversation = stored("old")
    conversation.append([Compaction(summary="s", first_kept_id=None, tokens_before=1)])
    assert len(conversation_store().entries(conversation.id)) == 2
    alter(home, "UPDATE entries SET body = 'unreadable' WHERE kind = 'user'")
    assert texts(conversation) == ["Summary of the conversation so far:\ns"]
    with pytest.raises(StorageError, match="damaged entry"):
        conversation_store().entries(conversation.id)


def test_only_a_change_of_model_is_recorded():
    conversation = open_conversation(ROOT)
    for spec in ("a/x", "a/x", "b/y"):
        conversation.note_model(spec)
        conversation.append([UserMessage.of("go")])
    bodies = [entry.body for entry in conversation_store().entries(conversation.id)]
    assert [body.spec for body in bodies if isinstance(body, ModelChange)] == ["a/x", "b/y"]


def test_continue_finds_this_projects_latest_or_starts_anew():
    stored("first")
    stored("second")
    stored("elsewhere", root=Path("/other"))
    assert texts(open_conversation(ROOT, latest=True)) == ["second"]
    assert texts(open_conversation(Path("/new"), latest=True)) == []


def test_the_start_of_an_id_is_enough_and_this_project_comes_first():
    stored("here", id="ab01")
    stored("there", id="ab02", root=Path("/other"))
    assert texts(open_conversation(ROOT, " AB ")) == ["here"]
    assert texts(open_conversation(ROOT, "ab02")) == ["there"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [("ab", "fits 2 conversations"), ("cd", "No conversation"), ("", "not an id"), ("%", "not an")],
)
def test_an_id_that_names_no_single_conversation_is_refused(typed, message):
    stored("one", id="ab01")
    stored("two", id="ab02")
    with pytest.raises(ConfigError, match=message):
        open_conversation(ROOT, typed)


def test_a_newer_database_is_refused_untouched(home):
    conversation = stored("kept")
    alter(home, "PRAGMA user_version = 2")
    before = (home / "conversations.sqlite").read_bytes()
    with pytest.raises(StorageError, match="format version 2"):
        conversation.append([UserMessage.of("more")])
    with pytest.raises(StorageError, match="format version 2"):
        open_conversation(ROOT)
    assert (home / "conversations.sqlite").read_bytes() == before


@pytest.mark.parametrize("damage", [lambda _: b"not a database" * 50, lambda data: data[:5000]])
def test_a_damaged_database_is_set_aside(home, caplog, damage):
    stored("lost")
    path = home / "conversations.sqlite"
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert texts(stored("fresh")) == ["fresh"]
    assert [kept.read_bytes() for kept in home.glob("*.damaged-*")] == [damaged]
    assert "set aside" in caplog.text


def test_damage_that_shows_only_in_use_is_set_aside_too(home):
    conversation = stored("lost")
    path = home / "conversations.sqlite"
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))
    with pytest.raises(StorageError, match="set aside"):
        conversation.history()
    assert texts(stored("fresh")) == ["fresh"]


def test_a_database_that_cannot_be_opened_names_the_way_out(home):
    (home / "conversations.sqlite").mkdir()
    with pytest.raises(StorageError, match="PROTOAGENT_HOME"):
        stored("anything")


WRITER = """
import sys
from pathlib import Path
from support.stored import finished_run
print(flush=True)
sys.stdin.readline()
for turn in range(15):
    finished_run(Path("/projects/calc"), f"{sys.argv[1]} {turn}")
"""


def test_two_processes_at_once_lose_nothing(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **pipes) for name in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert writer.wait() == 0
    expected = {f"{name} {turn}" for name in "ab" for turn in range(15)}
    assert {facts.opening for facts in conversation_store().facts()} == expected
    assert {turn.title for turn in timeline_store().entries()} == expected
    assert {run.title for run in run_store().summaries()} == expected
