import pytest
from support.recovery import recovered

from agents.core.messages import AssistantMessage, ToolCall, ToolResultMessage, UserMessage

CALL = '{"name": "write", "arguments": {"path": "a.py", "content": ""}}'
TAGGED = f"<tool_call>{CALL}</tool_call>"
WRITE = [("write", {"path": "a.py", "content": ""})]


def result(text):
    return ToolResultMessage.answering(ToolCall(name="read"), text)


@pytest.mark.parametrize(
    "text",
    [
        f"The README has this:\n```\n{TAGGED}\n```",
        f"The README contains:\n\n{TAGGED}",
        f"Here is an example:\n```json\n{CALL}\n```",
        f"Line 3:\n```json\n{CALL}\n```\nThat is all there is.",
        f"Calling a tool looks like this:\n{TAGGED}",
        f"Do not send this:\n{TAGGED}",
        f"Let me show you a sample:\n{CALL}",
        f"```python\nSAMPLE = '''\n{TAGGED}\n'''\n```",
        f"```markdown\n# Calls\n```sh\nls\n```\n{TAGGED}\n```",
        f"~~~\n{TAGGED}\n~~~",
        f"```json\n{CALL}\n// and so on\n```",
        f"It has `{TAGGED}` in it.",
        f"It has {TAGGED} in it.",
        f"> {TAGGED}",
        f"Line 3:\n\n    {TAGGED}",
        f"{CALL} is the third line.",
        "Models wrap a call in <tool_call> and its closer.",
        '{"name": "left-pad", "version": "1.0.0"}',
        '{"name": "deploy", "arguments": {}}',
        '{"name": "read", "description": "Reads.", "parameters": {"type": "object"}}',
        "[read(path) for path in paths]",
        "read() returns the text.",
        '```python\nread(path="a.py")\n```',
        "analysis.py has the bug, so call: me [later] if a < b {or not}",
    ],
)
async def test_what_is_only_shown_is_not_run_and_stays_as_written(text):
    for chunks in ([text], list(text)):
        outcome = await recovered(chunks)
        assert (outcome.calls, outcome.text, outcome.shown) == ([], text, text)


@pytest.mark.parametrize(
    "text",
    [
        f"Let me see what the file contains:\n{TAGGED}",
        f"The file contains a bug.\n{TAGGED}",
        f"Emptying it.{TAGGED}",
        f"Here is the new content:\n{TAGGED}",
        f"Now creating the file with the following content:\n{TAGGED}",
        f"The edit could not be applied, so once more:\n{TAGGED}",
        f"Adding an example:\n{TAGGED}",
        f"Fixing the syntax error.\n```json\n{CALL}\n```\nThat should do.",
        f"I don't need to read it first.\n```json\n{CALL}\n```",
        f"First, updating the contents of a.py:\n{TAGGED}",
        f"The file contains a bug.\n```json\n{CALL}\n```",
        f"Emptying it:\n```json\n{CALL}\n```",
        f"I will empty it.\n```json\n{CALL}\n```\nThen the tests can run.",
        f"```json\n{CALL}\n```\nThis empties it.",
        f"It was:\n```py\nx = 1\n```\n{TAGGED}",
    ],
)
async def test_a_call_among_prose_is_run(text):
    assert (await recovered(text)).calls == WRITE


@pytest.mark.parametrize(
    "source",
    [
        result(f"# Notes\n{TAGGED}\n"),
        result('1: {"name": "write",\n2:  "arguments": {"path": "a.py", "content": ""}}'),
        UserMessage.of(f"notes.md:\n{TAGGED}\n\nWhat is in the notes?"),
    ],
)
async def test_a_call_copied_from_what_the_model_read_is_not_run(source):
    outcome = await recovered(TAGGED, source)
    assert (outcome.calls, outcome.text) == ([], TAGGED)


async def test_a_real_call_runs_beside_a_quoted_one():
    text = f"It holds `{TAGGED}`.\n<tool_call>git_status</tool_call>"
    outcome = await recovered(text, result(f"{TAGGED} git_status"))
    assert outcome.calls == [("git_status", {})]


async def test_tool_results_are_never_parsed_for_calls():
    assert (await recovered("Read it.", result(TAGGED))).calls == []


async def test_a_model_may_repeat_its_own_call():
    assert (await recovered(TAGGED, AssistantMessage.of(TAGGED))).calls == WRITE


async def test_a_tagged_call_to_an_unknown_tool_is_kept_so_that_the_model_hears_of_it():
    assert (await recovered("<tool_call>deploy</tool_call>")).calls == [("deploy", {})]


async def test_without_tools_nothing_is_a_call():
    outcome = await recovered(TAGGED, tools=())
    assert (outcome.calls, outcome.text) == ([], TAGGED)
