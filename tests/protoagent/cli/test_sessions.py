import json

import pytest
from support.stored import FIXTURES, finished_run, unfinished_run
from typer.testing import CliRunner

from agents.core.errors import ConfigError
from protoagent.cli.sessions import app
from protoagent.services import conversations, reports
from protoagent.services.history import open_conversation


@pytest.fixture
def sessions(tmp_path):
    def invoke(*arguments):
        arguments = [*map(str, arguments), "--cwd", str(tmp_path)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    return invoke


@pytest.fixture
def id(tmp_path):
    id = finished_run(tmp_path, "Fix add", "Fixed.").session_id
    finished_run(tmp_path, "Why was it wrong?", "A typo.", id)
    return id


def test_the_list_has_this_projects_conversations_the_newest_first(sessions, id, tmp_path):
    newer = finished_run(tmp_path, "Erase\x1b[2K").session_id
    other = finished_run(tmp_path / "other").session_id
    first, second = sessions("list").splitlines()
    assert first.startswith(newer)
    assert first.endswith("1 turn  Erase\\x1b[2K")
    assert second.endswith("2 turns  Fix add")
    assert [row["id"] for row in json.loads(sessions("list", "--all", "--json"))] == [
        other,
        newer,
        id,
    ]


def test_search_looks_in_every_turn(sessions, id):
    assert id in sessions("list", "--search", "TYPO add")
    assert "No conversations" in sessions("list", "--search", "typo tax")


def test_show_numbers_the_turns_and_gives_what_the_runtime_knows(sessions, id):
    shown = sessions("show", id[:4])
    assert "> Why was it wrong?\nA typo.\n  Approved (user): Change calc.py" in shown
    assert "Turn 2" in shown
    history = json.loads(sessions("show", "--json"))["history"]
    assert [(turn["number"], turn["run"]["status"]) for turn in history] == [
        (1, "completed"),
        (2, "completed"),
    ]


def test_the_timeline_outlasts_the_memory(sessions, id, home):
    (home / "conversations.sqlite").unlink()
    assert "Why was it wrong?\n  A typo." in sessions("show", id)
    for command in ("fork", "export"):
        with pytest.raises(ConfigError, match="Nothing is remembered"):
            sessions(command, id)


def test_the_latest_name_holds(sessions, id):
    sessions("rename", id, "Sums")
    sessions("rename", id, "The\nsign")
    assert sessions("list").endswith("  The sign\n")
    with pytest.raises(ConfigError, match="title is empty"):
        sessions("rename", id, " ")


def test_a_fork_keeps_the_turns_so_far_and_goes_its_own_way(sessions, id, tmp_path):
    copy = sessions("fork", id, "--turn", 1).strip()
    finished_run(tmp_path, "Now subtract", "Done.", copy)
    assert [turn.title for turn in conversations.timeline(copy)] == ["Fix add", "Now subtract"]
    assert [message.text for message in open_conversation(tmp_path, copy).history()] == [
        *("Fix add", "Fixed."),
        *("Now subtract", "Done."),
    ]
    assert open_conversation(tmp_path, id).history()[-1].text == "A typo."
    assert conversations.describe(tmp_path, sessions("fork", id).strip()).turns == 2


@pytest.mark.parametrize("turn", [0, 3])
def test_a_fork_from_a_turn_that_never_was_is_refused(sessions, id, turn):
    with pytest.raises(ConfigError, match="has 2 turns"):
        sessions("fork", id, "--turn", turn)


def test_delete_wipes_one_conversation_and_leaves_its_reports(sessions, id, home, tmp_path):
    copy = sessions("fork", id, "--turn", 1).strip()
    assert id in sessions("delete", id[:8])
    assert [row["id"] for row in json.loads(sessions("list", "--json"))] == [copy]
    assert len(reports.list_runs(tmp_path)) == 2
    for name in ("conversations.sqlite", "sessions.json"):
        assert b"A typo." not in (home / name).read_bytes()
    with pytest.raises(ConfigError, match="No conversation has the id"):
        sessions("show", id)


def test_import_prints_the_id_to_export_by(sessions):
    id = sessions("import", FIXTURES / "pi" / "v3.jsonl").split()[-1]
    assert json.loads(sessions("export", id).splitlines()[0])["id"] == id
    assert sessions("export", id, "--markdown").startswith("# Café prices\n")
    assert "> Halve it\n(no answer)" in sessions("show", id)


def test_with_nothing_to_show_it_says_so(sessions, tmp_path):
    with pytest.raises(ConfigError, match="no conversation in"):
        sessions("show")
    with pytest.raises(ConfigError, match="no finished turn"):
        sessions("show", unfinished_run(tmp_path).context.session_id)


def test_a_key_that_the_model_remembers_is_never_shown(sessions, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-12345")
    finished_run(tmp_path, "x" * 190 + " canary-12345", "Used canary-12345.")
    assert "canary" not in sessions("list") + sessions("show")
