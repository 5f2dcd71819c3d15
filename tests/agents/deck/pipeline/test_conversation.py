"""Answers, follow-ups, revisions and the larger profiles."""

import sys
from contextlib import closing

import pytest
from support.pipeline import SMALL, fenced

from agents.core.actions import ApprovalDecision
from agents.core.errors import ToolsUnsupported
from agents.core.lifecycle import execute
from agents.core.messages import AssistantMessage, ToolCall, UserMessage
from agents.core.protocols import Ports
from agents.core.report import RunReport
from agents.core.state import RunState
from agents.deck.assembly import Deck
from agents.testing import ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Verifier
from agents.workspace.journal import Journal
from context_loom import Loom

PATH = "plots/geometry.py"
ROUND = "Make area round its result"
ROUNDED = fenced("def area(w, h):\n    return round(w * h)")
CITED = "```\nplots/limits.py:1: GATE_WIDTH = 1.2\n"
MEDIUM = {"parameters": 8_000_000_000, "window": 32_768}
LARGE = {"parameters": 70_000_000_000, "window": 32_768}


async def test_an_answer_stands_beside_real_lines_and_loses_made_up_citations(bench):
    end = await bench.run("What is GATE_WIDTH?", "It is 1.2 (plots/limits.py:80).")
    assert end.answer.startswith(f"It is 1.2.\n\n{CITED}")


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("Who calls area()?", "plots/garden.py:13: def size(self):"),
        ("What does fence_length add?", "plots/limits.py:1: GATE_WIDTH = 1.2"),
        ("When should I water?", "README.md:8: Water at dawn."),
    ],
)
async def test_the_evidence_follows_the_question(bench, question, line):
    end = await bench.run(question, "See size, the gate width and dawn.")
    assert line in end.answer


async def test_an_answer_is_short_whatever_the_model_says(bench):
    end = await bench.run(f"Explain @{PATH}", "It measures the beds. " * 40 + "And so")
    assert end.status == "completed"
    assert len(end.answer) < 1_200


async def test_an_answer_about_code_that_does_not_exist_is_not_given(bench):
    end = await bench.run("What does fence_length do?", always="It calls count_posts.")
    assert end.status == "incomplete"
    assert "count_posts" not in end.reason + end.answer


async def test_a_question_can_lean_on_the_one_before(bench):
    await bench.run("What does old_acres do?", "It divides.")
    end = await bench.run("What does it divide by?", "By 4047.")
    assert "metres / 4047" in end.answer


async def test_the_same_is_done_for_another_function(bench):
    await bench.run(f"Make area in @{PATH} round its result", ROUNDED)
    reply = fenced("def old_acres(metres):\n    return round(metres / 4047)")
    await bench.run("now the same for old_acres", reply, reads="again(old_acres)")
    assert f"Make old_acres in {PATH} round its result" in bench.prompts[0]
    assert "round(metres / 4047)" in bench[PATH]


async def test_it_means_what_was_changed_last(bench):
    await bench.run(ROUND, ROUNDED)
    await bench.run("Make it keep 2 digits", ROUNDED.replace("h)\n", "h, 2)\n"))
    assert "round(w * h, 2)" in bench[PATH]


async def test_a_denial_with_a_reason_gets_a_revision(bench):
    second = ROUNDED.replace("h)\n", "h, 2)\n")
    end = await bench.run(ROUND, ROUNDED, second, approve=("Keep two digits", True))
    assert "Keep two digits" in bench.prompts[1]
    assert (end.status, "round(w * h, 2)" in bench[PATH]) == ("completed", True)


@pytest.mark.parametrize(
    "request_", [f"Add a function cube(n) to @{PATH}", "Create plots/solid.py with cube(n)"]
)
async def test_new_code_is_revised_and_not_added_twice(bench, request_):
    first, second = (fenced(f"def cube(n):\n    return n**{power}") for power in (2, 3))
    end = await bench.run(request_, first, second, approve=("Wrong power", True))
    text = bench[end.changed[0]]
    assert (text.count("def cube"), "n**3" in text) == (1, True)


async def test_a_revision_goes_only_to_the_function_that_is_blamed(bench):
    first, second = (fenced(f"def old_acres(metres):\n    return {n}") for n in (1, 2))
    request = "Make area and old_acres round"
    end = await bench.run(request, ROUNDED, first, second, approve=("old_acres is wrong", True))
    assert (end.status, len(bench.prompts)) == ("completed", 3)
    assert bench[PATH].endswith("return 2\n")


async def test_the_answer_does_not_claim_what_the_user_left_out(bench):
    def first_hunk(action):
        return ApprovalDecision.approve(action, left_out=[(0, 1)])

    second = fenced("def old_acres(metres):\n    return 1")
    end = await bench.run("Make area and old_acres round", ROUNDED, second, approve=[first_hunk])
    assert (end.partial, end.answer) == (True, f"Made the changes that you kept, in {PATH}.")


async def test_words_that_come_too_late_are_not_passed_over_in_silence(bench, tmp_path):
    def listen(event):
        events.append(event)
        if event.type == "changes_applied":
            loop.run.steering.append(UserMessage.of("Keep two digits"))

    events, model = [], ScriptedProvider(ROUNDED, **SMALL)
    journal, verifier = Journal(tmp_path / "undo", bench.root), Verifier(bench.root, {}, 1)
    with closing(Loom(bench.root)) as loom:
        ports = Ports(approver=ScriptedApprover(True), listeners=[listen])
        deck = Deck(loom, journal, verifier, lambda role: model)
        await execute(loop := deck.assemble(RunState(request=ROUND, lead="architect"), ports))
    assert any("too late" in event.text for event in events if event.type == "notice")


async def test_a_failed_check_that_cannot_be_repaired_is_admitted(bench):
    check = f'{sys.executable} -S -c "from plots.geometry import *; assert area(1.5, 1) == 1.5"'
    end = await bench.run(ROUND, always=ROUNDED, checks=[check])
    assert end.status == "incomplete"
    assert "AssertionError" in bench.prompts[-1]


async def test_a_medium_model_needs_no_architect_for_a_clear_target(bench):
    end = await bench.run(ROUND, ROUNDED, **MEDIUM)
    assert (end.status, len(bench.requests)) == ("completed", 1)


async def test_a_medium_architect_answers_by_itself(bench):
    end = await bench.run("What is GATE_WIDTH?", "1.2", **MEDIUM)
    assert (end.answer, bool(bench.requests[0].tools)) == ("1.2", True)


def garbled():
    return AssistantMessage(content=(ToolCall(name="coder", malformed="It is not JSON."),))


@pytest.mark.parametrize(
    "failures", [[ToolsUnsupported("no")], [garbled(), garbled()], [ROUNDED, ROUNDED]]
)
async def test_a_model_that_fails_at_tool_calls_steps_down_visibly(bench, failures):
    end = await bench.run(ROUND, *failures, ROUNDED, **LARGE)
    assert end.status == "completed"
    assert "steps down to the small profile" in bench.notices


async def test_a_small_explorer_answers_with_lines(bench):
    script = (call("explorer", task="What is GATE_WIDTH?"), ToolsUnsupported("no"), "1.2", "1.2")
    end = await bench.run("What is GATE_WIDTH?", *script, **LARGE)
    results = [event.result for event in bench.events if event.type == "agent_finished"]
    assert end.status == "completed"
    assert results[0].startswith(f"1.2\n\n{CITED}")


async def test_a_medium_model_is_given_the_evidence_that_the_screen_shows(bench):
    await bench.run(ROUND, ROUNDED, **MEDIUM)
    assert "return sum(area(w, h)" in bench.prompts[0]


@pytest.mark.parametrize(
    "request_", ["Make the beds' sizes whole numbers", "Let area() call old_acres()"]
)
async def test_a_medium_model_leads_with_tools_where_the_target_is_not_certain(bench, request_):
    edit = call("edit_file", path=PATH, old="return w * h", new="return round(w * h)")
    script = (call("coder", task=ROUND, files=[PATH]), edit, "Edited.", "Done.")
    await bench.run(request_, *script, **MEDIUM)
    assert "round(w * h)" in bench[PATH]
    assert all(request.tools for request in bench.requests)


async def test_a_medium_coder_takes_up_its_tools_when_plain_code_fails(bench):
    edit = call("edit_file", path=PATH, old="return w * h", new="return round(w * h)")
    end = await bench.run(ROUND, *["No."] * 4, edit, "Edited.", **MEDIUM)
    assert (end.status, "round(w * h)" in bench[PATH]) == ("completed", True)


async def test_an_answer_gets_the_setting_and_the_function_that_reads_it(bench):
    code = 'def soak_time(dry):\n    return option("soak") * (2 if dry else 1)\n'
    bench.write({"water.py": code, "plots.ini": "[water]\nsoak = 35\nhose = 4\n"})
    end = await bench.run("How long is the soak time of a dry bed?", "70 minutes.")
    assert "soak = 35" in bench.prompts[0]
    assert "plots.ini:2: soak = 35" in end.answer
    assert "water.py:2:" in end.answer


async def test_a_medium_model_leads_a_request_that_leans_on_the_conversation(bench):
    await bench.run(ROUND, ROUNDED, **MEDIUM)
    await bench.run("Make old_acres do the same", always="I would rather not.", **MEDIUM)
    assert bench.requests[0].tools


async def test_an_order_to_run_something_becomes_a_command_to_approve(bench):
    end = await bench.run("Run `touch planted`")
    assert (end.status, (bench.root / "planted").exists()) == ("completed", True)
    assert bench.approver.actions[0].artifact.content == "touch planted"


@pytest.mark.parametrize(
    ("request_", "script", "spans"),
    [
        (ROUND, ["No.", ROUNDED], [(PATH, 6, 7)]),
        ("What is MOST_BEDS?", ["12"], [("plots/limits.py", 2, 2)]),
    ],
)
async def test_the_user_is_told_once_which_lines_the_model_was_sent(bench, request_, script, spans):
    await bench.run(request_, *script)
    sent = [event for event in bench.events if event.type == "pack_built" and event.is_excerpt]
    assert [(i.path, i.start, i.end) for event in sent for i in event.items] == spans
    assert RunReport.of(bench.events).pack.items == sent[0].items
