"""What a command left in the folders that stand in for home and /tmp."""

import os
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from agents.patterns import regex
from agents.workspace.sandbox.confinement import Layout
from agents.workspace.sandbox.protocol import SideEffects
from agents.workspace.sandbox.survey import entries_of, walk

_MOST_ENTRIES = 10_000
_SCRATCH_NAME = regex(r"cache|^\.npm$|logs?$|telemetry|^te?mp$|lock$", re.I)
_INSTALLED = frozenset({"bin", "site-packages", "node_modules"})


def with_leftovers(
    effects: SideEffects, command: str, layout: Layout, stand_ins: Mapping[Path, Path]
) -> SideEffects:
    lasting: list[str] = []
    output: list[str] = []
    mounted = {*layout.readable, *layout.links, *layout.hidden}
    if home := stand_ins.get(layout.home):
        for entry in islice(walk(home, _is_no_scratch), _MOST_ENTRIES):
            path = Path(entry).relative_to(home)
            is_own = entry.is_file(follow_symlinks=False) and layout.home / path not in mounted
            if is_own and _is_no_scratch(entry):
                is_setting = len(path.parts) == 1 or not _INSTALLED.isdisjoint(path.parts)
                (lasting if is_setting else output).append(f"~/{path}")
    if temporary := stand_ins.get(Path("/tmp")):
        # Programs leave much there. Only what the command names can be what it was for.
        files = (e.name for e in entries_of(temporary).values() if e.is_file(follow_symlinks=False))
        output += (f"/tmp/{name}" for name in files if f"/tmp/{name}" in command)
    return SideEffects((*effects.lasting, *sorted(lasting)), (*effects.output, *sorted(output)))


def _is_no_scratch(entry: os.DirEntry[str]) -> bool:
    return not _SCRATCH_NAME.search(entry.name)
