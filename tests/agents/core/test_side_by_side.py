import asyncio
from dataclasses import replace

import pytest
from support.loop import Say, make_run, unpaired

from agents.api import Agent, Status, Tool
from agents.core.actions import Artifact, Capability, RunAction
from agents.core.lifecycle import execute
from agents.core.messages import AssistantMessage, UserMessage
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

READER = {"capabilities": {Capability.READ}}


def calls(tool, *texts):
    return AssistantMessage(content=tuple(call(tool, text=text).calls[0] for text in texts))


def results(model):
    return [m.text for m in model.requests[-1].messages if m.role == "toolResult"]


class Reads:
    """A read of "slow" ends only once it is let go."""

    def __init__(self):
        self.go, self.quick_done, self.log = asyncio.Event(), asyncio.Event(), []
        self.tool = Tool("read", Say, self._read, {Capability.READ})

    async def _read(self, arguments, run):
        self.log.append(f"start {arguments.text}")
        await (self.go.wait() if arguments.text == "slow" else asyncio.sleep(0))
        self.log.append(f"end {arguments.text}")
        self.quick_done.set()
        return arguments.text


def exploring(lead, reads, **ports):
    """Each worker reads its task, and answers with the result."""

    async def delegate(arguments, run):
        return Delegation("worker", arguments.text)

    def work(request):
        last = request.messages[-1]
        return f"found {last.text}" if last.role == "toolResult" else call("read", text=last.text)

    worker = ScriptedProvider.always(work)
    loop = make_run(lead, [Tool("explore", Say, delegate, independent=True)], **ports)
    loop.agents = {**loop.agents, "worker": Agent("worker", "", worker, [reads.tool], **READER)}
    return loop, worker


async def until_the_quick_worker_is_done(worker):
    while len(worker.requests) < 3:
        await asyncio.sleep(0)
    for _ in range(20):
        await asyncio.sleep(0)


async def test_reads_overlap_and_their_results_keep_the_order_of_the_calls():
    model, reads = ScriptedProvider(calls("read", "slow", "quick"), "Done."), Reads()
    task = asyncio.create_task(execute(make_run(model, [reads.tool], agent=READER)))
    await reads.quick_done.wait()
    reads.go.set()
    assert (await task).status is Status.COMPLETED
    assert reads.log == ["start slow", "start quick", "end quick", "end slow"]
    assert results(model) == ["slow", "quick"]


async def test_a_local_model_gets_one_at_a_time():
    model, reads = ScriptedProvider(calls("read", "a", "b"), "Done.", local=True), Reads()
    await execute(make_run(model, [reads.tool], agent=READER))
    assert reads.log == ["start a", "end a", "start b", "end b"]


async def test_a_cancel_ends_every_worker_and_answers_every_call():
    memory, reads = MemoryConversation(), Reads()
    lead = ScriptedProvider(calls("explore", "slow", "quick", "slow"))
    loop, _ = exploring(lead, reads, conversation=memory)
    before, task = asyncio.all_tasks(), asyncio.create_task(execute(loop))
    await reads.quick_done.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert asyncio.all_tasks() == before
    assert len(memory.history()) == 5
    assert not unpaired(memory.history())


async def test_after_a_kill_a_finished_worker_is_not_asked_again():
    saved, reads = MemoryCheckpoints(), Reads()
    lead = ScriptedProvider(calls("explore", "slow", "quick"), "Done.")
    loop, worker = exploring(lead, reads, checkpoints=saved)
    task = asyncio.create_task(execute(loop))
    await until_the_quick_worker_is_done(worker)
    killed = saved.states[-1]
    reads.go.set()
    await task
    lead = ScriptedProvider("Done.")
    loop, worker = exploring(lead, reads)
    loop.run.state = killed
    assert (await execute(loop)).status is Status.COMPLETED
    assert results(lead) == ["found slow", "found quick"]
    assert len(worker.requests) == 1


async def test_steering_goes_to_the_lead_and_not_to_one_of_its_workers():
    lead, reads = ScriptedProvider(calls("explore", "slow", "quick"), "Done."), Reads()
    loop, _ = exploring(lead, reads)
    task = asyncio.create_task(execute(loop))
    await reads.quick_done.wait()
    loop.run.steering.append(UserMessage.of("Be brief."))
    reads.go.set()
    await task
    assert results(lead) == ["found slow", "found quick"]
    assert lead.requests[-1].messages[-1].text == "Be brief."


async def test_the_user_gets_one_question_at_a_time():
    class Slow(ScriptedApprover):
        async def decide(self, action):
            assert loop.run.state.pending == action
            for _ in range(20):
                await asyncio.sleep(0)
            assert loop.run.state.pending == action
            return await super().decide(action)

    def action(arguments):
        shown = Artifact(media_type="text/plain", content="")
        return RunAction(capability=Capability.READ, title=arguments.text, artifact=shown)

    reads, user = Reads(), Slow(True, False)
    reads.tool = replace(reads.tool, action=action)
    lead = ScriptedProvider(calls("explore", "a", "b"), "Done.")
    loop, _ = exploring(lead, reads, approver=user)
    report = await execute(loop)
    assert [(r.action.title, r.decision.approved) for r in report.actions] == [
        ("a", True),
        ("b", False),
    ]


async def test_no_request_follows_the_one_that_reaches_the_spending_limit():
    price = Price(input=1e6, output=0, cache_read=0, cache_write=0)
    model = ScriptedProvider.always(call("echo", text="again"), price=price)
    report = await execute(make_run(model, budget=Budget(dollars=0.5)))
    assert (report.status, len(model.requests)) == (Status.INCOMPLETE, 1)
    assert "$0.5" in report.reason


async def test_a_spending_limit_that_cannot_be_kept_says_so():
    events = []
    model = ScriptedProvider("Done.")
    await execute(make_run(model, budget=Budget(dollars=1), listeners=[events.append]))
    assert any("price of scripted/model is unknown" in e.text for e in events if e.type == "notice")
