"""Tell that a file or folder has changed without reading it."""

import os
import time

UNSETTLED = 0
"""The stamp of something missing, or written too lately for its times to be trusted."""

_SECOND = 1_000_000_000


def stamp_of(path: str) -> int:
    """A number that differs after any write, even one that restores the size and the date."""
    try:
        stat = os.lstat(path)
    except OSError:
        return UNSETTLED
    changed = stat.st_ctime_ns
    # Two writes within one tick of the file system's clock leave the same times.
    tick = _SECOND // 50 if changed % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - changed) < tick:
        return UNSETTLED
    return hash((stat.st_ino, stat.st_size, stat.st_mtime_ns, changed))
