"""The scratch folders that jobs run in. Each holds a copy of the project, which is reused."""

import os
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from agents.core.outcome import FileChange
from agents.workspace.disk import MAX_FILE_BYTES
from agents.workspace.sandbox.masked_files import MaskedFiles
from agents.workspace.sandbox.protocol import SetUpError, SideEffects, content_digest
from agents.workspace.sandbox.survey import Survey, entries_of, survey, walk
from context_loom.listing import Lister, list_files
from context_loom.secrets import SecretsRule

_PREFIX = "protoagent-sandbox-"
_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache"})
_INSTALLATION_MARKS = frozenset({"pyvenv.cfg", "conda-meta", ".package-lock.json", ".pnpm"})
_Stamp = tuple[int, ...]


def _stamp(status: os.stat_result) -> _Stamp:
    if stat.S_ISDIR(status.st_mode):
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_mode


def _unlock(folder: os.DirEntry[str] | Path) -> bool:
    """A command may have taken away our right to enter a folder."""
    if (mode := os.lstat(folder).st_mode) & stat.S_IRWXU != stat.S_IRWXU:
        Path(folder).chmod(mode | stat.S_IRWXU)
    return True


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    _unlock(path)
    for entry in reversed(list(walk(path, _unlock))):
        (os.rmdir if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    path.rmdir()


def keep_plain_files(folder: Path) -> None:
    """Whoever reads a command's files would follow a link out of them, or hang on a pipe."""
    _unlock(folder)
    for entry in walk(folder, _unlock):
        if not (entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False)):
            Path(entry).unlink()


def _discard(folder: Path, lock: FileLock, owner: int) -> None:
    if owner == os.getpid():
        with suppress(OSError):
            remove(folder)
        lock.release()


def _sweep() -> None:
    """Remove the scratch folders of programs that were killed."""
    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/locked"):
        with suppress(OSError):
            if mark.parent.lstat().st_uid == os.getuid():
                with FileLock(mark.with_name("lock"), timeout=0):
                    remove(mark.parent)


class ProjectCopy:
    """One job uses it at a time. It is deleted with this object."""

    def __init__(self, root: Path, secrets: SecretsRule, masks: MaskedFiles) -> None:
        _sweep()
        self._root, self._secrets, self._masks = root, secrets, masks
        self._lister = Lister(root, secrets)
        self.scratch = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        lock = FileLock(self.scratch / "lock", thread_local=False)
        lock.acquire()
        (self.scratch / "locked").touch()
        weakref.finalize(self, _discard, self.scratch, lock, os.getpid())
        self.project = self.scratch / "project" / (root.name or "root")
        self.job = self.scratch / "job"
        """Emptied for each job."""
        self.project.mkdir(parents=True)
        self._origins: dict[str, _Stamp] = {}
        """For each entry that is a true copy, the stamp of its original."""
        self._stamps: dict[str, _Stamp] = {}
        self._masked: dict[str, bytes] = {}
        """What was written in place of the originals that hold secrets."""
        self._staged: dict[str, bytes] = {}
        self._used = False

    def prepare(self, changes: Sequence[FileChange], left_out: Iterable[Path]) -> Survey:
        """Bring the copy level with the project, then apply `changes`."""
        private = frozenset(map(str, (*left_out, self.scratch)))
        found = survey(self._root, self._sources(), self._secrets, private)
        remove(self.job)
        self.job.mkdir()
        masked = self._masked_originals(found)
        for path in reversed(list(self._stamps)):
            status = found.copied.get(path)
            is_level = status is not None and self._origins.get(path) == _stamp(status)
            if not is_level or self._masked.get(path) != masked.get(path):
                self._forget(path)
        self._masked = masked
        found.masked |= masked
        for path, status in found.copied.items():
            if path not in self._stamps:
                with suppress(FileNotFoundError, PermissionError):
                    self._copy(path, status, path in found.sources)
        self._used, self._staged = True, {}
        for change in changes:
            for gone in (change.moved_from, change.path if change.after is None else None):
                if gone:
                    self._forget(self._place(gone, found, follow=False))
        contents = self._masks.of_changes(changes, found.sources)
        for change in changes:
            found.masked.pop(change.path, None)
            if change.after is not None and change.path not in found.withheld:
                self._stage(change, contents[change.path], found)
                if contents[change.path] != change.after:
                    found.masked[change.path] = contents[change.path]
        return found

    def _masked_originals(self, found: Survey) -> dict[str, bytes]:
        masked = {}
        for path, status in list(found.copied.items()):
            if stat.S_ISREG(status.st_mode):
                ignored = path not in found.sources
                try:
                    if data := self._masks.of_file(f"{self._root}/{path}", status, ignored=ignored):
                        masked[path] = data
                except (FileNotFoundError, PermissionError):
                    del found.copied[path]
        return masked

    def settle(self, found: Survey) -> tuple[dict[str, str | None], SideEffects]:
        """Say what the job made of the project's files and what else it did; remove all that."""
        _unlock(self.project)
        git = self.project / ".git"
        made_repository = not git.is_symlink() and os.path.lexists(git / "HEAD")
        # Listing asks git, which must not read a repository that the command made.
        remove(self.project / ".git")
        start = len(str(self.project)) + 1
        now = {
            entry.path[start:]: _stamp(entry.stat(follow_symlinks=False))
            for entry in walk(self.project, lambda e: _unlock(e) and not _is_cargo_cache(e.path))
        }
        touched = {path for path, _ in now.items() ^ self._stamps.items()}
        touched -= set(found.shared)
        own = found.sources | self._staged.keys()
        if any(now[path] for path in touched - self._stamps.keys()):
            own |= set(list_files(self.project, self._secrets))
        changed = [path for path in sorted(touched & own) if self._differs(path)]
        effects = self._side_effects(touched - own - {".git"}, now, changed, made_repository)
        written = {path: self._digest(path, now.get(path)) for path in changed}
        for path in sorted(now.keys() - self._stamps.keys() | touched):
            if not _is_cargo_cache(str(self.project / path)) or path in self._stamps:
                self._forget(path)
        return written, effects

    def _digest(self, path: str, stamp: _Stamp | None) -> str | None:
        """Empty for what is no plain file of ordinary size."""
        if stamp is None:
            return None
        with suppress(OSError):
            if stamp and stat.S_ISREG(stamp[-1]) and stamp[1] <= MAX_FILE_BYTES:
                return content_digest((self.project / path).read_bytes())
        return ""

    def _side_effects(
        self, touched: set[str], now: dict[str, _Stamp], changed: list[str], made_repository: bool
    ) -> SideEffects:
        written = sorted(p for p in touched & now.keys() if _CACHES.isdisjoint(p.split("/")))
        files = [path for path in written if now[path] and not stat.S_ISLNK(now[path][-1])]
        lasting = [".git"] * made_repository
        lasting += (p for p in written if p.rpartition("/")[2] in _INSTALLATION_MARKS)
        lasting += (path for path in files if self._secrets.matches(path))
        if not (files or changed):
            # A build also deletes files and makes folders and links, but not only that.
            gone = touched - now.keys()
            made = (p for p in written if not _is_cargo_cache(f"{self.project}/{p}"))
            lasting += sorted(p for p in {*gone, *made} if p.rpartition("/")[0] not in gone)
        files += (path for path in written if _cargo_built_in(f"{self.project}/{path}"))
        return SideEffects(tuple(lasting), tuple(files))

    def _sources(self) -> set[str]:
        listed = set(self._lister.files())
        # A file that is tracked though ignored is listed too, and may hold credentials.
        ignored = listed.difference(*(folder.files for folder in self._lister.known.values()))
        return listed - {path for path in ignored if self._secrets.closes(self._root, path)}

    def _forget(self, path: str) -> None:
        target = self.project / path
        # A command can have put a link in place of a parent folder.
        if target.parent.is_dir() and target.parent.resolve() == target.parent:
            remove(target)
        self._stamps.pop(path, None)
        self._origins.pop(path, None)

    def _copy(self, path: str, status: os.stat_result, is_source: bool) -> None:
        original, target = f"{self._root}/{path}", Path(f"{self.project}/{path}")
        if stat.S_ISDIR(status.st_mode):
            target.mkdir(exist_ok=True)
        elif stat.S_ISLNK(status.st_mode):
            target.symlink_to(Path(original).readlink())
        else:
            if self._used:
                remove(target)
            if path in self._masked:
                target.write_bytes(self._masked[path])
            else:
                shutil.copyfile(original, target)
            target.chmod(status.st_mode & 0o777 | stat.S_IRUSR)
            # A source that is put back must look newer than what an earlier job built.
            if not (self._used and is_source):
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        self._origins[path], self._stamps[path] = _stamp(status), _stamp(target.lstat())

    def _place(self, path: str, found: Survey, follow: bool) -> str:
        """The path without links, which could lead from the copy to the real project."""
        named = self._root / path
        real = named.resolve() if follow else named.parent.resolve() / named.name
        shared = any(real.is_relative_to(self._root / folder) for folder in found.shared)
        if shared or self._root not in real.parents:
            raise SetUpError(f"{path} is not among the files that the sandbox can change.")
        return real.relative_to(self._root).as_posix()

    def _stage(self, change: FileChange, content: bytes, found: Survey) -> None:
        path = self._place(change.path, found, follow=True)
        self._forget(path)
        target, original = self.project / path, found.copied.get(change.moved_from or path)
        if target.resolve() != target:
            raise SetUpError(f"A link on the way to {path} changed while it was copied.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        if mode := change.mode or (original and original.st_mode):
            target.chmod(mode & 0o777)
        for folder in Path(path).parents[-2::-1]:
            self._stamps.setdefault(folder.as_posix(), ())
        self._stamps[path], self._staged[path] = _stamp(target.lstat()), content

    def _differs(self, path: str) -> bool:
        copy, original = self.project / path, self._root / path
        if path not in self._stamps or copy.resolve() != copy or not copy.is_file():
            return True
        try:
            given = self._masked | self._staged
            before = given[path] if path in given else original.read_bytes()
            status = copy.stat()
            if status.st_mode != self._stamps[path][-1] or status.st_size != len(before):
                return True
            return copy.read_bytes() != before
        except OSError:
            return True


def _cargo_built_in(folder: str) -> bool:
    """Since the last call. Cargo makes its lock file again at each build, even an idle one."""
    inner = entries_of(folder).values() if _is_cargo_cache(folder) else ()
    profiles = (entry for entry in inner if entry.is_dir(follow_symlinks=False))
    locks = [lock for entry in profiles if os.path.lexists(lock := Path(entry, ".cargo-lock"))]
    for lock in locks:
        remove(lock)
    return bool(locks)


def _is_cargo_cache(folder: str) -> bool:
    """Cargo's build folder is kept from job to job, since it is slow to fill."""
    return not os.path.islink(folder) and os.path.lexists(f"{folder}/.rustc_info.json")  # noqa: PTH114
