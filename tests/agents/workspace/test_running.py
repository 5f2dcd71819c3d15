import asyncio
import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from support.deck import python

from agents.workspace.commands import Ending, command_argv, run_command, start
from agents.workspace.supervisor import MARK, descendants_by_ps

HOLD = python(
    "import fcntl, os, time; os.fork() and os._exit(0); os.setsid(); f = open('held', 'w');"
    "fcntl.flock(f, fcntl.LOCK_EX); print('holding', flush=True); time.sleep(60)"
)
"""Leaves its parent and its process group, and holds a lock for as long as it lives."""


async def run(folder, command, **variables):
    environment = {**os.environ, **variables}
    return await run_command(command_argv(command, environment), folder, environment, 30, len)


def is_released(folder):
    with FileLock(folder / "held", timeout=20) as lock:
        return lock.is_locked


async def test_a_started_command_has_an_id_and_is_killed_with_all_that_it_started(tmp_path):
    holding = asyncio.Event()
    argv = command_argv(f"{HOLD}; sleep 60", os.environ)
    command = await start(argv, tmp_path, os.environ, lambda text: holding.set())
    other = await start(["true"], tmp_path, os.environ, len)
    await holding.wait()
    command.kill()
    assert command.id != other.id
    assert (await other.wait()).ending is Ending.EXITED
    done = await command.wait()
    assert (done.ending, done.code, done.output.strip()) == (Ending.KILLED, None, "holding")
    assert is_released(tmp_path)


def test_no_process_outlives_a_program_that_is_killed_outright(tmp_path):
    program = (
        "import asyncio, os, sys; from agents.workspace.commands import run_command;"
        "asyncio.run(run_command(['sh', '-c', sys.argv[1]], '.', os.environ, 60, print))"
    )
    argv = [sys.executable, "-uc", program, f"{HOLD}; sleep 60"]
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        assert b"holding" in parent.stdout.readline()
        parent.kill()
    assert is_released(tmp_path)


@pytest.mark.skipif(not shutil.which("/bin/ps"), reason="needs ps")
def test_without_proc_a_process_that_left_the_group_is_known_by_its_mark(tmp_path):
    mark = f"test-{os.getpid()}"
    argv = [sys.executable, "-uc", "print(); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, env={MARK: mark}, start_new_session=True, **pipes) as child:
        child.stdout.readline()
        found = descendants_by_ps(-1, mark)
        child.communicate(b"\n")
    assert list(found) == [child.pid]


async def test_the_result_says_that_a_background_job_was_stopped(tmp_path):
    done = await run(tmp_path, "nohup sleep 60 >/dev/null 2>&1 &")
    assert (done.code, done.left_jobs) == (0, True)
    assert "background job" in done.report
    assert not (await run(tmp_path, "sleep 0 & wait")).left_jobs


@pytest.mark.parametrize("argv", [["no-such-program"], ["echo", "\0"]])
async def test_a_command_that_cannot_start_is_told_from_one_that_fails(tmp_path, argv):
    assert (await run_command(argv, tmp_path, os.environ, 30, len)).ending is Ending.NOT_STARTED
    assert (await run(tmp_path, "exit 126")).ending is Ending.EXITED


async def test_no_editor_is_waited_for_however_it_is_configured(tmp_path):
    git = "git -c user.name=A -c user.email=a@example.org -c core.editor='sleep 60;'"
    git += " -c sequence.editor='sleep 60;'"
    steps = [
        "init",
        "commit --allow-empty -m a",
        "commit --allow-empty --amend",
        "rebase -i --root",
    ]
    command = " && ".join(f"{git} {step}" for step in steps) + " && $EDITOR a && $VISUAL a"
    editors = dict.fromkeys(["EDITOR", "VISUAL", "GIT_EDITOR"], "sleep 60;")
    assert (await run(tmp_path, command, **editors)).code == 0


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("".join(f"\rcopied {n} of 900" for n in range(901)) + "\nend", "copied 900 of 900\nend"),
        ("one\r\ntwo\r\r\n", "one\ntwo\n"),
        ("\x1b[1;31mred\x1b(B\x1b[0m \x1b]8;;file:a\x1b\\link\x1b]8;;\x07", "red link"),
        ("1%\x1b[2K\x1b[1G2%\r\x1b[K", "2%"),
    ],
    ids=["frames", "crlf", "colours", "erased"],
)
async def test_output_is_the_last_frame_of_each_line_without_codes(tmp_path, printed, kept):
    (tmp_path / "printed").write_bytes(printed.encode())
    assert (await run(tmp_path, "cat printed")).output == kept


@pytest.mark.parametrize(
    ("command", "code", "output"),
    [
        ("sh -c 'exit 3' | tail -1", 3, ""),
        ("false | cat && echo next", 1, "next\n"),
        ("false | head -1", 1, ""),
        ("false | cat > log", 1, ""),
        ("(cd . && false | cat)", 1, ""),
        ("set -eu; false | yes | head -1 # note", 1, "y\n"),
        ("true | (exit 4)", 4, ""),
        ("yes | head -1 && echo next", 0, "y\nnext\n"),
        ("yes | grep -q y", 0, ""),
        (python("while True: print(1)") + " | head -1", 0, None),
        ("false | cat || true", 0, ""),
        ("! false | grep x", 0, ""),
        ('test "$(grep x /dev/null | wc -l)" -eq 0', 0, ""),
        ("echo 'false | cat; true' > lib; source ./lib", 0, ""),
        ("echo a | cat; mkdir d && echo $_; false; echo $?", 0, "a\nd\n1\n"),
        ("true | cat; (exit 2) | (exit 5); echo ${PIPESTATUS[@]}", 0, "2 5\n"),
    ],
)
async def test_a_pipe_fails_if_a_stage_does_but_not_when_cut_short(tmp_path, command, code, output):
    done = await run(tmp_path, command)
    assert done.code == code
    assert output in (None, done.output)
