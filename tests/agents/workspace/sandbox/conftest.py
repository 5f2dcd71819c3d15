import os
import subprocess

import pytest

from agents.workspace.sandbox import SandboxJob
from agents.workspace.sandbox.project import ProjectSandbox
from context_loom.secrets import SecretsRule


class Place:
    """A home folder with a project in it."""

    def __init__(self, home):
        self.home, self.root = home, home / "code/app"
        self.root.mkdir(parents=True)
        self.sandbox = None

    def write(self, files, mode=0o644):
        for name, text in files.items():
            path = self.home / name[2:] if name.startswith("~/") else self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(mode)

    def git(self, *args):
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *author, *args], cwd=self.root, check=True, capture_output=True)

    def commit(self, message):
        self.git("init")
        self.git("add", "-A")
        self.git("commit", "-m", message)

    def open(self, root=None, patterns=(), **more):
        self.sandbox = ProjectSandbox(root or self.root, os.environ, SecretsRule(patterns), **more)

    async def run(self, command, changes=(), **more):
        if self.sandbox is None:
            self.open()
        return await self.sandbox.run(SandboxJob(command, changes, **{"seconds": 60, **more}))

    async def output(self, command, changes=(), **more):
        return (await self.run(command, changes, **more)).finished.output


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Place(tmp_path)
