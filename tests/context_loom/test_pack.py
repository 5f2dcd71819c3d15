from itertools import pairwise

import pytest
from support.projects import LIBRARY, commit, write

from context_loom.tokens import estimate_tokens

LONG = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(300))
STEPS = "".join(f"    total += weights[{n}]\n" for n in range(70))


@pytest.mark.parametrize(
    "query", ["late book fee", "@long.py step_7 @lending @nothing.py", "@long.py:5-900", "税 value"]
)
def test_a_pack_is_true_to_the_files_and_within_any_budget(loom_of, root, query):
    loom = loom_of({**LIBRARY, "long.py": LONG, "tax.md": "税率 value\n" * 80})
    for budget in (0, 1, 7, 20, 45, 90, 200, 700, 4000):
        pack = loom.pack(query, budget)
        assert pack.tokens == estimate_tokens(pack.text) <= budget
        for file in pack.files:
            lines = (root / file.path).read_text().split("\n")
            assert file.reason
            assert all(a.end < b.start for a, b in pairwise(file.snippets))
            for snippet in file.snippets:
                assert snippet.text == "\n".join(lines[snippet.start - 1 : snippet.end])
                assert f"{snippet.reason}]\n{snippet.start}|{lines[snippet.start - 1]}" in pack.text


def test_tags_come_first_and_whole(loom):
    pack = loom.pack("late fee @lending/shelf.py")
    assert pack.text.startswith("## lending/shelf.py\n")
    assert pack.files[0].snippets[0].text + "\n" == LIBRARY["lending/shelf.py"]
    assert "LATE_FEE = 0.5" in pack.text


def test_a_tagged_file_that_is_too_long_gives_its_outline_and_best_part(loom_of):
    text = loom_of({"long.py": LONG}).pack("fix step_250 in @long.py", 300).text
    assert "Outline: step_0 1-2, step_1 5-6" in text
    assert "1002|    return value + 250" in text


def test_a_long_tag_does_not_crowd_out_a_short_one(loom_of):
    pack = loom_of({**LIBRARY, "long.py": LONG}).pack("@long.py:1-1000 @limits.py", 300)
    assert "cut short" in pack.files[0].snippets[0].reason
    assert "MAX_RENEWALS = 2" in pack.text


def test_a_tagged_folder_is_listed_and_leads(loom):
    pack = loom.pack("late fee in @tests")
    assert "Tagged folder: test_loans.py" in pack.text
    assert pack.files[0].path == "tests/test_loans.py"


def test_a_function_is_whole_where_it_fits(loom_of):
    loom = loom_of({"a.py": f"def weigh(total):\n{STEPS}    return rounded(total)\n"})
    assert [(s.start, s.end) for s in loom.pack("rounded").files[0].snippets] == [(1, 72)]


def test_the_matching_line_survives_a_tight_budget(loom_of):
    loom = loom_of({"a.py": f"def weigh(total):\n{STEPS}    return rounded(total)\n"})
    assert "72|    return rounded(total)" in loom.pack("rounded", 80).text


def test_a_small_budget_is_not_padded_with_weak_matches(loom):
    pack = loom.pack("newest_first should put a new book first", 200)
    assert [s.symbol.name for file in pack.files for s in file.snippets] == ["newest_first"]


def test_a_partly_shown_file_names_its_imports_and_other_definitions(loom):
    text = loom.pack("fine_for", 600).text
    assert "Imports: lending\n" in text
    assert "Also defines: Loan 6-16" in text


def test_a_pack_ends_with_git_status_and_a_map_but_names_no_secret(loom, root):
    commit(root)
    write(root, {"lending/limits.py": "", ".env": "K=1"})
    text = loom.pack("zebra").text
    assert "Uncommitted: M lending/limits.py\n" in text
    assert "lending/shelf.py" in text.partition("Project: ")[2]
    assert ".env" not in text


def test_a_large_project_is_mapped_by_folder_and_twenty_files_are_ranked(loom_of):
    pack = loom_of({f"src/parts/m{n}.txt": "widget\n" for n in range(50)}).pack("widget")
    assert "Project: src/parts/ (50)" in pack.text
    assert len(pack.files) == 20


def test_the_parts_of_a_long_function_are_joined_where_they_touch(loom_of):
    loom = loom_of({"a.py": f"def weigh(total):\n{STEPS}{STEPS}"})
    assert [(s.start, s.end) for s in loom.pack("weights", 2000).files[0].snippets] == [(1, 141)]
