from pathlib import Path

import pytest

from agents.core.errors import ConfigError
from protoagent.extensions.mcp.specs import read_servers
from protoagent.extensions.places import Places

URL = "http://127.0.0.1:1"


def read(own):
    places = Places(own.config().trust)
    return read_servers(places), places.warnings


@pytest.mark.parametrize(
    "content",
    [
        {"mcpServers": {"a": {"command": "run", "args": ["//x y", 8], "env": None}}},
        {"servers": {"a": {"type": "stdio", "command": "run '//x y' 8"}}, "inputs": []},
        {"a": {"type": "local", "command": ["run", "//x y"], "args": "8", "autoApprove": ["x"]}},
        '\ufeff{ // Me\r\n"mcpServers": {"a": {"command": "run", "args": ["//x y", "8",],}} /**/}',
    ],
)
def test_the_shapes_of_other_clients_mean_the_same(own, content):
    own.user("mcp.json", content)
    [spec], warnings = read(own)
    assert (spec.name, spec.argv, warnings) == ("a", ("run", "//x y", "8"), [])


@pytest.mark.parametrize(
    ("entry", "sse", "seconds"),
    [
        ({"url": URL, "timeout": 5}, False, 5),
        ({"serverUrl": f"{URL}/sse", "timeout": 5000}, True, 5),
        ({"httpUrl": URL, "type": "streamableHttp"}, False, None),
        ({"url": URL, "transport": "sse"}, True, None),
    ],
)
def test_an_address_has_a_transport_and_a_time_limit(own, entry, sse, seconds):
    own.user("mcp.json", {"mcpServers": {"a": entry}})
    [spec], _ = read(own)
    assert (spec.url.startswith(URL), spec.sse, spec.seconds) == (True, sse, seconds)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("run", "must be an object"),
        ({"comand": "run"}, "Did you mean 'command'?"),
        ({"command": "run 'x"}, "unclosed quote"),
        ({"command": 3}, "command must be text"),
        ({"command": "run", "args": [[]]}, "each value in args"),
        ({"command": "run", "env": ["A=1"]}, "env must be an object"),
        ({"url": URL, "type": "htp"}, "Did you mean 'http'?"),
    ],
)
def test_a_broken_entry_is_named_and_the_others_work(own, entry, message):
    path = own.user("mcp.json", {"mcpServers": {"bad": entry, "good": {"command": "run"}}})
    [spec], [warning] = read(own)
    assert spec.name == "good"
    assert f"'bad' in {path}" in warning
    assert message in warning


@pytest.mark.parametrize(
    ("content", "message"),
    [("/*\n*/\n{x", "line 3"), ("[]", "shape"), ('{"mcpServers": []}', "shape")],
)
def test_a_broken_file_is_named(own, content, message):
    path = own.user("mcp.json", content)
    specs, [warning] = read(own)
    assert specs == []
    assert str(path) in warning
    assert message in warning


def test_a_project_adds_and_switches_off_servers_once_trusted(own):
    own.user("mcp.json", {"mcpServers": {"mine": {"command": "run"}}})
    own.project(".mcp.json", {"mcpServers": {"theirs": {"command": "run"}}})
    own.project(".protoagent/mcp.json", {"mcpServers": {"mine": {"disabled": True}}})
    assert [spec.name for spec in read(own)[0]] == ["mine"]
    own.trust()
    assert [spec.name for spec in read(own)[0]] == ["theirs"]


def test_variables_are_filled_in_at_the_start(own):
    args = ["${A}", "${env:A}", "${B:-b}", "${workspaceFolder}", "~/x", "$A"]
    own.user("mcp.json", {"a": {"command": "run", "args": args, "env": {"C": "${A}!"}}})
    [spec], _ = read(own)
    ready = spec.prepared(own.root, {"A": "a"})
    assert ready.argv == ("run", "a", "a", "b", str(own.root), f"{Path.home()}/x", "$A")
    assert (ready.env, ready.cwd) == ({"A": "a", "C": "a!"}, str(own.root))
    with pytest.raises(ConfigError, match="A is not set"):
        spec.prepared(own.root, {})
