import json

import pytest
import typer
from support.own_files import own  # noqa: F401
from typer.testing import CliRunner

from agents.core.errors import ConfigError
from protoagent.cli.config import config
from protoagent.cli.trust import trust
from protoagent.settings import projects

app = typer.Typer()
app.command()(config)
app.command()(trust)


@pytest.fixture
def files(own):  # noqa: F811
    return own


@pytest.fixture
def command(files):
    return lambda *words: CliRunner().invoke(
        app, [*words, "--cwd", str(files.root)], catch_exceptions=False
    )


def test_config_shows_each_setting_with_its_source_and_no_key(files, command, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-key")
    user = files.user("config.toml", 'model = "a/b"\nproviders.a.window = 9\nbudget.steps = 3')
    project = files.project(".protoagent/config.toml", 'checks = ["make"]')
    agent = files.user("agents/critic.md", "---\npurpose: Finds faults.\ntools: empty\n---")
    skill = files.user("skills/s/SKILL.md", "Does it.")
    servers = files.user("mcp.json", {"m": {"command": "touch started"}})
    files.trust()
    projects.allow_command(files.root, ["ls", "a b"])
    projects.save_checks(files.root, [])
    output = command("config", "--json").stdout
    rows = {row["key"]: (row["value"], row["source"]) for row in json.loads(output)["settings"]}
    assert rows["model"] == ("a/b", str(user))
    assert rows["providers.a.window"] == ("9", str(user))
    assert rows["checks"] == ('["make"]', str(project))
    assert (rows["budget.steps"], rows["budget.tool_calls"][1]) == (("3", str(user)), "default")
    assert (rows["approve"], rows["window"]) == (("ask", "default"), ("(none)", "default"))
    assert rows["keys.openai"] == ("set", "$OPENAI_API_KEY")
    assert rows["always allowed"][0] == "ls 'a b'"
    assert rows["agents.critic"] == ("no tools", str(agent))
    assert (rows["skills.s"][1], rows["mcp.m"]) == (str(skill), ("touch started", str(servers)))
    assert "canary-key" not in output
    assert not (files.root / "started").exists()


def test_config_shows_each_roles_final_prompt(files, command):
    files.user("prompts/architect.md", "## answer\nAnswer in French, about $project.\x1b[2K")
    files.project(".protoagent/prompts/coder.md", "UNTRUSTED")
    files.project("AGENTS.md", "Use tabs.")
    result = command("config")
    _, architect, *others = result.stdout.split("--- Prompt of ")
    assert "Answer in French, about project.\\x1b[2K" in architect
    assert [prompt.split()[0] for prompt in others] == ["explorer", "coder", "solo"]
    assert all("Use tabs." in prompt for prompt in (architect, *others))
    assert "UNTRUSTED" not in result.stdout
    assert "protoagent trust" in result.stderr


def test_trust_shows_what_it_trusts_and_runs_none_of_it(files, command):
    files.user("skills/mine/SKILL.md", "Not the project's.")
    files.project(".protoagent/config.toml", 'checks = ["touch m"]\napprove = "all"')
    files.project(".protoagent/agents/a.md", "---\npurpose: P\ntools: minimal\n---")
    files.project(".agents/skills/release/SKILL.md", "Releases.")
    local = {"command": "touch", "args": ["m\x1b[2K\nx"], "env": {"A": "b"}, "cwd": "sub"}
    remote = {"url": "http://127.0.0.1:1", "headers": {"K": "${TOKEN}"}}
    files.project(".mcp.json", {"mcpServers": {"local": local, "remote": remote}})
    result = command("trust")
    assert result.stdout.splitlines()[5:-1] == [
        "Settings:",
        '  checks = ["touch m"]',
        "MCP servers:",
        "  local: A=b touch 'm\\x1b[2K\\nx' (in sub)",
        "  remote: http://127.0.0.1:1 [K: ${TOKEN}]",
        "Agents:",
        "  a: shell, read_file, write_file",
        "Skills:",
        "  release",
    ]
    assert "ignored approve" in result.stderr
    assert files.config().checks == ("touch m",)
    assert not (files.root / "m").exists()


def test_trust_marks_what_changed_and_can_be_previewed_and_revoked(files, command):
    assert "no settings of its own" in command("trust").stdout
    for name in "abc":
        files.project(f".protoagent/{name}", "")
    command("trust")
    assert command("trust", "--show").stdout.endswith("is trusted.\n")
    files.project(".protoagent/b", "other")
    (files.root / ".protoagent/c").rename(files.root / ".protoagent/d")
    shown = command("trust", "--show").stdout
    assert "/a\n" in shown
    assert all(mark in shown for mark in ("b (changed)", "c (removed)", "d (new)"))
    assert not files.config().trust.granted
    command("trust")
    assert files.config().trust.granted
    command("trust", "--revoke")
    assert not files.config().trust.granted
    with pytest.raises(ConfigError, match="not both"):
        command("trust", "--show", "--revoke")


def test_a_broken_config_is_not_trusted(files, command):
    files.project(".protoagent/config.toml", "cheks = []")
    with pytest.raises(ConfigError, match="Did you mean 'checks'"):
        command("trust")
    assert not files.config().trust.granted
