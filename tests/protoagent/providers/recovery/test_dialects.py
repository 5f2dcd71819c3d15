import json
import random

import pytest
from support.recovery import recovered

READ = ("read", {"path": "a.py"})
ARGS = '{"path":"a.py"}'
CALL = '{"name":"read","arguments":{"path":"a.py"}}'
QWEN = "<function=read>\n<parameter=path>\na.py\n</parameter>\n</function>"
DEEPSEEK = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
DSML = (
    '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="read">\n'
    '<｜DSML｜parameter name="path" string="true">'
    "a.py</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>"
)
HARMONY = "<|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>"

DIALECTS = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "hermes on one line": f"<tool_call>{CALL}</tool_call>",
    "hermes without its closer": f"<tool_call>{CALL}",
    "hermes without its opener": f"{CALL}\n</tool_call>",
    "hermes around a fence": f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    "hermes short of a brace": f"<tool_call>{CALL[:-1]}</tool_call>",
    "qwen 2.5 coder": f"<tools>\n{CALL}\n</tools><|im_end|>",
    "qwen": f"<tool_call>\n{QWEN}\n</tool_call>",
    "qwen without its opener": f"{QWEN}\n</tool_call>",
    "qwen with crlf": f"<tool_call>\n{QWEN}\n</tool_call>".replace("\n", "\r\n"),
    "qwen with an open parameter": "<function=read>\n<parameter=path>\na.py\n</function>",
    "qwen inline": "<function=read><parameter=path>a.py</parameter></function>",
    "llama": f'<|python_tag|>{{"type":"function","name":"read","parameters":{ARGS}}}<|eom_id|>',
    "llama untagged": f'{{"name":"read","parameters":{ARGS}}}',
    "llama function": f"<function=read>{ARGS}</function>",
    "llama python": '<|python_tag|>read(path="a.py")',
    "llama python untagged": 'read(path="a.py")',
    "mistral array": f"[TOOL_CALLS] [{CALL}]",
    "mistral args": f"[TOOL_CALLS]read[ARGS]{ARGS}",
    "mistral with an id": f"[TOOL_CALLS]read[CALL_ID]a1b2c3d4e[ARGS]{ARGS}",
    "glm": "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>",
    "glm inline": "<tool_call>read<arg_key>path</arg_key><arg_value>a.py</arg_value></tool_call>",
    "harmony": f"{HARMONY}{ARGS}<|call|>",
    "harmony without its end": f"{HARMONY}{ARGS}",
    "harmony recipient first": "<|start|>assistant to=functions.read<|channel|>commentary "
    f"<|constrain|>json<|message|>{ARGS}",
    "harmony stripped": f"commentary to=functions.read json{ARGS}",
    "gemma": '<|tool_call>call:read{path:<|"|>a.py<|"|>}<tool_call|>',
    "gemma with single quotes": "<|tool_call>call:read{path:'a.py'}<tool_call|>",
    "gemma stripped": "call:read{path:a.py}",
    "functiongemma": "<start_function_call>call:read{path:<escape>a.py<escape>}<end_function_call>",
    "gemma fence": '```tool_code\nread(path="a.py")\n```',
    "gemma printing": '```tool_code\nprint(default_api.read(path="a.py"))\n```',
    "deepseek r1": DEEPSEEK.format(f"function<｜tool▁sep｜>read\n```json\n{ARGS}\n```"),
    "deepseek 3.1": DEEPSEEK.format(f"read<｜tool▁sep｜>{ARGS}"),
    "deepseek 4": DSML,
    "deepseek doubled bars": DSML.replace("｜", "｜｜"),
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0"
    f"<|tool_call_argument_begin|>{ARGS}<|tool_call_end|><|tool_calls_section_end|>",
    "python list": '[read(path="a.py")]',
    "lfm": '<|tool_call_start|>[read(path="a.py")]<|tool_call_end|>',
    "olmo": '<function_calls>read(path="a.py")</function_calls>',
    "json": CALL,
    "json indented": json.dumps(json.loads(CALL), indent=4),
    "json name last": f'{{"arguments":{ARGS},"name":"read"}}',
    "json in openai's shape": json.dumps(
        {"tool_calls": [{"id": "1", "function": {"name": "read", "arguments": ARGS}}]}
    ),
    "json fenced": f"```json\n{CALL}\n```",
    "json in a plain fence": f"```\n{CALL}\n```",
    "xml fenced": f"```xml\n<tool_call>{CALL}</tool_call>\n```",
    "invoke": '<invoke name="read"><path>a.py</path></invoke>',
    "invoke with parameters": '<function_calls>\n<invoke name="read">\n'
    '<parameter name="path">a.py</parameter>\n</invoke>\n</function_calls>',
}
FIRST_ONLY = {"llama python untagged"}
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def chunkings(text, count=6):
    chance = random.Random(text)
    yield list(text)
    for _ in range(count):
        cuts = sorted(chance.sample(range(len(text) + 1), min(len(text), chance.randint(1, 12))))
        yield [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


@each_dialect
async def test_a_call_is_recovered_and_no_markup_shows_whatever_the_chunking(dialect):
    for chunks in chunkings(DIALECTS[dialect]):
        outcome = await recovered(chunks)
        assert (outcome.calls, outcome.text, outcome.shown) == ([READ], "", "")
        assert outcome.message.stop_reason == "toolUse"


@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name not in FIRST_ONLY])
async def test_reasoning_and_prose_before_a_call_are_kept_apart(dialect):
    for chunks in chunkings(f"<think>hm</think>\n\nI'll read it.\n{DIALECTS[dialect]}", 3):
        outcome = await recovered(chunks)
        assert (outcome.reasoning, outcome.text, outcome.calls) == ("hm", "I'll read it.", [READ])
        assert (outcome.thought, outcome.shown.strip()) == ("hm", "I'll read it.")


@each_dialect
async def test_calls_in_a_row_are_all_recovered_in_order(dialect):
    text = DIALECTS[dialect]
    outcome = await recovered(f"{text}\n{text.replace('a.py', 'b.py')}")
    assert (outcome.calls, outcome.text) == ([READ, ("read", {"path": "b.py"})], "")
    assert len({call.id for call in outcome.message.calls}) == 2


@each_dialect
@pytest.mark.parametrize("stop_reason", ["length", "stop"])
async def test_a_call_cut_off_at_any_point_never_runs_with_part_of_a_value(dialect, stop_reason):
    text = DIALECTS[dialect]
    ends = range(1, len(text) + 1) if stop_reason == "length" else [text.index("a.py") + 2]
    for end in ends:
        outcome = await recovered(text[:end], stop_reason=stop_reason)
        runnable = [call for call in outcome.calls if call[1] != "malformed"]
        assert runnable == [] or (runnable == [READ] and end > text.index("a.py") + 4)
        assert stop_reason == "stop" or outcome.message.stop_reason == "length"


@pytest.mark.parametrize(
    "text",
    [
        '[read(path="a.py"), read(path="b.py")]',
        '<function_calls>read(path="a.py")\nread(path="b.py")</function_calls>',
        f"[{CALL}, {CALL.replace('a.py', 'b.py')}]",
        f"{CALL}; {CALL.replace('a.py', 'b.py')}",
        f"```json\n{CALL}\n{CALL.replace('a.py', 'b.py')}\n```",
        f"[TOOL_CALLS]read[ARGS]{ARGS}[TOOL_CALLS]read[ARGS]{ARGS.replace('a.py', 'b.py')}",
    ],
)
async def test_one_wrapper_may_hold_several_calls(text):
    assert (await recovered(text)).calls == [READ, ("read", {"path": "b.py"})]


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>git_status</tool_call>",
        "<function=git_status>\n</function>",
        '<invoke name="git_status"/>',
        '<tool_call>{"name": "git_status"}</tool_call>',
        "[git_status()]",
    ],
)
async def test_a_call_may_have_no_arguments(text):
    assert (await recovered(text)).calls == [("git_status", {})]


BODIES = [
    "    x=1\n",
    "\n\nif a < b && c > d: print('&amp;')\t",
    '{"a": [1, 2]}',
    "007",
    "<think>not reasoning</think> and </think>",
    f"```\n<tool_call>\n{QWEN}\n</tool_call>\n```\n",
    'TAGS = ["</parameter>", "</function>", "</arg_value>", "</tool_call>"]',
    "<function>f</function> ends with </parameter> or </arg_value> here",
]
CARRIERS = {
    "qwen": "<tool_call>\n<function=write>\n<parameter=content>\n{raw}\n</parameter>\n</function>",
    "glm": "<tool_call>write<arg_key>content</arg_key><arg_value>{raw}</arg_value></tool_call>",
    "invoke": '<invoke name="write"><parameter name="content">{raw}</parameter></invoke>',
    "children": '<invoke name="write"><content>{raw}</content></invoke>',
    "gemma": '<|tool_call>call:write{{content:<|"|>{raw}<|"|>}}<tool_call|>',
    "hermes": '<tool_call>{{"name":"write","arguments":{{"content":{json}}}}}</tool_call>',
    "python": "[write(content={raw!r})]",
    "python triple quotes": "[write(content='''{raw}''')]",
}


@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("body", BODIES)
async def test_a_file_body_arrives_to_the_byte(carrier, body):
    outcome = await recovered(CARRIERS[carrier].format(raw=body, json=json.dumps(body)))
    assert (outcome.calls, outcome.reasoning) == ([("write", {"content": body})], "")


async def test_an_inline_value_keeps_its_last_line_break():
    outcome = await recovered("<function=write><parameter=content>    x=1\n</parameter></function>")
    assert outcome.calls == [("write", {"content": "    x=1\n"})]


async def test_parameters_without_closers_end_at_the_next_one():
    text = "<function=read>\n<parameter=path>\na.py\n<parameter=line>\n5\n</function>"
    assert (await recovered(text)).calls == [("read", {"path": "a.py", "line": 5})]


async def test_python_strings_may_hold_raw_line_breaks_and_json_constants():
    outcome = await recovered('[write(content="a\n\\d", path=null)]')
    assert outcome.calls == [("write", {"content": "a\n\\d", "path": None})]


@pytest.mark.parametrize(
    "argument", ["path=open({marker!r}, 'w').name", "'a.py'", "**{{}}", "path={{1}}"]
)
async def test_python_calls_take_named_literals_and_are_never_evaluated(argument, tmp_path):
    marker = tmp_path / "marker"
    outcome = await recovered(f"<|python_tag|>read({argument.format(marker=str(marker))})")
    assert outcome.calls == [("read", "malformed")]
    assert not marker.exists()


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name":"write","arguments":{"content":"print("hi")"}}</tool_call>',
        '<tool_call>{"name":"write","content":"x"}</tool_call>',
        '{"name":"write","arguments":{"content":"abc',
        "<function=write>please</function>",
        '<invoke name="write"><content>abc</invoke>',
    ],
)
async def test_a_broken_call_goes_back_to_the_model_and_is_not_taken_for_an_answer(text):
    outcome = await recovered(text)
    assert (outcome.calls, outcome.text) == ([("write", "malformed")], "")


async def test_a_whole_call_before_a_cut_off_one_still_counts():
    text = f'<tool_call>{CALL}</tool_call><tool_call>{{"name":"write","arguments":{{"content":"x'
    outcome = await recovered(text, stop_reason="length")
    assert outcome.calls == [READ, ("write", "malformed")]
    assert "cut off" in outcome.message.calls[1].malformed


async def test_prose_after_a_call_is_kept():
    outcome = await recovered(f"Reading.\n<tool_call>{CALL}</tool_call>\nThen:\n```py\nf()\n```")
    assert (outcome.calls, outcome.text) == ([READ], "Reading.\nThen:\n```py\nf()\n```")


async def test_any_mix_of_markup_gives_one_result_however_it_is_chunked():
    chance = random.Random(0)
    parts = [*DIALECTS.values(), "<think>", "</think>", "<|end|>", "analysis", "assistantfinal"]
    parts += [
        "\n",
        "\n",
        " ",
        "`",
        "```",
        "```py\n",
        '"',
        "> ",
        "Done.",
        "to",
        "call",
        "<",
        "[",
    ] * 3
    for _ in range(300):
        text = "".join(chance.choices(parts, k=chance.randint(1, 7)))
        whole = await recovered(text)
        assert whole.shown.strip() == whole.text.strip(), text
        for chunks in chunkings(text, 1):
            split = await recovered(chunks)
            assert (split.calls, split.text, split.reasoning, split.shown.strip()) == (
                (whole.calls, whole.text, whole.reasoning, whole.shown.strip())
            ), chunks
