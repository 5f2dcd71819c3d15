import pytest

from agents.core.errors import ToolError
from agents.workspace.files import Workspace
from agents.workspace.patching import stage_patch
from context_loom import SecretsRule

CREATE = "--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+x\n"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\nthree")
    (tmp_path / "old name.txt").write_text("moves\n")
    (tmp_path / "gone.txt").write_text("goes\n")
    return Workspace(tmp_path, SecretsRule(), {})


def test_our_own_diff_stages_the_same_change(workspace):
    made = workspace.draft()
    made.edit("a.txt", "three", "three\nfour")
    made.move("old name.txt", "new name.txt")
    made.delete("gone.txt")
    made.write("sub/new.txt", "new\n")
    made.write("empty.txt", "")
    stage_patch(workspace, made.change_set().diff)
    assert workspace.change_set() == made.change_set()


def test_a_hunk_is_found_where_the_lines_have_moved(workspace):
    stage_patch(workspace, "--- a.txt.orig\n+++ a.txt\n@@ -40 +40 @@\n-two\n+2")
    assert workspace.read("a.txt") == "one\n2\nthree"


@pytest.mark.parametrize(
    "second",
    [
        CREATE.format("a.txt"),
        CREATE.format("../outside.txt"),
        CREATE.format(".env"),
        "--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n",
        "--- a/a.txt\n+++ b/a.txt\n@@ -1,5 +1,5 @@\n-one\n",
    ],
)
def test_a_diff_that_cannot_be_applied_whole_stages_nothing(workspace, second):
    with pytest.raises(ToolError):
        stage_patch(workspace, CREATE.format("fine.txt") + second)
    assert not workspace.staged
