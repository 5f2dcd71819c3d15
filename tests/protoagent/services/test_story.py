import pytest

from agents.core import events
from agents.core.messages import ToolCall, ToolResultMessage
from agents.core.outcome import CheckResult, FileStat, Obligation, Receipt
from protoagent.services.story.calls import describe_call
from protoagent.services.story.closing import closing_lines
from protoagent.services.story.errors import error_excerpt
from protoagent.services.story.narrator import Narrator

PACK = events.PackBuilt(items=(events.PackItem(path="a.py", start=1, end=2, reason=""),), tokens=9)
NOISE = "".join(f"step {n} of the build\n" for n in range(40))


class Steps(list):
    def show(self, step):
        self += [step] * (step not in self)

    def show_output(self, step, text):
        pass


def told(*happened):
    narrator = Narrator(steps := Steps())
    for event in happened:
        narrator.on_event(event)
    return steps


def started(frame, call_id, name, **arguments):
    call = ToolCall(id=call_id, name=name, arguments=arguments)
    return events.ToolStarted(call=call, frame_id=frame, call_id=call_id)


def finished(frame, call_id, text="", **facts):
    result = ToolResultMessage.of(text, tool_call_id=call_id, tool_name="", **facts)
    return events.ToolFinished(result=result, frame_id=frame, call_id=call_id)


def worker(frame, call_id, task):
    origin = {"frame_id": frame, "call_id": call_id, "parent_frame_id": "lead"}
    return events.AgentStarted(agent="explorer", task=task, **origin)


def test_workers_side_by_side_keep_their_own_results_even_with_the_same_call_ids():
    steps = told(
        started("lead", "1", "explorer", task="Find A"),
        started("lead", "2", "explorer", task="Find B"),
        worker("a", "1", "Find A"),
        worker("b", "2", "Find B"),
        started("a", "1", "read_file", path="a.py"),
        started("b", "1", "read_file", path="b.py"),
        finished("a", "1", "There is no a.py.", is_error=True),
        finished("b", "1", "1: b = 1"),
    )
    assert [(step.line, step.role, step.problem) for step in steps] == [
        ("Asked Explorer: Find A", "", ""),
        ("Asked Explorer 2: Find B", "", ""),
        ("Could not read a.py", "explorer", "There is no a.py."),
        ("Read b.py", "explorer 2", ""),
    ]


@pytest.mark.parametrize(("sent", "lines"), [(True, ["Showed the model a.py"]), (False, [])])
def test_evidence_is_shown_once_and_only_if_it_was_sent(sent, lines):
    request = events.ModelRequested(model="m", tokens=1, window=9, with_evidence=sent)
    assert [step.line for step in told(PACK, request, request)] == lines


def test_a_command_that_leaves_the_sandbox_has_a_line_for_each_place():
    origin = {"frame_id": "lead", "call_id": "1"}
    steps = told(
        started("lead", "1", "shell", cmd="make"),
        events.CommandStarted(command="make", place="sandbox", **origin),
        events.CommandOutput(text="no network\n", **origin),
        events.CommandStarted(command="make", place="project", **origin),
        events.CommandOutput(text="a.c:3:1: error: no such type\n", **origin),
        finished("lead", "1", exit_code=2),
    )
    assert [(step.line, step.state, step.problem) for step in steps] == [
        ("Tried make · in the sandbox", "done", ""),
        ("Ran make · exit 2", "bad", "a.c:3:1: error: no such type"),
    ]


def test_a_failed_rehearsal_is_one_step():
    steps = told(
        events.Progress(phase="checking", detail="make (rehearsal)"),
        events.CommandOutput(text="It broke.\n"),
        events.Progress(phase="checking", detail="make (before the change)"),
        events.CheckFinished(check=CheckResult(command="make", outcome="failed", output="Cut")),
    )
    assert [(step.line, step.problem) for step in steps] == [("Check FAILED: make", "It broke.")]


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("read_file", {"file_path": "a.py", "start": 3, "end": 9}, "Read a.py:3-9"),
        ("list_files", {}, "Listed the project"),
        ("rename_symbol", {"path": "a.py", "name": "x", "to": "y"}, "Drafted renaming x to y"),
        ("search", {"pattern": "{x}", "unheard_of": 1}, "Searched for {x}"),
        ("weather", {"days": 2, "city": "Oslo"}, "Used weather: Oslo"),
    ],
)
def test_a_call_is_worded_however_its_arguments_are_spelled(name, arguments, words):
    verb, subject = describe_call(ToolCall(name=name, arguments=arguments))
    assert f"{verb.done} {subject}" == words


@pytest.mark.parametrize(
    "error",
    [
        "E       assert -720 == 72",
        "ModuleNotFoundError: No module named 'x'",
        "  AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:",
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable",
        "error[E0308]: mismatched types",
        "--- FAIL: TestTotal (0.00s)",
        "sh: 1: vite: not found",
    ],
)
def test_the_error_is_found_among_other_output(error):
    lines = error_excerpt(f"0 errors so far\n{NOISE}{error}\n{NOISE}Finished.\n").split("\n")
    assert error in lines
    assert (len(lines), lines[-1]) == (8, "Finished.")


def test_output_with_no_sign_of_an_error_shows_its_end():
    assert error_excerpt(NOISE).split("\n") == NOISE.splitlines()[-8:]


def test_the_card_is_three_lines_only_when_all_went_well():
    files = [FileStat(path=path, kind="modified", added=2, removed=1) for path in "abc"]
    met = Obligation(kind="change", text="Do it", status="met")
    receipt = Receipt(files=files, checks=[CheckResult(command="make", outcome="passed")])

    def card(*obligations):
        whole = receipt.model_copy(update={"obligations": list(obligations)})
        return closing_lines(events.RunFinished(status="completed", receipt=whole))

    assert card(met, met)[:-1] == ["Completed. Changed 3 files (+6 -3)", "Check passed: make"]
    noted = Obligation(kind="kept", text="b was not asked for", status="noted")
    assert "[-] b was not asked for" in card(met, noted)
