"""What a model's reply may change, and what it may not."""

import pytest
from support.pipeline import GARDEN, GEOMETRY, fenced

from agents.core.messages import AssistantMessage

PATH = "plots/geometry.py"
ROUND = "Make area round its result"
ROUNDED = "def area(w, h):\n    return round(w * h)"
WITH_ROUNDING = GEOMETRY.replace("return w * h", "return round(w * h)")


async def test_a_named_function_takes_one_short_request_that_shows_nothing_else(bench):
    end = await bench.run(ROUND, fenced(ROUNDED))
    assert (end.status, end.answer) == ("completed", f"Edited area in {PATH}.")
    assert bench[PATH] == WITH_ROUNDING
    (request,) = bench.requests
    assert not request.tools
    assert "widest" not in bench.prompts[0]
    assert len(request.system + bench.prompts[0]) < 250


@pytest.mark.parametrize(
    "reply",
    [
        ROUNDED,
        f"Sure!\n\n{fenced(ROUNDED)}\n\nUse it so:\n{fenced('print(area(1, 2))')}\nEnjoy.",
        fenced(f"{ROUNDED}\n\n# Example\nw = 3\nprint(area(w, 2))\nprint(1)"),
        fenced(f"import os\n\n{ROUNDED}\n\ndef widest(beds):\n    return 0"),
        fenced("def area(width, height):\n    return round(width * height)"),
        fenced("def rounded_size(w, h):\n    return round(w * h)"),
        fenced("def area(w, h):\n  # Round\n  return round(w * h)"),
        fenced(WITH_ROUNDING),
        fenced(ROUNDED).replace("\n", "\r\n"),
        f"```python\n{fenced(ROUNDED)}",
        f"~~~\n{ROUNDED}\n~~~",
        "<<< SEARCH\n    return w * h\n=====\n    return round(w * h)\n>>>>>>>> REPLACE",
        fenced(
            "--- a/g.py\n+++ b/g.py\n@@ ... @@\n def area(w, h):\n"
            "-    return w * h\n+    return round(w * h)",
            "diff",
        ),
        fenced("-    return w * h\n+    return round(w * h)", "diff"),
    ],
)
async def test_only_the_asked_change_reaches_the_file(bench, reply):
    await bench.run(ROUND, reply)
    assert bench[PATH] == WITH_ROUNDING


async def test_untouched_lines_keep_their_comments_quotes_and_line_ends(bench):
    bench.write({PATH: "\ufeff" + GEOMETRY.replace("\n", "\r\n")})
    reply = 'def widest(beds):\n    return max(bed["width"] for bed in beds)'
    await bench.run("Remove the print from widest", fenced(reply))
    expected = GEOMETRY.replace('    print("widest", beds)\n', "")
    assert bench[PATH] == "\ufeff" + expected.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (fenced("def area(w, h):\n    return w * h"), "changed nothing"),
        (fenced('def area(w, h):\n    """Rounds."""\n    return w * h'), "changed nothing"),
        (fenced("def area(w, h):\n    return round(w * h"), "syntax"),
        (fenced("def area(w, h):\n    return nearest(w * h)"), "`nearest` is not defined"),
        (fenced("def area(w, h):\n    pass"), "no body"),
        (AssistantMessage.of(f"```python\n{ROUNDED}", stop_reason="length"), "cut off"),
        ("I have made the change.", "no code block"),
        ("<<<<<<< SEARCH\nnot there at all\n=======\nx\n>>>>>>> REPLACE", "does not apply"),
    ],
)
async def test_a_bad_reply_gets_a_specific_retry_and_then_the_run_admits_it(bench, reply, fault):
    end = await bench.run(ROUND, reply, reply, reply, reply)
    assert (end.status, bench[PATH]) == ("incomplete", GEOMETRY)
    assert fault in end.reason
    assert len({request.temperature for request in bench.requests}) == 4


@pytest.mark.parametrize("filler", ["    # ... others as before\n", ""])
async def test_code_that_is_left_out_is_never_lost(bench, filler):
    steps = "".join(f"    total += {n}\n" for n in range(20))
    bench.write({"sums.py": f"def grand_sum():\n    total = 0\n{steps}    return total\n"})
    reply = f"def grand_sum():\n    total = 0\n    total += 0\n{filler}    return -total"
    end = await bench.run("Make grand_sum negative", always=fenced(reply))
    assert (end.status, end.changed) == ("incomplete", ())


@pytest.mark.parametrize(
    ("reply", "statement"),
    [
        ("def area(w, h):\n    return math.ceil(w * h)", "import math"),
        ("from math import ceil\ndef area(w, h):\n    return ceil(w * h)", "from math import ceil"),
    ],
)
async def test_a_needed_import_joins_the_others(bench, reply, statement):
    await bench.run("Make area round up", fenced(reply))
    assert f"from plots import limits\n{statement}\n\n\ndef area" in bench[PATH]


@pytest.mark.parametrize(
    ("use", "statement"),
    [
        ("MOST_BEDS", "from plots.limits import MOST_BEDS"),
        ("limits.MOST_BEDS", "from plots import limits"),
    ],
)
async def test_a_name_that_the_request_gives_is_imported_from_the_project(bench, use, statement):
    bench.write({"rows.py": '"""Rows."""\n\n\ndef row_count(n):\n    return n\n'})
    reply = fenced(f"def row_count(n):\n    return min(n, {use})")
    await bench.run(f"row_count should be capped at {use}", reply)
    assert bench["rows.py"].startswith(f'"""Rows."""\n\n{statement}\n\n\ndef row_count')


async def test_a_helper_and_a_constant_that_the_new_code_needs_come_with_it(bench):
    reply = "DIGITS = 2\n\ndef area(w, h):\n    return near(w * h)\n\ndef near(x):\n"
    await bench.run(ROUND, fenced(reply + "    return round(x, DIGITS)"))
    assert "limits\n\n\nDIGITS = 2\n\n\ndef area" in bench[PATH]
    assert "near(w * h)\n\n\ndef near(x):\n    return round(x, DIGITS)\n\n\ndef w" in bench[PATH]


@pytest.mark.parametrize("wrapper", ["", "class Garden:\n"])
async def test_a_method_is_put_back_at_its_own_depth(bench, wrapper):
    reply = f"{wrapper}  def dig(self, w, h):\n    if w:\n      self.beds.append((w, h))"
    await bench.run("Garden.dig should skip a bed with no width", fenced(reply))
    guarded = "        if w:\n            self.beds.append"
    assert bench["plots/garden.py"] == GARDEN.replace("        self.beds.append", guarded)


async def test_a_long_docstring_and_a_decorator_cost_no_loss(bench):
    source = '@staticmethod\ndef half_of(n):\n    """Halve.\n\n    Long.\n    Longer.\n    """\n'
    bench.write({"half.py": source + "    return n / 2\n"})
    await bench.run("Make half_of round down", fenced("def half_of(n):\n    return n // 2"))
    assert "Longer" not in bench.prompts[0]
    assert bench["half.py"] == source + "    return n // 2\n"


async def test_a_docstring_is_all_that_a_request_for_one_takes(bench):
    reply = 'def area(a, b):\n    """Multiply the sides."""\n    return b * a\n'
    await bench.run("Add a docstring to area", fenced(reply), reads="document(area)")
    assert bench[PATH] == GEOMETRY.replace("h):\n", 'h):\n    """Multiply the sides."""\n', 1)
    assert bench.requests[0].prefill.endswith('def area(w, h):\n    """')


async def test_a_plain_request_for_a_docstring_stops_at_its_summary(bench):
    def wordy(request):
        return f"{request.prefill}\n    Multiply.\n\n    Args:\n        w (Width): made up\n"

    await bench.run("Add a docstring to area", wordy)
    assert bench[PATH] == GEOMETRY.replace("h):\n", 'h):\n    """Multiply."""\n', 1)


async def test_asked_for_annotations_are_kept_with_their_import(bench):
    reply = "def area(w: float, h: float) -> Optional[float]:\n    return w * h"
    await bench.run("Add type hints to area", fenced(reply))
    assert "from typing import Optional\n" in bench[PATH]
    assert reply in bench[PATH]


@pytest.mark.parametrize(
    "reply",
    [
        "def count(self):\n    return len(self.beds)",
        "class Garden:\n    def count(self):\n        return len(self.beds)\n\ng = Garden()",
    ],
)
@pytest.mark.parametrize("request_", ["Add a method count to Garden", "Add a method to Garden"])
async def test_a_new_method_ends_its_class(bench, reply, request_):
    await bench.run(request_, fenced(reply))
    added = "\n    def count(self):\n        return len(self.beds)\n"
    assert bench["plots/garden.py"] == GARDEN + added


async def test_a_class_keeps_the_members_that_a_reply_leaves_out(bench):
    reply = "class Garden:\n    def __init__(self):\n        self.beds = []\n        self.paths = 0"
    await bench.run("The Garden class should count its paths", fenced(reply))
    assert bench["plots/garden.py"] == GARDEN.replace("[]\n", "[]\n        self.paths = 0\n")


async def test_a_new_function_ends_its_file(bench):
    code = "def square(side):\n    return side * side"
    await bench.run(
        f"Add a function square(side) to @{PATH}", fenced(f"{code}\n\nprint(square(2))")
    )
    assert bench[PATH] == f"{GEOMETRY}\n\n{code}\n"


async def test_a_new_constant_joins_its_kind(bench):
    await bench.run("Add PATH_WIDTH = 0.5 to limits.py", fenced("PATH_WIDTH = 0.5"))
    assert bench["plots/limits.py"].endswith("MOST_BEDS = 12\nPATH_WIDTH = 0.5\n")


async def test_a_value_must_be_the_one_asked_for(bench):
    script = (fenced("MOST_BEDS = 13"), fenced("GATE_WIDTH = 9\nMOST_BEDS = 20"))
    await bench.run("Raise MOST_BEDS to 20", *script)
    assert bench["plots/limits.py"] == "GATE_WIDTH = 1.2\nMOST_BEDS = 20\n"


async def test_a_new_file_holds_no_usage_example(bench):
    code = "import math\n\n\ndef circle(r):\n    return math.pi * r * r"
    await bench.run("Create plots/round.py with circle(r)", fenced(f"{code}\n\nprint(circle(1))"))
    assert bench["plots/round.py"] == code + "\n"


@pytest.mark.parametrize("info", ["sh", ""])
async def test_a_new_document_keeps_its_own_fenced_blocks(bench, info):
    body = f"# Use\n\n```{info}\nplots --help\n```\n\nMore prose."
    await bench.run("Create USAGE.md", f"{fenced(body, 'markdown')}\nTry:\n{fenced('ls', 'sh')}")
    assert bench["USAGE.md"] == body + "\n"


@pytest.mark.parametrize(
    "reply", ["I wrote it.", AssistantMessage.of("```\n# Use\n\nHal", stop_reason="length")]
)
async def test_neither_talk_nor_half_a_file_becomes_a_file(bench, reply):
    end = await bench.run("Create USAGE.md", always=reply)
    assert end.status == "incomplete"
    assert not (bench.root / "USAGE.md").exists()


async def test_the_model_is_stopped_where_the_code_ends(bench):
    await bench.run(ROUND, f"```python\n{ROUNDED}\n\n# Usage\n" + "print(area(1, 2))\n" * 50)
    (reply,) = (event.message for event in bench.events if event.type == "model_replied")
    assert reply.text.endswith("# Usage\n")
    assert bench[PATH] == WITH_ROUNDING


async def test_a_new_script_keeps_its_exports(bench):
    code = "function twice(n) {\n  return 2 * n;\n}"
    reply = fenced(f"{code}\nconsole.log(twice(1));\nmodule.exports = {{ twice }};", "js")
    await bench.run("Create twice.js with twice(n)", reply)
    assert bench["twice.js"] == f"{code}\n\nmodule.exports = {{ twice }};\n"


async def test_an_error_that_the_request_coins_is_asked_for_again(bench):
    code = 'def area(w, h):\n    if w < 0:\n        raise ValueError("w")\n    return w * h'
    expected = "class WidthError(ValueError):\n    pass\n\n\n" + code.replace("Value", "Width")
    request = "area should raise a WidthError for a negative w"
    end = await bench.run(request, fenced(code), fenced(expected))
    assert end.status == "completed"
    assert bench.prompts[1].endswith("Define `WidthError`, and raise it.")
    assert expected in bench[PATH]


async def test_a_module_that_the_project_lacks_is_not_imported(bench):
    reply = fenced("from plots.rounding import near\n\ndef area(w, h):\n    return near(w * h)")
    await bench.run(ROUND, reply, fenced(ROUNDED))
    assert "no module `plots.rounding`" in bench.prompts[1]
    assert bench[PATH] == WITH_ROUNDING


async def test_a_method_that_reads_a_made_up_field_is_asked_for_again(bench):
    script = [fenced(f"def count(self):\n    return len(self.{name})") for name in ("rows", "beds")]
    await bench.run("Add count(self) to Garden", *script)
    assert bench["plots/garden.py"].endswith("return len(self.beds)\n")


async def test_long_replies_use_up_the_second_tries(bench):
    lines = "".join(f"    w += {n}\n" for n in range(300))
    end = await bench.run(ROUND, always=fenced(f"def area(w, h):\n{lines}    return nearest(w)"))
    assert (end.status, len(bench.prompts)) == ("incomplete", 2)
    assert "second tries are spent" in bench.notices
