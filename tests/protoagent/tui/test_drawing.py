import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from agents.core.outcome import FileChange
from agents.workspace.changes import ChangeSet
from protoagent.services.display import visible
from protoagent.tui.view.canvas import Canvas
from protoagent.tui.view.diff import DiffLayout
from protoagent.tui.view.markdown import draw_markdown
from protoagent.tui.view.palette import DARK

CANVAS = Canvas(40, DARK)


def texts(lines):
    return ["".join(segment.text for segment in line).rstrip() for line in lines]


def diff_lines(before, after):
    diff = ChangeSet((FileChange(path="a.py", before=before, after=after),)).diff
    return [line for entry in DiffLayout(diff).entries for line in entry.draw(CANVAS)]


def test_only_the_changed_words_of_a_line_are_marked():
    lines = diff_lines(b"rate = old(1, 2)\nx = 1\n", b"rate = new(1, 2)\nreturn None\n")
    marked = [s.text for line in lines[1:] for s in line if s.style and s.style.bold]
    assert marked == ["old", "new"]


@pytest.mark.parametrize("ending", ['x = """', 'def f():\n    """Text', "x = 'a", "# note", "f'{"])
def test_a_hunk_may_end_inside_a_string(ending):
    rows = texts(diff_lines(f"a\n{ending}\n".encode(), f"b\n{ending}\n".encode()))
    assert rows[-1].endswith(ending.split("\n")[-1])


@pytest.mark.parametrize(
    "above", ['"""Doubles.\n\n    Any\n    number.\n    """', '"""\n    Doubles.\n    """']
)
def test_code_below_a_docstring_is_coloured_as_code(above):
    before = f"def twice(x):\n    {above}\n    return x\n"
    lines = diff_lines(before.encode(), before.replace("return x", "return 2 * x").encode())
    colours = {s.style.color.name for line in lines for s in line if s.text == "return"}
    assert colours == {DARK.violet}


def test_a_long_line_is_folded_and_none_of_it_is_hidden():
    line = "".join(f"{number}," for number in range(1_000))
    assert "".join(row[6:] for row in texts(diff_lines(None, f"{line}\n".encode()))[2:]) == line


def test_line_ends_are_named_once_or_shown_where_they_differ():
    assert texts(diff_lines(b"a\r\n", b"b\r\n")) == [
        "a.py  modified, CRLF  +1 -1",
        "lines 1-1",
        "  1 - a",
        "  1 + b",
    ]
    assert texts(diff_lines(b"a\r\n", b"a"))[2:] == [
        r"  1 - a\r",
        "  1 + a",
        r"    \ No newline at end of file",
    ]


def test_a_file_without_lines_still_has_a_part_to_leave_out():
    assert texts(diff_lines(None, b"")) == ["a.py  created  +0 -0", "no lines to show"]


@pytest.mark.parametrize("form", ["```python\n{}\n```", "~~~~\n{}", "{}"])
def test_long_code_and_lists_are_drawn_whole_without_gaps(form):
    items = [f"- item_{number}" for number in range(100)]
    rows = texts(draw_markdown(form.format("\n".join(items)), CANVAS))
    assert [row.split()[-1] for row in rows] == [item[2:] for item in items]


def test_a_shorter_fence_inside_a_block_is_code():
    rows = texts(draw_markdown("````\n```\n# no heading\n```\n````\n# Heading", CANVAS))
    assert rows == [" ```", " # no heading", " ```", "", "Heading"]


def test_what_markdown_would_swallow_is_shown():
    rows = texts(draw_markdown("<div>\n\n[1]: notes.md\n\none\ntwo", CANVAS))
    assert rows == ["<div>", "", "[1]: notes.md", "", "one", "two"]


@pytest.mark.parametrize(
    "code", ["pkg/__init__.py", "_a_ and __b__", "a*b*c", "src/*.py or lib/*.js", r"[0-9\-_]\."]
)
def test_unquoted_code_keeps_its_marks_beside_emphasis(code):
    assert texts(draw_markdown(f"*See* {code} (**now**)", CANVAS)) == [f"See {code} (now)"]


PIECES = [*'\n\n\r\t *_`#>|-[]()!<\\a1."界\x1b\x0c\u2028', "```", "    ", "|-|", "![", "&#27;"]
odd_text = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(odd_text, odd_text)
def test_any_text_is_drawn_within_the_width_and_without_controls(one, other):
    for row in texts([*draw_markdown(one, CANVAS), *diff_lines(one.encode(), other.encode())]):
        assert cell_len(row) <= CANVAS.width
        assert visible(row) == row
        assert "\n" not in row
