import pytest
from support.command import on, protoagent
from support.deck import CALC, FIXING, Project
from support.projects import commit, git
from support.server import ModelServer

from agents.core.errors import ConfigError
from protoagent.services.worktrees import claim_worktree
from protoagent.settings.config import load_config
from protoagent.settings.projects import save_checks, saved_checks
from protoagent.settings.trust import grant, trust_of


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("app/main.py", "")
    commit(project.root)
    return project


def test_a_run_in_a_worktree_leaves_the_checkout_alone(project, tmp_path):
    project.write("calc.py", CALC + "MINE = 1\n")
    flags = ("--worktree", "fix/add", "--approve", "edits", "--profile", "api", "--effort", "HIGH")
    with ModelServer(*FIXING) as server:
        done = protoagent("run", "Fix add", *flags, *on(server), cwd=project.root)
    worktree = tmp_path / "project.worktrees/fix/add"
    assert (done.returncode, str(worktree) in done.stderr) == (0, True)
    assert (worktree / "calc.py").read_text() == CALC.replace("a - b", "a + b")
    assert git(worktree, "branch", "--show-current") == "fix/add\n"
    assert project.read() == CALC + "MINE = 1\n"
    assert {request["reasoning_effort"] for request in server.requests} == {"high"}


def test_a_worktree_is_claimed_by_one_at_a_time_and_kept_for_the_next(project):
    with claim_worktree(project.root / "app", "one") as first:
        (first.root / "main.py").write_text("kept")
        with pytest.raises(ConfigError, match="Another"), claim_worktree(project.root, "one"):
            pass
        with claim_worktree(first.top, "two") as second:
            assert second.top == first.top.with_name("two")
    with claim_worktree(project.root, "one") as again:
        assert (again.root / "app/main.py").read_text() == "kept"


def test_the_projects_uncommitted_settings_and_the_users_decisions_come_along(project):
    project.write(".protoagent/config.toml", 'secrets = ["app/"]\nprofile = "large"\n')
    grant(trust_of(project.root))
    save_checks(project.root, ["make test"])
    git(project.root, "branch", "old")
    with claim_worktree(project.root, "old") as worktree:
        config = load_config(worktree.root)
        assert (config.secrets, config.profile) == (("app/",), "large")
        assert saved_checks(worktree.root) == ("make test",)


def test_no_hook_of_the_project_runs(project, tmp_path):
    project.write(".git/hooks/post-checkout", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (project.root / ".git/hooks/post-checkout").chmod(0o755)
    with claim_worktree(project.root, "one"):
        assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("branch", "cause"),
    [("main", "checked out"), *((name, "cannot name") for name in ("a b", "../x", "-f", ""))],
)
def test_a_branch_that_will_not_do_is_refused_with_the_cause(project, branch, cause):
    with pytest.raises(ConfigError, match=cause), claim_worktree(project.root, branch):
        pass
