import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.stored import PATCH, edit_events, finished_run, new_state, unfinished_run, unredacted

from agents.core.errors import ConfigError, StorageError
from agents.core.outcome import FileChange
from agents.core.report import RunReport
from protoagent.services.history import (
    find_run,
    interrupted_runs,
    open_conversation,
    recording,
    saved_state,
)
from protoagent.storage.retention import Retention
from protoagent.storage.stores import run_store

ROOT = Path("/projects/calc")


def mask(text):
    return text.replace("hunter2", "[redacted]")


def test_a_finished_run_leaves_its_report_and_no_checkpoint():
    folder = find_run(ROOT, finished_run(ROOT).run_id)
    assert folder.report() == RunReport.of(folder.events())
    assert folder.report().diffs == [PATCH]
    assert "text_delta" not in folder.events_file.read_text()
    assert not folder.checkpoint_file.exists()
    assert interrupted_runs(ROOT) == []


def test_records_are_redacted_and_private(home):
    state = new_state(ROOT, "Log in with hunter2")
    with recording(state, mask) as recorder:
        recorder.checkpoints.save(state)
        (find_run(ROOT, None).path / ".left-by-a-kill.tmp").write_text("hunter2")
        recorder.blobs.put("password: hunter2")
        for event in edit_events(state, "Used hunter2."):
            recorder.listener(event)
    assert find_run(ROOT, None).report().answer == "Used [redacted]."
    for path in home.rglob("*"):
        assert path.stat().st_mode & 0o077 == 0
        assert path.is_dir() or b"hunter2" not in path.read_bytes()


def test_a_checkpoint_holds_exact_bytes():
    state = new_state(ROOT, "Log in with hunter2")
    state.staged["a"] = FileChange(path="a", before=bytes(range(256)), after=b"hunter2\r\n")
    state.notes["name"] = "\udcff"
    with recording(state, mask) as recorder:
        recorder.checkpoints.save(state)
    assert saved_state(None, ROOT) == state


SAVER = """
from pathlib import Path
from support.stored import new_state, recording, unredacted
state = new_state(Path("/projects/calc"), "x" * 200_000)
with recording(state, unredacted) as recorder:
    while True:
        state.steps += 1
        recorder.checkpoints.save(state)
        if state.steps == 3:
            print(state.context.run_id, flush=True)
"""


def test_a_run_is_interrupted_only_once_its_process_is_dead():
    command, tests = [sys.executable, "-c", SAVER], Path(__file__).parents[2]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tests) as process:
        try:
            run_id = process.stdout.readline().strip()
            assert interrupted_runs(ROOT) == []
            with pytest.raises(ConfigError, match="still going"):
                saved_state(run_id, ROOT)
        finally:
            process.kill()
    assert [run.run_id for run in interrupted_runs(ROOT)] == [run_id]
    assert interrupted_runs(Path("/other")) == []
    assert saved_state(run_id[:6], ROOT).steps >= 3


def test_a_resumed_run_goes_on_after_its_torn_last_line():
    state = unfinished_run(ROOT)
    folder = find_run(ROOT, None)
    with folder.events_file.open("a") as file:
        file.write('{"type":"notice","te')
    with recording(saved_state(None, ROOT), unredacted) as recorder:
        for event in edit_events(state)[8:]:
            recorder.listener(event)
    assert len(list(folder.events())) == len(edit_events(state)) - 1
    assert folder.report().actions[0].decision.approved


def test_the_conversation_of_a_killed_first_run_can_be_opened():
    session_id = unfinished_run(ROOT).context.session_id
    assert open_conversation(ROOT, session_id).id == session_id


def test_a_run_is_resumed_by_one_process_and_only_once():
    state = unfinished_run(ROOT)
    with recording(state, unredacted) as recorder:
        with pytest.raises(StorageError, match="Another ProtoAgent"), recording(state, unredacted):
            pass
        recorder.listener(edit_events(state)[-1])
    with pytest.raises(StorageError, match="has finished"), recording(state, unredacted):
        pass


def test_what_cannot_be_resumed_says_why(home):
    with pytest.raises(ConfigError, match="no interrupted run"):
        saved_state(None, ROOT)
    with pytest.raises(ConfigError, match="ended completed"):
        saved_state(finished_run(ROOT).run_id, ROOT)
    run_id = unfinished_run(ROOT).context.run_id
    with pytest.raises(ConfigError, match="--cwd /projects/calc"):
        saved_state(run_id, Path("/other"))
    find_run(ROOT, run_id).checkpoint_file.write_text("{")
    with pytest.raises(StorageError, match="no saved state"):
        saved_state(run_id, ROOT)
    assert [path.read_text() for path in home.rglob("*.damaged-*")] == ["{"]


def test_a_damaged_report_is_set_aside_and_folded_from_the_events():
    folder = find_run(ROOT, finished_run(ROOT).run_id)
    folder.report_file.write_text("[]")
    assert folder.report().answer == "Fixed."
    assert len(list(folder.path.glob("report.json.damaged-*"))) == 1


def test_a_newer_run_is_refused_untouched_and_hides_no_other(caplog):
    newer = find_run(ROOT, unfinished_run(ROOT).context.run_id)
    newer.summary_file.write_text(json.dumps({"version": 99}))
    ours = finished_run(ROOT).run_id
    with pytest.raises(StorageError, match="format version 99"):
        find_run(ROOT, newer.path.name)
    assert interrupted_runs(ROOT) == []
    assert [run.run_id for run in run_store().summaries()] == [ours]
    assert "format version 99" in caplog.text
    Retention(runs=1, sweep_seconds=0).sweep(run_store())
    assert json.loads(newer.summary_file.read_text()) == {"version": 99}


def test_a_state_folder_that_takes_no_run_names_the_way_out(home):
    (home / "runs").write_text("")
    with pytest.raises(StorageError, match="PROTOAGENT_HOME"):
        finished_run(ROOT)


def test_a_failed_write_stops_the_run_at_its_next_save_and_spares_other_listeners(caplog):
    state = new_state(ROOT)
    first, *_, last = edit_events(state)
    with recording(state, unredacted) as recorder:
        recorder.checkpoints.save(state)
        find_run(ROOT, None).events_file.mkdir()
        recorder.listener(first)
        with pytest.raises(StorageError, match=r"events\.jsonl"):
            recorder.checkpoints.save(state)
        recorder.listener(last)
    assert "record is incomplete" in caplog.text
    assert interrupted_runs(ROOT) == []


def test_a_long_result_is_readable_in_later_turns_while_its_run_is_kept():
    first = new_state(ROOT)
    with recording(first, unredacted) as recorder:
        keys = [recorder.blobs.put("one\r\né")]
    with recording(first, unredacted) as resumed:
        keys.append(resumed.blobs.put("two"))
    with recording(new_state(ROOT), unredacted) as later:
        later.blobs.put("three")
        assert [later.blobs.get(key) for key in keys] == ["one\r\né", "two"]
        assert later.blobs.get("../run") is None
        assert later.blobs.get(keys[0] + "0") is None
        shutil.rmtree(run_store().folder(first.context.run_id).path)
        assert later.blobs.get(keys[0]) is None


def aged_runs(count):
    ids = [finished_run(ROOT).run_id for _ in range(count)]
    for age, run_id in enumerate(ids):
        for path in run_store().folder(run_id).path.iterdir():
            os.utime(path, (1000 + age, 1000 + age))
    return ids


def kept_runs():
    return {folder.path.name for folder in run_store().folders()}


@pytest.mark.parametrize(("limits", "kept"), [({"runs": 2}, 2), ({"size": 1}, 1), ({}, 4)])
def test_the_oldest_runs_go_first(limits, kept):
    ids = aged_runs(4)
    Retention(sweep_seconds=0, **limits).sweep(run_store())
    assert kept_runs() == set(ids[-kept:])


def test_quick_turns_share_one_sweep():
    ids = aged_runs(2)
    Retention(runs=1).sweep(run_store())
    assert kept_runs() == set(ids)


def test_a_live_run_outlasts_retention():
    state = new_state(ROOT)
    with recording(state, unredacted):
        os.utime(find_run(ROOT, None).summary_file, (0, 0))
        newest = aged_runs(2)[-1]
        Retention(runs=1, sweep_seconds=0).sweep(run_store())
    assert kept_runs() == {state.context.run_id, newest}
