"""A new test: the file that it goes into, and its place there."""

import re
from pathlib import PurePosixPath

from agents.deck.pipeline.steps import Rejected, Step
from agents.deck.pipeline.view import CodeView, identifiers, is_python, is_test, name_of, outline_of
from agents.deck.pipeline.write.grafting import statement_rows
from agents.deck.pipeline.write.imports import import_statement, imports_of, with_imports
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.shapes import split_comments
from agents.deck.places import Place
from context_loom.parsing import language_of

ASSERTION = re.compile(r"\s+(?:assert\b|expect\(|self\.assert)")


def test_step(view: CodeView, step: Step, file: str | None) -> Step:
    """The step that tests the definition at `step.place`."""
    subject, path = name_of(step.place), file or _test_file(view, step.place.path)
    name = f"test_{subject.strip('_').lower()}"
    while name in identifiers(view.text(path)):
        name += "_more"
    note = f"Write one short test of `{subject}`."
    if not is_python(path):
        head = view.text(path).split("\n")[:12]
        note += " Follow this file:\n```\n" + "\n".join(head) + "\n```" if any(head) else ""
    update = {"place": Place(path), "name": name, "subject": subject, "note": note}
    return step.model_copy(update=update)


def _test_file(view: CodeView, source: str) -> str:
    """The one that is named after the source or uses it, or else a new one in the usual place."""
    file, language = PurePosixPath(source), language_of(source)
    tests = [p for p in view.loom.files() if is_test(p) and language_of(p) == language]
    tests = [p for p in tests if re.search(r"(?<!conf)test|spec", PurePosixPath(p).name, re.I)]
    named = [path for path in tests if file.stem in re.split(r"[./]|test_|_test", path)]
    users = [path for path in view.files_mentioning(file.stem) if path in tests]
    if language == "go" or not (named or users):
        folder = PurePosixPath(tests[0]).parent if tests else PurePosixPath("tests")
        usual = {
            "python": folder / f"test_{file.name}",
            "go": file.with_stem(f"{file.stem}_test"),
            "rust": file,
        }
        return str(usual.get(language or "", folder / f"{file.stem}.test{file.suffix}"))
    return (named or users)[0]


def appended(view: CodeView, job: Job, code: str) -> str:
    """New tests go to the end, without the imports and copies that the model wrote around them."""
    lines = code.split("\n")
    copies = [s for s in outline_of(job.path, code).symbols if f" {s.name}(" in job.background]
    skipped = {row for symbol in copies for row in range(symbol.start - 1, symbol.end)}
    if is_python(job.path):
        skipped.update(statement_rows(job.path, lines))
    imports = "\n".join(imports_of(job.path, code)).split("\n")
    parts = enumerate(split_comments(job.path, lines))
    rows = [n for n, line in parts if n not in skipped and (line.code or not line.comment)]
    test = "\n".join(lines[n] for n in rows if not lines[n] or lines[n] not in imports).strip("\n")
    subject = job.step.subject
    if subject not in identifiers(test) or not re.search(r"assert|expect|raises|\bt\.", test):
        raise Rejected(f"It does not test `{subject}`.", f"Call `{subject}` and assert its result.")
    gap = "\n" * (2 + is_python(job.path))
    after = f"{job.text.rstrip()}{gap}{test}\n".lstrip("\n")
    homes = [place for place in view.definitions(subject) if place.symbol == subject]
    if homes and subject not in identifiers(job.text):
        statement = import_statement(view, job.path, homes[0].path, subject)
        after = with_imports(job.path, after, [statement] if statement else [])
    return after
