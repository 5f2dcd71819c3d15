"""A session follows changes without scanning, and a first index holds up no tagged request."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.projects import write

from context_loom import Loom

FILES = {"a/x/one.py": "ONE = 1\n", "b/x/two.py": "TWO = 2\n", "c/three.py": "THREE = 3\n"}
IDENTITY = ("-c", "user.name=t", "-c", "user.email=t@example.com")


def git(root, *arguments):
    subprocess.run(["git", "-C", root, *IDENTITY, *arguments], check=True, capture_output=True)


def swap(first, second):
    first.rename(first.with_name("aside"))
    second.rename(first)
    first.with_name("aside").rename(second)


def replace_root(root):
    root.rename(root.with_name("old"))
    write(root, {"new.py": "ONE = 5\n"})


def write_through_a_link(root):
    os.link(root / "a/x/one.py", root.parent / "link")
    (root.parent / "link").write_text("# A new line.\nONE = 9\n")


def save_through_a_temporary_file(root):
    write(root, {"a/x/.saving": "ONE = 6\n"})
    (root / "a/x/.saving").replace(root / "a/x/one.py")


def track_an_ignored_file(root):
    git(root, "add", "-f", "built/four.py")


CHANGES = {
    "an edit": lambda root: write(root, {"a/x/one.py": "ONE = 7\nFIVE = 5\n"}),
    "a save by renaming": lambda root: (root / "c/three.py").replace(root / "a/x/one.py"),
    "a save through a temporary file": save_through_a_temporary_file,
    "a new file": lambda root: write(root, {"c/five.py": "ONE = 5\n"}),
    "an emptied file": lambda root: write(root, {"c/three.py": ""}),
    "a new folder": lambda root: write(root, {"d/e/f.py": "ONE = 4\n"}),
    "a deleted folder": lambda root: shutil.rmtree(root / "a"),
    "folders that trade places": lambda root: swap(root / "a", root / "b"),
    "an ignore rule": lambda root: write(root, {".gitignore": "a/\n"}),
    "an exclude rule": lambda root: write(root, {".git/info/exclude": "loose.py\n"}),
    "a virtual environment": lambda root: write(root, {"c/pyvenv.cfg": ""}),
    "a commit": lambda root: (git(root, "add", "."), git(root, "commit", "-m", "one")),
    "a tracked file that is ignored": track_an_ignored_file,
    "the loss of a tracked file that is ignored": lambda root: (root / "c/six.log").unlink(),
    "a write through a hard link": write_through_a_link,
    "another root": replace_root,
}


def settled(loom):
    for _ in range(2):
        time.sleep(0.03)
        loom.refresh()
        loom.refresh()
    loom.pack("one")
    return loom


@pytest.fixture
def session(loom_of, root, monkeypatch):
    monkeypatch.setattr("context_loom.project_files.FEWEST_TO_WATCH", 0)
    write(root, {**FILES, ".gitignore": "built/\n*.log\n", "built/four.py": "ONE = 4\n"})
    write(root, {"c/six.log": "one\n"})
    git(root, "init")
    git(root, "add", ".")
    git(root, "add", "-f", "c/six.log")
    git(root, "commit", "-m", "first")
    return settled(loom_of({"loose.py": "ONE = 0\n"}))


@pytest.mark.parametrize("change", CHANGES)
def test_a_session_answers_like_a_new_process_after_any_change(session, root, change):
    for step in (CHANGES[change], lambda root: write(root, {"a/x/one.py": "ONE = 8\n"})):
        step(root)
        fresh = Loom(root)
        assert session.pack("one") == fresh.pack("one")
        assert session.all_definitions() == fresh.all_definitions()
        assert session.files() == fresh.files()
        settled(session)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells of changes at once.")
def test_a_session_looks_at_no_unchanged_file_and_runs_no_git(session, root, monkeypatch):
    from context_loom.inotify import is_local

    if not is_local(f"{root}/"):
        pytest.skip("The temporary folder is on a shared file system.")
    looked_at, real = [], os.lstat
    monkeypatch.setattr(os, "lstat", lambda path, **more: looked_at.append(str(path)) or real(path))
    monkeypatch.setattr(subprocess, "run", lambda *arguments, **more: looked_at.append("git"))
    assert session.pack("two").files[0].path == "b/x/two.py"
    assert not [path for path in looked_at if path.endswith(("three.py", "c/")) or path == "git"]
    monkeypatch.setattr("context_loom.listing.Lister.files", None)
    save_through_a_temporary_file(root)
    assert session.definitions("ONE")[0].symbol.signature == "ONE = 6"


def test_a_shared_look_holds_only_for_its_own_block_and_for_a_moment(loom_of, root, monkeypatch):
    monkeypatch.setattr("context_loom.project_files.SHARED_LOOK_SECONDS", 1000)
    loom = loom_of(FILES)
    with loom.one_look():
        assert [each.path for each in loom.all_definitions(["TWO", "FOUR"])] == ["b/x/two.py"]
        write(root, {"four.py": "FOUR = 4\n"})
        assert not loom.definitions("FOUR")
        with ThreadPoolExecutor() as other:
            assert other.submit(loom.definitions, "FOUR").result()
        write(root, {"five.py": "FIVE = 5\n"})
    assert loom.definitions("FIVE")
    monkeypatch.setattr("context_loom.project_files.SHARED_LOOK_SECONDS", 0)
    with loom.one_look():
        loom.files()
        write(root, {"six.py": "SIX = 6\n"})
        assert loom.definitions("SIX")


def test_a_session_scans_when_the_system_has_no_watches_left(loom_of, root, monkeypatch):
    def refuse(self, folder):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("context_loom.project_files.FEWEST_TO_WATCH", 0)
    monkeypatch.setattr("context_loom.inotify.Inotify.watch", refuse)
    loom = settled(loom_of(FILES))
    write(root, {"c/three.py": "SIX = 6\n"})
    assert loom.definitions("SIX")


@pytest.fixture
def building(loom_of, tmp_path, monkeypatch):
    """A Loom whose first build stands still at its second file until it is told to go on."""
    monkeypatch.setattr("context_loom.loom.LARGE_PROJECT_FILES", 2)
    loom, started, go_on = (
        loom_of(FILES, tmp_path / "indexes"),
        threading.Event(),
        threading.Event(),
    )

    def stall(done, total):
        if done == 2:
            started.set()
            go_on.wait()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(loom.refresh, stall)
        started.wait()
        yield loom, go_on
        go_on.set()


def test_a_first_index_does_not_hold_up_a_request_that_tags_its_files(building):
    loom, go_on = building
    request = "Change ONE in @a/x/one.py"
    focused = loom.ready_for(request)
    pack = focused.pack(request)
    assert "1|ONE = 1" in pack.text
    assert "still being indexed" in pack.notes[0]
    assert [found.path for found in focused.definitions("THREE")] == ["c/three.py"]
    go_on.set()
    assert loom.ready_for("Change ONE, says @someone") is loom
    assert loom.ready_for(request) is loom


def test_a_question_that_waits_for_a_build_hears_of_its_progress(building):
    (loom, go_on), steps = building, []
    loom.ready_for("one", lambda *step: (steps.append(step), go_on.set()))
    assert steps[0] == (2, 3)


def test_a_tagged_request_starts_the_index_for_the_next_process(loom_of, tmp_path, monkeypatch):
    monkeypatch.setattr("context_loom.loom.LARGE_PROJECT_FILES", 2)
    first, second = loom_of(FILES, tmp_path / "indexes"), loom_of({}, tmp_path / "indexes")
    assert first.ready_for("@one.py") is not first
    deadline = time.monotonic() + 60
    while not second._answers().index.was_built():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert second.ready_for("@one.py") is second


def test_an_index_started_early_serves_the_first_question(loom_of, tmp_path):
    loom = loom_of(FILES, tmp_path / "indexes")
    loom.build_meanwhile()
    while not loom._answers().index.was_built():
        time.sleep(0.01)
    assert loom.pack("two").files[0].path == "b/x/two.py"
