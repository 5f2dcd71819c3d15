import os

import pytest


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty state folder, and none of the developer's own keys or servers."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("PROTOAGENT_HOME", str(folder))
    monkeypatch.setenv("PROTOAGENT_PROBE", "off")
    theirs = ("_API_KEY", "_BASE_URL", "OLLAMA_HOST")
    for name in [name for name in os.environ if name.endswith(theirs)]:
        monkeypatch.delenv(name)
    return folder
