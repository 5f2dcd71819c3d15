"""Tools for a model that has no support for them: described, called and answered in plain text."""

import json
from collections.abc import Sequence
from dataclasses import replace

from agents.core.messages import (
    AssistantMessage,
    Message,
    TextBlock,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from agents.core.model import ModelRequest, ToolSpec
from protoagent.providers.history import images_in

# More open models have been trained on this form than on any other.
_INSTRUCTIONS = """\
You have these tools:
{tools}

To use one, write a call in this form, outside any code fence, and stop:
<tool_call>
{{"name": "TOOL", "arguments": {{"ARGUMENT": "VALUE"}}}}
</tool_call>
Its result comes in the next message. When you need no tool, answer in plain text."""
_RESULT_TAG = "<tool_response"


def as_text(request: ModelRequest) -> ModelRequest:
    """The same request with no tool definitions, calls or results, only text."""
    request = replace(request, messages=_messages(request.messages))
    if not request.tools:
        return request
    instructions = _INSTRUCTIONS.format(tools="\n".join(map(_definition, request.tools)))
    return replace(
        request,
        system=f"{request.system}\n\n{instructions}".lstrip(),
        tools=(),
        # Left to go on, a model invents the result of its own call.
        stop=(*request.stop, f"\n{_RESULT_TAG}"),
    )


def _definition(tool: ToolSpec) -> str:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


def _messages(messages: Sequence[Message]) -> list[Message]:
    plain: list[Message] = []
    for message in map(_message, messages):
        # Some chat templates refuse two turns in a row from the same side.
        if plain and plain[-1].role == message.role:
            content = (*plain[-1].content, TextBlock(text="\n"), *message.content)
            plain[-1] = plain[-1].model_copy(update={"content": content})
        else:
            plain.append(message)
    return plain


def _message(message: Message) -> Message:
    if isinstance(message, ToolResultMessage):
        error = ' error="true"' if message.is_error else ""
        body = message.text.replace("</tool_response>", "<\\/tool_response>")
        text = f'{_RESULT_TAG} name="{message.tool_name}"{error}>\n{body}\n</tool_response>'
        return UserMessage(content=(TextBlock(text=text), *images_in(message)))
    if isinstance(message, AssistantMessage) and message.calls:
        text = "\n".join(filter(None, [message.text, *map(_call, message.calls)]))
        return message.model_copy(update={"content": (TextBlock(text=text),)})
    return message


def _call(call: ToolCall) -> str:
    body = json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)
    return f"<tool_call>\n{body}\n</tool_call>"
