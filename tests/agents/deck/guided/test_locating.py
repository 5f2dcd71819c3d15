"""Where a request applies."""

import pytest
from support.guided import GEOMETRY, fenced, operation

from agents.deck.guided.locating.locator import Locator
from agents.deck.guided.project import Project
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.wording import Wording
from agents.workspace.files import Workspace
from context_loom import Loom

PATH = "plots/geometry.py"


@pytest.fixture
def locate(bench):
    loom = Loom(bench.root)
    project = Project(Workspace(bench.root, loom.secrets, {}), loom)

    def steps(request):
        found = Locator(project, Wording(request)).steps()
        return [" | ".join(place.symbol or str(place) for place in step) for step in found]

    yield steps
    loom.close()


@pytest.mark.parametrize(
    ("request_", "steps"),
    [
        (f"Fix @{PATH}::widest", ["widest"]),
        (f"Fix @{PATH}:6-7", [f"{PATH}:6-7"]),
        ("Fix geometry.area", ["area"]),
        ("widest crashes on an empty list", ["widest"]),
        ("The size method of Garden should round", ["Garden.size"]),
        ("Make fence_length use old_acres", ["fence_length"]),
        ("Use old_acres in fence_length", ["fence_length"]),
        ("In fence_length, old_acres should be used", ["fence_length"]),
        ("Use MOST_BEDS in Garden.dig", ["Garden.dig"]),
        ("Set GATE_WIDTH to 2, as fence_length is short", ["GATE_WIDTH"]),
        ("Set GATE_WIDTH to 2 and MOST_BEDS to 3", ["GATE_WIDTH", "MOST_BEDS"]),
        (
            "Document old_acres, fence_length and Garden.dig",
            ["old_acres", "fence_length", "Garden.dig"],
        ),
        ("Hm area, widest and old_acres raise", ["area", "widest", "old_acres"]),
        ("Let old_acres call fence_length and area()", ["old_acres"]),
        ("Maybe old_acres needs fence_length", ["old_acres | fence_length"]),
        ("Make the gate width 2", ["GATE_WIDTH"]),
        ("Annotate every method of Garden", ["Garden.__init__", "Garden.dig", "Garden.size"]),
        ("Annotate all public methods of Garden", ["Garden.dig", "Garden.size"]),
        ("Add a function called cube to the geometry module", [PATH]),
        ("Add a function double_area that calls old_acres", [PATH]),
        ("Add a method fill_in like Garden.dig", ["Garden.dig"]),
        ("Give Garden an area method", ["Garden"]),
        ("Write plots/sun.py", ["plots/sun.py"]),
        ("Write a licence in @plots/__init__.py", ["plots/__init__.py"]),
    ],
)
def test_tags_and_names_give_the_places(locate, request_, steps):
    assert locate(request_) == steps


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ("Fix fence_lenght", "nothing named fence_lenght"),
        ("Fix the width in @plots/geomtry.py", "Did you mean"),
        ("Fix the bug in plots/sun.py", "not in the project"),
        ("Annotate every function", "Tag the file"),
        ("Add a docstring to fence_lenght", "nothing named fence_lenght"),
        ("Create a Makefile that waters the beds", "nothing named Makefile"),
        ("Add a test for old_acres", "Tag the file"),
        ("Move old_acres from plots/geometry.py to plots/limits.py", "two requests"),
    ],
)
def test_what_is_not_there_is_not_guessed_at(locate, request_, reason):
    with pytest.raises(Unclear, match=reason):
        locate(request_)


def test_very_many_edits_are_refused(bench, locate):
    bench.write({"many.py": "".join(f"def f{n}():\n    pass\n" for n in range(50))})
    with pytest.raises(Unclear, match="50 edits"):
        locate("Annotate every function in @many.py")


async def test_the_model_chooses_among_a_few_candidates(bench):
    reply = fenced("def old_acres(metres):\n    return 0")
    await bench.run("Maybe old_acres should beat fence_length", '{"edit": "old_acres"}', reply)
    assert bench.model.requests[0].schema["properties"]["edit"]["enum"] == [
        "old_acres",
        "fence_length",
    ]
    assert bench[PATH] == GEOMETRY.replace("metres / 4047", "0")


async def test_no_choice_is_no_edit(bench):
    end = await bench.run("Maybe old_acres should beat fence_length", "Hmm {no}")
    assert (end.status, end.changed) == ("incomplete", ())


async def test_twins_in_two_files_are_left_to_the_user(bench):
    bench.write({"other.py": "def old_acres(m):\n    return m\n"})
    end = await bench.run("Make old_acres round")
    assert "@other.py::old_acres" in end.reason


async def test_every_function_is_one_step_and_all_are_one_diff(bench):
    def document(request):
        return f'{request.prefill}Text."""\n```'

    end = await bench.run(f"Add docstrings to every function in @{PATH}", always=document)
    assert end.status == "completed"
    assert bench[PATH].count('"""Text."""') == len(bench.model.requests) == 2
    assert len(bench.approver.actions) == 1
    assert len({request.system for request in bench.model.requests}) == 1
    end = await bench.run(f"Add docstrings to every function in @{PATH}")
    assert end.status == "blocked"


async def test_one_failed_step_leaves_all_files_untouched(bench):
    first = fenced('def area(w, h):\n    """Text."""')
    end = await bench.run("Document area() and old_acres", first, *["No."] * 4)
    assert (end.status, bench[PATH]) == ("incomplete", GEOMETRY)


@pytest.mark.parametrize(
    ("request_", "steps"),
    [
        ("Allow at most 20 beds", ["MOST_BEDS"]),
        ("Let the fencing allow 3 at the gate", ["GATE_WIDTH"]),
        ("The fencing round a bed should be 0 when it is empty", ["fence_length"]),
        ("Add a constant PATH_WIDTH = 1 to the limits", ["plots/limits.py"]),
        ("Add Garden.clear(), which forgets the beds", ["Garden"]),
        ("Add a method that counts the beds", ["Garden"]),
        ("Change the title of the README", ["README.md:1-1"]),
    ],
)
def test_a_described_place_is_found_by_its_words(locate, request_, steps):
    assert locate(request_) == steps


async def test_a_reply_about_another_function_shows_that_the_guess_was_wrong(bench):
    reply = fenced("def post_count(w, h):\n    return w + h")
    end = await bench.run("Count the posts of the fencing round a bed, and fix it", always=reply)
    assert (end.status, end.changed) == ("incomplete", ())
    assert "fence_length may not be" in end.reason


async def test_a_guessed_function_must_gain_the_value_that_was_asked_for(bench):
    reply = fenced("def fence_length(w, h):\n    return 2 * (w + h)")
    end = await bench.run("The fencing should be 7 when a bed is empty", always=reply)
    assert (end.status, end.changed) == ("incomplete", ())


@pytest.mark.parametrize("request_", ["add docstrings to @{}", "Add type hints to {}"])
def test_a_file_alone_stands_for_all_its_functions(locate, request_):
    assert locate(request_.format(PATH)) == ["area", "widest", "fence_length", "old_acres"]


async def test_a_vague_addition_does_not_become_an_invented_function(bench):
    end = await bench.run(f"Add logging to @{PATH}", always=fenced("def greet():\n    return 1"))
    assert (end.status, end.changed) == ("incomplete", ())


async def test_a_module_docstring_opens_its_file(bench):
    before = bench["plots/garden.py"]
    reply = fenced('"""A garden."""\n\nfrom plots.geometry import area')
    await bench.run("Add a module docstring to @plots/garden.py", reply)
    assert bench["plots/garden.py"] == f'"""A garden."""\n{before}'


@pytest.mark.parametrize(
    "rest",
    ["remove the print from widest", "add a docstring to Garden.dig", "mention it in the README"],
)
async def test_one_of_two_changes_does_not_pass_for_both(bench, rest):
    def reply(request):
        if request.schema:
            return '{"action": "delete", "what": "old_acres print", "edit": "old_acres"}'
        return fenced('def old_acres(metres):\n    """Gone."""\n    return 0')

    end = await bench.run(f"Make old_acres round and {rest}", always=reply)
    assert (end.status, end.changed) == ("incomplete", ())


async def test_a_second_clause_is_met_by_what_the_first_brings_along(bench):
    end = await bench.run(
        "Rename area to bed_area and update Garden.size", operation("rename", "area", "bed_area")
    )
    assert end.status == "completed"
