"""Telling a check's new failures from those that were there before."""

import re
from collections import Counter

from agents.workspace.commands import Finished

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+(\.\d+)?")
_NAMED_FAILURE = re.compile(
    r"""(?:FAILED|ERROR)\ ([^\s(].*?)(?:\ -\ .*)?          # pytest
      | (?:FAIL|ERROR):\ (.+)                              # unittest
      | ---\ FAIL:\ (\S+).*                                # go test
      | test\ (.+)\ \.\.\.\ FAILED                         # cargo
      | not\ ok\ \d+\ (.+)                                 # TAP
      | (?:[✕✖×●]|FAIL)\ (.+?)(?:\ \(?[\d.]+\ ?m?s\)?)?    # jest, vitest, node, a Go package
    """,
    re.VERBOSE,
)


def failures(result: Finished) -> Counter[str]:
    """The failing tests by name. Where the output names none, each of its lines stands for one."""
    if result.code == 0:
        return Counter()
    lines = [" ".join(line.split()) for line in _COLOUR.sub("", result.output).splitlines()]
    named = ["".join(match.groups("")) for match in map(_NAMED_FAILURE.fullmatch, lines) if match]
    found = named or [_NUMBER.sub("#", line) for line in lines]
    return Counter([*found, f"exit status {result.code}"])


def only_old_failures(before: Finished, after: Finished) -> bool:
    # A check that ran out of time or never started has shown nothing about the change.
    return after.code not in (None, 126, 127) and failures(after) <= failures(before)
