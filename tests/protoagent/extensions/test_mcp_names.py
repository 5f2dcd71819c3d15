import re

from protoagent.extensions.mcp.toolbox import _tool_name


def test_long_or_dotted_names_become_ones_that_every_provider_accepts_and_stay_distinct():
    given = [("a.b", "c"), ("a_b", "c"), ("1", "x.y"), ("s", "t" * 90), ("s", "t" * 91)]
    names = {_tool_name(server, tool) for server, tool in given}
    assert len(names) == len(given)
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name) for name in names)
