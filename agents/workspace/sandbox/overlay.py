"""The rehearsal's sandbox: bubblewrap, with the staged change under a throwaway overlay."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from agents.core.outcome import FileChange
from context_loom.secrets import SecretsRule

CREDENTIALS = (
    ".aws",
    ".azure",
    ".cache/huggingface/token",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".ssh",
)
"""Hidden from a rehearsal, in the home folder."""
INSTALLED = frozenset({".git", "node_modules", "site-packages"})
"""Not searched for secrets: libraries ship certificates and sample keys that they need."""
GO_CACHE = ".cache/go-build"
"""In the home folder. Go builds nothing without writing there."""


@cache
def unavailable_reason() -> str | None:
    """Why changes cannot be rehearsed on this machine, or None if they can."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed (it runs on Linux only, and 0.11 or newer is needed)"
    with tempfile.TemporaryDirectory() as folder, sandbox(Path(folder), (), ()) as prefix:
        probe = subprocess.run([*prefix, "true"], capture_output=True, text=True, check=False)
    return (
        f"bubblewrap cannot make the sandbox: {probe.stderr.strip()}" if probe.returncode else None
    )


def secret_paths(root: Path, secrets: SecretsRule) -> list[Path]:
    """The project's secrets, ignored by git or not, and the usual ones in the home folder."""
    found = [Path.home() / name for name in CREDENTIALS]
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in INSTALLED]
        inside = Path(folder).relative_to(root)
        found += (root / inside / n for n in files if secrets.matches((inside / n).as_posix()))
    return found


@contextmanager
def sandbox(
    root: Path, changes: Sequence[FileChange], hidden: Sequence[Path]
) -> Iterator[list[str]]:
    """Yield what to put before an argument list, to run it on the changed project."""
    with tempfile.TemporaryDirectory(prefix="protoagent-") as scratch:
        layer = Path(scratch)
        _write_layer(layer, root, changes)
        prefix = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        prefix += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        # A read-only mount still lets a socket connect. These two leave the usual ones dead.
        prefix += ["--tmpfs", "/run", *_throwaway(Path("/tmp"))]
        prefix += _throwaway(Path.home() / GO_CACHE)
        prefix += ["--overlay-src", str(root), "--overlay-src", scratch, "--tmp-overlay", str(root)]
        for path in sorted({path.resolve() for path in hidden if path.exists()}, reverse=True):
            cover = ["--tmpfs"] if path.is_dir() else ["--dev-bind", os.devnull]
            prefix += [*cover, str(path)]
        prefix += ["--setenv", "TMPDIR", "/tmp", "--chdir", str(root)]
        # The overlay is a file system of its own, and the repository may lie above it.
        prefix += ["--setenv", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"]
        removals = shlex.join(["rm", "-f", "--", *_removed(changes)])
        yield [*prefix, "sh", "-c", f'{removals} && exec "$@"', "sh"]


def _throwaway(folder: Path) -> list[str]:
    return ["--overlay-src", str(folder), "--tmp-overlay", str(folder)] if folder.is_dir() else []


def _removed(changes: Sequence[FileChange]) -> list[str]:
    gone = {change.path if change.after is None else change.moved_from for change in changes}
    written = {change.path for change in changes if change.after is not None}
    return sorted(path for path in gone - written if path)


def _write_layer(layer: Path, root: Path, changes: Sequence[FileChange]) -> None:
    for change in changes:
        if change.after is not None:
            target, original = layer / change.path, root / (change.moved_from or change.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(change.after)
            if original.exists():
                shutil.copymode(original, target)
