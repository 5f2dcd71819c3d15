"""A new test: the file that it goes into, and its place there."""

import re
from pathlib import PurePosixPath

from agents.deck.pipeline.outlines import outline_of
from agents.deck.pipeline.steps import Rejected, Step
from agents.deck.pipeline.view import CodeView, identifiers, is_python, is_test
from agents.deck.pipeline.write.grafting import without_examples
from agents.deck.pipeline.write.jobs import Job
from agents.deck.places import Place
from agents.patterns import regex
from agents.workspace.imports import with_imports
from context_loom.parsing import language_of

ASSERTION = regex(r"\s+(?:assert\b|expect\(|self\.assert)")


def test_step(view: CodeView, step: Step, file: str | None = None) -> Step:
    """The step that tests the definition at `step.place`."""
    subject, path = step.place.name, file or _test_file(view, step.place.path)
    name = f"test_{subject.strip('_').lower()}"
    while name in identifiers(view.text(path)):
        name += "_more"
    note = f"Write one short test of `{subject}`."
    if not is_python(path):
        head = view.text(path).split("\n")[:12]
        note += " Follow this file:\n```\n" + "\n".join(head) + "\n```" if any(head) else ""
    return step.then("test", Place(path), name=name, subject=subject, note=note)


def _test_file(view: CodeView, source: str) -> str:
    """The one that is named after the source or uses it, or else a new one in the usual place."""
    file, language = PurePosixPath(source), language_of(source)
    tests = [p for p in view.loom.files() if is_test(p) and language_of(p) == language]
    tests = [p for p in tests if re.search(r"(?<!conf)test|spec", PurePosixPath(p).name, re.I)]
    named = [path for path in tests if file.stem in re.split(r"[./]|test_|_test", path)]
    users = [path for path in view.files_mentioning(file.stem) if path in tests]
    folder = PurePosixPath(tests[0]).parent if tests else PurePosixPath("tests")
    name = f"test_{file.name}" if language == "python" else f"{file.stem}.test{file.suffix}"
    beside = {"go": str(file.with_stem(f"{file.stem}_test")), "rust": source}.get(language or "")
    return beside or next(iter(named or users), str(folder / name))


def appended(view: CodeView, job: Job, code: str) -> str:
    """New tests go to the end, without the imports and copies that the model wrote around them."""
    lines = without_examples(job, code.split("\n")) if is_python(job.path) else code.split("\n")
    found, known = outline_of(job.path, code), "\n".join(job.background.values())
    copies = [symbol for symbol in found.symbols if f" {symbol.name}(" in known]
    spans = [(s.start, s.end) for s in copies] + [(i.start, i.end) for i in found.imports]
    skipped = {row for start, end in spans for row in range(start - 1, end)}
    test = "\n".join(line for n, line in enumerate(lines) if n not in skipped).strip("\n")
    subject = job.step.subject
    if subject not in identifiers(test) or not re.search(r"assert|expect|raises|\bt\.", test):
        raise Rejected(f"It does not test `{subject}`.", f"Call `{subject}` and assert its result.")
    gap = "\n" * (2 + is_python(job.path))
    after = f"{job.text.rstrip()}{gap}{test}\n".lstrip("\n")
    homes = [place for place in view.definitions(subject) if place.symbol == subject]
    if homes and subject not in identifiers(job.text):
        statement = view.imports.statement(job.path, homes[0].path, subject)
        after = with_imports(job.path, after, [statement] if statement else [])
    return after
