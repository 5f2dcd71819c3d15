"""Turn a reading and a change into the list of obligations, with no model."""

from collections.abc import Iterator, Sequence

from agents.core.outcome import Obligation
from agents.deck.obligations.changes import Gap, PartJudge
from agents.deck.obligations.doubts import Doubts
from agents.deck.obligations.dropped import dropped_code
from agents.deck.obligations.edits import Edit, EditedFile, holds, short_name
from agents.deck.obligations.project import ChangedProject
from agents.deck.request import PlannedStep, Reading, Site, english
from agents.deck.request.sentences import split_clauses
from agents.workspace.changes import ChangeSet
from agents.workspace.files import Workspace


def judge_change(
    reading: Reading,
    changes: ChangeSet,
    workspace: Workspace,
    steps: Sequence[PlannedStep] = (),
    doubts: Doubts | None = None,
) -> list[Obligation]:
    """One obligation for each part, in order, then those for steps and for what must stay.

    A change cannot meet a part that wants an answer or a command, so those stay open.
    """
    doubts = doubts or Doubts()
    edit = Edit({change.path: EditedFile.of(change) for change in changes.changes})
    project = ChangedProject(workspace, edit)
    judges = [PartJudge(part, reading, edit, project, doubts) for part in reading.parts]
    planned = [_step(step, edit) for step in steps]
    obligations = []
    for index, judge in enumerate(judges):
        part = judge.part
        listed = Obligation(kind=part.kind, text=part.text, part=index)
        if part.kind == "context":
            listed = listed.model_copy(update={"status": "noted"})
        if changes and part.kind in ("change", "context"):
            gaps = [*judge.gaps(), *_beyond_renaming(judge)]
            gaps += (Gap(s.detail) for s in planned if s.part == index and s.status == "unmet")
            if gaps:
                listed = _unmet(
                    listed, " ".join(dict.fromkeys(g.reason for g in gaps)), gaps[0].site
                )
            elif part.kind == "change":
                listed = listed.model_copy(update={"status": "met", "detail": judge.evidence()})
        obligations.append(listed)
    kept = [*_excepted(judges), *_dropped(reading, edit, doubts), *_leftovers(edit, project)]
    return [*obligations, *planned, *kept]


def _unmet(obligation: Obligation, detail: str, site: Site | None) -> Obligation:
    place = {"path": site.path, "symbol": site.symbol} if site else {}
    return obligation.model_copy(update={"status": "unmet", "detail": detail, **place})


def _step(step: PlannedStep, edit: Edit) -> Obligation:
    listed = Obligation(kind="step", text=step.text, part=step.part)
    if step.failure:
        return _unmet(listed, step.failure, step.site)
    if not edit.files:
        return listed
    if step.site and not edit.touches(step.site):
        return _unmet(listed, f"{step.site.symbol or step.site.path} has not changed.", step.site)
    return listed.model_copy(update={"status": "met"})


def _beyond_renaming(judge: PartJudge) -> Iterator[Gap]:
    """A change that only renames cannot serve the clauses that speak of something else."""
    edit, part = judge.edit, judge.part
    if part.kind != "change" or not edit.new_definitions:
        return
    swaps = set()
    for file in edit:
        old, new = ([token for _, token in s.tokens] for s in (file.before, file.after))
        if file.is_code and len(old) != len(new):
            return
        swaps |= {(a, b) for a, b in zip(old, new, strict=False) if a != b and file.is_code}
    names = {short_name(site.symbol) for site in edit.new_definitions}
    asked = {mention.text for mention in judge.reading.mentions}
    if (
        not swaps
        or not names <= asked
        or any(not any(holds(b, n) for n in names) for _, b in swaps)
    ):
        return
    spoken = names | {old for old, _ in swaps}
    for number, clause in enumerate(split_clauses(part.text)):
        named = any(holds(clause, name) for name in spoken)
        own = number or part.firm or not english.is_english(clause)
        first = part is judge.reading.parts[0] and not number
        if named or first or not own or len(clause.split()) < 3 or english.UPKEEP.search(clause):
            continue
        if judge.doubts.confirm(f"Does “{clause.strip()}” ask for more than a new name?"):
            site = edit.new_definitions[0]
            yield Gap(f"The change only renames. It does nothing for “{clause.strip()}”.", site)


def _excepted(judges: Sequence[PartJudge]) -> Iterator[Obligation]:
    for index, judge in enumerate(judges):
        for mention in judge.part.mentions:
            touched = [site for site in mention.places if judge.edit.touches(site)]
            role = mention.role
            if not role and touched and mention.kind == "symbol" and judge.edit_is_broad(mention):
                role = judge.doubts.role(judge.part, mention, "target")
            if role == "keep" and mention.places:
                listed = Obligation(kind="kept", text=f"{mention.text} stays as it is", part=index)
                if touched:
                    reason = f"`{mention.text}` was to be left alone, and has changed."
                    yield _unmet(listed, reason, touched[0])
                else:
                    yield (
                        listed.model_copy(update={"status": "met"}) if judge.edit.files else listed
                    )


def _dropped(reading: Reading, edit: Edit, doubts: Doubts) -> Iterator[Obligation]:
    request = "\n".join(f"{part.text}\n{part.material}" for part in reading.parts)
    for file in edit:
        if not file.exists or not file.removed.strip():
            continue
        elsewhere = "\n".join(other.added for other in edit if other is not file)
        for lost in dropped_code(file.path, file.before.text, file.after.text, request, elsewhere):
            listed = Obligation(
                kind="kept",
                text="Code that the request does not mention stays",
                status="noted",
                detail=f"The change drops `{lost.lines}` from {file.path}.",
                path=file.path,
                symbol=lost.symbol,
            )
            # Where a test is to be fixed, the fault may be that very code, and the checks decide.
            sure = lost.sure and not reading.fixes_tests
            question = f"If the request is carried out, should `{lost.lines}` still be there?"
            unasked = sure and doubts.confirm(question)
            yield listed.model_copy(update={"status": "unmet"}) if unasked else listed


def _leftovers(edit: Edit, project: ChangedProject) -> Iterator[Obligation]:
    """Uses of a removed definition. This needs no language server; Python always has one."""
    for file in edit:
        gone = [s for s in file.before.symbols if s.qualified not in file.after.definitions]
        for symbol in gone[:20] if not file.path.endswith(".py") else ():
            distinct = len(symbol.name) > 6 or symbol.qualified == symbol.name
            if symbol.kind not in ("function", "method", "class", "constant") or not distinct:
                continue
            for path, line in project.leftover_uses(symbol.name, file.path):
                reason = f"{path}:{line} still uses `{symbol.name}`, which is gone."
                listed = Obligation(kind="error", text="The change brings no new error")
                yield _unmet(listed, reason, Site(path=path))
