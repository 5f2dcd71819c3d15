"""What Architect is told, and what is not sent twice."""

import json

import pytest
from support.deck import ADD_WORKS, CALC, DELEGATE, FIX_ADD, FIX_DOUBLE, FIXING, Project

from agents.api import ApprovalDecision, Status
from agents.core.actions import HunkComment
from agents.core.messages import AssistantMessage, TextBlock, ThinkingBlock
from agents.testing import MemoryConversation, ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check

FIXED = CALC.replace("a - b", "a + b")
CHECKED = {"checks": [Check(ADD_WORKS, strict=True)]}
BOTH = (DELEGATE, FIX_ADD, FIX_DOUBLE, "Edited.")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def sent(model):
    return "\n".join(message.text for message in model.requests[-1].messages)


async def test_architects_prompt_and_tools_stay_under_4000_characters(project):
    model = ScriptedProvider("It subtracts.")
    await project.run(model, "What does add do?")
    (request,) = model.requests
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    assert len(request.system + json.dumps(tools, separators=(",", ":"))) < 4_000


async def test_architect_gets_the_diff_the_check_and_the_users_reason(project):
    model = ScriptedProvider(DELEGATE, FIX_ADD, "Edited.", FIX_DOUBLE, "Edited.", "Done.")
    user = ScriptedApprover("Fix double too", True)
    await project.run(model, approve="ask", approver=user, **CHECKED)
    result = model.requests[-1].messages[-1].text
    for fact in ("Fix double too", "-    return a - b\n+    return a + b", f"`{ADD_WORKS}` passed"):
        assert fact in result


async def test_a_second_task_on_the_same_file_goes_on_in_coders_context(project):
    again = call("coder", task="Now double", files=["calc.py"])
    model = ScriptedProvider(*FIXING[:3], again, FIX_DOUBLE, "Edited.", "Done.")
    await project.run(model)
    first, second = model.requests[2].messages, model.requests[4].messages
    assert second[: len(first)] == first
    assert "def double" not in second[-1].text
    assert project.read() == FIXED.replace("a + 2", "a * 2")


async def test_lines_are_sent_once_and_again_when_they_have_changed(project):
    memory = MemoryConversation()
    model = ScriptedProvider.always(" ".join(map(str, range(400))))
    for _ in range(3):
        await project.run(model, "What does add return?", conversation=memory)
    assert sent(model).count("return a - b") == 1
    assert not project.seen("pack_built")[-1].items
    project.write("calc.py", FIXED)
    await project.run(model, "What does add return?", conversation=memory)
    latest = model.requests[-1].messages[-1].text
    assert "return a + b" in latest
    assert "Changed since they were quoted above: calc.py" in latest


async def test_a_large_old_pack_is_dropped_for_good_where_that_pays(project):
    project.write("tax.py", "def tax_table():\n" + "".join(f"    r{n} = {n}\n" for n in range(400)))
    thought = AssistantMessage(content=(ThinkingBlock(thinking="Hm."), TextBlock(text="Rates.")))
    memory, model = MemoryConversation(), ScriptedProvider(thought, "It subtracts.", "Still.")
    await project.run(model, "What is in @tax.py?", conversation=memory)
    assert "r399" in sent(model)
    for _ in range(2):
        await project.run(model, "What does add return?", conversation=memory)
        assert "r399" not in sent(model)
        assert model.requests[-1].messages[1].content == thought.content[1:]


async def test_a_pack_that_is_not_resent_counts_as_seen_only_while_the_file_stands(project):
    memory, overwrite = MemoryConversation(), call("write_file", path="calc.py", content=FIXED)
    model = ScriptedProvider(" ".join(map(str, range(400))))
    await project.run(model, "What is in @calc.py?", lead="solo", conversation=memory)

    def after_a_save(request):
        assert "return a - b" not in request.messages[-1].text
        project.write("calc.py", CALC + "SAVED = 1\n")
        return overwrite

    model = ScriptedProvider(after_a_save, call("report_blocker", reason="It moved."))
    await project.run(model, "Fix add in @calc.py", lead="solo", conversation=memory)
    assert model.requests[-1].messages[-1].is_error
    assert "SAVED" in project.read()


async def test_a_change_that_the_user_edits_is_checked_afresh_and_not_sent_to_coder(project):
    def editing(text):
        return lambda action: ApprovalDecision.edit(action, {"calc.py": text.encode()})

    mine = CALC.replace("a - b", "b + a")
    user = ScriptedApprover(editing(CALC.replace("a - b", "a * b")), editing(mine), True)
    model = ScriptedProvider(*FIXING)
    report = await project.run(model, approve="ask", approver=user, **CHECKED)
    assert (report.status, project.read(), len(user.actions)) == (Status.COMPLETED, mine, 3)
    assert [c.outcome for c in user.actions[1].checks] in (
        ["failed"],
        [],
    )  # None without a sandbox.
    assert "The user rewrote the change to calc.py" in sent(model)
    assert "+    return b + a" in sent(model)


async def test_a_comment_reaches_coder_under_its_hunk(project):
    comment = HunkComment(file=0, hunk=1, text="Use a shift")
    user = ScriptedApprover(lambda action: ApprovalDecision.comment(action, [comment]), True)
    shift = call("edit_file", path="calc.py", old="a * 2", new="a << 1")
    model = ScriptedProvider(*BOTH, shift, "Edited.", "Done.")
    await project.run(model, approve="ask", approver=user)
    assert "+    return a * 2\nComment: Use a shift" in model.requests[4].messages[-1].text
    assert "a << 1" in project.read()


async def test_a_hunk_that_was_left_out_can_be_proposed_once_the_user_has_spoken(project):
    async def yes(question):
        return "Yes, fix double after all."

    user = ScriptedApprover(lambda a: ApprovalDecision.approve(a, left_out=((0, 1),)), True)
    again = (call("ask_user", question="Sure?"), DELEGATE, FIX_DOUBLE, "Edited.", "Done.")
    await project.run(ScriptedProvider(*BOTH, *again), approve="ask", approver=user, ask_user=yes)
    assert project.read() == FIXED.replace("a + 2", "a * 2")
