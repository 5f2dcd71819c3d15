"""Turn a reading and a change into the list of obligations, with no model."""

from collections.abc import Iterator, Sequence

from agents.core.outcome import Obligation
from agents.deck.obligations.doubts import Doubts
from agents.deck.obligations.dropped import dropped_from
from agents.deck.obligations.edits import Edit, EditedFile
from agents.deck.obligations.evidence import Gap, PartEvidence
from agents.deck.obligations.expectations import changed_expectations
from agents.deck.obligations.project import ChangedProject
from agents.deck.obligations.rules import find_gaps
from agents.deck.request import PlannedStep, Reading, Site
from agents.deck.request.parts import MentionRole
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
    evidence = [PartEvidence(part, reading, edit, project, doubts) for part in reading.parts]
    planned = [_step(step, edit, len(reading.parts)) for step in steps]
    obligations = []
    for index, found in enumerate(evidence):
        part = found.part
        listed = Obligation(kind=part.kind, text=part.text, part=index)
        if part.kind == "context":
            listed = listed.model_copy(update={"status": "noted"})
        if changes and part.kind in ("change", "context"):
            gaps = find_gaps(found)
            gaps += (Gap(s.detail) for s in planned if s.part == index and s.status == "unmet")
            if gaps:
                listed = _unmet(
                    listed, " ".join(dict.fromkeys(g.reason for g in gaps)), gaps[0].site
                )
            elif part.kind == "change":
                listed = listed.model_copy(update={"status": "met", "detail": found.summary})
        obligations.append(listed)
    kept = [*_excepted(evidence), *_dropped(reading, edit, doubts), *_leftovers(edit, project)]
    kept += changed_expectations(reading, edit, project, doubts)
    return [*obligations, *planned, *kept]


def _unmet(obligation: Obligation, detail: str, site: Site | None) -> Obligation:
    place = {"path": site.path, "symbol": site.symbol} if site else {}
    return obligation.model_copy(update={"status": "unmet", "detail": detail, **place})


def _step(step: PlannedStep, edit: Edit, parts: int) -> Obligation:
    # A step may come from words that were added to the request.
    listed = Obligation(kind="step", text=step.text, part=step.part if step.part < parts else None)
    if step.failure:
        return _unmet(listed, step.failure, step.site)
    if not edit.files:
        return listed
    if step.site and not edit.touches(step.site):
        return _unmet(listed, f"{step.site.symbol or step.site.path} has not changed.", step.site)
    return listed.model_copy(update={"status": "met"})


def _excepted(evidence: Sequence[PartEvidence]) -> Iterator[Obligation]:
    for index, found in enumerate(evidence):
        for mention in found.part.mentions:
            touched = [site for site in mention.places if found.edit.touches(site)]
            role = mention.role
            if (
                not role
                and touched
                and (found.changes_all_around(mention) or found.may_except(mention))
            ):
                presumed: MentionRole = "keep" if found.singles_out(mention) else "target"
                role = found.doubts.role(found.part, mention, presumed)
            if role == "keep" and mention.places:
                listed = Obligation(kind="kept", text=f"{mention.text} stays as it is", part=index)
                if touched:
                    reason = f"`{mention.text}` was to be left alone, and has changed."
                    yield _unmet(listed, reason, touched[0])
                else:
                    yield (
                        listed.model_copy(update={"status": "met"}) if found.edit.files else listed
                    )


def _dropped(reading: Reading, edit: Edit, doubts: Doubts) -> Iterator[Obligation]:
    request = "\n".join(f"{part.text}\n{part.material}" for part in reading.parts)
    for file in edit:
        if not file.exists or not file.removed.strip():
            continue
        elsewhere = "\n".join(other.added for other in edit if other is not file)
        for lost in dropped_from(file, request, elsewhere):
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
