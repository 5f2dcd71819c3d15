import pytest
from support.recovery import TOOLS, collect, recovered, request

from agents.core.messages import AssistantMessage, ThinkingBlock
from agents.testing import ScriptedProvider
from protoagent.providers.recovery.provider import RecoveringProvider

CALL = '<tool_call>{"name":"read","arguments":{"path":"a.py"}}</tool_call>'
READ = [("read", {"path": "a.py"})]


@pytest.mark.parametrize("tools", [(), TOOLS], ids=["plain", "with tools"])
@pytest.mark.parametrize(
    "text",
    [
        "<think>hm</think>Done",
        "\n<think>\nhm\n</think>\n\nDone",
        "hm</think>Done",
        "hm \n</think> Done",
        "[THINK]hm[/THINK]Done",
        "<|channel>thought\nhm<channel|>Done",
        "<|channel|>analysis<|message|>hm<|end|>"
        "<|start|>assistant<|channel|>final<|message|>Done<|return|>",
        "analysishmassistantfinalDone",
    ],
)
async def test_reasoning_stays_out_of_the_answer(text, tools):
    for chunks in ([text], list(text)):
        outcome = await recovered(chunks, tools=tools)
        assert (outcome.reasoning, outcome.text.strip()) == ("hm", "Done")
        assert outcome.shown.strip() == "Done"


async def test_reasoning_may_end_in_a_quotation():
    assert (await recovered("It is in 'a.py'</think>Done")).text == "Done"


async def test_code_after_reasoning_keeps_its_indentation():
    assert (await recovered("<think>hm</think>\n\n    x = 1\n", tools=())).text == "    x = 1\n"


@pytest.mark.parametrize(
    "text",
    [
        "```html\n<think>\nhm\n</think>\n```",
        "```\n# Tags\n```\n<think>\nhm\n</think>\n```\n```",
        'reply = reply.split("</think>")[-1]',
        "Strip `<think>` and `</think>`.",
        "Text between <think> and </think> is dropped.",
        "The tag </think> ends it.",
        '{"answer": "a</think>b"}',
    ],
)
async def test_tags_in_code_and_in_talk_about_them_are_left_alone(text):
    for chunks in ([text], list(text)):
        outcome = await recovered(chunks, tools=())
        assert (outcome.text, outcome.shown, outcome.reasoning) == (text, text, "")


async def test_reasoning_that_used_the_whole_budget_is_no_answer_and_no_call():
    outcome = await recovered(f"<think>Perhaps\n{CALL}\nor", stop_reason="length")
    assert (outcome.text, outcome.calls, outcome.message.stop_reason) == ("", [], "length")
    assert outcome.reasoning.startswith("Perhaps")


@pytest.mark.parametrize("tags", ["<think>{}</think>", "<think>{}", "{}</think>"])
async def test_the_only_call_is_recovered_from_reasoning(tags):
    assert (await recovered(tags.format(f"The file first.\n{CALL}"))).calls == READ


async def test_the_only_call_is_recovered_from_reasoning_that_the_server_set_apart():
    model = ScriptedProvider(AssistantMessage(content=(ThinkingBlock(thinking=CALL),)))
    assert (await collect(RecoveringProvider(model), request())).calls == READ


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{CALL}</think>No need to read it.",
        f"{CALL}\nNo, I know it.\n</think>\nNo need to read it.",
        f"<think>{CALL.replace('read', 'deploy')}</think>",
        f"<think>{CALL}\n{CALL.replace('a.py', 'b.py')}</think>",
    ],
)
async def test_a_call_that_was_only_considered_is_not_run(text):
    assert (await recovered(text)).calls == []


async def test_stripped_harmony_gives_reasoning_and_a_call():
    text = 'analysisNeed the file.assistantcommentary to=functions.read json{"path":"a.py"}'
    outcome = await recovered(list(text))
    assert (outcome.reasoning, outcome.calls, outcome.shown) == ("Need the file.", READ, "")
