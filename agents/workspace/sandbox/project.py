"""The sandbox of one project: it prepares a copy, runs a job confined, and reads the result."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agents.masking import Masker
from agents.workspace.commands import Caps, Ending, Finished, command_argv, not_started, start
from agents.workspace.sandbox.bubblewrap import Bubblewrap
from agents.workspace.sandbox.confinement import Confined, Confinement, Layout, lies_in
from agents.workspace.sandbox.environment import (
    lasting_cache,
    sandbox_environment,
    secret_variables,
)
from agents.workspace.sandbox.history import HistoryCopy
from agents.workspace.sandbox.leftovers import with_leftovers
from agents.workspace.sandbox.masked_files import MaskedFiles
from agents.workspace.sandbox.project_copy import ProjectCopy, keep_plain_files
from agents.workspace.sandbox.protocol import SandboxJob, SandboxResult, SetUpError
from agents.workspace.sandbox.seatbelt import Seatbelt
from agents.workspace.sandbox.self_test import self_test
from agents.workspace.sandbox.survey import BYTECODE, HiddenFinder, Survey
from agents.workspace.sandbox.tool_caches import refused_caches, usual_caches
from agents.workspace.sandbox.toolchains import ToolchainFinder
from agents.workspace.sandbox.traffic import tried_network
from agents.workspace.supervisor import REMARKS_FD
from context_loom.credentials import home_credentials
from context_loom.errors import LoomError
from context_loom.git import repository_root
from context_loom.secrets import SecretsRule

_ENTER = f'cd "$0" && echo started >&{REMARKS_FD} && exec "$@"'
"""Its remark tells the command's failure from that of the program which confines it."""
_SELF_TEST_SECONDS = 30
_MOST_TRIES = 3
_ALWAYS_SHOWN = frozenset(map(Path, ("/dev", "/etc/hosts", "/etc/os-release", "/proc/cpuinfo")))
_SET_UP_ERRORS = (SetUpError, LoomError, OSError, ValueError)
_verdicts: dict[Confinement, str | None] = {}
_CONFINEMENTS: dict[str, Confinement] = {"linux": Bubblewrap(), "darwin": Seatbelt()}


def default_caps() -> Caps:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return Caps(min(memory // 2, 4 * 2**30), 512, 50_000_000, 10 * 2**30)


class ProjectSandbox:
    """Cheap to make. Keep it: later jobs copy only the files that have changed."""

    def __init__(
        self,
        root: Path,
        environment: Mapping[str, str],
        secrets: SecretsRule,
        private: Sequence[Path] = (),
        *,
        caps: Caps | None = None,
        confinement: Confinement | None = None,
    ) -> None:
        """`private` is hidden wherever it lies, besides the secrets."""
        self._root, self._environment, self._secrets = root.resolve(), environment, secrets
        self._private, self._caps = private, caps
        self._confinement = confinement or _CONFINEMENTS.get(sys.platform)
        system = self._confinement.system if self._confinement else ()
        self._toolchains = ToolchainFinder(self._root, environment, system)
        self._hidden = HiddenFinder(secrets)
        self._masks = MaskedFiles(self._root, secrets)
        self._idle: list[tuple[ProjectCopy, HistoryCopy | None]] = []
        self._preparing = threading.Lock()
        self._caches: set[Path] = set()

    def mask_with(self, masker: Masker) -> None:
        self._masks.masker = masker

    async def unavailable_reason(self) -> str | None:
        if (confinement := self._confinement) is None:
            return "There is a sandbox only for Linux and macOS."
        if confinement not in _verdicts:
            _verdicts[confinement] = await _verdict(confinement)
        return _verdicts[confinement]

    async def run(
        self, job: SandboxJob, on_output: Callable[[str], None] | None = None
    ) -> SandboxResult:
        if reason := await self.unavailable_reason():
            return SandboxResult(not_started(reason))
        for _ in range(_MOST_TRIES):
            # A job that failed for want of a cache runs again, and later ones have it at once.
            known = len(self._caches)
            result = await self._run(job, on_output or (lambda text: None))
            if len(self._caches) == known or result.finished.code == 0:
                break
        return result

    async def _run(self, job: SandboxJob, on_output: Callable[[str], None]) -> SandboxResult:
        # After a cancel or an error the copy is in an unknown state, so it is not put back.
        try:
            copy, history = self._idle.pop() if self._idle else self._new_copy()
            found, layout, confined = await asyncio.to_thread(self._prepare, job, copy, history)
        except _SET_UP_ERRORS as error:
            return SandboxResult(not_started(error))
        environment = sandbox_environment(self._environment)
        environment |= {**confined.environment, **job.environment}
        argv = [*confined.prefix, "/bin/sh", "-c", _ENTER, str(confined.root / job.folder)]
        argv += command_argv(job.command, environment)
        caps = self._caps or default_caps()
        command = await start(argv, copy.scratch, environment, on_output, caps)
        finished = await command.wait(job.seconds)
        if finished.ending is Ending.EXITED and "started" not in command.remarks:
            finished = not_started(finished.output.strip())
        try:
            if job.exchange:
                await asyncio.to_thread(keep_plain_files, job.exchange)
            written, effects = await asyncio.to_thread(copy.settle, found)
            left = partial(with_leftovers, effects, job.command, layout, confined.stand_ins)
            effects = await asyncio.to_thread(left)
        except _SET_UP_ERRORS as error:
            problem = f"{finished.output}\nIts files could not be read: {error}"
            return SandboxResult(replace(finished, code=None, output=problem, ending=Ending.KILLED))
        self._idle.append((copy, history))
        if finished.code:
            shared = [self._root / path for path in found.shared]
            self._caches |= refused_caches(finished.output, self._root / job.folder, shared)
        return SandboxResult(
            finished,
            tuple(written),
            tuple(sorted(found.withheld)),
            secret_variables(self._environment),
            effects,
            tried_network(command.remarks),
            partial(self._shows, found, layout),
            found.masked,
            written,
        )

    def _shows(self, found: Survey, layout: Layout, path: Path) -> bool:
        """A name of `*` stands for a file that is yet to be made in its folder."""
        assert self._confinement
        is_new, real = path.name == "*", Path(os.path.realpath(path))
        if is_new and path.parent == Path("/tmp"):
            return True
        real = real.parent if is_new else real
        if lies_in(real, {*layout.hidden, *layout.caches}):
            return False
        if real == self._root or lies_in(real, {*layout.readable, *self._confinement.system}):
            return True
        if self._root in real.parents:
            name = real.relative_to(self._root).as_posix()
            is_copied = name in found.copied and name not in found.withheld
            return is_copied or (name == ".git" and not is_new)
        return lies_in(path, set(_ALWAYS_SHOWN))

    def _new_copy(self) -> tuple[ProjectCopy, HistoryCopy | None]:
        copy, top = ProjectCopy(self._root, self._secrets, self._masks), repository_root(self._root)
        folder = copy.scratch / "history" / ".git"
        return copy, HistoryCopy(self._root, top, folder, self._masks) if top else None

    def _mask_shared(
        self, shared: Sequence[Path], hidden: list[Path], found: Survey, folder: Path
    ) -> dict[Path, Path]:
        """Write stand-ins for their files that hold secrets. One too large to scan is hidden."""
        replaced: dict[Path, Path] = {}
        covered = set(map(str, hidden))
        for top in shared:
            masked = self._masks.in_shared(top, covered)
            if masked is None:
                hidden.append(top)
                found.withheld.append(os.path.relpath(top, self._root))
            for path, data in (masked or {}).items():
                replaced[path] = folder / f"masked-{len(os.listdir(folder))}"  # noqa: PTH208
                replaced[path].write_bytes(data)
                replaced[path].chmod(path.stat().st_mode & 0o777)
                if self._root in path.parents:
                    found.masked[path.relative_to(self._root).as_posix()] = data
        hidden += {
            path.with_name(BYTECODE) for path in (*hidden, *replaced) if path.suffix == ".py"
        }
        return replaced

    def _prepare(
        self, job: SandboxJob, copy: ProjectCopy, history: HistoryCopy | None
    ) -> tuple[Survey, Layout, Confined]:
        assert self._confinement
        root, home = self._root, Path(self._environment.get("HOME") or Path.home())
        if home.resolve() == root:
            raise SetUpError("The project is the whole home folder. Open one project's folder.")
        private = {Path(os.path.realpath(path)) for path in (*self._private, *home_credentials())}
        self._masks.refresh()
        found = copy.prepare(job.changes, {*private, home.resolve()})
        inner = tuple(f"{path.relative_to(root)}/" for path in private if root in path.parents)

        def is_public(path: str) -> bool:
            secret = path not in found.sources and self._secrets.closes(root, path)
            return not (secret or f"{path}/".startswith(inner))

        shared = [root / path for path in found.shared]
        with self._preparing:
            tools = self._toolchains.find(shared, job.command)
            real = {path: path.resolve() for path in (*tools.installed, *tools.sources)}
            real = {k: v for k, v in real.items() if not lies_in(v, {root, *private})}
            hidden = [*private, *(path.resolve() for path in tools.hidden)]
            for path in shared:
                hidden += self._hidden.within(path, root, packages=True)
            for path in tools.sources & real.keys():
                hidden += self._hidden.within(real[path], real[path], packages=False)
            own = {*shared, *(real[path] for path in tools.sources & real.keys())}
            own -= {path for path in own if lies_in(path, set(hidden))}
            replaced = self._mask_shared(sorted(own), hidden, found, copy.job)
        covered = set(hidden)
        shared = [path for path in shared if path not in covered]
        outside = {path for path in real.values() if not lies_in(path, covered)}
        writable, variables = [job.exchange.resolve()] if job.exchange else [], {}
        if any(path.endswith("go.mod") for path in found.sources):
            # With an empty cache, Go first compiles its standard library.
            writable.append(lasting_cache(root, home, self._environment))
            variables["GOCACHE"] = str(writable[-1])
        named = {**real, home: home.resolve(), **{p: p.resolve() for p in [job.exchange] if p}}
        layout = Layout(
            root,
            copy.project,
            home.resolve(),
            copy.job,
            readable=[*shared, *(path for path in outside if not lies_in(path.parent, outside))],
            writable=writable,
            hidden=hidden,
            links={name: path for name, path in named.items() if name != path},
            history=(history.top, history.folder)
            if history and history.refresh(is_public)
            else None,
            caches=[
                *usual_caches(shared),
                *(c for c in set(self._caches) if lies_in(c, {*shared})),
            ],
            replaced=replaced,
        )
        confined = self._confinement.confine(layout)
        return found, layout, replace(confined, environment=confined.environment | variables)


async def _verdict(confinement: Confinement) -> str | None:
    async def run(root: Path, command: str) -> Finished:
        environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).resolve().parent), os.defpath]),
            "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
            "HOME": str(root.with_name("home")),
        }
        sandbox = ProjectSandbox(root, environment, SecretsRule(), confinement=confinement)
        job = SandboxJob(command, seconds=_SELF_TEST_SECONDS)
        return (await sandbox._run(job, lambda text: None)).finished

    try:
        complaint, breaches = await self_test(run)
    except OSError as error:
        return f"The sandbox could not be tested: {error}."
    if breaches:
        return f"The sandbox failed its self-test: a command could {' and '.join(breaches)}."
    return f"{complaint.rstrip('.')}. {confinement.remedy(complaint)}" if complaint else None
