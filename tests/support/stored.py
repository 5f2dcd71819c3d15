"""Scripted runs, recorded in the real stores."""

from pathlib import Path

from agents.core import events
from agents.core.actions import DIFF, ApprovalDecision, Artifact, Ruling, RunAction
from agents.core.messages import AssistantMessage, ToolResultMessage, Usage, UserMessage
from agents.core.model import ModelInfo
from agents.core.outcome import CheckResult, FileStat, Receipt, Spend, Status
from agents.core.state import Frame, RunContext, RunState
from protoagent.services.history import open_conversation, recording

FIXTURES = Path(__file__).parents[1] / "protoagent" / "storage" / "fixtures"
PATCH = "--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n-a - b\n+a + b\n"


def unredacted(text):
    return text


def new_state(root, request="Fix add", session_id=None):
    ids = {"session_id": session_id} if session_id else {}
    task = UserMessage.of(request)
    return RunState(
        context=RunContext(workspace=str(root), **ids),
        request=request,
        lead="architect",
        frames=[Frame(agent="architect", task=task, messages=[task])],
    )


def edit_events(state, answer="Fixed."):
    """The stream of a run that has an edit and a command approved, and another command refused."""
    context = state.context
    model = ModelInfo(provider="scripted", name="model", window=8192, local=True)
    edit = RunAction(
        capability="workspace.write",
        title="Change calc.py",
        artifact=Artifact(media_type=DIFF, content=PATCH),
    )
    command = RunAction(
        capability="process.run",
        title="Run a command",
        artifact=Artifact(media_type="text/x-shellscript", content="make release"),
    )
    usage = Usage(input=120, output=30)
    reply = AssistantMessage.calling("coder", task="Make add add")
    files = [FileStat(path="calc.py", kind="modified", added=1, removed=1)]
    check = CheckResult(command="pytest", outcome="passed")
    agents = {"architect": Spend(requests=2, usage=usage, seconds=1.5)}
    span = events.PackItem(path="calc.py", start=1, end=2, reason="defines add")
    stream = [
        events.RunStarted(
            session_id=context.session_id,
            trace_id=context.trace_id,
            request=state.request,
            project=context.workspace,
            model=model,
            profile="api",
        ),
        events.ContractSet(expect="change", reason="it asks for a fix"),
        events.PackBuilt(items=(span,), tokens=40),
        events.ModelRequested(model=model.spec, tokens=120, window=model.window),
        events.ModelReplied(message=reply, seconds=1),
        events.ToolStarted(call=reply.calls[0]),
        events.AgentStarted(agent="coder", task="Make add add"),
        events.ActionProposed(action=edit, fingerprint=edit.fingerprint, ruling=Ruling.ASK),
        events.ActionDecided(decision=ApprovalDecision.approve(edit), by="user"),
        events.ChangesApplied(files=tuple(files), diff=PATCH),
        events.CheckFinished(check=check),
        events.AgentFinished(agent="coder", result="Changed the sign."),
        events.ToolFinished(result=ToolResultMessage.answering(reply.calls[0], "Written.")),
        events.ActionProposed(action=command, fingerprint=command.fingerprint, ruling=Ruling.ASK),
        events.ActionDecided(decision=ApprovalDecision.deny(command, "not today"), by="user"),
        events.TextDelta(text=answer),
        events.ModelReplied(message=AssistantMessage.of(answer, usage=usage), seconds=0.5),
        events.RunFinished(
            status=Status.COMPLETED,
            answer=answer,
            changed=("calc.py",),
            session_id=context.session_id,
            receipt=Receipt(files=files, checks=[check], agents=agents, seconds=2),
        ),
    ]
    return [
        event.model_copy(update={"run_id": context.run_id, "agent": event.agent or state.lead})
        for event in stream
    ]


def finished_run(root, request="Fix add", answer="Fixed.", session_id=None, redact=unredacted):
    conversation = open_conversation(root, session_id)
    state = new_state(root, request, conversation.id)
    with recording(state, redact) as recorder:
        recorder.checkpoints.save(state)
        conversation.note_model("scripted/model")
        conversation.append([state.frames[0].task, AssistantMessage.of(answer)])
        for event in edit_events(state, answer):
            recorder.listener(event)
    return state.context


def unfinished_run(root, request="Fix add"):
    state = new_state(root, request)
    with recording(state, unredacted) as recorder:
        for event in edit_events(state)[:8]:
            recorder.listener(event)
        recorder.checkpoints.save(state)
    return state
