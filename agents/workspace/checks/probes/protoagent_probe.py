# mypy: ignore-errors
"""Writes each test's result, and on request the lines that it ran, from inside the user's Python.

That Python may be old and has nothing of ours installed. PYTEST_DONT_REWRITE
"""

import ast
import json
import os
import signal
import sys
import threading
from pathlib import Path

SWITCH = "PROTOAGENT_RECORD"
# Tracing slows a hot loop thirtyfold, so it stops after this many events in one test.
EVENTS_OF_FAILING_TEST = 2000000
EVENTS_OF_OTHER_TEST = 150000
WARM_UP_TESTS = 2
"""These run before the failing tests, which would else get the blame for all one-time set-up."""
REPORTING = ("/saferepr.py", "/assertion/util.py", "/unittest/util.py", "/_code/code.py")
"""What these call only describes a failure, and is no cause of it."""
TICK_SECONDS = 0.25


class EndlessLoopError(BaseException):
    __module__ = "builtins"


class LoopWatch:
    """Fails a test that stays in one `while` loop of the project for too much CPU time."""

    def __init__(self, seconds, relative):
        self.seconds, self.relative, self.spent, self.endless = seconds, relative, {}, set()
        self.loops = {}
        signal.signal(signal.SIGVTALRM, self.tick)

    def set(self, interval):
        self.spent = {}
        signal.setitimer(signal.ITIMER_VIRTUAL, interval, interval)

    def loops_at(self, frame):
        name = frame.f_code.co_filename
        if name not in self.loops:
            self.loops[name] = []  # The next tick may come before a long file is parsed.
            is_source = self.relative(name) and name.endswith(".py") and Path(name).is_file()
            nodes = ast.walk(ast.parse(Path(name).read_bytes())) if is_source else ()
            loops = (node for node in nodes if isinstance(node, ast.While))
            self.loops[name] = [(n.lineno, getattr(n, "end_lineno", n.lineno)) for n in loops]
        # A jump back to a loop's start may have no line.
        line = frame.f_lineno
        return [(name, a) for a, b in self.loops[name] if line is None or a <= line <= b]

    def tick(self, number, frame):
        __tracebackhide__ = True
        before, self.spent = self.spent, {}
        while frame:
            for loop in self.loops_at(frame):
                spent = self.spent[frame, loop] = before.get((frame, loop), 0) + TICK_SECONDS
                # The next tests that enter the same loop are not waited for again.
                if spent >= (2 * TICK_SECONDS if loop in self.endless else self.seconds):
                    self.endless.add(loop)
                    place = f"{self.relative(loop[0])}:{loop[1]}"
                    raise EndlessLoopError(f"the while loop at {place} does not end")
            frame = frame.f_back


class ResultRecorder:
    """One run of a test runner. While it lasts, runners that the tests start record nothing."""

    def __init__(self):
        self.results = os.environ.pop(SWITCH)
        plan = json.loads(Path(__file__).with_name("plan.json").read_text())
        self.root, self.traces = os.environ["PROTOAGENT_ROOT"] + os.sep, plan["trace"]
        self.tests, self.files = set(plan["tests"]), set(plan["files"])
        name = Path(self.results, "python-" + os.urandom(8).hex() + ".jsonl")
        self.file = name.open("w", buffering=1)
        self.paths, self.lines, self.traced, self.begun = {}, set(), set(), 0
        can_watch = plan["loop_seconds"] and threading.current_thread() is threading.main_thread()
        self.watch = LoopWatch(plan["loop_seconds"], self.relative) if can_watch else None
        self.write(event="start")

    def write(self, **row):
        self.file.write(json.dumps(row) + "\n")

    def close(self, complete):
        if self.watch:
            self.watch.set(0)
        self.write(event="end", complete=complete)
        self.file.close()
        os.environ[SWITCH] = self.results

    def relative(self, filename):
        """The path within the project, or None for code that is not the project's own."""
        if filename not in self.paths:
            path = os.path.realpath(filename)
            own = path.startswith(self.root) and "site-packages" not in path and "<" not in path
            self.paths[filename] = path[len(self.root) :].replace(os.sep, "/") if own else None
        return self.paths[filename]

    def choose(self, tests, name_of):
        """The tests to run. A traced run has them all, the chosen ones early."""

        def is_chosen(test):
            name = name_of(test)
            path = name.split("::")[0]
            return name in self.tests or path in self.tests or path in self.files

        if self.traces:
            files = {name.split("::")[0] for name in self.tests}
            others = [test for test in tests if not is_chosen(test)]
            others.sort(key=lambda test: name_of(test).split("::")[0] not in files)
            return others[:WARM_UP_TESTS] + list(filter(is_chosen, tests)) + others[WARM_UP_TESTS:]
        return [test for test in tests if is_chosen(test)] if self.tests or self.files else tests

    def begin(self, name):
        self.write(event="begin", id=name)
        if self.watch:
            self.watch.set(TICK_SECONDS)
        if not self.traces:
            return
        failing = name in self.tests
        self.begun += 1
        widens = failing or self.begun <= WARM_UP_TESTS
        left = EVENTS_OF_FAILING_TEST if failing else EVENTS_OF_OTHER_TEST
        lines, muted = self.lines, False

        def on_line(frame, event, argument):
            nonlocal left
            left -= 1
            if left < 0:
                self.end_trace(name)
            elif event == "line":
                lines.add((frame.f_code.co_filename, frame.f_lineno))
            return on_line

        def on_report(frame, event, argument):
            nonlocal muted
            muted = event != "return"
            return on_report

        def on_call(frame, event, argument):
            nonlocal left, muted
            left -= 0.2
            code = frame.f_code
            place = code.co_filename, code.co_firstlineno
            if left < 0:
                self.end_trace(name)
            if muted or (failing and code.co_filename.endswith(REPORTING)):
                tracer, muted = None if muted else on_report, True
                return tracer
            if widens and self.relative(code.co_filename):
                self.traced.add(place)
            return on_line if place in self.traced else None

        sys.settrace(on_call)

    def finish(self, name):
        if self.watch:
            self.watch.set(0)
        self.end_trace(name)

    def end_trace(self, name):
        if self.traces:
            sys.settrace(None)
        if not self.lines:
            return
        executed = {}
        for filename, line in self.lines:
            executed.setdefault(self.relative(filename), []).append(line or 0)
        self.lines.clear()
        self.write(event="lines", id=name, lines=executed)


class PytestPlugin:
    def __init__(self, config):
        self.recorder, self.top = (
            ResultRecorder(),
            str(getattr(config, "rootpath", "") or config.rootdir),
        )

    def name(self, nodeid):
        path, separator, rest = nodeid.partition("::")
        return (self.recorder.relative(str(Path(self.top, path))) or path) + separator + rest

    def pytest_collection_modifyitems(self, items):
        items[:] = self.recorder.choose(items, lambda item: self.name(item.nodeid))

    def pytest_runtest_logstart(self, nodeid):
        self.recorder.begin(self.name(nodeid))

    def pytest_runtest_logfinish(self, nodeid):
        self.recorder.finish(self.name(nodeid))

    def pytest_collectreport(self, report):
        if not report.passed:
            self.record(report, loading=True)

    def pytest_runtest_logreport(self, report):
        if report.outcome in ("failed", "skipped") or (report.passed and report.when == "call"):
            self.record(report, loading=False)

    def record(self, report, loading):
        status = "expected" if report.skipped and hasattr(report, "wasxfail") else report.outcome
        text = report.longreprtext if report.failed else ""
        name = self.name(report.nodeid)
        self.recorder.write(event="test", id=name, status=status, text=text, loading=loading)

    def pytest_sessionfinish(self, session, exitstatus):
        stopped = session.shouldfail or session.shouldstop or exitstatus not in (0, 1, 5)
        self.recorder.close(complete=not stopped)


def pytest_configure(config):
    if SWITCH in os.environ:
        config.pluginmanager.register(PytestPlugin(config))


def watch_unittest(runner):
    run = runner.TextTestRunner.run

    def run_recorded(self, suite):
        if SWITCH not in os.environ:
            return run(self, suite)
        recorder, result = ResultRecorder(), None
        make_result = self._makeResult
        self._makeResult = lambda: _recording(make_result(), recorder)
        if recorder.tests or recorder.files:
            chosen = recorder.choose(list(_cases(suite)), lambda test: _name(test, recorder))
            suite = sys.modules["unittest"].TestSuite(chosen)
        try:
            result = run(self, suite)
            return result
        finally:
            recorder.close(complete=result is not None and not result.shouldStop)

    runner.TextTestRunner.run = run_recorded


def _cases(suite):
    if hasattr(suite, "__iter__"):
        for inner in suite:
            yield from _cases(inner)
    else:
        yield suite


def _name(test, recorder):
    test = getattr(test, "test_case", test)
    module = type(test).__module__
    path = recorder.relative(getattr(sys.modules.get(module), "__file__", None) or "<none>")
    inner = test.id()[len(module) + 1 :].replace(".", "::")
    return path + "::" + inner if path else test.id()


def _recording(result, recorder):
    def after(method, note):
        original = getattr(result, method)

        def both(test, *details):
            original(test, *details)
            note(_name(test, recorder), test, details)

        setattr(result, method, both)

    def report(status):
        def note(name, test, details):
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            text = result._exc_info_to_string(error, test) if error else ""
            # These stand for a module that did not import, or a class that was not set up.
            loading = type(test).__name__ in ("_FailedTest", "_ErrorHolder", "ModuleSkipped")
            if not details or details[-1] is not None:
                recorder.write(event="test", id=name, status=status, text=text, loading=loading)

        return note

    after("startTest", lambda name, *_: recorder.begin(name))
    after("stopTest", lambda name, *_: recorder.finish(name))
    after("addSuccess", report("passed"))
    after("addSkip", report("skipped"))
    after("addExpectedFailure", report("expected"))
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        after(method, report("failed"))
    return result
