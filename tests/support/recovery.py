"""A provider that streams given chunks, and a way to put a reply through recovery."""

from dataclasses import dataclass

from agents.core.events import Retrying, TextDelta, ThinkingDelta
from agents.core.messages import AssistantMessage, ThinkingBlock, UserMessage
from agents.core.model import ModelInfo, ModelRequest, ToolSpec
from protoagent.providers.recovery.provider import RecoveringProvider

STRING = {"type": "string"}


def tool(name, **properties):
    return ToolSpec(name, f"The {name} tool.", {"type": "object", "properties": properties})


TOOLS = (
    tool("read", path=STRING, line={"type": "integer"}),
    tool("write", path=STRING, content=STRING),
    tool("coder", task=STRING, files={"type": "array", "items": STRING}),
    tool("git_status"),
)


class Chunked:
    info = ModelInfo(provider="chunked", name="model", window=8192, local=True, tools=True)

    def __init__(self, chunks, stop_reason="stop"):
        self.chunks, self.stop_reason, self.sent = chunks, stop_reason, 0

    async def stream(self, request):
        for chunk in self.chunks:
            self.sent += 1
            yield TextDelta(text=chunk)
        yield AssistantMessage.of("".join(self.chunks), stop_reason=self.stop_reason)


@dataclass
class Outcome:
    message: AssistantMessage
    shown: str
    thought: str

    @property
    def text(self):
        return self.message.text

    @property
    def calls(self):
        return [(c.name, "malformed" if c.malformed else c.arguments) for c in self.message.calls]

    @property
    def reasoning(self):
        return "".join(b.thinking for b in self.message.content if isinstance(b, ThinkingBlock))


def request(*history, tools=TOOLS):
    return ModelRequest("Be brief.", [UserMessage.of("Go."), *history], tools)


async def collect(provider, asked):
    shown = thought = ""
    async for item in provider.stream(asked):
        if isinstance(item, Retrying):
            shown = ""
        elif isinstance(item, TextDelta):
            shown += item.text
        elif isinstance(item, ThinkingDelta):
            thought += item.text
    return Outcome(item, shown, thought)


async def recovered(reply, *history, tools=TOOLS, stop_reason="stop"):
    """The reply is one text, or a list of chunks."""
    inner = Chunked([reply] if isinstance(reply, str) else reply, stop_reason)
    return await collect(RecoveringProvider(inner), request(*history, tools=tools))
