import re

from support.loop import ECHO, Say, last_text, make_run, unpaired

from agents.api import Arguments, Status, Tool
from agents.core.asking import estimate_request
from agents.core.compaction import SUMMARY_PROMPT, compact_conversation
from agents.core.errors import ContextOverflow
from agents.core.lifecycle import execute
from agents.core.messages import AssistantMessage, Compaction, ThinkingBlock, Usage
from agents.testing import MemoryBlobs, MemoryConversation, ScriptedProvider, call

HUGE = "".join(f"line {number:06}\n" for number in range(8_400))


async def _dump(arguments, run):
    return arguments.text + HUGE


DUMP = Tool("dump", Say, _dump)


def dumping(times=1):
    left = times

    def reply(request):
        nonlocal left
        if request.system == SUMMARY_PROMPT:
            return "They dumped things."
        left -= 1
        if left >= 0:
            thought = ThinkingBlock(thinking="Hm.")
            return AssistantMessage(content=(thought, *call("dump", text=str(left)).content))
        left = times
        return "That was long."

    return reply


async def test_500_turns_with_huge_results_stay_within_a_small_window_at_a_flat_cost():
    model, memory, costs = ScriptedProvider.always(dumping(), window=4096), MemoryConversation(), []
    for turn in range(500):
        run = make_run(model, [DUMP], request=f"Turn {turn}.", conversation=memory)
        report = await execute(run)
        assert report.status is Status.COMPLETED
        assert f"Turn {turn}." in [message.text for message in model.requests[-1].messages]
        costs.append(report.receipt.usage.total)
    assert max(estimate_request(r) + r.max_tokens for r in model.requests) <= 4096
    assert not any(unpaired(request.messages) for request in model.requests)
    assert sum(costs[400:]) < 1.1 * sum(costs[100:200])
    stored = [entry for entry in memory.entries.values() if not isinstance(entry, Compaction)]
    assert len(stored) == 4 * 500
    assert all(len(message.text) > 2000 for message in stored if message.role == "toolResult")


async def test_old_results_and_reasoning_are_shed_before_any_model_is_asked_to_summarise():
    model = ScriptedProvider.always(dumping(5), window=4096)
    await execute(make_run(model, [DUMP]))
    assert all(request.system != SUMMARY_PROMPT for request in model.requests)
    first_reply, first_result = model.requests[-1].messages[1:3]
    assert [block.type for block in first_reply.content] == ["toolCall"]
    assert len(first_result.text) < 300


async def test_the_request_survives_a_summary_in_mid_turn():
    model = ScriptedProvider.always(dumping(40), window=2048)
    report = await execute(make_run(model, [DUMP], request="Keep these very words."))
    summary, request = model.requests[-1].messages[:2]
    assert report.status is Status.COMPLETED
    assert (summary.source, request.text) == ("summary", "Keep these very words.")


async def test_a_huge_result_can_be_paged_to_its_end():
    pages = []

    def page(request):
        text = request.messages[-1].text
        if key := re.search(r"pages key (\w+)", text):
            return call("read_result", key=key[1], offset=0)
        body, _, footer = text.rpartition("\n")
        pages.append(body)
        more = re.search(r"\d+", footer)
        return call("read_result", key="r1", offset=more[0]) if more else "Read."

    model = ScriptedProvider(call("dump", text=""), *[page] * 10)
    await execute(make_run(model, [DUMP], blobs=MemoryBlobs()))
    assert "".join(pages) == HUGE
    assert [[t.name for t in r.tools] for r in model.requests[:2]] == [
        ["dump"],
        ["dump", "read_result"],
    ]


async def test_an_unknown_page_key_is_a_tool_error():
    model = ScriptedProvider(call("read_result", key="gone"), "Oh.")
    await execute(make_run(model, blobs=MemoryBlobs()))
    assert "No result is stored" in last_text(model)


async def test_an_overflow_at_the_server_compacts_and_retries():
    model = ScriptedProvider(call("dump", text=""), ContextOverflow("Too long."), "Fits.")
    assert (await execute(make_run(model, [DUMP]))).answer == "Fits."
    assert estimate_request(model.requests[2]) < 0.7 * estimate_request(model.requests[1])


async def test_a_request_too_long_for_the_window_is_never_sent():
    model = ScriptedProvider(window=1024)
    report = await execute(make_run(model, request=HUGE))
    assert (report.status, model.requests) == (Status.FAILED, [])
    assert "1,024" in report.reason


async def test_counts_follow_what_the_server_reports():
    def costly(request):
        usage = Usage(input=2 * estimate_request(request))
        return call("echo", text="x").model_copy(update={"usage": usage})

    model, events = ScriptedProvider(costly, "Done."), []
    await execute(make_run(model, listeners=[events.append]))
    counted = [event.tokens for event in events if event.type == "model_requested"]
    assert counted[1] == 2 * estimate_request(model.requests[1])


async def test_compacting_on_request_appends_a_summary_and_deletes_nothing():
    memory, model = MemoryConversation(), ScriptedProvider("Hello.", "They said hello.")
    assert await compact_conversation(make_run(model).agents["lead"], memory) is None
    await execute(make_run(model, conversation=memory))
    await compact_conversation(make_run(model).agents["lead"], memory)
    assert [message.source for message in memory.history()] == ["summary"]
    assert len(memory.entries) == 3


async def test_tools_beyond_the_lean_set_are_found_and_then_offered_last():
    about = {"weather": "Forecast rain and sun", "rainfall": "Measure rain", "stocks": "Prices"}
    extra = [Tool(name, Say, ECHO.function, description=text) for name, text in about.items()]
    model = ScriptedProvider(call("find_tools", query="rain forecast"), "Found.")
    await execute(make_run(model, [ECHO, *extra], agent={"lean_tools": 1}))
    assert [[tool.name for tool in request.tools] for request in model.requests] == [
        ["echo", "find_tools"],
        ["echo", "find_tools", "weather", "rainfall"],
    ]


def test_a_tools_schema_is_flat():
    class Point(Arguments):
        title: str

    class Draw(Arguments):
        """Draw it."""

        points: list[Point]
        width: int | None = None

    point = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    assert Tool("draw", Draw, _dump).spec.parameters["properties"] == {
        "points": {"type": "array", "items": point},
        "width": {"type": "integer"},
    }


def counting(density, refused):
    """A server with a denser tokenizer, which refuses a prompt and a reply limit that overflow."""
    inner = dumping()

    def reply(request):
        tokens = int(density * estimate_request(request))
        if tokens + request.max_tokens > 4096:
            refused.append(request)
            return ContextOverflow("Too long.")
        said = inner(request)
        said = AssistantMessage.of(said) if isinstance(said, str) else said
        return said.model_copy(update={"usage": Usage(input=tokens)})

    return ScriptedProvider.always(reply, window=4096)


async def test_what_a_server_counted_in_one_turn_keeps_the_next_from_overflowing():
    refused, memory = [], MemoryConversation()
    for _ in range(20):
        report = await execute(make_run(counting(2, refused), [DUMP], conversation=memory))
        assert (report.status, refused) == (Status.COMPLETED, [])


async def test_the_retry_after_an_overflow_also_asks_for_a_shorter_reply():
    refused = []
    report = await execute(make_run(counting(3, refused), [DUMP], request="word " * 600))
    assert (report.status, len(refused)) == (Status.COMPLETED, 1)
