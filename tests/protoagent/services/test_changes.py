import os
import subprocess

import pytest
from support.command import protoagent
from support.workspace import lay_out

from agents.core.errors import ToolError
from agents.workspace.commits import CommitError
from agents.workspace.diffs import parse_diff
from agents.workspace.files import Workspace
from agents.workspace.repository import repository_state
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


def commit(root, message=""):
    return changes.commit(root, "talk", *changes.propose_commit(root, "talk", message))


def edit(root, path, old, new):
    workspace = lay_out(root, {})
    workspace.edit(path, old, new)
    changes.open_journal(root).apply(workspace.change_set(), new, "talk", f"Make it {new}")


def by_hand(file, old, new):
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def committed_lines(root, *arguments):
    lines = git(root, *(arguments or ("show", "--format=")), "-U0").splitlines()
    return [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]


def add_hook(root, name, script):
    hook = root.parent / ".git/hooks" / name
    lay_out(hook.parent, {name: f"#!/bin/sh\n{script}\n"})
    hook.chmod(0o755)


@pytest.fixture
def views(project):
    lay_out(project, {"views": "".join(f"{n}\n" for n in range(10, 30))})
    git(project, "add", "views")
    git(project, "commit", "-qm", "Add views", "views")
    return project / "views"


@pytest.mark.parametrize("crlf", [False, True])
def test_a_commit_leaves_the_users_lines_of_the_same_file_as_they_were(project, views, crlf):
    if crlf:
        git(project, "config", "core.autocrlf", "true")
        by_hand(views, "\n", "\r\n")
    by_hand(views, "20", "staged")
    git(project, "add", "views")
    by_hand(views, "29", "draft")
    edit(project, "views", "10", "ours")
    by_hand(views, "15", "later")
    before = views.read_bytes()
    commit(project)
    assert committed_lines(project) == ["-10", "+ours"]
    assert committed_lines(project, "diff", "--cached") == ["-1", "+2", "-20", "+staged"]
    assert committed_lines(project, "diff") == ["-15", "+later", "-29", "+draft"]
    assert views.read_bytes() == before


@pytest.mark.parametrize("draft", ["", "draft"])
def test_each_commit_holds_what_is_new_since_the_last(project, views, draft):
    by_hand(views, "29", draft or "29")
    for old, new in (("10", "one"), ("one", "two"), ("two", "10"), ("15", "three")):
        edit(project, "views", old, new)
        commit(project)
        assert committed_lines(project) == [f"-{old}", f"+{new}"]
    with pytest.raises(CommitError, match="Nothing to commit"):
        commit(project)


def test_a_commit_works_in_a_linked_worktree_of_a_sha256_repository(project):
    git(project, "init", "-q", "--object-format=sha256")
    for arguments in (
        ("config", "user.name", "Test"),
        ("config", "user.email", "test@example.com"),
        ("add", "."),
        ("commit", "-qm", "Start"),
        ("worktree", "add", "-q", "../linked"),
    ):
        git(project, *arguments)
    edit(linked := project.parent / "linked", "a", "a", "b")
    commit(linked)
    assert (committed_lines(linked), git(linked, "status", "--short")) == (["-a", "+b"], "")


def test_a_commit_follows_one_that_the_user_made_by_hand(project, views):
    edit(project, "views", "10", "ours")
    by_hand(views, "ours", "better")
    git(project, "commit", "-qam", "Mine")
    edit(project, "views", "better", "best")
    commit(project)
    assert committed_lines(project) == ["-better", "+best"]


@pytest.mark.parametrize("users_edit", ["before", "between", "after"])
def test_a_commit_is_refused_where_the_users_lines_overlap(project, views, users_edit):
    by_hand(views, "10", "10 mine" if users_edit == "before" else "10")
    edit(project, "views", "10", "ours")
    by_hand(views, "ours", "ours mine" if users_edit == "between" else "ours")
    edit(project, "views", "20", "more")
    by_hand(views, "ours", "ours mine" if users_edit == "after" else "ours")
    with pytest.raises(CommitError, match=r"In app/views, .* overlap"):
        commit(project)


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg"])
def test_a_hook_that_refuses_stops_the_commit_and_is_heard(project, name):
    add_hook(project, name, "git diff --cached --name-only -- '*/a'; exit 1")
    run_a_task(project)
    index = (project.parent / ".git/index").read_bytes()
    assert changes.propose_commit(project, "talk")[0].hooks == (name,)
    with pytest.raises(CommitError, match=r"refused the commit\.\napp/a$"):
        commit(project)
    assert git(project, "log", "--format=%s") == "Start\n"
    assert (project.parent / ".git/index").read_bytes() == index
    assert not (project.parent / ".git/index.lock").exists()


def test_what_a_hook_adds_is_named_and_hooks_get_no_key(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary")
    add_hook(project, "pre-commit", 'echo "[$OPENAI_API_KEY]" > stamp; git add stamp')
    run_a_task(project)
    assert "  A hook changed what was committed of stamp." in commit(project)
    assert git(project, "show", "HEAD:stamp") == "[]\n"
    assert git(project, "status", "--short") == "M  mine\n"


def test_a_busy_or_changed_repository_gets_no_commit(project):
    run_a_task(project)
    proposal, lock = changes.propose_commit(project, "talk"), project.parent / ".git/index.lock"
    lock.write_text("theirs")
    for attempt in (lambda: commit(project), lambda: changes.commit(project, "talk", *proposal)):
        with pytest.raises(CommitError, match="Git is busy"):
            attempt()
    assert lock.read_text() == "theirs"
    lock.unlink()
    add_hook(project, "pre-commit", "true")
    with pytest.raises(CommitError, match="after the preview"):
        changes.commit(project, "talk", *proposal)
    assert git(project, "log", "--format=%s") == "Start\n"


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
    lines = commit(project, "--amend all")
    assert lines[0].endswith(": --amend all")
    assert lines[1:] == ["  app/a", "  app/new/[x]*", "  app/old"]
    assert git(project, "show", "--format=", "--name-status").split() == [
        *("M", "app/a", "R100", "app/old", "app/new/[x]*")
    ]
    assert git(project, "status", "--short") == "M  mine\n?? new/xy\n"
    with pytest.raises(CommitError, match="Nothing to commit"):
        commit(project)


def test_a_commit_can_be_the_first_and_needs_a_repository(project):
    run_a_task(project)
    (project.parent / ".git").rename(project.parent / "away")
    with pytest.raises(CommitError, match="git init"):
        commit(project)
    git(project, "init", "-q")
    (project.parent / "away/config").rename(project / ".git/config")
    with pytest.raises(CommitError, match="a is not in git yet"):
        commit(project)
    (project / "a").unlink()
    assert ": Tidy " in commit(project)[0]
    assert git(project, "ls-files") == "new/[x]*\n"


def test_a_commit_that_git_refuses_leaves_the_index_alone(project):
    run_a_task(project)
    before = git(project, "status", "--short")
    (project.parent / ".git/MERGE_HEAD").write_text(git(project, "rev-parse", "HEAD"))
    with pytest.raises(CommitError, match="during a merge"):
        commit(project)
    assert git(project, "status", "--short") == before


def test_status_and_commit_run_no_monitor_or_filter_of_the_repository(project):
    marker, hook = project.parent / "marker", project.parent / ".git/program"
    lay_out(hook.parent, {hook.name: f"#!/bin/sh\ntouch {marker}\n"})
    hook.chmod(0o755)
    git(project, "config", "core.fsmonitor", str(hook))
    git(project, "config", "filter.crypt.clean", str(hook))
    (project / ".gitattributes").write_text("a filter=crypt\n")
    run_a_task(project)
    with pytest.raises(CommitError, match="`crypt` filter"):
        commit(project)
    (project / ".gitattributes").write_text("mine filter=crypt\n")
    commit(project)
    state = repository_state(project, 1)
    assert state.subjects[0].startswith("Tidy")
    assert [change.path for change in state.changes] == ["mine", ".gitattributes"]
    assert not marker.exists()


def test_the_state_folder_is_out_of_reach_in_a_project_that_holds_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTOAGENT_HOME", str(tmp_path / "state"))
    lay_out(tmp_path, {"state/keys": "canary", "a": ""})
    workspace = Workspace(tmp_path, open_loom(tmp_path).secrets, {})
    assert (workspace.files(), workspace.files("state")) == (["a"], [])
    for path in ("state/keys", "STATE/config.toml"):
        with pytest.raises(ToolError, match="secrets"):
            workspace.write(path, "")


def test_a_commit_is_signed_by_the_users_program_and_never_by_the_repositorys(
    project, tmp_path_factory, monkeypatch
):
    (signer := tmp_path_factory.mktemp("signing") / "gpg").write_text(
        "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo my-signature\n"
    )
    signer.chmod(0o755)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(signer.with_name("config")))
    git(project, "config", "--global", "commit.gpgSign", "true")
    git(project, "config", "gpg.program", str(signer))
    run_a_task(project)
    with pytest.raises(CommitError, match=r"its own `gpg\.program`"):
        commit(project)
    git(project, "config", "--unset", "gpg.program")
    git(project, "config", "--global", "gpg.program", str(signer))
    commit(project)
    assert "gpgsig my-signature" in git(project, "cat-file", "commit", "HEAD")
