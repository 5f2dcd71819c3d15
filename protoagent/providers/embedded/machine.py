"""How much of this machine the engine may use."""

import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def cpu_allowance(cgroup: Path = _CGROUP) -> int | None:
    """The cores left by a container or `taskset`, or None when all of them are ours.

    llama.cpp counts the host's cores, and crawls when it runs more threads than it is given.
    """
    present = allowed = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0))
    if limit := _limit(cgroup / "cpu.max"):
        quota, period = limit
        allowed = min(allowed, max(1, quota // period))
    return allowed if allowed < present else None


def memory(cgroup: Path = _CGROUP) -> int | None:
    """Bytes of memory, or None where the system does not tell."""
    if not hasattr(os, "sysconf"):
        return None
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([installed, *_limit(cgroup / "memory.max")])


def _limit(file: Path) -> list[int]:
    try:
        return [int(word) for word in file.read_text().split()]
    except (OSError, ValueError):  # No such control group, or "max".
        return []
