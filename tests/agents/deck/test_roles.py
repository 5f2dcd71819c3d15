import pytest
from support.deck import CALC, DELEGATE, FIX_ADD, FIXING, Project, python

from agents.api import ApprovalMode, CapabilityPolicy, Ports, Status, run_task
from agents.core.errors import ConfigError
from agents.core.state import Budget, RunContext
from agents.deck.conventions import Conventions, ConventionsFile
from agents.deck.extensions import Extensions
from agents.deck.roles import define_role
from agents.testing import MemoryConversation, ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check

ASK = "What does add do?"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def tools(request):
    return [tool.name for tool in request.tools]


async def test_each_role_has_its_own_tools_and_coder_gets_what_explorer_cited(project):
    project.write("notes.txt", "filler\n" * 50 + "Sums must be exact.\n")
    explore = (call("explorer", task="Find the rule"), "See notes.txt:51 and gone.txt:3.")
    model = ScriptedProvider(*explore, *FIXING)
    report = await project.run(model)
    architect, explorer, _, coder = model.requests[:4]
    assert " ".join(tools(architect)) == "explorer coder verifier job ask_user report_blocker"
    reading = ["list_files", "read_file", "search", "git_status", "context_pack", "language_server"]
    assert tools(explorer) == reading
    assert "search" not in tools(coder)
    assert "return a - b" in architect.messages[0].text
    [brief] = coder.messages
    assert "2:     return a - b" in brief.text
    assert "51: Sums must be exact." in brief.text
    assert "gone.txt" not in brief.text
    assert "calc.py (modified, +1 -1)" in model.requests[-1].messages[-1].text
    assert [record.agent for record in report.delegations] == ["explorer", "coder"]


async def test_named_places_are_cut_to_size_and_secrets_stay_out(project):
    project.write("big.py", "".join(f"def f{n}():\n    return {n}\n" for n in range(3000)))
    project.write(".env", "K=canary\n")
    files = ["calc.py::double", "calc.py:1", "big.py", ".env", "new.py"]
    model = ScriptedProvider(call("coder", task="Go", files=files), *FIXING[1:], window=16_000)
    await project.run(model)
    brief = model.requests[1].messages[0].text
    assert "return a + 2" in brief
    assert "return a - b" not in brief
    assert "big.py is too long" in brief
    assert "3-4 f1" in brief
    assert "new.py does not exist" in brief
    assert ".env does not exist" not in brief
    assert "canary" not in brief


@pytest.mark.parametrize(
    "script",
    [
        (FIX_ADD, call("read_file", path="calc.py")),
        (call("explorer", task="Look"), FIX_ADD, DELEGATE, call("verifier", command="ls"), "No."),
    ],
)
async def test_grants_hold_whatever_the_model_calls(project, script):
    await project.run(ScriptedProvider(*script, "Sorry."), ASK, approve="all")
    results = [event.result for event in project.seen("tool_finished")]
    assert all(result.is_error for result in results if result.tool_name != "explorer")
    assert project.read() == CALC


async def test_without_write_permission_no_writer_can_be_reached(project):
    model = ScriptedProvider(DELEGATE, "It subtracts.")
    context = RunContext(permissions=frozenset({"agent.delegate", "workspace.read"}))
    await project.run(model, ASK, context=context)
    assert tools(model.requests[0]) == ["explorer", "ask_user", "report_blocker"]
    assert project.seen("agent_started") == []


async def test_only_the_lead_remembers(project):
    memory = MemoryConversation()
    await project.run(ScriptedProvider(*FIXING), conversation=memory)
    model = ScriptedProvider(call("explorer", task="Look"), "calc.py:2", "It adds.")
    await project.run(model, ASK, conversation=memory)
    lead, worker = model.requests[:2]
    assert [c.name for m in lead.messages for c in getattr(m, "calls", [])] == ["coder"]
    assert len(worker.messages) == 1


async def test_a_budget_that_runs_out_in_a_worker_drops_its_edits(project):
    model = ScriptedProvider(DELEGATE, FIX_ADD, "Not done.")
    report = await project.run(model, context=RunContext(budget=Budget(tool_calls=1)))
    assert (report.status, report.answer, project.read()) == (Status.INCOMPLETE, "Not done.", CALC)


async def test_architects_question_goes_to_the_user_if_there_is_one(project):
    async def answer(question):
        return f"{question} Blue."

    for ask_user, heard in ((answer, "Colour? Blue."), (None, "No answer came")):
        model = ScriptedProvider(call("ask_user", question="Colour?"), "Fine.")
        await project.run(model, ASK, ask_user=ask_user)
        assert heard in model.requests[-1].messages[-1].text


async def test_a_refused_command_is_a_tool_error_and_the_run_goes_on(project):
    model = ScriptedProvider(call("verifier", command="touch m"), call("verifier"), "Untested.")
    assert (await project.run(model, ASK)).status is Status.COMPLETED
    assert not (project.root / "m").exists()
    assert "no checks" in model.requests[-1].messages[-1].text


async def test_the_projects_checks_need_no_approval(project):
    model = ScriptedProvider(call("verifier"), "Fine.")
    await project.run(model, ASK, checks=[Check(python("print('all good')"))])
    assert model.requests[-1].messages[-1].text == "all good\nExit status 0."


async def test_solo_has_its_edits_approved_before_its_command_runs(project):
    copy = call("shell", command="cp calc.py copy.txt")
    approver = ScriptedApprover(True)
    model = ScriptedProvider(FIX_ADD, copy, "Done.")
    report = await project.run(model, lead="solo", approve="ask", approver=approver)
    assert [action.capability for action in approver.actions] == ["workspace.write", "process.run"]
    assert "a + b" in project.read("copy.txt")
    assert report.receipt.changed_by_commands == ["copy.txt"]


async def test_a_users_agent_joins_the_registry_behind_the_same_gate(project):
    fixer = define_role("fixer", "Fixes.", ["edit_file"], {"role": "You fix $project."})
    extensions = Extensions(
        [fixer],
        prompts={"architect": {"method": "Be kind."}},
        conventions=Conventions([ConventionsFile("AGENTS.md", "Use tabs.")]),
    )
    model = ScriptedProvider(call("fixer", task="Fix add"), FIX_ADD, "Edited.")
    report = await project.run(model, approve="ask", extensions=extensions)
    assert "Be kind." in model.requests[0].system
    assert model.requests[1].system == "You fix project.\n\nThe project's conventions:\nUse tabs."
    assert (report.status, project.read()) == (Status.DENIED, CALC)


async def test_an_unknown_lead_is_refused_with_the_choices(project):
    with pytest.raises(ConfigError, match="architect, explorer, coder, solo"):
        await project.run(ScriptedProvider(), lead="nobody")


async def test_the_library_call_leaves_nothing_but_the_change(project):
    ports = Ports(CapabilityPolicy(ApprovalMode.EDITS))
    report = await run_task("Fix add", project.root, ScriptedProvider(*FIXING), ports)
    assert report.status is Status.COMPLETED
    assert [path.name for path in project.root.iterdir()] == ["calc.py"]
