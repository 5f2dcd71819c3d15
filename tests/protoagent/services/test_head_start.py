from contextlib import closing

import pytest
from support.deck import Project

from protoagent.services.head_start import BUDGET, MOST_UNINDEXED, head_start
from protoagent.services.loom import open_loom

REQUEST = "Fix add in @calc.py \udcff"
PATIENT = {"fresh_seconds": 120}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_the_second_process_makes_the_pack_that_the_run_would(project, monkeypatch):
    project.write("protoagent/__init__.py", "raise SystemExit('the project was imported')\n")
    monkeypatch.chdir(project.root)
    with head_start(project.root, REQUEST, **PATIENT) as early:
        made = early(BUDGET)
    with closing(open_loom(project.root)) as loom:
        assert made == loom.pack(REQUEST, BUDGET)
    assert "return a - b" in made.text


def test_a_pack_of_another_size_is_not_used(project):
    with head_start(project.root, REQUEST, **PATIENT) as early:
        assert early(BUDGET // 2) is None


def test_a_pack_that_has_had_time_to_go_stale_is_not_used(project):
    with head_start(project.root, REQUEST, fresh_seconds=0) as early:
        assert early(BUDGET) is None


def test_a_first_index_is_left_to_the_run_which_shows_its_progress(project):
    for number in range(MOST_UNINDEXED):
        project.write(f"f{number}.py", "x = 1\n")
    with head_start(project.root, REQUEST, **PATIENT) as early:
        assert early(BUDGET) is None


def test_a_broken_configuration_is_left_for_the_run_to_report(project, home):
    (home / "config.toml").write_text("model = [")
    with head_start(project.root, REQUEST, **PATIENT) as early:
        assert early(BUDGET) is None
