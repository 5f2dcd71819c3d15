"""Requests with several parts or files, and the edits that need no code from the model."""

import re

import pytest
from support.deck import Project
from support.pipeline import GARDEN, GEOMETRY, README, SMALL, fenced

from agents.testing import ScriptedProvider

PATH = "plots/geometry.py"
ROUNDED = fenced("def area(w, h):\n    return round(w * h)")
ACRES = fenced("def old_acres(metres):\n    return round(metres / 4047)")


@pytest.mark.parametrize(
    "request_",
    [
        "area() should round. old_acres should round too.",
        "Make area and old_acres round",
        "- area() rundet\n- old_acres rundet auch",
    ],
)
async def test_each_part_is_a_step_and_all_are_one_diff(bench, request_):
    end = await bench.run(request_, ROUNDED, ACRES)
    assert (end.status, len(bench.approver.actions)) == ("completed", 1)
    assert bench[PATH].count("return round(") == 2


async def test_a_part_that_fails_is_named_and_the_run_is_incomplete(bench):
    end = await bench.run("area() should round. old_acres should round too.", ROUNDED)
    assert end.status == "incomplete"
    assert "old_acres" in end.reason


async def test_a_setting_and_a_function_change_in_one_request(bench):
    bench.write({"app.toml": '[app]\nname = "plots"\nrelease = "1.0"\n'})
    script = (fenced('release = "1.1"', "toml"), ROUNDED)
    await bench.run("Set the release to 1.1. Also area() should round.", *script)
    assert 'release = "1.1"' in bench["app.toml"]
    assert "1.1" not in bench.prompts[1]
    assert "round(w * h)" in bench[PATH]


async def test_a_helper_is_written_and_then_shown_to_its_user(bench):
    helper = "def snap(x):\n    return round(x, 1)"
    user = fenced("def old_acres(metres):\n    return snap(metres / 4047)")
    end = await bench.run(
        "Add snap(x) to geometry.py and use it in old_acres", fenced(helper), user
    )
    assert helper in bench.prompts[1]
    assert (end.status, helper in bench[PATH], "snap(metres" in bench[PATH]) == (
        "completed",
        True,
        True,
    )


async def test_a_function_that_a_new_one_builds_on_stays(bench):
    code = "def two_acres(m):\n    return 2 * old_acres(m)"
    await bench.run(
        "Write two_acres(m) that doubles old_acres", fenced(code), reads="add(two_acres)"
    )
    assert (bench[PATH], len(bench.prompts)) == (f"{GEOMETRY}\n\n{code}\n", 1)


WITH_SCALE = fenced("def area(w, h, scale):\n    return w * h * scale")
SCALE = "area() should take a required scale. Callers pass 1."


async def test_a_changed_signature_reaches_the_callers_and_nothing_else(bench):
    line = fenced("return sum(area(w, h, 1) for w, h in self.beds)")
    end = await bench.run(SCALE, WITH_SCALE, line)
    assert end.status == "completed"
    assert bench["plots/garden.py"] == GARDEN.replace("area(w, h)", "area(w, h, 1)")


async def test_a_signature_is_not_changed_if_a_caller_cannot_follow(bench):
    end = await bench.run(SCALE, WITH_SCALE)
    assert (end.status, end.changed) == ("incomplete", ())


async def test_a_definition_moves_with_its_imports(bench):
    bench.write(
        {"use.py": "from plots.geometry import area, fence_length\n\nfence_length(area(1, 1), 1)\n"}
    )
    end = await bench.run("Put fence_length in plots/fences.py", reads="move(fence_length, x)")
    assert (end.status, bench.prompts) == ("completed", [])
    assert bench["plots/fences.py"].startswith("from plots import limits\n\n\ndef fence_length")
    assert "limits" not in bench[PATH]
    assert bench["use.py"].startswith(
        "from plots.geometry import area\nfrom plots.fences import fence_length\n"
    )


async def test_a_script_function_moves_with_its_export(bench):
    half = "export function halfOf(n) {\n  return n / 2;\n}\n"
    bench.write(
        {
            "a.js": f"{half}\nexport const x = halfOf(2);\n",
            "b.js": 'import { halfOf } from "./a.js";\n\nhalfOf(1);\n',
        }
    )
    await bench.run("Move halfOf to lib/half.js", reads="move(halfOf, lib/half.js)")
    assert bench["lib/half.js"] == half
    assert all(
        bench[p].startswith('import { halfOf } from "./lib/half.js";') for p in ("a.js", "b.js")
    )


async def test_a_new_constant_replaces_the_repeated_literal(bench):
    bench.write({"tags.py": 'def a():\n    return "bed-%d"\n\n\ndef b():\n    return ["bed-%d"]\n'})
    await bench.run("Pull the label in tags.py out into BED_LABEL", fenced("BED_LABEL = 'bed-%d'"))
    assert (bench["tags.py"].count("BED_LABEL"), bench["tags.py"].count("bed-%d")) == (3, 1)


async def test_all_functions_but_one_are_documented(bench):
    def document(request):
        return f'{request.prefill}Text."""\n```'

    request = f"Add docstrings to everything in @{PATH} except old_acres"
    end = await bench.run(request, always=document, reads="document(everything)")
    assert end.status == "completed"
    assert bench[PATH] == GEOMETRY.replace("area(w, h):\n", 'area(w, h):\n    """Text."""\n')


async def test_a_file_that_is_cited_is_not_the_target(bench):
    await bench.run("area() must round, like the README describes", ROUNDED)
    assert (bench["README.md"], "round(w * h)" in bench[PATH]) == (README, True)


async def test_a_function_can_be_described_in_the_readme(bench):
    reply = fenced("`old_acres` converts to acres.", "markdown")
    end = await bench.run("Document old_acres in the README", reply, reads="document(old_acres)")
    assert end.changed == ("README.md",)
    assert bench["README.md"].startswith(README.rstrip())


async def test_a_rewrite_that_drops_a_branch_is_asked_for_again(bench):
    head, guard = "def seed_fee(kind, n):\n", "    if n is None:\n        raise TypeError\n"
    branch, end = '    if kind == "bulb":\n        return 0\n', "    return n\n"
    bench.write({"fees.py": head + branch + end})
    script = (fenced(head + guard + end), fenced(head + guard + branch + end))
    await bench.run("seed_fee should raise TypeError when n is None", *script)
    assert bench["fees.py"] == head + guard + branch + end


@pytest.mark.parametrize(
    "request_",
    ["Get rid of old_acres", "Lösche old_acres", "nobody has needed old_acres for years"],
)
async def test_a_function_is_deleted_in_any_wording(bench, request_):
    await bench.run(request_, reads="delete(old_acres)")
    assert bench[PATH] == GEOMETRY.partition("\n\ndef old_acres")[0]


@pytest.mark.parametrize(
    ("request_", "reads"),
    [
        ("Remove the 4047 from old_acres", "delete(old_acres)"),
        ("old_acres should ignore negative metres", "delete(old_acres)"),
        ("old_acres should call round", "rename(old_acres, rounded_acres)"),
        (f"@{PATH} remove the typo", "delete(typo)"),
        ("Delete the area function", "delete(area)"),
        ("Delete plots/limits.py", "delete(plots/limits.py)"),
    ],
)
async def test_a_reading_that_the_request_or_the_code_belies_changes_nothing(
    bench, request_, reads
):
    end = await bench.run(request_, reads=reads)
    assert (end.status, end.changed) == ("incomplete", ())


@pytest.mark.parametrize("reads", ["rename(area, bed_area)", "rename(bed_area, area)"])
async def test_a_rename_reaches_every_file(bench, reads):
    await bench.run("Renomme area() en bed_area", reads=reads)
    assert bench["plots/garden.py"] == GARDEN.replace("area", "bed_area")


async def test_a_rename_can_come_with_a_change(bench):
    reply = ACRES.replace("old_acres", "to_acres")
    request = "Rename old_acres to to_acres and have it round its result"
    await bench.run(request, reply, reads="rename(old_acres, to_acres)")
    assert bench[PATH].endswith("def to_acres(metres):\n    return round(metres / 4047)\n")


async def test_a_parameter_is_renamed_without_asking_for_code(bench):
    await bench.run("Rename metres to square_m in old_acres", reads="rename(metres, square_m)")
    assert bench[PATH] == re.sub(r"(?<=[( ])metres(?=[) ])", "square_m", GEOMETRY)


async def test_a_file_is_moved_and_deleted_whole(bench):
    await bench.run("Rename README.md to GUIDE.md", reads="rename(README.md, GUIDE.md)")
    assert bench["GUIDE.md"] == README
    await bench.run("Delete @GUIDE.md", reads="delete(GUIDE.md)")
    assert not list(bench.root.glob("*.md"))


async def test_a_named_call_goes_even_if_the_model_keeps_copying_it(bench):
    copy = fenced(GEOMETRY.split("\n\n\n")[2])
    await bench.run("Remove the print from widest", always=copy, reads="delete(print)")
    assert bench[PATH] == GEOMETRY.replace('    print("widest", beds)\n', "")


async def test_describing_a_change_does_not_pass_for_making_it(bench):
    reply = fenced('def area(w, h):\n    """Zero for a negative width."""\n    return w * h')
    end = await bench.run("area should return 0 when the width is negative", always=reply)
    assert (end.status, bench[PATH]) == ("incomplete", GEOMETRY)


async def test_a_request_in_another_language_is_located_through_its_translation(bench):
    reply = fenced("def fence_length(w, h):\n    return 2 * (w + h)")
    await bench.run("Die Zaunlänge soll ohne Tor sein", reply, reads="The fence length has no gate")
    assert "GATE_WIDTH" not in bench[PATH]


@pytest.mark.parametrize(
    ("answer", "changed"), [("2", "other.py"), ("calc", "calc.py"), ("", None)]
)
async def test_the_user_is_asked_one_question_with_the_candidates(tmp_path, answer, changed):
    async def ask_user(question):
        questions.append(question)
        return answer

    project, questions = Project(tmp_path), []
    project.write("other.py", "def double(a):\n    return a\n")
    model = ScriptedProvider.always(fenced("def double(a):\n    return a * 2"), **SMALL)
    report = await project.run(model, "Make double() multiply by two", ask_user=ask_user)
    assert [question.split("\n")[1:] for question in questions] == [
        ["1. calc.py::double", "2. other.py::double"]
    ]
    assert [path for path in ("calc.py", "other.py") if "* 2" in project.read(path)] == [
        changed
    ] * bool(changed)
    assert (report.status == "completed") == bool(changed)


async def test_a_required_parameter_loses_the_default_that_the_model_gave_it(bench):
    line = fenced("return sum(area(w, h, 1) for w, h in self.beds)")
    await bench.run(SCALE, WITH_SCALE.replace("scale)", "scale=1)"), line, reads="required")
    assert "def area(w, h, scale):" in bench[PATH]
    assert "area(w, h, 1)" in bench["plots/garden.py"]


async def test_a_call_keeps_the_nested_arguments_that_the_model_was_spared(bench):
    bench.write(
        {"plots/garden.py": "from plots.geometry import area\n\nprint([area(abs(-2), 3)])\n"}
    )
    await bench.run(SCALE, WITH_SCALE, fenced("area(w, 3, scale=1)"))
    assert "abs" not in bench.prompts[1]
    assert "print([area(abs(-2), 3, scale=1)])" in bench["plots/garden.py"]


CHATTY = """import sys


def a(n):
    print("got", n, file=sys.stderr)


def b():
    print("b")
    return 1
"""


async def test_each_call_of_a_named_function_is_replaced_on_its_own(bench):
    def reply(request):
        line = re.search(r"print\(.*", request.messages[-1].text)[0].replace(
            "print", "logging.info"
        )
        return fenced(f"import logging\nlogging.basicConfig()\n{line}")

    bench.write({"talk.py": CHATTY})
    await bench.run("Log instead of the prints in talk.py", always=reply)
    expected = CHATTY.replace("import sys", "import logging").replace("print", "logging.info")
    assert bench["talk.py"] == expected.replace('"got", n, file=sys.stderr', '"got %s", n')


async def test_the_calls_of_a_named_function_are_deleted_without_asking_for_code(bench):
    bench.write({"talk.py": CHATTY})
    await bench.run("Take the prints out of talk.py", reads="delete(prints)")
    assert bench["talk.py"].endswith("def a(n):\n    pass\n\n\ndef b():\n    return 1\n")


async def test_a_function_that_does_without_its_new_helper_is_asked_for_again(bench):
    helper = fenced("def snap(x):\n    return round(x)")
    user = fenced("def old_acres(metres):\n    return snap(metres / 4047)")
    await bench.run("Add snap(x) to geometry.py. Use it in old_acres.", helper, ACRES, user)
    assert "snap(metres" in bench[PATH]


async def test_a_described_setting_and_a_function_can_share_a_sentence(bench):
    request = "the gate width goes up to 2, and old_acres should round"
    end = await bench.run(request, fenced("GATE_WIDTH = 2"), ACRES)
    assert end.changed == (PATH, "plots/limits.py")


SYMPTOM = "the total for what goes round it is 11.2, and we measured 10"
NO_GATE = fenced("def fence_length(w, h):\n    return 2 * (w + h)")


async def test_a_change_at_a_guessed_place_is_not_made(bench):
    end = await bench.run(SYMPTOM, always=NO_GATE, reads=SYMPTOM)
    assert (end.status, end.changed) == ("incomplete", ())
    assert f"@{PATH}::fence_length" in end.reason


async def test_a_place_that_the_user_picks_is_no_guess(tmp_path):
    async def ask_user(question):
        questions.append(question)
        return "fence_length"

    def reply(request):
        return NO_GATE if request.prefill or "```" in request.messages[-1].text else SYMPTOM

    project, questions = Project(tmp_path), []
    project.write("geometry.py", GEOMETRY.replace("limits", "math").replace("from plots ", ""))
    report = await project.run(ScriptedProvider.always(reply, **SMALL), SYMPTOM, ask_user=ask_user)
    assert (report.status, len(questions)) == ("completed", 1)
    assert "geometry.py::fence_length" in questions[0]


async def test_an_order_that_spells_out_a_name_is_no_guess(bench):
    end = await bench.run("Make the length of a fence leave out the gate", NO_GATE)
    assert (end.status, end.changed) == ("completed", (PATH,))


async def test_a_caller_that_the_request_speaks_of_is_rewritten_once_with_those_words(bench):
    size = fenced("def size(self):\n    return sum(area(w, h, 2) for w, h in self.beds)")
    end = await bench.run("area() needs a scale. Garden.size should pass 2.", WITH_SCALE, size)
    assert (end.status, len(bench.prompts)) == ("completed", 2)
    assert "`area` now takes (w, h, scale)." in bench.prompts[1]


async def test_a_new_option_goes_to_the_parser_and_not_to_the_function_that_it_uses(bench):
    main = 'def main(parser):\n    parser.add_argument("size")\n'
    bench.write({"cli.py": main})
    reply = fenced(main + '    parser.add_argument("--acres")')
    end = await bench.run("Add an --acres option that goes through old_acres()", reply)
    assert end.changed == ("cli.py",)


async def test_a_described_setting_changes_in_the_code_and_in_a_document(bench):
    bench.write({"README.md": "The gate width is 1.2.\n"})
    script = (fenced("GATE_WIDTH = 2"), fenced("The gate width is 2.", "markdown"))
    await bench.run("The gate width is now 2. Change it in the code and in the README.", *script)
    assert "GATE_WIDTH = 2" in bench["plots/limits.py"]
    assert bench["README.md"] == "The gate width is 2.\n"


async def test_a_field_goes_to_the_record_that_is_spoken_of_in_the_plural(bench):
    seed = "class Seed:\n    name: str\n"
    bench.write({"seeds.py": seed})
    await bench.run("Seeds need a depth field", fenced(seed + "    depth: int"))
    assert bench["seeds.py"] == seed + "    depth: int\n"


@pytest.mark.parametrize("stray", ['sys.stdout.write("seeds")', 'logging.info("weeds")'])
async def test_a_call_that_gives_way_to_something_unasked_is_asked_for_again(bench, stray):
    bench.write({"talk.py": 'def a():\n    print("seeds")\n\n\ndef b():\n    return 1\n'})
    script = (fenced(stray), fenced('logging.info("seeds")'))
    await bench.run("Use logging for the prints in talk.py", *script)
    assert 'logging.info("seeds")' in bench["talk.py"]


async def test_a_call_takes_only_its_new_argument_from_the_model(bench):
    first = fenced("def area(scale, w, h):\n    return w * h * scale")
    await bench.run(SCALE, first, first, fenced("area(100, 200, scale=1)"))
    assert bench["plots/garden.py"] == GARDEN.replace("area(w, h)", "area(1, w, h)")


async def test_a_dropped_parameter_leaves_the_calls_that_pass_it(bench):
    code = "def seed_fee(n, rush=False):\n    return n + rush\n"
    bench.write({"fees.py": f"{code}\n\nseed_fee(1)\nseed_fee(2, rush=True)\n"})
    script = (fenced("def seed_fee(n):\n    return n"), fenced("seed_fee(n)"))
    await bench.run("seed_fee no longer needs its rush parameter", *script)
    assert bench["fees.py"].endswith("seed_fee(1)\nseed_fee(2)\n")


async def test_names_in_a_list_share_the_rest_of_the_request(bench):
    await bench.run("Move widest and old_acres to plots/misc.py", reads="move(widest, misc.py)")
    assert bench["plots/misc.py"].count("def ") == 2


async def test_a_few_words_after_every_function_except_one(bench):
    def document(request):
        return f'{request.prefill}Text."""\n```'

    request = f"Document each function in {PATH}, but skip old_acres"
    end = await bench.run(request, always=document, reads="document(all)")
    assert (end.status, bench[PATH].count('"""Text."""')) == ("completed", 1)


async def test_a_described_order_stands_apart_from_a_setting_before_it(bench):
    request = "Set the most beds to 20 and make the length of a fence leave out the gate"
    end = await bench.run(request, fenced("MOST_BEDS = 20"), NO_GATE)
    assert end.changed == (PATH, "plots/limits.py")


async def test_a_rename_needs_no_word_for_it(bench):
    request = "Call old_acres imperial_acres from now on"
    await bench.run(request, reads="rename(old_acres, imperial_acres)")
    assert bench[PATH] == GEOMETRY.replace("old_acres", "imperial_acres")


async def test_a_named_number_becomes_a_constant_with_no_rewrite(bench):
    end = await bench.run("Name the 4047 in old_acres ACRE_SIZE", fenced("ACRE_SIZE = 4047"))
    assert (end.status, len(bench.prompts)) == ("completed", 1)
    assert bench[PATH].endswith("return metres / ACRE_SIZE\n")


async def test_a_polite_request_with_a_question_mark_is_an_order(bench):
    request = "could you pull widest and old_acres out into plots/misc.py?"
    await bench.run(request, reads="move(widest, misc.py)")
    assert bench["plots/misc.py"].count("def ") == 2


async def test_can_we_is_an_order_where_its_verb_is_one(bench):
    request = "Can we move old_acres over to plots/misc.py? Keep everything working."
    end = await bench.run(request, reads="move(old_acres, misc.py) question")
    assert (end.status, "plots/misc.py" in end.changed) == ("completed", True)


@pytest.mark.parametrize("status", ["completed", "incomplete"])
async def test_a_bare_value_before_another_order_is_a_part_of_its_own(bench, status):
    bench.write({"app.toml": '[app]\nversion = "1.0"\n'})
    script = [fenced('version = "2.0"', "toml")] if status == "completed" else ["No."] * 4
    request = "release prep: version 2.0, and old_acres should round"
    end = await bench.run(request, *script, ACRES)
    assert (end.status, "round(" in bench[PATH]) == (status, True)


async def test_a_constant_that_is_to_be_used_is_not_rewritten(bench):
    reply = fenced("def old_acres(metres):\n    return metres / limits.MOST_BEDS")
    end = await bench.run("old_acres hardcodes 4047, have it use MOST_BEDS instead", reply)
    assert (end.status, end.changed, len(bench.prompts)) == ("completed", (PATH,), 1)


async def test_a_new_argument_inside_an_f_string_takes_the_other_quotes(bench):
    bench.write({"plots/garden.py": 'from plots.geometry import area\n\nf"{area(1, 2)}"\n'})
    await bench.run(SCALE, WITH_SCALE, fenced('area(w, h, "m")'))
    assert """f"{area(1, 2, 'm')}\"""" in bench["plots/garden.py"]


async def test_a_described_setting_can_follow_a_function_in_a_sentence(bench):
    request = "old_acres should round, and the gate width goes up to 2"
    end = await bench.run(request, ACRES, fenced("GATE_WIDTH = 2"))
    assert end.changed == (PATH, "plots/limits.py")


@pytest.mark.parametrize("reads", ["add_docstrings(geometry)", "write_docs(all)"])
async def test_a_verb_that_the_model_coins_is_read_as_the_one_that_it_holds(bench, reads):
    documented = '\n\ndef half(n):\n    """Half as much."""\n    return n / 2\n'
    bench.write({"sums.py": "def double(n):\n    return 2 * n\n" + documented})
    reply = fenced('def double(n):\n    """Twice as much."""\n    return n + n')
    await bench.run("Each function in sums.py needs a docstring", always=reply, reads=reads)
    doubling = 'def double(n):\n    """Twice as much."""\n    return 2 * n\n'
    assert bench["sums.py"] == doubling + documented
