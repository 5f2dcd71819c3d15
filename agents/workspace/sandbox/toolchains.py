"""Find the compilers, interpreters and package caches that a project's commands need."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlparse

from agents.patterns import regex
from agents.workspace.sandbox.survey import entries_of

_HOMES = {
    "CARGO_HOME": (".cargo", "bin registry git config.toml"),
    "RUSTUP_HOME": (".rustup", "toolchains settings.toml"),
    "PYENV_ROOT": (".pyenv", "bin libexec plugins pyenv.d shims versions version"),
    "RBENV_ROOT": (".rbenv", "bin libexec plugins rbenv.d shims versions version"),
    "NVM_DIR": (".nvm", "versions alias nvm.sh nvm-exec"),
    "VOLTA_HOME": (".volta", "bin tools"),
    "ASDF_DATA_DIR": (".asdf", "bin lib installs plugins shims"),
    "MISE_DATA_DIR": (".local/share/mise", "installs shims"),
    "SDKMAN_DIR": (".sdkman", "candidates"),
    "UV_PYTHON_INSTALL_DIR": (".local/share/uv/python", "."),
    "COREPACK_HOME": (".cache/node/corepack", "."),
    "GOPATH": ("go", "bin pkg/mod"),
    "GOMODCACHE": ("go/pkg/mod", "."),
    "GEM_HOME": (".gem", "ruby gems specifications extensions bin"),
    "NUGET_PACKAGES": (".nuget/packages", "."),
    "HOME": (".", ".m2/repository .tool-versions .config/go/env .config/git/ignore"),
}
"""By the variable that can move it: a tool's folder in the home folder, and the parts to show."""
_PREFIX_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT", "JAVA_HOME", "DOTNET_ROOT")
_PREFIX_MARKS = (
    *("pyvenv.cfg", "conda-meta", "lib/python3*/os.py", "lib/python3*/site-packages"),
    *("lib/node_modules", "include/node", "pkg/tool", "lib/rustlib", "lib/jrt-fs.jar", "lib/ruby"),
    *("lib/gcc", "lib/clang", "lib/maven-core*", "lib/gradle-core*", "Cellar", "host/fxr"),
)
"""One of these shows that a folder is an installation, and not a folder of the user's own."""
_PREFIX_PARTS = (
    *("bin", "sbin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"),
    *("Cellar", "opt/*", "boot", "host", "sdk", "shared", "packs"),
)
_WHOLE_PREFIX_MARKS = ("pkg/tool", "lib/jrt-fs.jar", "conda-meta")
_SETTINGS = (".condarc", "conda-meta/state", "etc/conda", "etc/npmrc", "pip.conf")
_PROGRAM_FOLDERS = frozenset({"bin", "sbin", "shims", ".bin", "condabin"})
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json")
_ABSOLUTE_PATH = regex(r"(?<![\w.])/[^\s'\";&|<>():]+")
_CREDENTIAL = regex(rb"token|password|://[^/\s]+@", re.IGNORECASE)


@dataclass
class Toolchains:
    """Paths as programs name them, which may pass through links."""

    installed: set[Path] = field(default_factory=set)
    """Trusted to hold none of the user's own files."""
    sources: set[Path] = field(default_factory=set)
    """Folders of scripts and of packages in development. They are searched for secrets."""
    hidden: set[Path] = field(default_factory=set)
    """Settings inside installations, where people put tokens."""


class ToolchainFinder:
    def __init__(self, root: Path, environment: Mapping[str, str], system: Iterable[Path]) -> None:
        self._root, self._environment = root, environment
        self._system = tuple(f"{folder}/" for folder in system)
        self._home = Path(environment.get("HOME") or Path.home())
        self._found = Toolchains()
        self._seen: set[Path] = set()

    def find(self, shared: Iterable[Path], command: str) -> Toolchains:
        """All found so far, with what the project's `shared` folders and `command` lead to."""
        if self._is_new(self._root):
            self._add_from_environment()
            for folder in (self._root, *self._root.parents):
                self._add_prefix(folder / ".venv")
                self._add_packages(folder / "node_modules")
        for folder in shared:
            (self._add_packages if folder.name == "node_modules" else self._add_prefix)(folder)
        for named in _ABSOLUTE_PATH.findall(command):
            if os.path.isfile(named):  # noqa: PTH113
                self._add_prefix(Path(os.path.normpath(named)).parent.parent)
        found = self._found
        return Toolchains(set(found.installed), set(found.sources), set(found.hidden))

    def _add_from_environment(self) -> None:
        for variable, (usual, parts) in _HOMES.items():
            for folder in self._paths(variable) or [self._home / usual]:
                for part in (folder / name for name in parts.split()):
                    with suppress(OSError):
                        if part.is_dir() or not _holds_credential(part):
                            self._add(self._found.installed, part)
        for variable in _PREFIX_VARIABLES:
            for prefix in self._paths(variable):
                self._add_prefix(prefix)
        for folder in self._paths("PYTHONPATH"):
            self._add(self._found.sources, folder)
        self._add_prefix(self._home / ".local")
        for folder in self._paths("PATH"):
            if not _real(folder).is_relative_to(self._root) and self._is_new(_real(folder)):
                self._add_programs(folder)
            self._add_prefix(folder.parent)

    def _paths(self, variable: str) -> list[Path]:
        parts = self._environment.get(variable, "").split(os.pathsep)
        return [Path(os.path.normpath(part)) for part in parts if part.startswith("/")]

    def _is_new(self, path: Path) -> bool:
        new = path not in self._seen
        self._seen.add(path)
        return new

    def _add(self, kind: set[Path], path: Path) -> None:
        real = _real(path)
        if os.path.exists(real) and not _real(self._home).is_relative_to(real):  # noqa: PTH110
            kind.add(path)

    def _add_programs(self, folder: Path) -> None:
        whole = folder.name in _PROGRAM_FOLDERS
        if whole and not f"{folder}/".startswith(self._system):
            self._add(self._found.sources, folder)
        for entry in entries_of(folder).values():
            if entry.is_symlink() or not whole:
                self._add_program(entry.path)

    def _add_program(self, path: str) -> None:
        real = os.path.realpath(path)
        if real.startswith(self._system) and path.startswith(self._system):
            return
        if os.path.isfile(real) and os.access(real, os.X_OK):  # noqa: PTH113
            self._add(self._found.installed, Path(path))
            self._add_prefix(Path(real).parent.parent)
            self._add_prefix(Path(real).parent)

    def _add_prefix(self, prefix: Path) -> None:
        if f"{prefix}/".startswith(self._system) or len(prefix.parts) < 2:
            return
        with suppress(OSError):
            if prefix == self._home or not _has(prefix, _PREFIX_MARKS) or not self._is_new(prefix):
                return
            whole = _has(prefix, _WHOLE_PREFIX_MARKS)
            parts = [prefix] if whole else [p for name in _PREFIX_PARTS for p in prefix.glob(name)]
            for part in parts:
                # A link that leads out of the installation could lead anywhere.
                if _real(part).is_relative_to(_real(prefix)):
                    self._add(self._found.installed, part)
            for settings in _SETTINGS:
                self._found.hidden |= {*prefix.glob(settings), *prefix.glob(f"envs/*/{settings}")}
            for packages in prefix.glob("lib/python3*/site-packages"):
                for project in _editable_projects(packages):
                    self._add_package(project)
            self._add_interpreter(prefix / "bin/python")

    def _add_interpreter(self, link: Path) -> None:
        """A virtual environment's Python is a chain of links into another installation."""
        for _ in range(10):
            link = Path(os.path.normpath(link.parent / link.readlink()))
            self._add_prefix(link.parent.parent)

    def _add_packages(self, folder: Path) -> None:
        if _real(folder).name != "node_modules" or not self._is_new(folder):
            return
        self._add(self._found.installed, folder)
        with suppress(OSError):
            for package in (*folder.glob("*"), *folder.glob("@*/*")):
                if package.is_symlink() and not _real(package).is_relative_to(folder):
                    self._add_package(_real(package))

    def _add_package(self, folder: Path) -> None:
        if _has(folder, _MANIFESTS):
            self._add(self._found.sources, folder)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _has(folder: Path, patterns: Iterable[str]) -> bool:
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def _holds_credential(settings: Path) -> bool:
    return bool(_CREDENTIAL.search(settings.read_bytes()))


def _editable_projects(site_packages: Path) -> Iterator[Path]:
    for record in site_packages.glob("*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            origin = json.loads(record.read_bytes())
            if origin["dir_info"]["editable"]:
                yield Path("/", unquote(urlparse(origin["url"]).path))
