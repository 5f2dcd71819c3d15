import shlex
import sys

import pytest

from protoagent.extras import missing_extra


@pytest.fixture
def advised(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    return lambda: shlex.split(missing_extra("mcp").partition("with: ")[2])


def test_the_command_names_each_package_of_that_extra_alone(advised):
    assert any(word.startswith("mcp") for word in advised())
    assert not any(word.startswith(("gguf", "pytest", "protoagent")) for word in advised())


def test_an_environment_without_pip_is_left_to_uv(advised, monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert advised()[:5] == ["uv", "pip", "install", "--python", sys.executable]


def test_an_environment_of_pipx_is_left_to_pipx(advised, monkeypatch, tmp_path):
    (tmp_path / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert advised()[:3] == ["pipx", "inject", tmp_path.name]
