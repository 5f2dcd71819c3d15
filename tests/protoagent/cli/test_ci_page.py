import json
import os
import re
import subprocess
from pathlib import Path

from support.command import PATIENCE, PROTOAGENT
from support.deck import ADD_WORKS, CALC, FIXING, Project
from support.server import ModelServer

PAGE = Path(__file__).parents[3] / "docs" / "ci.md"


def test_the_documented_step_fixes_a_failing_check_and_leaves_a_patch(tmp_path, home):
    project, step = Project(tmp_path), re.search(r"```sh\n(.*?)```", PAGE.read_text(), re.S)[1]

    def shell(script, **more):
        path = f"{Path(PROTOAGENT).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, **more}
        subprocess.run(
            ["sh", "-ec", script], cwd=project.root, env=environment, check=True, timeout=PATIENCE
        )

    project.write(".gitignore", "__pycache__/\n")
    shell(
        "git init -q; git add -A; git -c user.name=ci -c user.email=ci@localhost commit -qm Start"
    )
    with ModelServer(*FIXING) as server:
        (home / "config.toml").write_text(f'base_url = "{server.url}"\nprofile = "api"\n')
        shell(step, OUT=str(tmp_path), CHECK=ADD_WORKS, MODEL="compatible/model")
    last = json.loads((tmp_path / "events.jsonl").read_text().splitlines()[-1])
    assert (last["status"], last["receipt"]["tested"]) == ("completed", True)
    shell("git reset -q --hard; git apply ../fix.patch")
    assert project.read() == CALC.replace("a - b", "a + b")
