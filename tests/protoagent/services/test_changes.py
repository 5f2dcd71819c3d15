import os
import subprocess

import pytest
from support.command import protoagent
from support.workspace import lay_out

from agents.core.errors import ToolError
from agents.workspace.commits import CommitError
from agents.workspace.diffs import parse_diff
from agents.workspace.files import Workspace
from protoagent.services import changes
from protoagent.services.loom import open_loom


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder inside a repository, where the user has staged `mine`."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    root = tmp_path / "app"
    lay_out(root, {"a": "a\n", "old": "old\n", "mine": "1\n", ".gitignore": "*.log\n"})
    git(tmp_path, "init", "-q")
    git(root, "config", "user.name", "Test")
    git(root, "config", "user.email", "test@example.com")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")
    (root / "mine").write_text("2\n")
    git(root, "add", "mine")
    return root


def run_a_task(root):
    workspace = lay_out(root, {})
    workspace.edit("a", "a", "b")
    workspace.move("old", "new/[x]*")
    workspace.write("run.log", "ignored\n")
    changes.open_journal(root).apply(workspace.change_set(), "run", "talk", "Tidy\n\x1b[2Kup")


def test_the_commands_undo_and_redo_without_touching_the_index_or_other_files(project):
    run_a_task(project)
    (project / "untracked").write_text("mine")
    index = (project.parent / ".git/index").read_bytes()
    done = protoagent("undo", "--cwd", str(project), cwd=project.parent)
    assert done.stdout.splitlines()[1:] == [
        "  modified a",
        "  moved new/[x]* -> old",
        "  deleted run.log",
    ]
    assert "\x1b" not in done.stdout
    assert (project.parent / ".git/index").read_bytes() == index
    assert git(project, "status", "--short") == "M  mine\n?? untracked\n"
    refused = protoagent("undo", cwd=project)
    assert (refused.returncode, "nothing to undo" in refused.stderr) == (1, True)
    assert protoagent("redo", cwd=project).stdout.startswith("Redid: Tidy")
    assert (project / "a").read_text() == "b\n"


def test_the_diff_is_that_of_one_conversation(project):
    run_a_task(project)
    files = parse_diff(changes.conversation_diff(project, "talk"))
    assert [(f.path, f.kind) for f in files][:2] == [("a", "modified"), ("new/[x]*", "moved")]
    assert changes.conversation_diff(project, "other") == ""


def test_a_commit_takes_only_the_conversations_files(project):
    run_a_task(project)
    (project / "new/xy").write_text("mine")
    commit = changes.commit(project, "talk", "--amend all")
    assert (commit.subject, commit.paths) == ("--amend all", ("a", "new/[x]*", "old"))
    assert git(project, "show", "--format=", "--name-status").split() == [
        *("M", "app/a", "R100", "app/old", "app/new/[x]*")
    ]
    assert git(project, "status", "--short") == "M  mine\n?? new/xy\n"
    with pytest.raises(CommitError, match="Nothing to commit"):
        changes.commit(project, "talk")


def test_a_commit_can_be_the_first_and_needs_a_repository(project):
    run_a_task(project)
    (project.parent / ".git").rename(project.parent / "away")
    with pytest.raises(CommitError, match="git init"):
        changes.commit(project, "talk")
    git(project, "init", "-q")
    (project.parent / "away/config").rename(project / ".git/config")
    assert changes.commit(project, "talk").subject.startswith("Tidy ")
    assert git(project, "ls-files") == "a\nnew/[x]*\n"


def test_a_commit_that_git_refuses_leaves_the_index_alone(project):
    run_a_task(project)
    before = git(project, "status", "--short")
    (project.parent / ".git/MERGE_HEAD").write_text(git(project, "rev-parse", "HEAD"))
    with pytest.raises(CommitError, match="during a merge"):
        changes.commit(project, "talk")
    assert git(project, "status", "--short") == before


def test_a_commit_runs_nothing_that_the_repository_configures(project):
    marker, hook = project.parent / "marker", project.parent / ".git/hooks/pre-commit"
    lay_out(hook.parent, {hook.name: f"#!/bin/sh\ntouch {marker}\n"})
    hook.chmod(0o755)
    git(project, "config", "core.fsmonitor", str(hook))
    git(project, "config", "filter.crypt.clean", str(hook))
    (project / ".gitattributes").write_text("a filter=crypt\n")
    run_a_task(project)
    with pytest.raises(CommitError, match="`crypt` filter"):
        changes.commit(project, "talk")
    (project / ".gitattributes").write_text("mine filter=crypt\n")
    changes.commit(project, "talk")
    assert not marker.exists()


def test_the_state_folder_is_out_of_reach_in_a_project_that_holds_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTOAGENT_HOME", str(tmp_path / "state"))
    lay_out(tmp_path, {"state/keys": "canary", "a": ""})
    workspace = Workspace(tmp_path, open_loom(tmp_path).secrets, {})
    assert (workspace.files(), workspace.files("state")) == (["a"], [])
    for path in ("state/keys", "STATE/config.toml"):
        with pytest.raises(ToolError, match="secrets"):
            workspace.write(path, "")
