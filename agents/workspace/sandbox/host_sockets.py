"""The host's Unix sockets in shared folders. A read-only mount still lets a program connect."""

import os
from functools import lru_cache
from pathlib import Path

from agents.workspace.sandbox.confinement import lies_in
from agents.workspace.sandbox.survey import walk

_LISTENING, _DATAGRAM = b"00010000", b"0002"


def host_sockets(folders: set[Path]) -> set[Path]:
    """The kernel's list saves a search, unless it has a socket that its name does not lead to."""
    found, lost = set(), set()
    for line in Path("/proc/net/unix").read_bytes().splitlines()[1:]:
        row = line.split(None, 7)
        if len(row) == 8 and row[7][:1] != b"@" and (row[3] == _LISTENING or row[4] == _DATAGRAM):
            name = Path(os.fsdecode(row[7]))
            try:
                located = name.is_absolute() and name.is_socket()
            except PermissionError:
                continue
            if located:
                found.add(name.resolve())
            else:
                lost.add(row[6])
    if lost:
        for folder in folders:
            if not lies_in(folder.parent, folders):
                found |= _search(folder, frozenset(lost))
    return found


@lru_cache(maxsize=256)
def _search(folder: Path, lost: frozenset[bytes]) -> frozenset[Path]:
    """`lost` is only a key of the cache."""
    odd = (
        Path(entry.path)
        for entry in walk(folder, lambda entry: True)
        if not (entry.is_symlink() or entry.is_file() or entry.is_dir())
    )
    return frozenset(odd)
