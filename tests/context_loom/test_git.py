import pytest
from support.projects import commit, git, write

from context_loom.git import Change, GitError, branch, newest_commits, run_git, status, summaries


def test_status_and_history_are_relative_to_the_project(root):
    commit(write(root, {"app/first.py": ""}), "Start")
    commit(write(root, {"top.py": "", "app/é b.py": "1"}), "Add both")
    write(root, {"top.py": "2", "app/é b.py": "2", "app/new/c.py": ""})
    assert status(root / "app") == [Change(" M", "é b.py"), Change("??", "new/c.py")]
    assert status(root / "app", ["new/c.py", "first.py", "gone.py"]) == status(root / "app")
    assert status(root / "app", []) == [Change(" M", "é b.py")]
    assert [commit[1:] for commit in summaries(root / "app", newest_commits(root, 5))] == [
        ("Add both", ["é b.py"])
    ]
    assert branch(root / "app") == "main"


def test_a_folder_without_a_working_repository_has_no_news(root):
    assert (status(root), branch(root), newest_commits(root, 5)) == ([], None, [])
    write(root, {".git": "nonsense"})
    assert (status(root), branch(root), newest_commits(root, 5)) == ([], None, [])


def test_nothing_that_the_repository_configures_is_run(root):
    marker = root.parent / "marker"
    commit(write(root, {"a.txt": "1", ".gitattributes": "*.txt filter=a=b"}))
    write(root, {".git/hooks/pre-commit": f"#!/bin/sh\ntouch {marker}\n", "a.txt": "2"})
    (root / ".git/hooks/pre-commit").chmod(0o755)
    for key in ("core.fsmonitor", "filter.a=b.clean", "filter.a=b.process"):
        git(root, "config", key, f"touch {marker}")
    git(root, "config", "filter.a=b.required", "true")
    assert status(root) == [Change(" M", "a.txt")]
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    run_git(root, *identity, "commit", "-am", "Next")
    assert not marker.exists()


def test_failures_carry_their_cause(root, monkeypatch):
    with pytest.raises(GitError, match=r"git log failed: .+"):
        run_git(root, "log")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="Cannot run git"):
        run_git(root, "log")
