"""Confinement on Linux. It uses no option that bubblewrap 0.6 lacks."""

import os
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from agents.workspace.sandbox.confinement import Confined, Layout
from agents.workspace.sandbox.host_sockets import host_sockets
from agents.workspace.sandbox.protocol import SetUpError
from agents.workspace.sandbox.seccomp import system_call_filter
from agents.workspace.sandbox.survey import entries_of
from agents.workspace.sandbox.traffic import NOTE_TRAFFIC
from agents.workspace.supervisor import REMARKS_FD

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store", "gnu/store")
_SETTINGS = """alternatives ld.so.cache ld.so.conf ld.so.conf.d passwd group nsswitch.conf hosts
    localtime timezone os-release debian_version locale.alias mime.types magic protocols services
    ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/tls/openssl.cnf pki/ca-trust
    ca-certificates crypto-policies fonts terminfo java* python3* perl php R texmf
    maven/m2.conf maven/logging"""
"""What programs need of /etc. The rest can hold passwords, and root could read them all."""
_NOT_SYSTEM = ("/usr/src", "/usr/local/src", "/usr/local/var", "/usr/local/etc")
_HARDWARE = ("/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage")
_NOTE_ENDING = (
    f'"$@"; code=$?; kill -0 -1 2>/dev/null && echo left_jobs >&{REMARKS_FD}; '
    f"{NOTE_TRAFFIC}; exit $code"
)
"""Background jobs and the network's counters go with the namespace, unseen by the supervisor."""
_MOST_ENTRIES = 2_500
"""Of a folder that is mounted entry by entry. Bubblewrap takes at most 9,000 arguments."""
_Mounts = dict[Path, tuple[str, Path]]
_NO_NAMESPACES = ("uid map", "RTM_NEWADDR", "namespace", "Operation not permitted")


class Bubblewrap:
    def __init__(self, program: str | None = None) -> None:
        self._program = program or shutil.which("bwrap")

    @property
    def system(self) -> Sequence[Path]:
        return [Path("/", name) for name in _SYSTEM]

    def confine(self, layout: Layout) -> Confined:
        if self._program is None:
            raise SetUpError("bubblewrap is not installed.")
        (rules := layout.scratch / "seccomp").write_bytes(system_call_filter())
        # Bubblewrap takes the filter from an open file.
        prefix = ["/bin/sh", "-c", 'exec "$@" 8<"$0"', str(rules), self._program, "--seccomp", "8"]
        prefix += ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        mounts, split = self._mounts(layout)
        prefix += ["--dev", "/dev", "--proc", "/proc"]
        prefix += [str(word) for path in sorted(mounts) for word in (*mounts[path], path)]
        prefix += [word for path in (*split, "/dev", "/") for word in ("--remount-ro", str(path))]
        prefix += ["--chdir", "/", "--", "/bin/sh", "-c", _NOTE_ENDING, "sh"]
        # The copy is a mount of its own, and the repository may begin above it.
        variables = {"TMPDIR": "/tmp", "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"}
        blanks = (path for path in (layout.home, Path("/tmp")) if path in mounts)
        stand_ins = {p: mounts[p][1] for p in blanks if mounts[p][1].parent == layout.scratch}
        return Confined(prefix, layout.root, variables, stand_ins)

    def _mounts(self, layout: Layout) -> tuple[_Mounts, list[Path]]:
        """What goes where, and the read-only folders that are put together from their entries."""
        mounts: _Mounts = {}

        def blank(path: Path) -> None:
            # On disk, where the cap on space holds. A tmpfs would be memory that nobody counts.
            (folder := layout.scratch / str(len(os.listdir(layout.scratch)))).mkdir()  # noqa: PTH208
            mounts[path] = ("--bind", folder)

        for path in {*map(Path, ("/tmp", "/var/tmp", "/dev/shm")), layout.home} - {Path("/")}:
            blank(path)
        system = {folder for folder in self.system if folder.is_dir() and not folder.is_symlink()}
        readable = {*system, *layout.readable}
        mounts |= {path: ("--ro-bind", path) for path in (*readable, *_settings())}
        mounts |= {path: ("--bind", path) for path in layout.writable}
        mounts[layout.root] = ("--bind", layout.copy)
        mounts |= {path: ("--ro-bind", other) for path, other in layout.replaced.items()}
        if layout.history:
            mounts[layout.history[0] / ".git"] = ("--ro-bind", layout.history[1])
        covered = {*layout.hidden, *map(Path, _NOT_SYSTEM), *layout.caches, *host_sockets(readable)}
        for path in sorted(covered - mounts.keys()):
            # Only what shows through from the host needs a cover.
            above = next((folder for folder in path.parents if folder in mounts), None)
            if above and mounts[above] == ("--ro-bind", above) and not os.path.islink(path):  # noqa: PTH114
                if os.path.isdir(path):  # noqa: PTH112
                    blank(path)
                elif os.path.exists(path):  # noqa: PTH110
                    mounts[path] = ("--ro-bind", Path(os.devnull))
        split = _add_missing_caches(layout.caches, mounts, blank)
        links = {path: path.resolve() for path in self.system if path.is_symlink()} | layout.links
        for link in sorted(links):
            above = next((folder for folder in link.parents if folder in mounts), None)
            is_blank = above is None or mounts[above][1].parent == layout.scratch
            if is_blank and link not in mounts and not any(link in p.parents for p in mounts):
                mounts[link] = ("--symlink", links[link])
        return mounts, split

    def remedy(self, complaint: str) -> str:
        if self._program is None:
            return "Install the package `bubblewrap`, as with `sudo apt install bubblewrap`."
        if not any(words in complaint for words in _NO_NAMESPACES):
            return "Version 0.6 or newer is needed."
        if "uid map" in complaint or "RTM_NEWADDR" in complaint:
            profile = f"profile bwrap {self._program} flags=(unconfined) {{ userns, }}"
            return (
                f"AppArmor forbids it user namespaces. As root, put `abi <abi/4.0>, {profile}` in "
                "/etc/apparmor.d/bwrap, then run `apparmor_parser -r /etc/apparmor.d/bwrap`."
            )
        return (
            "The system forbids user namespaces. As root, set `user.max_user_namespaces` above 0 "
            "and, where it exists, `kernel.unprivileged_userns_clone` to 1, with `sysctl`. "
            "A container must be started with leave to make namespaces and to mount /proc."
        )


def _add_missing_caches(
    caches: Sequence[Path], mounts: _Mounts, blank: Callable[[Path], None]
) -> list[Path]:
    """A mount needs a folder to go on, so a read-only parent is put together from its entries."""
    split: list[Path] = []
    for missing in sorted(path for path in caches if not os.path.lexists(path)):
        parent = next(folder for folder in missing.parents if folder.exists())
        above = next(folder for folder in (parent, *parent.parents) if folder in mounts)
        entries = entries_of(parent)
        if mounts[above] == ("--ro-bind", above) and len(entries) <= _MOST_ENTRIES:
            blank(parent)
            split.append(parent)
            for entry in map(Path, entries.values()):
                is_link = entry.is_symlink()
                mount = ("--symlink", entry.readlink()) if is_link else ("--ro-bind", entry)
                mounts.setdefault(entry, mount)
        if parent in split:
            blank(missing)
    return split


@cache
def _settings() -> list[Path]:
    found = [path for pattern in _SETTINGS.split() for path in Path("/etc").glob(pattern)]
    return [path for path in (*found, *map(Path, _HARDWARE)) if path.exists()]
