import shlex

import pytest

from agents.core.actions import ApprovalMode, Artifact, CapabilityPolicy, Ruling, RunAction
from agents.core.allow_rules import is_too_wide, shortest_prefix
from agents.workspace.commands import plain_argv

PREFIXES = {("ls",), ("git", "log"), ("npm", "test"), ("go", "test"), ("find",), ("python",)}


def ruling(command, mode="ask"):
    artifact = Artifact(media_type="text/x-shellscript", content=command)
    argv = plain_argv(command)
    action = RunAction(capability="process.run", title="Run", artifact=artifact, argv=argv)
    return CapabilityPolicy(ApprovalMode(mode), {("make", "all")}, PREFIXES).rule(action)


@pytest.mark.parametrize(
    "command", ["ls", "ls  -a 'my dir'", "git log --oneline -3", "go test ./...", "make all"]
)
def test_a_prefix_covers_further_arguments(command):
    assert (ruling(command), ruling(command, "none")) == (Ruling.ALLOW, Ruling.DENY)


@pytest.mark.parametrize(
    "command",
    [
        *(f"ls {tail}touch m" for tail in ("&& ", "; ", "| ", "& ", "\n")),
        *("ls $(touch m)", "ls `touch m`", "ls > m", "X=1 ls", "lsx", "./ls", "git logs"),
        *("find . -name x", "python -c pass", "git -c core.pager=x log", "make all install"),
        *("git log --output=m", "git log --ext-diff", "go test -exec m", "ls ../other", "ls /"),
        "npm test --script-shell=m",
    ],
)
def test_nothing_gets_in_behind_a_rule(command):
    assert ruling(command) is Ruling.ASK


@pytest.mark.parametrize(
    "prefix",
    [
        "python3.12",
        "/bin/bash -c",
        "node -e",
        "python -m",
        "env ls",
        "xargs",
        "sudo ls",
        "npx",
        "uv run python",
        "git",
        "git -C x",
        "npm run",
        "docker run",
        "docker compose exec",
    ],
)
def test_interpreters_and_wrappers_are_no_rules(prefix):
    assert is_too_wide(prefix.split())


@pytest.mark.parametrize(
    ("command", "offered"),
    [
        ("npm test -- -u", "npm test"),
        ("npm run lint src", "npm run lint"),
        ("git commit -m Fix", "git commit"),
        ("pytest -q tests/a.py", "pytest"),
        ("python -m pytest -q", "python -m pytest"),
        ("uv run ruff format .", "uv run ruff"),
        ("docker compose up -d", "docker compose up"),
        ("python -c pass", ""),
        ("find . -delete", ""),
        ("rm -rf build", ""),
    ],
)
def test_the_prefix_that_is_offered(command, offered):
    assert shlex.join(shortest_prefix(plain_argv(command))) == offered
