"""Runs the check before any change, and gathers what its failure says about the cause."""

import asyncio
import textwrap
import time
from collections.abc import Sequence

from agents.core.compaction import clip
from agents.core.events import FailureFound, Listener
from agents.frozen import frozen
from agents.workspace.checks import Check, CheckGoal, CheckRun, Selection, Verifier
from agents.workspace.checks.results import Lines, file_of, without_parameters
from agents.workspace.checks.sources import Sources
from agents.workspace.checks.trial import failure_text
from agents.workspace.checks.verdict import NOT_RUNNABLE, targets_of
from agents.workspace.suspects.frames import frames_in
from agents.workspace.suspects.ranking import Suspect, Symptoms, rank
from context_loom import Loom

TEST_TOKENS = 200
MOST_FAILING = 3
"""Of the failing tests, this many are read, and traced where each needs a run of its own."""
MOST_PASSING, TRACING_SECONDS = 8, 15


@frozen
class Diagnosis:
    check: Check | None = None
    """The one that fails now."""
    failing: tuple[str, ...] = ()
    """Only those that the request names, if it names any."""
    failure: str = ""
    """For a prompt: the first failing test's source, and its message."""
    suspects: tuple[Suspect, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.suspects)


async def diagnose(verifier: Verifier, loom: Loom, request: str, emit: Listener) -> Diagnosis:
    sources = verifier.runner.sources()
    shown = await verifier.reproduction(CheckGoal(request, fixes_tests=True))
    pasted = await asyncio.to_thread(lambda: frames_in(request, sources.paths))
    for check in [shown] if shown else await verifier.checks_for():
        run = await verifier.baseline(check, emit)
        if not run or not _shows_a_fault(run):
            continue
        failing = targets_of(run, request)
        executed = await _trace(verifier, check, run, failing, emit)
        texts = [run.failures[test].text for test in failing[:20] if test in run.failures]
        tracebacks = [frames_in(text, sources.paths) for text in filter(None, texts)]
        tests = [_source_of(test, sources) for test in _distinct(failing)]
        message = failure_text(run, failing[0] if failing else "")
        emit(FailureFound(command=check.command, tests=tuple(failing), message=message))
        symptoms = Symptoms(
            failing,
            "\n".join(tests),
            message,
            [pasted, *(tracebacks or [frames_in(run.output, sources.paths)])],
            executed,
        )
        suspects = await asyncio.to_thread(rank, symptoms, sources, loom)
        failure = "\n\n".join(filter(None, [clip("".join(tests[:1]), TEST_TOKENS), message]))
        return Diagnosis(check, tuple(failing), failure, tuple(suspects))
    if not pasted:
        return Diagnosis()
    symptoms = Symptoms(message=request, tracebacks=[pasted])
    suspects = await asyncio.to_thread(rank, symptoms, sources, loom)
    return Diagnosis(failure=clip(request, 2 * TEST_TOKENS), suspects=tuple(suspects))


def _shows_a_fault(run: CheckRun) -> bool:
    if run.failures or run.unfinished:
        return True
    return not run.has_runner and run.code not in (0, None, *NOT_RUNNABLE)


async def _trace(
    verifier: Verifier, check: Check, run: CheckRun, failing: Sequence[str], emit: Listener
) -> dict[str, Lines]:
    """Python traces all its tests in one run. Other runners need a run for each test."""
    failing = [test for test in failing if file_of(test) and "::" in test]
    if not failing:
        return {}
    if file_of(failing[0]).endswith(".py"):
        rounds = [tuple(failing)]
    else:
        beside = sorted(run.having("passed"), key=lambda test: file_of(test) != file_of(failing[0]))
        rounds = [(test,) for test in (*_distinct(failing), *_distinct(beside, MOST_PASSING))]
    executed: dict[str, Lines] = {}
    deadline = time.monotonic() + TRACING_SECONDS
    for tests in rounds:
        traced = await verifier.baseline(check, emit, Selection(tests, trace=True))
        executed |= traced.executed if traced else {}
        if not executed or time.monotonic() > deadline:
            break
    others = set(run.failing) - set(failing)
    return {test: lines for test, lines in executed.items() if test not in others}


def _distinct(tests: Sequence[str], most: int = MOST_FAILING) -> list[str]:
    """One for each test function, whatever its parameters."""
    return list({without_parameters(test): test for test in tests}.values())[:most]


def _source_of(test: str, sources: Sources) -> str:
    if not (found := sources.find_test(test)):
        return ""
    path, span = found
    return textwrap.dedent("\n".join(sources.read(path).split("\n")[span.start : span.stop]))
