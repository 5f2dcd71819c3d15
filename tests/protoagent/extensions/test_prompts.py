import pytest


async def test_sections_come_from_the_user_then_from_the_trusted_project(own):
    own.user("prompts/architect.md", "## method\nUser's.\n## answer\nUser's.")
    own.project(".protoagent/prompts/Architect.md", "\ufeff## Answer\r\nProject's.\r\n")
    assert (await own.extensions()).prompts["architect"]["answer"] == "User's."
    own.trust()
    expected = {"architect": {"method": "User's.", "answer": "Project's."}}
    assert (await own.extensions()).prompts == expected


async def test_a_misspelt_role_or_section_is_pointed_out(own):
    own.user("prompts/architect.md", "## metod\nA\n## style\nB")
    own.user("prompts/codr.md", "C")
    section, role = (await own.extensions()).warnings
    assert "'metod' adds a section and replaces none. Did you mean 'method'?" in section
    assert "codr.md: there is no role 'codr'. Did you mean 'coder'?" in role


@pytest.mark.parametrize(
    ("files", "conventions"),
    [
        ({"AGENTS.md": "\ufeffA\r\nB\r\n", "CLAUDE.md": "C"}, "A\nB"),
        ({"AGENTS.md": "\n", "Claude.md": "C"}, "C"),
        ({"README.md": "R"}, ""),
    ],
)
async def test_conventions_come_from_agents_md_or_else_claude_md(own, files, conventions):
    for name, text in files.items():
        own.project(name, text)
    assert (await own.extensions()).conventions == conventions


@pytest.mark.parametrize("target", ["../outside.md", ".env"])
async def test_conventions_are_no_way_around_the_boundary(own, target):
    own.project(target, "canary")
    (own.root / "AGENTS.md").symlink_to(target)
    added = await own.extensions()
    assert added.conventions == ""
    assert "AGENTS.md" in added.warnings[0]
