"""How much of this machine the engine may use."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_GPU_DEVICES = ("/dev/nvidia0", "/dev/kfd", "/dev/dri/renderD128", "/dev/dxg")
_ASK_ENGINE = (
    "import xllamacpp\n"
    "for device in xllamacpp.get_device_info():\n"
    "    if device['type'].name.endswith('_GPU'): print(device['memory_total'])"
)
_ASK_NVIDIA = ("nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits")


@dataclass(frozen=True)
class Accelerator:
    memory: int
    usable: bool = True
    """The installed build of the engine can run on it."""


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


@cache
def accelerator() -> Accelerator | None:
    if sys.platform == "darwin" and platform.machine() == "arm64":
        # macOS lets the GPU use about two thirds of the memory.
        return Accelerator((memory() or 0) * 2 // 3)
    nvidia = shutil.which(_ASK_NVIDIA[0])
    if not nvidia and not any(Path(device).exists() for device in _GPU_DEVICES):
        return None
    if total := _sum_of_lines(sys.executable, "-P", "-c", _ASK_ENGINE):
        return Accelerator(total)
    mebibytes = nvidia and _sum_of_lines(*_ASK_NVIDIA)
    return Accelerator(mebibytes * 2**20, usable=False) if mebibytes else None


def _sum_of_lines(*command: str) -> int:
    try:
        output = subprocess.run(command, capture_output=True, timeout=5, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return 0
    return sum(int(line) for line in output.splitlines() if line.strip().isdigit())


def _limit(file: Path) -> list[int]:
    try:
        return [int(word) for word in file.read_text().split()]
    except (OSError, ValueError):  # No such control group, or "max".
        return []
