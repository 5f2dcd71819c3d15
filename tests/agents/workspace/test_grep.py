import pytest
from support.workspace import lay_out

from agents.workspace.grep import rows

FILES = {"a": b"x x\r\n\r\n\xfcx(\r\n", "binary": b"\0x", "long": "-\n" * 3_000 + "y" * 500 + "x"}


@pytest.mark.parametrize(
    ("pattern", "limit", "hits"),
    [
        ("x", 9, [["a", 1, "x x"], ["a", 3, "üx("], ["long", 3_001, "y" * 50 + "x"]]),
        ("x", 1, [["a", 1, "x x"]]),
        ("^$", 9, [["a", 2, ""]]),
        ("x(", 9, [None, ["a", 3, "üx("]]),
        ("new", 9, [["staged", 1, "new"]]),
    ],
)
def test_each_matching_line_is_reported_once_with_its_number(tmp_path, pattern, limit, hits):
    lay_out(tmp_path, FILES)
    files = {"paths": [*FILES, "gone", "staged"], "texts": {"staged": "new\n"}, "root": tmp_path}
    found = rows({"pattern": pattern, "hits": limit, "bytes": 10_000, **files})
    assert [row.get("hit") for row in found if "skipped" not in row] == hits
