import re
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.core.messages import (
    AssistantMessage,
    ImageBlock,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from protoagent.providers.history import portable

ids = st.sampled_from(["", "call_0", "a.b:1", "abcdefghi"])
calls = st.lists(st.builds(ToolCall, id=ids, name=st.just("tool")), max_size=3)
messages = st.one_of(
    st.builds(UserMessage.of, st.just("text")),
    st.builds(AssistantMessage.of, st.sampled_from(["", "text"])),
    calls.map(lambda blocks: AssistantMessage(content=blocks)),
    ids.map(lambda id: ToolResultMessage.answering(ToolCall(id=id, name="tool"), "output")),
)


def foreign(_):
    return False


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(messages, max_size=10), st.booleans())
def test_any_history_becomes_one_that_a_strict_server_accepts(history, own):
    sent = portable(history, lambda _: own)
    used, due = [], []
    for message in sent:
        if message.role == "toolResult":
            assert message.tool_call_id == due.pop(0)
            continue
        assert not due
        due = [call.id for call in getattr(message, "calls", [])]
        used += due
        assert message.text.strip() or due
    assert not due
    assert len(set(used)) == len(used)
    assert own or all(re.fullmatch(r"[A-Za-z0-9]{9}", id) for id in used)
    assert all(a.role != b.role or a.role == "toolResult" for a, b in pairwise(sent))
    kept = sum(message.text.count("output") for message in sent)
    assert kept == sum(message.role == "toolResult" for message in history)
    assert [m.content for m in portable(history, lambda _: own)] == [m.content for m in sent]


def test_another_models_reasoning_becomes_text_and_what_is_sealed_is_left_out():
    blocks = (ThinkingBlock(thinking="Plan."), ThinkingBlock(thinking="x", redacted=True))
    (sent,) = portable([AssistantMessage(content=blocks)], foreign)
    assert [block.type for block in sent.content] == ["text"]
    assert sent.text.strip() == "Plan."


def test_an_imported_image_leaves_a_note():
    (sent,) = portable([UserMessage(content=(ImageBlock(data="", mime_type="a/b"),))], foreign)
    assert "image" in sent.text
