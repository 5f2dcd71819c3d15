"""The rest of the project, as far as judging a change needs it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from agents.core.errors import ToolError
from agents.deck.obligations.edits import Edit, FileVersion, holds, is_prose, short_name
from agents.deck.request import Site
from agents.workspace.checks.sources import is_test
from agents.workspace.files import Workspace
from context_loom.parsing import language_of

CALL_DEPTH = 3


class ChangedProject:
    def __init__(self, workspace: Workspace, edit: Edit) -> None:
        self._workspace, self._edit = workspace, edit
        self._read: dict[str, FileVersion] = {}

    def before(self, path: str) -> FileVersion:
        return self._edit.files[path].before if path in self._edit.files else self.after(path)

    def after(self, path: str) -> FileVersion:
        if path in self._edit.files:
            return self._edit.files[path].after
        if path not in self._read:
            self._read[path] = FileVersion(path, "")
            with suppress(ToolError):
                self._read[path] = FileVersion(path, self._workspace.read(path))
        return self._read[path]

    def reaches(self, site: Site, names: Collection[str]) -> bool:
        """Whether the definition uses one of the names, itself or through nearby definitions."""
        sources = [self.after(path) for path in {site.path, *self._edit.files}]
        nearby = {short_name(n): text for s in sources for n, text in s.definitions.items()}
        texts = [self.after(site.path).definitions.get(site.symbol, "")]
        own = short_name(site.symbol)
        for _ in range(CALL_DEPTH):
            text = "\n".join(texts)
            if any(holds(text, name) for name in names if name != own):
                return True
            texts = [nearby.pop(name) for name in list(nearby) if holds(text, name)]
        return False

    def uses(self, path: str) -> bool:
        """Whether this code file uses a definition that has changed."""
        text = "" if is_prose(path) else self.after(path).text
        return any(holds(text, short_name(name)) for f in self._edit for name in f.innermost)

    def untouched_user(self) -> Site | None:
        """A definition outside the tests that calls a changed one, and has not changed itself."""
        names = {short_name(name) for file in self._edit for name in file.innermost}
        families = {_family(file.path) for file in self._edit if file.is_code}
        paths = (p for p in self._workspace.files() if _family(p) in families and not is_test(p))
        for source in map(self.after, paths):
            calls = [f"{name}(" for name in names if f"{name}(" in source.text]
            for name, text in source.definitions.items() if calls else ():
                site = Site(path=source.path, symbol=name)
                if not self._edit.touches(site) and any(call in text for call in calls):
                    return site
        return None

    def leftover_uses(self, name: str, path: str) -> Iterator[tuple[str, int]]:
        """Where code still spells a name that was defined in `path` and is now defined nowhere."""
        family = _family(path)
        paths = [p for p in self._workspace.files() if _family(p) == family]
        sources = [source for source in map(self.after, paths) if holds(source.text, name)]
        if not any(symbol.name == name for source in sources for symbol in source.symbols):
            for source in sources:
                # `Character.isLetter` belongs to another type.
                foreign = re.compile(
                    rf"\b(?!{re.escape(PurePosixPath(path).stem)}\b)[A-Z]\w*(?:\.|::){re.escape(name)}\b"
                )
                lines = [n for n, token in source.tokens if token == name]
                lines = [n for n in lines if not foreign.search(source.lines[n - 1])]
                near = PurePosixPath(source.path).parent == PurePosixPath(path).parent
                if lines and (near or holds(source.text, PurePosixPath(path).stem)):
                    yield source.path, lines[0]


def _family(path: str) -> str | None:
    language = language_of(path)
    return {"typescript": "javascript", "tsx": "javascript", "c": "cpp"}.get(
        language or "", language
    )
