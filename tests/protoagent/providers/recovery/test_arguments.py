import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.recovery import STRING, collect, request, tool

from agents.core.messages import AssistantMessage, ToolCall
from agents.core.model import ToolSpec
from agents.testing import ScriptedProvider
from protoagent.providers.recovery.calls import read_call
from protoagent.providers.recovery.provider import RecoveringProvider

PATH = {"path": "a.py"}
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    "raw",
    [
        PATH,
        [PATH],
        '{"path": "a.py"}',
        json.dumps(json.dumps(PATH)),
        json.dumps([json.dumps(PATH)]),
        "{'path': 'a.py',}",
        "{path: a.py}",
        '{"path": "a.py"',
        '{"path": "a.py"}}',
        '```json\n{"path": "a.py"}\n```',
        '{}{"path": "a.py"}',
        '{"path": "a.py"}{"path": "a.py"}',
        "<parameter=path>\na.py\n</parameter>\n</function>",
        '<parameter name="path">a.py</parameter>',
        "<arg_key>path</arg_key><arg_value>a.py</arg_value>",
        "<path>a.py</path>",
        "<tool_call><function=read><parameter=path>a.py</parameter></function></tool_call>",
    ],
)
def test_arguments_are_read_in_any_safe_form(raw):
    call = read_call("read", raw, id="x")
    assert (call.id, call.arguments, call.malformed) == ("x", PATH, None)


@pytest.mark.parametrize("raw", [None, "", " ", "{}", "null", "[]"])
def test_no_arguments_is_an_empty_object(raw):
    call = read_call("git_status", raw)
    assert (call.arguments, call.malformed) == ({}, None)


@pytest.mark.parametrize(
    ("raw", "content"),
    [
        ('{"c": "a\n\tb"}', "a\n\tb"),
        (r'{"c": "\d+\.py\n"}', "\\d+\\.py\n"),
        (r'{"c": "it\'s \u00e9 \ud83d\ude00 \user"}', "it's é 😀 \\user"),
        ("""{'c': 'say "hi"'}""", 'say "hi"'),
        ('{"c": [True, None, 1.5,]}', [True, None, 1.5]),
    ],
)
def test_loose_strings_keep_their_meaning(raw, content):
    assert read_call("write", raw).arguments == {"c": content}


@pytest.mark.parametrize(
    "raw",
    [
        '{"content": "def f():\\n    ret',
        '{"content": "print("hi")"}',
        '{"content": ...}',
        '{"line": 12',
        '{"files": ["a", "b"',
        '{"path": "a.py",',
        '{"path": "a.py"}{"path": "b.py"}',
        '{"path": "a.py"} or maybe b.py',
        '{"content": "\\ud83d"}',
        "<parameter=content>def f(",
        "<b>",
        "[1, 2]",
        "a.py",
        pytest.param('{"a":' * 5000, id="deep"),
    ],
)
def test_what_would_need_a_guess_is_refused_with_a_reason(raw):
    call = read_call("write", raw)
    assert call.arguments == {}
    assert call.malformed.startswith("the call could not be read: ")


@pytest.mark.parametrize("raw", ['{"content": "abc', '{"path": "a.py"', "", PATH])
def test_cut_off_arguments_are_never_repaired(raw):
    call = read_call("write", raw, cut_off=True)
    assert call.arguments == {}
    assert "cut off" in call.malformed


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("functions.read", PATH),
        ("read<|channel|>commentary", PATH),
        (" functions.read:0", PATH),
        ("read\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>", "{}"),
        ('read(path="a.py")', None),
    ],
)
def test_a_polluted_name_is_cleaned(name, raw):
    call = read_call(name, raw)
    assert (call.name, call.arguments) == ("read", PATH)


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text()
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@quick
@given(st.dictionaries(st.text(), values, max_size=4), st.booleans())
def test_valid_json_is_read_exactly(arguments, escaped):
    assert read_call("f", json.dumps(arguments, ensure_ascii=escaped)).arguments == arguments


@quick
@given(st.text("{}[]\"':,\\<>/=( )a1\n`"), st.text("{}[]\"':,\\<>/=( )a1\n`"))
def test_any_text_gives_a_call_that_can_be_stored(name, raw):
    call = read_call(name, raw)
    assert ToolCall.model_validate_json(call.model_dump_json()) == call


async def fitted(spec, arguments, name="f"):
    reply = AssistantMessage(content=(ToolCall(name=name, arguments=arguments),))
    outcome = await collect(RecoveringProvider(ScriptedProvider(reply)), request(tools=[spec]))
    return outcome.calls[0]


INTEGER = {"type": "integer"}
STRINGS = {"type": "array", "items": STRING}
POINT = {"type": "object", "properties": {"n": INTEGER}}


@pytest.mark.parametrize(
    ("schema", "given", "meant"),
    [
        (INTEGER, "5", 5),
        (INTEGER, "5.0", 5),
        (INTEGER, "5.5", "5.5"),
        (INTEGER, "five", "five"),
        (INTEGER, "true", "true"),
        (INTEGER, "", None),
        ({"type": "boolean"}, "False", False),
        ({"anyOf": [INTEGER, {"type": "null"}]}, "5", 5),
        ({"type": ["string", "integer"]}, "5", "5"),
        (STRING, 5, "5"),
        (STRING, "null", "null"),
        (STRING, '{"n": 1}', '{"n": 1}'),
        ({}, '{"n": 1}', '{"n": 1}'),
        (STRINGS, '["a"]', ["a"]),
        (STRINGS, "a.py", ["a.py"]),
        (STRINGS, "[id].tsx", ["[id].tsx"]),
        (POINT, json.dumps('{"n": "1"}'), {"n": 1}),
        ({"type": "array", "items": POINT}, ['{"n": 1}', '{"n": 2}'], [{"n": 1}, {"n": 2}]),
        (POINT | {"additionalProperties": False}, {"n": "1", "m": 2}, {"n": 1, "m": 2}),
    ],
)
async def test_values_are_coerced_only_as_far_as_the_schema_asks(schema, given, meant):
    _, arguments = await fitted(tool("f", value=schema), {"value": given})
    assert json.dumps(arguments) == json.dumps({"value": meant})


async def test_arguments_wrapped_twice_are_unwrapped():
    wrapped = {"name": "f", "arguments": json.dumps(PATH)}
    assert await fitted(tool("f", path=STRING), wrapped) == ("f", PATH)


async def test_a_parameter_that_is_really_called_arguments_stays():
    assert await fitted(tool("f", arguments=POINT), {"arguments": {}}) == ("f", {"arguments": {}})
    assert await fitted(ToolSpec("f", "", {}), {"input": PATH}) == ("f", {"input": PATH})


@pytest.mark.parametrize("name", ["ReadFile", "read-file", "default_api.read_file"])
async def test_a_name_in_another_style_finds_its_tool(name):
    assert await fitted(tool("read_file"), {}, name) == ("read_file", {})
