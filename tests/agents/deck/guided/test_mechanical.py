"""Deleting and renaming: the model names them, and the request has to bear it out."""

import re

import pytest
from support.guided import GARDEN, GEOMETRY, fenced, operation

PATH = "plots/geometry.py"
CHANGE = '{"kind": "bug report"}'


def answering(reading, code="Nothing."):
    """A model that reads every request as a change, and in this way."""

    def reply(request):
        if not request.schema:
            return code
        return CHANGE if "kind" in request.schema["properties"] else reading

    return reply


@pytest.mark.parametrize(
    ("request_", "what"),
    [
        ("Get rid of old_acres", "old_acres"),
        ("old_acres is unused, drop it", "old_acres function"),
        ("We don't need old_acres", "old_acres"),
        ("Lösche old_acres", "old_acres"),
        ("Borra old_acres", "old_acres"),
        ("It is time for old_acres to go", "old_acres"),
        ("Delete the old acres function", "old acres function"),
    ],
)
async def test_a_function_is_deleted_in_any_wording(bench, request_, what):
    end = await bench.run(request_, always=answering(operation("delete", what)))
    assert end.answer == "Deleted old_acres."
    assert bench[PATH] == GEOMETRY.partition("\n\ndef old_acres")[0]


@pytest.mark.parametrize(
    ("request_", "reading"),
    [
        ("Remove the division from old_acres", operation("delete", "old_acres")),
        ("old_acres should drop fractions", operation("delete", "old_acres")),
        ("old_acres has a division, remove it", operation("delete", "division")),
        ("Remove the acres division", operation("delete", "acres")),
        ("old_acres should call round", operation("rename", "old_acres", "rounded_acres")),
        ("Disable old_acres", operation("delete", "old_acres")),
        ("Don't delete old_acres", operation("delete", "old_acres")),
        ("Disable old_acres without removing it", operation("delete", "old_acres")),
        ("Remove the old_acres docstring", operation("delete", "old_acres")),
        ("old_acres has a useless comment, remove it", operation("delete", "old_acres")),
        ("Rename the old_acres parameter to size", operation("rename", "old_acres", "size")),
        ("widest should print the beds sorted", operation("delete", "print")),
        ("widest should not print when beds is empty", operation("delete", "print")),
        (f"@{PATH} remove the typo", operation("delete", "typo")),
        ("@plots/garden.py remove unused imports", operation("delete", "unused imports")),
        ("@plots/garden.py has unused imports", operation("delete", "imports")),
        ("Make old_acres call to_acres", operation("rename", "old_acres", "to_acres")),
        ("old_acres debe devolver cero sin metros", operation("delete", "old_acres")),
        ("Make old_acres call fence_length", operation("rename", "old_acres", "fence_length")),
    ],
)
async def test_a_reading_that_the_request_does_not_bear_out_changes_nothing(
    bench, request_, reading
):
    end = await bench.run(request_, always=answering(reading))
    assert (end.status, end.changed) == ("incomplete", ())


@pytest.mark.parametrize(
    ("request_", "reading"),
    [
        ("Rename area to bed_area", operation("rename", "area", "bed_area")),
        ("call area bed_area from now on", operation("rename", "bed_area", "area")),
        ("Change the name of the function area to bed_area", operation("rename", "function", "x")),
        ("call area bed_area from now on", operation("rename", "call", "area")),
        ("Renomme area() en bed_area", operation("rename", "area", "bed_area")),
    ],
)
async def test_a_rename_reaches_every_file(bench, request_, reading):
    await bench.run(request_, always=answering(reading))
    assert bench[PATH] == GEOMETRY.replace("area", "bed_area")
    assert bench["plots/garden.py"] == GARDEN.replace("area", "bed_area")


async def test_a_parameter_is_renamed_without_asking_for_code(bench):
    reading = operation("rename", "parameter w", "wide")
    await bench.run("Rename the parameter w to wide in area and fence_length", reading, reading)
    assert bench[PATH] == re.sub(r"\bw\b", "wide", GEOMETRY)


@pytest.mark.parametrize("body", ["return { size };", "{ let size; } return size;"])
async def test_a_name_that_is_not_simply_local_is_left_to_the_model(bench, body):
    head = "function boxOf(size)" if "let" not in body else "function boxOf()"
    bench.write({"box.js": f"{head} {{\n  {body}\n}}\n"})
    model = answering(operation("rename", "size", "side"))
    end = await bench.run("Rename size to side in boxOf", always=model)
    assert (end.status, end.changed) == ("incomplete", ())


async def test_a_copy_under_the_new_name_is_taken_for_a_rename(bench):
    copy = fenced("def bed_area(w, h):\n    return w * h")
    await bench.run("Change area to bed_area", copy, operation("rename", "area", "bed_area"))
    assert bench[PATH] == GEOMETRY.replace("area", "bed_area")


async def test_a_name_made_of_common_words_is_still_a_name(bench):
    bench.write({"a.py": "X = 1\n\n\ndef old_helper():\n    pass\n"})
    await bench.run("Delete old_helper", operation("delete", "old_helper"))
    assert bench["a.py"] == "X = 1\n"


async def test_a_function_in_use_is_not_deleted(bench):
    end = await bench.run("Delete the area function", operation("delete", "area"))
    assert (end.status, end.changed) == ("incomplete", ())
    assert "plots/garden.py" in end.reason


async def test_an_ambiguous_rename_is_refused(bench):
    bench.write(
        {"pit.py": "class Pit:\n    def dig(self):\n        pass\n\n\nwork = lambda x: x.dig()\n"}
    )
    end = await bench.run("Rename Garden.dig to plant", operation("rename", "dig", "plant"))
    assert (end.status, end.changed) == ("incomplete", ())
    assert "ambiguous" in end.reason


async def test_a_file_is_moved_and_deleted_whole(bench):
    await bench.run("Rename README.md to GUIDE.md", operation("rename", "README.md", "GUIDE.md"))
    assert bench["GUIDE.md"].startswith("# Plots")
    await bench.run("Delete @GUIDE.md", operation("delete", "GUIDE.md"))
    assert not list(bench.root.glob("*.md"))


@pytest.mark.parametrize(("path", "action"), [("plots/limits.py", "delete"), ("README.md", "edit")])
async def test_a_file_stays_if_it_is_needed_or_the_model_disagrees(bench, path, action):
    end = await bench.run(f"Delete {path}", operation(action, path))
    assert (end.status, end.changed) == ("incomplete", ())


async def test_a_named_call_goes_even_if_the_model_keeps_copying_it(bench):
    script = (fenced(GEOMETRY.split("\n\n\n")[2]), operation("delete", "print"))
    await bench.run("Remove the print from widest", *script)
    assert bench[PATH] == GEOMETRY.replace('    print("widest", beds)\n', "")


async def test_a_part_of_a_call_is_not_the_call(bench):
    model = answering(operation("delete", "beds from the print"))
    await bench.run("In widest, remove beds from the print", always=model)
    assert bench[PATH] == GEOMETRY
