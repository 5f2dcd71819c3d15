"""Prose and configuration."""

import pytest
from support.pipeline import README, fenced

SETTINGS = '[tool]\nname = "plots"\nretries = 3\ncolour = true\n\n[other]\nx = 1\n'
MANIFEST = '{\n  "name": "plots",\n  "licence": "MIT",\n  "private": true\n}\n'


@pytest.mark.parametrize(
    "request_",
    [
        "Fix the typo 'gardden' in the README",
        "Fix the typo 'gardden'",
        "Correct the spelling of garden in README.md",
        "Fix the typo in @README.md",
        "Fix @README.md:3",
    ],
)
async def test_a_typo_is_found_however_it_is_pointed_at(bench, request_):
    await bench.run(request_, fenced("Plans for a vegetable garden.", "markdown"))
    assert bench["README.md"] == README.replace("gardden", "garden")


async def test_a_quoted_text_is_changed_on_every_line_in_one_diff(bench):
    bench.write({"notes.txt": "a colour\nplain\nthe colour\n"})
    script = (fenced("a color", "text"), fenced("the color", "text"))
    await bench.run("Replace 'colour' with 'color' in notes.txt", *script)
    assert bench["notes.txt"] == "a color\nplain\nthe color\n"
    assert len(bench.approver.actions) == 1


@pytest.mark.parametrize(
    "reply", ["retries = 5", '[tool]\nname = "other"\nretries = 5', "# Set\nretries = 5\nfast = 1"]
)
async def test_a_setting_changes_and_its_neighbours_stay(bench, reply):
    bench.write({"tool.toml": SETTINGS})
    await bench.run("Set retries to 5 in @tool.toml", fenced(reply, "toml"))
    assert bench["tool.toml"] == SETTINGS.replace("3", "5")


async def test_a_line_of_json_keeps_its_place_and_comma(bench):
    bench.write({"package.json": MANIFEST})
    await bench.run(
        "Change the licence in package.json to ISC", fenced('{\n"licence": "ISC"\n}', "")
    )
    assert bench["package.json"] == MANIFEST.replace("MIT", "ISC")


async def test_a_new_section_replaces_nothing(bench):
    section = "## Licence\n\nFree to use."
    await bench.run("Add a Licence section to the README", fenced(section, "markdown"))
    assert bench["README.md"] == f"{README}\n{section}\n"


async def test_a_section_can_be_removed(bench):
    await bench.run("Remove the Watering section from the README", "```markdown\n```")
    assert "ater" not in bench["README.md"]
    assert "Beds are rectangles." in bench["README.md"]


@pytest.mark.parametrize("reply", ["I have fixed it.", fenced("I have fixed it.", "markdown")])
async def test_talk_never_replaces_prose(bench, reply):
    end = await bench.run("Fix the typo 'gardden' in the README", always=reply)
    assert (end.status, bench["README.md"]) == ("incomplete", README)


async def test_a_setting_keeps_its_comment(bench):
    bench.write({"tool.toml": "retries = 3  # at most\n"})
    await bench.run("Set retries to 5 in @tool.toml", fenced("retries = 5", "toml"))
    assert bench["tool.toml"] == "retries = 5  # at most\n"


async def test_a_setting_may_take_the_value_of_its_twin(bench):
    bench.write({"a.toml": "[web]\nport = 80\n\n[mail]\nport = 25\n"})
    await bench.run("Set the mail port in a.toml to 80", fenced("[mail]\nport = 80", "toml"))
    assert bench["a.toml"].count("port = 80") == 2


async def test_examples_in_a_block_are_shown_without_its_fences(bench):
    bench.write({"USE.md": "# Use\n\n```\nplots list\nplots draw\n```\n"})
    reply = fenced("plots list --wide\nplots draw --wide", "markdown")
    await bench.run("Mention in USE.md that list takes --wide", reply)
    assert bench.prompts[0].count("```") == 2
    assert "plots list --wide\n" in bench["USE.md"]


async def test_a_new_option_gets_one_line_beside_the_others(bench):
    before = "# Use\n\nPlans for wide beds.\n\n- `--rows N`: how many\n"
    bench.write({"USE.md": before})
    reply = fenced("# Tool\n\n* Plans beds\n* `--wide`: wider beds\n* `--tall`: taller", "markdown")
    await bench.run("List --wide for beds in USE.md", reply)
    assert bench["USE.md"] == before + "- `--wide`: wider beds\n"
