import pytest

from agents.deck.roles import PRESETS

READ_ONLY = ("read_file", "search", "glob")


def agent(extra=""):
    return f"---\npurpose: Reviews code.\n{extra}\n---\nBe strict.\n\n## Steps\nRead."


async def test_a_file_adds_a_role_whose_grant_follows_its_tools(own):
    own.user("agents/Code Reviewer.md", agent("tools: [read_file]\nmodel: ollama/a:7b\ncolor: red"))
    own.user("agents/README.md", "About this folder.")
    added = await own.extensions()
    [role] = added.roles
    assert (role.card.name, role.card.purpose) == ("code-reviewer", "Reviews code.")
    assert (role.card.capabilities, role.model) == ({"workspace.read"}, "ollama/a:7b")
    assert role.prompt["role"] == "Be strict.\n\n## Steps\nRead."
    assert added.warnings == []


@pytest.mark.parametrize(
    ("line", "tools"),
    [
        ("model: inherit", PRESETS["coding"]),
        ("tools: minimal", PRESETS["minimal"]),
        ("tools: empty", ()),
        ("tools:", ()),
        ("tools: []", ()),
        ("tools: [minimal, read, git_status]", (*PRESETS["minimal"], "git_status")),
        ("tools: Read, Grep, Glob", READ_ONLY),
        ("allowed-tools: Read, Grep, Glob", READ_ONLY),
        ("tools = Read, Grep, Glob", READ_ONLY),
        ("description: Examples:\n<example>\nuser: 'a' b\n</example>\ntools: empty", ()),
        ("tools: read_file search glob", READ_ONLY),
        ("tools:\n  - Read\n  - search\n  - glob", READ_ONLY),
        ("tools:\n\t- Read\n\t- search\n\t- glob", READ_ONLY),
        ("tools: {write: false, edit: false, bash: false}", (*READ_ONLY, "list_files")),
        ("tools:\n\twrite: false\n\tedit: false\n\tbash: false", (*READ_ONLY, "list_files")),
        ("disallowedTools: Write, Edit, Bash(rm:*), LS", READ_ONLY),
        ("disallowed_tools: [write, edit, shell, ls, WebSearch]", READ_ONLY),
        ("allowedTools: Read, Grep, Glob", READ_ONLY),
        ("mode: subagent\ntools: Read, Grep, Glob", READ_ONLY),
    ],
)
async def test_tools_are_read_in_the_forms_that_people_use(own, line, tools):
    own.user("agents/a.md", agent(line))
    added = await own.extensions()
    assert (added.roles[0].tools, added.warnings) == (tools, [])


@pytest.mark.parametrize("line", ["disallowedTools: shel", "disalowedTools: shell"])
async def test_a_slip_never_leaves_an_agent_a_tool_that_was_to_be_taken_out(own, line):
    own.user("agents/a.md", agent(line))
    added = await own.extensions()
    assert not added.roles
    assert "Did you mean" in added.warnings[0]


async def test_what_cannot_be_honoured_is_left_out_with_a_warning(own):
    own.user("agents/a.md", agent("tools: serch, Read, Bash(git log:*)\nmodel: sonnet"))
    added = await own.extensions()
    assert (added.roles[0].tools, added.roles[0].model) == (("read_file",), None)
    assert "ignored model 'sonnet'" in added.warnings[0]
    assert "serch, bash(git log:*). Did you mean 'search'?" in added.warnings[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Only a prompt.", "needs a `purpose:`"),
        (agent("tool: empty"), "Did you mean 'tools'?"),
        (agent("name: Coder"), "is built in"),
        (agent("name: find_tools"), "is built in"),
        (agent("name: a/b"), "ASCII letters"),
        (agent("tools: [[read]]"), "a preset, or a list"),
    ],
)
async def test_a_broken_agent_is_named_and_the_others_work(own, content, message):
    path = own.user("agents/bad.md", content)
    own.user("agents/good.md", "---\ndescription: Use when: asked\n---")
    added = await own.extensions()
    assert [role.card.purpose for role in added.roles] == ["Use when: asked"]
    assert str(path) in added.warnings[0]
    assert message in added.warnings[0]


async def test_a_projects_agent_needs_trust_and_never_chooses_a_model(own):
    own.project(".protoagent/agents/a.md", agent("model: openai/remote"))
    assert (await own.extensions()).roles == []
    own.trust()
    added = await own.extensions()
    assert [role.model for role in added.roles] == [None]
    assert "A project cannot choose one" in added.warnings[0]


async def test_a_model_for_a_misspelt_role_is_pointed_out(own):
    own.user("config.toml", 'models.codr = "a/b"')
    [warning] = (await own.extensions()).warnings
    assert "config.toml: models.codr names no role. Did you mean 'coder'?" in warning
