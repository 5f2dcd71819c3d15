import asyncio
import os

import pytest
from filelock import FileLock
from support.deck import python

from agents.workspace.commands import KEPT_CHARACTERS, command_argv, plain_argv, run_command


def run(root, command, on_output, seconds=60):
    return run_command(command_argv(command, os.environ), root, os.environ, seconds, on_output)


def ignore(event):
    pass


@pytest.mark.parametrize(
    "tail",
    ["&& touch m", "; touch m", "| tee m", "& touch m", "\ntouch m", "$(touch m)", "`x`", "> m"],
)
def test_chaining_substitution_and_redirection_can_never_be_always_allowed(tail):
    assert plain_argv(f"ls {tail}") == ()


@pytest.mark.parametrize("command", ["find . -exec touch m {} +", "A=1 ls", "ls 'open", "ls *"])
def test_nor_can_anything_else_that_needs_a_shell(command):
    assert plain_argv(command) == ()


def test_a_plain_command_is_its_whole_argument_list():
    assert plain_argv("pytest  -k 'a or b'") == ("pytest", "-k", "a or b")


async def test_output_streams_and_there_is_no_input(tmp_path):
    pieces = []
    done = await run(tmp_path, "cat; echo out; echo err >&2; exit 3", pieces.append)
    assert done.report == "out\nerr\nExit status 3."
    assert "".join(pieces) == done.output


async def test_endless_output_keeps_its_start_and_end(tmp_path):
    done = await run(tmp_path, python("print('a', 'x' * 5_000_000, 'z')"), ignore)
    assert done.output.startswith("a x")
    assert done.output.endswith("x z\n")
    assert len(done.output) < 3 * KEPT_CHARACTERS


async def test_the_time_limit_stops_a_command(tmp_path):
    done = await run(tmp_path, "sleep 60", ignore, seconds=0.1)
    assert "time limit" in done.report


async def test_a_command_that_cannot_start_fails_and_says_so(tmp_path):
    done = await run_command(["true"], tmp_path / "gone", {}, 1, ignore)
    assert (done.code, "could not be started" in done.report) == (126, True)


async def test_a_cancel_ends_the_whole_process_group(tmp_path):
    hold = "import filelock, time; l = filelock.FileLock('held'); l.acquire(); print(flush=True)"
    holding = asyncio.Event()
    command = python(hold + "; time.sleep(600)") + " & wait"
    task = asyncio.create_task(run(tmp_path, command, lambda event: holding.set()))
    await holding.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    with FileLock(tmp_path / "held", timeout=20) as lock:
        assert lock.is_locked


@pytest.mark.parametrize("command", ["source ./go && [[ -f go ]]", "./go"])
async def test_a_command_runs_as_it_would_in_the_users_shell(tmp_path, command):
    (tmp_path / "go").write_text("echo went\n")
    (tmp_path / "go").chmod(0o755)
    assert (await run(tmp_path, command, ignore)).report == "went\nExit status 0."
