"""State as the first release wrote it. Every later release must read these files unchanged."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.stored import FIXTURES, PATCH, finished_run, new_state, unredacted

from agents.core.report import RunReport
from protoagent.services import conversations, reports
from protoagent.services.history import find_run, open_conversation, recording, saved_state

ROOT = Path("/projects/calc")


@pytest.fixture(autouse=True)
def state(home):
    shutil.copytree(FIXTURES / "state_v1", home, dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "conversations.sqlite")) as database:
        database.executescript((home / "conversations.sql").read_text())


def remembered():
    return [message.text for message in open_conversation(ROOT, "c0ffee").history()]


def test_its_conversation_goes_on():
    finished_run(ROOT, "Why?", "A typo.", session_id="c0ffee")
    summary = "Summary of the conversation so far:\nadd was fixed."
    assert remembered() == [summary, "Fixed.", "Why?", "A typo."]


def test_its_timeline_is_shown():
    (listing,) = conversations.list_conversations(ROOT)
    assert (listing.title, listing.status) == ("The sign in add", "completed")
    assert conversations.past_turns(ROOT, None)[0].run.changed == ("calc.py",)


def test_its_finished_run_has_its_report_events_and_blob():
    folder = find_run(ROOT, "f1")
    assert len(list(folder.events())) == len(folder.events_file.read_text().splitlines())
    assert folder.report() == RunReport.of(folder.events())
    assert folder.report().diffs == [PATCH]
    assert folder.report_file.exists()
    with recording(new_state(ROOT), unredacted) as recorder:
        assert recorder.blobs.get("f1f1f1f1-1") == "A long result.\n"


def test_its_interrupted_run_resumes():
    state = saved_state(None, ROOT)
    assert state.staged["calc.py"].after == b"a - b \xff\r\n"
    assert state.pending.title == "Change calc.py"


@pytest.mark.parametrize("cleared", ["conversations.sqlite", "sessions.json", "runs"])
def test_clearing_one_kind_of_state_alters_no_other(home, tmp_path, cleared):
    def kinds():
        return {
            "conversations.sqlite": remembered(),
            "sessions.json": conversations.timeline("c0ffee0000000001"),
            "runs": reports.list_runs(ROOT),
        }

    before = kinds()
    shutil.move(home / cleared, tmp_path)
    assert kinds() == before | {cleared: []}
    assert [listing.turns for listing in conversations.list_conversations(ROOT)] == [1]
