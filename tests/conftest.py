import os

import pytest


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty state folder, and none of the developer's own keys."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("PROTOAGENT_HOME", str(folder))
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    return folder
