import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.core.errors import StorageError
from protoagent.settings import projects
from protoagent.settings.home import state_dir, write_private

VERSION_1 = {"version": 1, "root": "/p", "trusted": {}, "commands": [["ls", "-l"]], "checks": []}


@pytest.fixture
def record(own):
    return (projects.project_state(own.root) / "project.json").relative_to(own.home)


def test_the_state_folder_and_its_files_are_private(home):
    home.chmod(0o755)
    write_private(state_dir() / "a" / "b", "text")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "a", home / "a/b")]
    assert modes == [0o700, 0o700, 0o600]


def test_an_unusable_state_folder_names_the_variable(own, monkeypatch):
    monkeypatch.setenv("PROTOAGENT_HOME", str(own.project("file", "")))
    with pytest.raises(StorageError, match="PROTOAGENT_HOME"):
        state_dir()


def test_a_failed_write_leaves_nothing_behind(home):
    (home / "taken").mkdir()
    with pytest.raises(StorageError, match="taken"):
        write_private(home / "taken", b"x")
    assert [path.name for path in home.iterdir()] == ["taken"]


def test_decisions_hold_for_one_project_and_leave_it_untouched(own, tmp_path):
    assert projects.saved_checks(own.root) is None
    projects.save_checks(own.root, [])
    projects.allow_command(own.root, ("ls", "-l"))
    projects.allow_command(own.root, ("ls", "-l"))
    assert projects.saved_checks(own.root) == ()
    assert projects.decisions(own.root).commands == [["ls", "-l"]]
    assert projects.allowed_commands(tmp_path) == set()
    assert list(own.root.iterdir()) == []


def test_writers_at_once_lose_nothing(own):
    commands = {("echo", str(number)) for number in range(12)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda argv: projects.allow_command(own.root, argv), commands))
    assert projects.allowed_commands(own.root) == commands


def test_version_1_is_read(own, record):
    own.user(record, VERSION_1)
    projects.allow_command(own.root, ("git", "log"), prefix=True)
    assert projects.allowed_commands(own.root) == {("ls", "-l")}
    assert projects.allowed_prefixes(own.root) == {("git", "log")}


def test_a_newer_record_is_refused_untouched(own, record):
    path = own.user(record, {"version": 3})
    with pytest.raises(StorageError, match="format version 3"):
        projects.save_checks(own.root, [])
    assert json.loads(path.read_text()) == {"version": 3}


@pytest.mark.parametrize("damage", ["{", "[]", json.dumps(VERSION_1 | {"commands": ["ls"]})])
def test_a_damaged_record_grants_nothing_and_is_set_aside(own, record, damage):
    path = own.user(record, damage)
    assert projects.allowed_commands(own.root) == set()
    projects.save_checks(own.root, ["make"])
    assert projects.saved_checks(own.root) == ("make",)
    assert [kept.read_text() for kept in path.parent.glob("*.damaged-*")] == [damage]
