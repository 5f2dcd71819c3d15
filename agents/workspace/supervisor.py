"""The parent of one command. It holds the caps, and ends every process that the command made.

`commands.start` runs this file as a script, so that it is still there when ProtoAgent is killed.
Its orders come on standard input, and the end of that input means stop. The command's output goes
to standard output, and a report to standard error. It must start quickly, so it imports little.
"""

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

REMARKS_FD = 7
"""Where a wrapper around the command can write words for the report."""
MARK = "PROTOAGENT_COMMAND_ID"
_POLL_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36


def _descendants_in_proc() -> dict[int, int]:
    """Linux makes us the parent of every orphan, so the tree below us is complete."""
    children: dict[int, list[tuple[int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:  # noqa: PTH123
            fields = file.read().rpartition(b")")[2].split()
            # A process whose first thread has ended looks dead while the others run.
            if fields[0] != b"Z" or int(fields[17]) > 1:
                size = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
                children.setdefault(int(fields[1]), []).append((int(name), size))
    found = children.pop(os.getpid(), [])
    for pid, _ in found:
        found += children.pop(pid, [])
    return dict(found)


def descendants_by_ps(group: int, mark: str) -> dict[int, int]:
    """Without /proc, an orphan is known by its group or by a variable that it inherited."""
    import subprocess

    argv = ["/bin/ps", "axeww", "-o", "pid=,ppid=,pgid=,rss=,state=,command="]
    listing = subprocess.run(argv, capture_output=True, check=False).stdout
    rows = [line.split(None, 5) for line in listing.splitlines()]
    rows = [row for row in rows if len(row) == 6 and row[0].isdigit() and b"Z" not in row[4]]
    found = [row for row in rows if int(row[2]) == group or f"{MARK}={mark}".encode() in row[5]]
    for parent in found:
        found += [row for row in rows if row[1] == parent[0] and row not in found]
    return {int(row[0]): int(row[3]) * 1024 for row in found}


def _own_share(pid: int, resident: int) -> int:
    """Forked workers share most of their pages, which their resident sizes each count in full."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/smaps_rollup", "rb") as file:  # noqa: PTH123
        return int(file.read().split(b"\nPss:")[1].split()[0]) * 1024
    return resident


def _free_bytes(folder: str) -> int:
    status = os.statvfs(folder)
    return status.f_bavail * status.f_frsize


class _Supervisor:
    def __init__(self, argv: list[str], environment: dict[str, str], mark: str) -> None:
        self.remarks, writer = os.pipe()
        for fd in (self.remarks, writer):
            os.set_blocking(fd, False)
        if sys.platform == "linux":
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # The program is looked up on our own PATH.
        os.environ["PATH"] = environment.get("PATH", os.defpath)
        self.pid = os.posix_spawnp(
            argv[0],
            argv,
            {**environment, MARK: mark},
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_DUP2, 1, 2),
                (os.POSIX_SPAWN_DUP2, writer, REMARKS_FD),
            ],
            setpgroup=0,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
        self.mark = mark
        self.code: int | None = None

    def processes(self) -> dict[int, int]:
        """The command's living processes, and the bytes of memory that each holds."""
        if sys.platform == "linux":
            return _descendants_in_proc()
        return descendants_by_ps(self.pid, self.mark)

    def reap(self) -> bool:
        """Collect the processes that have ended. False if it is certain that none is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    self.code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return sys.platform != "linux"
        return True

    def watch(self, signals: int, caps: dict[str, int] | None) -> str:
        """Wait until the command is over, and give the value of its `Ending`."""
        free = _free_bytes(".")
        due = time.monotonic() + _POLL_SECONDS
        while self.reap() and self.code is None:
            ready = select.select([0, signals], [], [], _POLL_SECONDS if caps else None)[0]
            if 0 in ready or (ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}):
                return "killed"
            if caps and time.monotonic() >= due:
                if ending := self._cap_hit(caps, free):
                    return ending
                due = time.monotonic() + _POLL_SECONDS / 2
        return "exited"

    def _cap_hit(self, caps: dict[str, int], free: int) -> str | None:
        sizes, memory = self.processes(), caps["memory_bytes"]
        if len(sizes) > caps["processes"]:
            return "process_cap"
        if sum(sizes.values()) > memory and sum(_own_share(*p) for p in sizes.items()) > memory:
            return "memory_cap"
        if free - _free_bytes(".") > min(caps["disk_bytes"], free * 0.9):
            return "disk_cap"
        return None

    def left_jobs(self) -> bool:
        """Whether processes go on after the command. A `>(tee log)` gets a moment to finish."""
        for _ in range(5):
            if not (self.reap() and self.processes()):
                return False
            time.sleep(0.02)
        return True

    def kill_all(self) -> None:
        # One that runs as another user, as under sudo, cannot be killed and is not waited for.
        spared: set[int] = set()
        if self.code is None:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        while self.reap() and (living := self.processes().keys() - spared):
            for pid in living:
                try:
                    os.kill(pid, signal.SIGKILL)
                except OSError:
                    spared.add(pid)
            time.sleep(0.005)
        self.reap()


def _supervise() -> dict[str, object]:
    orders = json.loads(sys.stdin.buffer.readline())
    signals, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    try:
        command = _Supervisor(orders["argv"], orders["environment"], orders["id"])
    except (OSError, ValueError) as error:
        return {"ending": "not_started", "problem": str(error)}
    try:
        ending = command.watch(signals, orders["caps"])
        left_jobs = ending == "exited" and command.left_jobs()
    finally:
        command.kill_all()
    remarks = ["left_jobs"] if left_jobs else []
    with suppress(BlockingIOError):
        remarks += os.read(command.remarks, 65536).decode("ascii", "replace").split()
    return {"ending": ending, "code": command.code, "remarks": remarks}


if __name__ == "__main__":
    print(json.dumps(_supervise()), file=sys.stderr)
