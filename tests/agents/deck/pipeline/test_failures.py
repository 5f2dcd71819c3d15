"""From a failing test or a traceback to the fix, and tests that the model writes."""

import shlex
import sys

import pytest
from support.pipeline import fenced
from support.sandbox import needs_sandbox

CHECK = shlex.join([sys.executable, "-m", "unittest", "-q", "test_stock"])
STOCK = "def crates(n):\n    return n // 6\n\n\ndef order(n):\n    return f'{crates(n)} crates'\n"
TEST = """import unittest

from stock import order


class Orders(unittest.TestCase):
    def test_part_crate(self):
        self.assertEqual(order(7), "2 crates")

    def test_full_crate(self):
        self.assertEqual(order(6), "1 crates")
"""


def mending(*bodies):
    """Tries these bodies of `crates` in turn, and copies any other function."""
    left = iter(bodies)

    def reply(request):
        shown = request.messages[-1].text.split("```")[1].partition("\n")[2]
        return fenced(
            f"def crates(n):\n    return {next(left, 0)}" if "def crates" in shown else shown
        )

    return reply


@needs_sandbox
@pytest.mark.parametrize("request_", ["test_part_crate is failing", "los tests fallan"])
async def test_replies_are_tried_until_the_tests_pass(bench, request_):
    bench.write({"stock.py": STOCK, "test_stock.py": TEST})
    end = await bench.run(request_, always=mending("2", "-(-n // 6)"), checks=[CHECK])
    assert (end.status, end.changed) == ("completed", ("stock.py",))
    assert bench["stock.py"] == STOCK.replace("n // 6", "-(-n // 6)")
    assert "2 crates" in bench.prompts[0]
    assert all(asked.prefill.startswith("```python\ndef ") for asked in bench.requests)


@needs_sandbox
async def test_a_stray_change_beside_the_fix_is_taken_out(bench):
    stock = STOCK.replace("return n // 6", "return int(n) // 6")
    bench.write({"stock.py": stock, "test_stock.py": TEST})
    reply = fenced("def crates(n):\n    n += 5\n    return +int(n) // 6")
    await bench.run("Fix the failing test", always=reply, checks=[CHECK])
    assert bench["stock.py"] == stock.replace("    return int", "    n += 5\n    return int")


@needs_sandbox
async def test_the_budget_of_tries_is_visible_and_a_spent_one_changes_nothing(bench):
    bench.write({"stock.py": STOCK, "test_stock.py": TEST})
    end = await bench.run("Fix the failing test", always=mending(), checks=[CHECK])
    assert (end.status, end.changed) == ("incomplete", ())
    assert "crates" in end.reason
    assert " of 20" in bench.notices


async def test_a_pasted_traceback_needs_no_check(bench):
    bench.write({"stock.py": STOCK})
    frames = '  File "/srv/stock.py", line 6, in order\n  File "/srv/stock.py", line 2, in crates\n'
    request = f"Traceback (most recent call last):\n{frames}TypeError: not a number\n\nfix it"
    await bench.run(request, always=mending("int(n) // 6"))
    assert "int(n) // 6" in bench["stock.py"]


@needs_sandbox
async def test_a_new_test_runs_and_loses_the_expectations_that_fail(bench):
    bench.write({"stock.py": STOCK, "tests/test_stock.py": "def test_nothing():\n    assert 1\n"})
    reply = fenced("def test_crates():\n    assert crates(7) == 2\n    assert crates(12) == 2")
    check = shlex.join([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"])
    end = await bench.run("Write a test for crates()", reply, reads="test(crates)", checks=[check])
    assert (end.status, end.changed) == ("completed", ("tests/test_stock.py",))
    assert bench["tests/test_stock.py"].endswith("def test_crates():\n    assert crates(12) == 2\n")
    assert "crates(7) == 2" in bench.notices


@needs_sandbox
async def test_a_reply_that_breaks_a_test_gives_way_to_another_sample(bench):
    bench.write({"stock.py": STOCK.replace("n // 6", "-(-n // 6)"), "test_stock.py": TEST})
    model = mending("max(n // 6, 0)", "max(-(-n // 6), 0)")
    end = await bench.run("crates() should never be negative", always=model, checks=[CHECK])
    assert (end.status, len(bench.prompts)) == ("completed", 2)
    assert "max(-(-n // 6), 0)" in bench["stock.py"]


@needs_sandbox
async def test_a_test_records_the_present_result_if_the_model_keeps_missing_it(bench):
    bench.write({"stock.py": STOCK, "tests/test_stock.py": "def test_nothing():\n    assert 1\n"})
    reply = fenced("def test_crates():\n    assert crates(13) == 5")
    check = shlex.join([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"])
    await bench.run("Write a test for crates()", reply, reply, reads="test(crates)", checks=[check])
    assert bench["tests/test_stock.py"].endswith("    assert crates(13) == 2\n")
    assert "crates(13) == 5" in bench.notices
