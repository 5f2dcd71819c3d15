"""Which code the clauses of a request are about."""

import pytest
from support.pipeline import GEOMETRY, fenced

PATH = "plots/geometry.py"
ACRES = fenced("def old_acres(metres):\n    return round(metres / 4047)")
NO_GATE = fenced("def fence_length(w, h):\n    return 2 * (w + h)")


@pytest.mark.parametrize(
    "request_",
    [
        "old_acres gives long fractions. Round the result.",
        "Why does old_acres give such long fractions? Make it round.",
        "widest is fine as it is. Make old_acres round its result.",
    ],
)
async def test_an_order_takes_the_subject_of_a_remark_unless_it_has_its_own(bench, request_):
    await bench.run(request_, always=ACRES)
    assert bench[PATH] == GEOMETRY.replace("metres / 4047", "round(metres / 4047)")
    assert not any("def widest" in prompt for prompt in bench.prompts)


async def test_a_name_may_be_spelt_out_in_ordinary_words(bench):
    end = await bench.run("Make the fence length leave out the gate", NO_GATE)
    assert end.status == "completed"
    assert "return 2 * (w + h)\n" in bench[PATH]


async def test_a_call_inside_an_expression_changes_line_by_line(bench):
    padding = "".join(f"def n{n}():\n    return {n}\n\n\n" for n in range(30))
    bench.write({"tags.py": padding + 'def tag(n):\n    return "#{}".format(n)\n'})
    await bench.run(
        "Replace the .format() calls in tags.py with f-strings", fenced('return f"#{n}"')
    )
    assert bench["tags.py"] == padding + 'def tag(n):\n    return f"#{n}"\n'
    assert "n29" not in bench.prompts[0]


async def test_one_version_in_two_places_is_one_setting(bench):
    bench.write({"app.toml": '[app]\nversion = "1.4.0"\n', "about.py": 'VERSION = "1.4.0"\n'})
    await bench.run(
        "Bump the version to 1.5.0",
        fenced('VERSION = "1.5.0"'),
        fenced('version = "1.5.0"', "toml"),
    )
    assert "1.5.0" in bench["app.toml"]
    assert "1.5.0" in bench["about.py"]


async def test_a_helper_of_one_expression_takes_its_place_with_no_rewrite(bench):
    request = "Pull the perimeter out of fence_length into a helper perimeter(w, h)"
    end = await bench.run(request, fenced("def perimeter(w, h):\n    return 2 * (w + h)"))
    assert (end.status, len(bench.prompts)) == ("completed", 1)
    assert "return perimeter(w, h) + limits.GATE_WIDTH" in bench[PATH]


async def test_calls_follow_swapped_parameters_with_no_rewrite(bench):
    end = await bench.run(
        "area should take h first and w second", fenced("def area(h, w):\n    return w * h")
    )
    assert (end.status, len(bench.prompts)) == ("completed", 1)
    assert "sum(area(h, w) for w, h in self.beds)" in bench["plots/garden.py"]


async def test_a_wish_beside_an_order_is_an_order_too(bench):
    request = "I'd like old_acres to round its result. Update the README too"
    await bench.run(request, ACRES, fenced("Water at dawn.\nAcres are rounded.", "markdown"))
    assert "round(metres / 4047)" in bench[PATH]


@pytest.mark.parametrize("name", ["acres", "in_acres"])
async def test_a_constant_after_a_new_name_is_what_the_code_is_to_use(bench, name):
    request = f"old_acres should be called {name}, and it must cap what is over MOST_BEDS"
    new = fenced(f"def {name}(metres):\n    return min(metres / 4047, limits.MOST_BEDS)")
    end = await bench.run(request, always=new, reads=f"rename(old_acres, {name})")
    assert end.status == "completed"
    assert f"def {name}(metres):\n    return min(" in bench[PATH]
    assert "old_acres" not in bench[PATH]


async def test_the_words_in_a_new_name_point_at_no_old_one(bench):
    request = "Define a FenceLengthError in geometry.py and raise it from old_acres below zero"
    guard = "    if metres < 0:\n        raise FenceLengthError(metres)\n"
    await bench.run(
        request,
        fenced(f"def old_acres(metres):\n{guard}    return metres / 4047"),
        fenced("class FenceLengthError(Exception):\n    pass"),
    )
    assert guard in bench[PATH]
    assert not any("def fence_length" in prompt for prompt in bench.prompts)


async def test_a_deletion_and_a_version_number_are_two_changes(bench):
    bench.write({"app.toml": '[app]\nversion = "1.4.0"\n'})
    end = await bench.run(
        "old_acres is never used, get rid of it. And release this as 1.5.0",
        fenced('version = "1.5.0"', "toml"),
        reads="delete(old_acres)",
    )
    assert end.status == "completed"
    assert "old_acres" not in bench[PATH]
    assert "1.5.0" in bench["app.toml"]


async def test_a_value_that_is_nowhere_in_the_change_leaves_its_order_open(bench):
    end = await bench.run("Make old_acres round its result. And ship this as 77", always=ACRES)
    assert end.status == "incomplete"


@pytest.mark.parametrize(
    ("imports", "caller"),
    [
        ("import asyncio\n\n", "def show():\n    return asyncio.run(level(2)) + 1\n"),
        ("", "async def show():\n    return await level(2) + 1\n"),
    ],
)
async def test_calls_stop_waiting_with_no_rewrite(bench, imports, caller):
    header = "from tank import level\n\n\n"
    bench.write({"tank.py": "async def level(n):\n    return n\n"})
    bench.write({"app.py": imports + header + caller})
    end = await bench.run("level should not be async", fenced("def level(n):\n    return n"))
    assert (end.status, len(bench.prompts)) == ("completed", 1)
    assert bench["app.py"].endswith("def show():\n    return level(2) + 1\n")
    assert "asyncio" not in bench["app.py"]


async def test_names_before_one_verb_share_it(bench):
    area = fenced("def area(w, h):\n    return round(w * h)")
    await bench.run("old_acres and `area` should both round their results", ACRES, area)
    assert all("round their results" in prompt for prompt in bench.prompts)
    assert bench[PATH].count("round(") == 2


async def test_a_test_of_it_is_of_what_the_request_adds(bench):
    end = await bench.run(
        "Add square(w) to geometry.py and write a test for it",
        fenced("def square(w):\n    return w * w"),
        fenced("def test_square():\n    assert square(3) == 9"),
    )
    assert end.status == "completed"
    assert "write a test" not in bench.prompts[0]
    assert "from plots.geometry import square" in bench["tests/test_geometry.py"]


async def test_an_exception_in_another_language_is_found_through_a_translation(bench):
    await bench.run(
        "Ajoute une docstring à toutes les fonctions de geometry.py sauf old_acres",
        always=fenced('def area(w, h):\n    """Return the area."""\n    return w * h'),
        reads="document(geometry.py) except old_acres",
    )
    assert '"""Return the area."""' in bench[PATH]
    assert bench[PATH].endswith("def old_acres(metres):\n    return metres / 4047\n")


async def test_an_order_after_a_setting_has_a_place_of_its_own(bench):
    bench.write({"gate.py": 'def state(is_shut):\n    return "SHUT" if is_shut else "ajar"\n'})
    end = await bench.run(
        "Raise the gate width to 1.5. The log should say CLOSED where it says SHUT now.",
        fenced("GATE_WIDTH = 1.5"),
        fenced('def state(is_shut):\n    return "CLOSED" if is_shut else "ajar"'),
    )
    assert end.status == "completed"
    assert ("1.5" in bench["plots/limits.py"], "CLOSED" in bench["gate.py"]) == (True, True)


async def test_talk_about_a_document_does_not_go_into_it(bench):
    await bench.run(
        "Mention the --dry option in the README",
        fenced("To mention --dry, add this line to your file:", "markdown"),
        fenced("`--dry` skips the watering.", "markdown"),
    )
    assert "your file" not in bench["README.md"]
    assert "`--dry` skips the watering." in bench["README.md"]


async def test_the_reason_for_a_test_is_no_order_to_change_the_code(bench):
    await bench.run(
        "old_acres isn't covered at all, add a unit test",
        fenced("def test_old_acres():\n    assert old_acres(4047) == 1"),
        reads="test(old_acres)",
    )
    assert (bench[PATH], len(bench.prompts)) == (GEOMETRY, 1)
    assert "old_acres(4047) == 1" in bench["tests/test_geometry.py"]


async def test_a_described_function_is_shown_with_the_helpers_that_fill_its_file(bench):
    code = "def tidy(s):\n    return s.{}()\n\n\ndef word_count(s):\n    return len(tidy(s))\n"
    bench.write({"words.py": code.format("lstrip")})
    await bench.run("Make the word count skip end spaces. @words.py", fenced(code.format("strip")))
    assert bench["words.py"] == code.format("strip")
    assert "lstrip" in bench.prompts[0]
