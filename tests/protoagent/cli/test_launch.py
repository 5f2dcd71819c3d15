import os
import subprocess

import pytest
from support.command import PATIENCE, PROTOAGENT, on, protoagent
from support.deck import Project
from support.server import ModelServer

NEVER_NEEDED = (
    *("git", "genai_prices", "httpx2", "markdown_it", "mcp", "numpy", "ollama", "openai"),
    *("pathspec", "pyflakes", "pygments", "rank_bm25", "rapidfuzz", "rich", "textual"),
    *("tomlkit", "unidiff", "yaml"),
    "agents.workspace.sandbox.project",
    *("protoagent.cli.sessions", "protoagent.providers.recovery.scanner", "protoagent.tui"),
)
ONLY_FOR_SMALL = (
    *("agents.deck.pipeline", "agents.workspace.language_servers", "agents.workspace.symbols"),
    *("agents.workspace.suspects", "tree_sitter"),
)


@pytest.mark.parametrize(
    ("profile", "unwanted"), [("api", NEVER_NEEDED + ONLY_FOR_SMALL), ("small", NEVER_NEEDED)]
)
def test_a_question_is_sent_before_anything_that_it_does_not_need_is_loaded(
    tmp_path, tmp_path_factory, profile, unwanted
):
    project, log = Project(tmp_path), tmp_path_factory.mktemp("log") / "imports"
    protoagent("context", "add", cwd=project.root)
    loaded = set()

    def reply(body):
        if not loaded:
            loaded.update(line.rpartition("|")[2].strip() for line in log.read_text().splitlines())
        return "It subtracts (calc.py:2)."

    with ModelServer(*[reply] * 5) as server, log.open("w") as imports:
        subprocess.run(
            [PROTOAGENT, "run", "What does add do?", "--profile", profile, *on(server)],
            cwd=project.root,
            env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
            stdin=subprocess.DEVNULL,
            stderr=imports,
            timeout=PATIENCE,
        )
    assert "agents.masking.masker" in loaded
    assert loaded.isdisjoint(unwanted), loaded.intersection(unwanted)
