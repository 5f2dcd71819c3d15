import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.command import PROTOAGENT, Terminal, on, protoagent
from support.deck import ADD_WORKS, CALC, DELEGATE, FIX_ADD, FIX_DOUBLE, FIXING, Project
from support.sandbox import needs_sandbox
from support.server import ModelServer, Raw, closed_url

from agents.testing import call

FIXED = CALC.replace("a - b", "a + b")
EXPLORING = (call("explorer", task="Find add"), call("search", pattern="def add"), "calc.py:1")
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def run(project, script, *options, task="Fix add", **more):
    with ModelServer(*script) as server:
        done = protoagent("run", task, *on(server), *options, cwd=project.root, **more)
    done.requests = server.requests
    return done


def test_three_agents_make_a_change_and_the_receipt_goes_to_standard_output(project):
    project.write("agents/__init__.py", "raise SystemExit('the project was imported')\n")
    done = run(project, (*EXPLORING, *FIXING), "--approve", "edits")
    assert (done.returncode, project.read()) == (0, FIXED)
    assert done.stdout.startswith(
        "It adds now.\n\nCompleted. Not tested.\nModified calc.py (+1 -1)\nChecks: not tested\n[x] "
    )
    assert "(changed calc.py)\n7 requests" in done.stdout
    assert "+    return a + b" in done.stderr


def test_json_is_one_event_a_line_and_ends_with_the_outcome(project):
    done = run(project, FIXING, "--approve", "edits", "--json")
    first, *_, last = map(json.loads, done.stdout.splitlines())
    assert first["type"] == "run_started"
    wanted = {"type": "run_finished", "status": "completed", "changed": ["calc.py"]}
    assert last.items() >= wanted.items()


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        (("Fixed it.", "Fixed it."), 3, "No files were changed, whatever the model says."),
        ((call("report_blocker", reason="It is right."),), 4, "Blocked: It is right."),
        (FIXING, 5, "Denied"),
    ],
)
def test_an_unmet_contract_has_its_own_exit_code(project, script, code, said):
    done = run(project, script)
    assert (done.returncode, project.read()) == (code, CALC)
    assert said in done.stdout
    assert "The run ended here" not in done.stderr


def test_approve_none_prints_a_diff_that_git_can_apply(project):
    (project.root / "calc.py").write_bytes(CALC.replace("\n", "\r\n").encode("utf-8-sig"))
    done = run(project, FIXING, "--approve", "none")
    assert (done.returncode, project.read()) == (5, "\ufeff" + CALC)
    subprocess.run(["git", "apply"], cwd=project.root, input=done.stdout.encode(), check=True)
    assert project.read() == "\ufeff" + FIXED


def test_a_refused_connection_names_the_address(project):
    url = closed_url()
    options = ["--model", "compatible/m", "--base-url", url, "--json"]
    done = protoagent("run", "Fix add", *options, cwd=project.root)
    last = json.loads(done.stdout.splitlines()[-1])
    assert (done.returncode, last["status"]) == (1, "failed")
    assert url in last["reason"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", " "], "empty"),
        (["run", "Hi", "--model", "nosuch/model"], "nosuch"),
        (["run", "Hi", "--model", "compatible/m", "--agent", "nobody"], "solo"),
        (["run", "Hi", "--model", "compatible/m", "--check", ""], "--check"),
        (["--approve", "all", "run", "Hi"], "after the command"),
        (["runs", "resume"], "no interrupted run"),
        ([], "needs a terminal"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_to_do(project, arguments, said):
    done = protoagent(*arguments, cwd=project.root)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_task_on_standard_input_may_have_a_bom_and_crlf_but_not_utf_16(project):
    done = run(project, ["It subtracts."], task="-", input="\ufeffWhat is\r\nadd?\r\n".encode())
    assert json.dumps(done.requests[0]["messages"][-1]).count("What is\\nadd?") == 1
    refused = run(project, [], task="-", input="What is add?".encode("utf-16"))
    assert (refused.returncode, "UTF-8" in refused.stderr) == (2, True)


def test_control_characters_reach_the_terminal_only_as_escapes(project):
    sly = call("edit_file", path="calc.py", old="a - b", new="a + b  # \x1b[2K\u202e")
    done = run(project, (DELEGATE, sly, "Edited.", "Done\x9b."), "--approve", "edits")
    assert "\\x1b[2K\\u202e" in done.stderr
    assert not {"\x1b", "\u202e", "\x9b"} & set(done.stdout + done.stderr)
    assert "\x1b[2K\u202e" in project.read()


def test_commands_never_see_provider_keys(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary-0123456789")
    done = run(project, (call("verifier", command="env"), "Seen."), "--approve", "all", task="Why?")
    assert "PATH=" in json.dumps(done.requests[-1])
    assert "canary" not in json.dumps(done.requests[-1])


@pytest.mark.parametrize(("key", "code", "text"), [("y", 0, FIXED), ("n", 5, CALC)])
def test_at_a_terminal_only_y_writes(project, key, code, text):
    with (
        ModelServer(*FIXING) as server,
        Terminal("run", "Fix add", *on(server), cwd=project.root) as terminal,
    ):
        terminal.expect("Apply?", "perhaps")
        terminal.expect("Apply?", key)
        assert (terminal.finish(), project.read()) == (code, text)
    assert terminal.text.count("It adds now.") == (key == "y")


def test_always_allow_holds_for_that_argument_list_in_later_runs(project):
    listing = call("verifier", command="ls", outside=True)
    with (
        ModelServer(listing, "Listed.") as server,
        Terminal("run", "What is here?", *on(server), cwd=project.root) as terminal,
    ):
        terminal.expect("Allow?", "a")
        assert terminal.finish() == 0
    others = [call("verifier", command=text, outside=True) for text in ("ls && touch m", "ls -a")]
    done = run(project, (listing, *others, "Listed."), task="What is here?")
    assert [line for line in done.stdout.splitlines() if line.startswith("Ran")] == ["Ran: ls"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_exits_130_and_leaves_the_conversation_usable(project, ending):
    never = threading.Event()
    hanging = Raw([{"choices": [{"delta": {"content": "Thinking"}}]}, never])
    with ModelServer(hanging, "Fine.") as server:
        with Terminal("run", "What is add?", *on(server), cwd=project.root) as terminal:
            terminal.expect("Thinking")
            terminal.process.send_signal(ending)
            assert terminal.finish() == 130
        never.set()
        done = protoagent("run", "Why?", "--continue", *on(server), cwd=project.root)
    assert done.returncode == 0
    assert "What is add?" in json.dumps(server.requests[-1])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_that_was_cut_short_is_on_the_receipt_and_is_not_repeated(project, ending):
    slow = call("verifier", command="echo ran >> log; echo under$?way; sleep 5")
    with ModelServer(slow, "No idea.") as server:
        options = ("What is add?", "--approve", "all", *on(server))
        with Terminal("run", *options, cwd=project.root) as terminal:
            terminal.expect("under0way")
            terminal.process.send_signal(ending)
            terminal.finish()
        shown = terminal.text + protoagent("runs", "resume", cwd=project.root).stdout
    assert "Interrupted, outcome unknown: echo ran" in shown
    assert ("No files were changed" in shown, project.read("log")) == (False, "ran\n")


def test_json_ends_with_the_outcome_even_if_no_run_could_start(project, monkeypatch):
    monkeypatch.setenv("PROTOAGENT_HOME", str(project.root / "calc.py" / "state"))
    done = run(project, [], "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")


def test_a_state_folder_that_cannot_be_written_is_named_with_the_way_out(project, home):
    (home / "undo").touch()
    done = run(project, FIXING, "--approve", "edits")
    assert (done.returncode, project.read()) == (1, CALC)
    assert "PROTOAGENT_HOME" in done.stderr


def test_a_closed_output_pipe_ends_the_run_quietly(project):
    reader, writer = os.pipe()
    os.close(reader)
    with ModelServer(*FIXING) as server:
        command = [PROTOAGENT, "run", "Fix add", "--json", *on(server)]
        done = subprocess.run(command, cwd=project.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (130, b"")


@needs_sandbox
def test_three_files_with_a_failing_check_a_repair_a_rejected_hunk_and_an_undo(project):
    project.write("README.md", "# Calc\n")
    script = (
        *EXPLORING,
        DELEGATE,
        call("edit_file", path="calc.py", old="a - b", new="a * b"),
        FIX_DOUBLE,
        call("edit_file", path="README.md", old="# Calc", new="# Calc\n\nIt adds."),
        call("write_file", path="docs/add.md", content="`add` returns the sum.\n"),
        "Edited three files.",
        call("edit_file", path="calc.py", old="a * b", new="a + b"),
        "Repaired add.",
        "add returns the sum now.",
    )
    with (
        ModelServer(*script) as server,
        Terminal("run", "Fix add", "--check", ADD_WORKS, *on(server), cwd=project.root) as terminal,
    ):
        terminal.expect("Repair 1 of 2")
        terminal.expect("Apply?", "p")
        for key in "yyny":
            terminal.expect("Keep this?", key)
        assert terminal.finish() == 0
    assert "Completed in part" in terminal.text
    assert (project.read(), project.read("README.md")) == (FIXED, "# Calc\n\nIt adds.\n")
    assert protoagent("undo", cwd=project.root).returncode == 0
    assert sorted(path.name for path in project.root.iterdir()) == ["README.md", "calc.py"]
    assert (project.read(), project.read("README.md")) == (CALC, "# Calc\n")


def test_a_reason_and_an_answer_can_be_typed_at_the_prompt(project):
    script = (call("ask_user", question="Which one?"), DELEGATE, FIX_DOUBLE, "Ok.", FIX_ADD, "Ok.")
    with (
        ModelServer(*script, "Done.") as server,
        Terminal("run", "Fix it", "--json", *on(server), cwd=project.root) as terminal,
    ):
        terminal.expect("> ", "The first")
        terminal.expect("Apply?", "r")
        terminal.expect("different?", "Also add")
        terminal.expect("Apply?", "y")
        assert terminal.finish() == 0
    assert "The first" in json.dumps(server.requests[1])
    assert "Also add" in json.dumps(server.requests[4])


def example(name, *arguments, server, cwd):
    command = [sys.executable, EXAMPLES / name, *arguments, "compatible/model", server.url]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def test_the_booking_example_is_nudged_until_it_books(tmp_path):
    with ModelServer("Booked!", call("book", guests=2, time="19:30"), "See you.") as server:
        assert example("booking_agent.py", server=server, cwd=tmp_path) == "completed See you.\n"


def test_the_approver_example_sends_a_long_diff_back(project):
    long = call("write_file", path="long.txt", content="line\n" * 50)
    drop = call("delete_file", path="long.txt")
    with ModelServer(DELEGATE, FIX_ADD, long, "Ok.", drop, "Ok.", "Done.") as server:
        printed = example("custom_approver.py", "Fix add", server=server, cwd=project.root)
    assert printed == "completed ['calc.py']\n"
