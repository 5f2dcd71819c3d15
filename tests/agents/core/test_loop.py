import asyncio

import pytest
from support.loop import ECHO, Say, last_text, make_run, unpaired

from agents.api import Agent, ApprovalDecision, Hook, ProviderError, RunAction, Status, Tool
from agents.core.actions import ApprovalMode, Artifact, CapabilityPolicy, Ruling
from agents.core.errors import StorageError
from agents.core.lifecycle import execute
from agents.core.messages import AssistantMessage, ThinkingBlock, ToolCall, Usage, UserMessage
from agents.core.model import Price
from agents.core.state import Budget
from agents.core.tools import Delegation
from agents.testing import (
    MemoryCheckpoints,
    MemoryConversation,
    ScriptedApprover,
    ScriptedProvider,
    call,
)


def action_for(arguments):
    artifact = Artifact(media_type="text/plain", content=arguments.text)
    return RunAction(capability="process.run", title="Do", artifact=artifact, argv=("do",))


def gated(done):
    async def do(arguments, run):
        done.append(arguments.text)
        return "did it"

    return Tool("do", Say, do, action=action_for)


async def test_a_tools_result_goes_back_to_the_model_and_its_answer_ends_the_run():
    model, events = ScriptedProvider(call("echo", text="ping"), "pong"), []
    report = await execute(make_run(model, listeners=[events.append]))
    assert (report.status, report.answer, last_text(model)) == (Status.COMPLETED, "pong", "ping")
    assert [events[0].type, events[-1].type] == ["run_started", "run_finished"]
    assert len({event.run_id for event in events}) == 1


def test_messages_use_the_field_names_of_pi():
    message = call("echo", text="x").model_dump()
    assert {"role", "content", "timestamp", "api", "provider", "usage", "stopReason"} <= {*message}
    assert message["content"][0]["type"] == "toolCall"


async def test_a_provider_error_fails_the_run_with_its_message():
    report = await execute(make_run(ScriptedProvider(ProviderError("Nobody is listening."))))
    assert (report.status, report.reason) == (Status.FAILED, "Nobody is listening.")


async def test_a_conversation_that_cannot_be_stored_fails_the_run():
    class Full(MemoryConversation):
        def append(self, entries):
            raise StorageError("The disk is full.")

    report = await execute(make_run(ScriptedProvider("Hi."), conversation=Full()))
    assert (report.status, report.reason) == (Status.FAILED, "The disk is full.")


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (call("ehco", text="x"), "no tool named 'ehco'. Your tools: echo, fail"),
        (call("echo"), "text: Field required"),
        (AssistantMessage(content=(ToolCall(name="echo", malformed="Not JSON."),)), "Not JSON."),
    ],
)
async def test_a_bad_call_is_explained_to_the_model(reply, told):
    model = ScriptedProvider(reply, "Sorry.")
    await execute(make_run(model))
    assert told in last_text(model)


async def test_a_tool_outside_the_grant_is_neither_offered_nor_run():
    done = []
    tool = Tool("do", Say, gated(done).function, capabilities={"workspace.write"})
    model = ScriptedProvider(call("do", text="x"), "Sorry.")
    await execute(make_run(model, [ECHO, tool]))
    assert done == []
    assert [spec.name for spec in model.requests[0].tools] == ["echo"]


async def test_a_call_in_a_cut_off_reply_is_never_run():
    done = []
    cut = call("do", text="half").model_copy(update={"stop_reason": "length"})
    model = ScriptedProvider(cut, "Sorry.")
    await execute(make_run(model, [gated(done)], policy=CapabilityPolicy(ApprovalMode.ALL)))
    assert done == []
    assert "cut off" in last_text(model)


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", "empty reply"),
        (AssistantMessage(content=(ThinkingBlock(thinking="hm"),)), "on reasoning"),
        (AssistantMessage.of("The answer i", stop_reason="length"), "did not finish"),
        ("again and again\n" * 500, "did not finish"),
    ],
)
async def test_an_unusable_reply_gets_one_retry_and_never_counts(reply, problem):
    model = ScriptedProvider.always(reply)
    report = await execute(make_run(model))
    assert (report.status, len(model.requests)) == (Status.INCOMPLETE, 2)
    assert problem in report.reason


def numbered(tool, words=""):
    def reply(request):
        asked = ToolCall(name=tool, arguments={"text": str(len(request.messages))})
        return AssistantMessage(content=(*AssistantMessage.of(words).content, asked))

    return reply


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (call("echo", text="same"), "same call"),
        (numbered("fail"), "keeps failing at fail"),
        (numbered("echo", "Let me look."), "same thing"),
    ],
)
async def test_a_model_going_in_circles_is_warned_and_then_stopped(reply, problem):
    model = ScriptedProvider.always(reply)
    report = await execute(make_run(model))
    assert report.status is Status.INCOMPLETE
    assert problem in report.reason
    assert model.requests[-1].messages[-1].source == "runtime"
    assert len(model.requests) < 12


@pytest.mark.parametrize("limit", [{"steps": 2}, {"tool_calls": 2}, {"tokens": 9}])
async def test_a_spent_budget_withdraws_the_tools_for_one_last_report(limit):
    model = ScriptedProvider.always(lambda r: numbered("echo")(r) if r.tools else "Half done.")
    report = await execute(make_run(model, budget=Budget(**limit)))
    assert (report.status, report.answer) == (Status.INCOMPLETE, "Half done.")
    assert "ran out" in report.reason
    assert unpaired(model.requests[-1].messages) == []


async def _never(*_):
    await asyncio.Event().wait()


class Stalled(ScriptedProvider):
    async def stream(self, request):
        yield await _never()


@pytest.mark.parametrize(
    "model", [Stalled(), ScriptedProvider(call("hang", text="x"))], ids=["server", "tool"]
)
async def test_the_time_budget_ends_whatever_is_being_waited_for(model):
    memory, tools = MemoryConversation(), [Tool("hang", Say, _never)]
    report = await execute(make_run(model, tools, budget=Budget(seconds=0.1), conversation=memory))
    assert report.status is Status.INCOMPLETE
    assert "seconds ran out" in report.reason
    assert unpaired(memory.history()) == []


async def test_the_time_that_a_person_takes_is_not_the_runs():
    class Slow:
        async def decide(self, action):
            await asyncio.sleep(2.1)
            return ApprovalDecision.approve(action)

    model = ScriptedProvider(call("do", text="it"), "Done.")
    loop = make_run(model, [gated([])], budget=Budget(seconds=2), approver=Slow())
    assert (await execute(loop)).status is Status.COMPLETED


async def test_a_cancel_in_a_tool_leaves_a_valid_history():
    started = asyncio.Event()

    async def hang(arguments, run):
        started.set()
        await asyncio.Event().wait()

    memory = MemoryConversation()
    both = AssistantMessage(content=call("hang", text="1").content + call("hang", text="2").content)
    loop = make_run(ScriptedProvider(both), [Tool("hang", Say, hang)], conversation=memory)
    task = asyncio.create_task(execute(loop))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert loop.run.report.status is Status.CANCELLED
    assert len(memory.history()) == 4
    assert unpaired(memory.history()) == []


async def test_steering_reaches_the_model_at_the_next_step():
    def first(request):
        loop.run.steering.append(UserMessage.of("Use tabs."))
        return "Done."

    model = ScriptedProvider(first, "Tabs it is.")
    loop = make_run(model)
    assert (await execute(loop)).answer == "Tabs it is."
    assert last_text(model) == "Use tabs."


async def test_a_hook_can_veto_but_not_approve():
    class Picky(Hook):
        def __init__(self):
            self.seen = []

        async def before_tool(self, call, state):
            return "Not that." if call.arguments["text"] == "bad" else None

        async def after_tool(self, result, state):
            self.seen.append(result.text)

        async def after_run(self, report):
            self.seen.append(report.status)

    class Idle(Hook): ...

    done, hook = [], Picky()
    model = ScriptedProvider(call("do", text="bad"), call("do", text="good"), "Oh.")
    await execute(make_run(model, [gated(done)], hooks=[Idle(), hook]))
    assert done == []
    assert hook.seen[0] == "Vetoed: Not that."
    assert "did not approve" in hook.seen[1]
    assert hook.seen[2] is Status.COMPLETED


async def test_a_decision_for_another_action_lets_nothing_run():
    done = []
    approver = ScriptedApprover(lambda _: ApprovalDecision.approve(action_for(Say(text="other"))))
    model = ScriptedProvider(call("do", text="this"))
    report = await execute(make_run(model, [gated(done)], approver=approver))
    assert (report.status, done) == (Status.FAILED, [])


@pytest.mark.parametrize(
    ("mode", "capability", "caution", "ruling"),
    [
        ("ask", "workspace.write", "", Ruling.ASK),
        ("edits", "workspace.write", "", Ruling.ALLOW),
        ("edits", "process.run", "", Ruling.ASK),
        ("all", "process.run", "", Ruling.ALLOW),
        ("all", "workspace.write", "It fails.", Ruling.ASK),
        ("none", "workspace.write", "", Ruling.DENY),
    ],
)
def test_the_policy_follows_the_mode(mode, capability, caution, ruling):
    action = action_for(Say(text="x")).model_copy(
        update={"capability": capability, "caution": caution}
    )
    assert CapabilityPolicy(ApprovalMode(mode)).rule(action) is ruling


async def test_an_effect_in_flight_at_a_kill_is_unknown_and_not_repeated():
    done, saved = [], MemoryCheckpoints()
    ports = {"approver": ScriptedApprover(True)}
    first = ScriptedProvider(call("do", text="once"), "Done.")
    await execute(make_run(first, [gated(done)], checkpoints=saved, **ports))
    model = ScriptedProvider("I cannot tell.")
    resumed = make_run(model, [gated(done)], **ports)
    resumed.run.state = next(state for state in saved.states if state.in_flight)
    await execute(resumed)
    assert done == ["once"]
    assert "outcome is unknown" in last_text(model)


async def test_delegation_cannot_nest_without_end():
    async def deeper(arguments, run):
        return Delegation("worker", "Go deeper.")

    tool = Tool("deeper", Say, deeper)
    model = ScriptedProvider.always(
        lambda r: call("deeper", text="x") if len(r.messages) == 1 else r.messages[-1].text
    )
    loop = make_run(model, [tool])
    loop.agents = {**loop.agents, "worker": Agent("worker", "", model, [tool])}
    assert "nested too deeply" in (await execute(loop)).answer


async def test_the_receipt_adds_up_reported_tokens_and_their_price():
    reply = AssistantMessage.of("Hi.", usage=Usage(input=1000, output=10, cache_read=500))
    price = Price(input=2, output=10, cache_read=0.2, cache_write=0)
    receipt = (await execute(make_run(ScriptedProvider(reply, price=price)))).receipt
    assert (receipt.usage.prompt, receipt.usage.output) == (1500, 10)
    assert receipt.cost == pytest.approx(0.0022)


async def test_stumbles_with_progress_between_them_do_not_add_up():
    model = ScriptedProvider("", call("echo", text="a"), "", call("echo", text="b"), "", "Done.")
    assert (await execute(make_run(model))).answer == "Done."


async def test_background_work_starts_once_as_the_next_request_goes_out():
    model, started = ScriptedProvider(call("echo", text="a"), "Done."), []

    async def prepare(context):
        context.while_the_model_works(lambda: started.append(len(model.requests)))
        assert not started
        return ""

    await execute(make_run(model, agent={"prepare": prepare}))
    assert started == [0]
