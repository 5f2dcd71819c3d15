"""The user's own hand on memory. Unlike the model's saves, these need no approval."""

from pathlib import Path

from protoagent.extensions.memory import Fact, Memory


def list_facts(root: Path) -> list[Fact]:
    return Memory(root).facts()


def add_fact(root: Path, text: str, *, everywhere: bool = False) -> Fact:
    return Memory(root).add(text, "global" if everywhere else "project")


def forget_fact(root: Path, name: str) -> Fact:
    return Memory(root).forget(name.strip())
