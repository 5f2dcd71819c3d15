from contextlib import closing

from support.projects import write

from protoagent.services.loom import open_loom


def test_the_index_is_in_the_state_folder_and_obeys_the_users_secrets(tmp_path, home):
    write(home, {"config.toml": 'secrets = ["*.vault"]'})
    with closing(open_loom(write(tmp_path, {"a.py": "token", "b.vault": "token"}))) as loom:
        assert [file.path for file in loom.pack("token").files] == ["a.py"]
    assert len(list((home / "indexes").iterdir())) == 1
    assert len(list(tmp_path.iterdir())) == 2


def test_the_state_folder_is_never_part_of_a_project(tmp_path, monkeypatch):
    write(tmp_path, {"a.py": "", "state [1]/keys.toml": ""})
    monkeypatch.setenv("PROTOAGENT_HOME", str(tmp_path / "state [1]"))
    assert open_loom(tmp_path).files() == ["a.py"]
    assert open_loom(tmp_path / "state [1]").files() == []
