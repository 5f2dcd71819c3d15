"""Undo tells what commands and jobs wrote from what the user saved meanwhile."""

import asyncio
import os
from contextlib import suppress
from functools import partial

import pytest
from support.sandbox import needs_sandbox

from agents.core.outcome import FileChange
from agents.core.state import RunContext, RunState
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Verifier
from agents.workspace.journal import Journal, UndoError


class Bench:
    def __init__(self, folder):
        (root := folder / "project").mkdir()
        for name in ("its", "mine"):
            (root / name).write_text("old\n")
        self.root, self.journal = root, Journal(folder / "undo", root)
        self.verifier = Verifier(root, {"PATH": os.defpath}, 60, journal=self.journal)
        self.state = RunState(request="Do it", lead="solo", context=RunContext(session_id="talk"))

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_text() for path in found}

    async def run(self, command, saved):
        async with self.verifier.watching(command, self.state):
            await self.verifier.runner.command(command, 60, lambda text: None)
            (self.root / saved).write_text("saved\n")

    async def start(self, command):
        start = partial(self.verifier.background.start, command, self.root, os.environ, "talk")
        return await self.verifier.watch.follow(start, self.state.context)

    def edit(self, path):
        change = FileChange(path=path, before=None, after=b"edit\n")
        self.journal.apply(ChangeSet.of([change]), "later", "talk", "A later run")


@pytest.fixture
async def bench(tmp_path):
    yield (made := Bench(tmp_path))
    await made.verifier.stop()


@needs_sandbox
async def test_undo_leaves_a_file_that_the_user_saved_until_told_to_take_everything(bench):
    await bench.run("mkdir out && date > out/new && echo new > its", saved="mine")
    assert bench.state.receipt.changed_by_commands == ["its", "out/new"]
    assert "mine" not in bench.journal.changed_by("talk").diff
    assert bench.journal.undo().spared == ("mine",)
    assert bench.files() == {"its": "old\n", "mine": "saved\n"}
    bench.journal.undo(everything=True)
    assert bench.files() == {"its": "old\n", "mine": "old\n"}


@needs_sandbox
async def test_a_file_that_both_wrote_is_left_and_the_next_undo_goes_on(bench):
    bench.edit("earlier")
    await bench.run("echo new > its", saved="its")
    assert bench.journal.undo().spared == ("its",)
    bench.journal.undo()
    assert bench.files() == {"its": "saved\n", "mine": "old\n"}


@pytest.mark.parametrize(("brief", "spared"), [(0, ("its", "mine")), (60, ())])
async def test_with_no_sandbox_only_a_brief_command_is_credited(bench, monkeypatch, brief, spared):
    monkeypatch.setattr("agents.workspace.authorship.BRIEF_SECONDS", brief)
    bench.verifier.rehearses = False
    await bench.run("echo new > its", saved="mine")
    assert bench.journal.undo().spared == spared


@needs_sandbox
async def test_a_jobs_later_writes_are_undone_with_its_run_and_no_one_elses(bench, tmp_path):
    # The sandbox does not show this file, so only the real job waits.
    (hold := tmp_path / "hold").touch()
    job = await bench.start(f"while [ -e {hold} ]; do sleep 0.02; done; echo new > its; : > log")
    bench.edit("edited")
    (bench.root / "mine").write_text("saved\n")
    await bench.verifier.watch.catch_up()
    hold.unlink()
    while job.finished is None:
        await asyncio.sleep(0.02)
    await bench.verifier.watch.catch_up()
    assert [change.path for change in bench.journal.undo().changes.changes] == ["edited"]
    assert bench.journal.undo().spared == ("mine",)
    assert bench.files() == {"its": "old\n", "mine": "saved\n"}


@needs_sandbox
async def test_undo_does_not_delete_the_users_edit_of_a_file_that_a_running_job_made(bench):
    await bench.start("echo made > config.tmp; mv config.tmp config; sleep 600")
    while not (config := bench.root / "config").exists():
        await asyncio.sleep(0.02)
    await bench.verifier.watch.catch_up()
    bench.verifier.rehearses = False
    config.write_text("edited\n")
    await bench.verifier.watch.catch_up()
    with suppress(UndoError):
        bench.journal.undo()
    assert bench.files()["config"] == "edited\n"
    bench.journal.undo(everything=True)
    assert not config.exists()


async def test_the_users_many_saves_beside_a_server_are_one_entry_and_never_undone(bench):
    bench.verifier.rehearses = False
    await bench.start("sleep 600")
    for number in range(3):
        (bench.root / "mine").write_text(f"{number}\n")
        await bench.verifier.watch.catch_up()
    assert len(bench.journal.writes_since(0, "talk", ())) == 1
    assert (bench.journal.undo().spared, bench.files()["mine"]) == (("mine",), "2\n")
