"""Where a placeholder may become its secret: in its own file, or in what a person is shown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agents.core.actions import Capability
from agents.core.agent_context import AgentContext
from agents.core.context import FrameContext
from agents.core.errors import ToolError
from agents.core.masking import map_texts
from agents.core.messages import (
    ToolCall,
    UserMessage,
)
from agents.core.tool_selection import find_tool
from agents.core.tools import Tool
from agents.patterns import regex

SENDS_A_SECRET = "This uses one of your secrets, which the model knows only as a placeholder."
_ABOUT_SECRETS = regex(
    r"secret|token|passw|credential|\bkeys?\b|_key|hard.?cod|\benv|redact|scrub", re.IGNORECASE
)


async def restore_call(context: AgentContext, call: ToolCall) -> ToolCall:
    """The call with real secrets, if it stays in the project or is put to a person.

    Other tools, URLs and remote agents get placeholders. Raises ToolError if the call may not run.
    """
    tool = await find_tool(context, call.name)
    if tool is None:
        return call
    masker, needs = context.masker, set(tool.capabilities)
    local = bool(needs) and needs <= {Capability.READ, Capability.WRITE}
    if not (local or tool.action) or needs & {Capability.WEB, Capability.REMOTE}:
        return call
    if masker.leftover(masker.restore(_joined(call.arguments))):
        # After a restart the masker has yet to see what the placeholder stands for.
        masker.learn(_joined([m.model_dump() for m in f.messages]) for f in context.state.frames)
    arguments = map_texts(call.arguments, masker.restore)
    text = _joined(arguments)
    if (tool.action or Capability.WRITE in needs) and (leftover := masker.leftover(text)):
        raise ToolError(
            f"{leftover} is not a placeholder that you were given. "
            "Copy each placeholder exactly, or leave its line out of the edit."
        )
    # Staged code is rehearsed before anyone sees it, so it must gain no secret by this.
    if Capability.WRITE in needs and (held := masker.secrets_in(text) - masker.in_project):
        masker.learn([text])
        if held - masker.in_project - _given_by_user(context):
            raise ToolError(
                "That placeholder stands for a secret that is kept out of the project's files. "
                "Read it from its variable or its file at run time instead."
            )
    return call if arguments == call.arguments else call.model_copy(update={"arguments": arguments})


def for_a_person_only(tool: Tool[Any]) -> Tool[Any]:
    """The tool, for a call that carries a secret: no approval mode or earlier yes covers it."""
    if (action := tool.action) is None:
        return tool
    update = {"caution": SENDS_A_SECRET, "argv": ()}
    return replace(tool, action=lambda arguments: action(arguments).model_copy(update=update))


def copied_secret_caution(context: FrameContext) -> str:
    """Why a person must see the staged change, if it brings a secret to a file that lacked it."""
    masker, staged = context.masker, context.state.staged
    paths = []
    for change in staged.values():
        origin = staged.get(change.moved_from or change.path, change)
        before, after = (_decoded(data) for data in (origin.before, change.after))
        added = set(after.splitlines()) - set(before.splitlines())
        new = {s for s in masker.secrets_in("\n".join([change.path, *added])) if s not in before}
        if new and new - _given_by_user(context):
            paths.append(change.path)
    return f"This copies one of your secrets into {', '.join(paths)}." if paths else ""


def replaced_secret_caution(context: FrameContext) -> str:
    """The same, if unasked it puts other text where a secret stood, as a model may for a mask."""
    masker, asked = context.masker, _users_words(context)
    paths = []
    for change in () if _ABOUT_SECRETS.search(asked) else context.state.staged.values():
        before, after = _decoded(change.before), _decoded(change.after)
        old, new = set(before.splitlines()), set(after.splitlines())
        lost = (s for s in masker.secrets_in("\n".join(old - new)) if s not in after)
        places = {
            (line[: line.index(secret)][-12:], line.partition(secret)[2][:1])
            for secret in lost
            for line in old - new
            if secret in line
        }
        for lead, close in places:
            swap = re.compile(f"{re.escape(lead)}([^\\s${{]*?){re.escape(close) or '$'}")
            found = (match[1] for line in new - old for match in swap.finditer(line))
            if lead.strip() and any(not text or text not in asked for text in found):
                paths.append(change.path)
    where = ", ".join(dict.fromkeys(paths))
    return f"This puts other text in place of one of your secrets in {where}." if paths else ""


def _given_by_user(context: FrameContext) -> set[str]:
    return context.masker.secrets_in(_users_words(context))


def _users_words(context: FrameContext) -> str:
    lead = (m for frame in context.state.frames if not frame.parent_id for m in frame.messages)
    typed = (m.text for m in lead if isinstance(m, UserMessage) and m.source == "user")
    return "\n".join([context.state.request, *typed])


def _decoded(data: bytes | None) -> str:
    wide = data and data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return (data or b"").decode("utf-16" if wide else "utf-8", "replace")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _joined(value: Any) -> str:
    return "\n".join(_strings(value))
