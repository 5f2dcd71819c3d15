"""A rewrite brings all of its change, and takes nothing else away."""

import pytest
from support.pipeline import GARDEN, fenced

# The file's name, its text, the reply, and the result where that is not the reply.
REWRITES = {
    "floor division": (
        "a.py",
        "def half_of(n):\n    return n // 2",
        "def half_of(n):\n    return n // 3",
        None,
    ),
    "lines of a string": (
        "a.py",
        "def half_of(n):\n    return n  # why",
        'def half_of(n):\n    return """\n# Title\n\nBody\n"""',
        None,
    ),
    "a space in a template": (
        "a.js",
        "function half_of(n) {\n  return `${n}kg`;\n}",
        "function half_of(n) {\n  return `${n} kg`;\n}",
        None,
    ),
    "a line that starts with a star": (
        "a.js",
        "function half_of(n) {\n  return n;\n}",
        "function half_of(n) {\n  return (n\n    * 0.5\n  );\n}",
        None,
    ),
    "comments among changed lines": (
        "a.py",
        "def half_of(n):\n    a = n + 1\n\n    # why\n    return a / 2  # noqa",
        "def half_of(n):\n    a = n + 2  # add\n    return a / 3",
        "def half_of(n):\n    a = n + 2\n\n    # why\n    return a / 3  # noqa",
    ),
    "a comment that the reply keeps among new lines": (
        "a.c",
        "int half_of(int n) {\n  n++;\n  /* why,\n   * and how */\n  return n;\n}",
        "int half_of(int n) {\n  check();\n  /* why,\n   * and how */\n  return (int) size();\n}",
        None,
    ),
    "a comment that follows its value": (
        "a.py",
        "def half_of(n):\n    return n * 0.19  # 19 percent",
        "def half_of(n):\n    return n * 0.21  # 21 percent",
        None,
    ),
    "export": (
        "a.js",
        "export function half_of(n) {\n  return n;\n}",
        "function half_of(n) {\n  return n / 2;\n}",
        "export function half_of(n) {\n  return n / 2;\n}",
    ),
    "an attribute": (
        "a.rs",
        "#[inline]\npub fn half_of(n: u8) -> u8 {\n    n\n}",
        "fn half_of(n: u8) -> u8 {\n    n / 2\n}",
        "#[inline]\npub fn half_of(n: u8) -> u8 {\n    n / 2\n}",
    ),
    "a decorator that shares a word with the request": (
        "a.py",
        '@route(\n    "/result"\n)\ndef half_of(n):\n    return n',
        "def half_of(n):\n    return n / 2",
        '@route(\n    "/result"\n)\ndef half_of(n):\n    return n / 2',
    ),
    "a variable that the new code needs": (
        "a.js",
        "function half_of(n) {\n  return n;\n}",
        "const seen = [];\n\nfunction half_of(n) {\n  return seen[n];\n}",
        "const seen = [];\nfunction half_of(n) {\n  return seen[n];\n}",
    ),
}


@pytest.mark.parametrize("case", REWRITES)
async def test_a_rewrite_is_exactly_its_change(bench, case):
    path, before, reply, after = REWRITES[case]
    bench.write({path: f"{before}\n"})
    await bench.run("Fix the result of half_of", fenced(reply, ""))
    assert bench[path] == f"{after or reply}\n"


@pytest.mark.parametrize(
    ("request_", "before", "after"),
    [
        ("Make half_of synchronous", "async def half_of(n):", "def half_of(n):"),
        ("Remove the decorator from half_of", "@cache\ndef half_of(n):", "def half_of(n):"),
        (
            "Remove the comments from half_of",
            "def half_of(n):\n    # One.\n    n += 1\n    # Two.",
            "def half_of(n):\n    n += 1",
        ),
        (
            "Improve the docstring of half_of",
            'def half_of(n):\n    """Halve."""',
            'def half_of(n):\n    """Halve.\n\n    More.\n    """',
        ),
    ],
)
async def test_what_is_kept_otherwise_changes_on_request(bench, request_, before, after):
    bench.write({"a.py": f"{before}\n    return n\n"})
    reads = "document(half_of)" if "Improve" in request_ else "delete(comments)"
    await bench.run(request_, fenced(f"{after}\n    return n"), reads=reads)
    assert bench["a.py"] == f"{after}\n    return n\n"


@pytest.mark.parametrize(
    ("asked", "wrong", "right"),
    [("to 20", "25", "20"), ("from 12 to 20", "13", "20.0")],
)
async def test_a_setting_gets_the_very_number(bench, asked, wrong, right):
    first, second = (fenced(f"MOST_BEDS = {number}") for number in (wrong, right))
    await bench.run(f"Set MOST_BEDS {asked}", first, second)
    assert bench["plots/limits.py"].endswith(f"MOST_BEDS = {right}\n")


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("Add a function cube(n) to a.py", "def cube(n):\n    # To do.\n    pass"),
        ("Create b.py with cube(n)", "def cube(n):\n    ..."),
        ("half_of should reject 0", "def half_of(n):\n    if n == 0:\n        raise ValueError"),
    ],
)
async def test_an_edit_that_plainly_misses_the_request_is_not_made(bench, request_, reply):
    code = "def half_of(n):\n    return n / 2\n"
    bench.write({"a.py": code})
    end = await bench.run(request_, always=fenced(reply))
    assert (end.status, end.changed) == ("incomplete", ())


async def test_a_class_gains_no_method_in_passing(bench):
    reply = "class Garden:\n    def __init__(self):\n        self.beds = [1]\n"
    reply += "    def __repr__(self):\n        return ''"
    await bench.run("The Garden class should start with a bed", fenced(reply))
    assert bench["plots/garden.py"] == GARDEN.replace("[]", "[1]")


async def test_a_class_gets_a_better_docstring_without_its_methods(bench):
    reply = fenced('class Garden:\n    """Beds."""')
    await bench.run(
        "Improve the docstring of the Garden class", always=reply, reads="document(Garden)"
    )
    assert bench["plots/garden.py"] == GARDEN.replace(" and what grows in them", "")


async def test_a_message_that_is_cut_short_in_passing_keeps_its_words(bench):
    before = 'def half_of(n):\n    n //= 3\n    return f"{n} beds are left"\n'
    bench.write({"a.py": before})
    await bench.run(
        "half_of should divide by 2", fenced('def half_of(n):\n    n //= 2\n    return f"{n}"')
    )
    assert bench["a.py"] == before.replace("3", "2")
