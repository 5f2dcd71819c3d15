import subprocess
import sys
from pathlib import Path

import pytest
from support.own_files import tool_results, write

from agents.testing import call
from protoagent.services.extensions import list_skills


def skill(name, description="Cuts a release.", body="THE BODY"):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


async def test_without_files_nothing_is_added_to_a_prompt(own):
    added = await own.extensions()
    assert (added.catalogue, added.conventions.for_prompt(8_000), added.recall("anything")) == (
        "",
        "",
        "",
    )
    assert not any(
        [added.shared_tools, added.toolboxes, added.toolbox_catalogue, added.roles, added.warnings]
    )


def test_nothing_heavy_loads_before_it_is_needed(own):
    own.user("mcp.json", {"mcpServers": {"a": {"command": "a"}}})
    program = """
import asyncio, pathlib, sys
from protoagent.extensions.loading import load_extensions
from protoagent.settings.config import load_config
async def main():
    async with load_extensions(pathlib.Path(), load_config(pathlib.Path())) as added:
        added.recall("a request")
asyncio.run(main())
print({"yaml", "mcp", "tomlkit", "rank_bm25"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=own.root) == b"set()\n"


async def test_only_the_name_and_description_sit_in_the_prompt(own):
    own.user("skills/release/SKILL.md", skill("release"))
    added = await own.extensions()
    assert "- release: Cuts a release." in added.catalogue
    assert "THE BODY" not in added.catalogue
    [result] = await tool_results(added, call("load_skill", name="Release"))
    assert result.text == "THE BODY"


def test_a_trusted_projects_skill_wins_over_the_users(own):
    write(Path.home() / ".agents/skills/a/SKILL.md", skill("a", "user's"))
    own.user("skills/group/b/skill.md", skill("b", "nested"))
    own.project(".agents/skills/a/SKILL.md", skill("a", "project's"))
    own.project(".protoagent/skills/c/SKILL.md", skill("c", "ours"))
    assert [s.description for s in list_skills(own.config())] == ["user's", "nested"]
    own.trust()
    assert [s.description for s in list_skills(own.config())] == ["project's", "nested", "ours"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff---\r\nname: pdf\r\ndescription: 'Use when: a PDF'\r\n---\r\nBody\r\n",
        "\n--- \nName: pdf\nDescription: >\n  Use when:\n  a PDF\nmetadata:\n  v: 1\n---\nBody",
        "---\ndescription: Use when: a PDF\nallowed-tools: [Read, Bash(git:*)]\n---\nBody",
        "---\ndescription: Use when:\n\ta PDF\n---\nBody",
        "---\n  name: pdf\n  description: Use when: a PDF\n---\nBody",
        "# PDF\n\nUse when: a PDF\n\nBody",
    ],
)
def test_skills_are_read_as_people_write_them(own, content):
    own.user("skills/pdf/SKILL.md", content)
    [found] = list_skills(own.config())
    assert (found.name, found.description) == ("pdf", "Use when: a PDF")
    assert found.body.endswith("Body")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "---\nname: open",
        "---\nname: a\n\x1b[32mdescription: b\n---\nBody",
        b"\x00\x01",
        "---\ndescription: [a, b]\n---\n",
        pytest.param("---\n" + "a: b\n" * 5_000 + "---\nBody", id="huge"),
    ],
)
async def test_a_broken_skill_is_named_and_the_others_work(own, content):
    path = own.user("skills/bad/SKILL.md", content)
    own.user("skills/good/SKILL.md", skill("good"))
    added = await own.extensions()
    [warning] = added.warnings
    assert str(path) in warning
    assert "- good:" in added.catalogue


def test_a_skill_that_forbids_it_is_not_offered_to_the_model(own):
    own.user("skills/a/SKILL.md", "---\ndescription: A\ndisable-model-invocation: true\n---\nB")
    assert list_skills(own.config()) == []


async def test_a_skills_files_can_be_read_and_nothing_beyond_them(own):
    folder = own.user("skills/a/SKILL.md", skill("a")).parent
    own.user("skills/a/notes/more.md", "More.")
    own.user("skills/a/.env", "canary")
    own.user("private.txt", "canary")
    (folder / "link").symlink_to(own.home / "private.txt")
    files = ["", "notes/more.md", "../../private.txt", "link", ".env"]
    calls = [call("load_skill", name="a", file=file) for file in files]
    body, more, *refused = await tool_results(await own.extensions(), *calls)
    assert str(folder) in body.text
    assert more.text == "More."
    assert all(result.is_error and "canary" not in result.text for result in refused)


async def test_hundreds_of_skills_keep_the_prompt_short_and_stay_reachable(own):
    for number in range(200):
        own.user(f"skills/s{number}/SKILL.md", skill(f"s{number}", "words " * 100))
    own.user("skills/z/SKILL.md", skill("z", "Publishes wheels."))
    added = await own.extensions()
    assert len(added.catalogue) < 4_000
    [result] = await tool_results(added, call("load_skill", name="publish a wheel"))
    assert "- z: Publishes wheels." in result.text
