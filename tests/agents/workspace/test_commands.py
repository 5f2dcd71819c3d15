import asyncio
import os
import socket

import pytest
from filelock import FileLock
from support.deck import python
from support.sandbox import needs_sandbox

from agents.core.state import FileChange
from agents.workspace.checks import Check, Verifier, suggest_check
from agents.workspace.commands import KEPT_CHARACTERS, Finished, plain_argv, run_command
from agents.workspace.failures import only_old_failures


def verifier(root, *commands, seconds=60, **more):
    return Verifier(root, os.environ, seconds, [Check(c, True) for c in commands], **more)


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
    events = []
    done = await verifier(tmp_path).run("cat; echo out; echo err >&2; exit 3", events.append)
    assert done.report == "out\nerr\nExit status 3."
    assert "".join(event.text for event in events) == done.output


async def test_endless_output_keeps_its_start_and_end(tmp_path):
    done = await verifier(tmp_path).run(python("print('a', 'x' * 5_000_000, 'z')"), ignore)
    assert done.output.startswith("a x")
    assert done.output.endswith("x z\n")
    assert len(done.output) < 3 * KEPT_CHARACTERS


async def test_the_time_limit_stops_a_command(tmp_path):
    done = await verifier(tmp_path, seconds=0.1).run("sleep 60", ignore)
    assert "time limit" in done.report


async def test_a_command_that_cannot_start_fails_and_says_so(tmp_path):
    done = await run_command(["true"], tmp_path / "gone", {}, 1, ignore)
    assert (done.code, "could not be started" in done.report) == (126, True)


async def test_a_cancel_ends_the_whole_process_group(tmp_path):
    hold = "import filelock, time; l = filelock.FileLock('held'); l.acquire(); print(flush=True)"
    holding = asyncio.Event()
    command = python(hold + "; time.sleep(600)") + " & wait"
    task = asyncio.create_task(verifier(tmp_path).run(command, lambda event: holding.set()))
    await holding.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    with FileLock(tmp_path / "held", timeout=20) as lock:
        assert lock.is_locked


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_a.py::test_{} - assert 1 == 2",
        "FAIL: test_{} (tests.A)",
        "--- FAIL: Test_{} (0.00s)",
        "test a::{} ... FAILED",
        "test src/lib.rs - {} (line 3) ... FAILED",
        "FAIL\tx.org/{} [build failed]",
        "not ok 3 - {}",
        "  ✕ adds {} (3 ms)",
        "a.py:12: error: {} is not defined",
    ],
)
def test_new_failures_are_told_from_old_ones(line):
    def failing(*names, seconds):
        return Finished(1, "\n".join([*map(line.format, names), f"took {seconds} s"]), seconds)

    before = failing("old", "older", seconds=1.5)
    assert only_old_failures(before, failing("old", seconds=2.25))
    assert not only_old_failures(before, failing("old", "new", seconds=1.5))


def test_much_blank_output_is_read_without_a_stall():
    padded = Finished(1, "\n" * KEPT_CHARACTERS + f"FAIL a{' ' * KEPT_CHARACTERS}b", 1)
    assert only_old_failures(Finished(1, "FAIL a b", 1), padded)


@pytest.mark.parametrize("code", [None, 127])
def test_a_check_that_never_ran_to_its_end_is_no_old_failure(code):
    assert not only_old_failures(Finished(code, "", 1), Finished(code, "", 1))


@pytest.mark.parametrize(
    ("path", "text", "command"),
    [
        ("Cargo.toml", "", "cargo test"),
        ("go.mod", "", "go test ./..."),
        ("package.json", '\ufeff{"scripts": {"test": "jest"}}', "npm test"),
        ("package.json", "[]", None),
        ("test_a.py", "", "python3 -m pytest -q"),
    ],
)
def test_a_check_is_suggested_from_the_projects_files(tmp_path, path, text, command):
    (tmp_path / path).write_text(text)
    assert suggest_check(tmp_path) == command


@needs_sandbox
async def test_a_rehearsal_sees_the_staged_change_and_leaves_no_trace(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    (root / "old.txt").write_text("old")
    (root / "go.sh").write_text("#!/bin/sh\nexit 1\n")
    (root / "go.sh").chmod(0o755)
    script = b"#!/bin/sh\ntest ! -e old.txt && cat new/a.txt && touch made ../outside\n"
    changes = [
        FileChange(path="go.sh", before=b"", after=script),
        FileChange(path="old.txt", before=b"old", after=None),
        FileChange(path="new/a.txt", before=None, after=b"fresh"),
    ]
    [result] = await verifier(root, "./go.sh || test -e made").rehearse(changes, {}, ignore)
    assert result.outcome == "passed"
    assert "fresh" in result.output
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["go.sh", "old.txt", "project"]


@needs_sandbox
async def test_a_change_is_not_blamed_for_what_the_sandbox_will_not_write(tmp_path):
    changes = [FileChange(path="new", before=None, after=b"")]
    building = verifier(tmp_path, "test ! -e new || LC_ALL=C touch /usr/cached")
    assert await building.rehearse(changes, {}, ignore) == []


@needs_sandbox
async def test_a_rehearsal_has_no_secrets_no_state_and_no_network(tmp_path, home):
    (tmp_path / ".env").write_text("canary")
    (home / "keys").write_text("canary")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        connect = f"import socket; print('refused', socket.socket().connect_ex({address}))"
        look = f"cat .env {home}/keys; test -w /usr && echo canary; {python(connect)}"
        [result] = await verifier(tmp_path, look, private=[home]).rehearse([], {}, ignore)
    assert "canary" not in result.output
    assert "refused 111" in result.output


@pytest.mark.parametrize("command", ["source ./go && [[ -f go ]]", "./go"])
async def test_a_command_runs_as_it_would_in_the_users_shell(tmp_path, command):
    (tmp_path / "go").write_text("echo went\n")
    (tmp_path / "go").chmod(0o755)
    assert (await verifier(tmp_path).run(command, ignore)).report == "went\nExit status 0."


@needs_sandbox
async def test_a_rehearsal_in_a_subfolder_still_finds_the_repository(tmp_path):
    await verifier(tmp_path).run("git init && mkdir sub", ignore)
    [result] = await verifier(tmp_path / "sub", "git status").rehearse([], {}, ignore)
    assert result.outcome == "passed"
