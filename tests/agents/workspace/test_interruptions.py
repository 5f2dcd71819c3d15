"""Real processes are killed, or run out of space, at every step of a write."""

import errno
import os
import resource
import signal
import sys
from itertools import count

import pytest
from support.workspace import lay_out, on_disk

from agents.core.errors import StorageError
from agents.workspace.journal import Journal, UndoError

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

BEFORE = {"a": b"a\n", "b": b"b\n", "c": b"c\n"}
AFTER = {"a": b"A\n", "new": None, "new/c": b"c\n", "z": b"z" * 5_000}
FINISHED, REFUSED, CRASHED = 0, 3, 4


class Scene:
    def __init__(self, folder, verb):
        self.root, self.verb = folder / "project", verb
        workspace = lay_out(self.root, BEFORE)
        workspace.write("a", "A\n")
        workspace.delete("b")
        workspace.move("c", "new/c")
        workspace.write("z", "z" * 5_000)
        self.changes, self.journal = workspace.change_set(), Journal(folder / "undo", self.root)
        self.journal.changed_by("talk")
        if verb == "undo":
            self.apply()

    def apply(self):
        self.journal.apply(self.changes, "run", "talk", "")

    def act(self):
        self.journal.undo() if self.verb == "undo" else self.apply()

    def settled(self):
        """The files after the next start, which the history must agree with."""
        self.journal.recover()
        files = on_disk(self.root)
        assert files in (BEFORE, AFTER)
        if files == AFTER:
            self.journal.undo()
        elif any(entry.rolled_back for entry in self.journal.entries("talk")):
            assert not self.journal.undo().changes
        with pytest.raises(UndoError):
            self.journal.undo()
        assert on_disk(self.root) == BEFORE
        return files


def in_a_child(prepare, action):
    if not (child := os.fork()):
        outcome = CRASHED
        try:
            prepare()
            action()
            outcome = FINISHED
        except StorageError:
            outcome = REFUSED
        finally:
            os._exit(outcome)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def at_step(step, fault):
    """Call `fault` just before the given call that alters the file system."""
    steps = count()

    def hook(event, arguments):
        creates = event == "open" and arguments[1] is None and arguments[2] & os.O_CREAT
        removes = event == "os.remove" and os.path.lexists(arguments[0])
        alters = creates or removes or event in ("os.rename", "os.mkdir", "os.rmdir")
        if alters and next(steps) == step:
            fault()

    return lambda: sys.addaudithook(hook)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("verb", ["apply", "undo"])
def test_a_kill_at_any_step_leaves_all_or_nothing_at_the_next_start(tmp_path, verb):
    torn, outcomes = 0, []
    for step in count():
        scene = Scene(tmp_path / str(step), verb)
        ending = in_a_child(at_step(step, kill), scene.act)
        torn += on_disk(scene.root) not in (BEFORE, AFTER)
        outcomes.append(scene.settled())
        if ending != -signal.SIGKILL:
            break
    assert ending == FINISHED
    assert torn > 4
    assert BEFORE in outcomes[:-1]
    assert AFTER in outcomes[:-1]


def half_written(folder):
    """A scene whose process was killed after it had replaced its first file and removed one."""
    scene = Scene(folder, "apply")

    def hook(event, arguments):
        if event == "os.remove" and arguments[0] == str(scene.root / "c"):
            kill()

    assert in_a_child(lambda: sys.addaudithook(hook), scene.act) == -signal.SIGKILL
    return scene


def test_a_kill_during_recovery_is_recovered_too(tmp_path):
    for step in count():
        scene = half_written(tmp_path / str(step))
        ending = in_a_child(at_step(step, kill), scene.journal.recover)
        assert scene.settled() == BEFORE
        if ending != -signal.SIGKILL:
            break
    assert (ending, step > 5) == (FINISHED, True)


def test_recovery_leaves_alone_what_the_user_has_changed_since(tmp_path):
    scene = half_written(tmp_path)
    (scene.root / "a").write_bytes(b"mine")
    scene.journal.recover()
    assert on_disk(scene.root) == BEFORE | {"a": b"mine"}


def test_recovery_takes_its_edit_out_from_among_the_users(tmp_path):
    workspace = lay_out(tmp_path / "project", {"left": "1\n2\n3\n", "right": "1\n2\n3\n"})
    journal = Journal(tmp_path / "undo", workspace.root)
    for path in ("left", "right"):
        workspace.edit(path, "1", "ours")
    write = lambda: journal.apply(workspace.change_set(), "run", "talk", "")  # noqa: E731
    assert in_a_child(killed_before_writing("right"), write) == -signal.SIGKILL
    (workspace.root / "left").write_text("ours\n2\nmine\n")
    journal.recover()
    assert on_disk(workspace.root) == {"left": b"1\n2\nmine\n", "right": b"1\n2\n3\n"}


def killed_before_writing(name):
    def hook(event, arguments):
        if event == "os.rename" and os.path.split(arguments[1])[1] == name:
            kill()

    return lambda: sys.addaudithook(hook)


@pytest.mark.parametrize("recovered", [False, True])
def test_rolling_back_a_cut_write_is_the_whole_undo(tmp_path, recovered):
    scene = Scene(tmp_path, "apply")
    finished = lay_out(scene.root, {})
    finished.write("earlier", "kept")
    scene.journal.apply(finished.change_set(), "finished", "talk", "")
    assert in_a_child(killed_before_writing("z"), scene.act) == -signal.SIGKILL
    if recovered:
        scene.journal.recover()
    reversal = scene.journal.undo()
    assert (reversal.run_id, reversal.rolled_back) == ("run", ("a", "b", "c", "new/c", "z"))
    assert on_disk(scene.root) == BEFORE | {"earlier": b"kept"}
    assert scene.journal.undo().run_id == "finished"


def test_an_error_at_any_step_is_reported_truly_and_taken_back_at_once(tmp_path):
    refusals = 0
    for step in count():
        scene = Scene(tmp_path / str(step), "apply")
        ending = in_a_child(at_step(step, fill_the_disk), scene.act)
        assert on_disk(scene.root) == {FINISHED: AFTER, REFUSED: BEFORE}[ending]
        scene.settled()
        refusals += ending == REFUSED
        if ending == FINISHED and step > 20:
            break
    assert refusals > 15


def test_a_write_that_the_system_cuts_off_changes_nothing(tmp_path):
    scene = Scene(tmp_path, "apply")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4_000, 4_000))  # noqa: E731
    assert in_a_child(limit, scene.act) == REFUSED
    assert on_disk(scene.root) == BEFORE
