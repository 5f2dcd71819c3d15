import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.workspace import lay_out, on_disk

from agents.core.state import RunState
from agents.workspace.changes import ChangeSet
from agents.workspace.diffs import hunk_lines, parse_diff
from agents.workspace.journal import Journal

NUMBERS = "".join(f"{n}\n" for n in range(30))
NAMES = ["a.txt", "my plan", 'q"b\\.txt', "表/é b/c.txt"]
ODD_LINES = [b"", b"x", b"\tx ", b"\xfc", b"\xc3\xa9", b"-- a", b"@@ -1 +1 @@", b"\\", b"a\rb\x0c"]


@st.composite
def contents(draw):
    lines = [b"%d" % n for n in range(draw(st.sampled_from([0, 1, 12, 40])))]
    for odd in draw(st.lists(st.sampled_from(ODD_LINES), max_size=5)):
        lines.insert(draw(st.integers(0, len(lines))), odd)
    endings = draw(st.sampled_from([[b"\n"], [b"\r\n"], [b"\n", b"\r\n", b"\n"]]))
    data = b"".join(line + endings[n % len(endings)] for n, line in enumerate(lines))
    return draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + data.removesuffix(
        draw(st.sampled_from([b"", b"\n"]))
    )


def rewrite_somehow(workspace, path, draw):
    lines = workspace.read(path).split("\n")
    for number in range(draw(st.integers(0, 5))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 2))] = [f"new {number}"] * draw(st.integers(0, 2))
    if "\n".join(lines) != workspace.read(path):
        workspace.write(path, "\n".join(lines))


def files_of(root):
    return {path: data for path, data in on_disk(root).items() if data is not None}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(NAMES), contents(), min_size=1), st.data())
def test_git_applies_the_diff_shown_to_the_bytes_written_for_any_choice_of_hunks(files, data):
    with TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        workspace, _ = lay_out(ours, files), lay_out(theirs, files)
        for path in files:
            rewrite_somehow(workspace, path, data.draw)
            fate = data.draw(st.sampled_from(["stay", "stay", "move", "delete", "copy", "swap"]))
            if fate in ("move", "swap"):
                workspace.move(path, f"moved/{path}")
            if fate == "delete":
                workspace.delete(path)
            if fate in ("copy", "swap"):
                workspace.write(
                    path + "2" * (fate == "copy"), data.draw(st.sampled_from(["y", "y\n"]))
                )
        whole = workspace.change_set()
        shown = parse_diff(whole.diff)
        assert [(f.path, f.kind) for f in shown] == [(s.path, s.kind) for s in whole.stats]
        parts = [(n, h) for n, file in enumerate(shown) for h in range(len(file.hunks) or 1)]
        left_out = [part for part in parts if data.draw(st.booleans())]
        chosen = whole.without(left_out)
        journal = Journal(Path(folder, "journal"), ours)
        journal.apply(chosen, "run", "session", "title")
        if chosen:
            git_apply(theirs, chosen.patch)
            assert files_of(ours) == files_of(theirs)
            journal.undo()
        assert files_of(ours) == files
        assert bool(chosen) == (left_out != parts)


def git_apply(root, patch):
    subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=root, input=patch, check=True)


def test_a_hunk_that_is_left_out_is_exactly_the_one_shown_under_its_number(tmp_path):
    workspace = lay_out(tmp_path, {"b": NUMBERS, "a": ""})
    workspace.delete("a")
    workspace.write("b", NUMBERS.replace("\n2\n", "\ntwo\n").replace("\n25\n", "\n"))
    empty, numbers = parse_diff(workspace.change_set().diff)
    assert (empty.kind, empty.hunks) == ("deleted", ())
    assert [(h.source_start, hunk_lines(h)[3]) for h in numbers.hunks] == [(1, "+two"), (23, "-25")]
    (rest,) = workspace.change_set().without([(0, 0), (1, 0)]).changes
    assert rest.after.decode() == NUMBERS.replace("\n25\n", "\n")


def test_binary_files_can_be_moved_and_deleted(tmp_path):
    workspace = lay_out(tmp_path, {"a.png": b"\0\xff", "b.png": b"\0\xfe"})
    workspace.move("a.png", "c.png")
    workspace.move("c.png", "img/a.png")
    workspace.delete("b.png")
    assert [stat.moved_from for stat in workspace.change_set().stats] == [None, "a.png"]
    git_apply(tmp_path, workspace.change_set().diff.encode())
    assert files_of(tmp_path) == {"img/a.png": b"\0\xff"}


def test_bytes_that_look_alike_in_a_diff_differ_in_its_digest(tmp_path):
    def staged(data):
        workspace = lay_out(tmp_path, {"f": data + b"\na\n"})
        workspace.edit("f", "a\n", "b\n")
        return workspace.change_set()

    raw, escaped = staged(b"\xfc"), staged(rb"\xfc")
    assert raw.diff == escaped.diff
    assert raw.digest != escaped.digest


def test_staged_bytes_survive_a_saved_state(tmp_path):
    workspace = lay_out(tmp_path, {"f": b"\xfc\r\n"})
    workspace.move("f", "g")
    saved = RunState(request="", lead="", staged=workspace.staged).model_dump_json()
    restored = ChangeSet.of(RunState.model_validate_json(saved).staged.values())
    assert restored.digest == workspace.change_set().digest


@pytest.mark.parametrize(
    ("theirs", "merged"),
    [
        (NUMBERS + "end\n", NUMBERS.replace("\n2\n", "\ntwo\n") + "end\n"),
        (NUMBERS.replace("\n2\n", "\nzwei\n"), None),
        (NUMBERS.replace("\n3\n", "\ndrei\n"), None),
        ("\0", None),
    ],
)
def test_a_stale_change_is_rebased_unless_the_edits_meet(tmp_path, theirs, merged):
    workspace = lay_out(tmp_path, {"f": NUMBERS})
    workspace.edit("f", "\n2\n", "\ntwo\n")
    change_set = workspace.change_set()
    assert change_set.stale(tmp_path) == []
    (tmp_path / "f").write_text(theirs)
    assert change_set.stale(tmp_path) == ["f"]
    rebased = change_set.rebased(tmp_path)
    assert (rebased and rebased.changes[0].after.decode()) == merged


def test_a_long_file_with_many_changes_gets_a_true_diff(tmp_path):
    text = "".join(f"line {n}\n" for n in range(10_000))
    workspace = lay_out(tmp_path, {"f": text})
    workspace.write("f", text.replace("0\n", "0\nmore\n").replace("5\n", "five\n"))
    change_set = workspace.change_set()
    assert (change_set.stats[0].added, change_set.stats[0].removed) == (2_000, 1_000)
    git_apply(tmp_path, change_set.patch)
    assert (tmp_path / "f").read_bytes() == change_set.changes[0].after


def test_a_repetitive_file_shows_only_the_lines_that_changed(tmp_path):
    workspace = lay_out(tmp_path, {"f": "x\n" * 300})
    workspace.write("f", "y\n" + "x\n" * 298 + "y\nz\n")
    (stat,) = workspace.change_set().stats
    assert (stat.added, stat.removed) == (3, 2)
