# mypy: ignore-errors
"""Loaded by the user's Python at its start: records unittest's results, if unittest is used."""

import importlib.machinery
import importlib.util
import sys


class UnittestFinder:
    """Waits for the import, so that a program that runs no tests pays nothing."""

    def find_spec(self, name, path=None, target=None):
        if name != "unittest.runner":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_watch(module):
            execute(module)
            importlib.import_module("protoagent_probe").watch_unittest(module)

        spec.loader.exec_module = execute_and_watch
        return spec


def run_the_shadowed_sitecustomize():
    others = [folder for folder in sys.path if folder != __file__.rpartition("/")[0]]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.origin != __file__:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, UnittestFinder())
run_the_shadowed_sitecustomize()
