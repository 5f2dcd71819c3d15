"""Confinement on macOS. There are no mounts, so a command runs at the copy's own path."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from agents.workspace.sandbox.confinement import Confined, Layout, lies_in

PROGRAM = "/usr/bin/sandbox-exec"
_SYSTEM = """/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
    /Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app
    /opt/homebrew /opt/local /nix/store /private/var/db/dyld /private/var/db/timezone
    /private/var/select /private/etc/ssl /private/etc/hosts /private/etc/passwd /private/etc/group
    /private/etc/localtime /private/etc/protocols /private/etc/services"""
_NOT_SYSTEM = ("/usr/local/var", "/opt/homebrew/var", "/opt/local/var")
_BASE = """(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))"""


class Seatbelt:
    @property
    def system(self) -> Sequence[Path]:
        return [Path(name) for name in _SYSTEM.split()]

    def confine(self, layout: Layout) -> Confined:
        home, temporary = layout.scratch / "home", layout.scratch / "tmp"
        home.mkdir()
        temporary.mkdir()
        _link_shared(layout, home)
        variables = {"HOME": str(home), "TMPDIR": str(temporary)}
        history = []
        if layout.history and layout.history[0] == layout.root:
            history = [layout.history[1]]
            (layout.copy / ".git").symlink_to(layout.history[1])
        own = [layout.copy, home, temporary, *layout.writable]
        paths: list[Path] = []

        def rule(action: str, places: Iterable[Path], form: str = "{}") -> list[str]:
            # Paths go in as parameters, so that no name can be read as a rule.
            start = len(paths)
            paths.extend(places)
            filters = (f'(subpath (param "P{number}"))' for number in range(start, len(paths)))
            return [f"({action} {form.format(one)})" for one in filters]

        # Of the rules that match, the last one holds.
        closed = [*map(Path, _NOT_SYSTEM), layout.root, layout.home]
        inner = [path for path in layout.readable if path not in layout.root.parents]
        rules = rule("allow file-read*", [*self.system, *layout.readable])
        rules += rule("deny file-read-data", closed)
        rules += rule("allow file-read-data file-map-executable", [*inner, *history])
        rules += rule("allow file-map-executable", self.system)
        rules += rule("deny file-read-data", [*layout.hidden, *layout.replaced])
        rules += rule("allow file-read* file-read-data file-write* file-map-executable", own)
        rules += rule("allow network-bind network-inbound", own, "(local unix-socket {})")
        rules += rule("allow network-outbound", own, "(remote unix-socket {})")
        parameters = [f"-DP{number}={path}" for number, path in enumerate(paths)]
        prefix = [PROGRAM, "-p", "\n".join([_BASE, *rules]), *parameters, "--"]
        return Confined(prefix, layout.copy, variables, {layout.home: home})

    def remedy(self, complaint: str) -> str:
        return "macOS allows no sandbox inside another: start ProtoAgent from a plain terminal."


def _link_shared(layout: Layout, home: Path) -> None:
    """Make shared folders appear in the copy, and toolchains in the stand-in for home."""
    linked: set[Path] = set()
    for path in sorted({*layout.readable, *layout.links}):
        for real, stand_in in ((layout.root, layout.copy), (layout.home, home)):
            if real in path.parents and not lies_in(path, linked):
                link = stand_in / path.relative_to(real)
                if link.is_symlink():
                    continue
                link.parent.mkdir(parents=True, exist_ok=True)
                if link.is_dir():
                    link.rmdir()
                link.symlink_to(path)
                linked.add(path)
