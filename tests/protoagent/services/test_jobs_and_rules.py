"""Background jobs, shared commands and allow rules, through a session or the command line."""

import json
import os

import pytest
from support.command import Terminal, on, protoagent
from support.deck import Project, python
from support.server import ModelServer

from agents.testing import call
from protoagent.services.options import Options
from protoagent.services.session import Session

SERVE = python(
    "import os, time; open('pid', 'w').write(str(os.getpid())); "
    "print('\\rload 1\\rload 2\\nready', flush=True); time.sleep(600)"
)
START = call("verifier", command=SERVE, background=True)
READ = call("job", id=1, timeout_seconds=0.1)
REQUEST = "Run `python serve.py` in the background"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr("agents.tools.jobs.WAIT_SECONDS", 60)


def opened(project, server):
    options = Options(project.root, "compatible/model", server.url, approve="all")
    return Session(options, project.events.append, None)


def is_alive(project):
    try:
        os.kill(int(project.read("pid")), 0)
    except ProcessLookupError:
        return False
    return True


def results(project):
    return [event.result.text for event in project.seen("tool_finished")]


async def test_a_job_outlasts_its_run_and_the_model_can_read_and_stop_it(project):
    with ModelServer(START, "Started.", READ, call("job", id=1, stop=True), "Stopped.") as server:
        async with opened(project, server) as session:
            started = await session.tasks.run(REQUEST)
            assert is_alive(project)
            stopped = await session.tasks.run("Is it still needed?")
            assert not is_alive(project)
    first, second, third = results(project)
    assert first.startswith("load 2\nready\n") and second.startswith("No new output.")
    assert third.endswith("was stopped by the model.")
    assert [r.receipt.background[SERVE] for r in (started, stopped)] == ["running", "stopped"]
    assert (started.status, stopped.status) == ("completed", "completed")
    assert [event.running for event in project.seen("background_changed")] == [{1: SERVE}, {}]


async def test_a_job_that_fails_at_once_is_a_failed_command(project):
    with ModelServer(call("verifier", command="exit 3", background=True), "Up.", "Up.") as server:
        async with opened(project, server) as session:
            report = await session.tasks.run("Run `exit 3` in the background")
    assert (report.status, report.receipt.exit_codes) == ("incomplete", {"exit 3": 3})


async def test_the_model_hears_once_of_a_job_that_the_user_stopped(project):
    with ModelServer(START, "Started.", "No.", "No.") as server:
        async with opened(project, server) as session:
            await session.tasks.run(REQUEST)
            background = session.project.background
            await background.stop(background.find(1), "by the user")
            for _ in range(2):
                await session.tasks.run("Is it up?")
    assert json.dumps(server.requests[-1]).count("was stopped by the user") == 1


def test_a_job_ends_with_protoagent_which_says_so_and_keeps_its_json_whole(project):
    with ModelServer(START, "Started.", "No.") as server:
        options = ("--approve", "all", "--json", *on(server))
        done = protoagent("run", REQUEST, *options, cwd=project.root)
        protoagent("run", "Is it up?", "--continue", *options, cwd=project.root)
    assert "was stopped because" in json.dumps(server.requests[-1])
    assert json.loads(done.stdout.splitlines()[-1])["type"] == "run_finished"
    assert "was stopped because ProtoAgent is closing" in done.stderr
    assert not (project.root / "pid").exists() or not is_alive(project)


async def test_the_model_sees_only_the_users_commands_that_they_share(project):
    with ModelServer("Seen.") as server:
        async with opened(project, server) as session:
            await session.shell("echo pri''vate")
            await session.shell("echo sha''red; exit 2", share=True)
            await session.tasks.run("What does that mean?")
    sent = json.dumps(server.requests)
    assert "shared\\nExit status 2." in sent and "private" not in sent


def test_a_prefix_is_allowed_at_the_prompt_and_can_be_listed_and_removed(project):
    def ran():
        touches = (call("verifier", command=c) for c in ("touch b.txt", "touch c.txt; touch d.txt"))
        with ModelServer(*touches, "Done.") as server:
            return protoagent("run", "What happens?", *on(server), cwd=project.root).stdout

    with (
        ModelServer(call("verifier", command="touch a.txt"), "Done.") as server,
        Terminal("run", "What happens?", *on(server), cwd=project.root) as terminal,
    ):
        terminal.expect("all that start with `touch`", "s")
        assert terminal.finish() == 0
    assert protoagent("allow", cwd=project.root).stdout == "touch …\n"
    assert "Ran: touch b.txt" in ran() and not (project.root / "c.txt").exists()
    assert protoagent("allow", "remove", "touch", cwd=project.root).returncode == 0
    assert "Ran:" not in ran()


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("add", "python", "-m", "pytest"), 0, "start with `python -m pytest`"),
        (("add", "python"), 2, "could run anything"),
        (("add", "ls | wc"), 2, "no pipe"),
        (("remove", "ls"), 2, "There is no rule"),
    ],
)
def test_rules_from_the_command_line(project, words, code, said):
    done = protoagent("allow", *words, cwd=project.root)
    assert done.returncode == code and said in done.stdout + done.stderr
