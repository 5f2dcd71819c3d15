import os

import pytest
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError
from agents.workspace.disk import MAX_FILE_BYTES
from agents.workspace.paths import resolve
from context_loom import SecretsRule

OPERATIONS = {
    "read": lambda workspace, path: workspace.read(path),
    "edit": lambda workspace, path: workspace.edit(path, "K", "L"),
    "write": lambda workspace, path: workspace.write(path, "L"),
    "delete": lambda workspace, path: workspace.delete(path),
    "move from": lambda workspace, path: workspace.move(path, "taken"),
    "move to": lambda workspace, path: workspace.move("a", path),
}
FORBIDDEN = {
    "outside": ["../out/f", "sub/../../out/f", "out-link", "out-folder/new", "/f", "~/f"],
    "git": [
        ".git/config",
        ".GIT/hooks/x",
        "sub/.git",
        ".git./x",
        ".g\u200cit/x",
        "git-link/config",
    ],
    "secrets": [
        ".env",
        ".ENV",
        "sub/.env.local",
        "id_rsa",
        "env-link",
        "own/plan",
        ". env",
        "b.pem",
    ],
    "control character": ["a\0b", "a\nb", "\udcff"],
    "too long": ["a" * 300],
}


@pytest.fixture
def workspace(tmp_path):
    lay_out(tmp_path, {"out/f": "K"})
    files = dict.fromkeys(["a", "sub/b", ".git/config", ".env", ".env.example", "own/plan"], "K")
    workspace = lay_out(tmp_path / "project", files, secrets=["own/"])
    links = {"out-link": "../out/f", "out-folder": "../out", "git-link": ".git", "env-link": ".env"}
    for name, target in (links | {"b.pem": "a", "link": "sub/b", "loop": "loop"}).items():
        (workspace.root / name).symlink_to(target)
    return workspace


@pytest.mark.parametrize("operation", OPERATIONS)
def test_no_operation_crosses_the_boundary(workspace, operation):
    for reason, paths in FORBIDDEN.items():
        for path in paths:
            with pytest.raises(ToolError, match=reason):
                OPERATIONS[operation](workspace, path)
            assert not workspace.exists(path)
    assert not workspace.staged


def test_listings_hold_no_secrets_but_their_examples(workspace):
    assert workspace.files() == [".env.example", "a", "sub/b"]
    assert workspace.read(".env.example") == "K"


def test_a_git_folder_under_another_name_is_still_protected(tmp_path):
    workspace = lay_out(tmp_path, {"store/config": "K"})
    (tmp_path / ".git").symlink_to("store")
    with pytest.raises(ToolError, match="git itself"):
        workspace.edit("store/config", "K", "L")


def test_other_spellings_of_a_path_inside_lead_to_one_file(workspace):
    workspace.edit(str(workspace.root / "a"), "K", "L")
    workspace.edit("./sub/../a", "L", "M")
    assert staged_text(workspace) == {"a": "M"}


def test_an_edit_through_a_link_names_and_changes_its_target(workspace):
    workspace.edit("link", "K", "L")
    assert workspace.change_set().diff.startswith("diff --git a/sub/b b/sub/b")


@pytest.mark.parametrize("operation", ["delete", "move from"])
def test_removing_a_link_never_removes_its_target(workspace, operation):
    with pytest.raises(ToolError, match="link to sub/b"):
        OPERATIONS[operation](workspace, "link")


@pytest.mark.parametrize("operation", ["edit", "write", "delete", "move from"])
def test_read_only_and_hard_linked_files_are_read_but_not_changed(workspace, operation):
    (workspace.root / "a").chmod(0o444)
    (workspace.root / "twin").hardlink_to(workspace.root / "sub/b")
    for path, reason in (("a", "read-only"), ("twin", "hard link")):
        assert workspace.read(path) == "K"
        with pytest.raises(ToolError, match=reason):
            OPERATIONS[operation](workspace, path)


def test_what_is_no_ordinary_file_is_refused_by_name(workspace):
    os.mkfifo(workspace.root / "pipe")
    with (workspace.root / "huge").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    reasons = {"pipe": "pipe", "sub": "folder", "huge": "10 MB", "loop": "Cannot", "a/b": "Cannot"}
    for path, reason in (reasons | {"new/": "folder"}).items():
        with pytest.raises(ToolError, match=reason):
            workspace.write(path, "L")


def test_a_name_cannot_be_both_a_file_and_a_folder(workspace):
    workspace.write("new/f", "K")
    for path in ("new", "new/f/g"):
        with pytest.raises(ToolError, match="cannot both be files"):
            workspace.write(path, "K")


@pytest.mark.parametrize(
    ("real", "sent"),
    [("my\u00a0plan.md", "my plan.md"), ("表2.csv", "表 2.csv"), ("e\u0301/A", "\u00e9/a")],
)
def test_a_look_alike_finds_the_file_and_never_becomes_its_twin(tmp_path, real, sent):
    workspace = lay_out(tmp_path, {real: "K"})
    workspace.edit(sent, "K", "L")
    with pytest.raises(ToolError, match="twin"):
        workspace.write(sent, "M")
    assert staged_text(workspace) == {real: "L"}


def test_an_exact_name_wins_over_its_look_alike(tmp_path):
    workspace = lay_out(tmp_path, {"a b": "1", "ab": "2"})
    assert (workspace.read("a b"), workspace.read("ab")) == ("1", "2")
    assert not workspace.exists("a  b")


def test_a_missing_file_comes_with_a_hint(workspace):
    with pytest.raises(ToolError, match="Did you mean sub/b"):
        workspace.read("b")
    workspace.delete("a")
    with pytest.raises(ToolError, match="moved or deleted"):
        workspace.read("a")


def test_a_move_never_overwrites(workspace):
    with pytest.raises(ToolError, match="exists already"):
        workspace.move("a", "sub/b")


@pytest.mark.parametrize(
    ("path", "flagged"),
    [(".protoagent/x", True), ("s/.ProtoAgent/x", True), ("conf/role.md", True), ("b", False)],
)
def test_a_change_to_the_projects_own_configuration_is_flagged(tmp_path, path, flagged):
    workspace = lay_out(tmp_path, {".protoagent/config.toml": ""})
    (tmp_path / ".protoagent/agents").symlink_to("../conf")
    workspace.write(path, "K")
    assert workspace.change_set().touches_config is flagged


@pytest.mark.parametrize(("name", "is_named"), [("src/app.py", True), (".env", False)])
def test_a_project_file_under_a_made_up_folder_is_pointed_out(tmp_path, name, is_named):
    (tmp_path / "src").mkdir()
    (tmp_path / name).write_text("K = 1\n")
    with pytest.raises(ToolError, match="outside") as refusal:
        resolve(tmp_path, SecretsRule(), f"/home/me/project/{name}")
    assert (repr(name) in str(refusal.value)) is is_named
