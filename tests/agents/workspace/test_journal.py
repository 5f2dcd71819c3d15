import os
import shutil
import stat
import sys
from pathlib import Path

import pytest
from support.workspace import lay_out, on_disk

from agents.core.errors import StorageError
from agents.workspace import ledger
from agents.workspace.journal import Journal, StaleError, UndoError

NUMBERS = "".join(f"{n}\n" for n in range(10, 30))


@pytest.fixture
def journal(tmp_path, home):
    return Journal(home / "undo", tmp_path)


@pytest.fixture
def run(tmp_path, journal):
    def edit(path, old, new, run_id="run", session_id="talk"):
        workspace = lay_out(tmp_path, {})
        workspace.edit(path, old, new)
        journal.apply(workspace.change_set(), run_id, session_id, f"Make it {new}")

    lay_out(tmp_path, {"f": NUMBERS})
    return edit


def by_hand(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def test_undo_and_redo_take_a_whole_run_with_modes_links_and_folders(tmp_path, journal):
    workspace = lay_out(tmp_path, {"go.sh": "a\n", "tool": "b\n", "gone": "c\n", "b.md": "d\n"})
    for path in ("go.sh", "tool", "gone"):
        (tmp_path / path).chmod(0o750)
    (tmp_path / "a.md").symlink_to("b.md")
    before = on_disk(tmp_path)
    workspace.edit("go.sh", "a", "A")
    workspace.edit("a.md", "d", "D")
    workspace.move("tool", "bin/deep/tool")
    workspace.delete("gone")
    journal.apply(workspace.change_set(), "run", "talk", "Tidy")
    repair = lay_out(tmp_path, {})
    repair.edit("bin/deep/tool", "b", "B")
    journal.apply(repair.change_set(), "run", "talk", "Tidy")
    after = on_disk(tmp_path)
    assert (tmp_path / "a.md").is_symlink()
    assert after["b.md"] == b"D\n"
    assert mode(tmp_path / "go.sh") == mode(tmp_path / "bin/deep/tool") == 0o750

    for _ in range(2):
        assert journal.undo().title == "Tidy"
        assert on_disk(tmp_path) == before
        assert {mode(tmp_path / path) for path in ("go.sh", "tool", "gone")} == {0o750}
        journal.redo()
        assert on_disk(tmp_path) == after


def test_a_new_file_follows_the_umask_and_the_journal_is_private(tmp_path, home, run):
    run("new", "", "a")
    assert mode(tmp_path / "new") == mode(tmp_path / "f")
    assert all(not mode(entry) & 0o077 for entry in home.rglob("*"))


def test_quick_edits_of_one_size_never_share_a_second_with_cached_bytecode(tmp_path, run):
    seconds = set()
    for old, new in (("11", "aa"), ("aa", "bb"), ("bb", "cc")):
        run("f", old, new)
        seconds.add(int((tmp_path / "f").stat().st_mtime))
    assert len(seconds) == 3


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(tmp_path, run):
    os.chown(tmp_path / "f", 1234, 1234)
    run("f", "11", "a")
    assert (tmp_path / "f").stat().st_uid == 1234


@pytest.mark.parametrize(
    "interference",
    [
        lambda root: (root / "d/f").write_text("a\nmine\n"),
        lambda root: (root / "new").write_text("mine"),
        lambda root: (root / "d/f").unlink(),
        lambda root: (root / "d/f").chmod(0o444),
        lambda root: ((root / "d").rename(root / "e"), (root / "d").symlink_to("e")),
    ],
)
def test_nothing_is_written_if_a_file_changed_after_the_preview(tmp_path, journal, interference):
    workspace = lay_out(tmp_path, {"a": "a\n", "d/f": "a\n"})
    for path in ("a", "d/f", "new"):
        workspace.write(path, "b\n")
    interference(tmp_path)
    before = on_disk(tmp_path)
    with pytest.raises(StaleError, match="after the preview"):
        journal.apply(workspace.change_set(), "run", "talk", "")
    assert on_disk(tmp_path) == before
    assert workspace.change_set().rebased(tmp_path) is None


def test_undo_and_redo_keep_the_users_work_elsewhere(tmp_path, journal, run):
    run("f", "11", "ours")
    by_hand(tmp_path / "f", "15", "mine")
    run("f", "20", "ours again")
    by_hand(tmp_path / "f", "25", "mine too")
    run("new/f", "", "a")
    (tmp_path / "new/mine").write_text("mine")
    final = on_disk(tmp_path)
    journal.undo()
    only_mine = NUMBERS.replace("15", "mine").replace("25", "mine too").encode()
    assert on_disk(tmp_path) == {"f": only_mine, "new": None, "new/mine": b"mine"}
    journal.redo()
    assert on_disk(tmp_path) == final


@pytest.mark.parametrize("path", ["f", "new"])
def test_an_undo_that_would_lose_the_users_work_touches_nothing(tmp_path, journal, run, path):
    run("f", "11", "ours")
    run("new", "", "ours")
    by_hand(tmp_path / path, "ours", "mine")
    before = on_disk(tmp_path)
    with pytest.raises(UndoError, match=f"{path} has been changed since"):
        journal.undo()
    assert on_disk(tmp_path) == before


def test_runs_are_undone_newest_first_and_a_new_run_ends_redo(tmp_path, journal, run):
    run("f", "11", "a", "one")
    run("f", "a", "b", "two")
    assert [journal.undo().title, journal.undo().title] == ["Make it b", "Make it a"]
    with pytest.raises(UndoError, match="nothing to undo"):
        journal.undo()
    assert journal.redo().title == "Make it a"
    run("f", "a", "c", "three")
    with pytest.raises(UndoError, match="nothing to redo"):
        journal.redo()


def test_a_conversations_change_leaves_out_what_others_did(tmp_path, journal, run):
    run("f", "11", "a", "one")
    by_hand(tmp_path / "f", "15", "mine")
    run("f", "20", "other", "two", session_id="other")
    run("f", "a", "b", "three")
    run("new", "", "undone", "four")
    journal.undo()
    lines = journal.changed_by("talk").diff.splitlines()[3:]
    assert [line for line in lines if line[0] in "+-"] == ["-11", "+b"]


def test_undo_and_redo_belong_to_their_conversation(tmp_path, journal, run):
    run("f", "11", "a", "one", "first")
    run("f", "20", "b", "two", "second")
    assert journal.undo("first").run_id == "one"
    assert (tmp_path / "f").read_text() == NUMBERS.replace("20", "b")
    for attempt in (lambda: journal.undo("first"), lambda: journal.redo("second")):
        with pytest.raises(UndoError, match="in this conversation"):
            attempt()
    run("f", "25", "c", "three", "second")
    with pytest.raises(UndoError, match="nothing to redo in this project"):
        journal.redo()
    assert journal.redo("first").run_id == "one"
    run("f", "a", "d", "four", "second")
    with pytest.raises(UndoError, match="f has been changed since"):
        journal.undo("first")
    assert journal.undo().run_id == "four"


def test_every_run_of_a_long_conversation_can_be_undone(tmp_path, journal, run, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_BYTES", 1)
    for number in range(110):
        run("f", "", f"{number}", f"run {number}")
    for _ in range(110):
        journal.undo("talk")
    assert (tmp_path / "f").read_text() == NUMBERS


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_AGE_MS"])
def test_undo_says_when_it_reaches_dropped_history(home, journal, run, monkeypatch, limit):
    monkeypatch.setattr(ledger, limit, -1)
    run("old", "", "a", "one", "old")
    run("new", "", "b", "two", "new")
    assert len(list((home / "undo/blobs").iterdir())) == 1
    journal.undo()
    for session_id in (None, "old"):
        with pytest.raises(UndoError, match="history was dropped"):
            journal.undo(session_id)
    with pytest.raises(UndoError, match="nothing to undo"):
        journal.undo("new")


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes on Linux only")
def test_an_edit_a_move_and_their_undo_keep_attributes_group_and_mode(tmp_path, journal, run):
    try:
        os.setxattr(tmp_path / "f", "user.note", b"kept")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    group = 1234 if os.geteuid() == 0 else os.getgroups()[-1] if os.getgroups() else os.getgid()
    os.chown(tmp_path / "f", -1, group)
    (tmp_path / "f").chmod(0o2750)

    def facts(file):
        return os.getxattr(file, "user.note"), file.stat().st_gid, mode(file)

    run("f", "11", "a")
    workspace = lay_out(tmp_path, {})
    workspace.move("f", "g")
    journal.apply(workspace.change_set(), "run", "talk", "")
    assert facts(tmp_path / "g") == (b"kept", group, 0o2750)
    journal.undo()
    assert facts(tmp_path / "f") == (b"kept", group, 0o2750)


def test_the_first_releases_journal_opens_with_its_write_cut_short(tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures/journal_v1", tmp_path / "v1")
    root = tmp_path / "v1/project"
    journal = Journal(tmp_path / "v1/undo", root)
    assert journal.undo().rolled_back == ("x.cfg", "y.cfg")
    assert (root / "menu.css").read_text() == "blue\n"
    assert journal.redo("second").title == "Add notes"
    assert journal.undo("first").title == "Make the menu blue"
    assert on_disk(root) == {
        "menu.css": b"red\n",
        "old.txt": b"old\n",
        "notes.txt": b"note\n",
        "x.cfg": b"x=1\n",
        "y.cfg": b"y=1\n",
    }


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("history.json", "{", "damaged. Delete"),
        ("history.json", '{"version": 3}', "newer ProtoAgent"),
        ("blobs/*", "x", "damaged. Delete"),
    ],
)
def test_a_journal_that_cannot_be_read_says_so(
    tmp_path, home, journal, run, file, content, message
):
    run("f", "11", "a")
    before = on_disk(tmp_path)
    for stored in (home / "undo").glob(file):
        stored.write_text(content)
    with pytest.raises(StorageError, match=message):
        journal.undo()
    assert on_disk(tmp_path) == before
