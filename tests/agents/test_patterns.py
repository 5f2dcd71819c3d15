import gc
import importlib
import pkgutil
import re

import agents
import protoagent
from agents.patterns import LazyPattern, regex


def test_a_pattern_keeps_its_flags():
    assert regex("b+", re.IGNORECASE).sub("-", "aBbc") == "a-c"


def test_every_pattern_in_the_project_compiles():
    for package in (agents, protoagent):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not re.search(r"\.(a2a|acp|embedded|mcp|tui)", module.name):
                importlib.import_module(module.name)
    patterns = [each for each in gc.get_objects() if type(each) is LazyPattern]
    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)
