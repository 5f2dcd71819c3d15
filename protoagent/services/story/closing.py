"""How a run's end is told."""

from agents.core.events import RunFinished
from agents.core.outcome import Status
from protoagent.services.display import check_line, file_line, plural, receipt_lines, visible
from protoagent.services.story.effects import line_counts


def closing_lines(finished: RunFinished) -> list[str]:
    """Three lines when all went well: what was done, its proof, its cost. Else the receipt."""
    verdict, *_, spend = whole = receipt_lines(finished)
    if not _went_well(finished):
        return whole
    receipt = finished.receipt
    if len(receipt.files) == 1:
        done = file_line(receipt.files[0])
    elif receipt.files:
        done = f"Changed {plural(len(receipt.files), 'file')} ({line_counts(receipt.files)})"
    else:
        done = "No files were changed."
    proof = "; ".join(map(check_line, receipt.checks))
    return [visible(line) for line in (f"{verdict} {done}", proof, spend) if line]


def _went_well(finished: RunFinished) -> bool:
    receipt = finished.receipt
    asked = (each for each in receipt.obligations if each.kind not in ("context", "check"))
    return (
        finished.status is Status.COMPLETED
        and not (finished.partial or receipt.interrupted or receipt.changed_by_commands)
        and all(check.outcome == "passed" for check in receipt.checks)
        and all(each.status == "met" for each in asked)
        and (bool(receipt.checks) or not any(receipt.exit_codes.values()))
    )
