import json

import pytest
from support.stored import edit_events, finished_run, new_state, unfinished_run, unredacted
from typer.testing import CliRunner

from agents.core.errors import ConfigError
from protoagent.cli.runs import app
from protoagent.services.history import recording
from protoagent.services.reports import trace_lines


@pytest.fixture
def runs(tmp_path):
    def invoke(*arguments):
        return CliRunner().invoke(app, [*arguments, "--cwd", str(tmp_path)], catch_exceptions=False)

    return invoke


def test_the_list_tells_finished_interrupted_and_running_apart(runs, tmp_path):
    assert "No runs" in runs("list").stderr
    finished_run(tmp_path, "one")
    unfinished_run(tmp_path, "two")
    finished_run(tmp_path / "other", "elsewhere")
    with recording(new_state(tmp_path, "three"), unredacted):
        rows = {tuple(line.split()[3:]) for line in runs("list").stdout.splitlines()}
    assert rows == {("completed", "one"), ("interrupted", "two"), ("running", "three")}
    assert len(json.loads(runs("list", "--all", "--json").stdout)) == 4


def test_a_report_has_every_part_of_the_run(runs, tmp_path):
    shown = runs("show", finished_run(tmp_path, answer="Fixed\x1b[2K").run_id[:5]).stdout
    for part in (
        "it asks for a fix",
        "calc.py:1-2  defines add",
        "coder: Make add add\n  Result: Changed the sign.",
        "Change calc.py [workspace.write]: policy says ask, approved (user)",
        "not approved (user): not today\n    make release",
        "Written\n  --- a/calc.py",
        "Check passed: pytest",
        "architect: 2 requests, 120 tokens in, 30 out, 1.5 s",
        "Answer\n  Fixed\\x1b[2K",
        "Verdict\n  Completed.",
    ):
        assert part in shown


def test_a_report_as_json_has_its_version(runs, tmp_path):
    run_id = finished_run(tmp_path).run_id
    report = json.loads(runs("show", "--json").stdout)
    assert (report["version"], report["run_id"], report["status"]) == (1, run_id, "completed")


def test_an_interrupted_run_shows_how_far_it_came(runs, tmp_path):
    unfinished_run(tmp_path)
    shown = runs("show").stdout
    assert "undecided\n    --- a/calc.py" in shown
    assert shown.endswith("Verdict\n  Interrupted.\n")
    assert "has not finished" in runs("replay").stderr


def test_a_run_killed_before_its_first_event_can_be_shown(runs, tmp_path):
    with recording(new_state(tmp_path), unredacted):
        pass
    assert runs("show").stdout.endswith("Request\n  Fix add\n\nVerdict\n  Interrupted.\n")


def test_a_replay_gives_the_same_events_and_changes_nothing(runs, tmp_path, home):
    def files():
        return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}

    finished_run(tmp_path)
    before = files()
    replayed = [json.loads(line)["type"] for line in runs("replay", "--json").stdout.splitlines()]
    assert replayed == [event.type for event in edit_events(new_state(tmp_path))]
    assert runs("replay").stdout.startswith("Fixed.\n\nCompleted.\nModified calc.py")
    assert files() == before
    assert list(tmp_path.iterdir()) == []


def test_a_trace_has_a_line_for_each_step(tmp_path):
    lines = [
        line.split(" s  ", 1)[1] for line in trace_lines(tmp_path, finished_run(tmp_path).run_id)
    ]
    assert lines[0] == "architect  run started: Fix add"
    assert "coder      agent finished: Changed the sign." in lines
    assert "architect  action decided: not approved (user): not today" in lines
    assert lines[-1] == "architect  run finished: completed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "no run in"), (["abc"], "No run has the id abc"), (["../runs"], "not an id")],
)
def test_a_run_that_is_not_there_is_named(runs, arguments, message):
    with pytest.raises(ConfigError, match=message):
        runs("show", *arguments)
