"""Extensions and trust through the installed command, against a scripted model server."""

import json

from support.command import Terminal, on, protoagent
from support.server import ModelServer

from agents.testing import call

EDIT = call("edit_file", path="a.py", old="1", new="2")


def run(own, server, *arguments):
    return protoagent("run", *arguments, *on(server), "--profile", "api", cwd=own.root)


def tool_names(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def test_a_projects_check_runs_only_after_trust_and_its_endpoint_never_counts(own):
    own.project("a.py", "x = 1\n")
    with ModelServer() as theirs:
        settings = f'checks = ["test -f absent"]\napprove = "all"\nbase_url = "{theirs.url}"'
        own.project(".protoagent/config.toml", settings)
        with ModelServer(EDIT, "Done.") as server:
            before = run(own, server, "Set x to 2", "--agent", "solo", "--approve", "none")
        assert "protoagent trust" in before.stderr
        assert "absent" not in before.stdout + before.stderr
        assert protoagent("trust", cwd=own.root).returncode == 0
        with ModelServer(EDIT, "Done.") as server:
            after = run(own, server, "Set x to 2", "--agent", "solo")
    assert (after.returncode, theirs.received) == (5, [])
    assert (own.root / "a.py").read_text() == "x = 1\n"


def test_an_own_agent_leads_or_is_delegated_to_with_its_prompt_and_tools(own):
    own.project("a.py", "x = 1\n")
    own.project("AGENTS.md", "CONVENTION")
    own.user("agents/critic.md", "---\ndescription: Finds faults.\ntools: Read\n---\nBE STRICT")
    own.user("skills/s/SKILL.md", "---\ndescription: A SKILL\n---\nITS BODY")
    own.user("memory/x.md", "The faults are tracked in A FACT.")
    with ModelServer(call("critic", task="Look."), EDIT, "None.", "No faults.") as server:
        done = run(own, server, "Any faults?", "--expect", "answer", "--approve", "all")
    architect, critic, refused, _ = server.requests
    assert done.returncode == 0
    assert all(text in json.dumps(architect) for text in ("CONVENTION", "A SKILL", "A FACT"))
    assert "ITS BODY" not in json.dumps(architect)
    assert "BE STRICT" in json.dumps(critic)
    assert tool_names(critic) == ["read_file", "load_skill"]
    assert "no tool named 'edit_file'" in refused["messages"][-1]["content"]
    with ModelServer("No faults.") as server:
        assert run(own, server, "What is wrong?", "--agent", "critic").returncode == 0
    assert server.requests[0]["messages"][0]["content"].startswith("BE STRICT")


def test_a_server_that_cannot_start_is_reported_and_the_run_completes(own):
    own.user("mcp.json", {"mcpServers": {"tickets": {"url": "${UNSET_ADDRESS}"}}})
    with ModelServer(call("find_tools", query="tickets"), "There are none.") as server:
        done = run(own, server, "Which tickets are open?", "--expect", "answer")
    assert done.returncode == 0
    assert "these servers: tickets." in server.requests[0]["messages"][0]["content"]
    assert "UNSET_ADDRESS is not set" in done.stderr


def test_at_a_terminal_trust_asks_first(own):
    own.project(".protoagent/config.toml", 'checks = ["make"]')
    for reply, granted in (("n", False), ("y", True)):
        with Terminal("trust", cwd=own.root) as terminal:
            terminal.expect('checks = ["make"]')
            terminal.expect("Trust these?", reply)
            assert terminal.finish() == 0
        assert own.config().trust.granted is granted
