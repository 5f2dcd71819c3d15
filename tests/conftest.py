import os
from pathlib import Path

import pytest

# Downloaded models stay where they are, although each test has a home folder of its own.
CACHE = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty state folder, and none of the developer's own keys or servers."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("PROTOAGENT_HOME", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", CACHE)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("PROTOAGENT_PROBE", "off")
    theirs = ("_API_KEY", "_BASE_URL", "OLLAMA_HOST")
    for name in [name for name in os.environ if name.endswith(theirs)]:
        monkeypatch.delenv(name)
    return folder
