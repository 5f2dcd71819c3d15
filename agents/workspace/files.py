"""The project as an agent sees it: the files on disk, under the changes staged so far."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from agents.core.errors import ToolError
from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.workspace import disk, notebooks, paths
from agents.workspace.changes import ChangeSet, rebase
from agents.workspace.matching import NoMatchError, Splice, every_place, readings
from agents.workspace.text import TextFile, declared_encoding, encode, plain
from agents.workspace.vetting import Problem, escaped_line_breaks, find_problem, omission
from context_loom import SecretsRule
from context_loom.listing import Lister
from context_loom.notebooks import CELL_HEADING, cell_text, is_notebook


class DoubtError(ToolError):
    """A change was refused that may be right after all. A draft can be told to accept it."""


@frozen
class FolderContent:
    files: list[str]
    links: list[str]
    ignored: list[str]
    """Files and folders that were passed over. A folder ends in a slash."""


@dataclass(eq=False)
class Workspace:
    """Reads see what is staged, and changes only stage. A call that raises has staged nothing."""

    root: Path
    secrets: SecretsRule
    staged: dict[str, FileChange]
    accept_doubts: bool = False
    pinned: dict[str, bytes | None] | None = None
    """In a draft, each file as it was first seen, so that a save meanwhile is not taken for it."""

    def __post_init__(self) -> None:
        self.root = self.root.resolve()

    def locate(self, path: str) -> str:
        """The real path behind a name: links followed, a unique look-alike accepted."""
        real = paths.resolve(self.root, self.secrets, path)
        if real in self.staged:
            return real
        respelt = paths.respelt(self.root, real)
        return real if respelt == real else paths.resolve(self.root, self.secrets, respelt)

    def exists(self, path: str) -> bool:
        """Whether the path leads to a file that may be touched."""
        try:
            path = self.locate(path)
        except ToolError:
            return False
        if change := self.staged.get(path):
            return change.after is not None
        is_file = (self.root / path).is_file()
        if self.pinned is None or (path not in self.pinned and (self.root / path).exists()):
            return is_file
        return self.pinned.setdefault(path, None) is not None

    def files(self, folder: str = ".") -> list[str]:
        return self.content(folder).files

    def content(self, folder: str = ".") -> FolderContent:
        """What is at or under a path. An ignored folder is listed only when it is named."""
        path = self.locate(folder)
        if self.exists(path):
            return FolderContent([path], [], [])
        prefix = "" if path == "." else f"{path}/"
        lister = Lister(self.root, self.secrets)
        lists = [lister.files(), lister.links, lister.ignored]
        files, links, ignored = ([n for n in names if n.startswith(prefix)] for names in lists)
        if prefix and (not files or prefix.startswith(tuple(lister.ignored))):
            lister = Lister(self.root / path, SecretsRule())
            files, links, ignored = (
                [prefix + n for n in names if not self.secrets.closes(self.root, prefix + n)]
                for names in (lister.files(), lister.links, lister.ignored)
            )
        found = {*files, *(name for name in self.staged if name.startswith(prefix))}
        ignored = sorted(set(ignored) - found)
        found -= {name for name, change in self.staged.items() if change.after is None}
        if not found and not (self.root / path).is_dir():
            raise self._missing(folder)
        return FolderContent(sorted(found), sorted(links), ignored)

    def read(self, path: str) -> str:
        """The file's text, with line feeds only and no BOM. A notebook's is by cell."""
        text = self.stored_text(path)
        cells = cell_text(self.locate(path), text)
        return text if cells is None else cells

    def stored_text(self, path: str) -> str:
        """The same, but a notebook's JSON."""
        path = self.locate(path)
        return TextFile(path, self._existing(path)).text

    def numbered(self, path: str, start: int | None = None, end: int | None = None) -> str:
        """Lines `start` to `end` as `7: text`, counted from 1, both included."""
        text = self.read(path)
        lines = text.removesuffix("\n").split("\n") if text else []
        first = max(start or 1, 1)
        last = min(end, len(lines)) if end and end > 0 else len(lines)
        if lines and first > last:
            raise ToolError(f"That range is empty: {path} has lines 1 to {len(lines)}.")
        return "\n".join(f"{n}: {lines[n - 1]}" for n in range(first, last + 1))

    def edit(self, path: str, old: str, new: str, *, everywhere: bool = False) -> None:
        """Replace the one place that matches `old`. An empty `old` appends, or creates the file."""
        if not old and not self.exists(path):
            self.write(path, new)
            return
        self._refuse(escaped_line_breaks(new, old))
        path = self.locate(path)
        file = TextFile(path, self._existing(path))

        def places(text: str) -> Iterable[Splice]:
            return (every_place if everywhere else readings)(path, text, plain(old), plain(new))

        if (cells := cell_text(path, file.text)) is None:
            self._splice(path, file, places(file.text))
        else:
            self._edit_notebook(path, file, cells, places)

    def write(self, path: str, content: str) -> None:
        """Create a file, or replace its text while keeping its BOM, line ends and encoding."""
        path = self._exactly(path)
        self._refuse(escaped_line_breaks(content))
        by_cell = is_notebook(path) and CELL_HEADING.match(plain(content).lstrip())
        if (data := self._bytes(path)) is None:
            self._check_room(path)
            if by_cell:
                content = notebooks.with_cells(path, notebooks.EMPTY_NOTEBOOK, plain(content))
            data = encode(path, content, declared_encoding(content) or "utf-8")
            self._refuse(find_problem(path, "", plain(content)))
            self._stage(path, data)
            return
        file = TextFile(path, data)
        cells = cell_text(path, file.text)
        if by_cell and cells is not None:
            self._write_cells(path, file, cells, plain(content))
        elif cells is not None and notebooks.has_outputs(file.text):
            raise ToolError(
                f"That would lose the outputs of {path}. Write it by cell, as read_file shows it."
            )
        else:
            self._splice(path, file, [Splice(0, len(file.text), plain(content))])

    def move(self, path: str, to: str) -> None:
        source = self._unlinked(path)
        data = self._existing(source)
        target = self._exactly(to, besides=source)
        if self._bytes(target) is not None:
            raise ToolError(f"{target} exists already. Delete it first, or choose another name.")
        self._check_room(target)
        earlier = self._change(source)
        origin = earlier.moved_from if earlier.before is None else source
        self._stage(target, data, mode=earlier.mode, moved_from=origin)
        self._stage(source, None)

    def delete(self, path: str) -> None:
        path = self._unlinked(path)
        self._existing(path)
        self._stage(path, None)

    def change_set(self) -> ChangeSet:
        return ChangeSet.of(self.staged.values())

    def draft(self, *, accept_doubts: bool = False) -> "Workspace":
        """A copy on which changes can be tried."""
        return replace(self, staged=dict(self.staged), accept_doubts=accept_doubts)

    def pinned_draft(self) -> "Workspace":
        """A draft for long work. It, and the drafts made from it, see no save until `catch_up`."""
        return replace(self.draft(accept_doubts=True), pinned={})

    def catch_up(self) -> list[str]:
        """Merge the saves made meanwhile into the changes. Gives the files where the two meet."""
        assert self.pinned is not None
        conflicts = []
        for path in self.pinned.keys() & self.staged.keys():
            if merged := rebase(self.staged[path], disk.read_bytes(self.root, path)):
                self.staged[path] = merged
            else:
                conflicts.append(path)
        self.pinned.clear()
        return sorted(conflicts)

    def restage(self, staged: dict[str, FileChange]) -> None:
        self.staged.clear()
        self.staged.update(staged)

    def _edit_notebook(
        self, path: str, file: TextFile, cells: str, places: Callable[[str], Iterable[Splice]]
    ) -> None:
        try:
            splice = next(iter(places(cells)))
        except NoMatchError as absent:
            # What is in no cell may be in the JSON around them, as the kernel's name is.
            try:
                self._splice(path, file, places(file.text))
            except NoMatchError:
                raise absent from None
        else:
            self._write_cells(path, file, cells, splice.applied_to(cells))

    def _write_cells(self, path: str, file: TextFile, before: str, after: str) -> None:
        self._refuse(omission(path, before, after))
        notebook = notebooks.with_cells(path, file.text, after)
        self._splice(path, file, [Splice(0, len(file.text), notebook)])

    def _splice(self, path: str, file: TextFile, candidates: Iterable[Splice]) -> None:
        """Stage the first reading that has no problem, or else the first that is only doubted."""
        refused: list[tuple[Problem, bytes]] = []
        for splice in candidates:
            after = splice.applied_to(file.text)
            if after == file.text:
                raise ToolError(f"That changes nothing: {path} reads so already.")
            data = file.replaced(*splice)
            if not (problem := find_problem(path, file.text, after)):
                self._stage(path, data)
                return
            refused.append((problem, data))
        problem, data = min(refused, key=lambda pair: pair[0].certain)
        self._refuse(problem)
        self._stage(path, data)

    def _refuse(self, problem: Problem | None) -> None:
        if problem and problem.certain:
            raise ToolError(problem.message)
        if problem and not self.accept_doubts:
            raise DoubtError(problem.message)

    def _stage(self, path: str, after: bytes | None, **facts: int | str | None) -> None:
        if after and len(after) > disk.MAX_FILE_BYTES:
            raise ToolError(f"{path} would be larger than {disk.MAX_FILE_BYTES // 10**6} MB.")
        change = self._change(path)
        # A file that exists keeps its own mode, whatever is moved over it.
        update = {"after": after} | (facts if change.before is None else {})
        self.staged[path] = change.model_copy(update=update)
        if after == change.before:
            del self.staged[path]

    def _change(self, path: str) -> FileChange:
        if path in self.staged:
            return self.staged[path]
        data = disk.replaceable_bytes(self.root, path)
        data = data if self.pinned is None else self.pinned.setdefault(path, data)
        mode, linked = disk.mode_of(self.root, path), paths.is_linked_config(self.root, path)
        return FileChange(path=path, before=data, after=data, mode=mode, linked_config=linked)

    def _bytes(self, path: str) -> bytes | None:
        if change := self.staged.get(path):
            return change.after
        if self.pinned is None:
            return disk.read_bytes(self.root, path)
        if path not in self.pinned:
            self.pinned[path] = disk.read_bytes(self.root, path)
        return self.pinned[path]

    def _existing(self, path: str) -> bytes:
        if (data := self._bytes(path)) is None:
            raise self._missing(path)
        return data

    def _missing(self, path: str) -> ToolError:
        if path in self.staged:
            return ToolError(f"There is no {path}: you have moved or deleted it.")
        name = Path(path).name.lower()
        alike = [other for other in self.files() if Path(other).name.lower() == name][:3]
        hint = f" Did you mean {' or '.join(alike)}?" if alike else ""
        return ToolError(f"There is no {path} in the project.{hint}")

    def _exactly(self, path: str, besides: str = "") -> str:
        """A path that may be created. Taking a look-alike for it could overwrite another file."""
        real, alike = paths.resolve(self.root, self.secrets, path), self.locate(path)
        if alike not in (real, besides):
            raise ToolError(f"{path} would be a twin of what exists. Use {alike!r}.")
        if path.endswith("/"):
            raise ToolError(f"{path} names a folder. Name a file; its folders are made with it.")
        return real

    def _unlinked(self, path: str) -> str:
        real = self.locate(path)
        if (self.root / paths.respelt(self.root, path)).is_symlink():
            raise ToolError(f"{path} is a link to {real}. Only the user can move or delete a link.")
        return real

    def _check_room(self, path: str) -> None:
        for other in self.staged:
            if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
                raise ToolError(f"{path} and {other} cannot both be files.")
