import json
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.stored import finished_run

from agents.core.errors import StorageError
from protoagent.storage.stores import timeline_store
from protoagent.storage.timeline import Timeline, Title


@pytest.fixture
def path(home):
    return home / "sessions.json"


def add(*titles):
    for title in titles:
        timeline_store().add(Title(session_id="a", title=title))


def titles():
    return [entry.title for entry in timeline_store().entries()]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_turn_holds_previews_approvals_and_timings(path):
    finished_run(Path("/projects/calc"), "Fix\nadd", "long " * 500)
    (turn,) = json.loads(path.read_text())["entries"]
    assert (turn["title"], turn["status"], turn["seconds"]) == ("Fix add", "completed", 2)
    assert len(turn["answer"]) == 200
    assert [approval["approved"] for approval in turn["approvals"]] == [True, False]


def test_an_entry_is_added_in_place_and_the_file_stays_json(path):
    add("one")
    inode = path.stat().st_ino
    add("two\n]}", "three")
    assert path.stat().st_ino == inode
    assert json.loads(path.read_text())["version"] == 1
    assert titles() == ["one", "two\n]}", "three"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_loses_nothing(path, encoding):
    add("one")
    pretty = json.dumps(json.loads(path.read_text()), indent=2)
    path.write_text(pretty, encoding=encoding, newline="\r\n")
    add("two")
    assert titles() == ["one", "two"]


def test_entries_can_be_added_after_the_last_was_deleted():
    add("one")
    timeline_store().delete("a")
    add("two")
    assert titles() == ["two"]


def test_a_torn_file_is_set_aside_and_its_whole_lines_are_kept(home, path, caplog):
    add("one", "two", "three")
    path.write_bytes(torn := path.read_bytes()[:-12])
    add("four")
    assert titles() == ["one", "two", "four"]
    assert [kept.read_bytes() for kept in home.glob("sessions.json.damaged-*")] == [torn]
    assert "set aside" in caplog.text


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"version": 1, "entries": [1]}', "[" * 5000])
def test_a_file_that_is_no_timeline_is_set_aside(home, path, content):
    path.write_text(content)
    assert titles() == []
    assert [kept.read_text() for kept in home.glob("sessions.json.damaged-*")] == [content]


def test_a_newer_timeline_is_refused_untouched_before_a_run_starts(home, path):
    path.write_text(newer := '{"version": 2, "days": {}}')
    for attempt in (titles, lambda: add("one"), lambda: finished_run(Path("/projects/calc"))):
        with pytest.raises(StorageError, match="format version 2"):
            attempt()
    assert path.read_text() == newer
    assert not (home / "runs").exists()


def test_a_full_disk_leaves_the_timeline_as_it_was(path):
    add("one")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="Make room"), files_limited_to(len(before) + 10):
        add("two")
    assert path.read_bytes() == before


def test_past_its_size_the_oldest_turns_go_and_the_titles_stay(path):
    add("named")
    for number in range(4):
        finished_run(Path("/projects/calc"), f"turn {number}")
    Timeline(path, size_limit=100).add(Title(session_id="b", title="last"))
    assert titles() == ["named", "turn 1", "turn 2", "turn 3", "last"]
