"""What `scripts/check-wheel` asks of an installation without extras."""

import sys
import sysconfig
from pathlib import Path

from support.command import on, protoagent
from support.deck import FIXING, Project
from support.server import ModelServer

checkout, installed = Path(sys.argv[1]), Path(sysconfig.get_path("purelib"))
for package in ("protoagent", "agents", "context_loom"):
    for path in (checkout / package).rglob("*.*"):
        assert path.suffix == ".pyc" or (installed / path.relative_to(checkout)).exists(), path

project = Project(Path.cwd())
with ModelServer(*FIXING) as server:
    done = protoagent("run", "Fix add", "--approve", "edits", *on(server), cwd=project.root)
assert done.returncode == 0, done.stderr
assert "a + b" in project.read()

done = protoagent("run", "Fix add", "--model", "embedded/some/model", cwd=project.root)
assert "protoagent[embedded]" in done.stderr, done.stderr
assert f"{sys.executable} -m pip install" in done.stderr, done.stderr
for command, extra in (("acp", "acp"), ("serve", "a2a")):
    done = protoagent(command, cwd=project.root)
    assert (done.returncode, f"protoagent[{extra}]" in done.stderr) == (2, True), done.stderr
print("The wheel works.")
