"""Lets the reading tools follow a path that leaves the project, once the user allows its folder."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from agents.core.actions import Artifact, Capability, RunAction
from agents.core.context import ToolContext
from agents.core.errors import ConfigError, ToolError
from agents.core.tools import Tool
from agents.frozen import frozen
from agents.tools.files import workspace_tools
from agents.workspace.files import Workspace
from agents.workspace.paths import has_part
from context_loom import Loom, SecretsRule
from context_loom.credentials import home_credentials
from context_loom.git import repository_root
from context_loom.secret_patterns import literal_pattern

FOLLOW_PATHS = ("read_file", "list_files", "search", "glob")
_LIBRARIES = ("site-packages", "dist-packages", "node_modules")
# These show processes' variables, terminals and passwords as files.
_SYSTEM = ("/proc", "/sys", "/dev", "/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")


@frozen
class OutsideReading:
    loom: Loom
    secrets_of: Callable[[Path], SecretsRule]
    """The rule that would hold if this folder were the project."""
    private: tuple[Path, ...] = ()

    @property
    def root(self) -> Path:
        return self.loom.root

    def extend(self, tools: dict[str, Tool[Any]]) -> dict[str, Tool[Any]]:
        return tools | {name: self._extended(tools[name]) for name in FOLLOW_PATHS}

    def _extended(self, tool: Tool[Any]) -> Tool[Any]:
        def variant(arguments: Any) -> Tool[Any] | None:
            for field in ("path", "pattern") if tool.name == "glob" else ("path",):
                if found := self._outside(getattr(arguments, field)):
                    return self._asking(tool, field, *found)
            return None

        return replace(tool, variant=variant)

    def _outside(self, path: str) -> tuple[Path, str] | None:
        """The real place that a path is spelt to lead to, and the pattern that follows it.

        A link in the project that leads out of it does not count: a project can plant one.
        """
        if not path.isprintable():
            return None
        spelt = Path(os.path.normpath(self.root / os.path.expanduser(path)))  # noqa: PTH111
        if spelt.is_relative_to(self.root):
            return None
        plain = spelt
        if not os.path.lexists(spelt):
            plain = Path(*takewhile(frozenset("*?[{").isdisjoint, spelt.parts))
        real = Path(os.path.realpath(plain))
        pattern = "" if plain == spelt else spelt.relative_to(plain).as_posix()
        # In a pattern, a leading slash may stand for the top of the project.
        anchored = pattern and path[0] == "/" and (self.root / str(plain).lstrip("/")).is_dir()
        if anchored or real.is_relative_to(self.root):
            return None
        if self._is_closed(plain) or self._is_closed(real):
            raise ToolError(f"{path} may hold secrets, and is never read.")
        if not os.path.exists(real):  # noqa: PTH110
            raise ToolError(f"{path} leads outside the project, and nothing is there.")
        if _is_too_wide(real):
            raise ToolError(f"{path} is too wide to be allowed. Name a folder within it.")
        return real, pattern

    def _is_closed(self, path: Path) -> bool:
        name = path.as_posix().lstrip("/")
        folded = Path(str(path).lower())  # On macOS, another case opens the same file.
        within = (folded.is_relative_to(str(place).lower()) for place in self._closed_places())
        by_name = SecretsRule().matches(name) or SecretsRule().matches(f"{name}/_")
        return any(within) or by_name or has_part(name, ".git")

    def _closed_places(self) -> list[Path]:
        places = (*home_credentials(), *self.private, *map(Path, _SYSTEM))
        return [*places, *(Path(os.path.realpath(place)) for place in places)]

    def _asking(self, tool: Tool[Any], field: str, real: Path, pattern: str) -> Tool[Any]:
        folder = real if real.is_dir() else real.parent
        inner = f"./{pattern}" if pattern else real.relative_to(folder).as_posix()
        # The project's own files stay under the project's own rule.
        closed = (p for p in (self.root, *self._closed_places()) if p.is_relative_to(folder))
        more = tuple(literal_pattern(place.relative_to(folder).as_posix()) for place in closed)
        try:
            workspace = Workspace(folder, SecretsRule(self.secrets_of(folder).patterns + more), {})
        except ConfigError as error:
            raise ToolError(f"What is secret in {folder} is not known: {error}") from None
        workspace.locate(inner)
        scope, place = _scope(real), real if tool.name == "read_file" else folder
        if not place.is_relative_to(scope):
            raise ToolError(f"{real} can only be read with read_file.")

        async def read(arguments: Any, context: ToolContext) -> str:
            there = workspace_tools(workspace, self.loom)[tool.name]
            await asyncio.to_thread(context.masker.watch_too, folder, workspace.secrets)
            text = await there.function(arguments.model_copy(update={field: inner}), context)
            await asyncio.to_thread(context.masker.learn_elsewhere, folder, [inner, str(text)])
            return f"[Outside the project, in {folder}/]\n{text}"

        action = RunAction(
            capability=Capability.READ_OUTSIDE,
            title=f"Read outside the project: {scope}",
            artifact=Artifact(media_type="text/plain", content=f"{tool.name} {real / pattern}"),
            place=place.as_uri(),
            scope=scope.as_uri(),
            reason="A yes holds for all that is there but its secrets, in this conversation.",
        )
        return replace(tool, function=read, action=lambda _: action)


def _scope(path: Path) -> Path:
    """What one yes covers: the library, else the repository, else the folder, else the file."""
    folder = path if path.is_dir() else path.parent
    library = next((p for p in (folder, *folder.parents) if p.parent.name in _LIBRARIES), None)
    candidates = (library, repository_root(folder), folder)
    return next((each for each in candidates if each and not _is_too_wide(each)), path)


def _is_too_wide(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)
