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
