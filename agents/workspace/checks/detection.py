"""The test command that a project's files point to, and the tests nearest to a change."""

import json
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from agents.patterns import regex
from agents.workspace.checks.sources import Sources, is_test

NEAREST_FILES = 8
MOST_SHOWN_COMMANDS = 3
_PYTHON_TEST = regex(r"(?:.*/)?(?:test_[^/]*|[^/]*_test|tests)\.py")
_NODE_TEST = regex(r"(?:.*/)?[^/]*[._-]test\.[cm]?js|test/.*\.[cm]?js")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def suggest_check(
    sources: Sources, environment: Mapping[str, str], changed: Sequence[str] = ()
) -> str | None:
    """For the whole project, or else for a folder of it that holds a changed file."""
    folders = {str(folder) for path in changed for folder in PurePosixPath(path).parents}
    suffixes = {PurePosixPath(path).suffix for path in changed}
    for folder in sorted({".", *folders}, key=lambda name: (name != ".", len(name), name)):
        commands = _commands(sources, environment, "" if folder == "." else f"{folder}/")
        fitting = [command for command, kinds in commands if suffixes & set(kinds.split())]
        if command := next(iter(fitting or [command for command, _ in commands]), None):
            return command if folder == "." else f"cd {shlex.quote(f'./{folder}')} && {command}"
    return None


def _commands(
    sources: Sources, environment: Mapping[str, str], prefix: str
) -> list[tuple[str, str]]:
    """Each with the suffixes of the code that it tests."""
    paths = {path.removeprefix(prefix) for path in sources.paths if path.startswith(prefix)}
    scripts = ".js .jsx .mjs .cjs .ts .tsx .vue .svelte"
    found = []
    if "Cargo.toml" in paths:
        found.append(("cargo test --no-fail-fast", ".rs"))
    if "go.mod" in paths:
        found.append(("go test ./...", ".go"))
    if _has_test_script(sources.read(f"{prefix}package.json")):
        installed = (t for lock, t in _LOCKS.items() if lock in paths and _which(t, environment))
        found.append((f"{next(installed, 'npm')} test", scripts))
    if tests := sorted(filter(_PYTHON_TEST.fullmatch, paths), key=len):
        found.append((_python_command(sources, environment, prefix, tests[0]), ".py"))
    if not found and re.search(r"^test *:", sources.read(f"{prefix}Makefile"), re.M):
        found.append(("make test", ""))
    tests = sorted(filter(_NODE_TEST.fullmatch, paths), key=len)
    if not found and tests and "node:test" in sources.read(prefix + tests[0]):
        found.append(("node --test", scripts))
    return found


def _python_command(
    sources: Sources, environment: Mapping[str, str], prefix: str, test: str
) -> str:
    python, pytest = "python3", _which("pytest", environment)
    for name in ("venv", ".venv"):
        if (programs := sources.root / prefix / name / "bin").joinpath("python").exists():
            python, pytest = f"{name}/bin/python", (programs / "pytest").exists()
    if f"{prefix}manage.py" in sources.paths and "pytest" not in sources.read(prefix + test):
        return f"{python} manage.py test"
    if pytest or "unittest" not in sources.read(prefix + test):
        return f"{python} -m pytest -q"
    folder = str(PurePosixPath(test).parent)
    is_found = folder == "." or f"{prefix}{folder}/__init__.py" in sources.paths
    return f"{python} -m unittest" + ("" if is_found else f" discover -s {shlex.quote(folder)}")


def _which(program: str, environment: Mapping[str, str]) -> bool:
    return shutil.which(program, path=environment.get("PATH")) is not None


def _has_test_script(manifest: str) -> bool:
    try:
        return "no test specified" not in json.loads(manifest)["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return False


def shown_commands(request: str, environment: Mapping[str, str]) -> list[str]:
    """Commands after a shell's prompt or between backticks."""
    prompted = re.findall(r"^[ \t]*(?:\(\S+\) )?(?:\S+@\S+ ?\S*)?[$%❯] +(\S.*?)\s*$", request, re.M)
    quoted = re.findall(r"(?<!`)`(\S+ [^`\n]+)`", request)
    runnable = [
        command
        for command in quoted
        if command.startswith("./") or _which(command.split()[0], environment)
    ]
    return list(dict.fromkeys([*prompted, *runnable]))[:MOST_SHOWN_COMMANDS]


def nearest_tests(sources: Sources, changed: Sequence[str]) -> tuple[str, ...]:
    """Test files that were changed, are named after a changed file, or mention it."""
    files = [PurePosixPath(path) for path in changed]
    stems = {
        file.parent.name if file.stem in ("__init__", "index") else file.stem for file in files
    }
    mention = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, stems))})(?![^\W_])")
    folders, suffixes = {file.parent for file in files}, {file.suffix for file in files}
    suffixes.discard(".rs")  # Cargo cannot be told to run some files only.

    def nearness(path: str) -> tuple[bool, bool, bool, int]:
        named = bool(mention.search(path))
        # A Go test need not name what it tests, since they share a package.
        beside = path.endswith(".go") and PurePosixPath(path).parent in folders
        return path in changed, named, beside, len(mention.findall(sources.read(path)))

    tests = (p for p in sorted(sources.paths) if is_test(p) and PurePosixPath(p).suffix in suffixes)
    scores = {path: score for path in tests if any(score := nearness(path))}
    return tuple(sorted(scores, key=scores.__getitem__, reverse=True)[:NEAREST_FILES])
